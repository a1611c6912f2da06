"""Recognising repeated measures: the column that says whose each row is, and the one that says when."""

import math
import re
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mbsplit.errors import MbsplitError
from mbsplit.model.table import DATE, MISSING, Table
from mbsplit.reading.cells import Cells, Unusable
from mbsplit.reading.options import ReadOptions
from mbsplit.reading.sources import Columns
from mbsplit.reading.states import FEW_NUMBERS, IDENTIFIER_NAME, TIME_NAME
from mbsplit.reading.text import quote
from mbsplit.reading.values import Interpreter

Ints = NDArray[np.int64]

_SUBJECT_NAME = re.compile(r"(subj|subject|patient|participant|person|respondent|pid)[\W_]?(no|nr|num|number)?", re.I)
_VISIT_NAME = re.compile(r"^t$|(^|[\W_])(visit|wave|period|session|occasion|round|step|trial|quarter|yr)", re.I)
_FEWEST_SUBJECTS = 10
_MOST_SUBJECTS = 0.75
"""As a share of the rows."""
_BEYOND_CHANCE = 10
"""A thing that never happens is no accident if chance would have it happen this many times."""


class _Candidate(NamedTuple):
    """A column that may mark subjects."""

    name: str
    subjects: Ints
    is_named_so: bool
    time: str
    constants: list[str]


def subjects_of(cells: Cells, interpret: Interpreter) -> Ints:
    """[row]: its subject's number, in the order of their labels, or −1 if it has none."""
    if cells.values.type == "double":
        labels: NDArray[Any] = interpret(cells).numbers
        known = ~np.isnan(labels)
    else:
        labels = np.array(interpret.texts(cells), object)
        known = labels != ""
    known &= np.bincount(cells.indices, minlength=len(known)) > 0
    numbers = np.full(len(labels), -1)
    numbers[known] = np.unique(labels[known], return_inverse=True)[1]
    return numbers[cells.indices]


def one_for_each(values: NDArray[np.float64], subjects: Ints) -> NDArray[np.float64] | None:
    """[subject]: its value, or NaN if it has none. None if any subject has two."""
    known = ~np.isnan(values)
    own = np.full(subjects.max() + 1, np.nan)
    own[subjects[known]] = values[known]
    return own if (own[subjects[known]] == values[known]).all() else None


def find_subject(table: Table, source: Columns, interpret: Interpreter, options: ReadOptions) -> str:
    """The column that plainly marks subjects, or "". Stops where one may."""
    spoken_for = {name for _, name in options.named_columns()}
    many = [c.name for c in table.columns if not c.unit and (c.cuts or len(c.states) >= _FEWEST_SUBJECTS)]
    names = {*many, *(name for name, why in table.set_aside.items() if why.startswith("an identifier"))}
    times = {options.time} if options.time else set(_possible_times(table))
    sample = np.random.default_rng(0).choice(source.rows, min(16 * math.isqrt(source.rows), source.rows), False)
    screen, found = _Screen(table, sample, times), list[_Candidate]()
    for name in sorted(names - spoken_for - times):
        if _is_subject_name(name) or screen.passes(name):
            with suppress(Unusable):
                found += filter(None, [_candidate(source[name], table, interpret, options)])
    plain = [each for each in found if each.time] or [each for each in found if each.is_named_so]
    plain = [each for each in plain if each.is_named_so] or plain
    if plain and all(_are_alike(plain[0].subjects, each.subjects) for each in plain[1:]):
        return plain[0].name
    if len(plain) > 1:
        raise MbsplitError(
            f"each of {quote([each.name for each in plain])} may mark subjects who have several rows: pass --subject "
            "with the one that does, or pass them to --ignore if the rows are independent cases"
        )
    for each in found:
        if len(each.constants) > 1 or (each.constants and np.ptp(np.bincount(each.subjects)) == 0):
            option = "--numeric" if each.name in table.numbers else "--categorical"
            raise MbsplitError(
                f"column {each.name!r} may mark subjects who have several rows, as {quote(each.constants)} never "
                f"changes within it: pass --subject {each.name!r} if so, or else pass it to {option} or --ignore"
            )
    return ""


def find_time(table: Table, subjects: Ints, by_chance: bool = True) -> str:
    """The coarsest column that is named or written as a time, and that no subject has twice. "" if there is none.

    With `by_chance`, dates will do even if they are so many that no subject would be expected to have one twice.
    """
    found = []
    for name in _possible_times(table):
        is_date = next(column.unit == DATE for column in table.columns if column.name == name)
        if _never_repeats(table.values(name), subjects, by_chance and is_date):
            found.append((len(np.unique(table.values(name))), name))
    return min(found)[1] if found else ""


