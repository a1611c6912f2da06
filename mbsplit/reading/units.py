"""Rows below the header that describe the columns, as units and a survey's questions do."""

import re
from collections.abc import Collection, Sequence

from mbsplit.reading.absent import ALWAYS_MISSING, is_marker
from mbsplit.reading.text import tidy

_MOST_ROWS = 3
_ENOUGH_BELOW = 5
_MEASUREMENT = re.compile(r"[<>≤≥]?=? ?[-+−]?[.,]?\d[\d.,'’\s]*([eE][-+]?\d+)?")


def rows_about_columns(rows: Sequence[Sequence[str]], missing: Collection[str]) -> int:
    """How many of the first `rows` to pass over, to get below the last one that is no case."""
    absent = {*ALWAYS_MISSING, *missing, *(text.rpartition("=")[2] for text in missing)}
    cells = {at: [tidy(cell) for cell in row] for at, row in enumerate(rows, 1) if any(map(str.strip, row))}
    filled, last = list(cells.values()), 0
    for index, at in enumerate(list(cells)[:_MOST_ROWS]):
        if not _is_about_columns(filled[index], filled[index + 1 :], absent):
            break
        last = at
    return last


def _is_about_columns(row: list[str], below: list[list[str]], absent: Collection[str]) -> bool:
    """Whether no cell is like those below it, and one heads numbers or three head a few recurring words."""
    above_numbers = above_words = 0
    for position, cell in enumerate(row):
        if cell in absent or (is_marker(cell) and cell != "-"):  # A dash is the unit of what has none.
            continue
        column = [other[position] for other in below if position < len(other) and other[position] not in absent]
        if _MEASUREMENT.fullmatch(cell) or cell in column:
            return False
        if len(column) >= _ENOUGH_BELOW:
            above_numbers += 4 * sum(bool(_MEASUREMENT.fullmatch(other)) for other in column) > 3 * len(column)
            above_words += 4 * len(set(column)) <= len(column)
    return above_numbers >= 1 or above_words >= 3
