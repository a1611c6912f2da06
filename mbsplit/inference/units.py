"""A model's numbers as the user wrote them: dates as dates, times as durations, and the rest as numbers."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mbsplit.model.table import DATE, TIME
from mbsplit.reading.values import spell_in

_SECONDS = {DATE: 86_400, TIME: 3600}
_FARTHEST_DAY = 2_900_000
"""About the year 9900. A date is shown no further off."""


def as_column(numbers: NDArray[np.float64], unit: str) -> NDArray:
    if unit not in _SECONDS:
        return numbers
    seconds = (numbers.clip(-_FARTHEST_DAY, _FARTHEST_DAY) * _SECONDS[unit]).round()
    return seconds.astype("datetime64[s]" if unit == DATE else "timedelta64[s]")


def as_numbers(column: pd.Series, unit: str) -> NDArray[np.float64]:
    """The converse of `as_column`."""
    cells = column.to_numpy()
    if unit not in _SECONDS:
        return cells
    return (cells - np.zeros((), cells.dtype)) / np.timedelta64(_SECONDS[unit], "s")


def spell_number(number: float, unit: str, digits: int = 5) -> str:
    if unit in _SECONDS:
        return spell_in(unit, float(np.clip(number, -_FARTHEST_DAY, _FARTHEST_DAY)))
    return (
        np.format_float_positional(number + 0.0, digits, fractional=False, trim="-")
        if 1e-6 < abs(number) < 1e15
        else f"{number:z.{digits}g}"
    )
