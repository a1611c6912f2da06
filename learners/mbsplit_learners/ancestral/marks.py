"""A mixed graph as a square matrix: `marks[a, b]` is the mark at b's end of the edge between a and b."""

import numpy as np
from numpy.typing import NDArray

NONE, CIRCLE, ARROW, TAIL = range(4)

Marks = NDArray[np.int8]


def bidirected(marks: Marks) -> NDArray[np.bool_]:
    return (marks == ARROW) & (marks.T == ARROW)


def edits(pairs: NDArray[np.int64]) -> NDArray[np.int64]:
    """For each pair, rows of (a, b, mark at a, mark at b): no edge, a → b, a ← b and a ↔ b."""
    kinds = [(NONE, NONE), (TAIL, ARROW), (ARROW, TAIL), (ARROW, ARROW)]
    return np.column_stack([pairs.repeat(len(kinds), axis=0), np.tile(kinds, (len(pairs), 1))]).copy(order="C")


def of_arcs(arcs: NDArray[np.bool_]) -> Marks:
    """The DAG of the flags [parent, child]."""
    return np.ascontiguousarray(np.int8(ARROW) * arcs + np.int8(TAIL) * arcs.T)
