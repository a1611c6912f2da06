"""CSV and its kin. The first rows show the separator and the header; Arrow parses the rest."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
from pyarrow import csv as arrow_csv

from mbsplit.errors import MbsplitError
from mbsplit.reading import foreign
from mbsplit.reading.cells import Source
from mbsplit.reading.decoding import find_codec, open_text
from mbsplit.reading.dialect import Dialect, find_dialect, quotes_text_only, without_trailing_separators
from mbsplit.reading.layout import HEAD_ROWS, find_header, head_size, text_source
from mbsplit.reading.limits import check_size
from mbsplit.reading.options import ReadOptions
from mbsplit.reading.text import quote

_BLOCK_BYTES = 1 << 24
_TEXT = pa.dictionary(pa.int32(), pa.string())


def open_text_file(path: Path, suffix: str, options: ReadOptions) -> Source:
    """Any file of text but ARFF. `suffix` is the file's own, before any of compression."""
    codec = find_codec(path, options)
    with open_text(path, codec) as text:
        lines = list(islice(iter(lambda: text.readline(_BLOCK_BYTES), ""), head_size(options)))
    if any(line.count("\0") > len(line) // 4 for line in lines[:1]):
        raise UnicodeError
    is_camml = suffix == ".cas" and foreign.is_camml(lines)
    if is_camml or (options.header is None and foreign.is_covariance(lines)):
        with open_text(path, codec) as text:
            return foreign.open_camml(text) if is_camml else foreign.open_covariance(text)
    source = _open_delimited(path, codec, lines, options, spaces=suffix not in (".csv", ".tsv"))
    return foreign.as_netica(source) if suffix == ".cas" or foreign.is_netica(lines) else source


def _open_delimited(path: Path, codec: str, lines: list[str], options: ReadOptions, spaces: bool) -> Source:
    """Read every cell as text. `lines` are the first few."""
    comments = next((at for at, line in enumerate(lines) if line.strip() and not line.startswith("//")), 0)
    lines = ["\n"] * comments + lines[comments:]
    dialect = find_dialect(lines, options.separator, spaces or options.separator == " ")
    head = dialect.rows(lines)
    names, above = find_header([row for row, _ in head], options)
    skipped = head[above - 1][1] if above else 0
    body = lines[skipped:]
    if not any(line.strip() for line in body) and len(lines) < head_size(options):
        return text_source(names, [[]] * len(names), options)
    widths = {len(row) for row, _ in head[above:-1] or head[above:] if any(row)}
    if len(widths) > 1 and not dialect.mend:
        while len(names) > min(widths) and not names[-1].strip():
            names.pop()
        dialect = without_trailing_separators(dialect, len(names))
    separator, quoted = dialect.separator, quotes_text_only(body, dialect.separator)
    with _as_utf8(path, codec, dialect, len(names)) as utf8:
        columns = _read_columns(utf8, separator, skipped, len(names), quoted)
    last = next((block[-1].as_py() or "" for block in reversed(columns[-1]) if len(block)), "")
    if separator in last.partition("\n")[2]:
        raise MbsplitError(f"a quotation mark before {quote([last])} is never closed")
    return text_source(names, columns, options, quoted)


@contextmanager
def _as_utf8(path: Path, codec: str, dialect: Dialect, width: int) -> Iterator[Path]:
    """The file, or a mended copy in UTF-8, once a quick pass has shown that it decodes and is within the limits.

    Arrow can decode too, but calls Python from its own threads to do so, and after an error those hang the exit.
    """
    with ExitStack() as stack:
        copy = None
        if codec != "utf-8-sig" or dialect.mend:
            copy = Path(stack.enter_context(TemporaryDirectory())) / "table"
        with open_text(path, codec) as text, open(copy or os.devnull, "w", encoding="utf-8", newline="") as out:
            lines = 0
            while (
                block := "".join(map(dialect.mend, text.readlines(_BLOCK_BYTES)))
                if dialect.mend
                else text.read(_BLOCK_BYTES)
            ):
                lines += block.count("\n") or block.count("\r")
                check_size(lines - HEAD_ROWS, width)
                if copy:
                    out.write(block)
        yield copy or path


def _read_columns(path: Path, separator: str, skipped: int, width: int, quoted: bool) -> list[list[pa.Array]]:
    """Stream the file, keeping only each block's distinct values and indices. If text is `quoted`, NA is null."""
    ragged: list[arrow_csv.InvalidRow] = []

    def skip_if_blank(row: arrow_csv.InvalidRow) -> str:
        if row.text.replace(separator, "").strip():
            ragged.append(row)
        return "error" if ragged else "skip"

    keys = [str(position) for position in range(width)]
    reading = arrow_csv.ReadOptions(use_threads=False, block_size=_BLOCK_BYTES, skip_rows=skipped, column_names=keys)
    parsing = arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=True, invalid_row_handler=skip_if_blank)
    converting = arrow_csv.ConvertOptions(
        column_types=dict.fromkeys(keys, _TEXT),
        null_values=["NA"],
        strings_can_be_null=quoted,
        quoted_strings_can_be_null=False,
    )
    blocks: list[pa.RecordBatch] = []
    try:
        with arrow_csv.open_csv(path, reading, parsing, converting) as reader:
            for block in reader:
                if blocks:
                    blocks[-1] = pa.record_batch([_narrow(column) for column in blocks[-1].columns], keys)
                blocks.append(block)
    except pa.ArrowInvalid:
        if ragged:
            row = ragged[0]
            raise MbsplitError(
                f"the row {quote([row.text])} has {row.actual_columns} cells parted by {separator!r}, but the header "
                f"has {width}: mend the row, or pass --separator or --header"
            ) from None
        raise
    return [[block.column(position) for block in blocks] for position in range(width)]


def _narrow(column: pa.DictionaryArray) -> pa.DictionaryArray:
    return column.cast(pa.dictionary(pa.uint8(), pa.string())) if len(column.dictionary) < 256 else column
