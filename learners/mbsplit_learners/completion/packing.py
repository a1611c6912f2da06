"""A network as the few flat arrays that the kernels read. A field that names an array says where it starts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from mbsplit_learners.compiled.arrays import Floats, Ints
from mbsplit_learners.completion.nodes import Node, check_node, parents_first
from mbsplit_learners.completion.noise import NORMAL, packed_noise
from mbsplit_learners.local.fitted import Fitted, Kind, Scale

NONE = -1
TABLE, TREE, LOGIT, ORDINAL, NOISY_OR, NOISY_AND, REGRESSION = (int(kind) for kind in Kind)
MODERATE = 100.0
"""Log odds up to this can be multiplied as odds."""
FINEST = 1e-9
"""Drawn numbers are rounded to their accuracy unless it is less than this share of their size."""

VARIABLE = np.dtype(
    [
        *((name, np.int64) for name in ["kind", "states", "points", "outputs"]),
        # Its ranges of `Packed.links` and `Packed.child_links`, and where a row's sums for it are kept.
        *((name, np.int64) for name in ["first_link", "end_link", "first_child", "end_child", "sums"]),
        *((name, np.int64) for name in ["table", "tree", "intercepts", "thresholds", "response", "noise"]),
        # A number's own distribution gives `shares` to the bins below each cut. Others have NONE for `knots`.
        *((name, np.int64) for name in ["knots", "scores", "cuts", "shares"]),
        # `lowest` and `highest` are the positions of closed ends, and otherwise infinite.
        *((name, np.float64) for name in ["accuracy", "lowest", "highest"]),
    ]
)
LINK = np.dtype([(name, np.int64) for name in ["parent", "child", "stride", "effects", "odds", "monotone"]])


class Packed(NamedTuple):
    variables: NDArray[np.void]
    links: NDArray[np.void]
    """The arcs, by child and then in the order of its parents."""
    child_links: Ints
    """The indices of the links, by parent."""
    order: Ints
    """Parents come before their children."""
    values: Floats
    trees: Ints


class _Shelf:
    """Arrays laid end to end."""

    def __init__(self, dtype: type) -> None:
        self.parts: list[NDArray] = [np.zeros(0, dtype)]
        self.size = 0

    def add(self, values: NDArray) -> int:
        self.parts.append(np.asarray(values, self.parts[0].dtype).ravel())
        self.size += values.size
        return self.size - values.size


def pack(nodes: Sequence[Node]) -> Packed:
    """Raises a ValueError for a network that the kernels could not safely read."""
    order = parents_first(nodes)
    for node in nodes:
        check_node(node, [nodes[parent] for parent in node.parents])
    values, trees = _Shelf(np.float64), _Shelf(np.int64)
    variables, arcs = np.zeros(len(nodes), VARIABLE), list[tuple[int, ...]]()
    for index, node in enumerate(nodes):
        fields = {"kind": NONE, "states": node.states, "points": node.points, "knots": NONE, "first_link": len(arcs)}
        if node.model is not None:
            model = _simplest(node.model, node.states)
            fields |= _model_fields(model, values, trees)
            arcs += [(p, index, *_link_fields(model, place, values)) for place, p in enumerate(node.parents)]
        numeric = {} if node.scale is None else _scale_fields(node.scale, values)
        filled = {**fields, **numeric, "end_link": len(arcs)}
        variables[index] = tuple(filled.get(name, 0) for name in VARIABLE.names or ())
    links = np.array(arcs, LINK)
    children = np.bincount(links["parent"], minlength=len(nodes))
    variables["end_child"] = children.cumsum()
    variables["first_child"] = children.cumsum() - children
    variables["sums"] = variables["outputs"].cumsum() - variables["outputs"]
    by_parent = np.argsort(links["parent"], kind="stable")
    return Packed(
        variables,
        links,
        by_parent,
        np.array(order, np.int64),
        np.concatenate(values.parts),
        np.concatenate(trees.parts),
    )


def _simplest(model: Fitted, states: int) -> Fitted:
    """A logit of two states is an ordinal one, which is quicker to weigh."""
    if model.kind == Kind.LOGIT and states == 2:
        return replace(model, kind=Kind.ORDINAL, intercepts=-model.intercepts)
    return model


def _model_fields(model: Fitted, values: _Shelf, trees: _Shelf) -> dict[str, int]:
    """Every kind sums something over its parents, from `intercepts` up. A table sums its way to the right row."""
    intercepts, fields = model.intercepts, {"kind": int(model.kind)}
    if model.kind in (Kind.TABLE, Kind.TREE):
        intercepts = np.zeros(1)
        fields |= {"table": values.add(model.table), "tree": trees.add(model.tree)}
    elif model.kind == Kind.ORDINAL:
        # State s lies between thresholds s and s + 1. After them comes 1 − exp(lower − upper) for each state.
        intercepts, thresholds = np.zeros(1), np.concatenate([[-np.inf], model.intercepts, [np.inf]])
        fields["thresholds"] = values.add(np.concatenate([thresholds, -np.expm1(-np.diff(thresholds))]))
    elif model.kind == Kind.REGRESSION:
        fields["response"] = values.add(model.response)
        fields["noise"] = values.add(packed_noise(model.noise)) if model.noise.size else NORMAL
    return fields | {"intercepts": values.add(intercepts), "outputs": len(intercepts)}


def _link_fields(model: Fitted, place: int, values: _Shelf) -> tuple[int, int, int, int]:
    if model.kind in (Kind.TABLE, Kind.TREE):
        return int(np.prod(model.table.shape[place + 1 :])) if model.kind == Kind.TABLE else 0, NONE, NONE, 0
    effect = model.effects[place]
    odds = values.add(np.exp(effect)) if model.kind == Kind.ORDINAL and np.abs(effect).max() < MODERATE else NONE
    steps = np.diff(effect.ravel())
    return 0, values.add(effect), odds, int((steps >= 0).all() or (steps <= 0).all())


def _scale_fields(scale: Scale, values: _Shelf) -> dict[str, float]:
    """Values are measured against the largest, so that none overflows. Positions are compared as float32."""
    size = 2.0 ** np.floor(np.log2(np.abs(scale.knots).max()))
    knots, accuracy = scale.knots / size, max(scale.accuracy / size, 1e-300)
    points = np.arange(len(knots))
    edges = np.interp(scale.cuts, points, knots)
    if accuracy > FINEST:  # A bin holds the whole interval of each of its values.
        first = knots[scale.cuts.clip(0, len(knots) - 2).astype(np.int64)]
        edges = first + accuracy * np.floor((edges - first) / accuracy + 0.5 + 1e-6)
    lowest, highest = np.interp([knots[0] + accuracy / 2, knots[-1] - accuracy / 2], knots, points)
    return {
        "knots": values.add(knots),
        "scores": values.add(scale.scores),
        "cuts": values.add(scale.cuts.clip(-1e30, 1e30).astype(np.float32)),
        "shares": values.add(np.concatenate([[0], ndtr(np.interp(edges, knots, scale.scores)), [1]])),
        "accuracy": accuracy,
        "lowest": float(np.float32(lowest)) if scale.closed[0] else -np.inf,
        "highest": float(np.float32(highest)) if scale.closed[1] else np.inf,
    }
