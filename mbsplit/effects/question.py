"""What is asked, checked against the table."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mbsplit.errors import MbsplitError
from mbsplit.methods.regressors import Floats, cells, quantiles
from mbsplit.model.table import Column, Table
from mbsplit.reading.matching import number_of
from mbsplit.reading.text import quote, suggest, tidy
from mbsplit.reading.values import spell_in

LEAST_CASES = 5
"""Each of the two groups that are compared needs this many cases."""

_FEW_STATES = 5
_RANGE = ".."


@dataclass(frozen=True, eq=False)
class Question:
    """A cell's value is here as `cells` gives it: a number, or the number of a state."""

    treatment: Column
    outcome: Column
    values: tuple[float, float]
    """The effect is that of moving the treatment from the first to the second."""
    state: int | None
    """The state of the outcome whose probability is measured. If None, its mean is."""
    given: dict[str, str]
    """The subgroup, in words."""
    inside: NDArray[np.bool_]
    """[row]: whether it is in the subgroup and has some weight."""

    @property
    def labels(self) -> tuple[str, str]:
        """The two values, as the user knows them."""
        first, second = (_label(self.treatment, value) for value in self.values)
        return first, second

    def measured(self, outcomes: Floats) -> Floats:
        """The number whose mean is compared, for each cell of the outcome."""
        if self.state is not None:
            return np.where(np.isnan(outcomes), np.nan, outcomes == self.state)
        return amounts(self.outcome, outcomes)


def is_quantity(column: Column) -> bool:
    """Whether its values are more than two numbers, so that a mean and a slope make sense."""
    return column.numeric or (len(column.states) > 2 and all(math.isfinite(_number(each)) for each in column.states))


def amounts(column: Column, values: Floats) -> Floats:
    """The numbers that the cells of a quantity stand for."""
    if column.numeric:
        return values
    return np.array([*map(_number, column.states), np.nan])[np.nan_to_num(values, nan=-1).astype(int)]


def pose(
    table: Table,
    treatment: str,
    outcome: str,
    values: Sequence[object] | None,
    state: object,
    given: Mapping[str, object] | None,
) -> Question:
    """Refuses a question that the table cannot answer, whatever the network."""
    cause, result = _column(table, treatment), _column(table, outcome)
    if cause is result:
        raise MbsplitError(f"{cause.name!r} cannot be both the treatment and the outcome")
    weights = np.ones(table.codes.shape[1]) if table.weights is None else table.weights
    inside, words = weights > 0, {}
    for name, wanted in (given or {}).items():
        column = _column(table, name)
        if column is cause or column is result:
            raise MbsplitError(f"a subgroup cannot be chosen by {column.name!r}, the treatment or the outcome")
        chosen, words[column.name] = _subgroup(column, cells(table, column.name), wanted)
        inside &= chosen
    doses = cells(table, cause.name)
    known = inside & ~np.isnan(doses) & ~np.isnan(cells(table, result.name))
    if len(np.unique(doses[known])) < 2:
        where = "in the subgroup" if words else "in the table"
        raise MbsplitError(f"the rows {where} that give {result.name!r} do not have two values of {cause.name!r}")
    compared = _compared(cause, doses[known], weights[known], values)
    return Question(cause, result, compared, _measured_state(result, state), words, inside)


def _column(table: Table, given: object) -> Column:
    name, columns = tidy(str(given)), {column.name: column for column in table.columns}
    if name in table.set_aside:
        raise MbsplitError(f"column {name!r} is set aside ({table.set_aside[name]})")
    if name not in columns:
        raise MbsplitError(f"the table has no variable {name!r}{suggest(name, columns)}")
    return columns[name]


def _compared(column: Column, doses: Floats, weights: Floats, given: Sequence[object] | None) -> tuple[float, float]:
    """By default the first and the last state; for a number or a long scale, the quartiles."""
    if given is not None and (isinstance(given, str) or not isinstance(given, Sequence) or len(given) != 2):
        raise MbsplitError(f"values must be two values of the treatment, as (from, to), not {given!r}")
    ends = lowest, highest = doses.min(), doses.max()
    if column.numeric or (column.ordered and len(column.states) > _FEW_STATES):
        spans = (quantiles(doses, weights, [share, 1 - share]) for share in (0.25, 0.1, 0.05, 0.01))
        ends = next(((low, high) for low, high in spans if low < high), ends)
    first, second = (
        float(default) if value is None else _value(column, value)
        for value, default in zip(given or (None, None), ends, strict=True)
    )
    if first == second:
        raise MbsplitError(f"both values of {column.name!r} are {_label(column, first)}: give --from and --to")
    if column.numeric and not all(lowest <= value <= highest for value in (first, second)):
        span = f"{_label(column, lowest)} to {_label(column, highest)}"
        raise MbsplitError(f"the rows can compare values of {column.name!r} from {span} only")
    return first, second


def _measured_state(column: Column, state: object) -> int | None:
    if state is None:
        return None if is_quantity(column) else len(column.states) - 1
    if column.numeric:
        raise MbsplitError(f"{column.name!r} is a number and has no states: bin it with --cuts, or leave out --state")
    return int(_value(column, state))


def _subgroup(column: Column, values: Floats, wanted: object) -> tuple[NDArray[np.bool_], str]:
    """The rows that have a value, or lie in a range with its ends, and those words."""
    if isinstance(wanted, str) and _RANGE in wanted and wanted not in column.states:
        wanted = [end.strip() or None for end in wanted.split(_RANGE, 1)]
    if not isinstance(wanted, tuple | list):
        value = _value(column, wanted)
        return values == value, _label(column, value)
    if len(wanted) != 2:
        raise MbsplitError(f"a range of {column.name!r} has two ends, as (low, high), not {wanted!r}")
    if is_quantity(column):
        column, values = replace(column, numeric=True), amounts(column, values)
    low, high = (None if end is None else _value(column, end) for end in wanted)
    chosen = (values >= (-np.inf if low is None else low)) & (values <= (np.inf if high is None else high))
    return chosen, _RANGE.join("" if end is None else _label(column, end) for end in (low, high))


def _value(column: Column, given: object) -> float:
    text = tidy(str(given))
    number = _number(text) if (meant := number_of(text, column)) is None else meant
    if column.numeric:
        if not math.isfinite(number):
            raise MbsplitError(f"{column.name!r} is a number, and {text!r} is not")
        return number
    if text in column.states:
        return column.states.index(text)
    if column.cuts is not None and math.isfinite(number):
        return float(np.searchsorted(column.cuts, number))
    if len(equal := [place for place, state in enumerate(column.states) if _number(state) == number]) == 1:
        return equal[0]
    raise MbsplitError(f"{column.name!r} has no state {text!r}: give one of {quote(column.states, 12)}")


def _label(column: Column, value: float) -> str:
    return spell_in(column.unit, float(value)) if column.numeric else column.states[int(value)]


def _number(value: object) -> float:
    try:
        return float(str(value))
    except ValueError:
        return math.nan
