"""A network of fitted models, and the checks that make it safe to hand to a kernel. This module compiles nothing."""

from collections.abc import Sequence
from graphlib import TopologicalSorter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mbsplit_learners.local.fitted import NOISE_NODES, Fitted, Kind, Scale

Floats = NDArray[np.float64]

FARTHEST = 1e9
"""A position beyond this counts as this."""
LARGEST = 1e100
"""No parameter may be larger, so that sums and squares of parameters stay finite."""


class Node(NamedTuple):
    """A variable. Its parents are known by their index among the nodes."""

    parents: tuple[int, ...]
    model: Fitted | None
    """None for context, which is always known and never scored."""
    states: int
    """For a number, how many bins it has."""
    scale: Scale | None = None

    @property
    def points(self) -> int:
        """How many values it takes to state a function of this variable."""
        return self.states if self.scale is None else len(self.scale.knots)


def along(values: Floats, positions: NDArray) -> Floats:
    """A function with these values at a variable's points: straight between them, and continued beyond the ends."""
    piece = np.nan_to_num(positions).clip(0, max(len(values) - 2, 0)).astype(np.int64)
    return np.asarray(values[piece] + (positions - piece) * np.diff(values, append=values[-1])[piece])


def check_positions(nodes: Sequence[Node], positions: NDArray) -> None:
    """Raise a ValueError unless [variable, row] holds states where it should, and context is known."""
    _require(positions.ndim == 2 and len(positions) == len(nodes), "there must be one row of positions for each node")
    for index, (node, cells) in enumerate(zip(nodes, positions, strict=True)):
        if node.model is None and np.isnan(cells).any():
            raise ValueError(f"node {index} has no model, so it must be known in every row")
        if node.scale is None and ((cells < 0) | (cells >= node.states) | (np.floor(cells) < cells)).any():
            raise ValueError(f"a position of node {index} is not one of its {node.states} states")


def parents_first(nodes: Sequence[Node]) -> list[int]:
    """The nodes' indices in a causal order. A ValueError if there is none."""
    for node in nodes:
        valid = len(set(node.parents)) == len(node.parents) and all(0 <= p < len(nodes) for p in node.parents)
        _require(valid, "its parents must be different variables of the network")
    return list(TopologicalSorter({index: node.parents for index, node in enumerate(nodes)}).static_order())


def check_node(node: Node, parents: Sequence[Node]) -> None:
    """Raise a ValueError unless the node's arrays have every size and order that the kernels rely on."""
    _require(node.states >= 1, "it has no states")
    if node.scale is not None:
        _check_scale(node.scale, node.states)
    model = node.model
    if model is None:
        return
    if model.kind == Kind.TABLE:
        _check_distributions(model.table, (*(parent.states for parent in parents), node.states))
    elif model.kind == Kind.TREE:
        _check_distributions(model.table, (*model.table.shape[:1], node.states))
        _check_tree(model.tree, [parent.states for parent in parents], len(model.table))
    else:
        _check_effects(node, model, parents)


def _check_effects(node: Node, model: Fitted, parents: Sequence[Node]) -> None:
    outputs = node.states - 1 if model.kind == Kind.LOGIT else 1
    _require(len(model.effects) == len(parents), "it needs one effect for each parent")
    for effect, parent in zip(model.effects, parents, strict=True):
        _check_numbers(effect, (parent.points, outputs), "effects")
    _check_numbers(model.intercepts, (node.states - 1 if model.kind == Kind.ORDINAL else outputs,), "intercepts")
    if model.kind == Kind.ORDINAL:
        _require(bool((np.diff(model.intercepts) >= 0).all()), "its thresholds must rise")
    elif model.kind == Kind.REGRESSION:
        _check_numbers(model.response, (node.points,), "response")
        _require(_rises(model.response), "its response must rise")
        _check_numbers(model.noise, (NOISE_NODES if model.noise.size else 0,), "noise")
    elif model.kind != Kind.LOGIT:
        _require(node.states == 2, "a noisy-or or noisy-and has two states")


def _check_scale(scale: Scale, bins: int) -> None:
    knots = scale.knots
    _require(knots.ndim == 1 and len(knots) >= 2 and _rises(knots), "it needs two or more rising knots")
    _require(0 < scale.accuracy < np.inf, "its accuracy must be positive")
    _check_numbers(scale.scores, knots.shape, "normal scores")
    _require(_rises(scale.scores), "its normal scores must rise")
    _check_numbers(scale.cuts, (bins - 1,), "cut points")
    _require(bool((np.diff(scale.cuts) >= 0).all()), "its cut points must rise")


def _check_distributions(table: Floats, shape: tuple[int, ...]) -> None:
    _check_numbers(table, shape, "table")
    _require(bool(table.size and table.min() >= 0), "its table must hold probabilities")
    _require(bool(np.abs(table.sum(-1) - 1).max() < 1e-3), "each row of its table must sum to one")


def _check_tree(tree: NDArray[np.int64], sizes: list[int], leaves: int) -> None:
    """Every branch leads further along the array, so every walk ends."""
    _require(tree.ndim == 1 and tree.dtype.kind == "i" and len(tree) > 0, "its tree is empty")
    entries, reached = tree.tolist(), {0}
    for at, entry in enumerate(entries):
        if at in reached:
            _require(-leaves <= entry < len(sizes), "its tree names a leaf or parent that it lacks")
            if entry >= 0:
                branches = entries[at + 1 : at + 1 + sizes[entry]]
                whole = len(branches) == sizes[entry] and at < min(branches) and max(branches) < len(entries)
                _require(whole, "a branch of its tree leads nowhere")
                reached.update(branches)


def _check_numbers(values: Floats, shape: tuple[int, ...], what: str) -> None:
    _require(values.shape == shape, f"its {what} should have the shape {shape}, not {values.shape}")
    _require(bool(np.abs(values).max(initial=0) <= LARGEST), f"its {what} must be finite")


def _rises(values: Floats) -> bool:
    return bool(np.isfinite(values).all() and (values[1:] > values[:-1]).all())


def _require(condition: bool, complaint: str) -> None:
    if not condition:
        raise ValueError(complaint)
