"""Random local models of every kind, and their probabilities worked out slowly from the definitions."""

import numpy as np
from scipy import special, stats

from mbsplit_learners.completion.nodes import Node
from mbsplit_learners.local.fitted import LEAST_LEAK, NOISE_NODES, NOISE_REACH, NOISE_TAIL, Fitted, Kind, Scale

NOISE_GRID = np.linspace(-NOISE_REACH, NOISE_REACH, NOISE_NODES)
SKEWED = stats.gumbel_r(-0.45, 0.78).logpdf(NOISE_GRID.clip(-2.5)) - 3 * (-2.5 - NOISE_GRID).clip(0)
COUNTS = Scale(np.array([-0.5, 1.5, 4.5]), 1.0, np.array([-1.5, 0.2, 2.0]), np.array([0.5, 4 / 3]), (True, True))
"""The whole numbers from 0 to 4, in the bins {0}, {1, 2} and {3, 4}."""


def straight_scale(mean=0.0, spread=1.0, accuracy=1e-4):
    scores = np.linspace(-4, 4, 9)
    return Scale(mean + spread * scores, accuracy, scores, np.array([3.5, 4.5]))


def at(values, position):
    piece = int(np.clip(np.floor(position), 0, max(len(values) - 2, 0)))
    return values[piece] + (position - piece) * (values[min(piece + 1, len(values) - 1)] - values[piece])


def random_model(rng, kind, node, parents):
    if kind == Kind.TABLE:
        return Fitted(kind, table=rng.dirichlet(np.ones(node.states), [parent.states for parent in parents]))
    if kind == Kind.TREE:
        tree, leaves = [], 0
        for place, parent in enumerate(parents):  # State 0 leads on to the next split, and the others share a leaf.
            leaf = len(tree) + 1 + parent.states
            tree, leaves = [*tree, place, leaf + 1, *[leaf] * (parent.states - 1), -1 - leaves], leaves + 1
        return Fitted(kind, table=rng.dirichlet(np.ones(node.states), leaves + 1), tree=np.array([*tree, -1 - leaves]))
    outputs = node.states - 1 if kind == Kind.LOGIT else 1
    effects = tuple(rng.normal(size=(parent.points, outputs)) for parent in parents)
    if kind in (Kind.NOISY_OR, Kind.NOISY_AND):
        return Fitted(kind, effects=tuple(map(abs, effects)), intercepts=rng.choice([0.3, -0.002], 1))
    intercepts = np.sort(rng.normal(size=node.states - 1 if kind == Kind.ORDINAL else outputs))
    if kind != Kind.REGRESSION:
        return Fitted(kind, effects=effects, intercepts=intercepts)
    noise = SKEWED if rng.random() < 0.5 else np.zeros(0)
    response = np.cumsum(rng.uniform(0.5, 2, node.points)) - node.points * 0.6
    return Fitted(kind, effects=effects, intercepts=intercepts, response=response, noise=noise)


def random_nodes(rng, count, numbers=False):
    """A network in causal order. Its numbers are COUNTS, so it can be enumerated."""
    nodes = []
    for index in range(count):
        kind, parents = Kind(rng.integers(len(Kind))), tuple(rng.permutation(index)[: rng.integers(4)].tolist())
        node = Node(parents, None, 2 if kind in (Kind.NOISY_OR, Kind.NOISY_AND) else int(rng.integers(2, 4)))
        if numbers and rng.random() < 0.5:
            kind, node = (
                rng.choice([Kind.TABLE, Kind.TREE, Kind.REGRESSION, Kind.REGRESSION]),
                Node(parents, None, 3, COUNTS),
            )
        nodes.append(node._replace(model=random_model(rng, Kind(kind), node, [nodes[parent] for parent in parents])))
    return nodes


def possible_positions(node):
    return np.arange(node.states) if node.scale is None else node.scale.positions(np.arange(5.0))


def state_of(node, position):
    return int(position) if node.scale is None else int((node.scale.cuts < position).sum())


