"""A number given its parents: h(child) = Σ f(parent) + noise, with h increasing.

Each f is a term of the parent's basis. h is the child's value, its normal score, or any curve. With normal noise a fit
needs only the Gram matrix. A value stands for an interval, and costs the density at its middle times its width. The
noise may be no less than half an interval, so no fit can gain by collapsing on to a tie.
"""

import math
from typing import NamedTuple

import numpy as np

from mbsplit_learners.compiled.arrays import Floats, Ints, aligned_zeros
from mbsplit_learners.compiled.cholesky import factorise, solve_lower, solve_upper
from mbsplit_learners.compiled.kernel import subroutine
from mbsplit_learners.compiled.lanes import LANES, load, splat, store, total
from mbsplit_learners.limits import MAX_KNOTS, MAX_WEIGHTS
from mbsplit_learners.local.bases import CATEGORY, NUMBER, TRAIT, TRAIT_STEP, VALUE, curve, interpolate, score_price
from mbsplit_learners.local.fitted import NOISE_NODES
from mbsplit_learners.local.form import (
    ACCURACY,
    CURVE_COST,
    LEAST_NOISE,
    REGRESSION,
    SHAPED,
    Choice,
    bend_price,
    offer,
    weight_price,
)
from mbsplit_learners.local.gram import Gram, append_term, begin_factor, find_block, hinted_features, sent_weights
from mbsplit_learners.local.noise import SCRATCH, fit_noise, locate, noise_price, tally

LEAST_TRAIT_NOISE = 0.7 * TRAIT_STEP
"""With less noise than this, a normal density summed over the grid could come to more than 1."""
_LN_2PI = math.log(2 * math.pi)
_RESELECTIONS = 3  # a large curve can hide a smaller one until it is fitted
_WORTH_SHAPING = 0.4  # the share of its price that the residuals' moments must promise a density of their own
_FREE_PRICE = 0.5  # of the normal score's own price, for bending it to suit the parents


class Regressor(NamedTuple):
    gram: Gram
    choice: Choice
    weights: Floats  # the intercept, then the terms'
    response: Floats  # as `Choice.response`
    figures: Floats  # of the last fit: the variance of its noise, and its fixed cost
    earlier: Ints  # the terms before they were reselected
    small: Floats  # scratch, [4, knot, knot]
    residuals: Floats  # scratch, [2, row]
    heights: Floats  # scratch, [node]
    noise: Floats  # scratch, [3, ·]


def make_regressor(gram: Gram, choice: Choice) -> Regressor:
    residuals = aligned_zeros((2, len(gram.counter.rows.weights)), np.float64, np.empty)
    small, noise = np.zeros((4, MAX_KNOTS, MAX_KNOTS)), np.zeros((3, SCRATCH))
    weights, response = np.zeros(MAX_WEIGHTS), np.zeros_like(choice.response)
    return Regressor(
        gram, choice, weights, response, np.zeros(2), choice.terms.copy(), small, residuals, np.zeros(256), noise
    )


@subroutine
def offer_regressions(regressor: Regressor, family: Ints) -> None:
    """Values against values first, with noise of any shape. Then, if some column is not bell-shaped, normal scores."""
    bases, child, skewed = regressor.gram.bases, family[-1], False
    for variable in family:
        skewed |= bases.mains[variable] != VALUE
    if select_terms(regressor, family, False) and skewed and bases.sorts[child] == NUMBER:
        _offer_shaped_noise(regressor, family)
    if bases.mains[child] != VALUE and select_terms(regressor, family, True) and len(family) > 1:
        _offer_free_response(regressor, family)


@subroutine
def select_terms(regressor: Regressor, family: Ints, scores: bool) -> bool:
    """Fit straight terms, then let each parent choose anew, while that helps. Leaves the best fit in the factor."""
    bases, trial, earlier = regressor.gram.bases, regressor.choice.trial, regressor.earlier
    for place, parent in enumerate(family[:-1]):
        trial[place, 0] = bases.mains[parent] if scores else VALUE
        trial[place, 1] = bases.features[parent] - 1 if bases.sorts[parent] == CATEGORY else 1
    feature = bases.mains[family[-1]] if scores else VALUE
    cost = _fit(regressor, family, feature)
    for _ in range(_RESELECTIONS if cost < math.inf else 0):
        copy_terms(trial, earlier)
        if not _reselect(regressor, family, feature):
            break
        before, cost = cost, _fit(regressor, family, feature)
        if not cost < before:
            copy_terms(earlier, trial)
            cost = _fit(regressor, family, feature)
            break
    return cost < math.inf


