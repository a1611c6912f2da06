import networkx as nx
import numpy as np
from causallearn.graph.Dag import Dag
from causallearn.graph.GraphNode import GraphNode
from causallearn.utils.DAG2PAG import dag2pag

from mbsplit_learners.ancestral.ancestry import has_order, implied_mag, is_ancestral, maximal
from mbsplit_learners.ancestral.marks import ARROW, CIRCLE, TAIL
from mbsplit_learners.ancestral.pag import pag_of
from mbsplit_learners.ancestral.ricf import fit_graph
from mbsplit_learners.ancestral.score import even_score
from tests.learners.ancestral import reference


def test_is_ancestral_follows_the_definition():
    random = np.random.default_rng(0)
    graphs = [reference.random_marks(random, 7, 0.5) for _ in range(300)]
    verdicts = [is_ancestral(marks) for marks in graphs]
    assert verdicts == [reference.ancestral_by_definition(marks) for marks in graphs]
    assert 50 < sum(verdicts) < 250


def test_maximal_joins_exactly_the_pairs_that_nothing_separates():
    random = np.random.default_rng(0)
    kinds = [(TAIL, ARROW), (ARROW, TAIL), *[(ARROW, ARROW)] * 4]
    grown = 0
    for marks in filter(is_ancestral, (reference.random_marks(random, 7, 0.7, kinds) for _ in range(500))):
        assert np.array_equal(maximal(marks), reference.true_mag(*reference.canonical_model(marks)))
        grown += not np.array_equal(maximal(marks), marks)
    assert grown >= 10


def test_the_implied_mag_is_that_of_the_definition():
    random = np.random.default_rng(0)
    for _ in range(150):
        weights, observed = reference.confounded_model(random, 9, hidden=random.integers(1, 4), children=(2, 4))
        children = (weights[observed, : len(weights) - 9] != 0).astype(int)
        shared = (children @ children.T > 0) & ~np.eye(9, dtype=bool)
        implied = implied_mag(weights[np.ix_(observed, observed)].T != 0, shared)
        assert np.array_equal(implied, reference.true_mag(weights, observed))


def test_has_order_finds_every_cycle_of_arcs_and_precedences():
    random = np.random.default_rng(0)
    graphs = [(reference.random_marks(random, 7, 0.4), np.triu(random.random((7, 7)) < 0.2, 1)) for _ in range(200)]
    verdicts = [has_order(*graph) for graph in graphs]
    assert verdicts == [
        nx.is_directed_acyclic_graph(nx.DiGraph((marks.T == TAIL) | before)) for marks, before in graphs
    ]
    assert 30 < sum(verdicts) < 170


def pag_by_enumeration(mag, random):
    """The marks shared by every MAG that single changes reach, and that fits a generic distribution of the first."""
    weights, observed = reference.canonical_model(mag)
    correlation = reference.exact_correlation(weights * random.uniform(0.5, 1, weights.shape), observed)
    score = even_score(correlation, 1e9, 0.0).among(np.arange(len(mag)))
    exact = score.rows * np.linalg.slogdet(correlation)[1]
    members, seen = [mag], {mag.tobytes()}
    for member in members:
        for a, b in np.argwhere((member == ARROW).T):
            changed = member.copy()
            changed[a, b] = TAIL if member[a, b] == ARROW else ARROW
            if changed.tobytes() in seen or not is_ancestral(changed):
                continue
            seen.add(changed.tobytes())
            if np.array_equal(maximal(changed), changed) and fit_graph(score, changed)[1] < exact + 0.01:
                members.append(changed)
    return np.where((np.array(members) == mag).all(axis=0), mag, CIRCLE)


def test_pag_shows_the_marks_that_the_whole_equivalence_class_shares():
    random = np.random.default_rng(0)
    for marks in filter(is_ancestral, (reference.random_marks(random, 6, 0.55) for _ in range(300))):
        mag = maximal(marks)
        assert np.array_equal(pag_of(mag), pag_by_enumeration(mag, random))


def test_pag_matches_causal_learn_wherever_enumeration_does_not_refute_it():
    """Its `dag2pag` (0.1.4.8) leaves out some marks, and now and then gives one that the DAG contradicts."""
    random = np.random.default_rng(0)
    identical = 0
    for _ in range(100):
        weights, observed = reference.random_model(random, 8, 3, 2)
        nodes = [GraphNode(str(number)) for number in range(8)]
        dag = Dag(nodes)
        for child, parent in np.argwhere(weights):
            dag.add_directed_edge(nodes[parent], nodes[child])
        theirs = dag2pag(dag, [node for number, node in enumerate(nodes) if number not in observed])
        mag = reference.true_mag(weights, np.array(theirs.get_node_names(), int))
        if np.array_equal(pag_of(mag), reference.from_causal_learn(theirs)):
            identical += 1
        else:
            assert np.array_equal(pag_of(mag), pag_by_enumeration(mag, random))
    assert identical >= 70
