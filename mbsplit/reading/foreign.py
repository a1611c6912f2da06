"""The text files of other tools for causal discovery: CaMML's and Netica's cases, and Tetrad's covariances."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from mbsplit.errors import MbsplitError
from mbsplit.reading.cells import Cells, Source, from_arrow
from mbsplit.reading.limits import MAX_STATES, check_size
from mbsplit.reading.numbers import parse

_WORD = re.compile(r'"([^"]*)"|([^\s,]+)')


def _words(line: str) -> list[str]:
    return [quoted or bare for quoted, bare in _WORD.findall(line)]


def is_camml(head: Sequence[str]) -> bool:
    """Whether a file starts with CaMML's two counts, of variables and of cases."""
    words = [word for line in head for word in line.partition("%")[0].split()]
    return len(words) > 1 and words[0].isdecimal() and words[1].isdecimal()


def open_camml(lines: Iterable[str]) -> Source:
    """After the two counts come the names, if any, each variable's number of states, and the cases' states from 0."""
    texts = (line.partition("%")[0] for line in lines)
    heading: list[str] = []
    for text in texts:
        heading += _words(text)
        if len(heading) > 2:
            width, rows = int(heading[0]), int(heading[1])
            check_size(rows, width)
            named = not heading[2].isdecimal()
            if len(heading) >= (end := 2 + width * (1 + named)):
                break
    else:
        raise MbsplitError("it starts as CaMML's cases do, but ends before each variable has its number of states")
    names = heading[2 : 2 + width] if named else [f"X{position + 1}" for position in range(width)]
    try:
        numbers = np.fromstring(" ".join([*heading[end - width :], *texts]), np.int64, sep=" ")
    except ValueError:
        raise MbsplitError("it starts as CaMML's cases do, but not all of its cells are whole numbers") from None
    if len(numbers) != width * (rows + 1):
        raise MbsplitError(
            f"it declares {rows:,} cases of {width:,} variables, but holds {len(numbers) - width:,} cells"
        )
    sizes, cases = numbers[:width], numbers[width:].reshape(rows, width)

    def load(position: int, name: str) -> Cells:
        size, column = sizes[position], cases[:, position]
        if not 0 < size <= MAX_STATES:
            raise MbsplitError(f"{name!r} is declared to have {size:,} states, and the limit is {MAX_STATES}")
        if len(wrong := column[(column < 0) | (column >= size)]):
            raise MbsplitError(f"{name!r} is declared to have the states 0 to {size - 1}, but holds {wrong[0]}")
        return Cells(name, pa.array([str(state) for state in range(size)]), column, declared=True)

    return Source(names, rows, load)


def is_netica(head: Sequence[str]) -> bool:
    """Whether a file has the mark that Netica puts at the top of its cases."""
    return any("~->[CASE-1]->~" in line for line in head[:3])


def as_netica(source: Source) -> Source:
    """In Netica's cases the column IDnum numbers the rows, and NumCases counts them."""
    kept = [position for position, name in enumerate(source.names) if name.strip() != "IDnum"]
    names = [source.names[position].strip() for position in kept]
    counts = "NumCases" if "NumCases" in names else None
    return Source(names, source.rows, lambda position, name: source.load(kept[position], name), counts)


def is_covariance(head: Sequence[str]) -> bool:
    """Whether a file starts as Tetrad's do: a number of cases, the names, and the first row of a triangle."""
    rows = _covariance_rows(head)
    if len(rows) < 4 or len(rows[0]) != 1 or not rows[0][0].isdecimal() or len(rows[1]) < 2:
        return False
    if any(parse(word) is None for word in rows[2] + rows[3]):
        return False
    is_triangle = (len(rows[2]), len(rows[3])) == (1, 2)
    return is_triangle or (len(rows) == len(rows[1]) + 2 and rows[2][1:2] == rows[3][:1])


def open_covariance(lines: Iterable[str]) -> Source:
    """Tetrad writes the lower triangle, and also reads the whole square."""
    (size,), names, *rows = _covariance_rows(lines)
    check_size(len(names), len(names))
    if len(rows) != len(names):
        raise MbsplitError(f"the covariance matrix has {len(names):,} names and {len(rows):,} rows")
    for at, row in enumerate(rows):
        if len(row) not in (at + 1, len(names)):
            raise MbsplitError(
                f"the row of {names[at]!r} in the covariance matrix has {len(row)} numbers, not {at + 1}"
            )

    def load(position: int, name: str) -> Cells:
        cells = [row[position] if position < len(row) else rows[position][at] for at, row in enumerate(rows)]
        return from_arrow(name, [pa.array(cells, pa.string())])

    return Source(names, len(rows), load, sample_size=int(size))


def _covariance_rows(lines: Iterable[str]) -> list[list[str]]:
    lines = (line.strip() for line in lines if not line.lstrip().startswith(("//", "/covariance")))
    return [
        line.split("\t") if "\t" in line and " " in line and line[0].isalpha() else _words(line)
        for line in lines
        if line
    ]
