"""Tests of whether two variables are dependent, for numbers and states alike."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtri

from mbsplit.methods.regressors import Floats, Regressor, pairwise_products, products, residuals, side_by_side, whitened
from mbsplit.model.table import Column

_MOST_TERMS = 8
_MOST_GIVEN_TERMS = 300
_MOST_STRATA = 64
_LEAST_IN_A_STRATUM = 30
_CASES_A_TERM = 5


class Dependence(NamedTuple):
    strength: float
    p_value: float


def normal_scores(values: Floats, weights: Floats) -> Floats:
    """Each number as the standard normal value of the same rank, so that no outlier decides a test. NaN stays NaN."""
    known = ~np.isnan(values) & (weights > 0)
    place = np.unique(values[known], return_inverse=True)[1]
    mass, scores = np.bincount(place, weights[known]), np.full(len(values), np.nan)
    scores[known] = ndtri(np.clip((mass.cumsum() - mass / 2) / mass.sum(), 1e-9, 1 - 1e-9))[place]
    return scores


def partial_dependence(columns: Sequence[Column], values: Floats, weights: Floats) -> Dependence | None:
    """Of the first two variables given the rest, from `values` as [variable, row]. None if the rows are too few.

    Terms of each are regressed on the rest, and what is left is tested for correlation (Shah and Peters's "generalised
    covariance measure", 2020). If the rest have few combinations, the test is also made within each of them, since a
    dependence may cancel between them.
    """
    first, second, *given = (Regressor(column, row, weights) for column, row in zip(columns, values, strict=True))
    tested = [tested_terms(each, row, weights) for each, row in zip((first, second), values, strict=False)]
    strata = _strata(given, values[2:])
    if strata is None:
        pairs = list(zip(given, values[2:], strict=True))
        blocks = [each.curved(row) for each, row in pairs] + pairwise_products(
            [each.straight(row) for each, row in pairs]
        )
        terms = side_by_side(blocks, len(weights))
    else:
        terms = (strata[:, None] == np.arange(1, strata.max() + 1)).astype(np.float64)
    cases = weights.sum()
    if terms.shape[1] > _MOST_GIVEN_TERMS or cases < _CASES_A_TERM * (terms.shape[1] + 2):
        return None
    left, right = (residuals(terms, each, weights) for each in tested)
    found = [_statistic(left, right, weights * (1 - terms.shape[1] / cases))]
    if strata is not None and given:
        groups = [strata == each for each in np.flatnonzero(np.bincount(strata, weights) >= _LEAST_IN_A_STRATUM)]
        found += (
            [np.sum([_statistic(left[each], right[each], weights[each]) for each in groups], axis=0)] if groups else []
        )
    if not (found := [each for each in found if each[1]]):
        return None
    p_value, excess = min((chdtrc(freedom, statistic), squares - freedom) for statistic, freedom, squares in found)
    return Dependence(_strength(excess, cases), min(float(p_value) * len(found), 1.0))


def unexplained_dependence(seen: Floats, expected: Floats, worth: float) -> Dependence | None:
    """Whether two variables go together as a model says, from their counts and those in the model's draws.

    The model's table is first scaled to the margins seen. Each count is taken at `worth` of its value.
    """
    present = np.ix_(seen.sum(axis=1) > 0, seen.sum(axis=0) > 0)
    seen, expected = seen[present], expected[present] + 0.5
    if min(seen.shape) < 2:
        return None
    for axis in (0, 1) * 30:
        expected *= seen.sum(axis=axis, keepdims=True) / expected.sum(axis=axis, keepdims=True)
    # Half a case in each cell keeps one stray case in a cell that should be empty from deciding the test.
    statistic = float(np.sum((seen - expected) ** 2 / (expected + 0.5)))
    freedom = (seen.shape[0] - 1) * (seen.shape[1] - 1)
    # Ratings mostly err by rising together, which a test of that trend alone finds far sooner.
    steps = [
        np.arange(len(margin)) - np.average(np.arange(len(margin)), weights=margin)
        for margin in (seen.sum(1), seen.sum(0))
    ]
    trend = np.outer(*steps)
    found = [(statistic, freedom), (np.sum((seen - expected) * trend) ** 2 / np.sum((expected + 0.5) * trend**2), 1)]
    p_value, excess = min((chdtrc(freedom, statistic * worth), statistic - freedom) for statistic, freedom in found)
    return Dependence(_strength(excess, seen.sum()), min(2 * float(p_value), 1.0))


def tested_terms(regressor: Regressor, values: Floats, weights: Floats) -> Floats:
    """A number and its distance from the middle; or else the commonest states, after the order of a long scale."""
    scores = regressor.standard(values)
    if regressor.column.numeric or (regressor.column.ordered and len(regressor.states) > _MOST_TERMS):
        return np.column_stack([scores, np.abs(scores)])
    commonest = np.argsort(-np.bincount(values.astype(int), weights), kind="stable")[:_MOST_TERMS]
    return (values[:, None] == commonest).astype(np.float64)


def _strength(excess: float, cases: float) -> float:
    """From how far a chi-squared statistic lies above what chance gives. For two numbers it is their correlation."""
    return float(np.sqrt(np.clip(excess / cases, 0, 1)))


def _strata(given: Sequence[Regressor], values: Floats) -> np.ndarray | None:
    """Each row's combination of the given states, by number. None if there is a number among them, or too many."""
    strata = np.zeros(values.shape[1], np.int64)
    for regressor, row in zip(given, values, strict=True):
        if regressor.column.numeric:
            return None
        strata = np.unique(strata * len(regressor.column.states) + row.astype(np.int64), return_inverse=True)[1]
    return strata if strata.max() < _MOST_STRATA else None


def _statistic(left: Floats, right: Floats, weights: Floats) -> Floats:
    """A chi-squared statistic, its degrees of freedom, and the squared correlations times the cases.

    Pearson's statistic errs when the spreads of the two sides vary together, and the one that allows for that errs when
    two rare states never meet. The smaller of the two is safe in both.
    """
    both = products(whitened(left, weights), whitened(right, weights))
    pearson, robust = (float(np.sum((weights @ each) ** 2) / weights.sum()) for each in (both, whitened(both, weights)))
    return np.array([min(pearson, robust), both.shape[1], pearson])
