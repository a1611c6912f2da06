"""Telling graphs, or patterns, apart while ignoring the names of their variables.

Renaming the variables permutes the flags of a graph or pattern. Its canonical form is the greatest
of all its renamings, so two are the same up to names exactly when their canonical forms are equal.
"""

from functools import cache
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from mbsplit_learners.compiled.kernel import inner_kernel, kernel
from mbsplit_learners.triggers.patterns import Flags, questions

Indices = NDArray[np.int64]


@cache
def renamings(size: int) -> Indices:
    """[renaming, new name]: the variable's old name."""
    return np.array(list(permutations(range(size))))


@cache
def question_moves(size: int) -> Indices:
    """[renaming, question]: where the same question stood under the old names."""
    asked = questions(size)
    place = {(frozenset((a, b)), frozenset(evidence)): index for index, (a, b, evidence) in enumerate(asked)}
    return np.array(
        [
            [place[frozenset((old[a], old[b])), frozenset(old[v] for v in evidence)] for a, b, evidence in asked]
            for old in renamings(size).tolist()
        ]
    )


def distinct_graphs(graphs: Flags) -> Flags:
    """One of each graph [graph, a, b], up to names, in canonical form."""
    size = graphs.shape[1]
    old = renamings(size)
    moves = (old[:, :, None] * size + old[:, None, :]).reshape(len(old), -1)
    forms = _canonical(graphs.reshape(-1, size * size), moves)
    return forms[np.unique(_as_keys(forms), return_index=True)[1]].reshape(-1, size, size)


def pattern_keys(patterns: Flags, size: int) -> NDArray[np.void]:
    """For each pattern [pattern, question], a key that it shares only with its renamings."""
    return _as_keys(_canonical(patterns, question_moves(size)))


def _as_keys(rows: Flags) -> NDArray[np.void]:
    packed = np.packbits(rows, axis=1)
    return packed.view(f"V{packed.shape[1]}").ravel()


@kernel
def _canonical(rows: Flags, moves: Indices) -> Flags:
    forms = rows.copy()
    for row in range(len(rows)):
        flags, best = rows[row], forms[row]
        for renaming in range(len(moves)):
            _keep_greater(best, flags, moves, renaming)
    return forms


@inner_kernel
def _keep_greater(best: Flags, flags: Flags, moves: Indices, renaming: int) -> None:
    """Overwrite `best` with the renamed flags if they are greater, the first difference deciding."""
    place = 0
    while place < len(best) and flags[moves[renaming, place]] == best[place]:
        place += 1
    if place < len(best) and not best[place]:
        for later in range(place, len(best)):
            best[later] = flags[moves[renaming, later]]
