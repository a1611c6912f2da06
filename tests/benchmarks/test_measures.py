from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import mbsplit
from benchmarks import accuracy, cases, density, measures, speed
from mbsplit.model.mixed_graph import Edge, MixedGraph


def graph(arcs):
    return nx.DiGraph([tuple(arc) for arc in arcs.split()])


CASE = cases.Case(graph("HA HB HC HD DE EF GF"), pd.DataFrame(columns=list("ABCDEFG")))


@pytest.mark.parametrize(
    ("arcs", "found", "invented", "edits"),
    [
        ("LA LB LC LD DE EF GF", 1, 0, 0),
        ("LA LB LC DL ED EF GF", 1, 0, 0),  # the same class
        ("LA LB LC LD DE EF FG", 1, 0, 2),  # the collider at F is lost
        ("LA LB LD DE EF GF", 1, 0, 1),  # C is left out altogether
        ("DE EF GF", 0, 0, 4),
        ("LA LG DE EF GF", 0, 1, 4),
        ("LA LB LC LD DE EF GF MF MG", 1, 1, 2),
    ],
)
def test_latents_and_edits_are_counted(arcs, found, invented, edits):
    verdict = measures.verdict(CASE, graph(arcs))
    assert (verdict.hidden, verdict.found, verdict.invented, verdict.edits) == (1, found, invented, edits)


def test_a_clique_of_bidirected_edges_is_one_latent_and_open_directions_can_be_free():
    edges = [Edge(*pair, "arrow", "arrow") for pair in ("AB", "AC", "AD", "BC", "BD", "CD")]
    mixed = MixedGraph(tuple(CASE.rows), (*edges, *(Edge(*pair, "tail", "tail") for pair in ("DE", "EF", "FG"))))
    lenient = measures.verdict(CASE, mixed, lenient=True)
    assert (lenient.found, lenient.invented, lenient.edits) == (1, 0, 0)
    assert measures.verdict(CASE, mixed).edits > 0


def test_links_and_directions_are_held_to_the_truth():
    stated = {("L", "A"): 0.2, ("A", "L"): 0.6, ("E", "F"): 1.0, ("A", "G"): 0.95, ("M", "B"): 0.4}
    result = SimpleNamespace(arc_probabilities=stated)
    result.belief = lambda *arc: mbsplit.Result.belief(result, *arc)
    names = {name: name for name in CASE.rows} | {"L": "H"}
    claims = pd.DataFrame(measures.claims(CASE, result, names), columns=["kind", "stated", "true"])
    links, directions = (accuracy.calibration(claims, kind).dropna().to_numpy(float) for kind in accuracy.BANDS)
    assert links == pytest.approx(np.array([[1, 0.4, 0], [1, 0.8, 1], [1, 0.95, 0], [1, 1, 1]]))
    assert directions == pytest.approx(np.array([[1, 0.75, 0], [1, 1, 1]]))


@pytest.mark.parametrize("peer", ["pyagrum-hc", "miic", "flop"])
def test_a_peer_is_given_a_fair_table_and_its_answer_is_read_the_right_way_round(peer):
    first, second, noise = np.random.default_rng(0).normal(size=(3, 3000))
    rows = pd.DataFrame({"C": first + second + noise, "A": first, "B": second, "K": 1})
    truth = nx.compose(graph("AC BC"), nx.empty_graph("K", nx.DiGraph))
    assert speed.peer_figures(cases.Case(truth, rows), peer, limit=120)["edits"] == 0


def test_a_stopped_peer_is_set_beside_mbsplit_on_the_same_runs():
    runs = [("a", "mbsplit", 1), ("a", "miic", 5), ("b", "mbsplit", 100), ("b", "miic", np.nan)]
    table = pd.DataFrame(runs, columns=["run", "learner", "edits"]).assign(seconds=1, hidden=0, found=0, invented=0)
    assert speed.beside(table, "miic").edits.to_dict() == {"mbsplit": 1, "miic": 5}


def test_a_density_set_is_charged_for_every_column(tmp_path):
    (tmp_path / "toy").mkdir()
    for split, text in {"train": "0,0,0\n0,1,0\n1,0,0\n1,1,0\n" * 50, "test": "0,1,0\n0,1,1\n"}.items():
        (tmp_path / "toy" / f"toy.{split}.data").write_text(text)
    costs, *_ = density.measure(*(density.read_split(tmp_path, "toy", split) for split in ("train", "test")))
    assert list(costs) == pytest.approx(-np.log([201 / 202 / 4, 1 / 202 / 4]), abs=0.01)
