"""Extending each particle by one unknown, and weighing the candidates by the factors that this completes.

Candidates are written as edges from `start`, each particle's together, with their weights in `products` and `logs`.
"""

import math

from mbsplit_learners.compiled.arrays import uniform
from mbsplit_learners.compiled.kernel import subroutine
from mbsplit_learners.completion.factors import add_effect, chance, distribution, position_at, sum_unknown_parents
from mbsplit_learners.completion.noise import HALF_LN_2PI, log_density, normal_quantile, quantile
from mbsplit_learners.completion.packing import MODERATE, NONE, REGRESSION, TABLE
from mbsplit_learners.completion.scales import along, as_recorded, inverse, piece_of
from mbsplit_learners.completion.spreading import STRIDES
from mbsplit_learners.completion.state import KNOWN, Work

_TINY = 1e-150


@subroutine
def multiply(work: Work, candidate: int, share: float) -> None:
    product = work.products[candidate] * share
    if not product > _TINY:
        work.logs[candidate] += math.log(work.products[candidate]) + math.log(share)
        product = 1.0
    work.products[candidate] = product


@subroutine
def _is_due(work: Work, link: int) -> bool:
    """Whether the link's parent is the last unknown one of a known child."""
    child, parent = work.cells[work.model.links[link].child], work.cells[work.model.links[link].parent]
    return child.role == KNOWN and child.step == parent.step


@subroutine
def _weigh(work: Work, index: int, particle: int, start: int, first: int, count: int) -> None:
    """Multiply `count` candidates of a particle, from `first` on, by the factor of a link's child."""
    link, values = work.model.links[index], work.model.values
    own, state = work.model.variables[link.child], work.cells[link.child].state
    sum_unknown_parents(work, link.child, particle, link.parent)
    if work.model.variables[link.parent].knots == NONE:
        if own.kind == TABLE:
            cell = own.table + int(work.drive[0]) + state
            for each in range(count):
                multiply(work, first + each, values[cell + each * link.stride])
            return
        if link.odds != NONE:
            over = work.drive[0] - values[own.thresholds + state + 1]
            under = values[own.thresholds + state] - work.drive[0]
            if max(over, under) < MODERATE:
                over, under, gap = math.exp(over), math.exp(under), values[own.thresholds + own.states + 1 + state]
                for each in range(count):
                    odds = values[link.odds + each]
                    multiply(work, first + each, gap * odds / ((1.0 + over * odds) * (odds + under)))
                return
    for output in range(own.outputs):
        work.partial[output] = work.drive[output]
    for candidate in range(first, first + count):
        for output in range(own.outputs):
            work.drive[output] = work.partial[output]
        work.cells[link.parent].position = work.edges[start + candidate].position
        add_effect(work, index, work.cells[link.parent].position)
        share, log = chance(work, link.child, state)
        work.logs[candidate] += log
        multiply(work, candidate, share)


@subroutine
def extend_by_state(work: Work, variable: int, particles: int, start: int) -> int:
    """Each particle takes every state. Returns the number of candidates."""
    own, model = work.model.variables[variable], work.model
    states, links = own.states, work.model.child_links[own.first_child : own.end_child]
    # A child with no other unknown parent weighs the states once for all particles: those of an extra one, at the end.
    for particle in range(particles, -1, -1):
        first, shared = particle * states, particle == particles
        for state in range(states):
            edge = work.edges[start + first + state]
            edge.source, edge.position = particle, state
            work.products[first + state] = 1.0 if shared else work.products[particles * states + state]
            work.logs[first + state] = 0.0 if shared else work.logs[particles * states + state]
        if not shared:
            sum_unknown_parents(work, variable, particle, variable)
            distribution(work, variable)
            for state in range(states):
                multiply(work, first + state, work.weights[particle] * work.chances[state])
        for link in links:
            if _is_due(work, link) and shared == (work.cells[model.links[link].child].unknowns == 1):
                _weigh(work, link, particle, start, first, states)
    return particles * states


@subroutine
def _aim(work: Work, variable: int, particle: int, centre: float) -> tuple[float, float, float]:
    """Where a number's noise must lie to suit its regressed children, by a few steps of Gauss and Newton.

    Returns the mean, the spread, and the share of draws that should ignore them in case they mislead.
    """
    model, values = work.model, work.model.values
    own, noise, precision, caution = model.variables[variable], 0.0, 1.0, 1.0
    for _ in range(4):
        position = inverse(values, own.response, own.points, centre + noise)
        piece = piece_of(position, own.points)
        precision, pull, monotone = 1.0, 0.0, True
        for index in model.child_links[own.first_child : own.end_child]:
            link = model.links[index]
            child, cell = model.variables[link.child], work.cells[link.child]
            if _is_due(work, index) and child.kind == REGRESSION and child.knots != NONE and cell.width < math.inf:
                sum_unknown_parents(work, link.child, particle, variable)
                residual = (
                    (cell.low + cell.high) / 2 - work.drive[0] - along(values, link.effects, own.points, position)
                )
                slope = values[link.effects + piece + 1] - values[link.effects + piece]
                slope /= values[own.response + piece + 1] - values[own.response + piece]
                weight = slope / (1.0 + cell.width * cell.width / 12.0)
                precision += weight * slope
                pull += weight * (residual + slope * noise)
                monotone = monotone and link.monotone == 1
        if not (1.0 < precision < 1e100 and abs(pull) < 1e100):
            return 0.0, 1.0, 1.0
        noise, before, caution = pull / precision, noise, 0.05 if monotone else 0.5
        if (noise - before) ** 2 * precision < 0.1:
            break
    return noise, 1.1 / math.sqrt(precision), caution


@subroutine
def extend_by_number(work: Work, variable: int, particles: int, start: int) -> int:
    """Each particle takes stratified draws, as many as its weight is worth. Returns the number of candidates."""
    own, values = work.model.variables[variable], work.model.values
    total, shift, stride = 0, uniform(work.random), STRIDES[work.cells[variable].step % len(STRIDES)]
    for particle in range(particles):
        count, shift = max(int(work.weights[particle] * len(work.weights)), 1), (shift + stride) % 1.0
        sum_unknown_parents(work, variable, particle, variable)
        centre = work.drive[0] if own.kind == REGRESSION else 0.0
        mean, spread, caution = _aim(work, variable, particle, centre) if own.kind == REGRESSION else (0.0, 1.0, 1.0)
        for candidate in range(total, total + count):
            share, edge = (candidate - total + shift) / count, work.edges[start + candidate]
            edge.source, work.products[candidate], work.logs[candidate] = particle, 1.0, 0.0
            multiply(work, candidate, work.weights[particle] / count)
            if own.kind != REGRESSION:
                edge.position = position_at(work, variable, share)
                continue
            if share < caution:
                noise = quantile(values, own.noise, share / caution)
            else:
                noise = mean + spread * normal_quantile((share - caution) / (1.0 - caution))
            if caution < 1.0:
                log_ratio = -0.5 * ((noise - mean) / spread) ** 2 - HALF_LN_2PI - log_density(values, own.noise, noise)
                work.logs[candidate] -= max(log_ratio - MODERATE, 0.0)
                multiply(
                    work, candidate, 1.0 / (caution + (1.0 - caution) * math.exp(min(log_ratio, MODERATE)) / spread)
                )
            edge.position = as_recorded(work.model, variable, inverse(values, own.response, own.points, centre + noise))
        for link in work.model.child_links[own.first_child : own.end_child]:
            if _is_due(work, link):
                _weigh(work, link, particle, start, total, count)
        total += count
    return total
