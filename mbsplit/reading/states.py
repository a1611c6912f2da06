"""What kind of variable a column is: a number, a few states with or without an order, or none at all."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mbsplit.errors import MbsplitError
from mbsplit.model.table import DATE, MISSING, TIME, Column
from mbsplit.reading.absent import codes_among_numbers, is_marker, markers_among_words
from mbsplit.reading.binning import bin_codes, bin_names, choose_cuts, default_bins
from mbsplit.reading.cells import Cells, Unusable
from mbsplit.reading.labels import natural_order, one_spelling_each
from mbsplit.reading.limits import MAX_STATES
from mbsplit.reading.matching import match_column
from mbsplit.reading.numbers import spell
from mbsplit.reading.options import ReadOptions
from mbsplit.reading.text import quote
from mbsplit.reading.values import CODE, Interpreter, Values, spell_in

FEW_NUMBERS = 16
"""So many different numbers are codes or a scale, and each is a state, unless most occur only once."""

_HANDFUL = 6
IDENTIFIER_NAME = re.compile(r"(?i:(^|[\W_])id)$|[a-z]I[Dd]$")
TIME_NAME = re.compile(r"(?i:(^|[\W_])(date|time|year|month|week|day))|[a-z](Date|Time|Year|Month|Week|Day)")

Coding = tuple[Column, NDArray[np.uint8]]
"""A variable, and the state of each of the column's values."""


class Encoded(NamedTuple):
    """A variable and its cells."""

    column: Column
    codes: NDArray[np.uint8]
    """[row]"""
    numbers: NDArray[np.float64] | None = None
    """[row], for a numeric column."""


def encode_column(
    cells: Cells, interpret: Interpreter, weights: NDArray[np.float64] | None, options: ReadOptions
) -> Encoded:
    """The variable that a column is, and each row's state. Raises `Unusable` if it is none."""
    name, given_codes = cells.name, interpret.missing_codes(cells.name)
    if name in options.order:
        return _in_given_order(cells, interpret, options.order[name])
    mass = np.bincount(cells.indices, weights, len(cells.values)).astype(np.float64)
    # Weights that sum to less than the rows, as sampling weights do, do not make the table smaller.
    cases = len(cells.indices) if weights is None else max(float(mass.sum()), float(np.count_nonzero(weights)))
    if name in options.cuts or name in options.numeric:
        cells = cells._replace(declared=False)
    tally = _Tally(cells, mass * (cases / mass.sum()), cases)
    values = interpret(cells)
    if name in options.categorical:
        column, lookup = tally.as_states(values.labels(), forced=True)
    elif cells.declared:
        column, lookup = _as_declared(tally, values.labels())
    else:
        column, lookup, values = _as_it_seems(tally, values, interpret, options)
    codes = lookup.take(cells.indices)
    commas = "commas are read as decimal marks" if values.decimal == "," and not options.decimal else ""
    column = replace(
        column,
        missing=int(np.count_nonzero(codes == MISSING)),
        note=_join([column.note, commas]),
        missing_codes=tuple(sorted({*given_codes, *column.missing_codes})),
    )
    if not column.numeric:
        return Encoded(column, codes)
    finite = np.where(np.isinf(values.numbers), np.nan, values.numbers)  # Only a row of no weight can be infinite.
    return Encoded(column, codes, finite[cells.indices])


