"""What a local model says of one cell, once its parents' effects are summed in `work.drive`.

A probability is returned as (p, l), for p·exp(l).
"""

import math

from mbsplit_learners.compiled.kernel import subroutine
from mbsplit_learners.completion.noise import NORMAL, interval, log_density, normal_quantile, quantile
from mbsplit_learners.completion.packing import LOGIT, NOISY_OR, NONE, ORDINAL, REGRESSION, TABLE, TREE
from mbsplit_learners.completion.scales import along, as_recorded, inverse, piece_of, state_at
from mbsplit_learners.completion.state import Work
from mbsplit_learners.local.fitted import LEAST_LEAK

_LEAST_ON = -math.expm1(-LEAST_LEAK)
_NARROWEST = 1e-6
"""A narrower share of a piece is widened to this, and its probability scaled back, so as to keep its digits."""


@subroutine
def place(work: Work, variable: int, position: float) -> float:
    """Put a cell at a position. Returns the part of its log probability that does not depend on its parents."""
    own, cell, values = work.model.variables[variable], work.cells[variable], work.model.values
    cell.position, cell.state = position, state_at(work.model, variable, position)
    if own.knots == NONE or own.kind == NONE:
        return 0.0
    piece = own.knots + piece_of(position, own.points)
    value = along(values, own.knots, own.points, position)
    reach = max(own.accuracy, _NARROWEST * (values[piece + 1] - values[piece]), 1e-12 * abs(value))
    curve = own.response if own.kind == REGRESSION else own.scores
    low = along(values, curve, own.points, inverse(values, own.knots, own.points, value - reach / 2))
    high = along(values, curve, own.points, inverse(values, own.knots, own.points, value + reach / 2))
    cell.low = -math.inf if position <= own.lowest + 1e-6 * abs(position) else low
    cell.high = math.inf if position >= own.highest - 1e-7 * abs(position) else high
    cell.width = max(cell.high - cell.low, 1e-100)
    constant = math.log(own.accuracy / reach) if reach > own.accuracy and cell.width < math.inf else 0.0
    if own.kind == REGRESSION:
        return constant
    share, log = interval(values, NORMAL, cell.low, cell.high, cell.width)
    whole_bin = values[own.shares + cell.state + 1] - values[own.shares + cell.state]
    return min(constant + log + math.log(share / max(whole_bin, 1e-300)), 0.0)


@subroutine
def add_effect(work: Work, index: int, position: float) -> None:
    """Add to the drive what a link's parent does at `position`."""
    model = work.model
    link = model.links[index]
    if link.effects == NONE:
        work.drive[0] += link.stride * state_at(model, link.parent, position)
        return
    parent, outputs = model.variables[link.parent], model.variables[link.child].outputs
    piece = int(position) if parent.knots == NONE else piece_of(position, parent.points)
    start = link.effects + piece * outputs
    for output in range(outputs):
        effect = model.values[start + output]
        if position != piece:
            effect += (position - piece) * (model.values[start + outputs + output] - effect)
        work.drive[output] += effect


@subroutine
def sum_unknown_parents(work: Work, family: int, particle: int, skipped: int) -> None:
    """Set the drive from a particle's positions, or with NONE from the cells', leaving out the parent `skipped`."""
    own = work.model.variables[family]
    for output in range(own.outputs):
        work.drive[output] = work.known_sums[own.sums + output]
    for at in range(own.first_link, own.first_link + work.cells[family].unknowns):
        link = work.unknown_links[at]
        parent = work.model.links[link].parent
        if parent != skipped:
            if particle != NONE:
                work.cells[parent].position = work.held[parent, particle]
            add_effect(work, link, work.cells[parent].position)


@subroutine
def _row_of_table(work: Work, family: int) -> int:
    model = work.model
    own = model.variables[family]
    if own.kind == TABLE:
        return own.table + int(work.drive[0])
    at = own.tree
    while model.trees[at] >= 0:
        parent = model.links[own.first_link + model.trees[at]].parent
        at = own.tree + model.trees[at + 1 + state_at(model, parent, work.cells[parent].position)]
    return own.table + (-1 - model.trees[at]) * own.states


@subroutine
def _softmax(work: Work, family: int, state: int) -> tuple[float, float]:
    """Of a logit or a trait, one state's probability. Leaves in `chances` each state's, divided by the p returned."""
    own, values, chances = work.model.variables[family], work.model.values, work.chances
    top, total = -math.inf, 0.0
    for each in range(own.states):
        if own.kind == LOGIT:
            chances[each] = work.drive[each - 1] if each else 0.0
        else:
            chances[each] = log_density(values, own.noise, values[own.response + each] - work.drive[0])
        top = max(top, chances[each])
    log = chances[state] - top
    for each in range(own.states):
        chances[each] = math.exp(chances[each] - top)
        total += chances[each]
    return 1.0 / total, log


@subroutine
def chance(work: Work, family: int, state: int) -> tuple[float, float]:
    """The probability of a state or bin; or, for a regressed number, of the interval where `place` put it."""
    own, values, drive = work.model.variables[family], work.model.values, work.drive[0]
    if own.kind <= TREE:
        return values[_row_of_table(work, family) + state], 0.0
    if own.kind == ORDINAL:
        over, under = drive - values[own.thresholds + state + 1], values[own.thresholds + state] - drive
        gap = values[own.thresholds + own.states + 1 + state]
        return gap / ((1.0 + math.exp(-abs(over))) * (1.0 + math.exp(-abs(under)))), -max(over, under, 0.0)
    if own.kind == REGRESSION and own.knots != NONE:
        cell = work.cells[family]
        return interval(values, own.noise, cell.low - drive, cell.high - drive, cell.width)
    if own.kind == REGRESSION or own.kind == LOGIT:
        return _softmax(work, family, state)
    on = (state == 1) == (own.kind == NOISY_OR)
    if drive >= LEAST_LEAK:
        return (-math.expm1(-drive), 0.0) if on else (1.0, -drive)
    fading = drive / LEAST_LEAK - 1.0
    return (_LEAST_ON, fading) if on else (1.0 - _LEAST_ON * math.exp(fading), 0.0)


@subroutine
def distribution(work: Work, family: int) -> None:
    """Fill `chances` for any variable but a regressed number."""
    own, chances = work.model.variables[family], work.chances
    if own.kind <= TREE:
        row = _row_of_table(work, family)
        for state in range(own.states):
            chances[state] = work.model.values[row + state]
    elif own.kind == REGRESSION or own.kind == LOGIT:
        scale = _softmax(work, family, own.states - 1)[0]
        for state in range(own.states):
            chances[state] *= scale
    else:
        for state in range(own.states):
            share, log = chance(work, family, state)
            chances[state] = share * math.exp(log)


@subroutine
def position_at(work: Work, family: int, share: float) -> float:
    """The quantile of a variable given its parents. A uniform `share` makes it a draw."""
    own, values = work.model.variables[family], work.model.values
    if own.kind == REGRESSION and own.knots != NONE:
        curve, level = own.response, work.drive[0] + quantile(values, own.noise, share)
    else:
        distribution(work, family)
        state, within = 0, 0.5
        for each in range(own.states):
            if work.chances[each] > 0.0 and share >= 0.0:
                state, within = each, min(share / work.chances[each], 1.0)
                share -= work.chances[each]
        if own.knots == NONE:
            return float(state)
        start, end = values[own.shares + state], values[own.shares + state + 1]
        curve, level = own.scores, normal_quantile(start + within * (end - start))
    return as_recorded(work.model, family, inverse(values, curve, own.points, level))
