"""The dependency pattern of a small graph, by d-separation.

A graph is a square boolean matrix: `graph[a, b]` is the arc a → b, and the same pair in both
directions is a hidden common cause of the two. Its pattern says, for each question "are a and b
dependent given this evidence?", whether they are: the thesis's complete set of dependency matrices.
"""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from mbsplit_learners.compiled.kernel import inner_kernel, kernel

Flags = NDArray[np.bool_]
Masks = NDArray[np.int64]
Question = tuple[int, int, tuple[int, ...]]


def questions(size: int) -> list[Question]:
    """Every (a, b, evidence) with a < b and neither in the evidence, in the order that patterns answer them."""
    return [
        (a, b, evidence)
        for given in range(size - 1)
        for evidence in combinations(range(size), given)
        for a, b in combinations(range(size), 2)
        if a not in evidence and b not in evidence
    ]


def patterns_of(graphs: Flags) -> Flags:
    """[graph, question], from [graph, a, b]."""
    size = graphs.shape[1]
    bits = 1 << np.arange(size)
    mirrored = graphs.swapaxes(1, 2)
    kinds = graphs & ~mirrored, mirrored & ~graphs, graphs & mirrored
    asked = np.array([(a, b, bits[list(evidence)].sum()) for a, b, evidence in questions(size)])
    return _answer(np.ascontiguousarray(np.stack([kind @ bits for kind in kinds], axis=-1)), asked)


@kernel
def _answer(neighbours: Masks, asked: Masks) -> Flags:
    patterns = np.empty((len(neighbours), len(asked)), np.bool_)
    for graph in range(len(neighbours)):
        for question in range(len(asked)):
            a, b, evidence = asked[question, 0], asked[question, 1], asked[question, 2]
            patterns[graph, question] = _connected_to(a, evidence, neighbours[graph]) >> b & 1
    return patterns


@inner_kernel
def _connected_to(source: int, evidence: int, neighbours: Masks) -> int:
    """The variables that an active path joins to `source` (Bayes-ball). Every set is a bit mask.

    `neighbours[v]` holds v's children, its parents, and the variables that share a hidden cause with it.
    """
    by_tail, by_head = 1 << source, 0
    while True:
        before = by_tail, by_head
        for variable in range(len(neighbours)):
            if (by_tail | by_head) & ~evidence & 1 << variable:
                by_head |= neighbours[variable, 0]
            if (by_tail & ~evidence | by_head & evidence) & 1 << variable:
                by_tail |= neighbours[variable, 1]
                by_head |= neighbours[variable, 2]
        if (by_tail, by_head) == before:
            return by_tail | by_head
