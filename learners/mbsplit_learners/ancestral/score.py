"""BIC for Gaussian data, and the least squares with backward elimination that the searches share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mbsplit_learners.compiled.kernel import inner_kernel

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

# Costs closer than this are equal, so that rounding never decides between equivalent graphs.
TIE = 0.01
# A term with less than this share of its variance left, given the terms before it, is a copy of them.
_COLLINEAR = 1e-9


class GaussianScore(NamedTuple):
    """A graph costs −2 ln(likelihood), plus a price for each edge.

    A price of +∞ forbids an edge. One of −∞ requires it, and counts as 0.
    """

    correlation: Floats
    rows: float
    arc_prices: Floats
    """[parent, child]"""
    pair_prices: Floats
    """[a, b]: of a ↔ b."""
    loading_prices: Floats
    """[variable]: of making it a child of a factor."""

    def among(self, variables: Integers) -> "GaussianScore":
        """The score of these variables alone, in arrays of its own, as the kernels need it."""
        block = np.ix_(variables, variables)
        prices = self.arc_prices[block], self.pair_prices[block], self.loading_prices[variables]
        return GaussianScore(self.correlation[block], self.rows, *prices)


def even_score(correlation: Floats, rows: float, price: float, surcharge: float = 0.0) -> GaussianScore:
    """Every arc has one price. A bidirected edge costs `surcharge` more, and a factor's child half as much more."""
    arcs, pairs = (np.broadcast_to(float(each), correlation.shape) for each in (price, price + surcharge))
    return GaussianScore(correlation, float(rows), arcs, pairs, np.full(len(correlation), price + surcharge / 2))


class Regression(NamedTuple):
    """Room to regress term 0 on the others."""

    terms: Integers
    gram: Floats
    """The terms' covariances before `regress`; then column 0 holds the residual variance and the coefficients."""
    thresholds: Floats
    """A term is dropped if its loss raises the residual variance by less than this share."""
    kept: Flags
    variances: Floats


def new_regression(terms: int) -> Regression:
    gram = np.zeros((terms, terms))
    return Regression(np.zeros(terms, np.int64), gram, np.zeros(terms), np.zeros(terms, np.bool_), np.zeros(terms))


@inner_kernel
def break_even(price: float, rows: float) -> float:
    """The relative change in a residual variance that is worth the price."""
    return np.expm1(price / rows)


@inner_kernel
def regress(regression: Regression, size: int) -> float:
    """Fit the first `size` terms, drop the copies and those under their thresholds, and give the residual variance."""
    gram, kept = regression.gram, regression.kept
    for term in range(1, size):
        regression.variances[term] = gram[term, term]
    for term in range(1, size):
        kept[term] = gram[term, term] > _COLLINEAR * regression.variances[term]
        if kept[term]:
            _sweep(gram, size, term)
    while True:
        weakest, least = 0, 0.0
        for term in range(1, size):
            if kept[term]:
                margin = gram[term, 0] ** 2 / gram[term, term] - regression.thresholds[term] * gram[0, 0]
                if margin < least:
                    weakest, least = term, margin
        if weakest == 0:
            return gram[0, 0]
        _sweep(gram, size, weakest)
        kept[weakest] = False


@inner_kernel
def _sweep(gram: Floats, size: int, pivot: int) -> None:
    """The sweep operator: bring a term into the regression, or take it out again."""
    scale = 1 / gram[pivot, pivot]
    gram[pivot, pivot] = 1.0
    for column in range(size):
        gram[pivot, column] *= scale
    for row in range(size):
        if row != pivot:
            factor, gram[row, pivot] = gram[row, pivot], 0.0
            for column in range(size):
                gram[row, column] -= factor * gram[pivot, column]


@inner_kernel
def hold(regression: Regression, size: int, term: int, value: float) -> None:
    """After `regress`, fix one term's coefficient at a value, and refit the others."""
    gram = regression.gram
    excess = (gram[term, 0] - value) / gram[term, term]
    gram[0, 0] += excess * (gram[term, 0] - value)
    for other in range(1, size):
        if other != term and regression.kept[other]:
            gram[other, 0] -= excess * gram[other, term]
            share = gram[other, term] / gram[term, term]
            for column in range(1, size):
                gram[other, column] -= share * gram[term, column]
    gram[term, 0] = value
    for column in range(1, size):
        gram[term, column] = 0.0
