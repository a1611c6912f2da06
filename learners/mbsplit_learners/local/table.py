"""Message lengths in nits: of a table (equations 3.2 and 5.1) and of a structure (equation 3.1).

Equation 5.1 gives every cell a pseudo-count of 1. The default score lets each table name one of eight priors
instead, since a near-deterministic table and a weak dependence are both costly under that one. The eight are
scored together, one in each lane.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mbsplit_learners.compiled.arrays import Floats, aligned_zeros
from mbsplit_learners.compiled.kernel import brief_inner_kernel, inlined, subroutine
from mbsplit_learners.compiled.lanes import LANES, Lanes, load, smallest, splat, store
from mbsplit_learners.compiled.special import log_gamma, stirling

PARAMETER_COST = math.log(math.pi * math.e / 6) / 2
_LOOKED_UP = 24


@dataclass(frozen=True)
class Score:
    """In lane i a cell's pseudo-count is `flat[i]`, plus `centred[i]` times its state's overall frequency."""

    flat: tuple[float, ...]
    centred: tuple[float, ...]
    table_cost: float
    """The cost of naming a lane."""
    every_kind: bool = False
    """Whether a variable may have a local model other than a table. If not, numbers are binned and order is ignored."""
    refund: float = 0.0
    """Multiplies what is given back for pricing a latent's parameters as if it had been seen."""
    by_likelihood: bool = False
    """BIC instead: a table's data at its likelihood, and half the log of the rows for each parameter."""
    structure_weight: float = 1.0
    """Multiplies the cost of the structure, for which BIC charges nothing."""


SCORES = {
    "adaptive": Score(
        (0.02, 0.08, 0.3, 1.0, 3.0, 0.1, 0.2, 0.5), (0, 0, 0, 0, 0, 2.0, 8.0, 24.0), math.log(LANES), True, 1.0
    ),
    "camml": Score((1.0,) * LANES, (0.0,) * LANES, 0.0),
    "bic": Score((0.5,) * LANES, (0.0,) * LANES, 0.0, by_likelihood=True, structure_weight=0.0),
}


class TablePriors(NamedTuple):
    """A score, spelled out for each variable. Lines are as in `Rows.bits`; a variable's last is for its total."""

    pseudo_counts: Floats  # [line, lane]: α
    log_gammas: Floats  # [line, n, lane]: ln Γ(α + n), for small whole n
    table_cost: float
    parameter_cost: float
    by_likelihood: bool


def make_priors(score: Score, lines: int, cases: float) -> TablePriors:
    """With room for this many lines."""
    pseudo_counts, log_gammas = (aligned_zeros((lines, *inner, LANES), np.float64) for inner in [(), (_LOOKED_UP,)])
    parameter_cost = math.log(cases) / 2 if score.by_likelihood else PARAMETER_COST
    return TablePriors(pseudo_counts, log_gammas, score.table_cost, parameter_cost, score.by_likelihood)


@brief_inner_kernel
def set_pseudo_counts(priors: TablePriors, flat: Floats, centred: Floats, line: int, frequencies: Floats) -> None:
    """Fill in one variable's lines, from `line` on. `frequencies` sum to one."""
    arity, summed = len(frequencies), splat(0.0)
    for state in range(arity + 1):
        alpha = load(flat, 0) + load(centred, 0) * frequencies[state] if state < arity else summed
        summed += alpha
        store(priors.pseudo_counts, (line + state) * LANES, alpha)
        for count in range(_LOOKED_UP):
            store(priors.log_gammas, ((line + state) * _LOOKED_UP + count) * LANES, log_gamma(alpha + float(count)))


@subroutine
def data_costs(priors: TablePriors, line: int, arity: int, counts: Floats) -> Lanes:
    """The sum in equation 5.1, under each of the eight priors of the variable whose lines start at `line`."""
    costs = splat(0.0)
    for start in range(0, len(counts), arity):
        seen = 0.0
        for state in range(arity):
            seen += counts[np.uint64(start + state)]
        if seen > 0 and priors.by_likelihood:
            for count in counts[start : start + arity]:
                costs -= count * math.log(count / seen) if count > 1e-100 else 0.0
        elif seen > 0:
            costs += _log_rising(priors, line + arity, seen)
            for state in range(arity):
                costs -= _log_rising(priors, line + state, counts[np.uint64(start + state)])
    return costs


@inlined
def _log_rising(priors: TablePriors, line: int, count: float) -> Lanes:
    """ln Γ(α + count) − ln Γ(α)"""
    if count >= _LOOKED_UP:
        value = stirling(load(priors.pseudo_counts, line * LANES) + count)
    elif count == int(count):
        value = load(priors.log_gammas, (line * _LOOKED_UP + int(count)) * LANES)
    else:
        value = log_gamma(load(priors.pseudo_counts, line * LANES) + count)
    return value - load(priors.log_gammas, line * _LOOKED_UP * LANES)


@brief_inner_kernel
def fixed_cost(priors: TablePriors, arity: int, cells: int) -> float:
    """The part of a table's cost that its counts do not change."""
    return priors.table_cost + priors.parameter_cost * (cells - cells // arity)


@subroutine
def table_cost(priors: TablePriors, line: int, arity: int, counts: Floats) -> float:
    """Equation 5.1 under the best prior. `counts` is flat, with the child's state varying fastest."""
    return fixed_cost(priors, arity, len(counts)) + smallest(data_costs(priors, line, arity, counts))


def arc_probability(arcs: float, variables: int) -> float:
    """Equation 3.4."""
    return (0.5 + arcs) / (1 + variables * (variables - 1) / 2)


def structure_cost(variables: int, arcs: int, probability: float) -> float:
    """Equation 3.1."""
    pairs = variables * (variables - 1) / 2
    return math.lgamma(variables + 1) - arcs * math.log(probability) - (pairs - arcs) * math.log1p(-probability)
