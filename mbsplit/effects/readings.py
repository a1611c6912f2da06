"""The ways to read a model causally, as far as they matter to one treatment, each with its probability.

A reading is one of the probable equivalence classes, with a direction for each open edge at the treatment. The effect
is the same throughout such a reading (Maathuis, Kalisch and Bühlmann, 2009; Perković, 2020).
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice, product
from math import prod

import networkx as nx

from mbsplit.comparison.edits import Arc
from mbsplit.comparison.graphs import drawn, equivalence_class, fixed_part, member
from mbsplit.errors import MbsplitError
from mbsplit.knowledge import Knowledge
from mbsplit.model.mixed_graph import MixedGraph
from mbsplit.model.network import Network
from mbsplit.model.result import Result

_MOST_CLASSES = 30
_MOST_DIRECTIONS = 512
_NEGLIGIBLE = 0.002


@dataclass(frozen=True, eq=False)
class Reading:
    probability: float
    graph: nx.DiGraph
    """An edge of open direction is an arc each way. None of the treatment's is open."""
    dag: nx.DiGraph
    """One way to direct the rest."""


class Order:
    """What prior knowledge says of which variable comes first."""

    def __init__(self, knowledge: Knowledge) -> None:
        self.required = {*knowledge.required, *((a, b) for a, b, chance in knowledge.probabilities if chance == 1)}
        self.required |= {(latent.name, child) for latent in knowledge.latents for child in latent.children}
        self.required |= {(parent, latent.name) for latent in knowledge.latents for parent in latent.parents}
        self.forbidden = {*knowledge.forbidden, *((a, b) for a, b, chance in knowledge.probabilities if chance == 0)}
        self._graph = nx.DiGraph([*self.required, *knowledge.precedences])
        for boundary, tier in enumerate(knowledge.tiers):  # a number stands between each tier and the next
            self._graph.add_edge(boundary, boundary + 1)
            self._graph.add_edges_from(arc for name in tier for arc in [(boundary, name), (name, boundary + 1)])

    def before(self, name: str) -> set[str]:
        return (
            {each for each in nx.ancestors(self._graph, name) if isinstance(each, str)}
            if name in self._graph
            else set()
        )

    def after(self, name: str) -> set[str]:
        return (
            {each for each in nx.descendants(self._graph, name) if isinstance(each, str)}
            if name in self._graph
            else set()
        )

    def rules_out(self, parent: str, child: str) -> bool:
        ordered = parent in self._graph and child in self._graph and nx.has_path(self._graph, child, parent)
        return ordered or (parent, child) in self.forbidden


def readings(model: Network | Result | MixedGraph, order: Order, treatment: str, outcome: str) -> list[Reading]:
    """The most probable first. Among equals, the one that the model draws comes first."""
    beliefs = model.arc_probabilities if isinstance(model, Result) else {}
    earlier, later = order.before(treatment), order.after(treatment)
    found: list[Reading] = []
    for probability, graph, shown in _classes(model, (treatment, outcome)):
        if lacking := sorted(arc for arc in order.required if not graph.has_edge(*arc)):
            raise MbsplitError("the knowledge requires {!r} -> {!r}, which the model lacks".format(*lacking[0]))
        graph.remove_edges_from([(a, b) for a, b in graph.edges if graph.has_edge(b, a) and order.rules_out(a, b)])
        ways = []
        for arcs in _directions(graph, treatment, shown):
            if (way := _directed(graph, arcs, treatment, earlier)) and not later.intersection(way[1].pred[treatment]):
                ways.append((prod(beliefs.get(arc, 0) + 1e-6 for arc in arcs), way))
        total = sum(weight for weight, _ in ways)
        found += [Reading(probability * weight / total, *way) for weight, way in ways]
    found = [each for each in found if each.probability >= _NEGLIGIBLE] or found
    if not found:
        raise MbsplitError(f"the model's arcs contradict the knowledge of what comes before and after {treatment!r}")
    total = sum(each.probability for each in found)
    found.sort(key=lambda each: -round(each.probability, 9))
    return [Reading(each.probability / total, each.graph, each.dag) for each in found]


