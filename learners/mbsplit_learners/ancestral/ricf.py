"""Residual iterative conditional fitting (Drton, Eichler and Richardson, 2009), kept up to date as edges change.

The model is X = BX + ε with Cov(ε) = Ω. One RICF step holds all else fixed and regresses a variable on its
parents and on its spouses' pseudo-variables, Ω⁻¹ε taken without that variable. Its effect on the likelihood
is known exactly, so an edit is priced by a few steps around it, and no other district is looked at.

Neither B nor Ω is stored. Each pseudo-variable is a row of a tableau, in three blocks: its weights on ε
(a row of Ω⁻¹), its weights on X, and its covariances with X. Taking a variable out of Ω and putting it
back are then row operations, as in Gaussian elimination. Below those rows lie the same for X itself.
"""

from typing import NamedTuple

import numpy as np

from mbsplit_learners.ancestral.marks import ARROW, NONE, TAIL, Marks, bidirected
from mbsplit_learners.ancestral.score import Flags, Floats, GaussianScore, Regression, new_regression, regress
from mbsplit_learners.compiled.kernel import inner_kernel

# What rounding leaves in Ω⁻¹ between two districts that were once one.
_NEGLIGIBLE = 1e-11
# Changes in cost below which to stop stepping: for an edit on trial, and for one that is kept.
_NOTICEABLE, _CONVERGED = 0.1, 1e-4


class Fit(NamedTuple):
    """A graph with its parameters. Edits are on trial until `keep` or `undo`."""

    score: GaussianScore
    marks: Marks
    tableau: Floats
    kept_marks: Marks
    kept_tableau: Floats
    touched: Flags
    """Variables whose rows differ from the kept ones."""
    pending: Flags
    """Variables that are due a step."""
    regression: Regression


def fit_graph(score: GaussianScore, marks: Marks) -> tuple[Fit, float]:
    """The maximum-likelihood fit of a graph, and its cost less that of the empty graph."""
    size = len(marks)
    identity = np.eye(size)
    tableau = np.block([[identity, identity, score.correlation], [0 * identity, identity, score.correlation]])
    everyone = np.ones(size, np.bool_)
    kept = marks.copy(), tableau[:size].copy()
    fit = Fit(score, marks.copy(), tableau, *kept, everyone, ~everyone, new_regression(size))
    prices = score.price * np.count_nonzero(marks) + score.surcharge * np.count_nonzero(bidirected(marks))
    return fit, prices / 2 + keep(fit)


def strain(fit: Fit) -> Floats:
    """For each pair, roughly what an edge between them would add to 2 ln(likelihood)."""
    precision, weights, covariances = np.hsplit(fit.tableau[: len(fit.marks)], 3)
    as_parent = covariances**2 / precision.diagonal()[:, None]
    as_spouse = (weights @ covariances.T - precision) ** 2 / np.outer(precision.diagonal(), precision.diagonal())
    return fit.score.rows * np.maximum(as_spouse, np.maximum(as_parent, as_parent.T))


@inner_kernel
def set_edge(fit: Fit, a: int, b: int, at_a: int, at_b: int) -> float:
    """Replace whatever joins a and b, and return the change in the price of the edges. Steps must follow."""
    before = _price(fit, a, b)
    fit.pending[a] |= at_a == ARROW or fit.marks[b, a] == ARROW
    fit.pending[b] |= at_b == ARROW or fit.marks[a, b] == ARROW
    fit.marks[b, a], fit.marks[a, b] = at_a, at_b
    fit.touched[a] = fit.touched[b] = True
    return _price(fit, a, b) - before


@inner_kernel
def _price(fit: Fit, a: int, b: int) -> float:
    return fit.score.price * (fit.marks[a, b] != NONE) + fit.score.surcharge * _are_spouses(fit.marks, a, b)


@inner_kernel
def _are_spouses(marks: Marks, a: int, b: int) -> bool:
    return marks[a, b] == ARROW and marks[b, a] == ARROW


@inner_kernel
def settle(fit: Fit, rounds: int, threshold: float) -> float:
    """Step the pending variables, and the spouses of any that moves the cost noticeably.

    Edges weaker than `threshold` are dropped on the way, as in `regress`. Returns the change in cost.
    """
    total = 0.0
    for _ in range(rounds):
        settled = True
        for variable in range(len(fit.marks)):
            if fit.pending[variable]:
                change = _step(fit, variable, threshold)
                total += change
                settled = fit.pending[variable] = False
                if abs(change) > _NOTICEABLE:
                    for other in range(len(fit.marks)):
                        fit.pending[other] |= _are_spouses(fit.marks, variable, other)
        if settled:
            break
    return total