@subroutine
def copy_terms(source: Ints, out: Ints) -> None:
    for place in range(len(source)):
        out[place, 0], out[place, 1] = source[place, 0], source[place, 1]


@subroutine
def _fit(regressor: Regressor, family: Ints, feature: int) -> float:
    """Offer the least-squares fit of one of the child's features on the terms on trial, and return its cost."""
    gram, trial, child = regressor.gram, regressor.choice.trial, family[-1]
    begin_factor(gram, child)
    for place, parent in enumerate(family[:-1]):
        if not append_term(gram, parent, trial[place, 0], trial[place, 1]):
            return math.inf
    size = gram.filled[1]
    if not append_term(gram, child, feature, 1):
        return math.inf
    for index in range(size):
        regressor.weights[index] = gram.lower[size, index]
    solve_upper(gram.lower, regressor.weights, size)
    for index in range(gram.bases.features[child]):
        regressor.response[index] = index == feature
    naming = score_price(gram.bases.piece_counts[child]) if feature != VALUE else 0.0
    return _offer_normal(regressor, family, gram.lower[size, size] ** 2, naming)


@subroutine
def _offer_normal(regressor: Regressor, family: Ints, squares: float, naming: float) -> float:
    """With the residuals' sum of squares under `regressor.response`."""
    gram, child = regressor.gram, family[-1]
    bases, cases, blur, least = gram.bases, gram.cases[child] + 1e-9, 0.0, 0.0
    fixed = naming + terms_price(regressor, family)
    if bases.sorts[child] == TRAIT:  # whose centre and spread are conventions
        fixed, least = fixed - cases * math.log(TRAIT_STEP), LEAST_TRAIT_NOISE**2
    else:
        fixed += 2 * weight_price(cases)
        heights = _weigh_curves(regressor, child, regressor.response, 0, bases.features[child])
        for piece in range(heights - 1):
            width = (regressor.heights[piece + 1] - regressor.heights[piece]) * bases.grains[child, piece]
            fixed -= bases.piece_counts[child, piece] * math.log(width) if width > 0 else -math.inf
            blur += bases.piece_counts[child, piece] * width * width / 12
        fixed, least = fixed + blur / 2, 3 * blur / cases
    variance = max(squares / cases, least)
    cost = fixed + cases * (_LN_2PI + math.log(variance)) / 2 + squares / variance / 2
    regressor.figures[0], regressor.figures[1] = variance, fixed
    _offer(regressor, child, cost, fixed, math.sqrt(least))
    return cost


@subroutine
def terms_price(regressor: Regressor, family: Ints) -> float:
    """Of the weights of the terms on trial."""
    trial, cases, price = regressor.choice.trial, regressor.gram.cases[family[-1]], 0.0
    for place, parent in enumerate(family[:-1]):
        bent = trial[place, 1] > 1 and regressor.gram.bases.sorts[parent] != CATEGORY
        price += weight_price(cases) + (trial[place, 1] - 1) * bend_price(cases) + CURVE_COST * bent
    return price


@subroutine
def _offer(regressor: Regressor, child: int, cost: float, fixed: float, least_noise: float) -> bool:
    choice = regressor.choice
    if not offer(choice, REGRESSION, cost, fixed):
        return False
    choice.figures[LEAST_NOISE] = least_noise
    for index in range(regressor.gram.bases.features[child]):
        choice.response[index] = regressor.response[index]
    return True


@subroutine
def _weigh_curves(regressor: Regressor, variable: int, weights: Floats, first: int, count: int) -> int:
    """Set `heights` to a weighted sum of some of a variable's features. Returns the number of its nodes."""
    bases, heights = regressor.gram.bases, regressor.heights
    for node in range(bases.nodes[variable]):
        heights[node] = 0.0
    for index in range(count):
        if weights[index] != 0:
            for node, height in enumerate(curve(bases, variable, first + index)):
                heights[node] += weights[index] * height
    return int(bases.nodes[variable])


