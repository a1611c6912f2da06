"""Edit distances between two graphs (Zhang 2021, §3.5.1, Tables 4.4 and 5.3).

A graph here is a `networkx.DiGraph`, in which an edge of open direction is an arc each way.
"""

from collections.abc import Collection, Container, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import networkx as nx
import numpy as np
from scipy.optimize import linear_sum_assignment

from mbsplit.model.mixed_graph import Mark, MixedGraph

Arc = tuple[str, str]

_MARK_SCALE = {"tail": 0, "circle": 1, "arrow": 2}
_WRONG_ADJACENCY = 6


@dataclass(frozen=True)
class Differences:
    """The pairs that two graphs join differently. An arc that the truth has is written its way."""

    missing: tuple[Arc, ...]
    extra: tuple[Arc, ...]
    reversed: tuple[Arc, ...]
    undirected: tuple[Arc, ...]
    """Joined in both graphs, with the direction open in just one."""


def differences(true: nx.DiGraph, learned: nx.DiGraph) -> Differences:
    """Compare two graphs whose variables are matched by name."""
    kinds: dict[str, list[Arc]] = {"missing": [], "extra": [], "reversed": [], "undirected": []}
    pairs = {frozenset(arc): arc for arc in [*learned.edges, *true.edges]}
    for a, b in sorted(pairs.values()):
        wanted, found = ((graph.has_edge(a, b), graph.has_edge(b, a)) for graph in (true, learned))
        if not any(found):
            kinds["missing"].append((a, b))
        elif not any(wanted):
            kinds["extra"].append((a, b))
        elif wanted != found:
            kinds["undirected" if all(wanted) or all(found) else "reversed"].append((a, b))
    return Differences(**{kind: tuple(arcs) for kind, arcs in kinds.items()})


def match_latents(true: nx.DiGraph, learned: nx.DiGraph, observed: Collection[str]) -> dict[str, str]:
    """Learned latent to true latent, one to one, so as to save the most edits.

    Arcs to observed variables make this an assignment problem. Arcs between latents count once their
    other ends are matched, so the assignment is solved again for as long as it saves more.
    """
    wanted, found = ([name for name in graph if name not in observed] for graph in (true, learned))
    itself = {name: name for name in observed}
    with_observed = savings = _savings(true, learned, wanted, found, itself)
    best: dict[str, str] = {}
    most = 0.0
    while True:
        pairs = [pair for pair in zip(*linear_sum_assignment(-savings), strict=True) if savings[pair] > 0]
        matches = {found[column]: wanted[row] for row, column in pairs}
        between_latents = _savings(true, learned, wanted, found, matches)
        saved = sum(with_observed[pair] + between_latents[pair] / 2 for pair in pairs)
        if saved <= most:
            return best
        best, most, savings = matches, saved, with_observed + between_latents


def _savings(
    true: nx.DiGraph, learned: nx.DiGraph, wanted: Sequence[str], found: Sequence[str], known: Mapping[str, str]
) -> np.ndarray:
    """[wanted, found]: two edits for each arc to a `known` variable that they share, and one if it is reversed."""
    rows = {name: row for row, name in enumerate(wanted)}
    savings = np.zeros((len(wanted), len(found)))
    for column, latent in enumerate(found):
        for neighbour in set(nx.all_neighbors(learned, latent)) & known.keys():
            twin = known[neighbour]
            for name in set(nx.all_neighbors(true, twin)) & rows.keys():
                arc = (latent, neighbour) if true.has_edge(name, twin) else (neighbour, latent)
                savings[rows[name], column] += 1 + learned.has_edge(*arc)
    return savings


def with_latents(mixed: MixedGraph) -> nx.DiGraph:
    """§5.2.2: each clique of bidirected edges becomes a latent, and `o->` an arc."""
    graph, bidirected = nx.empty_graph(mixed.variables, nx.DiGraph), nx.Graph()
    marks = mixed.marks()
    for (a, b), at_b in marks.items():
        if marks[b, a] != "arrow":
            graph.add_edge(a, b)
        elif at_b == "arrow":
            bidirected.add_edge(a, b)
    for number, clique in enumerate(sorted(map(sorted, nx.find_cliques(bidirected))), 1):
        latent = unused_name(f"H{number}", graph)
        graph.add_edges_from((latent, child) for child in clique)
    return graph


def projected_marks(dag: nx.DiGraph, observed: Collection[str]) -> dict[Arc, Mark]:
    """The DAG without its latents, as `MixedGraph.marks`: a path through latents is an arc, a common cause is ↔."""
    marks: dict[Arc, Mark] = {}
    latents = dag.subgraph(name for name in dag if name not in observed)
    reached = {
        latent: {
            child for link in {latent} | nx.descendants(latents, latent) for child in dag[link] if child in observed
        }
        for latent in latents
    }
    for children in reached.values():
        for a, b in combinations(children, 2):
            marks[a, b] = marks[b, a] = "arrow"
    for parent in observed:
        for link in dag[parent]:
            for child in reached.get(link, [link]):
                marks[parent, child], marks[child, parent] = "arrow", "tail"
    return marks


def mark_distance(true: Mapping[Arc, Mark], learned: Mapping[Arc, Mark]) -> int:
    """Table 4.4: 6 for a missing or extra edge; otherwise, at each end, 2 for a wrong mark and 1 for a circle."""
    ends = sum(abs(_MARK_SCALE[true[end]] - _MARK_SCALE[learned[end]]) for end in true.keys() & learned.keys())
    return ends + _WRONG_ADJACENCY * len(true.keys() ^ learned.keys()) // 2


def unused_name(name: str, taken: Container[str]) -> str:
    """The name, primed as often as it takes to be new."""
    while name in taken:
        name += "'"
    return name
