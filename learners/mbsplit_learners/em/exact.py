"""EM for a small group of latents, exact over their joint states, with everything else taken as seen.

The latents touch only their blanket, so rows collapse to the blanket's distinct patterns, and with discrete variables
a step costs the same at a million rows as at five thousand. Steps are accelerated by SQUAREM (Varadhan and Roland,
2008), guarded so that the length never rises.

The *state* that a step improves is one vector: the soft counts of the tables and trees, then cells that only carry
masses to the designs, then each design's parameters and noise.
"""

import math
from typing import NamedTuple

import numpy as np

from mbsplit_learners.compiled.arrays import Floats, Indices, Ints
from mbsplit_learners.compiled.kernel import brief_kernel, inner_kernel, subroutine
from mbsplit_learners.compiled.lanes import LANES, at_least, largest, load, splat, store, total, transpose
from mbsplit_learners.compiled.reference import by_reference, call, reader_like
from mbsplit_learners.compiled.special import exp, log
from mbsplit_learners.data.rows import distinct
from mbsplit_learners.em.parts import NOT_SENT
from mbsplit_learners.local.additive import ADD_LOGS, FIT, REFIT, STEP
from mbsplit_learners.local.design import EXAMPLE, PRICE, SHAPED, WORK
from mbsplit_learners.local.soft_tables import Tables, cost_tables, expected_log_weight, weigh_cells
from mbsplit_learners.local.table import TablePriors

ADDRESS, CELLS, CELL_COUNT, PARAMETERS, STARTED = range(5)
"""The columns of `ExactEm.designs`. A design that reads the rows has no cells."""
IMPOSSIBLE = -1e30
"""The log weight of the lanes that pad the joint states."""

_NEGLIGIBLE = -200.0  # a lower log chance would make denormal masses, which are slow
_TINY = 1e-300
_design_at = reader_like(EXAMPLE)


class ExactEm(NamedTuple):
    tables: Tables  # its `log_weights` are the start of `cell_logs`
    cell_logs: Floats  # [cell]: the last is 0, for a child that is not sent
    weights: Floats  # [pattern], padded
    slices: Indices  # [pattern, family]: where the slice starts in the three arrays below
    cells: Indices  # [slice × joint state], padded to whole lanes
    factors: Floats  # that cell's log weight
    masses: Floats  # that cell's soft count from this slice
    padding: Floats  # [joint state], padded: 0 or IMPOSSIBLE
    q: Floats  # [pattern, joint state], padded; the last latent varies fastest
    normalisers: Floats  # [2, pattern], padded: a sum of chances, and the log by which they were scaled
    states: Floats  # [5, ·]: the state, then scratch
    pulls: Floats  # [·]: for each parameter, its weight in SQUAREM's norm; 0 for all else
    designs: Ints  # [design, ADDRESS to STARTED]
    perform: int  # the address of `additive.perform`
    row_masses: Floats  # [joint state, row], flat; empty unless a design reads the rows, which are then the patterns
    row_logs: Floats
    work: Floats  # [1]: as `Counter.work`


