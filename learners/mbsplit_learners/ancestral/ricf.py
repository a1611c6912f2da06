"""Residual iterative conditional fitting (Drton, Eichler and Richardson, 2009), kept up to date as edges change.

The model is X = BX + ε with Cov(ε) = Ω. One RICF step holds all else fixed and regresses a variable on its
parents and on its spouses' pseudo-variables, Ω⁻¹ε taken without that variable. Its effect on the likelihood
is known exactly, so an edit is priced by a few steps around it, and no other district is looked at.

A *factor* is a hidden cause with one loading λ on each of its children, which adds λᵢλⱼ to Ω between any two of them.
Its pseudo-variable is the sum of its other children's, each times its loading, and so the same step fits it.
A factor may have observed *causes*. Their weighted sum is its mean, and the weights have a step of their own.

Neither B nor Ω is stored. Each pseudo-variable is a row of a tableau, in three blocks: its weights on ε
(a row of Ω⁻¹), its weights on X, and its covariances with X. Taking a variable out of Ω and putting it
back are then row operations, as in Gaussian elimination. Below those rows lie the same for X itself,
and then room for the factors'.
"""

from typing import NamedTuple

import numpy as np

from mbsplit_learners.ancestral.marks import ARROW, NONE, TAIL, Marks, bidirected
from mbsplit_learners.ancestral.score import (
    Flags,
    Floats,
    GaussianScore,
    Regression,
    break_even,
    hold,
    new_regression,
    regress,
)
from mbsplit_learners.compiled.kernel import inner_kernel

# What rounding leaves in Ω⁻¹ between two districts that were once one.
_NEGLIGIBLE = 1e-11
# A step that changes the cost by less than this does not call for steps of the variables confounded with it.
_NOTICEABLE = 0.1
# A fit has converged when a round of steps changes the cost by less than this.
CONVERGED = 1e-4
_MOST_ROUNDS = 200
# A factor's cause costs this many times a child's price, so that where either would do, a variable stays a child.
_CAUSE_PRICE = 1.1
# At the start of a fit, this share of each error's variance is its own, whatever its loadings.
_LEAST_OWN = 0.05
# A trial is given up when this many more rounds as good as the last would not save it.
_HOPE = 3
# A variance so large that a share of it is, in effect, a fixed amount.
_AMPLE = 1e9


class State(NamedTuple):
    marks: Marks
    loadings: Floats
    """[variable, factor]: 0 unless the variable is a child of the factor."""
    causes: Floats
    """[variable, factor]: 0 unless the variable is a parent of the factor."""
    tableau: Floats


class Fit(NamedTuple):
    """A graph with its parameters, whose arrays are those of a `State`. Edits are on trial until `keep` or `undo`."""

    score: GaussianScore
    marks: Marks
    loadings: Floats
    causes: Floats
    tableau: Floats
    kept: State
    free: Flags
    """Variables whose steps may drop weak edges."""
    touched: Flags
    """Variables whose rows differ from the kept ones."""
    pending: Flags
    """Variables that are due a step."""
    stale: Flags
    """Factors that are due one."""
    regression: Regression

    def copy(self) -> "Fit":
        """Of a fit with nothing on trial. The two share their scratch space."""
        marks, loadings, causes, tableau = self.marks, self.loadings, self.causes, self.tableau
        kept = State(marks.copy(), loadings.copy(), causes.copy(), tableau[: len(marks)].copy())
        return self._replace(**State(marks.copy(), loadings.copy(), causes.copy(), tableau.copy())._asdict(), kept=kept)


class Guess(NamedTuple):
    """Where a fit starts from. Factors need a good start, as their likelihood has several peaks."""

    slopes: Floats
    """[child, parent]: B, with what a parent does by way of factors."""
    loadings: Floats
    causes: Floats


