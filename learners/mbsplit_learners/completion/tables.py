"""One variable's distribution over its states or bins given its parents, and the table that follows from it."""

from collections.abc import Sequence
from math import prod

import numpy as np
from scipy.special import ndtr, ndtri

from mbsplit_learners.compiled.arrays import Floats
from mbsplit_learners.compiled.kernel import inner_kernel
from mbsplit_learners.compiled.reference import by_reference
from mbsplit_learners.completion.factors import add_effect, distribution
from mbsplit_learners.completion.nodes import Node, along, check_positions
from mbsplit_learners.completion.noise import interval
from mbsplit_learners.completion.packing import pack
from mbsplit_learners.completion.spreading import STRIDES
from mbsplit_learners.completion.state import Work, workspace
from mbsplit_learners.local.fitted import Kind

_MOST_POINTS, _FEWEST_POINTS, _POINTS_IN_ALL = 256, 8, 2**20
"""A row of a table is a mean over points within its parents' bins. A large table takes fewer for each row."""
_CELLS_AT_A_TIME = 2**21


def conditionals(node: Node, parents: Sequence[Node], positions: Floats) -> Floats:
    """[case, state or bin], given the parents' positions [parent, case]. The nodes' own `parents` are not read."""
    context = [Node((), None, parent.states, parent.scale) for parent in parents]
    model = pack([*context, node._replace(parents=tuple(range(len(parents))))])
    check_positions(context, positions)
    edges = np.zeros(0)
    if node.scale is not None and node.model is not None and node.model.kind == Kind.REGRESSION:
        edges = np.concatenate([[-np.inf], along(node.model.response, node.scale.cuts), [np.inf]])
    out = np.empty((positions.shape[1], node.states))
    _fill(workspace(model, 1, 0), np.array(positions, np.float64, order="C"), edges, out)
    return out / out.sum(1, keepdims=True)


def implied_rows(node: Node, parents: Sequence[Node], count: int) -> Floats:
    """[row, state or bin]: at most `count` rows of the table. Within its bin, a parent has its own distribution."""
    sizes = [parent.states for parent in parents]
    count, points = min(count, prod(sizes)), points_a_row(node, parents)
    within = [points_within_states(parent, points, place) for place, parent in enumerate(parents)]
    rows, step = np.empty((count, node.states)), max(_CELLS_AT_A_TIME // (points * (len(parents) + node.states)), 1)
    for start in range(0, count, step):
        rest = np.arange(start, min(start + step, count))
        positions = np.empty((len(parents), len(rest) * points))
        for place in reversed(range(len(parents))):
            rest, states = np.divmod(rest, sizes[place])
            positions[place] = within[place][states].ravel()
        rows[start : start + step] = conditionals(node, parents, positions).reshape(-1, points, node.states).mean(1)
    return rows


def points_a_row(node: Node, parents: Sequence[Node]) -> int:
    if all(parent.scale is None for parent in parents) or node.model is None or node.model.kind <= Kind.TREE:
        return 1
    return min(max(_POINTS_IN_ALL // prod(parent.states for parent in parents), _FEWEST_POINTS), _MOST_POINTS)


def points_within_states(node: Node, points: int, place: int) -> Floats:
    """[state or bin, point]: positions at even quantiles, in an order that differs for each `place` in a family."""
    scale = node.scale
    if scale is None:
        return np.repeat(np.arange(node.states, dtype=np.float64)[:, None], points, 1)
    ranks = np.argsort(np.argsort(np.arange(points) * STRIDES[place % len(STRIDES)] % 1))
    bounds = np.concatenate([[0], ndtr(along(scale.scores, scale.cuts)), [1]])
    scores = ndtri((bounds[:-1, None] + np.diff(bounds)[:, None] * (ranks + 0.5) / points).clip(1e-12, 1 - 1e-12))
    return np.interp(scores, scale.scores, np.arange(len(scale.scores)))


@inner_kernel
def _fill(whole_work: Work, positions: Floats, edges: Floats, out: Floats) -> None:
    """The parents are the first variables, and the child the last. A regressed number's bins meet at `edges`."""
    work, child = by_reference(whole_work), len(positions)
    own, values = work.model.variables[child], work.model.values
    for case in range(len(out)):
        for output in range(own.outputs):
            work.drive[output] = values[own.intercepts + output]
        for parent in range(child):
            work.cells[parent].position = positions[parent, case]
            add_effect(work, parent, positions[parent, case])
        if len(edges):
            for state in range(own.states):
                low, high = edges[state], edges[state + 1]
                share, log = interval(values, own.noise, low - work.drive[0], high - work.drive[0], high - low)
                work.chances[state] = share * np.exp(log)
        else:
            distribution(work, child)
        for state in range(own.states):
            out[case, state] = max(work.chances[state], 1e-300)
