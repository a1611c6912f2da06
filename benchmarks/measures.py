"""How near a learned graph is to a case's truth. The matching of latents and the edits are `mbsplit.compare`'s."""

from collections.abc import Container, Iterator
from dataclasses import dataclass

import networkx as nx
import numpy as np

import mbsplit
from benchmarks.cases import Case
from mbsplit.comparison.edits import with_latents
from mbsplit.model.mixed_graph import MixedGraph


@dataclass(frozen=True)
class Verdict:
    hidden: int
    found: int
    """Hidden variables whose matched latent shares at least half of the columns that either is joined to."""
    invented: int
    """Learned latents that share fewer than two columns with their match, or have none."""
    edits: int
    """Pairs that the two equivalence classes join differently."""
    missing: int
    extra: int
    """Of the edits, the links that only the truth has, and only the learned graph. The rest are directions."""
    true_names: dict[str, str]
    """For each column and each learned latent that is not invented, its name in the truth."""

    def figures(self) -> dict[str, float]:
        return {name: figure for name, figure in vars(self).items() if name != "true_names"}


def _outline(graph: nx.DiGraph, columns: Container[str], state: str) -> mbsplit.Network:
    """A graph as a network. `compare` measures no divergence between two of these that differ in `state`."""
    return mbsplit.Network(
        mbsplit.Variable(name, (state,), tuple(parents), np.ones([1] * (len(parents) + 1)), name not in columns)
        for name, parents in graph.pred.items()
    )


def verdict(case: Case, learned: nx.DiGraph | MixedGraph, lenient: bool = False) -> Verdict:
    """Of a DAG, or of a partly directed graph, in which each clique of ↔ edges counts as a latent.

    `lenient` is for a learner whose graph need not be a class: it gets its edits from the true DAG, with every open
    direction taken as right, where those are fewer.
    """
    columns = set(case.rows)
    if isinstance(learned, MixedGraph):
        graph, model = with_latents(learned), learned
    else:
        graph = nx.compose(nx.empty_graph(case.rows.columns, nx.DiGraph), learned)  # a constant column is left out
        model = _outline(graph, columns, "learned")
    comparison = mbsplit.compare(_outline(case.graph, columns, "true"), model)

    names, found = {name: name for name in columns}, 0
    for hidden, latent in comparison.matches.items():
        if latent is not None:
            wanted, got = (columns & {*nx.all_neighbors(*each)} for each in [(case.graph, hidden), (graph, latent)])
            if len(wanted & got) >= 2:
                names[latent] = hidden
                found += 2 * len(wanted & got) >= len(wanted | got)
    return Verdict(
        hidden=len(case.hidden),
        found=found,
        invented=len(graph) - len(names),
        edits=min(comparison.class_edits, comparison.edits) if lenient else comparison.class_edits,
        missing=len(comparison.arcs.missing),
        extra=len(comparison.arcs.extra),
        true_names=names,
    )


def divergence(case: Case, result: mbsplit.Result) -> float:
    """KL divergence from the truth over the columns, in nits a row. NaN for a case without true tables."""
    found = case.network and mbsplit.compare(case.network, result).divergences
    return found.observed_kl.value if found else np.nan


def claims(case: Case, result: mbsplit.Result, true_names: dict[str, str]) -> Iterator[tuple[str, float, bool]]:
    """What the posterior states, as "link" or "direction", its probability, and whether it is true.

    A direction is claimed for each true link that is stated to be more likely than not: the likelier way, given a link.
    """
    for first, second in nx.Graph(list(result.arc_probabilities)).edges:
        belief, ends = result.belief(first, second), (true_names.get(first), true_names.get(second))
        forward, back = case.graph.has_edge(*ends), case.graph.has_edge(*ends[::-1])
        yield "link", belief["adjacency"], forward or back
        if (forward or back) and belief["adjacency"] > 0.5:
            share = min(belief["probability"] / belief["adjacency"], 1)
            yield ("direction", share, forward) if share >= 0.5 else ("direction", 1 - share, back)