def noise_density(model, z):
    if not model.noise.size:
        return stats.norm.pdf(z)
    return np.exp(np.interp(z, NOISE_GRID, model.noise) - NOISE_TAIL * (np.abs(z) - NOISE_REACH).clip(0))


def noise_below(model, z):
    if not model.noise.size:
        return special.ndtr(z)
    grid = np.linspace(-40, 40, 20001)
    masses = noise_density(model, (grid[1:] + grid[:-1]) / 2).cumsum()
    return np.interp(z, grid, np.r_[0, masses / masses[-1]])


def conditional(nodes, index, positions):
    """The probability of each of a node's possible positions, given its parents' positions in order."""
    node, model = nodes[index], nodes[index].model
    states = [state_of(nodes[parent], position) for parent, position in zip(node.parents, positions, strict=True)]
    if model.kind == Kind.TABLE:
        chances = model.table[tuple(states)]
    elif model.kind == Kind.TREE:
        entry = 0
        while model.tree[entry] >= 0:
            entry = model.tree[entry + 1 + states[model.tree[entry]]]
        chances = model.table[-1 - model.tree[entry]]
    else:
        total = sum(at(effect, position) for effect, position in zip(model.effects, positions, strict=True))
        chances = _given_effects(node, total)
    if node.scale is None or model.kind == Kind.REGRESSION:
        return chances
    own, bins = np.diff(special.ndtr(_edges(node.scale.scores))), np.array([0, 1, 1, 2, 2])
    return chances[bins] * own / np.bincount(bins, own)[bins]


def _edges(curve):
    return np.r_[-np.inf, np.interp(np.arange(0.5, 4), COUNTS.knots, curve), np.inf]


def _given_effects(node, total):
    model = node.model
    if model.kind == Kind.ORDINAL:
        return np.diff(np.r_[0, special.expit(model.intercepts - total), 1])
    drive = model.intercepts + total
    if model.kind == Kind.LOGIT:
        return special.softmax(np.r_[0, drive])
    if model.kind == Kind.REGRESSION and node.scale is None:
        return noise_density(model, model.response - drive) / noise_density(model, model.response - drive).sum()
    if model.kind == Kind.REGRESSION:
        return np.diff(noise_below(model, _edges(model.response) - drive))
    on = -np.expm1(-max(drive[0], LEAST_LEAK)) * np.exp(min(drive[0] / LEAST_LEAK - 1, 0))
    return np.array([1 - on, on] if model.kind == Kind.NOISY_OR else [on, 1 - on])


def factors(nodes):
    """Each node's factor, with an axis for every node."""
    grids, found = [possible_positions(node) for node in nodes], []
    for index, node in enumerate(nodes):
        family = [*node.parents, index]
        table = np.empty([len(grids[member]) for member in family])
        for cell in np.ndindex(table.shape[:-1]):
            table[cell] = conditional(nodes, index, [grids[p][i] for p, i in zip(node.parents, cell, strict=True)])
        shape = [len(grid) if member in family else 1 for member, grid in enumerate(grids)]
        found.append(table.transpose(np.argsort(family)).reshape(shape))
    return found


def linear_nodes(weights, spreads):
    """X[i] = weights[i] @ X + spreads[i] × noise. Also returns the covariance."""
    mixing = np.linalg.inv(np.eye(len(weights)) - weights) * spreads
    covariance = mixing @ mixing.T
    scales = [straight_scale(spread=np.sqrt(variance)) for variance in np.diag(covariance)]
    nodes = []
    for row, spread, scale in zip(weights, spreads, scales, strict=True):
        parents = tuple(np.flatnonzero(row).tolist())
        effects = tuple((row[parent] * scales[parent].knots / spread)[:, None] for parent in parents)
        model = Fitted(Kind.REGRESSION, effects=effects, intercepts=np.zeros(1), response=scale.knots / spread)
        nodes.append(Node(parents, model, 3, scale))
    return nodes, covariance
