import numpy as np
import pytest
from scipy.optimize import minimize

from mbsplit_learners.ancestral.ancestry import is_ancestral
from mbsplit_learners.ancestral.annealing import Scope, new_memory, sweep
from mbsplit_learners.ancestral.marks import TAIL, bidirected, edits, of_arcs
from mbsplit_learners.ancestral.ricf import CONVERGED, Guess, fit_graph, keep, set_edge, settle, slopes_of, undo
from mbsplit_learners.ancestral.score import even_score
from tests.learners.ancestral.reference import confounded_model, random_mag, random_marks, random_model, sample

ROWS = 500


def random_score(random, variables, price=0.0, surcharge=0.0):
    rows = sample(random, *random_model(random, variables + 2, 4, 2), ROWS)
    return even_score(np.corrcoef(rows.T), ROWS, price, surcharge).among(np.arange(variables))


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
    assert fit_graph(even_score(np.corrcoef(rows.T), ROWS, 3.0).among(np.arange(9)), dag)[1] == pytest.approx(expected)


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
        change = set_edge(fit, a, b, at_a, at_b) + settle(fit, 3, pruning, np.inf)
        if is_ancestral(fit.marks):
            cost += change + keep(fit, CONVERGED)
            kept += 1
        else:
            undo(fit)
            assert np.array_equal(fit.marks, marks)
            assert np.array_equal(fit.tableau, tableau)
    assert 300 < kept < 1000
    assert cost == pytest.approx(fit_graph(score, fit.marks)[1], abs=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_a_factor_with_causes_is_fitted_as_by_a_general_optimiser(seed):
    """0 and 1 cause the hidden 7, whose children are 2 to 6; and 0 → 2 → 3."""
    random = np.random.default_rng(seed)
    links = np.zeros((8, 8), bool)
    links[7, :2] = links[2:7, 7] = links[2, 0] = links[3, 2] = True
    rows = sample(random, links * random.uniform(0.5, 0.9, (8, 8)), np.arange(7), ROWS)
    score = even_score(np.corrcoef(rows.T), ROWS, 0.0).among(np.arange(7))

    def deviance(values):
        slopes = np.zeros((8, 8))
        slopes[links] = values[7:]
        effects = np.linalg.inv(np.eye(8) - slopes)[:7] * np.exp([*values[:7], 0])
        implied = effects @ effects.T
        return np.linalg.slogdet(implied)[1] + np.trace(np.linalg.solve(implied, score.correlation)) - 7

    best = minimize(deviance, np.repeat([0, 0.3], [7, links.sum()]), method="SLSQP", tol=1e-12)
    guess = Guess(np.zeros((7, 7)), 0.3 * links[:7, 7:], 0.3 * links[7:, :7].T)
    assert fit_graph(score, of_arcs(links[:7, :7].T), guess)[1] == pytest.approx(ROWS * best.fun, abs=0.02)


@pytest.mark.parametrize("seed", range(4))
def test_the_moves_of_a_hot_search_add_up_to_the_likelihood_and_the_prices(seed):
    random = np.random.default_rng(seed)
    rows = sample(random, *confounded_model(random, 10, 2, weakest=0.5), ROWS)
    score = even_score(np.corrcoef(rows.T), ROWS, 6.0, 2.0).among(np.arange(10))
    guess = Guess(np.zeros((10, 10)), random.uniform(-0.5, 0.5, (10, 3)), np.zeros((10, 3)))
    fit, cost = fit_graph(score, np.zeros((10, 10), np.int8), guess)
    scope, memory = Scope(np.ones(10, bool), np.zeros((10, 10), bool)), new_memory(fit)
    cost += sum(sweep(fit, scope, memory, 8.0, random) for _ in range(10))

    slopes, precision = slopes_of(fit), fit.tableau[:10, :10]
    joint = (np.eye(10) - slopes).T @ precision @ (np.eye(10) - slopes)
    misfit = ROWS * (np.sum(joint * score.correlation) - np.linalg.slogdet(joint)[1] - 10)
    relatives = np.count_nonzero(fit.loadings) + 1.1 * np.count_nonzero(fit.causes)
    assert cost == pytest.approx(
        misfit + 6 * (fit.marks == TAIL).sum() + 4 * bidirected(fit.marks).sum() + 7 * relatives
    )
    assert np.abs(fit.loadings).max() <= 1
    assert (slopes - fit.loadings @ fit.causes.T)[fit.marks != TAIL] == pytest.approx(0, abs=1e-6)
    unshared = ~bidirected(fit.marks) & ~np.eye(10, dtype=bool)
    assert (np.linalg.inv(precision) - fit.loadings @ fit.loadings.T)[unshared] == pytest.approx(0, abs=1e-6)
