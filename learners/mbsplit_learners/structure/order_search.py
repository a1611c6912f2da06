"""The search over totally ordered models.

Single-arc moves stall on hubs. Here a step takes one variable to its best place in the order, re-choosing
parents as it passes its neighbours, in the manner of BOSS (Andrews et al., 2023). At a local optimum, a small
neighbourhood is shaken and searched again, and the outcome is kept unless it is worse. All work is local, so a
sweep costs time in proportion to the number of variables.
"""

import math
from typing import NamedTuple

import numpy as np

from mbsplit_learners.compiled.arrays import Flags, Ints, below, uniform
from mbsplit_learners.compiled.kernel import inner_kernel, subroutine
from mbsplit_learners.compiled.reference import by_reference
from mbsplit_learners.structure.tom import (
    NONE,
    Walk,
    arc_cost,
    change_of,
    has_arc,
    is_fixed,
    listed,
    move,
    position_limits,
    toggle,
    undo,
)

TOLERANCE = 1e-6
JOURNAL_STEPS_PER_VARIABLE = 256
"""More than one relocation can take, for each neighbour that it passes."""
_MAX_CLIMB = 32  # changes of parent at one time: more than MAX_PARENTS, and few enough for the journal
_MIN_GAP = 1e-13  # between positions: any less, and a float could not lie between them


class Limits(NamedTuple):
    moving: float = math.inf  # once the scorer's work has reached this, variables only choose parents where they stand
    climbing: float = math.inf  # and at this the search ends
    hopeless: float = 30.0  # nits above the best place so far, beyond which a slide among tables seldom comes down


UNLIMITED = Limits()


class Search(NamedTuple):
    """A walk, and the variables waiting to be looked at."""

    walk: Walk
    queue: Ints  # a ring
    queued: Flags  # [variable]
    ends: Ints  # [2]: how many have left the queue, and how many have joined
    line: Ints  # scratch: one variable's candidates, in order of position
    limits: Limits


def improve(walk: Walk, variables: Ints, shakes: int, limits: Limits = UNLIMITED) -> float:
    """Search from `variables` outwards, then shake near them `shakes` times. Returns the change in length."""
    size = len(walk.tom.costs)
    queue, line = np.zeros((2, size), np.int64)
    return _improve(
        Search(walk, queue, np.zeros(size, np.bool_), np.zeros(2, np.int64), line, limits), variables, shakes
    )


@inner_kernel
def _improve(state: Search, variables: Ints, shakes: int) -> float:
    search = by_reference(state)
    walk, change = search.walk, 0.0
    for variable in variables:
        _enqueue(search, variable)
    for shake in range(-1, shakes):
        if shake >= 0 and walk.scorer.work[0] >= search.limits.moving:
            break
        walk.steps[0] = 0
        attempt = 0.0 if shake < 0 else _shake(search, variables[shake % len(variables)])
        attempt += _descend(search, shake >= 0)
        if attempt < TOLERANCE or shake < 0:
            change += attempt
        else:
            undo(walk, 0)
    return change


@subroutine
def _descend(search: Search, undoable: bool) -> float:
    """Relocate queued variables until none gains by it."""
    walk, change = search.walk, 0.0
    while search.ends[0] < search.ends[1]:
        variable = search.queue[search.ends[0] % len(search.queue)]
        search.ends[0] += 1
        search.queued[variable] = False
        if not undoable:
            walk.steps[0] = 0
        start = walk.steps[0]
        if _has_room(walk, variable) and walk.scorer.work[0] < search.limits.climbing:
            moving = walk.scorer.work[0] < search.limits.moving
            gain = _climb(walk, variable) + (_relocate(search, variable) if moving else 0.0)
            change += gain
            if gain < -TOLERANCE and moving:
                _enqueue_changed(search, start)
    return change


@subroutine
def _has_room(walk: Walk, variable: int) -> bool:
    needed = JOURNAL_STEPS_PER_VARIABLE * (len(listed(walk.candidates, variable)) + 1)
    return walk.steps[0] + needed <= len(walk.replaced)


@subroutine
def _shake(search: Search, centre: int) -> float:
    """Throw a variable, and some of those joined to it, to random places."""
    walk, change = search.walk, 0.0
    share = uniform(walk.random)
    for variable in listed(walk.candidates, centre):
        joined = has_arc(walk.tom, variable, centre) or has_arc(walk.tom, centre, variable)
        if joined and uniform(walk.random) < share * share:
            change += _throw(search, variable)
    change += _throw(search, centre)
    search.queued[centre] = True  # so that it comes last, when its neighbours have had time to follow it
    _enqueue_changed(search, 0)
    search.queued[centre] = False
    _enqueue(search, centre)
    return change


@subroutine
def _throw(search: Search, variable: int) -> float:
    walk = search.walk
    if not _has_room(walk, variable):
        return 0.0
    count, place = _line_up(search, variable)
    goal = below(walk.random, count + 1)
    if uniform(walk.random) < 0.5:
        goal = 0 if goal < place else count
    return _slide(search, variable, count, place, goal, math.inf)[0]


@subroutine
def _relocate(search: Search, variable: int) -> float:
    """Slide to either end of the order, then settle where the message was shortest."""
    walk = search.walk
    count, place = _line_up(search, variable)
    start, best, goal = walk.steps[0], 0.0, place
    for end in (0, count):
        _, lowest, where = _slide(search, variable, count, place, end, search.limits.hopeless)
        undo(walk, start)
        if lowest < best - TOLERANCE or (lowest < best + TOLERANCE and uniform(walk.random) < 0.5):
            best, goal = lowest, where
    return _slide(search, variable, count, place, goal, math.inf)[0]


