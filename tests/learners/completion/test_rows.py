import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from mbsplit_learners.completion.rows import Node, complete_rows
from mbsplit_learners.local.fitted import Fitted, Kind
from mbsplit_learners.stopping import Stopped, stopping_when
from tests.learners.completion import reference


def random_rows(rng, nodes, rows, unknown):
    """The cells' indices among their possible positions, with −1 for unknown; and the positions."""
    grids = [reference.possible_positions(node) for node in nodes]
    cells = np.array([rng.integers(len(grid), size=rows) for grid in grids])
    cells[rng.random(cells.shape) < unknown] = -1
    return cells, np.array([np.r_[grid, np.nan][row] for grid, row in zip(grids, cells, strict=True)], np.float32)


def enumerated(factors, cells, sent):
    joint = math.prod(factor if keep else np.ones(factor.shape) for factor, keep in zip(factors, sent, strict=True))
    for axis, cell in enumerate(cells):
        if cell >= 0:
            joint = joint * (np.indices(joint.shape, sparse=True)[axis] == cell)
    return joint


def margin(joint, *axes):
    return joint.sum(tuple(set(range(joint.ndim)) - set(axes))) / joint.sum()


@pytest.mark.parametrize("seed", range(12))
def test_discrete_networks_are_summed_exactly(seed):
    rng = np.random.default_rng(seed)
    nodes = reference.random_nodes(rng, 8)
    cells, positions = random_rows(rng, nodes, 12, unknown=0.55)
    sent, factors = (rng.random(cells.shape) < 0.85) | (cells < 0), reference.factors(nodes)
    shuffled = rng.permutation(8)
    place = np.argsort(shuffled).tolist()
    moved = [nodes[i]._replace(parents=tuple(place[p] for p in nodes[i].parents)) for i in shuffled]
    found = complete_rows(moved, positions[shuffled], sent[shuffled], 0, beam=3**7, marginals=[place[2], place[7]])
    assert found.exact
    for row in range(12):
        joint = enumerated(factors, cells[:, row], sent[:, row])
        assert found.log_probabilities[row] == pytest.approx(np.log(joint.sum()), abs=1e-4)
        for variable in (2, 7):
            assert found.marginals[place[variable]][row] == pytest.approx(margin(joint, variable), abs=1e-6)


@pytest.mark.parametrize("seed", range(8))
def test_numbers_agree_with_enumeration(seed):
    rng = np.random.default_rng(seed)
    nodes = reference.random_nodes(rng, 6, numbers=True)
    factors, everything = reference.factors(nodes), np.ones(6, bool)
    for unknown, tolerance in [(0, 2e-3), (0.4, 0.05)]:
        cells, positions = random_rows(rng, nodes, 8, unknown)
        found = complete_rows(nodes, positions, None, 0, beam=8192, marginals=[1])
        for row in range(8):
            joint = enumerated(factors, cells[:, row], everything)
            if joint.sum() > 1e-9:
                assert found.log_probabilities[row] == pytest.approx(np.log(joint.sum()), abs=tolerance)
                bins = [reference.state_of(nodes[1], at) for at in reference.possible_positions(nodes[1])]
                assert found.marginals[1][row] == pytest.approx(np.bincount(bins, margin(joint, 1)), abs=0.02)


@pytest.mark.parametrize(("seed", "numbers"), [(0, False), (1, False), (2, True), (3, True), (4, True), (5, True)])
def test_draws_follow_the_joint_posterior(seed, numbers):
    nodes = reference.random_nodes(np.random.default_rng(seed), 6, numbers)
    cells, grids = [-1, -1, -1, -1, 1, -1], [reference.possible_positions(node) for node in nodes]
    positions = np.full((6, 6000), np.nan, np.float32)
    positions[4] = grids[4][1]
    drawn = complete_rows(nodes, positions, None, seed).draws[0]
    indices = [np.abs(row[:, None] - grid).argmin(1) for row, grid in zip(drawn, grids, strict=True)]
    assert drawn == pytest.approx(np.array([grid[i] for grid, i in zip(grids, indices, strict=True)]), abs=1e-5)
    joint, seen = enumerated(reference.factors(nodes), cells, np.ones(6, bool)), np.zeros(list(map(len, grids)))
    np.add.at(seen, tuple(indices), 1)
    for pair in [(0, 1), (0, 3), (1, 2), (2, 3), (3, 5)]:
        assert margin(seen, *pair) == pytest.approx(margin(joint, *pair), abs=0.025)


