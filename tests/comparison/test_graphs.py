"""Equivalence classes, and a Tetrad graph as the truth."""

import networkx as nx
import numpy as np

import mbsplit
from mbsplit.comparison.graphs import equivalence_class, member
from tests.effects.helpers import graph
from tests.models import from_arcs, small_network


def test_a_member_of_a_class_is_acyclic_and_has_that_class():
    rng = np.random.default_rng(0)
    for _ in range(100):
        whole = equivalence_class(small_network(rng).graph)
        dag = member(whole)
        assert nx.is_directed_acyclic_graph(dag)
        assert set(equivalence_class(dag).edges) == set(whole.edges)


def test_a_cycle_and_a_square_have_no_member():
    assert member(nx.cycle_graph(3, nx.DiGraph)) is None
    assert member(nx.cycle_graph(4).to_directed()) is None


def test_a_tetrad_graph_as_the_truth_counts_as_the_same_network_does(tmp_path):
    graph("A>B B>C H>C H>D C>E").save(tmp_path / "true.txt")
    for learned in from_arcs("BA BC CD CE AE"), from_arcs("BA BC KC KD CE", latents="K"):
        found, expected = (
            mbsplit.compare(true, learned) for true in (tmp_path / "true.txt", from_arcs("AB BC HC HD CE"))
        )
        assert found.divergences is None
        assert vars(found) | {"divergences": expected.divergences} == vars(expected)
    assert (found.matches, found.edits, found.class_edits) == ({"H": "K"}, 1, 0)


def test_a_bidirected_edge_in_the_truth_is_a_latent():
    found = mbsplit.compare(graph("A>B B~C D>C"), from_arcs("AB KB KC DC", latents="K"))
    assert (found.matches, found.edits, found.mark_distance) == ({"H1": "K"}, 0, 0)
