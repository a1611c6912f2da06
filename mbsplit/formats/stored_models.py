"""How a `.mbsplit` file holds its variables: a JSON record for each, and a row of flat arrays in Parquet."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mbsplit.errors import MbsplitError
from mbsplit.formats.checks import numbers, table_shape
from mbsplit.model.network import Variable
from mbsplit_learners.local.fitted import Fitted, Kind, Scale

KindName = Literal["table", "tree", "logit", "ordinal", "noisy_or", "noisy_and", "regression"]
_KIND_NAMES = {Kind[name.upper()]: name for name in get_args(KindName)}
_OF_MODEL = ("table", "tree", "effects", "intercepts", "response", "noise", "support")
_OF_SCALE = ("knots", "scores", "cuts")


@dataclass
class StoredVariable:
    name: str
    states: tuple[str, ...]
    parents: tuple[str, ...]
    latent: bool
    cuts: tuple[float, ...] | None
    # Version 1 lacks the rest, and has only the `table` array.
    kind: KindName = "table"
    ordered: bool = False
    trait: tuple[float, ...] | None = None
    accuracy: float | None = None
    """Only a number has one."""
    closed: tuple[bool, bool] = (False, False)


def stored_variable(variable: Variable) -> StoredVariable:
    kind, scale = _KIND_NAMES[variable.model.kind], variable.scale
    stored = StoredVariable(variable.name, variable.states, variable.parents, variable.latent, variable.cuts, kind)
    stored = replace(stored, ordered=variable.ordered, trait=variable.trait)
    return stored if scale is None else replace(stored, accuracy=float(scale.accuracy), closed=scale.closed)


def stored_arrays(variables: Sequence[Variable]) -> dict[str, pa.Array]:
    columns = {}
    for field in (*_OF_MODEL, *_OF_SCALE):
        owners = [each.model if field in _OF_MODEL else each.scale for each in variables]
        parts = [getattr(owner, field, ()) for owner in owners]
        flat = [np.concatenate([[], *each], axis=None) if field == "effects" else np.ravel(each) for each in parts]
        columns[field] = pa.array(flat, pa.large_list(pa.int64() if field == "tree" else pa.float64()))
    return columns


def variables_of(stored: Sequence[StoredVariable], table: pa.Table) -> list[Variable]:
    """The arrays in their shapes. Their contents are still to be checked."""
    rows: list[dict[str, NDArray]] = [{} for _ in stored]
    for field in (*_OF_MODEL, *_OF_SCALE):
        lists = table[field].to_numpy() if field in table.column_names else [()] * len(stored)
        for row, cells in zip(rows, lists, strict=True):
            row[field] = np.array(cells, np.int64 if field == "tree" else np.float64).ravel()
    states = {each.name: each.states for each in stored}
    points = {
        each.name: len(each.states if each.accuracy is None else row["knots"])
        for each, row in zip(stored, rows, strict=True)
    }
    return [
        Variable(
            *(each.name, each.states, each.parents, None, each.latent, each.cuts),
            model=_model(each, row, states, points),
            scale=None
            if each.accuracy is None
            else Scale(row["knots"], each.accuracy, row["scores"], row["cuts"], each.closed),
            ordered=each.ordered,
            trait=each.trait,
        )
        for each, row in zip(stored, rows, strict=True)
    ]


def _model(
    own: StoredVariable, row: dict[str, NDArray], states: dict[str, tuple[str, ...]], points: dict[str, int]
) -> Fitted:
    kind, table, support = Kind[own.kind.upper()], row["table"], row["support"]
    if undeclared := set(own.parents) - states.keys():
        raise MbsplitError(f"the model of {own.name!r} names {min(undeclared)!r}, which is not declared")
    if kind in (Kind.TABLE, Kind.TREE):
        shape = table_shape(own.name, own.parents, states) if kind == Kind.TABLE else None
        table = numbers(own.name, table, shape) if shape else table.reshape(-1, len(own.states))
        return Fitted(kind, table, row["tree"], support=support.reshape(table.shape[:-1]) if support.size else support)
    sizes = [points[parent] for parent in own.parents]
    stacked = row["effects"].reshape(sum(sizes), len(own.states) - 1 if kind == Kind.LOGIT else 1)
    effects = tuple(np.split(stacked, np.cumsum(sizes, dtype=np.int64))[:-1])
    return Fitted(kind, effects=effects, intercepts=row["intercepts"], response=row["response"], noise=row["noise"])
