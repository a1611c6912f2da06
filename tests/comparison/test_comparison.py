from dataclasses import replace
from itertools import permutations

import networkx as nx
import numpy as np
import pytest
from scipy.special import rel_entr

import mbsplit
from mbsplit import MbsplitError, Network, Variable, compare
from mbsplit.cli import build_app
from mbsplit.comparison import divergence
from mbsplit.model.mixed_graph import Edge, MixedGraph
from tests.methods.enumeration import joint

BIG_W = "W>X H>X H>Y Z>Y"
MARKS = {"-": "tail", "o": "circle", "<": "arrow", ">": "arrow"}


def network(shape, seed=0, **sizes):
    """Dirichlet tables, variables in order of name; names that start with H or L are latent."""
    graph, rng = mbsplit.random_network(shape).graph, np.random.default_rng(seed)
    size = {name: sizes.get(name, 2) for name in graph}
    return Network(
        Variable(
            name,
            tuple(f"s{state}" for state in range(size[name])),
            tuple(graph.pred[name]),
            rng.dirichlet(np.ones(size[name]), [size[parent] for parent in graph.pred[name]]),
            latent=name[0] in "HL",
        )
        for name in sorted(graph)
    )


def with_states(model, name, order, states=None):
    """The network with `name`'s states picked out, in `order`, and its table scaled to sum to one."""
    variables = []
    for variable in model.variables.values():
        family, table = (*variable.parents, variable.name), variable.table
        if name in family:
            table = table.take(order, family.index(name))
        labels = states or tuple(model[name].states[i] for i in order) if variable.name == name else variable.states
        variables.append(replace(variable, states=labels, table=table / table.sum(-1, keepdims=True)))
    return Network(variables)


def mixed(variables, *edges):
    return MixedGraph(tuple(variables), tuple(Edge(e[0], e[4], MARKS[e[1]], MARKS[e[3]]) for e in edges))


def values(comparison):
    found = comparison.divergences
    return [found.kl.value, found.observed_kl.value, found.ckl.value]


def test_each_kind_of_edit_counts_once():
    result = compare(network("W>X H>X H>Y H>Z"), network("X>W L>X L>Y L2>Z L2>W"))
    assert result.matches == {"H": "L"}
    assert result.extra_latents == ("L2",)
    assert result.arcs.missing == (("H", "Z"),)
    assert result.arcs.extra == (("L2", "W"), ("L2", "Z"))
    assert result.arcs.reversed == (("W", "X"),)
    assert (result.edits, result.latent_edits) == (4, 3)


def test_equivalent_networks_differ_in_arcs_but_not_in_class():
    result = compare(network("A>B>C"), network("C>B>A"))
    assert (result.edits, result.class_edits) == (2, 0)
    assert compare(network("A>B>C"), network("A>B C>B")).class_edits == 2


def test_a_latent_is_matched_by_its_arcs_not_its_name():
    result = compare(network("H>A H>B C D"), network("H>C H>D A B"))
    assert (result.matches, result.extra_latents, result.edits) == ({"H": None}, ("H",), 4)


@pytest.mark.parametrize("seed", range(8))
def test_the_matching_needs_the_fewest_edits(seed):
    rng = np.random.default_rng(seed)
    shapes = [" ".join(f"{kind}{i}>{v}" for i in range(3) for v in rng.choice([*"ABCDEF"], 3)) for kind in "HL"]
    true, learned = (network(f"{shape} A B C D E F") for shape in shapes)
    renamed = [
        nx.relabel_nodes(learned.graph, dict(zip(order, ["H0", "H1", "H2"], strict=True)))
        for order in permutations(["L0", "L1", "L2"])
    ]
    assert compare(true, learned).edits == min(len(graph.edges ^ true.graph.edges) for graph in renamed)


def test_a_latent_is_matched_through_other_latents():
    result = compare(network("H0>H1 H0>H2 H1>A H1>B H2>C H2>D"), network("L2>L0 L2>L1 L1>A L1>B L0>C L0>D"))
    assert (result.matches, result.edits) == ({"H0": "L2", "H1": "L1", "H2": "L0"}, 0)


@pytest.mark.parametrize(
    ("edge", "from_arc", "from_latent"),
    [("---", 2, 4), ("-->", 0, 2), ("<--", 4, 2), ("o->", 1, 1), ("<-o", 3, 1), ("<->", 2, 0), ("o-o", 2, 2)],
)
def test_table_4_4(edge, from_arc, from_latent):
    for shape, distance in [("X>Y", from_arc), ("H>X H>Y", from_latent), ("X Y", 6)]:
        assert compare(network(shape), mixed("XY", f"X{edge}Y")).mark_distance == distance
    assert compare(network("X>Y"), mixed("XY")).mark_distance == 6


def test_a_bidirected_clique_is_one_latent_and_an_open_edge_is_no_edit():
    result = compare(network("H>A H>B H>C W>A V>W"), mixed("ABCVW", "A<->B", "B<->C", "A<->C", "Wo->A", "Vo-oW"))
    assert (result.matches, result.edits, result.arcs.undirected) == ({"H": "H1"}, 0, (("V", "W"),))
    assert result.divergences is None