@subroutine
def _line_up(search: Search, variable: int) -> tuple[int, int]:
    """Sort a variable's candidates into `line`. Returns how many there are, and how many precede it."""
    positions, line, count, place = search.walk.tom.positions, search.line, 0, 0
    for other in listed(search.walk.candidates, variable):
        slot = count
        while slot > 0 and positions[line[slot - 1]] > positions[other]:
            line[slot] = line[slot - 1]
            slot -= 1
        line[slot] = other
        count += 1
        place += positions[other] < positions[variable]
    return count, place


@subroutine
def _slide(search: Search, variable: int, count: int, place: int, goal: int, limit: float) -> tuple[float, float, int]:
    """Pass neighbours one by one, as far towards `goal` as the rules allow.

    Returns the change in length, the lowest that it reached and where; among ties, any is as likely.
    """
    walk, line = search.walk, search.line
    positions = walk.tom.positions
    floor, ceiling = position_limits(walk, variable)
    change, lowest, where, ties = 0.0, 0.0, place, 1
    forwards = goal > place
    while (
        place != goal and change < lowest + limit and (limit == math.inf or walk.scorer.work[0] < search.limits.moving)
    ):
        other = line[place if forwards else place - 1]
        place += 1 if forwards else -1
        low = max(floor, positions[line[place - 1]]) if place > 0 else floor
        high = min(ceiling, positions[line[place]]) if place < count else ceiling
        before, after = (other, variable) if forwards else (variable, other)
        backwards = has_arc(walk.tom, after, before)
        if high - low < _MIN_GAP or (backwards and is_fixed(walk.rules, after, before)):
            break
        move(walk, variable, low + (high - low) * (0.25 + 0.5 * uniform(walk.random)))
        if backwards:
            change += _apply(walk, before, after, NONE) + _climb(walk, before)
        change += _offer(walk, after, before)
        if change < lowest + TOLERANCE:
            ties = 1 if change < lowest - TOLERANCE else ties + 1
            if uniform(walk.random) * ties < 1:
                lowest, where = change, place
    return change, lowest, where


@subroutine
def _offer(walk: Walk, child: int, parent: int) -> float:
    """Let `child` take a new parent, beside the others or in place of one."""
    best, replaced = change_of(walk, child, parent, NONE, 0.0), NONE
    if best >= -TOLERANCE:
        for other in walk.tom.parents[child, : walk.tom.degrees[child]]:
            change = change_of(walk, child, parent, other, 0.0) if _may_replace(walk, parent, other) else math.inf
            if change < best:
                best, replaced = change, other
    return _apply(walk, child, replaced, parent) + _climb(walk, child) if best < -TOLERANCE else 0.0


@subroutine
def _may_replace(walk: Walk, first: int, second: int) -> bool:
    """One parent can stand in for another only if the two are related."""
    found = False
    for other in listed(walk.candidates, first):
        found |= other == second
    return found


@subroutine
def _climb(walk: Walk, child: int) -> float:
    """Add or remove the parent that promises most, if it does gain, until none promises anything."""
    positions, change, steps = walk.tom.positions, 0.0, 0
    for _ in range(_MAX_CLIMB + 2 * len(listed(walk.candidates, child))):
        best, chosen = -TOLERANCE, NONE
        for other in listed(walk.candidates, child):
            if positions[other] < positions[child]:
                promised = change_of(walk, child, other, NONE, -math.inf)
                if promised < best:
                    best, chosen = promised, other
        if chosen == NONE or steps == _MAX_CLIMB:
            break
        if change_of(walk, child, chosen, NONE, math.inf) < -TOLERANCE:  # the cache now knows, if it does not
            change, steps = change + _apply(walk, child, chosen, NONE), steps + 1
    return change


@subroutine
def _apply(walk: Walk, child: int, first: int, second: int) -> float:
    change = change_of(walk, child, first, second, math.inf)
    for parent in (first, second):
        if parent != NONE:
            toggle(walk, child, parent)
    return change


@subroutine
def _enqueue_changed(search: Search, start: int) -> None:
    """Queue everything in a family that has changed since step `start`."""
    walk = search.walk
    for step in range(start, walk.steps[0]):
        child, parent = walk.journal[step, 0], walk.journal[step, 1]
        if parent != NONE:
            _enqueue(search, child)
            _enqueue(search, parent)
            for other in walk.tom.parents[child, : walk.tom.degrees[child]]:
                _enqueue(search, other)


@subroutine
def _enqueue(search: Search, variable: int) -> None:
    if not search.queued[variable]:
        search.queued[variable] = True
        search.queue[search.ends[1] % len(search.queue)] = variable
        search.ends[1] += 1


@inner_kernel
def mark_useful(state: Walk, children: Ints, parents: Ints, useful: Flags) -> None:
    """Flag each pair whose arc would shorten the message or nearly, the order aside."""
    walk = by_reference(state)
    for pair in range(len(children)):
        child, parent = children[pair], parents[pair]
        if parent != child and not has_arc(walk.tom, parent, child):
            cost = arc_cost(walk.rules, parent, child)
            useful[pair] = cost < math.inf and change_of(walk, child, parent, NONE, -math.inf) < max(cost, 0.0)
