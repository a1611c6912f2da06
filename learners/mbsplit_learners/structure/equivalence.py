"""Which arcs of a DAG point the same way in every DAG that the data cannot tell from it.

An arc into an unshielded collider is fixed, and so is one that knowledge or an experiment settles.
Meek's four rules ("Causal inference and causal explanation with background knowledge", 1995) give
all the rest. With one member of the class in hand, a rule need only be tried in the arc's own direction.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations


def compelled_arcs(parents: Sequence[Sequence[int]], settled: Iterable[tuple[int, int]] = ()) -> set[tuple[int, int]]:
    """The (parent, child) arcs of fixed direction. A `settled` arc that the DAG lacks is ignored."""
    given = [set(family) for family in parents]
    children: list[set[int]] = [set() for _ in parents]
    for child, family in enumerate(given):
        for parent in family:
            children[parent].add(child)
    adjacent = [above | below for above, below in zip(given, children, strict=True)]

    fixed = [{parent for parent in family if family - adjacent[parent] - {parent}} for family in given]
    for parent, child in settled:
        if parent in given[child]:
            fixed[child].add(parent)

    def follows(x: int, y: int) -> bool:
        """Whether y → x would close a cycle or make a new unshielded collider."""
        shared = fixed[y] & adjacent[x]
        return (
            bool(fixed[x] - adjacent[y])
            or any(x in fixed[c] for c in shared)
            or any(d not in adjacent[c] and not {c, d} <= given[x] for c, d in combinations(shared, 2))
            or any((fixed[d] & adjacent[x]) - adjacent[y] for d in shared)
        )

    # Fixing an arc into y can only fix other arcs into y, or into a child of y.
    pending = set(range(len(parents)))
    while pending:
        y = pending.pop()
        if found := {x for x in given[y] - fixed[y] if follows(x, y)}:
            fixed[y] |= found
            pending |= children[y] | {y}
    return {(parent, child) for child, family in enumerate(fixed) for parent in family}
