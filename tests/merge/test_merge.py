from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from mbsplit_learners.local.fitted import Fitted, Kind
from mbsplit_learners.model import LatentNode, Model
from mbsplit_learners.priors import Priors
from mbsplit_learners.problem import Region
from mbsplit_learners.tasks import RegionSearch, Scoring
from mbsplit_merge.combining import Merger, obeys_order
from mbsplit_merge.hard_priors import hard_priors
from mbsplit_merge.regions import RegionCutter
from tests.learners.reference import Data, draw_data, orders, required_model


def model(parents, costs=None):
    """Negative numbers are new latents. A family costs 10, less 1 for each parent, unless `costs` says otherwise."""
    latents = {variable: LatentNode(2) for variable in parents if variable < 0}
    families = {child: (*chosen, child) for child, chosen in parents.items()}
    fitted = {child: Fitted(Kind.TABLE) for child, family in families.items() if latents.keys() & family}
    prices = {child: 0.5 if child < 0 else 10.0 - len(chosen) for child, chosen in parents.items()}
    return Model(parents, latents, fitted, prices | (costs or {}))


def merged(*subnets, priors=None):
    problem = draw_data([()] * 5, [2] * 5, 10, seed=0).problem(priors=priors)
    merger = Merger(problem, model(required_model(problem).parents))
    for subnet in subnets:
        merger.offer(subnet)
    return merger.model


def graph_of(model):
    graph = nx.DiGraph(model.arcs())
    graph.add_nodes_from(model.parents)
    return graph


def test_subnets_that_agree_are_joined():
    assert merged(model({0: (), 1: (0,)}), model({1: (), 2: (1,)})).arcs() == [(0, 1), (1, 2)]


def test_an_arc_that_would_close_a_cycle_is_left_out():
    subnets = model({0: (), 1: (0,)}), model({1: (), 2: (1,)}), model({2: (), 0: (2,)})
    assert sorted(merged(*subnets).arcs()) == [(0, 1), (1, 2)]


@pytest.mark.parametrize(("cost", "arcs"), [(8.0, [(1, 0)]), (9.5, [(0, 1)])])
def test_the_shorter_direction_wins(cost, arcs):
    assert merged(model({0: (), 1: (0,)}), model({0: (1,), 1: ()}, {0: cost})).arcs() == arcs


@pytest.mark.parametrize("wider_first", [False, True])
def test_a_latent_found_twice_is_kept_once(wider_first):
    subnets = [model({-1: (), **dict.fromkeys(range(children), (-1,))}) for children in (3, 4)]
    found = merged(*subnets[:: -1 if wider_first else 1])
    (latent,) = found.latents
    assert latent >= 5
    assert sorted(found.arcs()) == [(latent, child) for child in range(4)]
    assert found.fitted.keys() == {latent, 0, 1, 2, 3}
    assert found.costs.keys() == found.parents.keys() == {latent, *range(5)}


def test_latents_of_separate_subnets_get_separate_numbers():
    found = merged(model({-1: (), 0: (-1,), 1: (-1,)}), model({-1: (), 2: (-1,), 3: (-1,)}))
    assert sorted(found.children()[latent] for latent in found.latents) == [[0, 1], [2, 3]]


@pytest.mark.parametrize("costs", [(9.0, 7.0), (7.0, 9.0)])
def test_of_two_latents_over_the_same_children_the_shorter_is_kept(costs):
    found = merged(*(model({-1: (), 0: (-1,), 1: (-1,), 2: (-1,)}, {2: cost}) for cost in costs))
    assert (len(found.latents), found.costs[2], found.length) == (1, 7.0, 45.5)


def test_a_latent_is_not_taken_apart_by_a_subnet_that_sees_only_some_of_its_children():
    found = merged(model({-1: (), 0: (-1,), 1: (-1,), 2: (-1,)}), model({2: (3,), 3: ()}, {2: 0.0}))
    assert [found.children()[latent] for latent in found.latents] == [[0, 1, 2]]
    assert len(found.arcs()) == 3


@pytest.mark.parametrize(("cost", "latents"), [(5.0, 0), (9.0, 1)])
def test_arcs_among_all_of_a_latents_children_replace_it_only_if_shorter(cost, latents):
    found = merged(model({-1: (), 0: (-1,), 1: (-1,), 2: (-1,)}), model({0: (), 1: (0,), 2: (0,)}, {2: cost}))
    assert len(found.latents) == latents
    assert len(found.fitted) == 4 * latents
    assert found.costs.keys() == found.parents.keys() == {*range(5), *found.latents}
    assert len(found.arcs()) == 2 + latents


def test_a_latent_that_would_close_a_cycle_is_left_out_whole():
    found = merged(model({0: (1,), 1: ()}), model({0: (1,), -1: (0,), 1: (-1,), 2: (-1,)}, {1: 0.0}))
    assert (found.arcs(), found.latents, found.fitted) == ([(1, 0)], {}, {})


def test_a_declared_latent_is_never_dropped():
    problem = draw_data([()] * 3, [2] * 3, 10, seed=0).problem(priors=Priors(latent_states=(2,)))
    start = model({0: (3,), 1: (3,), 2: (), 3: ()})
    merger = Merger(
        problem, replace(start, latents={3: LatentNode(2)}, fitted=dict.fromkeys([0, 1, 3], Fitted(Kind.TABLE)))
    )
    merger.offer(model({0: (), 1: (0,)}, {1: 0.0}))
    assert merger.model.arcs() == [(3, 0), (3, 1)]