class _Tally(NamedTuple):
    """A column's cells, with the cases that hold each of its values."""

    cells: Cells
    mass: NDArray[np.float64]
    cases: float

    def as_states(self, labels: dict[int, str], forced: bool = False, natural: bool = False) -> Coding:
        """Each label is a state. `forced` rules out an identifier, and `natural` looks for an order in the words."""
        name, present = self.cells.name, self.mass.tolist()
        seen = {label for at, label in labels.items() if present[at]}
        if len(seen) < 2:
            raise Unusable(f"constant: every value is {quote(seen)}" if seen else "no values")
        if len(seen) > MAX_STATES and forced:
            raise MbsplitError(f"column {name!r} has {len(seen):,} states, and the limit is {MAX_STATES}")
        if len(seen) > MAX_STATES:
            raise Unusable(
                f"an identifier or free text: {len(seen):,} different values, over the limit of {MAX_STATES}"
            )
        if not forced and len(seen) >= 10 and len(seen) >= self.cases / (1 if len(seen) <= FEW_NUMBERS else 2):
            raise Unusable(f"an identifier or free text: {len(seen)} different values in {self.cases:,.0f} rows")

        if self.cells.declared:
            states = list(dict.fromkeys(labels[at] for at in sorted(labels)))
            states = states if len(states) <= MAX_STATES else [state for state in states if state in seen]
        else:
            states = sorted(seen, key=_numbers_then_text)
        ordered = False
        if natural and (found := natural_order(frozenset(states))):
            if not self.cells.declared or states == sorted(states):  # The alphabet's order is nobody's choice.
                states = list(found[0])
            ordered = found[1] and tuple(states) in (found[0], found[0][::-1])
        code = {state: number for number, state in enumerate(states)}
        lookup = np.array([code.get(labels.get(at, ""), MISSING) for at in range(len(present))], np.uint8)
        return Column(name, tuple(states), note=_doubts(states), ordered=ordered), lookup

    def as_bins(self, values: Values, cuts: tuple[float, ...]) -> Coding:
        """The numbers between each two cuts are a state."""
        lookup, states = bin_codes(values.numbers, cuts), bin_names(cuts, values.unit)
        used = np.flatnonzero(np.bincount(lookup, self.mass, MISSING + 1)[:MISSING])
        if len(used) < 2:
            raise Unusable(f"constant: every value is {states[used[0]]}" if len(used) else "no values")
        return Column(self.cells.name, states, cuts, ordered=True), lookup


def _in_given_order(cells: Cells, interpret: Interpreter, states: tuple[str, ...]) -> Encoded:
    column = Column(cells.name, states, ordered=True, missing_codes=tuple(sorted(interpret.missing_codes(cells.name))))
    codes, _ = match_column(cells, column, interpret, knower="--order lists")
    if len(used := np.unique(codes[codes != MISSING])) < 2:
        raise Unusable(f"constant: every value is {states[used[0]]!r}" if len(used) else "no values")
    return Encoded(replace(column, missing=int(np.count_nonzero(codes == MISSING))), codes)


def _as_declared(tally: _Tally, labels: dict[int, str]) -> Coding:
    column, lookup = tally.as_states(labels, natural=not tally.cells.ordered)
    return replace(column, ordered=column.ordered or tally.cells.ordered), lookup


def _as_it_seems(
    tally: _Tally, plain: Values, interpret: Interpreter, options: ReadOptions
) -> tuple[Column, NDArray[np.uint8], Values]:
    name = tally.cells.name
    told = "--cuts cannot bin" if name in options.cuts else "--numeric cannot take" if name in options.numeric else ""
    values = interpret.measured(name, plain.as_numbers() if told else plain)
    numbers, counts = values.distinct(tally.mass)
    if strays := values.strays():
        if told:
            raise MbsplitError(f"{told} column {name!r}, which holds {quote(strays)}")
        if _are_many(counts) and len(strays) <= _HANDFUL and not all(map(CODE.fullmatch, strays)):
            raise MbsplitError(
                f"column {name!r} holds {'dates' if values.unit == DATE else 'numbers'}, but also {quote(strays)}: "
                "mend that, or pass it to --missing, or pass the column to --categorical or --ignore"
            )
    if strays or not len(numbers):
        return *_as_words(tally, plain), plain

    codes = [] if name in options.numeric else missing_codes(name, values.unit, numbers, counts)
    if codes:
        values = values.without(codes)
        numbers, counts = values.distinct(tally.mass)
    if name in options.cuts:
        column, lookup = tally.as_bins(values, options.cuts[name])
    elif _are_many(counts) or (told and len(numbers) > 1):
        column, lookup = _as_number(tally, values, numbers, counts, options)
    elif values.unit in (DATE, TIME) and len(numbers) > 1:  # Each is a state, and any other moment falls in a bin.
        column, lookup = tally.as_bins(values, tuple(numbers[:-1].tolist()))
        if len(set(names := tuple(spell_in(values.unit, x) for x in numbers.tolist()))) == len(names):
            column = replace(column, states=names)
    else:
        column, lookup = _as_few_numbers(tally, values, plain)
    absent = [word for word in values.words.values() if word not in column.states] + list(map(spell, codes))
    column = replace(column, unit=values.unit, date_order=values.date_order, missing_codes=tuple(map(spell, codes)))
    return replace(column, note=_join([column.note, _read_as_missing(absent)])), lookup, values


