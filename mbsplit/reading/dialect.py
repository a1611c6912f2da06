"""How a text file parts its cells, as its first lines show."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

_QUOTED_OR_GAP = re.compile(r'("[^"]*")|[ \t]+')
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_MOST_LINES_OF_TITLE = 3


class Dialect(NamedTuple):
    """Once each line is mended, one character parts its cells."""

    separator: str
    mend: Callable[[str], str] | None = None

    def rows(self, lines: Sequence[str]) -> list[tuple[list[str], int]]:
        """The rows of some lines, each with the number of lines up to its end."""
        reader = csv.reader(map(self.mend, lines) if self.mend else lines, delimiter=self.separator)
        return [(row, reader.line_num) for row in reader]


def find_dialect(lines: Sequence[str], given: str | None, spaces: bool) -> Dialect:
    """The dialect that cuts the most lines into the same number of cells. `spaces` allows one space to part them."""
    lines = [line for line in lines if line.strip()]
    if given not in (None, " "):
        return Dialect(given or "")
    marks = [Dialect(mark) for mark in "\t;,|" if not given and any(mark in line for line in lines)]
    best = max(marks, key=lambda dialect: _fit(dialect, lines), default=Dialect(given or ","))
    lined_up = any(re.search("^ |  |\t ", _QUOTED.sub("x", line).rstrip()) for line in lines)
    gaps = [Dialect(" ", _close_gaps)] * lined_up + [Dialect(" ")] * spaces
    widest = max(gaps, key=lambda dialect: _fit(dialect, lines)[0], default=best)
    needed = max(_fit(best, lines)[0] + bool(marks), len(lines) - _MOST_LINES_OF_TITLE, len(lines) // 2 + 1)
    return widest if _fit(widest, lines)[0] >= needed else best


def _fit(dialect: Dialect, lines: Sequence[str]) -> tuple[int, int]:
    """How many lines have the commonest number of cells, and that number. A header may have one more or fewer."""
    try:
        widths = [len(row) for row, _ in dialect.rows(lines)]
    except csv.Error:  # a long row, left whole, is too large for a cell
        return 0, 0
    rows, width = max(((rows, width) for width, rows in Counter(widths).items() if width > 1), default=(0, 0))
    return rows + (rows > 0 and widths[0] > 1 and abs(widths[0] - width) == 1), width


def _close_gaps(line: str) -> str:
    return _QUOTED_OR_GAP.sub(lambda found: found[1] or " ", line.strip()) + "\n"


def without_trailing_separators(dialect: Dialect, width: int) -> Dialect:
    """For a file in which only some rows go on past their `width` cells, with separators and nothing else."""

    def mend(line: str) -> str:
        text = line.rstrip("\r\n")
        spare = _QUOTED.sub("", text).count(dialect.separator) + 1 - width
        return text[:-spare] + "\n" if spare > 0 and text.endswith(dialect.separator * spare) else line

    return dialect._replace(mend=mend)


def quotes_text_only(lines: Sequence[str], separator: str) -> bool:
    """Whether rows of cases put quotation marks round text and not round numbers, as R does.

    In such a file NA is missing and "NA" is text. Marks that a cell needs, for a comma within it, show nothing.
    """
    text = "".join(lines)
    quoted = [found[1:-1] for found in _QUOTED.findall(text)]
    if not any(re.fullmatch(r"[^\W\d]+", cell) for cell in quoted):
        return False
    bare = _QUOTED.sub("", text).replace(separator, " ").split()
    if bare:
        only_na_is_quoted = {cell for cell in quoted if cell.isalpha()} == {"NA"}  # as readr writes
        return only_na_is_quoted or {word for word in bare if word.isalpha()} <= {"NA", "NaN", "Inf", "TRUE", "FALSE"}
    after_row_labels = re.sub(r'(?m)^"\d+"', "", text)
    return not re.search(r'"-?[\d.]+"', after_row_labels)
