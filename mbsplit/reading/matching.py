"""Coding a column with states that are already chosen, as a model's are."""

import math
import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mbsplit.errors import MbsplitError
from mbsplit.model.table import DATE, MISSING, TIME, Column
from mbsplit.reading.absent import is_marker
from mbsplit.reading.binning import bin_codes
from mbsplit.reading.cells import Cells
from mbsplit.reading.dates import is_date, parse_dates, parse_time
from mbsplit.reading.labels import fold
from mbsplit.reading.numbers import is_sign, parse, without_unit
from mbsplit.reading.text import quote, tidy
from mbsplit.reading.values import Interpreter, Values


def match_column(
    cells: Cells, column: Column, interpret: Interpreter, knower: str = "the model knows"
) -> tuple[NDArray[np.uint8], NDArray[np.float64] | None]:
    """Each row's state, and for a numeric column its number.

    The state is the one of the same name, or else of the same number, spelling but for case, or bin.
    """
    column = _with_unit_of_bins(column)
    code = {tidy(state): number for number, state in enumerate(column.states)}
    if not column.numeric and not pa.types.is_float64(cells.values.type) and len(cells.values) <= len(code) + 16:
        texts = interpret.texts(cells, column.missing_codes)
        if all(text in code for text in texts if text):
            return np.array([code.get(text, MISSING) for text in texts], np.uint8).take(cells.indices), None

    values = interpret(cells._replace(declared=False), column.missing_codes)
    if column.cuts is None:
        lookup, labels = np.full(len(cells.values), MISSING, np.uint8), values.labels()
    else:
        values = _in_unit_of(column, values, interpret)
        lookup, labels = bin_codes(values.numbers, column.cuts), values.words
    if column.numeric:  # The name of a bin gives no number.
        code = {}
    meanings = [_meaning(state, column.unit) for state in code]
    by_meaning = {meaning: number for number, meaning in enumerate(meanings) if meanings.count(meaning) == 1}
    of_numbers = column.cuts is not None or all(isinstance(meaning, float) for meaning in meanings)
    present = np.bincount(cells.indices, minlength=len(lookup)) > 0
    unseen = set()
    for at, label in labels.items():
        number = code.get(label, by_meaning.get(_meaning(label, column.unit)))
        if number is not None:
            lookup[at] = number
        elif present[at] and not (is_marker(label) and (of_numbers or label.lower() != "none")):
            unseen.add(label)
    if column.numeric and np.isinf(values.numbers[present]).any():
        unseen.add("inf")
    if unseen:
        kind = {DATE: "dates", TIME: "times"}.get(column.unit, "numbers")
        expected = kind if column.cuts is not None else quote(column.states, 8)
        raise MbsplitError(f"column {cells.name!r} holds {quote(sorted(unseen))}, but {knower} only {expected}")
    return lookup.take(cells.indices), values.numbers[cells.indices] if column.numeric else None


def number_of(text: str, column: Column) -> float | None:
    """The number that a text such as "82%" or "2024-03-24" stands for in a column, if it stands for one."""
    text, column = tidy(text), _with_unit_of_bins(column)
    if column.unit == DATE:
        day = float(parse_dates([text], column.date_order or "ymd")[0])
        return None if math.isnan(day) else day
    if column.unit == TIME:
        return parse_time(text)
    meaning = _meaning(text, column.unit)
    return meaning if isinstance(meaning, float) else None


def _with_unit_of_bins(column: Column) -> Column:
    """A network in another tool's format has no units, but the names of its bins show dates and times."""
    if column.unit or column.cuts is None:
        return column
    first = column.states[0].removeprefix("<=")
    return replace(column, unit=DATE if is_date(first) else "" if parse_time(first) is None else TIME)


def _in_unit_of(column: Column, plain: Values, interpret: Interpreter) -> Values:
    """The numbers of a binned column. Its unit may be left unwritten, but those in another unit stay words."""
    values = interpret.measured(column.name, plain.as_numbers(), column)
    unwritten = not values.unit and column.unit not in (DATE, TIME)
    unrecorded = is_sign(values.unit) and not column.unit and not column.numeric
    if values.unit == column.unit or unwritten or unrecorded:
        return values.without([x for text in column.missing_codes if (x := parse(text)) is not None])
    return plain.as_words()


def _meaning(label: str, unit: str) -> float | str:
    """What is left of a label when another program, or another person, has written it again."""
    parts = without_unit(label) if unit else None
    number = parse(re.sub("^0+(?=[0-9])", "", parts[0] if parts and parts[1] == unit else label))
    return fold(label) if number is None else number