def missing_codes(name: str, unit: str, numbers: NDArray[np.float64], counts: NDArray[np.float64]) -> list[float]:
    """The numbers of a column, given with the cases of each, that stand for no answer. Stops if one is in doubt."""
    if unit in (DATE, TIME):
        return []
    finite = np.isfinite(numbers)
    sure, doubtful = codes_among_numbers(numbers[finite], counts[finite])
    if doubtful:
        rest, listed = np.setdiff1d(numbers[finite], sure + doubtful), ",".join(map(spell, doubtful))
        raise MbsplitError(
            f"column {name!r} runs from {rest[0]:g} to {rest[-1]:g}, but also holds {listed}, which may stand for no "
            f"answer: pass --missing {f'{name}={listed}'!r} if so, or --numeric {name!r} if it is a real value"
        )
    return sure


def _are_many(counts: NDArray[np.float64]) -> bool:
    mostly_lone = len(counts) > _HANDFUL and 2 * np.count_nonzero(counts < 1.5) > len(counts)
    return len(counts) > FEW_NUMBERS or bool(mostly_lone)


def _as_number(
    tally: _Tally, values: Values, numbers: NDArray[np.float64], counts: NDArray[np.float64], options: ReadOptions
) -> Coding:
    name = tally.cells.name
    if not values.unit and name not in options.numeric and _is_serial(name, numbers, counts):
        raise Unusable("an identifier: serial numbers")
    if options.bins is None and (endless := numbers[np.isinf(numbers)].tolist()):
        raise MbsplitError(
            f"column {name!r} holds {quote(map(spell, endless))}, which cannot be learned as a number: pass "
            f"--missing {f'{name}={spell(endless[0])}'!r}, or keep it in an outer bin with --cuts or --bins"
        )
    column, lookup = tally.as_bins(values, choose_cuts(numbers, counts, options.bins or default_bins(tally.cases)))
    return replace(column, numeric=options.bins is None), lookup


def _is_serial(name: str, numbers: NDArray[np.float64], counts: NDArray[np.float64]) -> bool:
    """Whether whole numbers label their rows: by the column's name, or by running on with few gaps or repeats."""
    if not (numbers == numbers.round()).all():
        return False
    run_on = counts.mean() < 1.05 and np.ptp(numbers) < 1.25 * len(numbers)
    return bool(IDENTIFIER_NAME.search(name) or (run_on and not TIME_NAME.search(name)))


def _as_few_numbers(tally: _Tally, values: Values, plain: Values) -> Coding:
    """Each number is a state, named as the file has it if it has a unit."""
    # Among a few numbers "None" is likelier to be an answer than the lack of one.
    answers = {at: word for at, word in values.words.items() if word.lower() == "none"}
    labels = values._replace(words=answers).labels()
    column, lookup = tally.as_states(labels, forced=True)
    written = {labels[at]: word for at, word in sorted(plain.words.items(), key=lambda item: item[1]) if at in labels}
    states = tuple(written.get(state, state) for state in column.states) if values.unit else column.states
    return replace(column, states=states, ordered=not answers), lookup


def _as_words(tally: _Tally, values: Values) -> Coding:
    labels, rows = values.labels(), defaultdict[str, float](float)
    for at, label in labels.items():
        rows[label] += tally.mass[at]
    markers = markers_among_words(rows, tally.cells.quoted)
    spelling = one_spelling_each({label: count for label, count in rows.items() if label not in markers})
    kept = {at: spelling[label] for at, label in labels.items() if label not in markers}
    column, lookup = tally.as_states(kept, natural=True)
    codes = tuple(word for word in markers if not is_marker(word))
    return replace(column, note=_join([column.note, _read_as_missing(markers)]), missing_codes=codes), lookup


def _numbers_then_text(label: str) -> tuple[float, str]:
    try:
        number = float(label) if label[-1].isdigit() or label == "-inf" else math.inf
    except ValueError:
        number = math.inf
    return number, label


def _doubts(states: list[str]) -> str:
    """What the user should check about states that are taken as they are written."""
    notes = []
    if markers := [state for state in states if is_marker(state) and "+" not in states]:
        notes.append(f"{quote(markers)} is read as a state (see --missing)")
    words = [state for state in states if not CODE.fullmatch(state)]
    if len(words) == 1 and len(states) > 2 and not markers:
        notes.append(f"{quote(words)} is read as a state among numbers (see --missing)")
    if not words and len(states) > FEW_NUMBERS and any(re.match("0[0-9]", state) for state in states):
        notes.append("numbers with leading zeros are read as codes (see --numeric)")
    return _join(notes)


def _read_as_missing(markers: Iterable[str]) -> str:
    words = sorted(set(markers))
    return f"{quote(words)} is read as missing" if words else ""


def _join(notes: list[str]) -> str:
    return "; ".join(filter(None, notes))
