"""When another network would fit the data equally well and answer differently.

Both tests treat what is given as part of the outcome, so with evidence they can warn needlessly.
"""

from collections.abc import Iterator

import networkx as nx

from mbsplit.model.network import Network


def caveats(network: Network, outcome: set[str], do: set[str]) -> tuple[str, ...]:
    """One sentence for each thing that P(outcome | do) rests on and the data leaves open."""
    named = {name for name in outcome | do if network[name].latent}
    notes = [
        f"{name} is latent: its states and tables are fitted, and others may fit as well." for name in sorted(named)
    ]
    if do and (arcs := _open_directions(network, outcome, do)):
        listed = ", ".join(f"{parent} → {child}" for parent, child in arcs)
        notes.append(f"The effect rests on the direction of {listed}, which observational data leaves open.")
    if do and (latents := _confounders(network, outcome, do)):
        listed = ", ".join(sorted(latents))
        notes.append(f"The effect rests on the tables of the latent {listed}, which the data may not pin down.")
    return tuple(notes)


def _open_directions(network: Network, outcome: set[str], do: set[str]) -> list[tuple[str, str]]:
    """The undetermined arcs that start a possibly causal path from `do` to `outcome`.

    The effect is the same throughout the equivalence class if there are none (Perković, 2020).
    """
    undetermined = sorted(set(network.arcs) - network.determined_arcs)
    possible = network.graph
    possible.add_edges_from((child, parent) for parent, child in undetermined)
    possible.remove_nodes_from(do)
    upstream = _with_ancestors(possible, outcome)
    return [arc for arc in undetermined if do.intersection(arc) and upstream.intersection(arc)]


def _confounders(network: Network, outcome: set[str], do: set[str]) -> set[str]:
    """The latents that keep the effect from being a function of the observed distribution.

    This is Tian and Pearl's identification. A district is a set of variables joined by hidden common
    causes; the effect is identified if each district that it needs can be cut free of all else.
    """
    graph = network.graph
    hidden = {name for name, variable in network.variables.items() if variable.latent} - outcome - do

    def districts(members: set[str]) -> Iterator[set[str]]:
        """The districts of `members`, each with the latents that join it."""
        joined = graph.subgraph(members).copy()
        joined.remove_edges_from([(parent, child) for parent, child in joined.edges if parent not in hidden])
        return nx.weakly_connected_components(joined)

    culprits = set()
    for needed in districts(_with_ancestors(graph.subgraph(set(graph) - do), outcome)):
        if not (needed & hidden and (seen := needed - hidden)):
            continue
        around, previous = set(graph) - hidden, None
        while around != previous:
            ancestors = _with_ancestors(graph.subgraph(around | hidden), seen)
            district = next(each for each in districts(ancestors) if seen <= each)
            around, previous = district - hidden, around
        if around != seen:
            culprits |= district & hidden
    return culprits


def _with_ancestors(graph: nx.DiGraph, names: set[str]) -> set[str]:
    return {name for layer in nx.bfs_layers(graph.reverse(copy=False), list(names)) for name in layer}
