import subprocess
import sys
from itertools import combinations, permutations, product
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest

import mbsplit
from mbsplit_learners.triggers.patterns import patterns_of, questions
from mbsplit_learners.triggers.search import take_census, trigger_showing


def as_dag(graph):
    dag = nx.empty_graph(len(graph), nx.DiGraph)
    dag.add_edges_from(("H" if graph[b, a] else a, b) for a, b in np.argwhere(graph).tolist())
    return dag


def slow_pattern(dag, size):
    return tuple(not nx.is_d_separator(dag, a, b, set(evidence)) for a, b, evidence in questions(size))


def labelled_dags(size):
    pairs = list(combinations(range(size), 2))
    for ways in product((0, 1, -1), repeat=len(pairs)):
        dag = nx.empty_graph(size, nx.DiGraph)
        dag.add_edges_from(pair[::way] for pair, way in zip(pairs, ways, strict=True) if way)
        if nx.is_directed_acyclic_graph(dag):
            yield dag


def test_patterns_agree_with_networkx():
    rng = np.random.default_rng(0)
    graphs = np.triu(rng.random((25, 6, 6)) < 0.4, 1)
    for graph in graphs:
        a, b = rng.choice(6, 2, replace=False)
        graph[a, b] = graph[b, a] = True
    assert patterns_of(graphs).tolist() == [list(slow_pattern(as_dag(graph), 6)) for graph in graphs]


def test_four_variables_agree_with_the_algorithm_as_printed():
    dags = list(labelled_dags(4))
    observed = {slow_pattern(dag, 4) for dag in dags}
    expected = set()
    for dag in filter(nx.is_weakly_connected, dags):
        for a, b in dag.edges:
            candidate = nx.DiGraph([("H", a), ("H", b), *(dag.edges - {(a, b)})])
            if slow_pattern(candidate, 4) not in observed:
                expected.add(frozenset(candidate.edges))
    found = {
        frozenset(as_dag(trigger[np.ix_(order, order)]).edges)
        for trigger in take_census(4).triggers
        for order in permutations(range(4))
    }
    assert found == expected
    assert [(str(trigger), trigger.core) for trigger in mbsplit.find_triggers(4).triggers] == [
        ("H>X H>Y W>X Z>Y", "Big-W"),
        ("H>X H>Y W>X W>Z Z>Y", "covered Big-W"),
    ]


@pytest.mark.parametrize(
    ("size", "counts"),
    [(2, (2, 1, 0, 0)), (3, (6, 4, 0, 0)), (4, (31, 24, 2, 2)), (5, (302, 267, 59, 36)), (6, (5984, 5647, 2613, 1234))],
)
def test_counts_agree_with_an_independent_enumeration(size, counts):
    search = mbsplit.find_triggers(size)
    assert (search.dags, search.connected_dags, len(search.triggers), search.patterns) == counts


@pytest.mark.parametrize("size", [5, 6])
def test_every_trigger_holds_big_w_as_an_induced_subgraph(size):
    big_w = {("H", "X"), ("H", "Y"), ("W", "X"), ("Z", "Y")}
    cores = {"Big-W": big_w, "covered Big-W": big_w | {("W", "Z")}}
    for trigger in mbsplit.find_triggers(size).triggers:
        assert {arc for arc in trigger.arcs if set(arc) <= set("HWXYZ")} == cores[trigger.core]


@pytest.mark.parametrize(("size", "unseen"), [(5, 19), (6, 1378)])
def test_some_triggers_show_in_no_four_of_their_variables(size, unseen):
    small = {
        pattern.tobytes()
        for order in permutations(range(4))
        for pattern in patterns_of(take_census(4).triggers[:, order][:, :, order])
    }
    place = {question: index for index, question in enumerate(questions(size))}
    margins = [
        [place[four[a], four[b], tuple(four[v] for v in evidence)] for a, b, evidence in questions(4)]
        for four in combinations(range(size), 4)
    ]
    patterns = patterns_of(take_census(size).triggers)
    assert sum(small.isdisjoint(margin.tobytes() for margin in pattern[margins]) for pattern in patterns) == unseen


def test_the_manuals_trigger_shows_its_big_w_only_given_a_fifth_variable():
    graph = mbsplit.random_network("H>X H>Y W>X Z>Y W>A A>X A>Y").graph
    assert set(graph.edges) in [set(trigger.arcs) for trigger in mbsplit.find_triggers(5).triggers]
    assert nx.is_d_separator(graph, "W", "Y", {"A"})
    assert not nx.is_d_separator(graph, "W", "Y", set())


def test_a_pattern_is_matched_under_its_own_names():
    rng = np.random.default_rng(0)
    for trigger in take_census(5).triggers:
        order = rng.permutation(5)
        pattern = patterns_of(trigger[np.ix_(order, order)][None])[0]
        match = trigger_showing(pattern, 5)
        assert (patterns_of(match[None])[0] == pattern).all()
        assert match.sum() <= trigger.sum()
    assert trigger_showing(patterns_of(np.eye(5, k=1, dtype=bool)[None])[0], 5) is None


@pytest.mark.parametrize("size", [-1, 1, 7])
def test_sizes_out_of_range_are_refused(size):
    with pytest.raises(mbsplit.MbsplitError, match="from 2 to 6"):
        mbsplit.find_triggers(size)


def test_the_command_lists_and_draws(tmp_path):
    command = [sys.executable, "-m", "mbsplit", "triggers", "4", "--out", tmp_path / "four.svg"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert lines[-1] == "4 variables: 31 DAGs, 24 connected, 2 triggers, 2 dependency patterns"
    assert len(ElementTree.parse(tmp_path / "four.svg").findall(".//*[@class='edge']")) == 4 + 5
