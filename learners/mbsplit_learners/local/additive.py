"""Fitting the additive kinds to a design, by Newton's method.

A logit, an ordinal or a noisy-or has a normal prior on its weights, whose spread it names, and costs what Laplace's
approximation gives: −ln likelihood + θᵀΛθ/2 + ln det(H + Λ)/2 − ln det(Λ)/2. A regression's price is in its form.
"""

import math

import numpy as np

from mbsplit_learners.compiled.cholesky import factorise, solve_lower, solve_upper
from mbsplit_learners.compiled.kernel import inlined, subroutine
from mbsplit_learners.local.design import (
    ACCURACY,
    CASES,
    CLASSES,
    ENTRIES,
    INFORMATION,
    KIND,
    LEADING,
    LEAST_NOISE,
    OUTPUTS,
    PRICE,
    PRIOR_SPREAD,
    SEEN,
    SHAPED,
    SIZE,
    SQUARES,
    STATES,
    TILE,
    WORK,
    Design,
    add_seen,
    add_state,
    find_drives,
    parameter,
)
from mbsplit_learners.local.fitted import NOISE_NODES
from mbsplit_learners.local.form import CENSORED, LOGIT, NOISY_AND, ORDINAL, REGRESSION
from mbsplit_learners.local.links import censored, logit, noisy_or, normal, ordinal, shaped, threshold
from mbsplit_learners.local.noise import fit_noise, information

FIT, REFIT, STEP, ADD_LOGS, TEST = range(5)
"""The jobs of `perform`."""

_CONSTANT_SPREAD = 3.0  # of the prior on intercepts and thresholds: rates from 1% to 99% are all likely
_LEAST_SPREAD, _MOST_SPREAD = 0.1, 4.0  # of the prior on weights, from questionnaires' weak links to all but logic
_SPREAD_COST = 1.5  # of naming it to within a factor of two or so
_ROUGH_STRIDE, _ROUGH_STEPS = 7, 4  # a first fit to a seventh of many entries leaves two whole steps to take
_CONVERGED = 0.3  # nits that the next step promises, which are credited without taking it
_MOST_STEPS = 40  # only a fit that all but separates its cases takes over ten
_RIDGE = 1e-6  # keeps a flat prior's matrix positive definite
_LEAST_NOISE = 1e-5  # of a standardised response: sums of squares are no more accurate
_LONGEST_STEP = 3.0  # in any one parameter; beyond that the quadratic model is no guide


@subroutine
def perform(design: Design, job: int, steps: int, _key: np.uint64, _first: float, _second: float) -> float:
    """The one way in, for `call`.

    FIT starts afresh, and REFIT takes up to `steps` from the weights as they stand. Both return the cost. STEP takes
    one step unchecked. ADD_LOGS returns what the prior adds to the logs. TEST leaves in `gradient` the z-score that
    each parameter has, given those before it.
    """
    if job == ADD_LOGS:
        if design.sizes[KIND] == REGRESSION:
            design.weights[0] = max(design.weights[0], math.log(max(design.figures[LEAST_NOISE], _LEAST_NOISE)))
        _sweep(design, False, 1)
        return _penalty(design)  # NaN if a leap of EM has put thresholds out of order, which EM then takes back
    if job == FIT or not _penalty(design) < math.inf:
        _start(design)
    if design.sizes[KIND] == REGRESSION:
        return _fit_regression(design, job == FIT)
    if job in (FIT, REFIT):
        if job == FIT and design.sizes[ENTRIES] >= _ROUGH_STRIDE * TILE:
            _fit_link(design, _ROUGH_STEPS, False, _ROUGH_STRIDE)
        return _fit_link(design, _MOST_STEPS if job == FIT else steps, job == FIT, 1)
    _sweep(design, True, 1)
    _solve(design)
    if job == STEP:
        _advance(design)
    return 0.0


