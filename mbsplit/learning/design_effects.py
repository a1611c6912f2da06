"""How far the likeness of a subject's rows overstates the evidence for an arc.

If x and y are unrelated, the variance of their correlation is larger than among independent rows by the *design
effect* Σₖ ρx(k)·ρy(k), where ρ(k) is a column's autocorrelation k visits apart, and k runs over both signs (Bartlett's
formula). What an arc seems to save is overstated by the same factor. For the child, ρ is that of what the time and
the lagged copies leave unexplained, so a series whose past is all in the model has a design effect of one.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import orth

from mbsplit.model.series import at_step
from mbsplit.model.table import Column, Table, Visits

Floats = NDArray[np.float64]

_REACH = 1000
"""The most visits apart at which two rows are compared."""
_MOST_STATES = 8
"""Of a category, only so many of the commonest states are looked at."""
_ROWS_A_FEATURE, _MOST_WORK = 10, 10**10
"""Past either limit, a column is explained by its own lags alone."""


def design_effects(table: Table, visits: Visits, used: NDArray[np.bool_]) -> Floats:
    """[column as a parent, varying column as a child], among the rows that are `used`."""
    series, rows = visits.series, np.flatnonzero(used)[np.argsort(visits.steps[used])]
    columns, layout = {column.name: column for column in table.columns}, _Layout(visits.subjects[rows])

    def features(name: str) -> Floats:
        return _features(columns[name], table.values(name)[rows])

    def basis(names: list[str]) -> Floats:
        """[row, direction]: orthonormal, and spanning these columns' features."""
        return np.asarray(orth(np.concatenate([np.zeros((1, len(rows))), *map(features, names)]).T))

    context = series.context(columns)
    width = sum(1 if columns[name].ordered else min(len(columns[name].states), _MOST_STATES) for name in context)
    is_narrow = _ROWS_A_FEATURE * width <= len(rows) and len(rows) * width**2 <= _MOST_WORK
    whole_past = basis(context) if is_narrow else None

    def unexplained(name: str) -> Floats:
        own_past = [at_step(name, -lag) for lag in range(1, series.lags + 1)]
        own, past = features(name), basis(own_past) if whole_past is None else whole_past
        return np.where(np.isnan(table.values(name)[rows]), 0, own - own @ past @ past.T)

    parents = np.array([layout.autocorrelations(features(name)) for name in columns])
    children = np.array([layout.autocorrelations(unexplained(name)) for name in series.varying])
    # Each autocorrelation has the share of the rows that have a partner so far off as a factor, which must count once.
    effects = 1 + 2 * (parents / layout.partnered) @ children.reshape(len(series.varying), layout.reach).T
    return np.asarray(effects.round(6))


def _features(column: Column, values: Floats) -> Floats:
    """[feature, row]: an ordered column's ranks, or a category's indicators. Centred, and zero where missing."""
    known = ~np.isnan(values)
    _, state, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    if column.ordered:
        seen = (counts.cumsum() - counts / 2)[state][None]
    else:
        seen = state == np.argsort(-counts, kind="stable")[:_MOST_STATES, None]
    features = np.zeros((len(seen), len(values)))
    features[:, known] = seen - seen.sum(1, keepdims=True) / max(len(state), 1)
    return features


class _Layout:
    """Rows that run subject by subject, in blocks of subjects with about as many rows, for the Fourier transform."""

    def __init__(self, subjects: NDArray[np.int64]) -> None:
        _, starts, sizes = np.unique(subjects, return_index=True, return_counts=True)
        self.reach = int(min(sizes.max(initial=1) - 1, len(subjects) // 4, _REACH))
        widths, self._blocks = 2 ** np.ceil(np.log2(sizes)).astype(np.int64), []
        for width in np.unique(widths):
            visits, chosen = np.arange(width), widths == width
            self._blocks.append(np.where(visits < sizes[chosen, None], starts[chosen, None] + visits, -1))
        self.partnered = self.autocorrelations(np.ones((1, len(subjects))))

    def autocorrelations(self, features: Floats) -> Floats:
        """[visits apart − 1]: the sum of products within subjects, over the sum of squares."""
        sums = np.zeros(self.reach + 1)
        for block in self._blocks:
            width = block.shape[1]
            spectra = np.fft.rfft(np.where(block < 0, 0, features[:, block]), 2 * width)
            products = np.fft.irfft(np.square(np.abs(spectra)).sum((0, 1)))[: min(width, len(sums))]
            sums[: len(products)] += products
        return sums[1:] / sums[0] if sums[0] > 1e-9 else np.zeros(self.reach)
