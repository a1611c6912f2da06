"""Following arcs."""

from collections.abc import Collection, Iterable, Mapping

from mbsplit_learners.priors import Arc


def reached(start: int, steps: Mapping[int, Iterable[int]], more_steps: Collection[Arc] = ()) -> set[int]:
    """`start`, and all that its steps lead to. `more_steps` are pairs (from, to)."""
    found, waiting = {start}, [start]
    for variable in waiting:
        fresh = {*steps[variable], *(to for source, to in more_steps if source == variable)} - found
        found |= fresh
        waiting += fresh
    return found
