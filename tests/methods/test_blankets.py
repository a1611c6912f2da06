import json
import math
from collections import Counter
from itertools import product

import networkx as nx
import numpy as np
import pytest
from typer.testing import CliRunner

import mbsplit
from mbsplit.cli import build_app
from mbsplit_learners.blankets.by_table import blanket_by_table
from mbsplit_learners.blankets.polytrees import count_polytrees, make_message, predict
from tests.learners.reference import draw_data, table_length

METHODS = ["cpt", "nb", "mbp"]
SHAPE = [(), (0,), (), (1, 2), (1,)]


def true_blankets(network):
    return {name: tuple(sorted(members)) for name, members in nx.moral_graph(network.graph).adj.items()}


@pytest.mark.parametrize("target", range(5))
def test_cpt_is_algorithm_3(target):
    data, members = draw_data(SHAPE, [2, 3, 2, 4, 3], 800, seed=0), []
    others = [other for other in range(5) if other != target]

    def length(*more):
        return table_length(data.table((*members, *more, target))) + 2.0 * len(more)

    while (left := {*others} - {*members}) and length(best := min(left, key=length)) < length():
        members.append(best)
    assert blanket_by_table(data.models(), target, np.array(others), 2.0) == tuple(members)


def sent_row_by_row(message, target, families):
    counts, length = {family: Counter() for family in families}, 0.0

    def chance(family, values):
        *setting, value = values[list(family)]
        seen = [counts[family][(*setting, state)] + 1 for state in range(message.arities[family[-1]])]
        return seen[value] / sum(seen)

    for values, weight, natural in zip(message.codes.T, message.weights, message.natural.T, strict=True):
        active = [family for family in families if natural[family[-1]]]
        guesses = [
            np.where(np.arange(len(values)) == target, state, values) for state in range(message.arities[target])
        ]
        joint = [math.prod(chance(family, guess) for family in active) for guess in guesses]
        length -= weight * natural[target] * math.log(joint[values[target]] / sum(joint))
        for family in active:
            counts[family][tuple(values[list(family)])] += weight
    return length


@pytest.mark.parametrize("designed", [False, True], ids=["plain", "weights and interventions"])
@pytest.mark.parametrize(
    "families", [{(1,)}, {(1,), (1, 0), (1, 3), (1, 4)}, {(0, 1), (1, 2, 3), (1, 4)}, {(4, 0, 1), (2, 1, 3)}], ids=str
)
def test_a_polytrees_length_is_its_adaptive_code(families, designed):
    data, rng = draw_data(SHAPE, [2, 3, 2, 4, 3], 300, seed=1), np.random.default_rng(0)
    if designed:
        data.weights, data.forced = rng.exponential(size=300), rng.random(data.codes.shape) < 0.2
    message = make_message(data.rows())
    assert message.weights @ message.natural[1] == pytest.approx(data.table((1,)).sum())
    assert predict(message, 1, frozenset(families))[0] == pytest.approx(sent_row_by_row(message, 1, families))


@pytest.mark.parametrize("size", range(1, 5))
def test_polytrees_are_counted(size):
    """Every DAG without a loop in which the blanket of variable 0 is all the others."""
    trees = map(nx.from_prufer_sequence, product(range(size + 1), repeat=size - 1))
    count = 0
    for tree in trees:
        for steps in product([1, -1], repeat=size):
            dag = nx.DiGraph([edge[::step] for edge, step in zip(tree.edges, steps, strict=True)])
            count += len(nx.moral_graph(dag)[0]) == size
    assert count_polytrees(size) == count


@pytest.mark.parametrize("method", ["cpt", "mbp"])
def test_parents_children_and_spouses_are_found(method):
    network = mbsplit.random_network("A>C B>C C>D E>D D>F G", strength="strong", seed=1)
    assert mbsplit.find_blankets(mbsplit.simulate(network, 5000), method) == true_blankets(network)


@pytest.mark.parametrize("method", ["nb", "mbp"])
def test_a_blanket_too_large_for_a_table_is_found(method):
    network = mbsplit.random_network([("T", f"C{child}") for child in range(12)], states=3)
    assert mbsplit.find_blankets(mbsplit.simulate(network, 3000), method) == true_blankets(network)


@pytest.mark.parametrize("method", METHODS)
def test_the_order_of_rows_and_columns_does_not_matter(method):
    rows = mbsplit.simulate(mbsplit.random_network(30, strength="weak"), 300)
    rows.iloc[::9, 3] = None
    found = mbsplit.find_blankets(rows, method, workers=1)
    assert list(found) == list(rows)
    assert found == mbsplit.find_blankets(rows.iloc[::-1, ::-1], method, workers=2)


@pytest.mark.parametrize("method", METHODS)
def test_learn_uses_the_method(method):
    rows = mbsplit.simulate(mbsplit.random_network(12), 1000)
    result = mbsplit.learn(rows, blankets=method, latents=False, posterior=False)
    assert result.blankets == mbsplit.find_blankets(rows, method)


def test_the_command(tmp_path):
    mbsplit.simulate(mbsplit.random_network("A>B>C D E"), 2000).to_csv(tmp_path / "rows.csv", index=False, sep=";")

    def run(*words):
        words = ["blankets", str(tmp_path / "rows.csv"), "--ignore", "E", *words]
        return CliRunner().invoke(build_app(), words, catch_exceptions=False).stdout

    assert run() == "A: B\nB: A, C\nC: B\nD:\n"
    assert json.loads(run("--method", "mbp", "--json")) == {"A": ["B"], "B": ["A", "C"], "C": ["B"], "D": []}
    with pytest.raises(mbsplit.MbsplitError, match="cpt, nb, mbp"):
        run("--method", "iamb")
