"""The same question of many rows. Absent variables and unknown cells are summed out.

A network of tables is eliminated exactly, and any other goes to `beams`.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mbsplit.errors import MbsplitError
from mbsplit.inference import beams
from mbsplit.inference.cells import Cells
from mbsplit.model.network import Network
from mbsplit.model.table import MISSING

if TYPE_CHECKING:
    from mbsplit.inference.elimination import FlatNetwork

_CHUNK_CELLS = 2**21
_MAX_THREADS = 8


def log_likelihood(network: Network, cells: Cells) -> NDArray[np.float64]:
    """[row]: ln P(row), which is −inf for a row that cannot happen. A number counts by its density."""
    count, names = _checked_length(network, cells), network.ancestors(cells)
    if all(network[name].is_table for name in names):
        return _log_probabilities(network, names, cells, count, None)[:, 0]
    return beams.log_likelihood(network, names, cells)


def posterior(network: Network, cells: Cells, target: str) -> NDArray[np.float64]:
    """[row, state or bin]: P(target | the row's other cells), or NaN where those that bear on it cannot happen."""
    return forecast(network, cells, target).probabilities


def forecast(network: Network, cells: Cells, target: str) -> beams.Forecast:
    """The posterior, with a number's mean and interval."""
    count, names = _checked_length(network, cells), network.ancestors([*cells, target])
    if all(network[name].is_table for name in names):
        return beams.of_states(network[target], np.exp(_log_probabilities(network, names, cells, count, target)))
    return beams.forecast(network, names, cells, target)


def _log_probabilities(
    network: Network, names: list[str], codes: Cells, count: int, target: str | None
) -> NDArray[np.float64]:
    from mbsplit.inference import elimination

    tables, number = _flatten(network, names), elimination.NONE if target is None else names.index(target)
    out = np.empty((count, 1 if target is None else len(network[target].states)))
    step = max(_CHUNK_CELLS // len(names), 1)

    def fill(start: int) -> None:
        columns = np.full((len(names), min(step, count - start)), MISSING, np.uint8)
        for column, name in zip(columns, names, strict=True):
            if name in codes and name != target:
                column[:] = codes[name][start : start + step]
        rows, copies = np.unique(np.ascontiguousarray(columns.T).view(f"V{len(names)}").ravel(), return_inverse=True)
        found, cells = np.empty((len(rows), out.shape[1])), rows.view(np.uint8).reshape(len(rows), -1)
        elimination.log_probabilities(tables, elimination.workspace(tables), cells, number, found)
        out[start : start + step] = found[copies]

    try:
        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as pool:
            list(pool.map(fill, range(0, count, step)))
    except elimination.TooLargeError:
        raise MbsplitError(
            f"summing out what a row leaves unknown needs more than {elimination.MAX_CELLS:.1e} cells: "
            "give more of the model's columns, or leave out the rows that are mostly empty"
        ) from None
    return out


def _checked_length(network: Network, codes: Cells) -> int:
    """The kernel checks no bounds, so every code is checked here."""
    if len(lengths := {len(column) for column in codes.values()}) != 1:
        raise MbsplitError("there must be at least one column, and all must have the same length")
    for name, column in codes.items():
        size = len(network.find(name).states)
        if size > MISSING:
            raise MbsplitError(f"{name!r} has {size} states, and a column can have at most {MISSING}")
        if network[name].scale is not None:
            if column.dtype != np.float64:
                raise MbsplitError(f"{name!r} is a number, so its cells must be float64, with NaN for missing")
        elif column.dtype != np.uint8 or ((column >= size) & (column != MISSING)).any():
            raise MbsplitError(f"the codes of {name!r} must be uint8, and below {size} or {MISSING} for missing")
    return lengths.pop()


def _flatten(network: Network, names: Sequence[str]) -> FlatNetwork:
    from mbsplit.inference.elimination import FlatNetwork

    number = {name: i for i, name in enumerate(names)}
    variables = [network[name] for name in names]
    widths = [variable.table.ndim for variable in variables]
    members = np.array([number[member] for v in variables for member in (*v.parents, v.name)])
    with np.errstate(divide="ignore"):
        logs = np.log(np.concatenate([variable.table.ravel() for variable in variables], dtype=np.float64))
    return FlatNetwork(
        sizes=np.array([len(variable.states) for variable in variables]),
        family_starts=np.cumsum([0, *widths]),
        members=members,
        strides=np.concatenate([v.table.size // np.cumprod(v.table.shape) for v in variables]),
        mention_starts=np.cumsum([0, *np.bincount(members)]),
        mentions=np.repeat(np.arange(len(names)), widths)[np.argsort(members, kind="stable")],
        offsets=np.cumsum([0, *(variable.table.size for variable in variables)]),
        logs=logs,
    )