def fit_graph(score: GaussianScore, marks: Marks, guess: Guess | None = None) -> tuple[Fit, float]:
    """The maximum-likelihood fit of a graph, and its cost less that of the empty graph. `guess` gives its factors."""
    size = len(marks)
    slopes, loadings, causes = guess or (np.zeros((size, size)), *np.zeros((2, size, 0)))
    identity, count = np.eye(size), loadings.shape[1]
    errors = identity - slopes * ((marks == TAIL) | (loadings @ causes.T != 0))
    covariance = errors @ score.correlation @ errors.T
    own = np.maximum(covariance.diagonal() - (loadings**2).sum(axis=1), _LEAST_OWN * covariance.diagonal())
    precision = np.linalg.inv(loadings @ loadings.T + np.diag(own))
    misfit = score.rows * (np.sum(precision * covariance) - np.linalg.slogdet(precision)[1] - size)

    weights = precision @ errors
    rows = np.block([[precision, weights, weights @ score.correlation], [0 * identity, identity, score.correlation]])
    state = State(marks.copy(), loadings.copy(), causes.copy(), np.vstack([rows, np.zeros((count, 3 * size))]))
    kept = State(marks.copy(), loadings.copy(), causes.copy(), rows[:size].copy())
    free, touched, pending = (np.full(size, flag) for flag in (True, True, False))
    fit = Fit(score, *state, kept, free, touched, pending, np.zeros(count, np.bool_), new_regression(size + count))
    arcs = score.arc_prices[marks.T == TAIL]
    prices = arcs[arcs > -np.inf].sum() + score.pair_prices[bidirected(marks)].sum() / 2
    prices += score.loading_prices @ ((loadings != 0).sum(axis=1) + _CAUSE_PRICE * (causes != 0).sum(axis=1))
    return fit, prices + misfit + keep(fit, CONVERGED)


def slopes_of(fit: Fit) -> Floats:
    """B, as in `Guess`."""
    precision, weights, _ = np.hsplit(fit.tableau[: len(fit.marks)], 3)
    return np.eye(len(precision)) - np.linalg.solve(precision, weights)


def strain(fit: Fit) -> Floats:
    """For each pair, roughly what an edge between them would add to 2 ln(likelihood)."""
    precision, weights, covariances = np.hsplit(fit.tableau[: len(fit.marks)], 3)
    as_parent = covariances**2 / precision.diagonal()[:, None]
    as_spouse = (weights @ covariances.T - precision) ** 2 / np.outer(precision.diagonal(), precision.diagonal())
    return fit.score.rows * np.maximum(as_spouse, np.maximum(as_parent, as_parent.T))


@inner_kernel
def set_edge(fit: Fit, a: int, b: int, at_a: int, at_b: int) -> float:
    """Replace whatever joins a and b, and return the change in the price of the edges. Steps must follow.

    The change is +∞ or NaN if an arc is lost that is required, or gained that is forbidden.
    """
    if fit.marks[b, a] == at_a and fit.marks[a, b] == at_b:
        return 0.0
    before = _price(fit, a, b)
    fit.pending[a] |= at_a == ARROW or fit.marks[b, a] == ARROW
    fit.pending[b] |= at_b == ARROW or fit.marks[a, b] == ARROW
    fit.marks[b, a], fit.marks[a, b] = at_a, at_b
    fit.touched[a] = fit.touched[b] = True
    return _price(fit, a, b) - before


@inner_kernel
def set_loading(fit: Fit, variable: int, factor: int, loading: float) -> float:
    """As `set_edge`. A loading of 0 takes the variable from the factor's children, and any other is a first guess."""
    gained = int(loading != 0) - int(fit.loadings[variable, factor] != 0)
    fit.loadings[variable, factor] = loading
    fit.pending[variable] = fit.touched[variable] = fit.stale[factor] = True
    return gained * fit.score.loading_prices[variable]


@inner_kernel
def set_cause(fit: Fit, variable: int, factor: int, weight: float) -> float:
    """As `set_loading`, but the children's errors change at once, and so the likelihood's change is included."""
    gained = int(weight != 0) - int(fit.causes[variable, factor] != 0)
    shift, fit.causes[variable, factor] = weight - fit.causes[variable, factor], weight
    fit.touched[variable] = fit.stale[factor] = True
    count, row = len(fit.marks), 2 * len(fit.marks) + factor
    precision = _sum_children(fit, factor, -1)
    misfit = shift * (shift * precision - 2 * fit.tableau[row, 2 * count + variable])
    for other in range(count):
        if abs(fit.tableau[row, other]) > _NEGLIGIBLE:
            _add_row(fit.tableau, other, count + variable, -shift * fit.tableau[row, other])
            fit.touched[other] = True
    return fit.score.rows * misfit + gained * _CAUSE_PRICE * fit.score.loading_prices[variable]


@inner_kernel
def _price(fit: Fit, a: int, b: int) -> float:
    if fit.marks[b, a] == TAIL:
        return fit.score.arc_prices[a, b]
    if fit.marks[a, b] == TAIL:
        return fit.score.arc_prices[b, a]
    return fit.score.pair_prices[a, b] if fit.marks[a, b] == ARROW else 0.0


