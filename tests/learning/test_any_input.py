"""Whatever the table, the options and the knowledge, the result is a lawful network."""

from itertools import combinations, permutations, product

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import mbsplit
from benchmarks.random_tables import random_knowledge
from mbsplit.learning import pipeline


def random_table(rng):
    size, rows = int(rng.choice([3, 6, 12, 30])), int(rng.choice([20, 300, 2000]))
    truth = mbsplit.random_network(size, states=int(rng.choice([2, 3])), strength="strong", seed=int(rng.integers(1e6)))
    frame = mbsplit.simulate(truth, rows, seed=1)
    hubs = sorted(frame, key=truth.graph.out_degree)[size - size // 6 :]
    frame = frame.drop(columns=hubs)
    frame = frame.loc[:, frame.nunique() > 1]
    if rng.random() < 0.3:
        frame["Copy"] = frame.iloc[:, 0]
    return frame


def assert_obeys(graph, known, latents):
    closure = nx.transitive_closure_dag(graph)
    for earlier, later in combinations(known.get("tiers", []), 2):
        assert not any(closure.has_edge(b, a) for a, b in product(earlier, later))
    assert not any(closure.has_edge(b, a) for a, b in known.get("precedences", []))
    assert all(graph.has_edge(*arc) for arc in known["required"])
    closed = [arc for tier in known.get("closed_tiers", []) for arc in permutations(known["tiers"][tier], 2)]
    for parent, child in [*known["forbidden"], *closed]:
        assert not nx.has_path(graph.subgraph([parent, child, *latents]), parent, child)
    for latent in known.get("latents", []):
        assert {*latent.children} <= {*graph[latent.name]}


@pytest.mark.parametrize("seed", range(24))
def test_the_network_is_lawful(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    if seed % 2:  # cut small networks as large ones are
        monkeypatch.setattr(pipeline, "ONE_REGION", 8)
        monkeypatch.setattr(pipeline, "CORE", 6)
    frame = random_table(rng)
    names = list(frame)
    known = random_knowledge(rng, names) if len(names) > 2 and rng.random() < 0.7 else {"required": [], "forbidden": []}
    options = {"merge": rng.choice(["release", "release", "hard"]).item(), "latents": rng.random() < 0.8}
    if len(frame) > 20 and rng.random() < 0.4:
        frame = frame.mask(rng.random(frame.shape) < 0.15)
    if rng.random() < 0.3:
        frame["Weight"], options["counts"] = rng.integers(4, size=len(frame)) * rng.choice([1, 0.7]), "Weight"
    if rng.random() < 0.3:
        frame["Set"], options["interventions"] = rng.choice(["", "", *names[:2]], len(frame)), "Set"
        frame.loc[frame[names[:2]].isna().any(axis=1), "Set"] = ""

    result = mbsplit.learn(frame, seed=seed, workers=1, effort=0.05, knowledge=mbsplit.Knowledge(**known), **options)

    graph, network = result.graph, result.network
    assert result.finished
    assert np.isfinite(result.message_length)
    assert nx.is_directed_acyclic_graph(graph)
    discovered = [latent.name for latent in result.latents if not latent.declared]
    assert_obeys(graph, known, discovered)
    assert all(graph.out_degree[latent] >= 2 for latent in discovered)
    assert options["latents"] or not discovered
    for variable in network.variables.values():
        assert variable.table_rows(100).min() > 0
        np.testing.assert_allclose(variable.table_rows(100).sum(-1), 1)
    for latent in result.latents:
        np.testing.assert_allclose(result.latent_posteriors[latent.name].sum(axis=1), np.ones(len(frame)), rtol=1e-5)
    chances = pd.Series(result.arc_probabilities, dtype=float)
    assert chances.between(0, 1).all()
    assert not result.arc_probabilities.keys() & {*known["forbidden"]}
    assert all(result.arc_probabilities[arc] == pytest.approx(1) for arc in known["required"])
