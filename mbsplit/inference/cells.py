"""Columns as inference takes them: a number's values with NaN for unknown, or states' numbers with MISSING."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from mbsplit.model.network import Network, Variable
from mbsplit.model.table import MISSING
from mbsplit_learners.completion.nodes import FARTHEST, along
from mbsplit_learners.local.fitted import Scale

Cells = Mapping[str, NDArray]
Floats = NDArray[np.float64]


def is_known(column: NDArray) -> NDArray[np.bool_]:
    return np.asarray(column != MISSING if column.dtype == np.uint8 else ~np.isnan(column))


def positions_of(variable: Variable, column: NDArray) -> Floats:
    """A column as the kernels take it."""
    if variable.scale is None:
        return np.where(column == MISSING, np.nan, column)
    with np.errstate(over="ignore"):
        return variable.scale.positions(column).clip(-FARTHEST, FARTHEST)


def stacked_positions(network: Network, names: Sequence[str], cells: Cells, rows: slice) -> NDArray[np.float32]:
    """[variable, row]. An absent column is unknown throughout."""
    positions = np.full((len(names), len(next(iter(cells.values()))[rows])), np.nan, np.float32)
    for name, out in zip(names, positions, strict=True):
        if name in cells:
            out[:] = positions_of(network[name], cells[name][rows])
    return positions


def values_at(scale: Scale, positions: NDArray) -> Floats:
    """The numbers at some positions, rounded to the column's accuracy and free of binary noise in their decimals."""
    first = scale.knots[np.nan_to_num(positions).clip(0, len(scale.knots) - 2).astype(np.int64)]
    values = first + scale.accuracy * (np.floor((along(scale.knots, positions) - first) / scale.accuracy) + 0.5)
    decimals = 3 - math.floor(math.log10(scale.accuracy))
    return np.asarray(values.round(decimals) + 0.0 if abs(decimals) < 20 else values)


def bins_of(variable: Variable, column: NDArray) -> NDArray:
    """The state, or for a number the bin, of each known cell."""
    return column if variable.scale is None else np.searchsorted(variable.cuts or (), column).astype(np.uint8)
