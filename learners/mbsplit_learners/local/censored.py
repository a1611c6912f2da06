"""A number that piles up at an end, as an income does at zero: a regression of which only one side is seen.

A value in the pile costs the probability of all that lies beyond the pile's edge. Least squares suggests the terms, but
sees the pile's flat stretch as a curve, so straight terms are always tried too.
"""

import math

import numpy as np

from mbsplit_learners.compiled.arrays import Floats, Ints, Positions
from mbsplit_learners.compiled.kernel import brief_inner_kernel, subroutine
from mbsplit_learners.compiled.reference import call
from mbsplit_learners.local.additive import FIT
from mbsplit_learners.local.bases import CATEGORY, VALUE, curve, interpolate, score_price
from mbsplit_learners.local.design import ENTRIES, WORK, set_sizes
from mbsplit_learners.local.form import CENSORED, COST, offer, weight_price
from mbsplit_learners.local.logits import Linker, fill_column
from mbsplit_learners.local.regression import Regressor, select_terms, terms_price


@subroutine
def offer_censored(regressor: Regressor, linker: Linker, family: Ints) -> None:
    """The linker's cases are the rows."""
    choice, bases, child = regressor.choice, regressor.gram.bases, family[-1]
    so_far, choice.figures[COST] = choice.figures[COST], -math.inf  # so that no least-squares fit is kept
    fits, curved, trial = select_terms(regressor, family, True), False, choice.trial
    choice.figures[COST] = so_far
    if not fits:
        return
    _fit(regressor, linker, family, bases.mains[child])
    for place, parent in enumerate(family[:-1]):
        if bases.sorts[parent] != CATEGORY:
            curved, trial[place, 1] = curved or trial[place, 1] > 1, 1
    if curved:
        _fit(regressor, linker, family, bases.mains[child])
    if bases.mains[child] != VALUE and _may_suit_values(regressor, family):
        for place in range(len(family) - 1):
            trial[place, 0] = VALUE
        _fit(regressor, linker, family, VALUE)


@subroutine
def _may_suit_values(regressor: Regressor, family: Ints) -> bool:
    """Whether the score is about straight in the value, outside the piles: its slope varies by under a factor of 3."""
    bases, child, least, most = regressor.gram.bases, family[-1], math.inf, 0.0
    values, scores = curve(bases, child, VALUE), curve(bases, child, bases.mains[child])
    for piece in range(1, bases.nodes[child] - 2):
        slope = (scores[piece + 1] - scores[piece]) / (values[piece + 1] - values[piece])
        least, most = min(least, slope), max(most, slope)
    return most < 3 * least


@subroutine
def _fit(regressor: Regressor, linker: Linker, family: Ints, feature: int) -> None:
    gram, design, choice, child, seen = regressor.gram, linker.design, regressor.choice, family[-1], 2
    bases, count, heights = gram.bases, linker.cases.size[0], curve(gram.bases, family[-1], feature)
    for place in range(len(family) - 1):
        seen += choice.trial[place, 1]
    if not set_sizes(design.sizes, CENSORED, 2, seen, 0):
        return
    design.sizes[ENTRIES], seen, closed = count, 2, bases.closed[child]
    for entry in range(count):
        design.columns[entry] = 1.0
    positions = gram.counter.rows.positions[gram.counter.rows.numbers[child]]
    fill_censored(heights, positions, closed[0], closed[1], design.columns[count : 2 * count], design.outcomes)
    for place in range(len(family) - 1):
        for each in range(choice.trial[place, 0], choice.trial[place, 0] + choice.trial[place, 1]):
            fill_column(linker, family, place, each, seen)
            seen += 1
    fixed = terms_price(regressor, family) + 2 * weight_price(gram.cases[child])
    fixed += score_price(bases.piece_counts[child]) if feature != VALUE else 0.0
    for piece in range(int(closed[0]), len(heights) - 1 - int(closed[1])):
        width = (heights[piece + 1] - heights[piece]) * bases.grains[child, piece]
        fixed -= bases.piece_counts[child, piece] * math.log(width)
    cost = call(linker.perform, design, FIT, 0, np.uint64(0), 0.0, 0.0) + fixed
    gram.counter.work[0] += design.figures[WORK] + 2.0 * count
    design.figures[WORK] = 0.0
    if offer(choice, CENSORED, cost, fixed):
        for index in range(bases.features[child]):
            choice.response[index] = index == feature


@brief_inner_kernel
def fill_censored(heights: Floats, positions: Positions, low: bool, high: bool, column: Floats, sides: Floats) -> None:
    """The response of each row, or of its pile's edge; and its outcome, as `links.censored` takes them."""
    interpolate(heights, positions, column)
    for row, position in enumerate(positions):
        below, above = low and position < 1, high and position > len(heights) - 2
        sides[row] = 1.0 if below else -1.0 if above else 0.0
        column[row] = heights[1] if below else heights[-2] if above else column[row]
