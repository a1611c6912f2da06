"""What the report says, apart from how it looks."""

from typing import Any

from mbsplit.formats import network_of
from mbsplit.inference.description import evidence, profiles
from mbsplit.model.network import Network, Variable
from mbsplit.model.result import Result
from mbsplit.report.alternatives import regions, rivals

MAX_CELLS = 2000
"""How much of each table the page holds."""


def content(model: Network | Result) -> dict[str, Any]:
    """The template's variables. A bare network has no `result`, and so no evidence, columns or classes."""
    network, graph = network_of(model), model.graph
    result = model if isinstance(model, Result) else None
    number = {name: i for i, name in enumerate(network.variables)}
    found = {latent.name: latent for latent in result.latents} if result else {}
    latents = [
        {
            "variable": variable,
            "children": list(graph.successors(name)),
            "profiles": profiles(network, name),
            "found": found.get(name),
            "evidence": evidence(found[name]) if name in found else "",
            "open": [other for other in variable.parents if not graph[other][name]["determined"]],
        }
        for name, variable in network.variables.items()
        if variable.latent
    ]
    latents.sort(key=lambda card: -getattr(card["found"], "nits_saved", 0))
    arcs = [{"parent": number[a], "child": number[b], **arc} for a, b, arc in graph.edges(data=True)]
    return {
        "result": result,
        "number": number,
        "latents": latents,
        "arcs": arcs,
        "rivals": rivals(result) if result else [],
        "regions": regions(result) if result else [],
        "variables": [_variable(variable, number) for variable in network.variables.values()],
    }


def _variable(variable: Variable, number: dict[str, int]) -> dict[str, Any]:
    rows = variable.table.reshape(-1, len(variable.states))
    return {
        "name": variable.name,
        "states": variable.states,
        "latent": variable.latent,
        "parents": [number[parent] for parent in variable.parents],
        "rows": rows[: max(MAX_CELLS // rows.shape[1], 1)].round(3).tolist(),
        "rowCount": len(rows),
    }
