"""Telling a covariance or correlation matrix from a table of cases."""

import numpy as np
from numpy.typing import NDArray

from mbsplit.reading.cells import Unusable
from mbsplit.reading.sources import Columns
from mbsplit.reading.values import Interpreter

_SMALLEST = 3


def as_matrix(source: Columns, interpret: Interpreter) -> tuple[list[str], NDArray[np.float64]] | None:
    """The names and the whole matrix, if the table is one. It may give one triangle, and names in its first column."""
    names = list(source.names)
    if len(names) - source.rows not in (0, 1) or (source.rows < _SMALLEST and source.sample_size is None):
        return None
    columns = []
    try:
        if len(names) > source.rows:
            first = source[names.pop(0)]
            labels = interpret(first).labels()
            if [labels.get(at) for at in first.indices.tolist()] != names:
                return None
        for position, name in enumerate(names):
            cells = source[name]
            columns.append(interpret(cells).numbers[cells.indices])
            if not 0 < columns[-1][position] < np.inf:
                return None
    except Unusable:
        return None
    given = np.array(columns)
    matrix = np.where(np.isnan(given), given.T, given)
    deviations = np.sqrt(matrix.diagonal())
    correlation = matrix / deviations / deviations[:, None]
    if not (np.abs(correlation) <= 1.001).all() or not np.allclose(correlation, correlation.T, atol=1e-6):
        return None
    return names, matrix
