"""Trees against brute force."""

import math
from itertools import product

import numpy as np
import pytest

from mbsplit_learners.local.fitted import Kind
from mbsplit_learners.local.form import KIND_COST
from mbsplit_learners.local.table import PARAMETER_COST, SCORES
from tests.learners.families import Columns
from tests.learners.reference import CONDITIONS, scored_length

ROWS = 3000


def leaves_of(tree, parents):
    """Each row's leaf, by walking down from the root."""
    leaves = []
    for states in np.transpose(parents).tolist():
        at = 0
        while tree[at] >= 0:
            at = tree[at + 1 + states[tree[at]]]
        leaves.append(-1 - tree[at])
    return np.array(leaves)


def leaf_counts(data, leaves):
    counts = np.zeros((leaves.max() + 1, data.arities[-1]))
    np.add.at(counts, (leaves, data.columns[-1]), data.counted())
    return counts


def leaves_length(data, leaves):
    """That of a table with a row for each leaf, less the price of its parameters."""
    counts, shares = leaf_counts(data, leaves), np.bincount(data.columns[-1], data.weights) / data.weights.sum()
    return scored_length(counts, "adaptive", shares) - PARAMETER_COST * (counts.size - len(counts))


@pytest.mark.parametrize("condition", ["plain", "whole weights", "interventions"])
@pytest.mark.parametrize("ordered", [False, True], ids=["category", "rating"])
def test_one_parents_states_are_pooled_in_the_best_way(ordered, condition):
    rng = np.random.default_rng(1)
    parent, high = rng.integers(8, size=ROWS), np.arange(8) > 2 if ordered else np.isin(range(8), [0, 3, 4, 6])
    data = Columns([parent, rng.binomial(2, np.where(high[parent], 0.8, 0.15))], [0] * ordered, condition)
    form, _ = data.fit()
    halves = [np.array((0, *sides)) for sides in product([0, 1], repeat=7) if any(sides)]
    halves = [each for each in halves if not ordered or (np.diff(each) >= 0).all()]
    which_split = math.log(2) + math.log(2) + math.log(len(halves))  # a split, in two, and into which groups
    price = KIND_COST + which_split + 2 * (math.log(2) + 2 * PARAMETER_COST)
    assert (form.kind, form.leaves) == (Kind.TREE, 2)
    assert form.cost == pytest.approx(min(leaves_length(data, each[parent]) for each in halves) + price, abs=1e-6)


@pytest.mark.parametrize("condition", CONDITIONS)
@pytest.mark.parametrize("states", [4, 30], ids=["from the cells", "from the rows"])
def test_a_tree_finds_the_contexts_and_costs_what_its_leaves_do(states, condition):
    rng = np.random.default_rng(2)
    parents = rng.integers(states, size=(3, ROWS))
    contexts = np.where(parents[0] % 2, parents[1] % 2, 2 + (parents[2] < states // 2))
    data = Columns([*parents, np.where(rng.random(ROWS) < 0.85, contexts, rng.integers(4, size=ROWS))], (), condition)
    form, model = data.fit()
    assert (form.kind, form.splits) == (Kind.TREE, {0, 1, 2})
    leaves = leaves_of(form.tree, parents)
    if "weights" not in condition:  # random weights count as repeats of a row, which is then worth a leaf of its own
        assert len({*zip(leaves, contexts, strict=True)}) == form.leaves == 4
    naming = SCORES["adaptive"].table_cost
    assert form.cost - form.fixed_cost == pytest.approx(leaves_length(data, leaves) - naming, abs=1e-6)
    pseudo_counts = model.table * model.support[:, None] - leaf_counts(data, leaves)
    assert pseudo_counts.min() > 0
    np.testing.assert_allclose(pseudo_counts - pseudo_counts[0], 0, atol=1e-8)
    np.testing.assert_allclose(data.logs(model), np.log(model.table[leaves, data.columns[-1]]))


@pytest.mark.parametrize("states", [4, 24, 200])
def test_a_useless_parent_saves_nothing(states):
    rng = np.random.default_rng(0)
    models = Columns([rng.integers(3, size=ROWS), rng.choice(states, ROWS, p=rng.dirichlet([2] * states))]).models
    assert models.cost((0, 1)) > models.cost((1,))


def test_a_number_under_a_parent_of_very_many_states_costs_about_its_likelihood():
    rng = np.random.default_rng(3)
    parent = rng.permutation(ROWS) % 200
    data = Columns([parent, 4.0 * (parent % 2) + rng.normal(size=ROWS)])
    form, model = data.fit()
    assert form.kind is Kind.TREE
    assert form.cost < data.models.cost((1,)) - 0.5 * ROWS
    assert 200 * math.log(2) < form.cost - data.misfit(model) < 200 * math.log(2) + 100