@inner_kernel
def settle(fit: Fit, rounds: int, pruning: bool, goal: float) -> float:
    """Step whatever is due, and then all that is confounded with anything that moves the cost noticeably.

    With `pruning`, edges that do not pay are dropped on the way. Returns the change in cost, early if there is no hope
    of its coming down to `goal`.
    """
    total = 0.0
    for _ in range(rounds):
        before = total
        for variable in range(len(fit.marks)):
            if fit.pending[variable]:
                change = _step(fit, variable, pruning and fit.free[variable])
                total, fit.pending[variable] = total + change, False
                if abs(change) > _NOTICEABLE:
                    _rouse_partners(fit, variable)
        for factor in range(len(fit.stale)):
            if fit.stale[factor]:
                change = _step_factor(fit, factor, pruning)
                total += change
                if abs(change) > _NOTICEABLE:
                    rouse_children(fit, factor)
        if total == before or total - _HOPE * abs(total - before) > goal:
            break
    return total


@inner_kernel
def _rouse_partners(fit: Fit, variable: int) -> None:
    for other in range(len(fit.marks)):
        fit.pending[other] |= fit.marks[variable, other] == ARROW and fit.marks[other, variable] == ARROW
    for factor in range(len(fit.stale)):
        if fit.loadings[variable, factor] != 0:
            rouse_children(fit, factor)
    fit.pending[variable] = False


@inner_kernel
def rouse_children(fit: Fit, factor: int) -> None:
    for child in range(len(fit.marks)):
        fit.pending[child] |= fit.loadings[child, factor] != 0


@inner_kernel
def keep(fit: Fit, tolerance: float) -> float:
    """Fit the touched districts until a round gains under `tolerance`, and make the edits final.

    Returns the further change in cost.
    """
    total = 0.0
    for _ in range(_MOST_ROUNDS):
        moved = 0.0
        for variable in range(len(fit.marks)):
            if fit.touched[variable]:
                change = _step(fit, variable, False)
                total, moved = total + change, moved + abs(change)
        for factor in range(len(fit.stale)):
            if fit.stale[factor]:
                change = _step_factor(fit, factor, False)
                total, moved = total + change, moved + abs(change)
        if not moved > tolerance:
            break
    _copy_touched(fit, State(fit.marks, fit.loadings, fit.causes, fit.tableau), fit.kept)
    return total


@inner_kernel
def undo(fit: Fit) -> None:
    """Go back to the last graph that was kept."""
    _copy_touched(fit, fit.kept, State(fit.marks, fit.loadings, fit.causes, fit.tableau))


@inner_kernel
def _copy_touched(fit: Fit, source: State, target: State) -> None:
    for variable in range(len(source.marks)):
        if fit.touched[variable]:
            for column in range(len(source.marks)):
                target.marks[variable, column] = source.marks[variable, column]
            for factor in range(source.loadings.shape[1]):
                target.loadings[variable, factor] = source.loadings[variable, factor]
                target.causes[variable, factor] = source.causes[variable, factor]
            for column in range(source.tableau.shape[1]):
                target.tableau[variable, column] = source.tableau[variable, column]
        fit.touched[variable] = fit.pending[variable] = False
    for factor in range(len(fit.stale)):
        fit.stale[factor] = False


@inner_kernel
def _step(fit: Fit, variable: int, pruning: bool) -> float:
    """One RICF step. Only the density of this variable's error given all the others changes."""
    tableau, count, regression = fit.tableau, len(fit.marks), fit.regression
    precision = tableau[variable, variable]
    before = _covariance(tableau, variable, variable) / precision - np.log(precision)
    _spread(fit, variable, -1 / precision)

    size = _gather(fit, variable, pruning)
    regress(regression, size)
    for term in range(1, size):
        # A factor has no more variance to give than its child has. Unbounded, a loading can run off to infinity.
        if regression.terms[term] >= 2 * count and regression.kept[term] and abs(regression.gram[term, 0]) > 1:
            hold(regression, size, term, np.sign(regression.gram[term, 0]))
    variance = regression.gram[0, 0]
    change = fit.score.rows * (1 + np.log(variance) - before)

    for column in range(tableau.shape[1]):
        tableau[variable, column] = tableau[count + variable, column] * (1 / variance)
    for term in range(1, size):
        row, slope = regression.terms[term], regression.gram[term, 0] if regression.kept[term] else 0.0
        _add_row(tableau, variable, row, -slope / variance)
        if row >= 2 * count:
            change += set_loading(fit, variable, row - 2 * count, slope)
        elif pruning and not regression.kept[term]:
            change += set_edge(fit, variable, row % count, NONE, NONE)
    tableau[variable, variable] = 1 / variance  # Last, or the rounding left in this column would grow at each step.
    _spread(fit, variable, variance)
    return change