@subroutine
def _reselect(regressor: Regressor, family: Ints, feature: int) -> bool:
    """Give each parent the term that best suits what the others leave unexplained. True if any has changed."""
    gram, trial, child, changed = regressor.gram, regressor.choice.trial, family[-1], False
    bases, cases, products = gram.bases, gram.cases[child] + 1e-9, regressor.small[0, 0]
    for place, parent in enumerate(family[:-1]):
        main = bases.mains[parent]
        if bases.sorts[parent] == CATEGORY or (main == VALUE and hinted_features(gram, parent, child) == 1):
            continue
        _partial_products(regressor, family, place, feature)
        scale = 1 / (2 * cases * regressor.figures[0])
        best, first, count, gain = products[VALUE] ** 2 * scale, VALUE, 1, 0.0
        for length in range(1, bases.features[parent] - main + 1):
            gain += products[main + length - 1] ** 2 * scale
            gain -= bend_price(cases) * (length > 1) + CURVE_COST * (length == 2)
            if gain > best:
                best, first, count = gain, main, length
        changed |= first != trial[place, 0] or count != trial[place, 1]
        trial[place, 0], trial[place, 1] = first, count
    return changed


@subroutine
def _partial_products(regressor: Regressor, family: Ints, place: int, feature: int) -> None:
    """Each feature of one parent, times the response less the other parents' terms, into `small[0, 0]`."""
    gram, parent, child, products = regressor.gram, family[place], family[-1], regressor.small[0, 0]
    at, step, other_step = find_block(gram, parent, child, child, True)
    for row in range(gram.bases.features[parent]):
        products[row] = gram.store[at + row * step + feature * other_step]
        products[row] -= gram.store[at + row * step] * regressor.weights[0]
    weight = 1
    for term in range(len(family) - 1):
        first, count = gram.terms[term, 1], gram.terms[term, 2]
        if term != place:
            at, step, other_step = find_block(gram, parent, family[term], child, True)
            for row in range(gram.bases.features[parent]):
                for each in range(count):
                    product = gram.store[at + row * step + (first + each) * other_step]
                    products[row] -= product * regressor.weights[weight + each]
        weight += count


@subroutine
def _offer_shaped_noise(regressor: Regressor, family: Ints) -> None:
    """The last fit, of the child's value, with the residuals' own density."""
    gram, child = regressor.gram, family[-1]
    bases, residuals, counts = gram.bases, regressor.residuals[0], regressor.noise[0]
    spread, weights = math.sqrt(regressor.figures[0]), sent_weights(gram, child)
    _find_residuals(regressor, family)
    gram.counter.work[0] += 0.2 * len(family) * len(residuals)
    if _abnormality(residuals, weights) < _WORTH_SHAPING * noise_price(gram.cases[child]):
        return
    for node in range(NOISE_NODES):
        counts[node] = 0.0
    tails, across = splat(0.0), regressor.residuals[1]
    for row in range(0, len(residuals), LANES):
        node, fraction, tail = locate(load(residuals, row) * (1 / spread))
        store(residuals, row, node)
        store(across, row, fraction)
        tails += tail * load(weights, row)
    tally(residuals, across, weights, counts)
    values = curve(bases, child, VALUE)
    accuracy, cases = (values[1] - values[0]) * bases.grains[child, 0], gram.cases[child]
    fixed = regressor.figures[1] + noise_price(cases)
    cost = fit_noise(counts, accuracy / spread, regressor.noise[1], regressor.noise[2]) + total(tails)
    if _offer(regressor, child, fixed + cost + cases * math.log(spread), fixed, 0.0):
        regressor.choice.facts[SHAPED], regressor.choice.figures[ACCURACY] = 1, accuracy
    gram.counter.work[0] += 2.0 * len(residuals) + 2000.0


@subroutine
def _abnormality(residuals: Floats, weights: Floats) -> float:
    """Half of Jarque and Bera's statistic, which is about what a density of the residuals' own would gain."""
    cases = squares = cubes = fourths = splat(0.0)
    for row in range(0, len(weights), LANES):
        weight, residual = load(weights, row), load(residuals, row)
        square = residual * residual
        cases, squares = cases + weight, squares + weight * square
        cubes, fourths = cubes + weight * square * residual, fourths + weight * square * square
    count, variance = total(cases), total(squares) / total(cases)
    return float(
        total(cubes) ** 2 / variance**3 / count / 12 + count * (total(fourths) / count / variance**2 - 3) ** 2 / 48
    )


