"""Where the table is among the rows of a text file or a sheet: below any title, between any blank rows."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from mbsplit.errors import MbsplitError
from mbsplit.reading.cells import Cells, Source, from_arrow
from mbsplit.reading.options import ReadOptions
from mbsplit.reading.text import quote, tidy
from mbsplit.reading.units import rows_about_columns

HEAD_ROWS = 50
"""How many rows are enough to show a file's layout."""

_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+")
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)


def head_size(options: ReadOptions) -> int:
    """How many of the first rows `find_header` needs."""
    return HEAD_ROWS + (options.header or 0) + (options.skip or 0)


def find_header(head: Sequence[Sequence[str]], options: ReadOptions) -> tuple[list[str], int]:
    """The column names, and how many of the first rows, `head`, come before the data."""
    names, above = _find_names(head, options.header)
    if above:
        names = _fit_to_rows(names, [row for row in head[above:-1] or head[above:] if any(row)])
    if options.skip is None and any(
        cell.startswith('{"ImportId"') for row in head[above + 1 : above + 2] for cell in row
    ):
        return names, above + 2  # Qualtrics writes each question, and then its own code for it, below the names.
    if options.skip is None and above and (notes := rows_about_columns(head[above:], options.missing)):
        raise MbsplitError(
            f"row {above + notes} ({quote(filter(None, map(tidy, head[above + notes - 1])))}) looks like units or "
            f"labels, not a case: pass --skip {notes} to start below it, or --skip 0 if it is a case"
        )
    return names, min(above + (options.skip or 0), len(head))


def _fit_to_rows(names: list[str], rows: Sequence[Sequence[str]]) -> list[str]:
    """A name, perhaps empty, for each cell of rows that are all of one length."""
    widths = set(map(len, rows))
    if numpy_mark := re.fullmatch(r"# (\S+)", names[0]):
        names = [numpy_mark[1], *names[1:]]
    if len(widths) != 1:
        return names
    (width,) = widths
    if len(names) == width + 1 and names[0] == "#" and names[-1].strip():
        return names[1:]
    if len(names) > width:
        return names if "".join(names[width:]).strip() else names[:width]
    if not any(cell.strip() for row in rows for cell in row[len(names) :]):
        return names + [""] * (width - len(names))
    if len(names) == width - 1 and len({row[0] for row in rows}) == len(rows) > 2:
        return ["", *names]  # R's write.table gives no name to its row labels.
    return names


def _find_names(head: Sequence[Sequence[str]], header: int | None) -> tuple[list[str], int]:
    filled = [{position for position, cell in enumerate(row) if cell.strip()} for row in head]
    if not any(filled):
        raise MbsplitError("the table is empty")
    if header == 0:
        first = next(row for row, cells in zip(head, filled, strict=True) if cells)
        return [f"X{position + 1}" for position in range(len(first))], 0
    if header is not None:
        if header > len(head) or not filled[header - 1]:
            raise MbsplitError(f"--header is {header}, but that row is empty")
        return list(head[header - 1]), header

    # A title fills at most half of the columns. A header may leave the corner above row labels empty.
    width = max(map(len, filled))
    row = next(row for row, cells in enumerate(filled) if 2 * len(cells) > width or (width, cells) == (2, {1}))
    names = [tidy(name) for name in head[row]]
    if _looks_like_data(names, head[row + 1 :], below_title=any(filled[:row])):
        raise MbsplitError(
            f"row {row + 1} ({quote(names)}) looks like data, not column names: "
            "give the row of names with --header, or --header 0 if there is none"
        )
    return names, row + 1


def _looks_like_data(names: list[str], below: Sequence[Sequence[str]], below_title: bool) -> bool:
    """Whether most names are numbers or come again in their column. Columns named 0, 1, 2... are allowed."""
    named = [(position, name) for position, name in enumerate(names) if name]
    if not below_title and any(all(name == str(i) for i, (_, name) in enumerate(named, first)) for first in (0, 1)):
        return False
    alike = sum(
        bool(_NUMBER.fullmatch(name)) or any(row[position].strip() == name for row in below if position < len(row))
        for position, name in named
    )
    return 2 * alike > len(named)


def text_source(
    names: list[str], columns: Sequence[Sequence[pa.Array]], options: ReadOptions, quoted: bool = False
) -> Source:
    """The columns of text below a header, each in chunks, less the rows that are blank from end to end."""
    blank = np.ones(sum(map(len, columns[0])), np.bool_)
    repeat = blank & (options.header is None and len(names) > 1 and not all(map(str.isdecimal, names)))
    for name, column in zip(names, columns, strict=True):
        if not (blank.any() or repeat.any()):
            break
        cells = from_arrow(name, column)
        texts = np.array(["NA" if text is None else text.strip() for text in cells.values.to_pylist()], object)
        blank &= (texts == "")[cells.indices]
        repeat &= (texts == name.strip())[cells.indices]
    if repeat.any():
        raise MbsplitError(
            f"data row {repeat.argmax() + 1} repeats the column names: delete it, or pass --header if it is a case"
        )
    kept = np.flatnonzero(~blank) if blank.any() else None

    def load(position: int, name: str) -> Cells:
        cells = from_arrow(name, columns[position])._replace(quoted=quoted)
        return cells if kept is None else cells._replace(indices=cells.indices[kept])

    rows = len(blank) - int(blank.sum())
    if rows and tidy(names[0]) not in options.categorical:
        last = len(blank) - 1 if kept is None else int(kept[-1])
        alone = len(names) > 2 and not any(_cell(column, last).strip() for column in columns[1:])
        _refuse_footer(load(0, tidy(names[0])), alone)
    return Source(names, rows, load)


def _cell(chunks: Sequence[pa.Array], row: int) -> str:
    for chunk in chunks:
        if row < len(chunk):
            break
        row -= len(chunk)
    return str(chunk[row].as_py())


def _refuse_footer(first: Cells, alone: bool) -> None:
    """Totals, or a note: some words `alone` in the last row, below a column that does not name its rows."""
    last = first.indices[-1]
    label = (first.values[last].as_py() or "").strip()
    note = alone and " " in label and 2 * len(first.values) < len(first.indices)
    if (note or _TOTAL.fullmatch(label)) and len(first.indices) > 2 and np.count_nonzero(first.indices == last) == 1:
        raise MbsplitError(
            f"the last row starts with {quote([label])}: delete it if it is a note or a total, "
            f"or pass --categorical {first.name!r} if it is a case"
        )
