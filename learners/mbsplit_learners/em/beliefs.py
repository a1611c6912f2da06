"""Each row's distribution over a latent, held once for each pattern of rows."""

from typing import NamedTuple

import numpy as np

from mbsplit_learners.compiled.arrays import Floats, Indices, Words, uniform
from mbsplit_learners.compiled.kernel import brief_kernel, kernel

_GOLDEN = (5**0.5 - 1) / 2


class Belief(NamedTuple):
    pattern_of: Indices  # [row]
    q: Floats  # [pattern, state]
    trait: int = 0  # as `LatentNode.trait`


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
def draw(belief: Belief, random: Words) -> Indices:
    """A state for each row. Within a pattern the draws are evenly spread, so counts stay close to soft counts."""
    patterns, states = belief.q.shape
    offsets, column = np.empty(patterns), np.empty(len(belief.pattern_of), np.uint32)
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


@brief_kernel
def find_reliability(q: Floats, weights: Floats, values: Floats) -> float:
    """The share of a latent's variance that the rows explain: that of its `values`, or with none of its indicators."""
    shares, cases, known = np.zeros(q.shape[1]), 1e-100, 0.0
    for pattern, weight in enumerate(weights):
        mean = squares = 0.0
        for state in range(len(shares)):
            shares[state] += weight * q[pattern, state]
            squares += q[pattern, state] ** 2
        for state, value in enumerate(values):
            mean += q[pattern, state] * value
        cases, known = cases + weight, known + weight * (mean * mean if len(values) else squares)
    mean = squares = whole = 0.0
    for state in range(len(shares)):
        share, value = shares[state] / cases, values[state] if len(values) else 1.0
        mean, squares, whole = mean + share * value, squares + share * share, whole + share * value * value
    prior = mean * mean if len(values) else squares
    return (known / cases - prior) / max(whole - prior, 1e-9)