def test_a_narrow_beam_estimates_without_bias():
    rng = np.random.default_rng(1)
    nodes = [Node((), None, 3)] * 5
    nodes = [node._replace(model=reference.random_model(rng, Kind.TABLE, node, [])) for node in nodes]
    child = Node(tuple(range(5)), None, 3)
    nodes.append(child._replace(model=reference.random_model(rng, Kind.LOGIT, child, nodes)))
    positions = np.repeat(np.float32([[np.nan]] * 5 + [[1]]), 20000, 1)
    found = complete_rows(nodes, positions, None, 0, beam=3, draws=0)
    estimates = np.exp(found.log_probabilities)
    truth = enumerated(reference.factors(nodes), [-1] * 5 + [1], np.ones(6, bool)).sum()
    assert not found.exact
    assert abs(estimates.mean() - truth) < 4 * stats.sem(estimates)


def gaussian_rows(seed, count, rows, unknown, strength):
    rng = np.random.default_rng(seed)
    weights = np.tril(rng.uniform(0.5, strength, (count, count)) * rng.choice([-1, 1], (count, count)), -1)
    nodes, covariance = reference.linear_nodes(weights * (rng.random((count, count)) < 3 / count), np.ones(count))
    values = rng.multivariate_normal(np.zeros(count), covariance, rows).T
    positions = np.float32([node.scale.positions(row) for node, row in zip(nodes, values, strict=True)])
    positions[rng.random(positions.shape) < unknown] = np.nan
    return nodes, covariance, values, positions


@pytest.mark.parametrize("strength", [1, 2])
def test_a_linear_network_has_its_gaussian_likelihood_and_covariance(strength):
    nodes, covariance, values, positions = gaussian_rows(0, 12, 5000, 0.4, strength)
    found = complete_rows(nodes, positions, None, 0)
    errors = []
    for row, known in enumerate(~np.isnan(positions.T[:300])):
        density = stats.multivariate_normal(cov=covariance[known][:, known]).logpdf(values[known, row])
        errors.append(found.log_probabilities[row] - density - known.sum() * np.log(1e-4))
    assert abs(np.mean(errors)) < 0.1
    drawn = (found.draws[0] - 4) * np.sqrt(np.diag(covariance))[:, None]
    whitening = np.linalg.inv(np.linalg.cholesky(covariance))
    assert np.cov(whitening @ drawn) == pytest.approx(np.eye(12), abs=0.07)


def test_a_number_is_found_from_a_child_that_all_but_fixes_it():
    nodes, _ = reference.linear_nodes(np.array([[0, 0], [1.0, 0]]), np.array([1, 1e-3]))
    found = complete_rows(nodes, np.float32([[np.nan], [nodes[1].scale.positions(2.5)]]), None, 0, marginals=[0])
    at, weights = found.points[0]
    assert (at * weights).sum() - 4 == pytest.approx(2.5, abs=1e-3)
    assert found.log_probabilities[0] == pytest.approx(stats.norm.logpdf(2.5) + np.log(1e-4), abs=0.05)


def test_context_is_not_scored_and_an_impossible_row_says_so():
    nodes = [
        Node((), None, 2),
        Node((0,), Fitted(Kind.TABLE, np.eye(2)), 2),
        Node((1,), Fitted(Kind.TABLE, np.eye(2)), 2),
    ]
    found = complete_rows(nodes, np.float32([[1, 1], [np.nan, np.nan], [1, 0]]), None, 0, marginals=[1])
    assert found.log_probabilities.tolist() == [0, -np.inf]
    assert found.draws[0, 1].tolist() == [1, 1]
    assert np.isnan(found.marginals[1]).tolist() == [[False, False], [True, True]]


