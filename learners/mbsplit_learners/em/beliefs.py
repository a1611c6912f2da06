"""Each row's distribution over a latent, held once for each pattern of rows."""

from typing import NamedTuple

import numpy as np

from mbsplit_learners.compiled.arrays import Codes, Floats, Indices, Words, uniform
from mbsplit_learners.compiled.kernel import kernel

_GOLDEN = (5**0.5 - 1) / 2


class Belief(NamedTuple):
    pattern_of: Indices  # [row]
    q: Floats  # [pattern, state]


@kernel
def regroup(belief: Belief, weights: Floats, pattern_of: Indices, patterns: int) -> Floats:
    """The mean q of each of another set of patterns."""
    states = belief.q.shape[1]
    q, totals = np.zeros((patterns, states)), np.zeros(patterns)
    for row in range(len(weights)):
        pattern, source, weight = pattern_of[row], belief.pattern_of[row], weights[row] + 1e-9
        totals[pattern] += weight
        for state in range(states):
            q[pattern, state] += weight * belief.q[source, state]
    for pattern in range(patterns):
        for state in range(states):
            q[pattern, state] /= totals[pattern]
    return q


@kernel
def draw(belief: Belief, random: Words) -> Codes:
    """A state for each row. Within a pattern the draws are evenly spread, so counts stay close to soft counts."""
    patterns, states = belief.q.shape
    offsets, column = np.empty(patterns), np.empty(len(belief.pattern_of), np.uint8)
    for pattern in range(patterns):
        offsets[pattern] = uniform(random)
    for row, pattern in enumerate(belief.pattern_of):
        level = offsets[pattern] + _GOLDEN
        level -= np.floor(level)
        offsets[pattern], chosen = level, 0
        for state in range(states - 1):
            level -= belief.q[pattern, state]
            chosen += level >= 0
        column[row] = chosen
    return column
