"""A table's columns as the numbers that a regression takes."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from mbsplit.model.table import MISSING, Column, Table

Floats = NDArray[np.float64]

_KNOTS = (0.002, 0.3, 0.7, 0.998)
_MOST_PRODUCTS = 66


def cells(table: Table, name: str) -> Floats:
    """[row]: a number's value, or else the number of the cell's state. NaN where it is missing."""
    if name in table.numbers:
        return table.numbers[name]
    codes = table.codes[[column.name for column in table.columns].index(name)]
    return np.where(codes == MISSING, np.nan, codes)


def counts_and_weights(table: Table) -> tuple[Floats, Floats]:
    """How many whole cases each row holds, and the weight of each of those."""
    ones = np.ones(table.codes.shape[1])
    if table.weights is None:
        return ones, ones
    # Sampling weights are scaled to their worth, (Σw)² / Σw², which is to say that their squares have the same sum.
    if np.isclose(table.weights @ table.weights, table.weights.sum(), rtol=1e-9):
        return ones, table.weights
    counts = np.maximum(table.weights.round(), 1)
    return counts, table.weights / counts


def quantiles(values: Floats, weights: Floats, shares: Sequence[float]) -> Floats:
    """Values that occur, so a table of counts gives the same ones as its repeated rows."""
    return np.asarray(np.quantile(values, shares, weights=weights, method="inverted_cdf"))


class Regressor:
    """The ways in which one column can enter a regression. Each gives an array of [row, term]."""

    def __init__(self, column: Column, values: Floats, weights: Floats) -> None:
        """The values, none of them missing, set the scale and the knots."""
        self.column = column
        self.states = np.zeros(0) if column.numeric else np.unique(values)
        self.unit = float(np.abs(values).max()) or 1.0  # so that no square overflows
        self.mean = float(np.average(values / self.unit, weights=weights))
        self.spread = float(np.sqrt(np.average((values / self.unit - self.mean) ** 2, weights=weights))) or 1.0
        self.knots = np.unique(self.standard(quantiles(values, weights, _KNOTS)))

    def standard(self, values: Floats) -> Floats:
        """[row]: in standard deviations from the mean."""
        return (values / self.unit - self.mean) / self.spread

    def straight(self, values: Floats) -> Floats:
        """One term for a number or for ordered states. Other states get a term each, but for the first."""
        if self.column.numeric or self.column.ordered:
            return self.standard(values)[:, None]
        return self.curved(values)

    def curved(self, values: Floats) -> Floats:
        """A term for each state but the first. For a number, a quadratic spline whose first term is straight."""
        if not self.column.numeric:
            return (values[:, None] == self.states[1:]).astype(np.float64)
        scores, knots = self.standard(values)[:, None], self.knots
        if len(knots) < 3:
            return scores
        rise = np.clip(scores, knots[:-1], knots[-1]) - knots[:-1]
        # Beyond the last knot each square goes on as its tangent, so that an outlier has no undue pull.
        squares = rise**2 + 2 * rise * np.maximum(scores - knots[-1], 0)
        return np.hstack([scores, squares / (knots[-1] - knots[0]) * 2])


def side_by_side(blocks: Sequence[Floats], rows: int) -> Floats:
    """The blocks' terms in one array, which has no columns if there are no blocks."""
    return np.hstack([np.zeros((rows, 0)), *blocks])


def products(first: Floats, second: Floats) -> Floats:
    """Each term of the first times each term of the second."""
    return (first[:, :, None] * second[:, None, :]).reshape(len(first), -1)


def pairwise_products(blocks: Sequence[Floats]) -> list[Floats]:
    """The products of each two blocks, those of the earliest blocks first, for as long as they are few."""
    found, room = [], _MOST_PRODUCTS
    for first, second in combinations(blocks, 2):
        room -= first.shape[1] * second.shape[1]
        if room < 0:
            break
        found.append(products(first, second))
    return found


def least_squares(terms: Floats, targets: Floats, weights: Floats) -> Floats:
    """[term, target]. Terms that say the same share a coefficient."""
    weighted = terms.T * weights
    return np.asarray(np.linalg.pinv(weighted @ terms, 1e-11, hermitian=True) @ (weighted @ targets))


def residuals(terms: Floats, targets: Floats, weights: Floats) -> Floats:
    """What is left of the targets after a regression on the terms and a constant."""
    terms = np.hstack([np.ones((len(terms), 1)), terms])
    return np.asarray(targets - terms @ least_squares(terms, targets, weights))


def whitened(terms: Floats, weights: Floats) -> Floats:
    """Uncorrelated terms of mean square 1 that span the same space. Directions that do not vary are dropped."""
    squares, directions = np.linalg.eigh((terms.T * weights) @ terms / weights.sum())
    kept = squares > 1e-9
    return np.asarray(terms @ (directions[:, kept] / np.sqrt(squares[kept])))