def slow_divergences(true, learned):
    """By definition, for networks whose variables correspond in order. CKL3 frees one variable at a time."""
    p, q = joint(true), joint(learned)
    hidden = tuple(axis for axis, variable in enumerate(true.variables.values()) if variable.latent)
    causal = 0
    for axis, (wanted, found) in enumerate(zip(true.variables, learned.variables, strict=True)):
        settings = p.sum(axis, keepdims=True)
        p_free = settings * joint(true, without=true.variables.keys() - {wanted})
        q_free = settings * joint(learned, without=learned.variables.keys() - {found})
        causal += rel_entr(p_free, q_free).sum()
    return [rel_entr(p, q).sum(), rel_entr(p.sum(hidden), q.sum(hidden)).sum(), causal]


@pytest.mark.parametrize("seed", range(4))
def test_divergences_follow_their_definitions_in_the_best_state_order(seed):
    true, learned = network(f"{BIG_W} W>H", seed, H=3, X=3), network("X>W L>X L>Y Y>Z", seed + 9, L=3, X=3)
    expected = min(slow_divergences(true, with_states(learned, "L", order)) for order in permutations(range(3)))
    assert values(compare(true, learned)) == pytest.approx(expected)


def test_a_missed_latent_is_uniform_and_apart():
    true, learned = network(BIG_W, H=3), network("W>X X>Y Z>Y", 1)
    padded = Network([replace(true["H"], table=np.full(3, 1 / 3)), *learned.variables.values()])
    assert values(compare(true, learned)) == pytest.approx(slow_divergences(true, padded))


def test_an_extra_latent_is_summed_out():
    true, learned = network("X>Y"), network("X>L>Y", 1, L=3)
    summed = Network([learned["X"], replace(true["Y"], table=learned["L"].table @ learned["Y"].table)])
    assert values(compare(true, learned)) == pytest.approx(slow_divergences(true, summed))


def test_the_order_of_states_and_a_split_state_cost_nothing():
    true = mbsplit.random_network("H>A H>B H>C H>D", states=3, strength=0.8, hide="H")
    split = with_states(true, "H", [2, 0, 1, 0], states=tuple("abcd"))
    split = Network(
        [*split.variables.values(), replace(split["H"], table=true["H"].table[[2, 0, 1, 0]] / [1, 2, 1, 2])]
    )
    assert values(compare(true, with_states(split, "A", [1, 2, 0]))) == pytest.approx([0, 0, 0], abs=1e-12)

    # The other way round, the halves of the state are told apart no better than by a coin, which is all there is.
    assert values(compare(split, true)) == pytest.approx([0, 0, 0], abs=1e-12)


def test_only_causal_kl_sees_a_reversed_arc():
    true = network("A>B")
    both = joint(true)
    flipped = [
        replace(true["A"], parents=("B",), table=(both / both.sum(0)).T),
        replace(true["B"], parents=(), table=both.sum(0)),
    ]
    kl, _, causal = values(compare(true, Network(flipped)))
    assert kl == pytest.approx(0, abs=1e-12)
    assert causal > 1e-3


def test_sampling_agrees_with_enumeration(monkeypatch):
    true, learned = network(BIG_W), network("W>X L>X L>Y Y>Z", 1)
    exact = values(compare(true, learned))
    monkeypatch.setattr(divergence, "_MOST_ENUMERATED", 0)
    found = compare(true, learned).divergences
    for estimate, value in zip([found.kl, found.observed_kl, found.ckl], exact, strict=True):
        assert abs(estimate.value - value) < 4 * estimate.error < 0.1 * value


def test_unseen_states_are_reported_and_ruled_out():
    true = network("A>B>C", B=3)
    result = compare(true, with_states(true, "B", [2, 0]))
    assert result.unseen_states == {"B": ("s1",)}
    assert values(result) == pytest.approx([0, 0, 0], abs=1e-12)
    assert compare(true, with_states(true, "C", [0, 1], states=("low", "high"))).divergences is None


def test_a_case_that_the_learned_network_forbids_is_infinitely_far():
    true = network("H>A H>B")
    learned = Network([true["H"], true["A"], replace(true["B"], table=np.array([[1.0, 0], [1, 0]]))])
    assert values(compare(true, learned)) == [np.inf] * 3


def test_networks_with_nothing_in_common_are_refused():
    with pytest.raises(MbsplitError, match="no observed variable in common"):
        compare(network("A>B"), network("C>D"))


def test_the_command_compares_files(tmp_path, capsys):
    network(BIG_W).save(tmp_path / "true.bif")
    network("X>W L>X L>Y Z>Y").save(tmp_path / "learned.xmlbif")
    build_app()(["compare", str(tmp_path / "true.bif"), str(tmp_path / "learned.xmlbif")], standalone_mode=False)
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[:3] == ["Latents H = L", "Reversed arcs W -> X", "Edit distance 1 (0 at latents)"]
    assert lines[-1].startswith("CKL3")