@inner_kernel
def keep(fit: Fit) -> float:
    """Fit the touched districts to convergence and make the edits final. Returns the further change in cost."""
    total = 0.0
    for _ in range(1000):
        change = 0.0
        for variable in range(len(fit.marks)):
            if fit.touched[variable]:
                change += _step(fit, variable, 0.0)
        total += change
        if not abs(change) > _CONVERGED:
            break
    _copy_touched(fit, fit.marks, fit.tableau, fit.kept_marks, fit.kept_tableau)
    return total


@inner_kernel
def undo(fit: Fit) -> None:
    """Go back to the last graph that was kept."""
    _copy_touched(fit, fit.kept_marks, fit.kept_tableau, fit.marks, fit.tableau)


@inner_kernel
def _copy_touched(fit: Fit, marks: Marks, tableau: Floats, to_marks: Marks, to_tableau: Floats) -> None:
    for variable in range(len(marks)):
        if fit.touched[variable]:
            for column in range(len(marks)):
                to_marks[variable, column] = marks[variable, column]
            for column in range(tableau.shape[1]):
                to_tableau[variable, column] = tableau[variable, column]
        fit.touched[variable] = fit.pending[variable] = False


@inner_kernel
def _step(fit: Fit, variable: int, threshold: float) -> float:
    """One RICF step. Only the density of this variable's error given all the others changes."""
    tableau, count = fit.tableau, len(fit.marks)
    terms, gram, kept = fit.regression
    precision = tableau[variable, variable]
    before = _covariance(tableau, variable, variable) / precision - np.log(precision)
    _spread(fit, variable, -1 / precision)

    size = _gather(fit, variable)
    variance = regress(fit.regression, size, threshold)
    change = fit.score.rows * (1 + np.log(variance) - before)

    for column in range(tableau.shape[1]):
        tableau[variable, column] = tableau[count + variable, column] * (1 / variance)
    for term in range(1, size):
        if kept[term]:
            _add_row(tableau, variable, terms[term], -gram[term, 0] / variance)
        else:
            change += set_edge(fit, variable, terms[term] % count, NONE, NONE)
    tableau[variable, variable] = 1 / variance  # Last, or the rounding left in this column would grow at each step.
    _spread(fit, variable, variance)
    return change


@inner_kernel
def _gather(fit: Fit, variable: int) -> int:
    """Set up the variable's regression on its parents and pseudo-variables, and return the number of terms."""
    terms, gram, _ = fit.regression
    count = len(fit.marks)
    terms[0], size = count + variable, 1
    for other in range(count):
        if fit.marks[variable, other] != NONE and fit.marks[other, variable] == ARROW:
            terms[size] = count + other if fit.marks[variable, other] == TAIL else other
            size += 1
    for a in range(size):
        for b in range(a + 1):
            gram[a, b] = gram[b, a] = _covariance(fit.tableau, min(terms[a], terms[b]), max(terms[a], terms[b]))
    return size


@inner_kernel
def _covariance(tableau: Floats, first: int, second: int) -> float:
    """Of two rows of the tableau. An observed variable is best given second."""
    count = len(tableau) // 2
    if second >= count:
        return tableau[first, count + second]
    weights, covariances = tableau[first, count:], tableau[second, 2 * count :]
    total = 0.0
    for column in range(count):
        total += weights[column] * covariances[column]
    return total


@inner_kernel
def _spread(fit: Fit, variable: int, scale: float) -> None:
    """Add the variable's row to the rest of its district, each in proportion to its entry in Ω⁻¹."""
    fit.touched[variable] = True
    for other in range(len(fit.marks)):
        weight = scale * fit.tableau[variable, other]
        if abs(weight) > _NEGLIGIBLE and other != variable:
            _add_row(fit.tableau, other, variable, weight)
            fit.touched[other] = True


@inner_kernel
def _add_row(tableau: Floats, target: int, source: int, weight: float) -> None:
    into, row = tableau[target], tableau[source]
    for column in range(len(row)):
        into[column] += weight * row[column]
