"""The order in which a row's unknowns are assigned: parents first, and keeping few of them in play at once.

A known cell's factor is taken in with its last unknown parent, and an unknown cell's when it is itself assigned.
The frontier empties between the row's connected components, so they need no other separating.
"""

import math

from mbsplit_learners.compiled.kernel import subroutine
from mbsplit_learners.completion.packing import NONE
from mbsplit_learners.completion.state import BARREN, KNOWN, NEEDED, Work

_NUMBER_SIZE = 8.0
"""The room that a number takes on the frontier. Any other variable takes the square root of its states."""
_MOST_CHOICES = 24
"""Each step is chosen from this many, those nearest the latest steps."""


@subroutine
def plan(work: Work) -> int:
    """Fill `steps`, and each cell's `step` and `last_step`. Returns the number of steps."""
    _count_links(work)
    cells, steps, width = work.cells, 0, 0
    for start in work.model.order:
        variable = start if cells[start].role == NEEDED and cells[start].step == NONE else NONE
        while variable != NONE:
            _take(work, variable, steps)
            work.steps[steps], work.frontier[width] = variable, variable
            before, width = width + 1, 0
            for member in work.frontier[:before]:
                cells[member].last_step = steps
                if cells[member].pending:
                    work.frontier[width] = member
                    width += 1
            steps += 1
            variable = _best_next(work, width)
    return steps


@subroutine
def _count_links(work: Work) -> None:
    """Every unknown cell comes in as BARREN, and becomes NEEDED if it is asked for or a needed factor mentions it."""
    model, cells = work.model, work.cells
    for variable in range(len(cells)):
        cells[variable].pending, cells[variable].step = 0, NONE
    for at in range(len(cells) - 1, -1, -1):
        own, cell = model.variables[model.order[at]], cells[model.order[at]]
        if cell.role >= NEEDED:
            cell.role = NEEDED if cell.pending or cell.marginal != NONE else BARREN
        cell.unknowns = 0
        for link in range(own.first_link, own.end_link):
            parent = cells[model.links[link].parent]
            if parent.role >= NEEDED:
                work.unknown_links[own.first_link + cell.unknowns] = link
                cell.unknowns += 1
                parent.pending += cell.role == KNOWN or cell.role == NEEDED
        cell.waiting = cell.unknowns


@subroutine
def _size(work: Work, variable: int) -> float:
    own = work.model.variables[variable]
    return math.sqrt(own.states) if own.knots == NONE else _NUMBER_SIZE


@subroutine
def _release(work: Work, family: int, change: int) -> float:
    """Change the `pending` of a family's unknown parents. Returns the size of those that it leaves at zero."""
    first, freed = work.model.variables[family].first_link, 0.0
    for link in work.unknown_links[first : first + work.cells[family].unknowns]:
        parent = work.model.links[link].parent
        work.cells[parent].pending += change
        if work.cells[parent].pending == 0:
            freed += _size(work, parent)
    return freed


@subroutine
def _release_all(work: Work, variable: int, change: int) -> float:
    """The same for all the families that assigning `variable` completes."""
    own, freed = work.model.variables[variable], _release(work, variable, change)
    for link in work.model.child_links[own.first_child : own.end_child]:
        child = work.model.links[link].child
        if work.cells[child].role == KNOWN and work.cells[child].waiting == 1:
            freed += _release(work, child, change)
    return freed


@subroutine
def _take(work: Work, variable: int, step: int) -> None:
    own = work.model.variables[variable]
    _release_all(work, variable, -1)
    work.cells[variable].step = step
    for link in work.model.child_links[own.first_child : own.end_child]:
        child = work.cells[work.model.links[link].child]
        child.waiting -= 1
        if child.role == KNOWN and child.waiting == 0:
            child.step = step


@subroutine
def _first_ready(work: Work, family: int) -> tuple[int, int]:
    """An unknown that `family` waits for and that itself waits for none, with a measure of how far off it is."""
    distance = 0
    while work.cells[family].waiting:
        distance += work.cells[family].waiting
        at = work.model.variables[family].first_link
        while work.cells[work.model.links[work.unknown_links[at]].parent].step != NONE:
            at += 1
        family = work.model.links[work.unknown_links[at]].parent
    return family, distance


@subroutine
def _best_next(work: Work, width: int) -> int:
    """Of the unknowns that the frontier waits for, the one that widens it least. NONE if it is empty."""
    best, least, choices = NONE, math.inf, 0
    for at in range(width - 1, -1, -1):
        own = work.model.variables[work.frontier[at]]
        for link in work.model.child_links[own.first_child : own.end_child]:
            child = work.model.links[link].child
            if work.cells[child].step == NONE and (work.cells[child].role == KNOWN or work.cells[child].role == NEEDED):
                variable, distance = _first_ready(work, child)
                freed = _release_all(work, variable, -1)
                left = work.cells[variable].pending
                _release_all(work, variable, 1)
                growth = (_size(work, variable) if work.cells[variable].pending else 0.0) - freed
                cost = growth + 0.1 * (distance + left) + 0.3 * (width - at)
                if cost < least:
                    best, least = variable, cost
                choices += 1
                if choices == _MOST_CHOICES:
                    return best
    return best
