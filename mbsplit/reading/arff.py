"""Weka's ARFF files, dense or sparse. A nominal attribute keeps its declared states."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import arff
import pyarrow as pa

from mbsplit.errors import MbsplitError
from mbsplit.reading.cells import Cells, Source, from_arrow
from mbsplit.reading.decoding import find_codec, open_text
from mbsplit.reading.limits import check_size
from mbsplit.reading.options import ReadOptions

_ATTRIBUTE = r"""^(@attribute +(?:'[^']*'|"[^"]*"|\S+)) +"""
_DATE = re.compile(_ATTRIBUTE + r"date\b.*", re.IGNORECASE)
_NUMBER = re.compile(_ATTRIBUTE + r"(?:integer|real|numeric)\b.*", re.IGNORECASE)
_BLOCK_CELLS = 1 << 20


def open_arff(path: Path, options: ReadOptions) -> Source:
    """Read the file in blocks of rows, so that few cells are Python objects at once."""
    try:
        with open_text(path, find_codec(path, options)) as text:
            content = arff.load(_as_the_parser_knows(text), encode_nominal=True, return_type=arff.DENSE_GEN)
            names, kinds = zip(*content["attributes"], strict=True) if content["attributes"] else ((), ())
            types = [
                pa.int32() if isinstance(k, list) else pa.string() if k == "STRING" else pa.float64() for k in kinds
            ]
            columns: list[list[pa.Array]] = [[] for _ in names]
            rows = 0
            while block := list(islice(content["data"], _BLOCK_CELLS // (len(names) + 1) + 1)):
                rows += len(block)
                check_size(rows, len(names))
                for chunks, cells, kind in zip(columns, zip(*block, strict=True), types, strict=True):
                    chunks.append(pa.array(cells, kind))
    except UnicodeError:
        raise
    except (arff.ArffException, ValueError) as error:
        raise MbsplitError(f"it is not valid ARFF: {_explain(error)}") from error

    def load(position: int, name: str) -> Cells:
        chunks, kind = columns[position], kinds[position]
        if not isinstance(kind, list):
            return from_arrow(name, chunks)
        index = pa.concat_arrays(chunks)
        return from_arrow(name, [pa.DictionaryArray.from_arrays(index, pa.array(kind, pa.string()))], declared=True)

    return Source(list(names), rows, load)


def _as_the_parser_knows(lines: Iterable[str]) -> Iterator[str]:
    """liac-arff rejects dates, a range after a number's type, and tabs in declarations, all of which Weka allows."""
    for line in lines:
        if line.lstrip().startswith("@"):
            line = _NUMBER.sub(r"\1 numeric", _DATE.sub(r"\1 string", line.strip().replace("\t", " ")))
        yield line


def _explain(error: Exception) -> str:
    """Rows are parsed after `load` has returned, so their errors carry the line number -1."""
    return re.sub(r",? (at|in) line -1", "", str(error))
