"""What makes a mixed graph ancestral, and maximal (Richardson and Spirtes, 2002)."""

import numpy as np

from mbsplit_learners.ancestral.marks import ARROW, NONE, TAIL, Marks, bidirected
from mbsplit_learners.ancestral.score import Flags
from mbsplit_learners.compiled.kernel import kernel


@kernel
def ancestors(marks: Marks) -> Flags:
    """[a, b]: whether b is a or has a directed path to it. The diagonal is false on and below a cycle."""
    count = len(marks)
    found = np.zeros((count, count), np.bool_)
    waiting, ready, size = np.zeros(count, np.int64), np.zeros(count, np.int64), 0
    for child in range(count):
        for other in range(count):
            waiting[child] += marks[child, other] == TAIL
        if waiting[child] == 0:
            ready[size], size = child, size + 1
    while size:
        parent, size = ready[size - 1], size - 1
        found[parent, parent] = True
        for child in range(count):
            if marks[parent, child] == ARROW and marks[child, parent] == TAIL:
                for other in range(count):
                    found[child, other] |= found[parent, other]
                waiting[child] -= 1
                if waiting[child] == 0:
                    ready[size], size = child, size + 1
    return found


@kernel
def is_ancestral(marks: Marks) -> bool:
    """Whether there is no cycle, and no arrowhead points at an ancestor of its edge's other end."""
    above = ancestors(marks)
    broken = False
    for a in range(len(marks)):
        broken |= not above[a, a]
        for b in range(len(marks)):
            broken |= above[a, b] & (marks[a, b] == ARROW)
    return not broken


def maximal(marks: Marks) -> Marks:
    """Join the ends of each inducing path of an ancestral graph. Such a path, and the new edge, are bidirected."""
    above = ancestors(marks)
    spouses = bidirected(marks)
    joined = marks.copy()
    # Each end has a spouse among the ancestors of the other.
    entered = spouses.astype(float) @ above.T > 0
    for a, b in np.argwhere(np.triu(entered & entered.T & (marks == NONE), 1)):
        allowed = above[a] | above[b]
        reached = frontier = spouses[a] & allowed
        while frontier.any():
            frontier = spouses[frontier].any(axis=0) & allowed & ~reached
            reached = reached | frontier
        if reached[b]:
            joined[a, b] = joined[b, a] = ARROW
    return joined