@subroutine
def _find_residuals(regressor: Regressor, family: Ints) -> None:
    gram, weights, residuals, effects = (
        regressor.gram,
        regressor.weights,
        regressor.residuals[0],
        regressor.residuals[1],
    )
    rows, values, weight = gram.counter.rows, gram.values[gram.counter.rows.numbers[family[-1]]], 1
    for row in range(0, len(residuals), LANES):
        store(residuals, row, load(values, row) - weights[0])
    for term, parent in enumerate(family[:-1]):
        first, count, number = gram.terms[term, 1], gram.terms[term, 2], rows.numbers[parent]
        source, factor = effects, splat(1.0)
        if number >= 0 and count == 1:
            source, factor = gram.values[number] if first == VALUE else gram.scores[number], splat(weights[weight])
        else:
            heights = regressor.heights[: _weigh_curves(regressor, parent, weights[weight:], first, count)]
            if number >= 0:
                interpolate(heights, rows.positions[number], effects)
            else:
                for row, code in enumerate(rows.codes[parent]):
                    effects[row] = heights[code]
        for row in range(0, len(residuals), LANES):
            store(residuals, row, load(residuals, row) - load(source, row) * factor)
        weight += count


@subroutine
def _offer_free_response(regressor: Regressor, family: Ints) -> None:
    """Bend h to suit the last fit's terms: minimise ½·θᵀAθ − Σ nₖ·ln(slope in piece k), which is convex in θ."""
    gram, child = regressor.gram, family[-1]
    bases, main, spread = gram.bases, gram.bases.mains[child], math.sqrt(regressor.figures[0])
    count, start, residual = bases.features[child] - main, gram.filled[1] - 1, regressor.small[1]
    gram.filled[0], gram.filled[1] = gram.filled[0] - 1, start
    if not append_term(gram, child, main, count):
        return
    weights = regressor.response[main:]
    for row in range(count):
        weights[row] = (row == 0) / spread
        for column in range(count):
            summed = 0.0
            for inner in range(start, start + min(row, column) + 1):
                summed += gram.lower[start + row, inner] * gram.lower[start + column, inner]
            residual[row, column] = summed
    price = score_price(bases.piece_counts[child])
    for step in range(12):
        gain = _bend_response(regressor, child, weights[:count])
        if step == 0 and gain < _FREE_PRICE * price / 2:
            return
        if gain < 0.01:
            break
    squares = 0.0
    norm = math.sqrt(_dot(weights, weights[:count]))  # back to unit variance
    for row in range(count):
        weights[row] /= norm
    for row in range(count):
        for column in range(count):
            squares += weights[row] * residual[row, column] * weights[column]
    if squares > 0:
        _offer_normal(regressor, family, squares, (1 + _FREE_PRICE) * price)


@subroutine
def _bend_response(regressor: Regressor, child: int, weights: Floats) -> float:
    """One Newton step, cut short so that no slope falls by over half. Returns the gain that a whole one promised."""
    bases, count, main = regressor.gram.bases, len(weights), regressor.gram.bases.mains[child]
    residual, hessian, step, rises = regressor.small[1], regressor.small[2], regressor.small[3, 0], regressor.small[0]
    pieces, slopes = bases.nodes[child] - 1, regressor.small[3, 1]
    for row in range(count):
        heights, step[row] = curve(bases, child, main + row), 0.0
        for piece in range(pieces):
            rises[piece, row] = heights[piece + 1] - heights[piece]
        for column in range(count):
            hessian[row, column] = residual[row, column]
            step[row] -= residual[row, column] * weights[column]
    for piece in range(pieces):
        slopes[piece], cases = _dot(rises[piece], weights), bases.piece_counts[child, piece] + 0.5
        blur = cases * bases.grains[child, piece] ** 2 / 12
        for row in range(count):
            step[row] += (cases / slopes[piece] - blur * slopes[piece]) * rises[piece, row]
            for column in range(row + 1):
                hessian[row, column] += (cases / slopes[piece] ** 2 + blur) * rises[piece, row] * rises[piece, column]
    factorise(hessian, 0, count)
    gain, share = solve_lower(hessian, step, count) / 2, 1.0
    solve_upper(hessian, step, count)
    for piece in range(pieces):
        share = min(share, slopes[piece] / 2 / max(-_dot(rises[piece], step[:count]), 1e-100))
    for row in range(count):
        weights[row] += share * step[row]
    regressor.gram.counter.work[0] += 1.0 * count**3
    return gain


@subroutine
def _dot(longer: Floats, weights: Floats) -> float:
    summed = 0.0
    for index, weight in enumerate(weights):
        summed += longer[index] * weight
    return summed
