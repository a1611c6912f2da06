"""Random causal graphs. Each has the nodes 0, 1, 2 and so on, and any hidden variables are named H1, H2 and so on."""

import networkx as nx
import numpy as np
from numpy.random import Generator


def even(size: int, rng: Generator, degree: float = 3) -> nx.DiGraph:
    """Every pair is as likely to be joined as any other, and a variable has `degree` neighbours on average."""
    graph = nx.empty_graph(size, nx.DiGraph)
    graph.add_edges_from(np.argwhere(np.triu(rng.random((size, size)) < degree / (size - 1), 1)).tolist())
    return graph


def dense(size: int, rng: Generator) -> nx.DiGraph:
    return even(size, rng, degree=7)


def scale_free(size: int, rng: Generator) -> nx.DiGraph:
    """Each variable takes two parents, and prefers those that have many neighbours already, so a few are hubs."""
    graph = nx.empty_graph(size, nx.DiGraph)
    graph.add_edges_from(map(sorted, nx.barabasi_albert_graph(size, 2, seed=int(rng.integers(2**31))).edges))
    return graph


def wide(size: int, rng: Generator) -> nx.DiGraph:
    """Sparse, but for one variable in six, which has from 6 to 12 parents. The last of those has 12."""
    outcomes = size // 6
    graph = even(size - outcomes, rng, degree=1)
    for child, count in enumerate([*rng.integers(6, 13, outcomes - 1), 12], size - outcomes):
        graph.add_edges_from((parent, child) for parent in rng.choice(child, count, replace=False).tolist())
    return graph


def with_hidden_causes(graph: nx.DiGraph, count: int, rng: Generator) -> nx.DiGraph:
    """Adds variables with four to seven children each, which they may share. Every second one has a parent too."""
    size, graph = len(graph), graph.copy()
    for number in range(1, count + 1):
        first, *children = sorted(rng.choice(size, rng.integers(5, 9), replace=False).tolist())
        graph.add_edges_from((f"H{number}", child) for child in children)
        if number % 2 == 0:
            graph.add_edge(first, f"H{number}")
    return graph


def measured(causes: int, indicators: int, crossed: float, rng: Generator) -> nx.DiGraph:
    """Hidden causes, some linked, with that many indicators each. The share `crossed` has a second cause."""
    hidden = [f"H{number + 1}" for number in range(causes)]
    graph = nx.relabel_nodes(even(causes, rng, degree=1), dict(enumerate(hidden)))
    for indicator in range(causes * indicators):
        own = indicator % causes
        graph.add_edge(hidden[own], indicator)
        if rng.random() < crossed:
            graph.add_edge(hidden[(own + rng.integers(1, causes)) % causes], indicator, faint=True)
    return graph


def common_causes(graph: nx.DiGraph, count: int, rng: Generator) -> list[str]:
    """Up to `count` variables to hide: each has three children or more, and no two are neighbours."""
    chosen: list[str] = []
    for name in rng.permutation([name for name in graph if graph.out_degree[name] >= 3]).tolist():
        if set(nx.all_neighbors(graph, name)).isdisjoint(chosen):
            chosen.append(name)
    return chosen[:count]
