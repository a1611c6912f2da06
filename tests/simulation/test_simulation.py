import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.stats import chisquare, entropy

import mbsplit
from mbsplit import MbsplitError, Network, Variable
from mbsplit.cli import build_app
from mbsplit.reading.encode import read_table
from mbsplit.reading.options import ReadOptions
from tests.methods.enumeration import joint

EXAMPLES = Path(__file__).parents[2] / "examples"


def run(*arguments):
    build_app()(["simulate", *map(str, arguments)], standalone_mode=False)


def arc_bits(network):
    names, table = list(network.variables), joint(network)
    pairs = [np.einsum(table, range(table.ndim), [names.index(name) for name in arc]) for arc in network.arcs]
    return np.array([entropy(p.sum(0)) + entropy(p.sum(1)) - entropy(p.ravel()) for p in pairs]) / np.log(2)


@pytest.mark.parametrize("states", [2, 3])
@pytest.mark.parametrize(("strength", "bits"), [("weak", 0.06), ("medium", 0.12), ("strong", 0.18), (0.01, 0.01)])
def test_arcs_carry_the_information_asked_for(states, strength, bits):
    network = mbsplit.random_network("W>X H>X H>Y Z>Y>A", states=states, strength=strength)
    assert arc_bits(network) == pytest.approx(bits, rel=0.01)


def test_too_many_parents_share_what_a_child_can_carry():
    network = mbsplit.random_network([(parent, "Y") for parent in "ABCDE"], strength="strong")
    bits = arc_bits(network)
    assert 0.06 < bits.min() <= bits.max() < min(0.18, 1.05 * bits.min())


def test_rows_follow_the_joint_distribution():
    network = mbsplit.random_network("D>A D>B A>C B>C D>C", states=3)
    rows = mbsplit.simulate(network, 100_000)
    counts = rows.value_counts(sort=False).sort_index().to_numpy()
    assert chisquare(counts, len(rows) * joint(network).ravel()).pvalue > 0.01


def test_impossible_states_never_occur():
    network = Network([Variable("A", ("a", "b", "c", "d"), (), np.array([0, 0.5, 0.4999, 0]))])
    assert set(mbsplit.simulate(network, 100_000)["A"]) == {"b", "c"}


def test_a_seed_fixes_the_rows_whatever_their_number_and_whatever_is_hidden():
    network = mbsplit.random_network(8)
    many = mbsplit.simulate(network, 50_000, seed=1)
    assert mbsplit.simulate(network, 40_000, hide="V3", seed=1).equals(many.drop(columns="V3")[:40_000])
    assert not mbsplit.simulate(network, 50_000, seed=2).equals(many)


def test_a_random_network_hides_common_causes_that_are_apart():
    network = mbsplit.random_network(200, max_parents=2, hide=10)
    graph = network.graph
    latents = [name for name in graph if network[name].latent]
    assert nx.is_directed_acyclic_graph(graph)
    assert max(count for _, count in graph.in_degree) == 2
    assert len(latents) == 10
    assert min(graph.out_degree[name] for name in latents) >= 2
    assert not graph.subgraph(latents).edges
    assert set(mbsplit.simulate(network, 1)) == set(graph) - set(latents)


@pytest.mark.parametrize(
    ("shape", "settings", "message"),
    [
        ("A>B>A", {}, "cycle"),
        ("A > B", {}, "a name at each end"),
        ("A<B", {}, "from parent to child"),
        ("", {}, "no variables"),
        (0, {}, "one variable or more"),
        ("A>B", {"states": 1}, "from 2 to 255"),
        ("A>C B>C", {"states": 41}, "table of 'C'"),
        ("A>B", {"strength": "mild"}, "weak, medium, strong"),
        ("A>B", {"strength": 1.5}, "under 1 bits"),
        ("A>B", {"hide": ["C"]}, "cannot hide 'C'"),
        ("A>B", {"hide": 1}, "found 0 common causes"),
        ("A>B", {"seed": -1}, "seed"),
        ("A>B", {"hide": ["A", "B"]}, "every variable is hidden"),
    ],
)
def test_bad_requests_are_named(shape, settings, message):
    with pytest.raises(MbsplitError, match=message):
        mbsplit.simulate(mbsplit.random_network(shape, **settings), 10)


def test_commas_part_arcs_too():
    assert mbsplit.random_network("A->B, B>C;D").arcs == mbsplit.random_network("A>B>C D").arcs


def test_rows_are_drawn_from_a_result():
    result = mbsplit.learn(mbsplit.simulate(mbsplit.random_network("A>B"), 200), posterior=False, latents=False)
    assert mbsplit.simulate(result, 50).equals(mbsplit.simulate(result.network, 50))


def test_the_saved_truth_gives_the_same_rows_again(tmp_path):
    run("--variables", 12, "--hide-random", 1, "--truth", tmp_path / "true.bif", "--out", tmp_path / "rows.parquet")
    run(tmp_path / "true.bif", "--out", tmp_path / "rows.csv")
    rows = pd.read_csv(tmp_path / "rows.csv")
    assert rows.shape == (5000, 11)
    assert rows.equals(pd.read_parquet(tmp_path / "rows.parquet").astype(str))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "rows.csv"], "give one of"),
        (["--variables", 3, "--arcs", "A>B", "--out", "rows.csv"], "give one of"),
        ([EXAMPLES / "twenty.bif", "--states", 3, "--out", "rows.csv"], "for a random network"),
        (["--variables", 3, "--truth", "true.bif", "--out", "rows.xls"], "must end in"),
        (["--variables", 3, "--truth", "true.doc", "--out", "rows.csv"], "must end in"),
        (["--variables", 3, "--rows", 0, "--out", "rows.csv"], "number of rows"),
        (["--variables", 3, "--rows", 10**20, "--out", "rows.csv"], "do not fit in memory"),
        (["--arcs", "A>B", "--max-parents", 1, "--out", "rows.csv"], "not --arcs"),
        (["true.bif", "--truth", "./true.bif", "--out", "rows.csv"], "would replace the network"),
    ],
)
def test_a_refused_command_writes_nothing(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(MbsplitError, match=message):
        run(*arguments)
    assert not list(tmp_path.iterdir())


def test_the_bundled_rows_come_from_the_bundled_network(tmp_path):
    command = [sys.executable, "-m", "mbsplit", "simulate", EXAMPLES / "twenty.bif", "--out", tmp_path / "twenty.csv"]
    subprocess.run(command, check=True)
    assert (tmp_path / "twenty.csv").read_text() == (EXAMPLES / "twenty.csv").read_text()


@pytest.mark.parametrize("states", [("-1", "0", "1"), ("+", "-"), ("-0.5", "x")], ids=str)
def test_signed_states_read_back_as_they_were(states, tmp_path):
    table = np.full(len(states), 1 / len(states))
    Network(Variable(name, states, (), table) for name in ["A", "B"]).save(tmp_path / "true.xmlbif")
    run(tmp_path / "true.xmlbif", "--rows", 200, "--out", tmp_path / "rows.csv")
    assert [column.states for column in read_table(tmp_path / "rows.csv", ReadOptions()).columns] == [states] * 2