def _never_repeats(times: NDArray[np.float64], subjects: Ints, by_chance: bool) -> bool:
    if np.isnan(times).any():
        return False
    moments, sizes = np.unique(times, return_inverse=True)[1], np.bincount(subjects)
    expected = (sizes * (sizes - 1) / 2).sum() * _chance_alike(moments)
    distinct = len(np.unique(subjects * len(times) + moments)) == len(times)
    return distinct and (by_chance or expected > _BEYOND_CHANCE)


def _possible_times(table: Table) -> list[str]:
    return [c.name for c in table.columns if c.ordered and (c.unit == DATE or _is_time_name(c.name))]


def _is_time_name(name: str) -> bool:
    return bool(TIME_NAME.search(name) or _VISIT_NAME.search(name))


def _is_subject_name(name: str) -> bool:
    return bool(IDENTIFIER_NAME.search(name) or _SUBJECT_NAME.fullmatch(name))


def _chance_alike(labels: NDArray[Any]) -> float:
    """That two different rows have the same label."""
    counts = np.unique(labels, return_counts=True)[1]
    return float(counts @ (counts - 1)) / max(len(labels) * (len(labels) - 1), 1)


def _are_alike(first: Ints, second: Ints) -> bool:
    return first.max() == second.max() and one_for_each(first.astype(np.float64), second) is not None


class _Screen:
    """A look at a few rows, which spares nearly every column of an ordinary table the full test."""

    def __init__(self, table: Table, sample: Ints, times: set[str]) -> None:
        self.table, self.sample, self.codes = table, sample, table.codes[:, sample]
        self.places = {column.name: place for place, column in enumerate(table.columns)}
        self.times = [table.values(name)[sample] for name in sorted(times & self.places.keys())]

    def passes(self, name: str) -> bool:
        """Whether rows that share its value never share a time, or always share some other column's value."""
        if name in self.table.numbers:
            labels = self.table.numbers[name][self.sample]
        elif name in self.places and self.table.columns[self.places[name]].cuts is None:
            labels = self.codes[self.places[name]]
        else:
            return True
        order = np.argsort(labels, kind="stable")
        pairs = np.flatnonzero(labels[order[1:]] == labels[order[:-1]])
        if len(pairs) < _FEWEST_SUBJECTS:
            return False
        if any((time[order[pairs]] != time[order[pairs + 1]]).all() for time in self.times):
            return True
        pairs = pairs[:: len(pairs) // 128 + 1]
        first, second = self.codes[:, order[pairs]], self.codes[:, order[pairs + 1]]
        agree = ((first == second) | (first == MISSING) | (second == MISSING)).all(1)
        agree[self.places[name]] = False
        return bool((first[agree] != first[agree, :1]).any())


def _candidate(cells: Cells, table: Table, interpret: Interpreter, options: ReadOptions) -> _Candidate | None:
    name, rows = cells.name, len(cells.indices)
    if np.count_nonzero(np.bincount(cells.indices)) > _MOST_SUBJECTS * rows:
        return None
    if name in table.numbers and (table.numbers[name] % 1 != 0).any():
        return None
    subjects = subjects_of(cells, interpret)
    if subjects.min() < 0 or (count := subjects.max() + 1) < _FEWEST_SUBJECTS:
        return None
    if options.time in {column.name for column in table.columns}:
        time = options.time if _never_repeats(table.values(options.time), subjects, False) else ""
    else:
        time = find_time(table, subjects, by_chance=False)
    constants = [c.name for c in table.columns if c.name != name and _is_telling(table.values(c.name), subjects)]
    if not _is_subject_name(name) and len(constants) == sum(column.name != name for column in table.columns):
        return None
    if name in table.numbers and not _is_subject_name(name):
        constants = [each for each in constants if not _is_banding(table.values(each), subjects)]
    if not time and count <= FEW_NUMBERS and not (constants and _is_subject_name(name)):
        return None
    return _Candidate(name, subjects, _is_subject_name(name), time, constants)


def _is_telling(values: NDArray[np.float64], subjects: Ints) -> bool:
    """Whether a column never changes within a subject, and that is neither chance nor another label for subjects."""
    if (own := one_for_each(values, subjects)) is None or len(np.unique(own)) == len(own):
        return False
    known = ~np.isnan(values)
    repeats = known.sum() - np.count_nonzero(~np.isnan(own))
    return bool(repeats * (1 - _chance_alike(values[known])) > _BEYOND_CHANCE)


def _is_banding(values: NDArray[np.float64], subjects: Ints) -> bool:
    """Whether each of a column's values holds over one stretch of a number, as age groups do over ages."""
    own = one_for_each(values, subjects)
    assert own is not None
    own = own[~np.isnan(own)]
    return bool(np.count_nonzero(np.diff(own)) < len(np.unique(own)))
