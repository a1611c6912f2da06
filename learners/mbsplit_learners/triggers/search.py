"""Algorithm 1 of Zhang 2021: every trigger with one hidden cause over a few observed variables.

A trigger is a connected DAG with one arc replaced by a hidden common cause, whose dependency pattern
no DAG over the observed variables has. The thesis compares each candidate with every labelling of
every DAG; here patterns are put in canonical form once, and the comparison is a look-up.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from mbsplit_learners.triggers.patterns import Flags, patterns_of
from mbsplit_learners.triggers.relabelling import Indices, distinct_graphs, pattern_keys, question_moves, renamings

MOST_VARIABLES = 6


class Census(NamedTuple):
    """What the search went through, and what it found. Everything is counted up to names."""

    dags: int
    connected_dags: int
    triggers: Flags
    """[trigger, a, b], fewest arcs first."""
    pattern_numbers: Indices
    """[trigger]: triggers that show the same pattern have the same number, from 0."""


@cache
def take_census(size: int) -> Census:
    """Search the graphs over `size` observed variables, from 2 to `MOST_VARIABLES`."""
    dags = all_dags(size)
    connected = dags[np.linalg.matrix_power(dags | dags.swapaxes(1, 2) | np.eye(size, dtype=bool), size).all((1, 2))]
    candidates = _with_an_arc_replaced(connected)
    candidates = candidates[np.argsort(candidates.sum((1, 2)), kind="stable")]
    keys = pattern_keys(patterns_of(candidates), size)
    unexplained = ~np.isin(keys, pattern_keys(patterns_of(dags), size))
    numbers: dict[bytes, int] = {}
    pattern_numbers = [numbers.setdefault(key.tobytes(), len(numbers)) for key in keys[unexplained]]
    return Census(len(dags), len(connected), candidates[unexplained], np.array(pattern_numbers, np.int64))


def trigger_showing(pattern: Flags, size: int) -> Flags | None:
    """The trigger with the fewest arcs that has this pattern, under the pattern's own names; or None."""
    triggers = take_census(size).triggers
    renamed = {form.tobytes(): old for form, old in zip(pattern[question_moves(size)], renamings(size), strict=True)}
    for trigger, shown in zip(triggers, patterns_of(triggers), strict=True):
        if (old := renamed.get(shown.tobytes())) is not None:
            new = np.argsort(old)
            return trigger[np.ix_(new, new)]
    return None


def all_dags(size: int) -> Flags:
    """Every DAG has a naming in which all arcs run from lower to higher, so only those are listed."""
    parents, children = np.triu_indices(size, 1)
    graphs = np.zeros((2 ** len(parents), size, size), bool)
    graphs[:, parents, children] = np.arange(len(graphs))[:, None] >> np.arange(len(parents)) & 1
    return distinct_graphs(graphs)


def _with_an_arc_replaced(dags: Flags) -> Flags:
    dag, parent, child = np.nonzero(dags)
    graphs = dags[dag]
    graphs[np.arange(len(graphs)), child, parent] = True
    return distinct_graphs(graphs)
