"""What each distinct value of a column is: missing, a number or a word. Dates and sums of money are numbers."""

import math
import re
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mbsplit.errors import MbsplitError
from mbsplit.model.table import DATE, TIME, Column
from mbsplit.reading.absent import ALWAYS_MISSING, is_marker
from mbsplit.reading.cells import Cells, Unusable, to_numpy
from mbsplit.reading.dates import (
    date_orders,
    dates_in_numbers,
    is_date,
    parse_dates,
    parse_time,
    spell_date,
    spell_time,
)
from mbsplit.reading.limits import MAX_STATES
from mbsplit.reading.numbers import DecimalMark, is_sign, parse, spell, without_unit
from mbsplit.reading.options import ReadOptions
from mbsplit.reading.sources import Columns
from mbsplit.reading.text import quote, tidy

CODE = re.compile(r"[-+]?[0-9]+(\.[0-9]*)?")
"""Digits that may be a label, as "007" is, or a number."""
_MANY = 4 * MAX_STATES
_SAMPLE = 64
_PLAIN_NUMBER = r"^-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+]?[0-9]+)?$"
_GROUPED_BY_POINTS = r"^-?[1-9][0-9]{0,2}\.[0-9]{3}$"
_DATE_NAME = re.compile(r"(?i:(^|[\W_])date($|[\W_]))|[a-z]Date")
_SUMS_WITH_POINTS = ("$", "US$", "USD", "£", "GBP", "¥", "JPY")
"""Beside these, the comma of 1,200 parts thousands."""
_WHOLE_NUMBERS = re.compile(r"-?\d+(,-?\d+)+")


def spell_in(unit: str, number: float) -> str:
    """A number of a column with this unit as people read it: a date, a time, or else the bare number."""
    return {DATE: spell_date, TIME: spell_time}.get(unit, spell)(number)


