"""Opening whatever the user gave as a table, and checking its size and its column names."""

import csv
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa

from mbsplit.errors import MbsplitError
from mbsplit.model.table import Data
from mbsplit.reading.cells import Cells, Source, Unusable
from mbsplit.reading.limits import check_size
from mbsplit.reading.options import ReadOptions
from mbsplit.reading.text import quote, suggest, tidy

_COMPRESSED = (".gz", ".bz2", ".zst", ".lz4")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_STATISTICAL = (".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".xpt")
_ARCHIVES = (".zip", ".npz", ".xz", ".7z", ".tar", ".tgz")


class Columns:
    """An open table's columns, by name."""

    def __init__(self, source: Source) -> None:
        check_size(source.rows, len(source.names))
        if not source.rows:
            raise MbsplitError("the table has no rows")
        self.rows = source.rows
        self.row_labels = False
        """Whether the first column had no name and a different value in each row, as pandas and R write."""
        self.counts, self.sample_size = source.counts, source.sample_size
        self._source = source
        self._positions: dict[str, int] = {}
        for position, name in enumerate(map(tidy, source.names)):
            if not name:
                self._pass_over_nameless(position)
            elif (first := self._positions.setdefault(name, position)) != position:
                raise MbsplitError(f"columns {first + 1} and {position + 1} are both named {name!r}")
        self.names = self._positions.keys()

    def __getitem__(self, name: str) -> Cells:
        return self._source.load(self._positions[name], name)

    def column_and_code(self, text: str) -> tuple[str | None, str]:
        """What a text given to --missing says: ("score", "99") for "score=99", and (None, "99") for any column."""
        for name, _, code in (text.partition("="), text.rpartition("=")):
            if code and "=" in text and tidy(name) in self.names:
                return tidy(name), tidy(code)
        return None, text

    def check_for_learning(self, options: ReadOptions) -> None:
        """Refuse a table that is too small to learn from, or that lacks a column which an option names."""
        if len(self.names) < (1 if options.lags else 2):
            hint = (
                " (if it has more, pass --separator)" if any(" " in name or ":" in name for name in self.names) else ""
            )
            found = f"only the column {quote(self.names)}" if self.names else "no named column"
            raise MbsplitError(f"the table has {found}, and learning needs two or more{hint}")
        if self.rows < 2:
            raise MbsplitError("the table has only one row")
        for_all = [text for text in options.missing if self.column_and_code(text)[0] is None]
        mistyped = [("missing", named[1]) for text in for_all if (named := re.fullmatch(r"(.*\w)=.+", text))]
        for option, name in options.named_columns() + mistyped:
            if name not in self.names:
                raise MbsplitError(f"--{option} names {name!r}, which is not a column{suggest(name, self.names)}")

    def _pass_over_nameless(self, position: int) -> None:
        cells = self._source.load(position, "")
        used = np.unique(cells.indices)
        if len(used) < 4 and not any(str(cells.values[value].as_py() or "").strip() for value in used):
            return
        if position > 0 or len(used) < max(self.rows, 3):
            raise MbsplitError(f"column {position + 1} has no name: name it, or give the row of names with --header")
        self.row_labels = True


@contextmanager
def open_table(data: Data, options: ReadOptions) -> Iterator[Columns]:
    """The columns of `data`. Whatever goes wrong inside the block is an error that names the file."""
    where = f"{os.fspath(data)}: " if isinstance(data, str | os.PathLike) else ""
    try:
        yield Columns(_open(data, options))
    except UnicodeError as error:
        raise MbsplitError(
            f"{where}it is not {options.encoding or 'UTF-8, UTF-16 or cp1252'} text: name its encoding with --encoding"
        ) from error
    except (MbsplitError, Unusable, OSError, csv.Error, pa.ArrowException) as error:
        cause = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else str(error)
        raise MbsplitError(where + " ".join(cause.splitlines())) from error


def _open(data: Data, options: ReadOptions) -> Source:
    if isinstance(data, str | os.PathLike):
        return _open_file(Path(data).expanduser(), options)
    from mbsplit.reading.typed import open_array, open_arrow, open_frame

    if "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame):
        return open_frame(data)
    if isinstance(data, np.ndarray):
        return open_array(data)
    if hasattr(data, "__arrow_c_stream__"):
        return open_arrow(pa.table(data))
    raise MbsplitError(
        f"the data must be a path, a DataFrame, a NumPy array or an Arrow table, not {type(data).__name__}"
    )


def _open_file(path: Path, options: ReadOptions) -> Source:
    size = path.stat().st_size
    if path.is_dir():
        from mbsplit.reading.typed import open_parquet_folder

        return open_parquet_folder(path)
    if not path.is_file():
        raise MbsplitError("it is not a regular file")
    if not size:
        raise MbsplitError("the file is empty")
    suffix = (path.with_suffix("") if path.suffix in _COMPRESSED else path).suffix.lower()
    if suffix in _ARCHIVES:
        raise MbsplitError(f"unpack it first: of compressed files, only {', '.join(_COMPRESSED)} are read")
    if suffix in (".parquet", ".pq"):
        from mbsplit.reading.typed import open_parquet

        return open_parquet(path)
    if suffix in _WORKBOOKS:
        from mbsplit.reading.excel import open_excel

        return open_excel(path, options)
    if suffix == ".arff":
        from mbsplit.reading.arff import open_arff

        return open_arff(path, options)
    if path.suffix.lower() in _STATISTICAL:
        from mbsplit.reading.statistical import open_statistical

        return open_statistical(path, options)
    if suffix == ".npy":
        from mbsplit.reading.typed import open_array

        try:
            return open_array(np.load(path, mmap_mode="r", allow_pickle=False))
        except (ValueError, EOFError) as error:
            raise MbsplitError("it is not a NumPy array of numbers or text") from error
    from mbsplit.reading.delimited import open_text_file

    return open_text_file(path, suffix, options)
