from itertools import chain, combinations, count

import networkx as nx
import numpy as np
import pytest
from scipy.linalg import block_diag

from mbsplit_learners.ancestral.marks import ARROW, NONE, TAIL, bidirected, edits
from mbsplit_learners.ancestral.mmpc import skeleton
from mbsplit_learners.ancestral.moments import Moments
from mbsplit_learners.ancestral.order import best_dag
from mbsplit_learners.ancestral.pag import pag_of
from mbsplit_learners.ancestral.ricf import fit_graph
from mbsplit_learners.ancestral.score import even_score
from mbsplit_learners.ancestral.search import PENALTIES, Settings, learn_graphs
from mbsplit_learners.ancestral.tabu import tabu_search
from mbsplit_learners.ancestral.watch import Watch
from mbsplit_learners.priors import Priors
from tests.learners.ancestral import reference

MANY = 10**7


def exact_case(seed, variables, parents, hidden):
    model = reference.random_model(np.random.default_rng(seed), variables, parents, hidden)
    score = even_score(reference.exact_correlation(*model), MANY, np.log(MANY))
    return score.among(np.arange(variables - hidden)), reference.true_mag(*model)


def learn(correlation, rows, priors=None, watch=None, **settings):
    """The MAG and the PAG."""
    moments, ties = Moments(correlation, rows), np.arange(len(correlation))
    return learn_graphs(moments, priors or Priors(), ties, Settings(**settings), watch or Watch())


@pytest.mark.parametrize("seed", range(5))
def test_mmpc_keeps_the_edges_of_a_dag_unless_a_test_separates_their_ends(seed):
    score, dag = exact_case(seed, 12, 2, 0)
    found = skeleton(Moments(score.correlation, score.rows), 0.05, Watch())
    assert not found[dag == NONE].any()
    for pair in np.argwhere((dag != NONE) & ~found).tolist():
        others = set(range(12)) - set(pair)
        sets = [[*pair, *given] for size in range(4) for given in combinations(others, size)]
        precisions = [np.linalg.inv(score.correlation[np.ix_(chosen, chosen)]) for chosen in sets]
        assert min(abs(p[0, 1]) / np.sqrt(p[0, 0] * p[1, 1]) for p in precisions) < 1.96 / np.sqrt(MANY)


@pytest.mark.parametrize("seed", range(5))
def test_the_order_search_finds_a_dag_equivalent_to_the_truth(seed):
    score, dag = exact_case(seed, 15, 3, 0)
    found = best_dag(score, nx.empty_graph(15, nx.DiGraph), np.random.default_rng(0), Watch())
    assert np.array_equal(pag_of(found), pag_of(dag))


def test_the_default_search_finds_hidden_causes_given_enough_rows():
    cases = [exact_case(seed, 12, 3, 2) for seed in range(100)]
    confounded = [(score, pag_of(mag)) for score, mag in cases if bidirected(pag_of(mag)).any()]
    right = [np.array_equal(learn(score.correlation, MANY)[1], pag) for score, pag in confounded]
    assert len(right) >= 8
    assert np.mean(right) >= 0.8


@pytest.mark.parametrize("seed", range(3))
def test_no_allowed_edit_improves_on_the_tabu_search(seed):
    score = exact_case(seed, 10, 3, 2)[0]._replace(rows=1000.0)
    allowed = skeleton(Moments(score.correlation, score.rows), 0.05, Watch())
    found = tabu_search(score, allowed, np.zeros_like(allowed), Watch())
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
    mag, _ = learn(np.corrcoef(rows.T), len(rows), method=method, penalty=1.0)
    assert mag.any()
    assert reference.ancestral_by_definition(mag)
    assert np.array_equal(mag, reference.true_mag(*reference.canonical_model(mag)))


def test_hidden_causes_with_many_children_are_recovered():
    models = [reference.confounded_model(np.random.default_rng(seed), 15, 2, weakest=0.4) for seed in range(8)]
    wrong = marks = 0
    for model in models:
        pag = pag_of(reference.true_mag(*model))
        wrong += (learn(reference.exact_correlation(*model), 20_000)[1] != pag).sum()
        marks += np.count_nonzero(pag)
    assert wrong < 0.15 * marks


def test_a_graph_of_many_regions_is_learned_about_as_well_as_its_parts():
    models = [reference.confounded_model(np.random.default_rng(seed), 20, 1, weakest=0.4) for seed in range(6)]
    pag = block_diag(*(pag_of(reference.true_mag(*model)) for model in models))
    _, found = learn(block_diag(*(reference.exact_correlation(*model) for model in models)), 20_000)
    assert (found != pag).sum() < 0.15 * np.count_nonzero(pag)


def contrary_knowledge(random, size):
    """Consistent, but drawn with no regard to the data."""
    order = random.permutation(size).tolist()
    pairs = [(order[a], order[b]) for a, b in random.permutation(list(combinations(range(size // 2), 2)))]
    arcs = dict.fromkeys(pairs[:3], 1.0) | dict.fromkeys(pairs[6 : 6 + size], 0.0)
    tiers = {variable: place * 6 // size for place, variable in enumerate(order) if place % 4}
    return Priors(tiers, frozenset([5]), frozenset(pairs[3:6]), arcs)


def assert_obeys(mag, pag, priors):
    arcs = nx.DiGraph(mag.T == TAIL)
    assert reference.ancestral_by_definition(mag)
    for (parent, child), probability in priors.arcs.items():
        assert arcs.has_edge(parent, child) == (pag[child, parent] == TAIL) == probability
    assert not any(nx.has_path(arcs, later, earlier) for earlier, later in priors.precedences)
    for a, tier in priors.tiers.items():
        assert all(priors.tiers.get(b, tier) >= tier for b in nx.descendants(arcs, a))
        assert all(pag[b, a] in (NONE, ARROW) for b in priors.tiers if priors.tiers[b] < tier)
        assert tier not in priors.closed_tiers or tier not in map(priors.tiers.get, arcs[a])


@pytest.mark.parametrize(
    ("method", "size", "seed"), [("anneal", 70, 0), *((method, 14, seed) for method in PENALTIES for seed in range(4))]
)
def test_knowledge_is_obeyed_whatever_the_data_say(method, size, seed):
    random = np.random.default_rng(seed)
    correlation = reference.exact_correlation(*reference.confounded_model(random, size, 2))
    priors = contrary_knowledge(random, size)
    assert_obeys(*learn(correlation, 2000, priors, method=method), priors)


@pytest.mark.parametrize("method", PENALTIES)
def test_a_stop_at_any_moment_leaves_a_lawful_graph(method):
    random = np.random.default_rng(0)
    correlation = reference.exact_correlation(*reference.confounded_model(random, 14, 2))
    priors, asked = contrary_knowledge(random, 14), count()
    whole = Watch(lambda: next(asked) < 0)
    learn(correlation, 2000, priors, whole, method=method)
    assert whole.finished
    for moment in np.linspace(0, next(asked) - 1, 12).astype(int):
        watch = Watch(chain([False] * moment, [True]).__next__)
        assert_obeys(*learn(correlation, 2000, priors, watch, method=method), priors)
        assert not watch.finished
