"""The columns that say how the rows were gathered: their weights, and what was set by experiment."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mbsplit.errors import MbsplitError
from mbsplit.model.table import MISSING
from mbsplit.reading.cells import Cells
from mbsplit.reading.limits import MAX_WEIGHT
from mbsplit.reading.numbers import spell
from mbsplit.reading.text import suggest
from mbsplit.reading.values import Interpreter, is_marker


def read_weights(cells: Cells, interpret: Interpreter) -> NDArray[np.float64]:
    """[row]: finite, none negative and not all zero."""
    values = interpret(cells._replace(declared=False)).as_numbers()
    weights = values.numbers[cells.indices]
    bad = np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))
    if len(bad):
        row = bad[0]
        found = values.words.get(int(cells.indices[row]), "" if np.isnan(weights[row]) else spell(weights[row]))
        raise MbsplitError(
            f"the weight in data row {row + 1} of column {cells.name!r} is {repr(found) if found else 'missing'}, "
            "but must be a number, zero or more"
        )
    if not weights.any():
        raise MbsplitError(f"every weight in column {cells.name!r} is zero")
    if (total := weights.sum()) > MAX_WEIGHT:
        raise MbsplitError(
            f"the weights in column {cells.name!r} sum to {total:.3g}, and the limit is {MAX_WEIGHT:.0e}"
        )
    return weights


def read_interventions(
    cells: Cells,
    interpret: Interpreter,
    known: Collection[str],
    variables: Sequence[str],
    codes: NDArray[np.uint8],
    weights: NDArray[np.float64] | None,
) -> NDArray[np.bool_]:
    """[variable, row], from cells such as "raf;mek". A `known` column that is not a variable is passed over."""
    is_text = not pa.types.is_float64(cells.values.type)
    lists = dict(enumerate(interpret.texts(cells.values))) if is_text else interpret(cells).labels()
    position = {name: number for number, name in enumerate(variables)}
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
