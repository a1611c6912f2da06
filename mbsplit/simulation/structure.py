"""Random networks, and the choice of which variables to hide."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import networkx as nx
import numpy as np

from mbsplit.errors import MbsplitError
from mbsplit.inference.sampling import generator
from mbsplit.model.network import Network, Variable
from mbsplit.model.table import MISSING
from mbsplit.simulation.tables import Floats, draw_marginals, draw_tables

STRENGTHS = {"weak": 0.06, "medium": 0.12, "strong": 0.18}
"""Bits of mutual information an arc, as in Zhang 2021, §6.1.1."""

_MOST_CELLS = 64_000


def random_network(
    shape: int | str | Iterable[tuple[str, str]],
    *,
    states: int = 2,
    strength: str | float = "medium",
    max_parents: int = 3,
    hide: int | str | Iterable[str] = (),
    seed: int = 0,
) -> Network:
    """A network with random tables.

    `shape` is a number of variables, each of which draws from none to `max_parents` parents; or the
    arcs, as (parent, child) pairs or as text such as "W>X H>X H>Y Z>Y". `strength` is "weak", "medium",
    "strong" or a number: the bits of mutual information in each arc. `hide` is as for `hidden`.
    """
    if not 2 <= states <= MISSING:
        raise MbsplitError(f"a variable has from 2 to {MISSING} states, not {states}")
    bits = _bits(strength, states)
    rng = generator(seed, "network")
    graph = _random_graph(shape, max_parents, rng) if isinstance(shape, int | np.integer) else _given_graph(shape)
    marginals = dict(zip(graph, draw_marginals(len(graph), states, rng), strict=True))

    by_parent_count = defaultdict(list)
    for name, count in graph.in_degree:
        if states ** (count + 1) > _MOST_CELLS:
            raise MbsplitError(f"the table of {name!r} would pass {_MOST_CELLS:,} cells: use fewer parents or states")
        by_parent_count[count].append(name)
    tables: dict[str, Floats] = {}
    for names in by_parent_count.values():
        families = np.array([[marginals[member] for member in (name, *graph.pred[name])] for name in names])
        tables.update(zip(names, draw_tables(families[:, 0], families[:, 1:], bits, rng), strict=True))

    labels = tuple(f"s{state}" for state in range(states))
    return hidden(Network(Variable(name, labels, tuple(graph.pred[name]), tables[name]) for name in graph), hide, seed)


def hidden(network: Network, hide: int | str | Iterable[str], seed: int = 0) -> Network:
    """The network with more variables marked latent: those named, or that many common causes, none adjacent."""
    if isinstance(hide, int | np.integer):
        names = _draw_common_causes(network, hide, generator(seed, "hide"))
    else:
        names = {hide} if isinstance(hide, str) else set(hide)
    if unknown := names - network.variables.keys():
        raise MbsplitError(f"cannot hide {min(unknown)!r}: the network has no such variable")
    variables = (replace(old, latent=old.latent or old.name in names) for old in network.variables.values())
    return Network(variables, columns=network.columns.values())


def _bits(strength: str | float, states: int) -> float:
    try:
        bits = float(STRENGTHS.get(str(strength), strength))
    except ValueError:
        raise MbsplitError(f"the strength is {', '.join(STRENGTHS)} or a number of bits, not {strength!r}") from None
    if not 1e-6 <= bits < np.log2(states):
        raise MbsplitError(f"between {states} states an arc carries from 0.000001 to under {np.log2(states):.3g} bits")
    return bits


def _random_graph(size: int, max_parents: int, rng: np.random.Generator) -> nx.DiGraph:
    """The variables' numbers say nothing about their causal order."""
    if size < 1 or max_parents < 0:
        raise MbsplitError("a random network needs one variable or more, and zero parents or more")
    graph = nx.empty_graph([f"V{number + 1}" for number in range(size)], nx.DiGraph)
    order = rng.permutation(list(graph)).tolist()
    for place, child in enumerate(order):
        count = min(place, int(rng.integers(max_parents + 1)))
        graph.add_edges_from((order[earlier], child) for earlier in rng.choice(place, count, replace=False))
    return graph


def _given_graph(shape: str | Iterable[tuple[str, str]]) -> nx.DiGraph:
    graph = nx.DiGraph()
    for path in _paths(shape) if isinstance(shape, str) else shape:
        if not all(path):
            raise MbsplitError(f"an arc needs a name at each end and no spaces, as in A>B, not {'>'.join(path)!r}")
        nx.add_path(graph, path)
    if not graph:
        raise MbsplitError("the shape has no variables")
    if not nx.is_directed_acyclic_graph(graph):
        raise MbsplitError(f"the arcs form a cycle: {' '.join(map('>'.join, nx.find_cycle(graph)))}")
    return graph


def _paths(text: str) -> list[list[str]]:
    if "<" in text:
        raise MbsplitError("write each arc from parent to child, as in A>B, with no '<'")
    return [word.split(">") for word in re.findall(r"[^\s,;]+", text.replace("->", ">"))]


def _draw_common_causes(network: Network, count: int, rng: np.random.Generator) -> set[str]:
    graph = network.graph
    taken = {name for name in graph if network[name].latent}
    chosen: list[str] = []
    for name in rng.permutation(list(graph)).tolist():
        if graph.out_degree[name] >= 2 and taken.isdisjoint([name, *nx.all_neighbors(graph, name)]):
            taken.add(name)
            chosen.append(name)
    if not 0 <= count <= len(chosen):
        raise MbsplitError(f"cannot hide {count} variables: found {len(chosen)} common causes that are not adjacent")
    return set(chosen[:count])