class Values(NamedTuple):
    """A column's values by their position in `Cells.values`. One that is no number and no word is missing."""

    numbers: NDArray[np.float64]
    """[value]: NaN where the value is not a number."""
    words: dict[int, str]
    decimal: str = "."
    unit: str = ""
    date_order: str | None = None

    def labels(self) -> dict[int, str]:
        """The text of every value that is not missing."""
        numbers = enumerate(self.numbers.tolist())
        return {at: spell_in(self.unit, x) for at, x in numbers if not math.isnan(x)} | self.words

    def as_numbers(self) -> "Values":
        """For a column that is known to hold numbers: "007" is 7."""
        return self.reading({at: float(word) for at, word in self.words.items() if CODE.fullmatch(word)})

    def as_words(self) -> "Values":
        """With no value a number, as befits a bare number among dates."""
        return Values(np.full(len(self.numbers), np.nan), self.labels())

    def reading(self, found: dict[int, float]) -> "Values":
        """With these words read as these numbers."""
        if not found:
            return self
        numbers = self.numbers.copy()
        numbers[list(found)] = list(found.values())
        return self._replace(numbers=numbers, words={at: word for at, word in self.words.items() if at not in found})

    def without(self, codes: Collection[float]) -> "Values":
        """With these numbers missing."""
        if not codes:
            return self
        return self._replace(numbers=np.where(np.isin(self.numbers, list(codes)), np.nan, self.numbers))

    def distinct(self, mass: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The rising, distinct numbers that some case holds, and the cases of each, given those of each value."""
        seen = ~np.isnan(self.numbers) & (mass > 0)
        numbers, position = np.unique(self.numbers[seen], return_inverse=True)
        return numbers, np.bincount(position, mass[seen]).astype(np.float64)

    def strays(self) -> list[str]:
        """The words that cannot stand for a missing number."""
        return sorted({word for word in self.words.values() if not is_marker(word)})


class Interpreter:
    """Reads the columns of one table, which share their decimal mark and their order of day and month."""

    def __init__(self, source: Columns, options: ReadOptions) -> None:
        self._source, self._options = source, options
        self._mark = DecimalMark(options.decimal)
        self._missing: dict[str | None, list[str]] = defaultdict(list)
        for text in options.missing:
            column, code = source.column_and_code(text)
            listed = column is not None and options.decimal != "," and _WHOLE_NUMBERS.fullmatch(code)
            self._missing[column] += code.split(",") if listed else [code]

    def missing_codes(self, column: str) -> tuple[str, ...]:
        """The values that the user says mean missing in a column."""
        return (*self._missing[None], *self._missing.get(column, ()))

    def __call__(self, cells: Cells, missing: tuple[str, ...] = ()) -> Values:
        """The plain numbers and the words. `missing` adds to the user's codes."""
        codes = (*self.missing_codes(cells.name), *missing)
        if pa.types.is_float64(cells.values.type):
            values = Values(to_numpy(cells.values, math.nan), {}, unit=cells.unit)
        elif len(cells.values) > _MANY and not cells.declared:
            values = self._read_many(cells, codes)
        else:
            values = self._read_each(cells.name, _texts(cells.values, codes), cells.declared)
        return self._without(values, codes)

    def texts(self, cells: Cells, missing: tuple[str, ...] = ()) -> list[str]:
        """Text values made tidy, with "" for those that are missing."""
        return _texts(cells.values, (*self.missing_codes(cells.name), *missing))

    def measured(self, name: str, values: Values, like: Column | None = None) -> Values:
        """With dates, times and numbers beside a unit read as numbers, if most of the column's words are such.

        `like` is how the same column was read in learning.
        """
        words = {at: word for at, word in values.words.items() if not is_marker(word)}
        if not words and not values.unit and name not in self._options.numeric:
            if like and like.unit != DATE:
                return values
            days = dates_in_numbers(values.numbers, bool(like or _DATE_NAME.search(name)))
            return values if days is None else values._replace(numbers=days, unit=DATE)
        sample = sorted(words.values())[:: len(words) // _SAMPLE + 1]
        if 2 * sum(map(_is_measurement, sample)) <= len(sample):
            return values
        bare = np.count_nonzero(~np.isnan(values.numbers))
        if 2 * sum(map(is_date, sample)) > len(sample) and bare < len(words):
            return self._with_dates(name, values, words, like.date_order if like else None)
        times = {at: hours for at, word in words.items() if (hours := parse_time(word)) is not None}
        if 2 * len(times) > len(words) + bare:
            return values.as_words().reading(times)._replace(unit=TIME)
        return self._without(self._with_unit(name, values, words), self.missing_codes(name))

    def _without(self, values: Values, codes: tuple[str, ...]) -> Values:
        if values.unit in (DATE, TIME):
            dates = [code for code in codes if is_date(code)]
            return values.without(parse_dates(dates, None).tolist()) if dates else values
        return values.without([x for text in codes if (x := parse(text, self._options.decimal or ".")) is not None])

    def _with_dates(self, name: str, values: Values, words: dict[int, str], learned: str | None) -> Values:
        shown = date_orders(sorted(words.values()))
        order = self._options.dates or learned
        if shown and not order:
            orders = ({"ymd"} if "ymd" in shown else shown.keys() - {"either"}) or self._date_orders_of_table
            if len(orders) != 1:
                doubt = (
                    "holds dates in two orders" if len(shown.keys() - {"either"}) > 1 else "may put day or month first"
                )
                raise MbsplitError(
                    f"column {name!r} {doubt} ({quote(shown.values())}): pass --dates dmy or --dates mdy"
                )
            (order,) = orders
        days = dict(zip(words, parse_dates(list(words.values()), order).tolist(), strict=True))
        found = {at: day for at, day in days.items() if not math.isnan(day)}
        if 2 * len(found) <= len(words):
            return values
        if wrong := sorted(words[at] for at in days.keys() - found if is_date(words[at])):
            raise MbsplitError(
                f"column {name!r} holds {quote(wrong)}, which is no date{f' in the order {order}' if order else ''}: "
                "mend that, or pass --dates, or pass the column to --categorical"
            )
        return values.as_words().reading(found)._replace(unit=DATE, date_order=order if shown else None)

    @cached_property
    def _date_orders_of_table(self) -> set[str]:
        orders: set[str] = set()
        for name in self._source.names:
            with suppress(Unusable):
                if not pa.types.is_float64((cells := self._source[name]).values.type):
                    orders |= date_orders(self.texts(cells)).keys()
        return orders - {"either"}

    def _with_unit(self, name: str, values: Values, words: dict[int, str]) -> Values:
        parts = {at: split for at, word in words.items() if (split := without_unit(word))}
        units = sorted({unit for _, unit in parts.values()})
        if len(units) > 1 and all(map(is_sign, units)) and len(parts) > 16:
            raise MbsplitError(f"column {name!r} holds numbers in {quote(units)}: put them in one unit")
        if len(units) != 1:
            return values
        texts = [text for text, _ in parts.values()]
        if units[0] in _SUMS_WITH_POINTS and not self._options.decimal and None not in map(parse, texts):
            decimal = "."
        else:
            decimal = self._mark.of(name, texts)
        found = {at: x for at, (text, _) in parts.items() if (x := parse(text, decimal)) is not None}
        bare = values.numbers[values.numbers > 0]
        if units == ["%"] and len(bare) and bare.max() < 1 < max(found.values(), default=0):
            raise MbsplitError(f"column {name!r} holds percentages and also {spell(bare.min())}: put them in one unit")
        return values.reading(found)._replace(unit=units[0], decimal=decimal) if found else values

    def _read_each(self, name: str, texts: list[str], declared: bool = False) -> Values:
        if declared:  # declared states keep their spelling
            return Values(np.full(len(texts), np.nan), {at: text for at, text in enumerate(texts) if text})
        decimal = self._mark.of(name, texts)
        numbers = [parse(text, decimal) for text in texts]
        words = {at: text for at, text in enumerate(texts) if text and numbers[at] is None}
        return Values(np.array(numbers, np.float64), words, decimal)

    def _read_many(self, cells: Cells, missing: tuple[str, ...]) -> Values:
        """As `_read_each`, with Arrow doing the plain numbers and telling an identifier unread."""
        import pyarrow.compute as pc

        def matches(pattern: str) -> NDArray[np.bool_]:
            return to_numpy(pc.match_substring_regex(text, pattern).cast(pa.uint8()), 0).astype(np.bool_)

        text = pc.utf8_trim_whitespace(cells.values)
        plain = matches(_PLAIN_NUMBER)
        others = np.flatnonzero(~plain)
        if len(others) > _MANY and len(wordy := np.flatnonzero(matches(r"[^-+−0-9.,eE'’\pZ]|[0-9]-"))) > _MANY:
            sample = _texts(cells.values.take(wordy[:: len(wordy) // _SAMPLE]), missing)
            if 2 * sum(map(_is_measurement, filter(None, sample))) <= sum(map(bool, sample)) and any(sample):
                raise Unusable(f"an identifier or free text: over {_MANY:,} different values")
        odd = _texts(cells.values.take(others), missing) if len(others) else []
        marked = matches(r"\.")
        point_is_clear = self._mark.given == "." or not marked.any()
        if not self._mark.given and not point_is_clear:
            point_is_clear = bool((marked & plain & ~matches(_GROUPED_BY_POINTS)).any())
        if not point_is_clear or any("," in word or "." in word for word in odd):
            return self._read_each(cells.name, _texts(cells.values, missing))
        rest = self._read_each(cells.name, odd)
        numbers = np.empty(len(text))
        numbers[plain] = to_numpy((text.filter(plain) if odd else text).cast(pa.float64()), math.nan)
        numbers[others] = rest.numbers
        return Values(numbers, {int(others[at]): word for at, word in rest.words.items()})


def _is_measurement(word: str) -> bool:
    return is_date(word) or parse_time(word) is not None or without_unit(word) is not None


def _texts(values: pa.Array, missing: tuple[str, ...]) -> list[str]:
    absent = {*ALWAYS_MISSING, *missing}
    texts = (text or "" for text in values.to_pylist())
    # A parser leaves the quotes on a cell that has a space before them.
    bare = (text.strip()[1:-1] if text[:2] == ' "' and text[-1] == '"' else text for text in texts)
    return ["" if text in absent else text for text in map(tidy, bare)]