@subroutine
def _sweep(design: Design, deriving: bool, stride: int) -> float:
    """One pass over the cases of one tile in every `stride`. Returns the log likelihood if `deriving`."""
    sizes, kind, likelihood = design.sizes, design.sizes[KIND], 0.0
    for row in range(sizes[SIZE] if deriving else 0):
        design.gradient[row] = 0.0
        for column in range(row + 1):
            design.hessian[row, column] = 0.0
    for index in range(max(NOISE_NODES, sizes[CLASSES]) if deriving else 0):
        design.tallies[0, index] = 0.0
    design.figures[SQUARES] = design.figures[CASES] = 0.0
    for tile in range(0, sizes[ENTRIES], TILE * stride):
        count = min(TILE, sizes[ENTRIES] - tile)
        find_drives(design, tile, count)
        for state in range(sizes[STATES]):
            if kind == LOGIT:
                likelihood += logit(design, state, tile, count, deriving)
            elif kind == ORDINAL:
                likelihood += ordinal(design, state, tile, count, deriving)
            elif kind == CENSORED:
                likelihood += censored(design, state, tile, count, deriving)
            elif kind != REGRESSION:
                likelihood += noisy_or(design, state, tile, count, deriving)
            elif sizes[SHAPED]:
                likelihood += shaped(design, state, tile, count, deriving)
            else:
                likelihood += normal(design, state, tile, count, deriving)
            if deriving and sizes[STATES] > 1:
                add_state(design, state, tile, count)
        if deriving:
            add_seen(design, tile, count)
    per_case = (
        0.3 if kind == REGRESSION and not sizes[SHAPED] else 1.0 + sizes[OUTPUTS] + 2.0 * (kind in (ORDINAL, CENSORED))
    )
    per_entry = 0.05 * (sizes[OUTPUTS] * sizes[SEEN]) ** 2 / 2 * deriving
    design.figures[WORK] += (
        sizes[ENTRIES] / stride * (sizes[STATES] * per_case + per_entry) + 0.2 * sizes[SIZE] ** 3 * deriving
    )
    return likelihood


@subroutine
def _start(design: Design) -> None:
    """The model in which no parent has an effect."""
    sizes, weights, shares = design.sizes, design.weights, design.tallies[0]
    for index in range(sizes[SIZE]):
        weights[index] = 0.0
    design.figures[PRIOR_SPREAD] = 1.0
    if sizes[KIND] == CENSORED:
        weights[1] = 1.0
    if sizes[KIND] in (REGRESSION, CENSORED):
        return
    cases, constant = 0.5 * sizes[CLASSES], parameter(design, 0, 0)
    for outcome in range(sizes[CLASSES]):
        shares[outcome] = 0.5
    for state in range(sizes[STATES]):
        for entry in range(sizes[ENTRIES]):
            mass = design.masses[state * sizes[ENTRIES] + entry] * design.columns[entry]
            shares[int(design.outcomes[entry] + design.unseen_outcomes[state])] += mass
            cases += mass
    below = 0.0
    for outcome in range(sizes[CLASSES] - 1):
        below += shares[outcome]
        if sizes[KIND] == LOGIT:
            weights[constant + outcome] = math.log(shares[outcome + 1] / shares[0])
        elif sizes[KIND] != ORDINAL:
            weights[constant] = -math.log(shares[1 if sizes[KIND] == NOISY_AND else 0] / cases)
        elif outcome == 0:
            weights[constant] = math.log(cases / below - 1)
        else:
            weights[outcome - 1] = weights[constant] - math.log(cases / below - 1)


@subroutine
def _fit_link(design: Design, steps: int, choosing_prior: bool, stride: int) -> float:
    """Each step is halved until it is no worse."""
    weights, step, size = design.weights, design.steps[0], design.sizes[SIZE]
    best = cost = math.inf
    for left in range(steps, -1, -1):
        likelihood = _sweep(design, True, stride)
        if not _penalty(design) - likelihood <= best + 1e-9:
            for index in range(size):
                step[index] /= 2 if left else 1
                weights[index] -= step[index]
            continue
        if choosing_prior and left < steps:
            _choose_prior(design)
        best, promised = _penalty(design) - likelihood, _solve(design)
        cost = best + design.figures[PRICE]
        if promised < _CONVERGED * stride and (left < steps or not choosing_prior):
            _advance(design)
            return cost - promised
        if left:
            _advance(design)
    return cost


@subroutine
def _choose_prior(design: Design) -> None:
    first, squares = parameter(design, 1, 0), 0.0
    for weight in design.weights[first : design.sizes[SIZE]]:
        squares += weight * weight
    spread = math.sqrt(squares / max(design.sizes[SIZE] - first, 1))
    design.figures[PRIOR_SPREAD] = min(max(spread, _LEAST_SPREAD), _MOST_SPREAD)


@inlined
def _precision(design: Design, index: int) -> float:
    return float((_CONSTANT_SPREAD if index < parameter(design, 1, 0) else design.figures[PRIOR_SPREAD]) ** -2)


@subroutine
def _penalty(design: Design) -> float:
    """The part of the cost, beyond the likelihood, that changes with the parameters."""
    if design.sizes[KIND] == REGRESSION:
        return 0.0
    if design.sizes[KIND] == CENSORED:
        return 0.0 if design.weights[1] > 0 else math.inf
    penalty = 0.0
    for index in range(design.sizes[SIZE]):
        penalty += _precision(design, index) * design.weights[index] ** 2 / 2
    for gap in range(design.sizes[LEADING]):  # half a case in each inner state keeps an empty one's thresholds apart
        penalty -= 0.5 * math.log(-math.expm1(threshold(design, gap) - threshold(design, gap + 1)))
    return penalty


