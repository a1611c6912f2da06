"""Skip patterns: columns that are missing exactly when another column has certain states."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from mbsplit.model.table import MISSING, Table
from mbsplit.reading.text import quote

_LEAST_ROWS = 10  # skipped, and not skipped, for the match to be no accident
_ROWS_PER_STATE = 5  # with fewer, the states of the other column tell the rows apart by themselves
_MOST_NOTES = 10


def skip_notes(table: Table) -> tuple[str, ...]:
    """A sentence for each block of such columns, the largest first."""
    blocks: dict[bytes, list[int]] = defaultdict(list)
    for index, column in enumerate(table.columns):
        if _LEAST_ROWS <= column.missing <= table.codes.shape[1] - _LEAST_ROWS:
            blocks[np.packbits(table.codes[index] == MISSING).tobytes()].append(index)
    notes = []
    for block in sorted(blocks.values(), key=len, reverse=True):
        skipped = table.codes[block[0]] == MISSING
        if (decider := next(_deciders(table, skipped), None)) is not None:
            notes.append(_sentence(table, block, decider, skipped))
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES - 1 :] = [f"{len(notes) - _MOST_NOTES + 1} more blocks of columns are skipped in this way."]
    return tuple(notes)


def _deciders(table: Table, skipped: NDArray[np.bool_]) -> Iterator[int]:
    """The columns none of whose states occurs both in a skipped row and in another. A few rows rule out most."""
    codes, suspects = table.codes, np.arange(len(table.columns))
    for count in (4, 32):
        inside, outside = (codes[np.ix_(suspects, np.flatnonzero(rows)[:count])] for rows in (skipped, ~skipped))
        suspects = suspects[~(inside[:, :, None] == outside[:, None]).any((1, 2))]
    for suspect in suspects.tolist():
        when, otherwise = (np.bincount(codes[suspect, rows], minlength=MISSING + 1) > 0 for rows in (skipped, ~skipped))
        is_coarse = (when | otherwise).sum() * _ROWS_PER_STATE <= len(skipped)
        if is_coarse and when[:MISSING].any() and otherwise[:MISSING].any() and not (when & otherwise).any():
            yield suspect


def _sentence(table: Table, block: list[int], decider: int, skipped: NDArray[np.bool_]) -> str:
    column, codes = table.columns[decider], np.unique(table.codes[decider, skipped]).tolist()
    states = [column.states[code] for code in codes if code != MISSING]
    when = ("one of " if len(states) > 1 else "") + quote(states) + (" or missing" if MISSING in codes else "")
    are, their = ("are", "their") if len(block) > 1 else ("is", "its")
    return (
        f"{quote(table.columns[index].name for index in block)} {are} missing exactly when {quote([column.name])} is "
        f"{when}, so {their} links hold only for the other rows."
    )