def test_of_two_regions_that_clash_the_later_is_noted_as_refused_and_what_it_left_alone_stays():
    start = model(dict.fromkeys(range(5), ()))
    merger = Merger(draw_data([()] * 5, [2] * 5, 10, seed=0).problem(), start)
    merger.offer(model({0: (), 1: (0,), 2: (), 3: (2,)}), start)
    merger.offer(model({0: (1,), 1: (), 2: (), 3: (), 4: (3,)}, {3: 0.0}), start)
    assert merger.model.arcs() == [(0, 1), (2, 3), (3, 4)]
    assert (merger.changed, merger.refused) == ({1, 3, 4}, {0})


@pytest.mark.parametrize("priors", [Priors(tiers={0: 1, 2: 0}), Priors(precedences=frozenset({(2, 0)}))])
def test_two_lawful_subnets_cannot_make_a_path_against_the_order(priors):
    assert merged(model({0: (), 1: (0,)}), model({1: (), 2: (1,)}), priors=priors).arcs() == [(0, 1)]


def test_a_required_arc_survives_a_subnet_that_lacks_its_parent():
    assert merged(model({1: (2,), 2: ()}, {1: 0.0}), priors=Priors(arcs={(0, 1): 1.0})).arcs() == [(0, 1)]


@pytest.mark.parametrize("seed", range(40))
def test_obeying_the_order_is_having_a_lawful_total_order(seed):
    rng = np.random.default_rng(seed)
    *arcs, precedence = (tuple(rng.permutation(5)[:2].tolist()) for _ in range(4))
    priors = Priors({0: 0, 1: 1, 2: 2, 3: int(rng.integers(3))}, precedences=frozenset({precedence}))
    lawful = any(all(order.index(a) < order.index(b) for a, b in arcs) for order, _ in orders(5, priors))
    assert obeys_order({child: [a for a, b in arcs if b == child] for child in range(5)}, priors) == lawful


@pytest.mark.parametrize("seed", [0, 1, 4])  # draws whose latents are strong enough to find
def test_learned_subnets_merge_into_a_network_that_costs_what_its_pieces_did(seed):
    shape = [(), (), (0,), (0,), (0,), (0, 1), (5,), (1, 6), (1,), (1,), (9,)]
    full, rng = draw_data(shape, [3] * 11, 5000, seed, concentration=0.5), np.random.default_rng(seed)
    problem = Data(full.arities[2:], full.codes[2:]).problem("adaptive")

    def learned(start, task=Scoring, **settings):
        return task(Region(start, np.zeros((0, 2), np.int64)), (seed,), **settings).run(problem)

    merger = Merger(problem, learned(required_model(problem)))
    for part in [(0, 1, 2, 3), (3, 5, 6, 7), *(tuple(sorted(rng.permutation(9)[:6].tolist())) for _ in range(5))]:
        before = sum(merger.model.costs.values())
        merger.offer(learned(Model(dict.fromkeys(part, ())), RegionSearch, effort=1, sweeps=1, centres=part, passes=1))
        assert sum(merger.model.costs.values()) <= before
        assert nx.is_directed_acyclic_graph(graph_of(merger.model))
    assert merger.model.latents
    assert sum(learned(merger.model).costs.values()) == pytest.approx(sum(merger.model.costs.values()), abs=1)


def test_hard_priors_leave_open_only_what_no_subnet_settled():
    subnets = [model({0: (), 1: (0,), 2: ()}), model({1: (), 3: (1,)})]
    forbidden = dict.fromkeys([(0, 2), (2, 0), (1, 2), (2, 1)], False)
    assert hard_priors(model({0: (), 1: (0,), 2: (), 3: ()}), subnets) == forbidden | {(0, 1): True}


@pytest.fixture(params=range(8))
def cutter(request):
    """Sixty variables in a random order, of which the last four numbers are latent."""
    rng = np.random.default_rng(request.param)
    order = rng.permutation(60)
    parents = {
        int(child): tuple(rng.permutation(order[:i])[: rng.integers(3)].tolist()) for i, child in enumerate(order)
    }
    fitted = {child: Fitted(Kind.TABLE) for child, chosen in parents.items() if max((child, *chosen)) >= 56}
    network = Model(dict(sorted(parents.items())), dict.fromkeys(range(56, 60), LatentNode(2)), fitted)
    return RegionCutter(network, rng.integers(56, size=(56, 2)).tolist(), Priors())


def cores_of(cutter):
    return cutter.cores(cutter.model.parents, 6, np.random.default_rng(0))


def test_cores_partition_the_variables_and_keep_groups_of_latents_whole(cutter):
    cores = cores_of(cutter)
    assert sorted(member for core in cores for member in core) == list(range(60))
    assert all(any({*web} <= {*core} for core in cores) for _, web in cutter.model.latent_groups())


def test_a_region_holds_its_cores_blanket_with_whole_families(cutter):
    whole, moral = cutter.model, nx.moral_graph(graph_of(cutter.model))
    for core in cores_of(cutter):
        region = cutter.region(core)
        free = region.model.parents.keys() - region.frozen
        assert free == {*core}.union(*(moral[member] for member in core))
        webbed = {
            member for latents, web in whole.latent_groups() if region.model.latents.keys() & latents for member in web
        }
        assert all(region.model.parents[member] == whole.parents[member] for member in free | webbed)
        assert region.model.fitted.keys() == webbed
        assert {*region.candidates.ravel()} <= region.model.parents.keys()


def test_a_region_knows_every_path_between_its_members(cutter):
    """So nothing that is acyclic within it can close a cycle outside."""
    paths = nx.transitive_closure_dag(graph_of(cutter.model))
    for core in cores_of(cutter):
        region = cutter.region(core)
        known = nx.transitive_closure_dag(nx.DiGraph([*region.model.arcs(), *region.precedences]))
        assert {*known.edges} == {*paths.subgraph(region.model.parents).edges}
