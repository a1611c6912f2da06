"""The column that says which variables were set by experiment in each row."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mbsplit.errors import MbsplitError
from mbsplit.model.table import MISSING, Column
from mbsplit.reading.absent import is_marker
from mbsplit.reading.cells import Cells
from mbsplit.reading.text import suggest
from mbsplit.reading.values import Interpreter


def read_interventions(
    cells: Cells,
    interpret: Interpreter,
    known: Collection[str],
    columns: Sequence[Column],
    codes: NDArray[np.uint8],
    weights: NDArray[np.float64] | None,
) -> NDArray[np.bool_]:
    """[variable, row], from cells such as "raf;mek". A `known` column that is not a variable is passed over."""
    is_text = not pa.types.is_float64(cells.values.type)
    lists = dict(enumerate(interpret.texts(cells))) if is_text else interpret(cells).labels()
    variables = [column.name for column in columns]
    position = {name: at for at, column in enumerate(columns) for name in (column.name, *column.one_hot) if name}
    known = {*known, *position}
    targets = np.zeros((len(variables), len(cells.values)), np.bool_)
    for at in np.unique(cells.indices).tolist():
        for name in _names(lists.get(at, ""), known):
            if name not in known:
                raise MbsplitError(
                    f"column {cells.name!r} says that {name!r} was set by experiment, but that is not a column"
                    f"{suggest(name, known)}; if it means that nothing was set, pass it to --missing"
                )
            if name in position:
                targets[position[name], at] = True

    interventions = targets.take(cells.indices, axis=1)
    for name, chosen, states in zip(variables, interventions, codes, strict=True):
        unknown = chosen & (states == MISSING)
        chosen &= ~unknown
        rows = np.flatnonzero(unknown if weights is None else unknown & (weights > 0))
        if len(rows):
            raise MbsplitError(f"{name!r} was set by experiment in data row {rows[0] + 1}, but its value is missing")
    return interventions


def _names(text: str, known: Collection[str]) -> list[str]:
    """Names are parted by punctuation or by spaces, unless those belong to a column's name."""
    if text in known:
        return [text]
    for between in (r"\s*[;|]\s*", r"\s*,\s*", r"\s+"):
        if len(parts := re.split(between, text)) > 1:
            return [name for part in parts for name in _names(part, known)]
    return [text] if text and not is_marker(text) else []
