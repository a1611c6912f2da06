"""How close a learned network is to the true one, by the measures of Zhang 2021, §3.5."""

from collections.abc import Collection
from dataclasses import dataclass

import networkx as nx

from mbsplit.comparison import edits
from mbsplit.comparison.divergence import Divergences, divergences, unseen_states
from mbsplit.comparison.edits import Arc, Differences
from mbsplit.comparison.graphs import equivalence_class, observed_names, opened
from mbsplit.errors import MbsplitError
from mbsplit.formats import Model, network_of
from mbsplit.model.mixed_graph import Mark, MixedGraph
from mbsplit.model.network import Network


@dataclass(frozen=True)
class Comparison:
    """A matched latent goes by its true name in `arcs`."""

    matches: dict[str, str | None]
    """Each true latent, with the learned latent that stands for it."""
    extra_latents: tuple[str, ...]
    arcs: Differences
    edits: int
    """Table 5.3: arcs missing, extra or reversed. An edge of open direction gets the benefit of the doubt."""
    latent_edits: int
    """Those of `edits` that touch a latent."""
    class_edits: int
    """Pairs that the two equivalence classes join differently."""
    mark_distance: int
    """Table 4.4, over the observed variables, with ↔ for a hidden common cause."""
    divergences: Divergences | None
    """None if either has no parameters, or a variable has none of its true states or is a number in just one."""
    unseen_states: dict[str, tuple[str, ...]]
    """True states that the learned network lacks. The divergences take them never to occur."""

    def __str__(self) -> str:
        latents = [f"{true} = {found}" if found else f"{true} missed" for true, found in self.matches.items()]
        lines = {
            "Latents": ", ".join(latents + [f"{name} extra" for name in self.extra_latents]),
            "Missing arcs": _listed(self.arcs.missing),
            "Extra arcs": _listed(self.arcs.extra),
            "Reversed arcs": _listed(self.arcs.reversed),
            "Left undirected": _listed(self.arcs.undirected),
            "Unseen states": ", ".join(f"{name}={s}" for name, states in self.unseen_states.items() for s in states),
            "Edit distance": f"{self.edits} ({self.latent_edits} at latents)",
            "Between classes": str(self.class_edits),
            "By edge marks": str(self.mark_distance),
        }
        if found := self.divergences:
            lines |= {"KL": f"{found.kl}", "KL, observed only": f"{found.observed_kl}", "CKL3": f"{found.ckl}"}
        return "\n".join(f"{label:<19}{text}" for label, text in lines.items() if text)


def compare(true: Model | MixedGraph, learned: Model | MixedGraph, *, rows: int = 10_000, seed: int = 0) -> Comparison:
    """Compare two networks, results, mixed graphs or files of them. A `.txt` file is a graph in Tetrad's format.

    A variable is observed if both have it and `learned` does not mark it latent. Divergences need two networks. They
    are exact for a small one, and otherwise estimated on `rows` rows drawn from the truth.
    """
    if rows < 2:
        raise MbsplitError(f"estimating a divergence takes two rows or more, not {rows}")
    truth, model = (each if isinstance(each, MixedGraph) else network_of(each) for each in map(opened, (true, learned)))
    if not (observed := dict.fromkeys(name for name in observed_names(model) if name in truth.variables).keys()):
        raise MbsplitError("the two networks have no observed variable in common")

    wanted, wanted_class, wanted_marks = _views(truth, observed)
    found, found_class, marks = _views(model, observed)
    matches = edits.match_latents(wanted, found, observed)
    extra = [name for name in found if name not in observed and name not in matches]
    taken = {*wanted, *found}
    names = matches | {name: edits.unused_name(name, taken) for name in extra if name in wanted}
    arcs = edits.differences(wanted, nx.relabel_nodes(found, names))
    classes = edits.differences(wanted_class, nx.relabel_nodes(found_class, names))
    wrong = arcs.missing + arcs.extra + arcs.reversed

    unseen, distances = {}, None
    if isinstance(truth, Network) and isinstance(model, Network):
        unseen = unseen_states(truth, model, observed)
        distances = divergences(truth, model, observed, matches, rows, seed)
    partners = {latent: name for name, latent in matches.items()}
    return Comparison(
        matches={name: partners.get(name) for name in wanted if name not in observed},
        extra_latents=tuple(extra),
        arcs=arcs,
        edits=len(wrong),
        latent_edits=sum(a not in observed or b not in observed for a, b in wrong),
        class_edits=len(classes.missing + classes.extra + classes.reversed + classes.undirected),
        mark_distance=edits.mark_distance(wanted_marks, marks),
        divergences=distances,
        unseen_states=unseen,
    )


def _views(model: Network | MixedGraph, observed: Collection[str]) -> tuple[nx.DiGraph, nx.DiGraph, dict[Arc, Mark]]:
    """The model's graph with its latents, its equivalence class, and its edge marks among the observed variables."""
    if isinstance(model, Network):
        graph = model.graph
        return graph, equivalence_class(graph, model.determined_arcs), edits.projected_marks(graph, observed)
    graph = edits.with_latents(model)
    if nx.is_directed_acyclic_graph(graph):
        whole = all(name in observed for name in model.variables)
        return graph, equivalence_class(graph), model.marks() if whole else edits.projected_marks(graph, observed)
    return graph, graph, {ends: mark for ends, mark in model.marks().items() if all(end in observed for end in ends)}


def _listed(arcs: tuple[Arc, ...]) -> str:
    return ", ".join(map(" -> ".join, arcs))
