"""EM for a small group of latents, exact over their joint states, with everything else taken as seen.

The latents touch only their blanket, so rows collapse to the blanket's distinct patterns and a step costs the
same at a million rows as at five thousand. Steps are accelerated by SQUAREM (Varadhan and Roland, 2008), guarded
so that the length never rises.
"""

import math
from typing import NamedTuple

import numpy as np

from mbsplit_learners.compiled.arrays import Floats, Indices, Ints, Words
from mbsplit_learners.compiled.kernel import brief_inner_kernel, inner_kernel, kernel, subroutine
from mbsplit_learners.compiled.lanes import LANES, load, splat, store, total
from mbsplit_learners.compiled.reference import by_reference
from mbsplit_learners.compiled.special import exp, log
from mbsplit_learners.data.rows import WORD, Rows, add_to_hashes, distinct, is_set
from mbsplit_learners.local.soft_tables import Tables, cost_tables, expected_log_weight, make_tables, weigh_cells
from mbsplit_learners.local.table import TablePriors

_HEADROOM = 1e200  # products start here, so that hundreds of factors do not underflow
_TINY = 1e-300


class ExactEm(NamedTuple):
    """The families that hold one of the latents. A *slice* is a family with its seen variables' states fixed."""

    tables: Tables
    pattern_of: Indices  # [row]
    weights: Floats  # [pattern], padded
    slices: Indices  # [pattern, family]: where the slice starts in the three arrays below
    cells: Indices  # [slice × joint state], padded to whole lanes: its cell of the tables
    factors: Floats  # that cell's weight
    masses: Floats  # that cell's soft count from this slice
    q: Floats  # [pattern, joint state], padded; the last latent varies fastest
    normalisers: Floats  # [pattern], padded
    counts: Floats  # [4, cell]: the soft counts, then scratch
    work: Floats  # [1]: as `Counter.work`


