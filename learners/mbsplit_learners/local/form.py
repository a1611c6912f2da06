"""A family's *form*: its kind of local model and every other choice in it but the values of its parameters."""

import math
from typing import NamedTuple

import numpy as np

from mbsplit_learners.compiled.arrays import Floats, Ints
from mbsplit_learners.compiled.kernel import inlined, subroutine
from mbsplit_learners.limits import MAX_BASIS, MAX_PARENTS
from mbsplit_learners.local.fitted import Kind

TABLE, TREE, LOGIT, ORDINAL, NOISY_OR, NOISY_AND, REGRESSION = map(int, Kind)
CENSORED = len(Kind)
"""A regression whose child piles up at an end. It is fitted in another way, but its model is a REGRESSION."""
KIND_COST = 1.5
"""Of naming a kind other than the usual one, which is the table for a category and the regression for a number."""
CURVE_COST = 2.0
"""Of saying that a parent enters by a curve, and how long a one."""

KIND, SHAPED = range(2)
COST, FIXED_COST, LEAST_NOISE, ACCURACY = range(4)


class Choice(NamedTuple):
    """The best form so far for one family, and the terms of the one being tried."""

    facts: Ints  # its KIND, and whether its noise is SHAPED
    figures: Floats  # its COST; its FIXED_COST, which refitting leaves alone; a regression's LEAST_NOISE and ACCURACY
    terms: Ints  # [place, 2]: each parent's first feature and number of features
    response: Floats  # a regression's, as weights on the child's features
    trial: Ints  # as `terms`


def make_choice() -> Choice:
    terms, trial = np.zeros((2, MAX_PARENTS + 1, 2), np.int64)
    return Choice(np.zeros(2, np.int64), np.zeros(4), terms, np.zeros(MAX_BASIS), trial)


@subroutine
def offer(choice: Choice, kind: int, cost: float, fixed_cost: float) -> bool:
    """Keep a form with the terms on trial, if it is the best so far."""
    if not cost < choice.figures[COST]:
        return False
    choice.facts[KIND], choice.facts[SHAPED] = kind, 0
    choice.figures[COST], choice.figures[FIXED_COST] = cost, fixed_cost
    for place in range(len(choice.terms)):
        choice.terms[place, 0], choice.terms[place, 1] = choice.trial[place, 0], choice.trial[place, 1]
    return True


@inlined
def weight_price(cases: float) -> float:
    """Of a regression's weight whose prior spread is that of the noise. It is the same for every arc, whichever way
    that points, so networks that linear Gaussian data cannot tell apart have equal lengths.
    """
    return math.log1p(cases) / 2


@inlined
def bend_price(cases: float) -> float:
    """Of each further weight of a term. These are expected to be a quarter of the size."""
    return math.log1p(cases / 16) / 2
