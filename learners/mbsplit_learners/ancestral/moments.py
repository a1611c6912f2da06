"""The correlations of a table. With missing cells they are estimated by EM (Dempster, Laird and Rubin, 1977).

That is consistent when the cells are missing at random: when whether a cell is missing depends only on cells that
are not. Dropping the incomplete rows, or correlating each pair on its own rows, is not.
"""

from typing import NamedTuple

import numpy as np

from mbsplit_learners.ancestral.score import Floats, Integers
from mbsplit_learners.ancestral.watch import Watch

_MOST_ROUNDS = 200
# EM ends when no covariance moves by more than this many of its standard errors.
_SETTLED = 0.02
# The prior is worth this many rows of independent columns. It keeps the estimate from becoming singular.
_PRIOR_ROWS = 0.1
_CELLS_AT_ONCE = 2**21


class Moments(NamedTuple):
    correlation: Floats
    rows: int
    together: Floats | None = None
    """[a, b]: in how many rows both are present. None if no cell is missing."""

    def among(self, variables: Integers) -> "Moments":
        block = np.ix_(variables, variables)
        return Moments(self.correlation[block], self.rows, None if self.together is None else self.together[block])


def moments_of(numbers: Floats, watch: Watch) -> Moments:
    """`numbers` is [row, column], with NaN for a missing cell. No column is constant, and no row is empty."""
    cells = numbers / np.nanmax(np.abs(numbers), axis=0)  # Scaled, so that no square overflows.
    gaps = np.isnan(cells)
    if not gaps.any():
        return Moments(np.corrcoef(cells, rowvar=False), len(cells))
    cells = np.nan_to_num((cells - np.nanmean(cells, axis=0)) / np.nanstd(cells, axis=0))
    counts = gaps.sum(axis=1)
    rows, size = cells.shape
    batches = [
        (cells[chosen], gaps[chosen].nonzero()[1].reshape(len(chosen), count))
        for count in np.unique(counts)
        for alike in [np.flatnonzero(counts == count)]
        for chosen in np.array_split(alike, min(len(alike), 1 + len(alike) * count**2 // _CELLS_AT_ONCE))
    ]
    mean, covariance = np.zeros(size), np.eye(size)
    watch.progress("missing cells", 0, 1)
    for _ in range(_MOST_ROUNDS):
        precision = np.asarray(np.linalg.inv(covariance), float)
        sums, products = np.zeros(size), _PRIOR_ROWS * np.eye(size)
        for batch, missing in batches:
            if watch.stopped():
                break
            _expect(batch, missing, mean, precision, sums, products)
        if not watch.finished:
            break
        before, shift = covariance, sums / rows
        mean += shift
        covariance = products / rows - np.outer(shift, shift)
        if np.abs(covariance - before).max() < _SETTLED / np.sqrt(rows):
            break
    watch.progress("missing cells", int(watch.finished), 1)
    present, deviations = (~gaps).astype(float), np.sqrt(covariance.diagonal())
    correlation = covariance / np.outer(deviations, deviations)
    return Moments((correlation + correlation.T) / 2, rows, present.T @ present)


def _expect(cells: Floats, missing: Integers, mean: Floats, precision: Floats, sums: Floats, products: Floats) -> None:
    """Add the expected deviations from the mean, and their products. `missing` is [row, the columns that it lacks]."""
    deviations, rows = cells - mean, np.arange(len(cells))[:, None]
    if missing.size:
        deviations[rows, missing] = 0
        blocks = missing[:, :, None], missing[:, None, :]
        spreads = np.linalg.inv(precision[blocks])
        deviations[rows, missing] = -np.einsum("rij,rj->ri", spreads, (deviations @ precision)[rows, missing])
        np.add.at(products.reshape(-1), (blocks[0] * len(mean) + blocks[1]).ravel(), spreads.ravel())
    sums += deviations.sum(axis=0)
    products += deviations.T @ deviations