@kernel
def make_em(rows: Rows, keys: Words, families: Ints, sizes: Ints, latents: Ints) -> ExactEm:
    """`families[f, :sizes[f]]` lists a family, the child last."""
    pattern_of, examples = distinct(_blanket_hashes(rows, keys, families, sizes, latents))
    weights = np.zeros((len(examples) + LANES - 1) // LANES * LANES)
    for row in range(len(pattern_of)):
        weights[pattern_of[row]] += rows.weights[row]
    table_sizes, lines, arities = np.ones_like(sizes), np.ones_like(sizes), np.ones_like(sizes)
    for family in range(len(sizes)):
        for variable in families[family, : sizes[family]]:
            table_sizes[family] *= rows.arities[variable]
            lines[family], arities[family] = rows.first[variable], rows.arities[variable]
    tables = make_tables(table_sizes, lines, arities)
    joint = 1
    for latent in latents:
        joint *= rows.arities[latent]
    width, end = (joint + LANES - 1) // LANES * LANES, tables.starts[-1]
    most = 1
    for size in table_sizes:
        most += min(size, len(examples))
    cells = np.full(most * width, end, np.uint32)  # cell `end` weighs 0, and `end + 1` weighs 1
    cells[:joint] = end + 1  # the slice for a child that an experiment set
    slices, used = np.zeros((len(examples), len(sizes)), np.uint32), width
    for family in range(len(sizes)):
        bases, offsets = _locate(rows, families[family, : sizes[family]], latents, joint, examples)
        slice_of = np.zeros(table_sizes[family], np.uint32)
        for pattern, base in enumerate(bases):
            if is_set(rows.bits, lines[family] + arities[family], examples[pattern]):
                if not slice_of[base]:
                    slice_of[base] = used
                    for state in range(joint):
                        cells[used + state] = tables.starts[family] + base + offsets[state]
                    used += width
                slices[pattern, family] = slice_of[base]
    factors, masses, q = np.zeros(used), np.zeros(used), np.zeros((len(examples), width))
    normalisers, counts = np.ones(len(weights)), np.zeros((4, len(tables.log_weights)))
    work = np.full(1, 20.0 * len(pattern_of) + 10.0 * slices.size)
    return ExactEm(tables, pattern_of, weights, slices, cells[:used], factors, masses, q, normalisers, counts, work)


@kernel
def _blanket_hashes(rows: Rows, keys: Words, families: Ints, sizes: Ints, latents: Ints) -> Words:
    hashes, done = np.zeros(len(rows.weights), np.uint64), np.zeros(len(rows.arities), np.bool_)
    for latent in latents:
        done[latent] = True
    for family in range(len(sizes)):
        for variable in families[family, : sizes[family]]:
            if not done[variable]:
                done[variable] = True
                add_to_hashes(hashes, rows.codes[variable], keys[variable])
        child = families[family, sizes[family] - 1]
        natural = rows.first[child] + rows.arities[child]
        for word in range(rows.bits.shape[1]):
            if ~rows.bits[natural, word]:
                for row in range(word * WORD, (word + 1) * WORD):
                    hashes[row] += keys[child] * np.uint64(0 if is_set(rows.bits, natural, row) else 257)
    return hashes


@kernel
def _locate(rows: Rows, family: Ints, latents: Ints, joint: int, examples: Indices) -> tuple[Indices, Ints]:
    """A family's cell is a base, from a pattern's seen variables, plus an offset, from the joint state."""
    bases, offsets, stride = np.zeros(len(examples), np.uint32), np.zeros(joint, np.int64), 1
    for variable in family[::-1]:
        period, seen = joint, True
        for latent in latents:
            period //= rows.arities[latent]
            if latent == variable:
                seen = False
                for state in range(joint):
                    offsets[state] += state // period % rows.arities[latent] * stride
        if seen:
            column = rows.codes[variable]
            for pattern in range(len(examples)):
                bases[pattern] += column[examples[pattern]] * stride
        stride *= rows.arities[variable]
    return bases, offsets


@brief_inner_kernel
def count_from_q(state: ExactEm) -> None:
    """Set the soft counts to those that `q` gives."""
    em = by_reference(state)
    for index in range(len(em.masses)):
        em.masses[index] = 0.0
    for pattern in range(len(em.q)):
        _add_masses(em, pattern, 1.0)
    _collect(em, em.counts[0])


@inner_kernel
def run_em(
    state: ExactEm, table_priors: TablePriors, smoothed_steps: int, cycles: int, tolerance: float, bar: float
) -> float:
    """Improve the soft counts and q, and return their length.

    `smoothed_steps` smoothed steps come first. A cycle is three or four steps. EM stops early when a cycle gains less
    than `tolerance`, or so little that the cycles left could not bring the length under `bar`.
    """
    em, priors = by_reference(state), by_reference(table_priors)
    current, first, second, leap = em.counts[0], em.counts[1], em.counts[2], em.counts[3]
    cost_tables(em.tables, priors, current)
    for _ in range(smoothed_steps):
        _step(em, priors, current, current, 0.5)
    length, reach = _measured_step(em, priors, current, current), 4.0
    for cycle in range(cycles):
        _step(em, priors, current, first, 0.0)
        plain = _measured_step(em, priors, first, second)
        stretch = _extrapolate(current, first, second, leap, reach)
        reached = _measured_step(em, priors, leap, current)
        if reached <= plain:
            reach *= 4.0 if stretch == reach else 1.0
        else:
            cost_tables(em.tables, priors, second)
            reached, reach = _measured_step(em, priors, second, current), max(2.0, stretch / 2)
        gain, length = length - reached, reached
        if not gain >= tolerance or (cycle > 0 and length - gain * (cycles - cycle) > bar):
            break
    return length


@subroutine
def _extrapolate(start: Floats, first: Floats, second: Floats, leap: Floats, reach: float) -> float:
    """SQUAREM's guess at where three successive soft counts are heading. Returns how far it stretched."""
    speed = bend = _TINY
    for cell in range(len(start)):
        scale = 1.0 / (second[cell] + 1.0)
        speed += (first[cell] - start[cell]) ** 2 * scale
        bend += (second[cell] - 2 * first[cell] + start[cell]) ** 2 * scale
    stretch = min(max(math.sqrt(speed / bend), 1.0), reach)
    for cell in range(len(start)):
        step, curve = first[cell] - start[cell], second[cell] - 2 * first[cell] + start[cell]
        leap[cell] = max(start[cell] + 2 * stretch * step + stretch * stretch * curve, second[cell] / 8)
    return stretch


@subroutine
def _measured_step(em: ExactEm, priors: TablePriors, counts: Floats, out: Floats) -> float:
    if not _step(em, priors, counts, out, 0.0):
        return math.inf
    logs = splat(0.0)
    for pattern in range(0, len(em.weights), LANES):
        logs += load(em.weights, pattern) * (log(load(em.normalisers, pattern)) - math.log(_HEADROOM))
    entropy = total(logs) - expected_log_weight(em.tables, out)
    return cost_tables(em.tables, priors, out) - entropy


@subroutine
def _step(em: ExactEm, priors: TablePriors, counts: Floats, out: Floats, smoothing: float) -> bool:
    """One M-step and one E-step. False if a pattern's probability underflowed."""
    tables, cells, factors, slices, q = em.tables, em.cells, em.factors, em.slices, em.q
    weigh_cells(tables, priors, counts, smoothing)
    weights, width, sound = tables.scratch, q.shape[1], True
    for cell in range(0, len(weights), LANES):
        store(weights, cell, exp(load(tables.log_weights, cell)))
    weights[tables.starts[-1]] = 0.0
    em.work[0] += 0.4 * q.size * (slices.shape[1] + 2) + 2.0 * len(cells) + 25.0 * len(weights)
    for index in range(len(cells)):
        factors[index], em.masses[index] = weights[cells[index]], 0.0
    for pattern in range(len(q)):
        summed = splat(0.0)
        for state in range(0, width, LANES):
            product = splat(_HEADROOM)
            for family in range(slices.shape[1]):
                product *= load(factors, slices[pattern, family] + state)
            store(q, pattern * width + state, product)
            summed += product
        em.normalisers[pattern] = max(total(summed), _TINY)
        sound &= total(summed) > _TINY
    for pattern in range(len(q)):
        _add_masses(em, pattern, 1.0 / em.normalisers[pattern])
    _collect(em, out)
    return sound


@subroutine
def _add_masses(em: ExactEm, pattern: int, scale: float) -> None:
    """Scale a pattern's q, and credit it to the pattern's slices."""
    slices, masses, q = em.slices, em.masses, em.q
    for state in range(0, q.shape[1], LANES):
        share = load(q, pattern * q.shape[1] + state) * scale
        store(q, pattern * q.shape[1] + state, share)
        share *= em.weights[pattern]
        for family in range(slices.shape[1]):
            index = slices[pattern, family] + state
            store(masses, index, load(masses, index) + share)


@subroutine
def _collect(em: ExactEm, counts: Floats) -> None:
    cells, masses = em.cells, em.masses
    for cell in range(len(counts)):
        counts[cell] = 0.0
    for index in range(len(cells)):
        counts[cells[index]] += masses[index]
    counts[em.tables.starts[-1] + 1] = 0.0