def _classes(
    model: Network | Result | MixedGraph, asked: Collection[str]
) -> Iterator[tuple[float, nx.DiGraph, Collection[Arc]]]:
    """Each probable class, with its probability and the arcs of the member that shows it."""
    if isinstance(model, MixedGraph):
        if any("circle" in (edge.at_first, edge.at_second) for edge in model.edges):
            raise MbsplitError("an effect needs a graph whose edges are -->, <-> or ---, with no circles")
        yield 1.0, drawn(model)[0], ()
        return
    network = model.network if isinstance(model, Result) else model
    for probability, dag in _ranked(model, asked) if isinstance(model, Result) else [(1.0, network.graph)]:
        yield probability, equivalence_class(dag, network.settled_arcs | network.form_arcs), dag.edges


def _ranked(result: Result, asked: Collection[str]) -> list[tuple[float, nx.DiGraph]]:
    """The network, with the arcs into the regions of the asked variables as each ranked class has them."""
    regions = [each for each in result.rankings if each.classes and any(name in asked for name in each.variables)]
    ranked = {name for region in regions for name in region.variables}
    rest = [arc for arc in result.network.arcs if arc[1] not in ranked]
    choices = [(prod(each.probability for each in one), one) for one in product(*(each.classes for each in regions))]
    found = []
    for probability, classes in sorted(choices, key=lambda choice: -choice[0])[:_MOST_CLASSES]:
        dag = nx.empty_graph(result.network.variables, nx.DiGraph)
        dag.add_edges_from([*rest, *(arc for each in classes for arc in each.arcs)])
        if probability > 0 and nx.is_directed_acyclic_graph(dag):
            found.append((probability, dag))
    total = sum(probability for probability, _ in found)
    return [(probability / total, dag) for probability, dag in found] or [(1.0, result.network.graph)]


def _directions(graph: nx.DiGraph, treatment: str, shown: Collection[Arc]) -> Iterator[list[Arc]]:
    """Each way to direct the treatment's open edges, those most like the `shown` arcs first."""
    undecided = sorted(set(graph.pred[treatment]) & set(graph.succ[treatment]))
    # Two new parents that were not joined would be a collider that the class lacks.
    joined = nx.Graph()
    joined.add_nodes_from(undecided)
    joined.add_edges_from((a, b) for a, b in product(undecided, undecided) if graph.has_edge(a, b))
    choices: list[list[str]] = [[], *islice(nx.enumerate_all_cliques(joined), _MOST_DIRECTIONS)]
    if len(choices) > _MOST_DIRECTIONS:
        raise MbsplitError(
            f"{len(undecided)} arcs at {treatment!r} are of open direction: say in tiers what comes before it"
        )
    as_shown = {name for name in undecided if (name, treatment) in shown}
    for parents in sorted(choices, key=lambda parents: len(as_shown.symmetric_difference(parents))):
        yield [(name, treatment) if name in parents else (treatment, name) for name in undecided]


def _directed(
    graph: nx.DiGraph, arcs: list[Arc], treatment: str, earlier: set[str]
) -> tuple[nx.DiGraph, nx.DiGraph] | None:
    """The class with these arcs and all that follows from them, and a member of it. None if it has no member.

    One thing that follows is that no path leads from the treatment back to an `earlier` variable.
    """
    unwanted = [(b, a) for a, b in arcs]
    while True:
        graph = graph.copy()
        graph.remove_edges_from(unwanted)
        if (dag := member(graph)) is None:
            return None
        graph = equivalence_class(dag, fixed_part(graph).edges)
        below = nx.descendants(fixed_part(graph), treatment)
        if below & earlier:
            return None
        if not (unwanted := [(a, b) for a, b in graph.out_edges(below) if b in earlier]):
            return graph, dag