@inner_kernel
def _gather(fit: Fit, variable: int, pruning: bool) -> int:
    """Set up the variable's regression on its parents and pseudo-variables, and return the number of terms."""
    terms, gram, thresholds = fit.regression.terms, fit.regression.gram, fit.regression.thresholds
    count, rows = len(fit.marks), fit.score.rows
    terms[0], size = count + variable, 1
    for other in range(count):
        if fit.marks[variable, other] != NONE and fit.marks[other, variable] == ARROW:
            terms[size] = count + other if fit.marks[variable, other] == TAIL else other
            thresholds[size] = break_even(_price(fit, other, variable), rows) if pruning else 0.0
            size += 1
    for factor in range(fit.loadings.shape[1]):
        if fit.loadings[variable, factor] != 0:
            terms[size] = 2 * count + factor
            thresholds[size] = break_even(fit.score.loading_prices[variable], rows) if pruning else 0.0
            if _sum_children(fit, factor, variable) > 0:  # Or it has no other child, and the term is left empty.
                _add_mean(fit, factor)
            size += 1
    for a in range(size):
        for b in range(a + 1):
            gram[a, b] = gram[b, a] = _covariance(fit.tableau, terms[a], terms[b])
    return size


@inner_kernel
def _step_factor(fit: Fit, factor: int, pruning: bool) -> float:
    """Regress on its causes the value that the factor's children suggest, whose error has a known variance."""
    terms, gram, thresholds = fit.regression.terms, fit.regression.gram, fit.regression.thresholds
    count, size, change = len(fit.marks), 1, 0.0
    for variable in range(count):
        if fit.causes[variable, factor] != 0:
            terms[size], size = variable, size + 1
    if size > 1:
        precision = _sum_children(fit, factor, -1)
        for a in range(1, size):
            gram[a, 0] = fit.tableau[2 * count + factor, 2 * count + terms[a]] / precision if precision > 0 else 0.0
            for b in range(1, size):
                gram[a, b] = fit.score.correlation[terms[a], terms[b]]
                gram[a, 0] += gram[a, b] * fit.causes[terms[b], factor] * (precision > 0)
            gram[0, a] = gram[a, 0]
            price = _CAUSE_PRICE * fit.score.loading_prices[terms[a]]
            thresholds[a] = price / (fit.score.rows * precision * _AMPLE) if pruning else 0.0
        gram[0, 0] = _AMPLE
        regress(fit.regression, size)
        for term in range(1, size):
            change += set_cause(fit, terms[term], factor, gram[term, 0] if fit.regression.kept[term] else 0.0)
    fit.stale[factor] = False
    return change


@inner_kernel
def _sum_children(fit: Fit, factor: int, left_out: int) -> float:
    """Write the factor's pseudo-variable in its row. Gives λᵀΩ⁻¹λ, the precision with which the children measure it."""
    row, precision = 2 * len(fit.marks) + factor, 0.0
    for column in range(fit.tableau.shape[1]):
        fit.tableau[row, column] = 0.0
    for child in range(len(fit.marks)):
        if fit.loadings[child, factor] != 0 and child != left_out:
            _add_row(fit.tableau, row, child, fit.loadings[child, factor])
    for child in range(len(fit.marks)):
        precision += fit.loadings[child, factor] * fit.tableau[row, child] * (child != left_out)
    return precision


@inner_kernel
def _add_mean(fit: Fit, factor: int) -> None:
    count = len(fit.marks)
    for variable in range(count):
        if fit.causes[variable, factor] != 0:
            _add_row(fit.tableau, 2 * count + factor, count + variable, fit.causes[variable, factor])


@inner_kernel
def _covariance(tableau: Floats, first: int, second: int) -> float:
    """Of two rows of the tableau."""
    count = tableau.shape[1] // 3
    if count <= second < 2 * count:
        return tableau[first, count + second]
    if count <= first < 2 * count:
        return tableau[second, count + first]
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
