"""Equivalence classes of graphs, and a model in whichever form the user has it.

A class is a `networkx.DiGraph` in which an edge of open direction is an arc each way.
"""

import os
from collections.abc import Iterable
from pathlib import Path

import networkx as nx

from mbsplit.comparison.edits import Arc, with_latents
from mbsplit.errors import MbsplitError
from mbsplit.formats import Model, load, network_of
from mbsplit.model.mixed_graph import MixedGraph
from mbsplit.model.network import Network
from mbsplit.model.result import Result
from mbsplit_learners.structure.equivalence import compelled_arcs


def opened(model: Model | MixedGraph) -> Network | Result | MixedGraph:
    """The model itself, read if it is a path. A `.txt` file is a graph in Tetrad's format."""
    if isinstance(model, str | os.PathLike):
        return MixedGraph.load(model) if Path(model).suffix.lower() == ".txt" else load(model)
    return model


def observed_names(model: Network | Result | MixedGraph) -> list[str]:
    """The variables that the model does not mark as latent."""
    if isinstance(model, MixedGraph):
        return [name for name in model.variables if name not in model.latents]
    return [name for name, variable in network_of(model).variables.items() if not variable.latent]


def drawn(mixed: MixedGraph) -> tuple[nx.DiGraph, nx.DiGraph]:
    """The class that a user's graph stands for, with a latent behind its `<->` edges, and one member of it."""
    graph = with_latents(mixed)
    if (dag := member(graph)) is None:
        raise MbsplitError("the graph has a cycle, or undirected edges that cannot all be given a direction")
    return graph, dag


def equivalence_class(dag: nx.DiGraph, settled: Iterable[Arc] = ()) -> nx.DiGraph:
    """The graphs that imply the same independences as `dag` and direct the `settled` arcs as it does."""
    names = list(dag)
    number = {name: place for place, name in enumerate(names)}
    parents = [[number[parent] for parent in dag.pred[name]] for name in names]
    fixed = compelled_arcs(parents, [(number[a], number[b]) for a, b in settled if dag.has_edge(a, b)])
    graph = dag.copy()
    graph.add_edges_from((b, a) for a, b in dag.edges if (number[a], number[b]) not in fixed)
    return graph


def fixed_part(graph: nx.DiGraph) -> nx.DiGraph:
    """A view of a class without its edges of open direction."""
    return nx.subgraph_view(graph, filter_edge=lambda a, b: not graph.has_edge(b, a))


def member(graph: nx.DiGraph) -> nx.DiGraph | None:
    """A way to direct the open edges that makes no cycle and no new unshielded collider, if there is one.

    This is Dor and Tarsi's method: take away, one by one, a variable that can come last among those left.
    """
    left, dag = graph.copy(), nx.empty_graph(graph, nx.DiGraph)
    waiting = dict.fromkeys(graph)
    while waiting:
        name, _ = waiting.popitem()
        around = set(left.pred[name])
        if all(each in around and around - {each} <= {*nx.all_neighbors(left, each)} for each in left.succ[name]):
            dag.add_edges_from((parent, name) for parent in left.pred[name])
            waiting |= dict.fromkeys(left.pred[name])
            left.remove_node(name)
    return None if left else dag
