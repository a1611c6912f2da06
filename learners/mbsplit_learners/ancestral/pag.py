"""The partial ancestral graph of a MAG: the marks that every equivalent MAG shares.

These are the complete rules of Zhang (2008), less R5 to R7, which serve only under selection bias.
Each rule here says only that the circle on an edge a *-o b is fixed; the MAG says what it becomes.
"""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from mbsplit_learners.ancestral.marks import ARROW, CIRCLE, NONE, TAIL, Marks
from mbsplit_learners.ancestral.score import Flags

Graph = list[dict[int, int]]
"""`graph[a][b]` is the mark at b, for each neighbour b of a."""


def pag_of(mag: Marks, forbidden: Flags | None = None, required: Flags | None = None) -> Marks:
    """Start from the unshielded colliders, and apply the rules until none fixes another mark.

    Arcs [parent, child] that are known to be forbidden or required fix marks too. The rules then stay sound, but are
    not known to be complete.
    """
    pag = [dict.fromkeys(np.flatnonzero(row).tolist(), CIRCLE) for row in mag]
    for b, around in enumerate(pag):
        for a, c in combinations(around, 2):
            if c not in pag[a] and mag[a, b] == mag[c, b] == ARROW:
                pag[a][b] = pag[c][b] = ARROW
    for a, around in enumerate(pag):
        for b in around:
            if forbidden is not None and forbidden[b, a] and mag[a, b] == ARROW:
                around[b] = ARROW
            if required is not None and required[a, b]:
                around[b], pag[b][a] = ARROW, TAIL
    _exhaust(pag, mag, _follows_arrow, _avoids_cycle, _faces_collider, _is_discriminated)
    _exhaust(pag, mag, _is_ancestor)
    marks = np.full_like(mag, NONE)
    for a, around in enumerate(pag):
        marks[a, list(around)] = list(around.values())
    return marks


def _exhaust(pag: Graph, mag: Marks, *rules: Callable[[Graph, int, int], bool]) -> None:
    changed = True
    while changed:
        changed = False
        for a, around in enumerate(pag):
            for b in around:
                if around[b] == CIRCLE and any(rule(pag, a, b) for rule in rules):
                    around[b], changed = int(mag[a, b]), True
                    if around[b] == TAIL:
                        pag[b][a] = ARROW


def _is_parent(pag: Graph, a: int, b: int) -> bool:
    return pag[b].get(a) == TAIL


def _follows_arrow(pag: Graph, a: int, b: int) -> bool:
    """R1: c *→ b, with c and a not adjacent."""
    return any(pag[c][b] == ARROW and c not in pag[a] for c in pag[b])


def _avoids_cycle(pag: Graph, a: int, b: int) -> bool:
    """R2: a → c *→ b, or a *→ c → b."""
    return any(pag[a][c] == pag[c].get(b) == ARROW and TAIL in (pag[c][a], pag[b][c]) for c in pag[a])


def _faces_collider(pag: Graph, a: int, b: int) -> bool:
    """R3: c *→ b ←* d and c *-o a o-* d, with c and d not adjacent."""
    sides = [c for c in pag[b] if pag[c][b] == ARROW and pag[c].get(a) == CIRCLE]
    return _any_apart(pag, sides)


def _is_discriminated(pag: Graph, a: int, b: int) -> bool:
    """R4: a path reaches b from outside a's neighbours, through colliders that are all parents of a."""
    colliders = [c for c in pag[b] if pag[b][c] == ARROW and _is_parent(pag, c, a)]
    for collider in colliders:
        for c in pag[collider]:
            if pag[c][collider] == ARROW and c not in colliders:
                if c not in pag[a]:
                    return True
                if pag[collider][c] == ARROW and _is_parent(pag, c, a):
                    colliders.append(c)
    return False


def _is_ancestor(pag: Graph, a: int, b: int) -> bool:
    """R8 to R10, for b o→ a: b → c → a, or b is no collider between two ways that would each lead to a."""
    if pag[b][a] != ARROW:
        return False
    if any(_is_parent(pag, b, c) and _is_parent(pag, c, a) for c in pag[b]):
        return True
    above = _possible_ancestors(pag, a)
    return _any_apart(
        pag, [c for c in pag[b] if c in above and pag[c][b] != ARROW and _would_lead(pag, b, c, a, above)]
    )


def _possible_ancestors(pag: Graph, goal: int) -> set[int]:
    """The goal, and each variable from which a potentially directed path runs to it."""
    found, waiting = {goal}, [goal]
    while waiting:
        new = [c for c, mark in pag[waiting.pop()].items() if mark != ARROW and c not in found]
        found.update(new)
        waiting += new
    return found


def _would_lead(pag: Graph, start: int, second: int, goal: int, above: set[int]) -> bool:
    """Whether an uncovered, potentially directed path runs from start, by second, to the goal or a parent of it."""
    steps = [(start, second)]
    seen = set(steps)
    for previous, here in steps:
        if here == goal or _is_parent(pag, here, goal):
            return True
        ahead = (c for c in pag[here] if c in above and pag[c][here] != ARROW)
        onward = {(here, c) for c in ahead if c != previous and c not in pag[previous]}
        steps += onward - seen
        seen |= onward
    return False


def _any_apart(pag: Graph, variables: list[int]) -> bool:
    return any(d not in pag[c] for c, d in combinations(variables, 2))
