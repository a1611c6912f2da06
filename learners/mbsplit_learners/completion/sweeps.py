"""Moving a draw by slice sampling (Neal, 2003), which leaves the posterior as it is and needs no step size.

A draw from a few weighted particles leans towards where they were proposed. A sweep or two removes that.
"""

import math

from mbsplit_learners.compiled.arrays import uniform
from mbsplit_learners.compiled.kernel import subroutine
from mbsplit_learners.completion.factors import chance, place, sum_unknown_parents
from mbsplit_learners.completion.packing import FINEST, NONE
from mbsplit_learners.completion.scales import along, as_recorded, inverse
from mbsplit_learners.completion.state import KNOWN, NEEDED, Work

_MOST_TRIES = 40


@subroutine
def _log_blanket(work: Work, variable: int, position: float) -> float:
    """Place an unknown, and give the log of all the factors that mention it."""
    own, total = work.model.variables[variable], place(work, variable, position)
    for at in range(own.first_child - 1, own.end_child):
        family = variable if at < own.first_child else work.model.links[work.model.child_links[at]].child
        if work.cells[family].role == KNOWN or work.cells[family].role == NEEDED:
            sum_unknown_parents(work, family, NONE, family)
            share, log = chance(work, family, work.cells[family].state)
            total += log + math.log(share)
    return total


@subroutine
def _move(work: Work, variable: int) -> None:
    """Each recorded value owns an interval of its accuracy, so the slice is of a density that is flat in between."""
    own, values, start = work.model.variables[variable], work.model.values, work.cells[variable].position
    level = _log_blanket(work, variable, start) + math.log(1.0 - uniform(work.random))
    value = along(values, own.knots, own.points, start)
    if own.accuracy > FINEST:
        value += own.accuracy * (uniform(work.random) - 0.5)
    elif work.cells[variable].width == math.inf:
        return
    first, last = values[own.knots], values[own.knots + own.points - 1]
    low = value - (last - first) * uniform(work.random)
    high = low + (last - first)
    for _ in range(_MOST_TRIES):
        tried = low + (high - low) * uniform(work.random)
        if (own.lowest == -math.inf or tried > first) and (own.highest == math.inf or tried < last):
            position = as_recorded(work.model, variable, inverse(values, own.knots, own.points, tried))
            if _log_blanket(work, variable, position) >= level:
                return
        low, high = (tried, high) if tried < value else (low, tried)
    place(work, variable, start)


@subroutine
def sweep(work: Work, steps: int, sweeps: int) -> None:
    """Move each needed number so many times."""
    for variable in work.steps[:steps]:
        place(work, variable, work.cells[variable].position)
    for _ in range(sweeps):
        for variable in work.steps[:steps]:
            if work.model.variables[variable].knots != NONE:
                _move(work, variable)
