"""Choosing a column's states from its values: as they are, in bins, or not at all."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from mbsplit.errors import MbsplitError
from mbsplit.model.table import MISSING, Column
from mbsplit.reading.binning import bin_codes, bin_names, choose_cuts, default_bins
from mbsplit.reading.cells import Cells, Unusable
from mbsplit.reading.limits import MAX_STATES
from mbsplit.reading.options import ReadOptions
from mbsplit.reading.text import quote
from mbsplit.reading.values import CODE, Values, is_marker

FEW_NUMBERS = 16
"""So many different numbers are codes or a scale, and each is a state, unless most occur only once."""

_HANDFUL = 6
_IDENTIFIER_NAME = re.compile(r"(?i:(^|[\W_])id)$|[a-z]I[Dd]$")

Coding = tuple[Column, NDArray[np.uint8]]
"""A variable, and the state of each of the column's values."""


def encode_column(
    cells: Cells, values: Values, weights: NDArray[np.float64] | None, options: ReadOptions
) -> tuple[Column, NDArray[np.uint8]]:
    """The variable that a column is, and each row's state. Raises `Unusable` if it is none."""
    mass = np.bincount(cells.indices, weights, len(cells.values)).astype(np.float64)
    # Weights that sum to less than the rows, as shares do, do not make the table smaller.
    cases = len(cells.indices) if weights is None else max(float(mass.sum()), float(np.count_nonzero(weights)))
    if cells.name in options.cuts:
        column, lookup = _as_bins(cells.name, values.as_numbers(), mass, options.cuts[cells.name])
    elif cells.declared or cells.name in options.categorical:
        column, lookup = _as_states(cells, values.labels(), mass, cases, forced=cells.name in options.categorical)
    else:
        column, lookup = _as_it_seems(cells, values, mass, cases, options.bins)
    codes = lookup.take(cells.indices)
    missing = int(np.count_nonzero(codes == MISSING))
    if values.decimal == "," and not options.decimal:
        column = replace(column, note=_join([column.note, "commas are read as decimal marks"]))
    return replace(column, missing=missing) if missing else column, codes


def _as_it_seems(cells: Cells, values: Values, mass: NDArray[np.float64], cases: float, bins: int | None) -> Coding:
    if len(values.words) == len(mass):
        return _as_states(cells, values.words, mass, cases)
    seen = ~np.isnan(values.numbers) & (mass > 0)
    numbers, position = np.unique(values.numbers[seen], return_inverse=True)
    strays = values.strays()
    counts = np.bincount(position, mass[seen]) * (cases / mass.sum())
    mostly_lone = len(numbers) > _HANDFUL and 2 * np.count_nonzero(counts < 1.5) > len(numbers)
    many = len(numbers) > FEW_NUMBERS or mostly_lone

    if many and not strays:
        if _is_serial(cells.name, numbers, counts):
            raise Unusable("an identifier: serial numbers")
        cuts = choose_cuts(numbers, counts, bins or default_bins(cases))
        column, lookup = _as_bins(cells.name, values, mass, cuts)
        return replace(column, numeric=bins is None and bool(np.isfinite(numbers).all())), lookup
    if many and len(strays) <= _HANDFUL and not all(map(CODE.fullmatch, strays)):
        raise MbsplitError(
            f"column {cells.name!r} holds numbers, but also {quote(strays)}: mend that, or pass it to --missing, "
            "or pass the column to --categorical or --ignore"
        )
    if strays or not len(numbers):
        return _as_states(cells, values.labels(), mass, cases)
    # Among a few numbers "None" is likelier to be an answer than the lack of one.
    answers = {at: word for at, word in values.words.items() if word.lower() == "none"}
    column, lookup = _as_states(cells, values._replace(words=answers).labels(), mass, cases, forced=True)
    column = replace(column, ordered=not answers)
    markers = [word for at, word in values.words.items() if at not in answers]
    return replace(column, note=_join([column.note, _read_as_missing(markers)])) if markers else column, lookup


def _is_serial(name: str, numbers: NDArray[np.float64], counts: NDArray[np.float64]) -> bool:
    """Whether whole numbers label their rows: by the column's name, or by running on with few gaps or repeats."""
    if not (numbers == numbers.round()).all():
        return False
    return bool(_IDENTIFIER_NAME.search(name) or (counts.mean() < 1.05 and np.ptp(numbers) < 1.25 * len(numbers)))


def _as_bins(name: str, values: Values, mass: NDArray[np.float64], cuts: tuple[float, ...]) -> Coding:
    if strays := values.strays():
        raise MbsplitError(f"--cuts cannot bin column {name!r}, which holds {quote(strays)}")
    lookup = bin_codes(values.numbers, cuts)
    used = np.flatnonzero(np.bincount(lookup, mass, MISSING + 1)[:MISSING])
    if not len(used):
        raise Unusable("no values")
    if len(used) == 1:
        raise Unusable(f"constant: every value is {bin_names(cuts)[used[0]]}")
    return Column(name, bin_names(cuts), cuts, note=_read_as_missing(values.words.values()), ordered=True), lookup


def _as_states(
    cells: Cells, labels: dict[int, str], mass: NDArray[np.float64], cases: float, forced: bool = False
) -> Coding:
    """Each label is a state; `forced` rules out that the column is an identifier."""
    present = mass.tolist()
    seen = {label for at, label in labels.items() if present[at]}
    if len(seen) < 2:
        raise Unusable(f"constant: every value is {quote(seen)}" if seen else "no values")
    if len(seen) > MAX_STATES and forced:
        raise MbsplitError(f"column {cells.name!r} has {len(seen):,} states, and the limit is {MAX_STATES}")
    if len(seen) > MAX_STATES:
        raise Unusable(f"an identifier or free text: {len(seen):,} different values, over the limit of {MAX_STATES}")
    if not forced and len(seen) >= 10 and len(seen) >= (cases if len(seen) <= FEW_NUMBERS else cases / 2):
        raise Unusable(f"an identifier or free text: {len(seen)} different values in {cases:,.0f} rows")

    if cells.declared:
        states = list(dict.fromkeys(labels[at] for at in sorted(labels)))
        states = states if len(states) <= MAX_STATES else [state for state in states if state in seen]
    else:
        states = sorted(seen, key=_numbers_then_text)
    code = {state: number for number, state in enumerate(states)}
    lookup = np.array([code.get(labels.get(at, ""), MISSING) for at in range(len(mass))], np.uint8)
    return Column(cells.name, tuple(states), note=_doubts(states)), lookup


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
    keys = [normalize("NFKC", state).casefold().rstrip(".") for state in states]
    if len(set(keys)) < len(keys):
        alike = Counter(keys)
        notes.append(f"{quote(s for s, key in zip(states, keys, strict=True) if alike[key] > 1)} are different states")
    words = [state for state in states if not CODE.fullmatch(state)]
    if len(words) == 1 and len(states) > 2 and not markers:
        notes.append(f"{quote(words)} is read as a state among numbers (see --missing)")
    if not words and len(states) > FEW_NUMBERS and any(re.match("0[0-9]", state) for state in states):
        notes.append("numbers with leading zeros are read as codes (see --cuts)")
    return _join(notes)


def _read_as_missing(markers: Iterable[str]) -> str:
    words = sorted(set(markers))
    return f"{quote(words)} is read as missing" if words else ""


def _join(notes: list[str]) -> str:
    return "; ".join(filter(None, notes))
