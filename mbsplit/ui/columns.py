"""How each column of a table was read, with its distribution."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from mbsplit.errors import MbsplitError
from mbsplit.model.table import MISSING, Table
from mbsplit.reading.options import ReadOptions
from mbsplit.reading.sources import open_table

_BARS = 28


def described(table: Table) -> list[dict[str, Any]]:
    """The variables, and then the columns that were set aside."""
    found = [_variable(table, place) for place in range(len(table.columns))]
    return found + [{"name": name, "setAside": reason} for name, reason in table.set_aside.items()]


def names_in(file: Path, options: ReadOptions) -> list[str]:
    """The file's own columns, which can often be told even when the table cannot be read."""
    with suppress(MbsplitError), open_table(file, options) as source:
        return list(source.names)
    return []


def _variable(table: Table, place: int) -> dict[str, Any]:
    column, codes = table.columns[place], table.codes[place]
    seen = codes != MISSING
    weights = None if table.weights is None else table.weights[seen]
    kind = "number" if column.numeric else "bins" if column.cuts else "ordered" if column.ordered else "categories"
    found = {"name": column.name, "kind": kind, "note": column.note, "missing": column.missing, "unit": column.unit}
    if column.numeric:
        values = table.numbers[column.name][seen]
        distinct = np.unique(values)
        low, high, step = distinct[0], distinct[-1], np.diff(distinct).min(initial=np.inf)
        # Each bar holds the same number of a rounded column's possible values, or the bars would look like a comb.
        width = step * np.ceil((high - low + step) / step / _BARS) if high - low < 1e6 * step else (high - low) / _BARS
        counts = np.bincount(np.minimum((values - low + step / 2) / width, _BARS - 1).astype(int), weights)
        found["range"] = float(low), float(high)
    else:
        counts = np.bincount(codes[seen], weights, minlength=len(column.states))
        found["states"] = column.states
    return found | {"shares": (counts / (counts.sum() or 1)).round(5).tolist()}