@brief_kernel
def find_patterns(
    slice_of: Indices, weights: Floats, firsts: Ints, width: int, each_row: bool
) -> tuple[Indices, Floats, Indices]:
    """From [family, row]: each row's pattern, each pattern's weight, and `ExactEm.slices`."""
    pattern_of = examples = np.arange(len(weights)).astype(np.uint32)
    if not each_row:
        hashes = np.zeros(len(weights), np.uint64)
        for column in slice_of:
            for row in range(len(hashes)):
                hashes[row] = hashes[row] * np.uint64(0x2545F4914F6CDD1D) + column[row]
        pattern_of, examples = distinct(hashes)
    totals = np.zeros((len(examples) + LANES - 1) // LANES * LANES)
    for row in range(len(weights)):
        totals[pattern_of[row]] += weights[row]
    slices = np.empty((len(examples), len(slice_of)), np.uint32)
    for family, column in enumerate(slice_of):
        for pattern, example in enumerate(examples):
            slices[pattern, family] = (firsts[family] + column[example]) * width
    return pattern_of, totals, slices


@brief_kernel
def number_cells(own: Indices, firsts: Ints, starts: Ints, width: int, last: int) -> Indices:
    """`ExactEm.cells`, from the parts' own cells end to end and where each part's slices and cells start."""
    cells = np.full(len(own) * width, last, np.uint32)
    for family, start in enumerate(starts):
        for entry in range(firsts[family], firsts[family + 1]):
            for state, cell in enumerate(own[entry]):
                cells[entry * width + state] = last if cell == NOT_SENT else start + cell
    return cells


@inner_kernel
def run_em(
    state: ExactEm, table_priors: TablePriors, smoothed_steps: int, cycles: int, tolerance: float, bar: float
) -> float:
    """Improve the state and q, starting from q. Returns their length, less the parts' fixed costs.

    A cycle is three or four steps. EM stops early when a cycle gains less than `tolerance`, or so little that the
    cycles left could not bring the length under `bar`.
    """
    em, priors = by_reference(state), by_reference(table_priors)
    current, first, second, leap, best = em.states[0], em.states[1], em.states[2], em.states[3], em.states[4]
    for pattern in range(len(em.q)):
        _add_masses(em, pattern, 1.0)
    _maximise(em, current, True)
    cost_tables(em.tables, priors, current)
    for _ in range(smoothed_steps if len(em.tables.lines) else 0):
        _step(em, priors, current, current, 0.5)
    _copy(current, best)
    length, reach, bar = _measured_step(em, priors, current, current), 4.0, bar - _prices(em)
    for cycle in range(cycles):
        _step(em, priors, current, first, 0.0)
        plain = _measured_step(em, priors, first, second)
        stretch, source = _extrapolate(em, current, first, second, leap, reach), leap
        reached = _measured_step(em, priors, leap, current)
        if reached <= plain:
            reach *= 4.0 if stretch == reach else 1.0
        else:
            cost_tables(em.tables, priors, second)
            reached, reach, source = _measured_step(em, priors, second, current), max(2.0, stretch / 2), second
        if len(em.designs) and not reached <= length:  # a design's step is not checked, and can overshoot
            cost_tables(em.tables, priors, best)
            length = _measured_step(em, priors, best, current)
            break
        _copy(source, best)
        gain, length = length - reached, reached
        if not gain >= tolerance or (cycle > 0 and length - gain * (cycles - cycle) > bar):
            break
    return length + _prices(em) if length < math.inf else math.inf


@subroutine
def _copy(source: Floats, out: Floats) -> None:
    for index in range(len(out)):
        out[index] = source[index]


@subroutine
def _prices(em: ExactEm) -> float:
    """What the accuracy of the designs' parameters costs. It is held fixed while lengths are compared."""
    price = 0.0
    for index in range(len(em.designs)):
        figures = _design_at(em.designs[index, ADDRESS]).figures
        price, em.work[0], figures[WORK] = price + figures[PRICE], em.work[0] + figures[WORK], 0.0
    return price


@subroutine
def _extrapolate(em: ExactEm, start: Floats, first: Floats, second: Floats, leap: Floats, reach: float) -> float:
    """SQUAREM's guess at where three successive states are heading. Returns how far it stretched."""
    speed, bend, counts = _TINY, _TINY, em.tables.starts[-1]
    for index in range(len(start)):
        scale = 1.0 / (second[index] + 1.0) if index < counts else em.pulls[index]
        speed += (first[index] - start[index]) ** 2 * scale
        bend += (second[index] - 2 * first[index] + start[index]) ** 2 * scale
    stretch = min(max(math.sqrt(speed / bend), 1.0), reach)
    for index in range(len(start)):
        step, curve = first[index] - start[index], second[index] - 2 * first[index] + start[index]
        guess = start[index] + 2 * stretch * step + stretch * stretch * curve
        if index < counts:
            leap[index] = max(guess, second[index] / 8)
        else:
            leap[index] = guess if em.pulls[index] else second[index]
    return stretch


@subroutine
def _measured_step(em: ExactEm, priors: TablePriors, state: Floats, out: Floats) -> float:
    """The length with the new q and soft counts, and the designs' parameters as they were."""
    penalty, logs, sums, scales = _step(em, priors, state, out, 0.0), splat(0.0), em.normalisers[0], em.normalisers[1]
    for pattern in range(0, len(em.weights), LANES):
        logs += load(em.weights, pattern) * (log(load(sums, pattern)) + load(scales, pattern))
    entropy = total(logs) - expected_log_weight(em.tables, out)
    return float(cost_tables(em.tables, priors, out) - entropy + penalty)


@subroutine
def _step(em: ExactEm, priors: TablePriors, state: Floats, out: Floats, smoothing: float) -> float:
    """An E-step and an M-step. Returns what the designs' priors add at `state`."""
    weigh_cells(em.tables, priors, state, smoothing)
    penalty = _weigh_designs(em, state)
    cells, factors, slices, q, width = em.cells, em.factors, em.slices, em.q, em.q.shape[1]
    em.work[0] += 0.4 * q.size * (slices.shape[1] + 5) + 2.0 * len(cells) + 20.0 * len(em.tables.log_weights)
    for index in range(len(cells)):
        factors[index], em.masses[index] = em.cell_logs[cells[index]], 0.0
    for pattern in range(len(q)):
        highest = splat(IMPOSSIBLE)
        for joint in range(0, width, LANES):
            logs = load(em.padding, joint)
            if len(em.row_logs):
                logs += load(q, pattern * width + joint)
            for family in range(slices.shape[1]):
                logs += load(factors, slices[pattern, family] + joint)
            store(q, pattern * width + joint, logs)
            highest = at_least(highest, logs)
        em.normalisers[1, pattern] = largest(highest)
    for pattern in range(len(q)):
        summed = splat(0.0)
        for index in range(pattern * width, (pattern + 1) * width, LANES):
            chances = exp(at_least(load(q, index) - em.normalisers[1, pattern], _NEGLIGIBLE))
            store(q, index, chances)
            summed += chances
        em.normalisers[0, pattern] = total(summed)
    for pattern in range(len(q)):
        _add_masses(em, pattern, 1.0 / em.normalisers[0, pattern])
    _maximise(em, out, False)
    return penalty


@subroutine
def _weigh_designs(em: ExactEm, state: Floats) -> float:
    """Give each design its parameters, and gather its logs: into its cells or, if it reads the rows, into q."""
    penalty, rows, width = 0.0, len(em.q), em.q.shape[1]
    for index in range(0, len(em.row_logs), LANES):
        store(em.row_logs, index, splat(0.0))
    for index in range(len(em.designs)):
        facts, design = em.designs[index], _design_at(em.designs[index, ADDRESS])
        _copy(state[facts[PARAMETERS] :], design.weights)
        if design.sizes[SHAPED]:
            _copy(state[facts[PARAMETERS] + len(design.weights) :], design.noise)
        for cell in range(facts[CELL_COUNT]):
            design.logs[cell] = 0.0
        penalty += call(em.perform, design, ADD_LOGS, 0, np.uint64(0), 0.0, 0.0)
        _copy(design.logs, em.cell_logs[facts[CELLS] : facts[CELLS] + facts[CELL_COUNT]])
    for row in range(0, rows if len(em.row_logs) else 0, LANES):
        for joint in range(0, width, LANES):
            transpose(em.row_logs, joint * rows + row, rows, em.q, row * width + joint, width)
    return penalty


@subroutine
def _add_masses(em: ExactEm, pattern: int, scale: float) -> None:
    """Scale a pattern's q, and credit it to the pattern's slices."""
    slices, masses, q = em.slices, em.masses, em.q
    for joint in range(0, q.shape[1], LANES):
        share = load(q, pattern * q.shape[1] + joint) * scale
        store(q, pattern * q.shape[1] + joint, share)
        share *= em.weights[pattern]
        for family in range(slices.shape[1]):
            index = slices[pattern, family] + joint
            store(masses, index, load(masses, index) + share)


@subroutine
def _maximise(em: ExactEm, out: Floats, starting: bool) -> None:
    """The state that suits the masses: their sums by cell, and for each design a step towards its best parameters."""
    cells, masses, rows, width = em.cells, em.masses, len(em.q), em.q.shape[1]
    for cell in range(len(em.cell_logs)):
        out[cell] = 0.0
    for index in range(len(cells)):
        out[cells[index]] += masses[index]
    for row in range(0, rows if len(em.row_masses) else 0, LANES):
        for joint in range(0, width, LANES):
            transpose(em.q, row * width + joint, width, em.row_masses, joint * rows + row, rows)
        for index in range(row, width * rows, rows):
            store(em.row_masses, index, load(em.row_masses, index) * load(em.weights, row))
    for index in range(len(em.designs)):
        facts, design = em.designs[index], _design_at(em.designs[index, ADDRESS])
        _copy(out[facts[CELLS] :], design.masses[: facts[CELL_COUNT]])
        job = STEP if not starting else REFIT if facts[STARTED] else FIT
        call(em.perform, design, job, 3, np.uint64(0), 0.0, 0.0)
        _copy(design.weights, out[facts[PARAMETERS] : facts[PARAMETERS] + len(design.weights)])
        if design.sizes[SHAPED]:
            start = facts[PARAMETERS] + len(design.weights)
            _copy(design.noise, out[start : start + len(design.noise)])
