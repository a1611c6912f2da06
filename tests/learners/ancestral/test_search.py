from itertools import combinations

import numpy as np
import pytest

from mbsplit_learners.ancestral.marks import NONE, bidirected, edits
from mbsplit_learners.ancestral.mmpc import skeleton
from mbsplit_learners.ancestral.order import best_dag
from mbsplit_learners.ancestral.pag import pag_of
from mbsplit_learners.ancestral.ricf import fit_graph
from mbsplit_learners.ancestral.score import GaussianScore
from mbsplit_learners.ancestral.search import PENALTIES, learn_mag
from mbsplit_learners.ancestral.tabu import tabu_search
from tests.learners.ancestral import reference

MANY = 10**7


def exact_case(seed, variables, parents, hidden):
    model = reference.random_model(np.random.default_rng(seed), variables, parents, hidden)
    return GaussianScore(reference.exact_correlation(*model), float(MANY), np.log(MANY)), reference.true_mag(*model)


@pytest.mark.parametrize("seed", range(5))
def test_mmpc_keeps_the_edges_of_a_dag_unless_a_test_separates_their_ends(seed):
    score, dag = exact_case(seed, 12, 2, 0)
    found = skeleton(score, 0.05)
    assert not found[dag == NONE].any()
    for pair in np.argwhere((dag != NONE) & ~found).tolist():
        others = set(range(12)) - set(pair)
        sets = [[*pair, *given] for size in range(4) for given in combinations(others, size)]
        precisions = [np.linalg.inv(score.correlation[np.ix_(chosen, chosen)]) for chosen in sets]
        assert min(abs(p[0, 1]) / np.sqrt(p[0, 0] * p[1, 1]) for p in precisions) < 1.96 / np.sqrt(MANY)


@pytest.mark.parametrize("seed", range(5))
def test_the_order_search_finds_a_dag_equivalent_to_the_truth(seed):
    score, dag = exact_case(seed, 15, 3, 0)
    assert np.array_equal(pag_of(best_dag(score, 20, np.random.default_rng(0))), pag_of(dag))


def test_the_default_search_finds_hidden_causes_given_enough_rows():
    cases = [exact_case(seed, 12, 3, 2) for seed in range(100)]
    confounded = [(score, pag_of(mag)) for score, mag in cases if bidirected(pag_of(mag)).any()]
    right = [
        np.array_equal(pag_of(learn_mag(score.correlation, MANY, "anneal", 1.5, 0.05, 0)), pag)
        for score, pag in confounded
    ]
    assert len(right) >= 8
    assert np.mean(right) >= 0.8


@pytest.mark.parametrize("seed", range(3))
def test_no_allowed_edit_improves_on_the_tabu_search(seed):
    score = exact_case(seed, 10, 3, 2)[0]._replace(rows=1000.0)
    allowed = skeleton(score, 0.05)
    found = tabu_search(score, allowed)
    assert not found[~allowed].any()
    for a, b, at_a, at_b in edits(np.argwhere(np.triu(allowed))):
        edited = found.copy()
        edited[b, a], edited[a, b] = at_a, at_b
        if reference.ancestral_by_definition(edited):
            assert fit_graph(score, edited)[1] > fit_graph(score, found)[1] - 0.5


@pytest.mark.parametrize("method", PENALTIES)
@pytest.mark.parametrize("seed", range(6))
def test_every_output_is_ancestral_and_maximal(method, seed):
    random = np.random.default_rng(seed)
    rows = reference.sample(random, *reference.random_model(random, 16, 5, 4), [14, 200, 5000][seed % 3])
    mag = learn_mag(np.corrcoef(rows.T), len(rows), method, 1.0, 0.05, 0)
    assert mag.any()
    assert reference.ancestral_by_definition(mag)
    assert np.array_equal(mag, reference.true_mag(*reference.canonical_model(mag)))
