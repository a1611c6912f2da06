"""Prior knowledge as the searches use it: prices on arcs, and a graph of what comes before what."""

from collections.abc import Hashable
from dataclasses import replace
from functools import reduce
from operator import or_

import networkx as nx
import numpy as np

from mbsplit_learners.ancestral.score import Flags, GaussianScore, Integers
from mbsplit_learners.priors import Priors


def renumbered(priors: Priors, numbers: Integers) -> Priors:
    """Variable v becomes `numbers[v]`."""
    new = numbers.tolist()
    return replace(
        priors,
        tiers={new[variable]: tier for variable, tier in priors.tiers.items()},
        precedences=frozenset((new[a], new[b]) for a, b in priors.precedences),
        arcs={(new[a], new[b]): probability for (a, b), probability in priors.arcs.items()},
    )


def precedence_graph(priors: Priors, size: int) -> nx.DiGraph:
    """Every causal order must follow these arcs. The nodes from `size` on are the boundaries between tiers."""
    graph = nx.empty_graph(size + max(priors.tiers.values(), default=-2) + 2, nx.DiGraph)
    nx.add_path(graph, range(size, len(graph)))
    for variable, tier in sorted(priors.tiers.items()):
        nx.add_path(graph, [size + tier, variable, size + tier + 1])
    graph.add_edges_from(sorted([*priors.precedences, *(arc for arc, chance in priors.arcs.items() if chance == 1)]))
    return graph


def reach(graph: nx.DiGraph, variables: Integers) -> Flags:
    """[a, b]: whether an acyclic graph has a path from the a-th of these variables to the b-th."""
    bits = {variable: 1 << place for place, variable in enumerate(variables.tolist())}
    above: dict[Hashable, int] = {}  # Upwards, as a sparse graph's nodes have fewer ancestors than descendants.
    waiting: list[Hashable] = list(bits)
    while waiting:
        parents = list(graph.predecessors(waiting[-1]))
        if unknown := [parent for parent in parents if parent not in above]:
            waiting += unknown
        else:
            above[waiting.pop()] = reduce(or_, (above[parent] | bits.get(parent, 0) for parent in parents), 0)
    packed = b"".join(above[variable].to_bytes(len(bits) // 8 + 1, "little") for variable in bits)
    rows = np.frombuffer(packed, np.uint8).reshape(len(bits), -1)
    return np.unpackbits(rows, axis=1, count=len(bits), bitorder="little").T.astype(np.bool_, order="C")


def priced(score: GaussianScore, priors: Priors) -> GaussianScore:
    """An arc with a stated probability costs BIC's ln(rows), less twice its log odds. One that is ruled out costs ∞."""
    if priors == Priors():
        return score
    size = len(score.correlation)
    prices = np.array(score.arc_prices)
    for (parent, child), probability in priors.arcs.items():
        with np.errstate(divide="ignore"):
            prices[parent, child] = np.log(score.rows) - 2 * (np.log(probability) - np.log1p(-probability))
    prices[reach(precedence_graph(priors, size), np.arange(size)).T] = np.inf
    for closed in priors.closed_tiers:
        members = [variable for variable, tier in priors.tiers.items() if tier == closed]
        prices[np.ix_(members, members)] = np.inf
    return score._replace(arc_prices=prices)
