"""GraphML, for Gephi, Cytoscape and yEd."""

import json

import networkx as nx

from mbsplit.formats import network_of
from mbsplit.formats.spelling import XML_DECLARATION, distinct, document, printable
from mbsplit.model.network import Network
from mbsplit.model.result import Result


def dumps(model: Network | Result) -> bytes:
    graph, network = model.graph, network_of(model)
    nx.set_edge_attributes(graph, {arc: vars(strength) for arc, strength in network.strengths.items()})
    if not model.finished:
        graph.graph["unfinished"] = True
    for name, node in graph.nodes(data=True):
        node["label"] = printable(name)
        node["model"] = printable(network.describe(name))
        node["states"] = printable(json.dumps(node["states"], ensure_ascii=False))  # GraphML has no lists.
    graph = nx.relabel_nodes(graph, dict(zip(graph, distinct(list(graph), printable), strict=True)))
    return document([XML_DECLARATION, *nx.generate_graphml(graph)])
