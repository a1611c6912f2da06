import numpy as np
import pytest
from scipy.optimize import minimize

from mbsplit_learners.ancestral.ancestry import is_ancestral
from mbsplit_learners.ancestral.marks import TAIL, bidirected, edits
from mbsplit_learners.ancestral.ricf import fit_graph, keep, set_edge, settle, undo
from mbsplit_learners.ancestral.score import GaussianScore, break_even
from tests.learners.ancestral.reference import random_mag, random_marks, random_model, sample

ROWS = 500


def random_score(random, variables, price=0.0, surcharge=0.0):
    rows = sample(random, *random_model(random, variables + 2, 4, 2), ROWS)
    return GaussianScore(np.corrcoef(rows.T), float(ROWS), price, surcharge)


@pytest.mark.parametrize("seed", range(5))
def test_a_dag_is_fitted_by_regression(seed):
    random = np.random.default_rng(seed)
    dag = random_mag(random, 9, 4, hidden=0)
    rows = sample(random, *random_model(random, 9, 4, 0), ROWS)
    rows = (rows - rows.mean(axis=0)) / rows.std(axis=0)
    expected = 3.0 * np.count_nonzero(dag == TAIL)
    for child, marks in enumerate(dag):
        parents = rows[:, marks == TAIL]
        expected += ROWS * np.log(np.var(rows[:, child] - parents @ np.linalg.lstsq(parents, rows[:, child])[0]))
    assert fit_graph(GaussianScore(np.corrcoef(rows.T), float(ROWS), 3.0), dag)[1] == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(8))
def test_bidirected_edges_are_fitted_as_by_a_general_optimiser(seed):
    random = np.random.default_rng(seed)
    score = random_score(random, 7)
    marks = random_marks(random, 7, 0.5)
    while not is_ancestral(marks) or bidirected(marks).sum() < 8:
        marks = random_marks(random, 7, 0.5)
    arcs, pairs = marks == TAIL, np.triu(bidirected(marks))

    def deviance(values):
        slopes, errors = np.zeros((7, 7)), np.diag(np.exp(values[:7]) / 2)
        slopes[arcs], errors[pairs] = np.split(values[7:], [arcs.sum()])
        effects = np.linalg.inv(np.eye(7) - slopes)
        implied = effects @ (errors + errors.T) @ effects.T
        if np.linalg.eigvalsh(implied)[0] <= 0:
            return 1e6
        return np.linalg.slogdet(implied)[1] + np.trace(np.linalg.solve(implied, score.correlation)) - 7

    best = minimize(deviance, np.zeros(7 + arcs.sum() + pairs.sum()), method="SLSQP", tol=1e-12)
    assert fit_graph(score, marks)[1] == pytest.approx(ROWS * best.fun, abs=0.01)


@pytest.mark.parametrize("pruning", [False, True])
def test_a_thousand_edits_add_up_to_a_fresh_fit(pruning):
    random = np.random.default_rng(0)
    score = random_score(random, 10, price=2.0, surcharge=0.5)
    fit, cost = fit_graph(score, np.zeros((10, 10), np.int8))
    kept = 0
    for a, b, at_a, at_b in random.choice(edits(np.argwhere(np.tri(10, k=-1))), 1000):
        marks, tableau = fit.marks.copy(), fit.tableau.copy()
        change = set_edge(fit, a, b, at_a, at_b) + settle(fit, 3, pruning * break_even(score))
        if is_ancestral(fit.marks):
            cost += change + keep(fit)
            kept += 1
        else:
            undo(fit)
            assert np.array_equal(fit.marks, marks)
            assert np.array_equal(fit.tableau, tableau)
    assert 300 < kept < 1000
    assert cost == pytest.approx(fit_graph(score, fit.marks)[1], abs=0.01)
