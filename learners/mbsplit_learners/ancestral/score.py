"""BIC for Gaussian data, and the least squares with backward elimination that both searches share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mbsplit_learners.compiled.kernel import inner_kernel

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

# Costs closer than this are equal, so that rounding never decides between equivalent graphs.
TIE = 0.01


class GaussianScore(NamedTuple):
    """A graph costs −2 ln(likelihood), plus `price` for each edge, plus `surcharge` for each that is bidirected."""

    correlation: Floats
    rows: float
    price: float
    surcharge: float = 0.0


class Regression(NamedTuple):
    """Room to regress term 0 on the others."""

    terms: Integers
    gram: Floats
    """The terms' covariances before `regress`; then column 0 holds the residual variance and the coefficients."""
    kept: Flags


def new_regression(variables: int) -> Regression:
    return Regression(np.zeros(variables, np.int64), np.zeros((variables, variables)), np.zeros(variables, np.bool_))


@inner_kernel
def break_even(score: GaussianScore) -> float:
    """The relative change in a residual variance that is worth one edge."""
    return np.expm1(score.price / score.rows)


@inner_kernel
def regress(regression: Regression, size: int, threshold: float) -> float:
    """Fit the first `size` terms, drop those whose loss raises the residual variance by under `threshold` of it."""
    gram, kept = regression.gram, regression.kept
    for term in range(1, size):
        _sweep(gram, size, term)
        kept[term] = True
    while True:
        weakest, least = 0, threshold * gram[0, 0]
        for term in range(1, size):
            rise = gram[term, 0] ** 2 / gram[term, term]
            if kept[term] and rise < least:
                weakest, least = term, rise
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
