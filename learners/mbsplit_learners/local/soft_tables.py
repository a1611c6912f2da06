"""The M-step, for the tables of the families that hold an unknown.

With q a distribution over the unknowns, the length of these tables is

    Σ table costs on the soft counts − Σ over rows of entropy(q),

which is never below their exact length. It falls at every step of EM provided that the E-step weighs a cell by
exp(ψ(count + α) − ψ(total + Σα)), as in variational Bayes; relative frequencies would not do.
"""

from typing import NamedTuple

import numpy as np

from mbsplit_learners.compiled.arrays import Floats, Ints
from mbsplit_learners.compiled.kernel import inner_kernel, kernel, subroutine
from mbsplit_learners.compiled.lanes import LANES, at_least, load, store
from mbsplit_learners.compiled.special import digamma, log
from mbsplit_learners.local.table import TablePriors, data_costs

_LOWEST_LOG_WEIGHT = -40.0


class Tables(NamedTuple):
    """Several tables laid end to end, each with its child's state varying fastest."""

    starts: Ints  # [table], and then the end
    lines: Ints  # [table]: its child's first line in the priors
    arities: Ints  # [table]: of its child
    lanes: Ints  # [table]: the prior that suited it best when last costed
    log_weights: Floats  # [cell], padded
    scratch: Floats


@kernel
def make_tables(sizes: Ints, lines: Ints, arities: Ints) -> Tables:
    """Padded to whole lanes."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    for table in range(len(sizes)):
        starts[table + 1] = starts[table] + sizes[table]
    padded = (starts[-1] + 1) // LANES * LANES + LANES
    return Tables(starts, lines, arities, np.zeros(len(sizes), np.int64), np.zeros(padded), np.zeros(padded))


@inner_kernel
def cost_tables(tables: Tables, priors: TablePriors, counts: Floats) -> float:
    """The cost of the tables' data, without their fixed costs. Notes each one's best prior in `tables.lanes`."""
    length, costs = 0.0, tables.scratch
    for table in range(len(tables.lines)):
        cells = counts[tables.starts[table] : tables.starts[table + 1]]
        store(costs, 0, data_costs(priors, tables.lines[table], tables.arities[table], cells))
        best = 0
        for lane in range(LANES):
            best = lane if costs[lane] < costs[best] else best
        tables.lanes[table] = best
        length += costs[best]
    return length


@inner_kernel
def weigh_cells(tables: Tables, priors: TablePriors, counts: Floats, smoothing: float) -> None:
    """Set `tables.log_weights`. Adding `smoothing` to each count lets an empty cell fill again."""
    cells, totals = tables.log_weights, tables.scratch
    for table in range(len(tables.lines)):
        arity, line, lane = tables.arities[table], tables.lines[table], tables.lanes[table]
        for start in range(tables.starts[table], tables.starts[table + 1], arity):
            summed = 0.0
            for state in range(arity):
                cells[start + state] = counts[start + state] + smoothing
                cells[start + state] += 1e-12 if priors.by_likelihood else priors.pseudo_counts[line + state, lane]
                summed += cells[start + state]
            for state in range(arity):
                totals[start + state] = summed
    for cell in range(tables.starts[-1], len(cells)):
        cells[cell] = totals[cell] = 1.0
    for cell in range(0, len(cells), LANES):
        part, whole = load(cells, cell), load(totals, cell)
        logs = log(part / whole) if priors.by_likelihood else digamma(part) - digamma(whole)
        store(cells, cell, at_least(logs, _LOWEST_LOG_WEIGHT))


@subroutine
def expected_log_weight(tables: Tables, counts: Floats) -> float:
    """Σ count × log weight. Taking it from an E-step's Σ ln(normaliser) leaves the entropy of q."""
    summed = 0.0
    for cell in range(tables.starts[-1]):
        summed += counts[cell] * tables.log_weights[cell]
    return summed
