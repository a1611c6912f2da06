"""A table as the learner sees it: every cell the number of a state, and for numeric columns their values too."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mbsplit.model.series import Series
from mbsplit_learners.limits import MISSING as MISSING

if TYPE_CHECKING:
    import os

    import pandas as pd
    import pyarrow as pa

Data: TypeAlias = "str | os.PathLike[str] | pd.DataFrame | NDArray[Any] | pa.Table"
"""A table as the user gives it."""

DATE = "date"
"""The unit of dates, with or without a time of day: days since the start of 1970."""
TIME = "time"
"""The unit of times of day and of durations: hours."""


@dataclass(frozen=True)
class Column:
    """One variable of the table, and how it was read."""

    name: str
    states: tuple[str, ...]
    cuts: tuple[float, ...] | None = None
    """For a binned column, its rising cut points: state i holds cuts[i - 1] < x <= cuts[i]."""
    missing: int = 0
    """How many of its cells are missing."""
    note: str = ""
    """A choice made in reading it that the user should see."""
    ordered: bool = False
    """Whether its states rise in order, as those of ratings, counts and bins do."""
    numeric: bool = False
    """Whether it is learned as a number. Its bins then serve where only a table will do."""
    unit: str = ""
    """What its numbers measure: DATE, TIME, or the sign or word that was written beside them, such as "%"."""
    date_order: str | None = None
    """How dates such as 03/04/2024 were read: "dmy", "mdy" or "ymd". None if it held no such date."""
    missing_codes: tuple[str, ...] = ()
    """The values that mean missing in this column, beyond those that always do."""
    one_hot: tuple[str, ...] = ()
    """For a variable that came as one column of 0 and 1 for each state, those columns' names in the states' order.

    A state that has no column, and holds where all are 0, has "".
    """


@dataclass(frozen=True, eq=False)
class Visits:
    """Whose each row is, and when."""

    series: Series
    subjects: NDArray[np.int64]
    """[row]: the number of its subject."""
    steps: NDArray[np.int64]
    """[row]: its step, on one line along which the subjects lie in order and further apart than any lag."""

    def earlier_rows(self) -> NDArray[np.int64]:
        """[lag − 1, row]: the same subject's row that many steps before, or −1 if there was no visit then."""
        order = np.argsort(self.steps)
        wanted = self.steps - np.arange(1, self.series.lags + 1)[:, None]
        found = order[np.searchsorted(self.steps[order], wanted)]
        return np.where(self.steps[found] == wanted, found, -1)


@dataclass(frozen=True, eq=False)
class Table:
    """Rows and columns are in the user's order; nothing else here depends on that order."""

    columns: tuple[Column, ...]
    codes: NDArray[np.uint8]
    """[column, row]"""
    weights: NDArray[np.float64] | None = None
    """[row]: how many cases the row counts for, zero or more. Sampling weights are already scaled to their worth."""
    interventions: NDArray[np.bool_] | None = None
    """[column, row]: whether the cell was set by experiment. Such a cell is never missing."""
    set_aside: dict[str, str] = field(default_factory=dict)
    """The columns that are left out, each with the reason."""
    numbers: dict[str, NDArray[np.float64]] = field(default_factory=dict)
    """By name, the values of each `numeric` column: finite, or NaN where the cell is missing."""
    source: str = ""
    """The name of the file, without its folder, or "" for a table that was in memory."""
    weighted_by: str = ""
    """The column that `weights` came from."""
    visits: Visits | None = None
    """If the rows are repeated measures or a time series."""

    def values(self, name: str) -> NDArray[np.float64]:
        """[row]: a number's values, or any other column's codes. NaN where the cell is missing."""
        if name in self.numbers:
            return self.numbers[name]
        codes = self.codes[self._places[name]]
        return np.where(codes == MISSING, np.nan, codes)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {column.name: place for place, column in enumerate(self.columns)}
