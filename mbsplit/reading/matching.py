"""Coding a new column with the states that a model already has."""

import re

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mbsplit.errors import MbsplitError
from mbsplit.model.table import MISSING, Column
from mbsplit.reading.binning import bin_codes
from mbsplit.reading.cells import Cells
from mbsplit.reading.numbers import parse
from mbsplit.reading.text import quote, tidy
from mbsplit.reading.values import Interpreter, is_marker


def match_column(cells: Cells, column: Column, interpret: Interpreter) -> NDArray[np.uint8]:
    """Each row's state: the one of the same name, or else of the same number, truth value or bin."""
    code = {tidy(state): number for number, state in enumerate(column.states)}
    if not pa.types.is_float64(cells.values.type) and len(cells.values) <= len(code) + len(interpret.missing):
        texts = interpret.texts(cells.values)
        if all(text in code for text in texts if text):
            return np.array([code.get(text, MISSING) for text in texts], np.uint8).take(cells.indices)

    values = interpret(cells._replace(declared=False))
    if column.cuts is None:
        lookup, labels = np.full(len(cells.values), MISSING, np.uint8), values.labels()
    else:
        values = values.as_numbers()
        lookup, labels = bin_codes(values.numbers, column.cuts), values.words
    meanings = [_meaning(state) for state in code]
    by_meaning = {meaning: number for number, meaning in enumerate(meanings) if meanings.count(meaning) == 1}
    numeric = column.cuts is not None or all(isinstance(m, float) or is_marker(m) for m in meanings)
    present = np.bincount(cells.indices, minlength=len(lookup)) > 0
    unseen = set()
    for at, label in labels.items():
        number = code.get(label, by_meaning.get(_meaning(label)))
        if number is not None:
            lookup[at] = number
        elif present[at] and not (numeric and is_marker(label)):
            unseen.add(label)
    if unseen:
        expected = "numbers" if column.cuts is not None else quote(column.states, 8)
        raise MbsplitError(f"column {column.name!r} holds {quote(sorted(unseen))}, but the model knows only {expected}")
    return lookup.take(cells.indices)


def _meaning(label: str) -> float | str:
    """What is left of a label when another program has read it and written it again."""
    number = parse(re.sub("^0+(?=[0-9])", "", label))
    if number is not None:
        return number
    return label.lower() if label.lower() in ("true", "false") else label