def test_a_thousand_children_do_not_underflow():
    child = Node((0,), Fitted(Kind.TABLE, np.array([[0.01, 0.99], [0.02, 0.98]])), 2)
    nodes = [Node((), Fitted(Kind.TABLE, np.array([0.5, 0.5])), 2), *[child] * 1000]
    found = complete_rows(nodes, np.float32([[np.nan]] + [[0]] * 1000), None, 0)
    assert found.log_probabilities[0] == pytest.approx(1000 * np.log(0.02) + np.log(0.5))


@pytest.mark.parametrize("size", [1e3, 1e30, 1e90])
def test_huge_effects_and_far_outliers_give_no_nan(size):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        nodes = reference.random_nodes(rng, 8, numbers=True)
        _, positions = random_rows(rng, nodes, 20, 0.4)
        for index, node in enumerate(nodes):
            model = replace(node.model, effects=tuple(effect * size for effect in node.model.effects))
            nodes[index] = node._replace(model=model, scale=node.scale and replace(node.scale, closed=(False, False)))
            positions[index, :5] *= 1e30 if node.scale else 1
        found = complete_rows(nodes, positions, None, 0)
        assert (found.log_probabilities <= 1).all()
        assert np.isfinite(found.draws).all()


@pytest.mark.parametrize("kind", [Kind.TABLE, Kind.TREE, Kind.LOGIT, Kind.ORDINAL, Kind.REGRESSION])
@pytest.mark.parametrize("rows", [0, 3])
def test_one_state_and_no_rows_are_no_special_case(kind, rows):
    rng, nodes = np.random.default_rng(0), []
    for node in [Node((), None, 1), Node((0,), None, 1)]:
        nodes.append(node._replace(model=reference.random_model(rng, kind, node, nodes)))
    found = complete_rows(nodes, np.float32([[np.nan, 0, np.nan], [0, 0, np.nan]])[:, :rows], None, 0, 1, 2, [0])
    assert found.log_probabilities == pytest.approx(np.zeros(rows))
    assert found.marginals[0] == pytest.approx(np.ones((rows, 1)))
    assert (found.draws == np.zeros((2, 2, rows))).all()


def test_the_seed_alone_decides_and_a_stop_is_heard():
    nodes, _, _, positions = gaussian_rows(1, 6, 50, 0.4, 1)
    first, again, other = (complete_rows(nodes, positions, None, seed).draws for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()
    with stopping_when(lambda: True), pytest.raises(Stopped):
        complete_rows(nodes, positions, None, 0)


@pytest.mark.parametrize(
    ("model", "cell", "complaint"),
    [
        (Fitted(Kind.TABLE, np.full((3, 2), 0.5)), 0, "shape"),
        (Fitted(Kind.TABLE, np.full((2, 2), 0.5)), 2, "not one of its 2 states"),
        (Fitted(Kind.TREE, np.full((1, 2), 0.5), np.array([0, 0, 3, -1])), 0, "leads nowhere"),
        (Fitted(Kind.TREE, np.full((1, 2), 0.5), np.array([0, 3, 3, -2])), 0, "leaf"),
        (Fitted(Kind.LOGIT, effects=(np.zeros((1, 1)),), intercepts=np.zeros(1)), 0, "effects"),
        (Fitted(Kind.NOISY_OR, effects=(np.zeros((2, 1)),), intercepts=np.array([np.nan])), 0, "finite"),
    ],
)
def test_what_a_kernel_could_not_read_is_refused(model, cell, complaint):
    with pytest.raises(ValueError, match=complaint):
        complete_rows([Node((), None, 2), Node((0,), model, 2)], np.float32([[0], [cell]]), None, 0)
