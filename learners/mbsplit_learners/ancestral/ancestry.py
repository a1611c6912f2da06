"""Ancestral graphs (Richardson and Spirtes, 2002), and the maximal one that a model with hidden causes implies."""

import numpy as np

from mbsplit_learners.ancestral.marks import ARROW, TAIL, Marks, bidirected, of_arcs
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


@kernel
def has_order(marks: Marks, before: Flags) -> bool:
    """Whether some order has each parent before its children, and each a before b where `before[a, b]`."""
    count = len(marks)
    waiting, ready, size, placed = np.zeros(count, np.int32), np.zeros(count, np.int64), 0, 0
    for a in range(count):
        for b in range(count):
            waiting[b] += before[a, b] | (marks[b, a] == TAIL)
    for b in range(count):
        if waiting[b] == 0:
            ready[size], size = b, size + 1
    while placed < size:
        a, placed = ready[placed], placed + 1
        for b in range(count):
            if before[a, b] | (marks[b, a] == TAIL):
                waiting[b] -= 1
                if waiting[b] == 0:
                    ready[size], size = b, size + 1
    return placed == count


def maximal(marks: Marks) -> Marks:
    """An ancestral graph with the ends of each inducing path joined."""
    return implied_mag(marks.T == TAIL, bidirected(marks))


def implied_mag(parents: Flags, shared: Flags) -> Marks:
    """The MAG with the independences of a DAG [parent, child], in which the `shared` pairs have a hidden cause.

    A variable's parents in it are its district among its own ancestors, and the parents of that district.
    """
    above = ancestors(of_arcs(parents))
    spouses = [set(np.flatnonzero(row).tolist()) for row in shared]
    is_parent = np.ascontiguousarray(parents.T)

    def district(start: int, allowed: Flags) -> list[int]:
        """Those that paths of confounded pairs join to the start, within the allowed variables."""
        members, seen = [start], {start}
        for member in members:
            new = [other for other in spouses[member] - seen if allowed[other]]
            members += new
            seen.update(new)
        return members

    arcs, entered = is_parent.copy(), np.zeros_like(above)
    confounded_variables = np.flatnonzero(shared.any(axis=1)).tolist()
    for variable in confounded_variables:
        members = district(variable, above[variable])
        arcs[variable] = is_parent[members].any(axis=0)
        arcs[variable, members[1:]] = True
        entered[:, variable] = above[:, list(set().union(*(spouses[member] for member in members)))].any(axis=1)
    joined = of_arcs(arcs.T)
    # An inducing path between two variables leaves the district of each by way of an ancestor of the other.
    for a, b in np.argwhere(np.triu(entered & entered.T & ~above & ~above.T, 1)).tolist():
        if b in spouses[a] or b in district(a, above[a] | above[b]):
            joined[a, b] = joined[b, a] = ARROW
    return joined
