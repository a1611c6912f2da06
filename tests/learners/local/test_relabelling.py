"""A relabelled model gives the relabelled rows the probabilities that they had."""

import numpy as np
import pytest

from mbsplit_learners.completion.rows import Node, complete_rows
from mbsplit_learners.local.bases import TRAIT_GRID
from mbsplit_learners.local.fitted import Fitted, Kind
from mbsplit_learners.local.relabelling import with_child_relabelled, with_parent_relabelled

PARENTS = [3, 4]
TREE = np.array([1, 5, 9, 5, 10, 0, 11, 12, 11, -1, -2, -3, -4])
STATES = {Kind.NOISY_OR: 2, Kind.NOISY_AND: 2, Kind.REGRESSION: len(TRAIT_GRID)}


def random_model(kind, rng):
    states = STATES.get(kind, 3)
    if kind in (Kind.TABLE, Kind.TREE):
        shape, tree = (PARENTS, TREE[:0]) if kind is Kind.TABLE else ([4], TREE)
        return Fitted(kind, rng.dirichlet(np.ones(states), shape), tree, support=rng.random(shape))
    outputs = states - 1 if kind is Kind.LOGIT else 1
    intercepts = np.sort(rng.random(states - 1 if kind is Kind.ORDINAL else outputs))
    effects = tuple(rng.random((each, outputs)) for each in PARENTS)
    return Fitted(kind, effects=effects, intercepts=intercepts, response=TRAIT_GRID[: 99 * (kind is Kind.REGRESSION)])


def as_table(model, states):
    cells = np.indices([*PARENTS, states])
    nodes = [*(Node((), None, each, None) for each in PARENTS), Node((0, 1), model, states, None)]
    logs = complete_rows(nodes, cells.reshape(3, -1).astype(np.float32), None, 0).log_probabilities
    return np.exp(logs).reshape(cells.shape[1:])


@pytest.mark.parametrize("order", [[2, 0, 1], [3, 0, 2, 1]], ids=["first", "second"])
@pytest.mark.parametrize("kind", Kind, ids=lambda kind: kind.name)
def test_a_parents_states(kind, order):
    model, states, place = random_model(kind, np.random.default_rng(0)), STATES.get(kind, 3), PARENTS.index(len(order))
    relabelled = with_parent_relabelled(model, place, np.array(order), PARENTS)
    np.testing.assert_allclose(as_table(relabelled, states), as_table(model, states).take(order, place))


@pytest.mark.parametrize("kind", [kind for kind in Kind if kind is not Kind.ORDINAL], ids=lambda kind: kind.name)
def test_a_latents_own_states(kind):
    """No latent has an ordinal model: classes have no order, and a trait is a regression."""
    model, states = random_model(kind, np.random.default_rng(0)), STATES.get(kind, 3)
    order = np.array([2, 0, 1]) if states == 3 else np.arange(states)[::-1]
    table = as_table(model, states)
    np.testing.assert_allclose(table.sum(-1), 1)
    np.testing.assert_allclose(as_table(with_child_relabelled(model, order), states), table[..., order])
