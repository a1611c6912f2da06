import math
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from mbsplit_learners.posterior.classes import merge_classes, rank_classes
from mbsplit_learners.posterior.sampler import sample, sample_weights
from mbsplit_learners.priors import Priors
from tests.learners.reference import KNOWLEDGE, draw_data, family_lengths, full_space, orders, subsets, walk_in

SHAPE = [(), (0,), (0,), (1, 2), (3,)]


def exact_arc_probabilities(lengths, size, priors):
    """[parent, child], over every totally ordered model. Given the order, the families are independent."""
    logs, arcs = [], []
    for order, weight in orders(size, priors):
        log, chances = math.log(weight), np.zeros((size, size))
        for place, child in enumerate(order):
            options = subsets(order[:place])
            scores = [-lengths[child, parents] for parents in options]
            log += logsumexp(scores)
            for parents, share in zip(options, softmax(scores) if log > -math.inf else [], strict=False):
                chances[list(parents), child] += share
        logs.append(log)
        arcs.append(chances)
    return np.einsum("o,opc->pc", softmax(logs), arcs)


def arcs_of(walk, flags):
    children = np.repeat(np.arange(len(walk.tom.costs)), np.diff(walk.candidates.starts))
    return list(zip(walk.candidates.items[flags].tolist(), children[flags].tolist(), strict=True))


@pytest.mark.parametrize("knowledge", KNOWLEDGE)
@pytest.mark.parametrize("temperature", [1.0, 1.8])
@pytest.mark.parametrize("size", [4, 5])
def test_arc_probabilities_match_enumeration(size, temperature, knowledge):
    data = draw_data(SHAPE[:size], [2, 3, 2, 2, 3][:size], 60, seed=3, concentration=1)
    problem = data.problem(priors=KNOWLEDGE[knowledge])
    exact = exact_arc_probabilities(family_lengths(data, problem), size, problem.priors)
    assert ((exact > 0.05) & (exact < 0.95)).sum() >= 2, "a posterior without doubt would test little"
    space = full_space(problem)
    walk = walk_in(space)
    samples = sample(walk, 40_000, 50, temperature)
    parents, children = np.transpose(arcs_of(walk, slice(None)))
    found = sample_weights(samples.lengths, temperature) @ samples.arcs
    np.testing.assert_allclose(found, exact[parents, children], atol=0.015)


@pytest.mark.parametrize("arcs", [{(0, 1): 0.9}, {(0, 1): 0.2, (1, 0): 0.7}, {(0, 1): 0.4, (1, 0): 0.0}])
def test_without_data_a_soft_arc_has_its_stated_probability(arcs):
    data = draw_data(SHAPE[:4], [2] * 4, 10, seed=0)
    problem = data.problem(priors=Priors(arcs=arcs))
    lengths = {
        (child, parents): sum(problem.arc_cost(parent, child) for parent in parents)
        for child, parents in family_lengths(data, problem)
    }
    exact = exact_arc_probabilities(lengths, 4, problem.priors)
    assert {arc: exact[arc] for arc in arcs} == pytest.approx(arcs)


def pattern(arcs):
    """The skeleton and the colliders of unjoined parents, which define a Markov equivalence class."""
    skeleton = frozenset(map(frozenset, arcs))
    colliders = {(a, b, c) for a, c in arcs for b, d in arcs if c == d and a < b and frozenset((a, b)) not in skeleton}
    return skeleton, frozenset(colliders)


@pytest.fixture(scope="module")
def chain():
    data = draw_data(SHAPE, [2] * 5, 150, seed=5, concentration=1)
    problem = data.problem()
    walk = walk_in(space := full_space(problem))
    return space, walk, sample(walk, 2000, 50, 1.8), family_lengths(data, problem)


def test_recorded_lengths_are_those_of_the_sampled_models(chain):
    _, walk, samples, lengths = chain
    totals = []
    for flags in samples.arcs:
        graph = nx.DiGraph(arcs_of(walk, flags))
        graph.add_nodes_from(range(5))
        assert nx.is_directed_acyclic_graph(graph)
        totals.append(sum(lengths[child, tuple(sorted(graph.pred[child]))] for child in graph))
    np.testing.assert_allclose(samples.lengths, np.array(totals) - sum(lengths[v, ()] for v in range(5)), atol=1e-3)


def test_signatures_are_equal_just_for_markov_equivalent_models(chain):
    _, walk, samples, _ = chain
    assert not (samples.clean_arcs & ~samples.arcs).any()
    patterns = [pattern(arcs_of(walk, flags)) for flags in samples.clean_arcs]
    signatures = samples.signatures.sum(1).tolist()
    assert len({*patterns}) == len({*signatures}) == len({*zip(patterns, signatures, strict=True)}) > 10


def test_ranked_classes_hold_the_weight_of_their_members(chain):
    space, walk, samples, _ = chain
    weights, own = sample_weights(samples.lengths, 1.8), Counter()
    for flags, weight in zip(samples.clean_arcs, weights, strict=True):
        own[pattern(arcs_of(walk, flags))] += weight
    ranked = rank_classes(space.fitter, walk.candidates, samples, weights, list(range(5)))
    probabilities = [each.probability for each in ranked]
    assert probabilities == sorted(probabilities, reverse=True)
    assert all(each.probability >= own[pattern(each.arcs)] - 1e-9 > 0 for each in ranked)
    assert sum(probabilities) == pytest.approx(sum(weight for _, weight in own.most_common(30)), abs=1e-3)


def merged_slowly(posteriors, priors, sizes, divergences):
    posteriors, priors = dict(enumerate(posteriors)), dict(enumerate(priors))

    def gain(pair):
        a, b = (priors[each] for each in pair)
        return a * math.log((a + b) / a) + b * math.log((a + b) / b) - b * divergences[pair]

    while pairs := [(a, b) for a in priors for b in priors if (sizes[a], a) < (sizes[b], b) and gain((a, b)) > 0]:
        kept, gone = max(pairs, key=gain)
        posteriors[kept] += posteriors.pop(gone)
        priors[kept] += priors.pop(gone)
    return posteriors


@pytest.mark.parametrize("seed", range(10))
def test_classes_merge_greedily(seed):
    rng = np.random.default_rng(seed)
    posteriors, priors = rng.dirichlet(np.ones(12), 2)
    classes = posteriors, priors, rng.integers(3, 7, 12).tolist(), rng.exponential(15, (12, 12))
    merged = merge_classes(*classes)
    assert 1 < len(merged) < 12
    assert dict(merged) == pytest.approx(merged_slowly(*classes))


@pytest.mark.parametrize(("divergence", "left"), [(1.38, [(1, 1.0)]), (1.39, [(0, 0.7), (1, 0.3)])])
def test_the_simpler_of_two_classes_absorbs_the_other_within_two_bits(divergence, left):
    divergences = divergence * (1 - np.eye(2))
    assert merge_classes(np.array([0.7, 0.3]), np.ones(2), [4, 3], divergences) == left