@subroutine
def _solve(design: Design) -> float:
    """After a sweep, set Newton's step and the price. Returns the gain that the step promises."""
    size, gradient, hessian, price = design.sizes[SIZE], design.gradient, design.hessian, _SPREAD_COST
    if design.sizes[KIND] == CENSORED:
        gradient[1] += design.figures[CASES] / design.weights[1]
        hessian[1, 1] += design.figures[CASES] / design.weights[1] ** 2
        for index in range(size):
            hessian[index, index] += _RIDGE
        design.figures[PRICE] = 0.0
        return _find_step(design)
    for gap in range(design.sizes[LEADING]):
        cases, odds = (
            design.tallies[0, gap + 1] + 0.5,
            1 / math.expm1(threshold(design, gap + 1) - threshold(design, gap)),
        )
        gradient[gap] += cases * odds
        hessian[gap, gap] += cases * odds * (1 + odds)
        if gap:
            gradient[gap - 1] -= cases * odds
            hessian[gap - 1, gap - 1] += cases * odds * (1 + odds)
            hessian[gap, gap - 1] -= cases * odds * (1 + odds)
        price -= math.log(2 * (gap + 1))  # the prior gives only rising, positive thresholds
    for index in range(size):
        gradient[index] -= _precision(design, index) * design.weights[index]
        hessian[index, index] += _precision(design, index)
    promised = _find_step(design)
    for index in range(size):
        price += math.log(hessian[index, index] ** 2 / _precision(design, index)) / 2
    design.figures[PRICE] = price
    return promised


@subroutine
def _find_step(design: Design) -> float:
    size, step = design.sizes[SIZE], design.steps[0]
    factorise(design.hessian, 0, size)
    promised = solve_lower(design.hessian, design.gradient, size) / 2
    for index in range(size):
        step[index] = design.gradient[index]
    solve_upper(design.hessian, step, size)
    return promised


@subroutine
def _advance(design: Design) -> None:
    """Take as much of the step as is safe. No gap between thresholds may shrink by over half."""
    step, share = design.steps[0], 1.0
    for index in range(design.sizes[SIZE]):
        longest = _LONGEST_STEP * (max(design.weights[1], 1.0) if design.sizes[KIND] == CENSORED else 1.0)
        share = min(share, longest / max(abs(step[index]), 1e-100))
    if design.sizes[KIND] == CENSORED:
        share = min(share, design.weights[1] / 2 / max(-step[1], 1e-100))
    for gap in range(design.sizes[LEADING]):
        closing = (step[gap - 1] if gap else 0.0) - step[gap]
        share = min(share, (threshold(design, gap + 1) - threshold(design, gap)) / 2 / max(closing, 1e-100))
    for index in range(design.sizes[SIZE]):
        step[index] *= share
        design.weights[index] += step[index]


@subroutine
def _fit_regression(design: Design, afresh: bool) -> float:
    """Least squares in one step. Shaped noise starts from that, and then the density and the weights take turns."""
    sizes, figures, is_shaped, cost = design.sizes, design.figures, design.sizes[SHAPED], 0.0
    if afresh or not is_shaped:
        sizes[SHAPED] = 0
        _sweep(design, True, 1)
        sizes[SHAPED], cases = is_shaped, figures[CASES] + 1e-9
        squares = figures[SQUARES] - 2 * _shift(design, 1) * math.exp(2 * design.weights[0])
        variance = max(squares / cases, figures[LEAST_NOISE] ** 2, _LEAST_NOISE**2)
        design.weights[0] = math.log(variance) / 2
        cost = cases * math.log(2 * math.pi * variance) / 2 + squares / variance / 2
    for turn in range((2 if afresh else 1) if is_shaped else 0):
        cost = -_sweep(design, True, 1)
        if turn or not afresh:
            _shift(design, 2)  # the density finds its own centre
        fit_noise(design.tallies[0], figures[ACCURACY] * math.exp(-design.weights[0]), design.noise, design.tallies[1])
        figures[INFORMATION] = information(design.noise)
    return cost


@subroutine
def _shift(design: Design, held: int) -> float:
    """A whole Newton step in all but the first `held` parameters. Returns the gain that it promises."""
    hessian = design.hessian
    for index in range(design.sizes[SIZE]):
        hessian[index, index] += 1e100 if index < held else 1e-10 * hessian[index, index] + _RIDGE
    promised = _find_step(design)
    for index in range(held, design.sizes[SIZE]):
        design.weights[index] += design.steps[0, index]
    return promised
