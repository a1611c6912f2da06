"""What the report says, apart from how it looks."""

from collections import defaultdict
from typing import Any

from mbsplit.formats import network_of
from mbsplit.formats.drawing import inline_svg, legend
from mbsplit.inference.description import evidence, profiles, state_label
from mbsplit.model.network import Network, Variable
from mbsplit.model.result import Result
from mbsplit.report.doubts import Link, joint_changes, least_certain, links

MAX_CELLS = 2000
"""How much of each table the page holds."""
_SIGNS = 3
"""How many things that go with a latent's state are told."""


def content(model: Network | Result) -> dict[str, Any]:
    """The template's variables. A bare network has no `result`, and so no evidence, columns or doubts."""
    network = network_of(model)
    result = model if isinstance(model, Result) else None
    number = {name: i for i, name in enumerate(network.variables)}
    every_link = links(result) if result else _bare_links(network)
    cards = _cards(network, result, every_link, number)
    meanings = {card["variable"].name: card["states"] for card in cards}
    return {
        "result": result,
        "number": number,
        "drawing": inline_svg(model, explained=False),
        "legend": legend(model),
        "latents": cards,
        "arcs": len(network.arcs),
        "doubts": least_certain(every_link),
        "open_links": [link for link in every_link if link.status == "open"],
        "joint_changes": joint_changes(result) if result else [],
        "model": {
            "variables": [_variable(each, number, meanings.get(name)) for name, each in network.variables.items()],
            "links": [vars(link) | {"parent": number[link.parent], "child": number[link.child]} for link in every_link],
            "setAside": list(result.set_aside.items()) if result else [],
        },
    }


def _bare_links(network: Network) -> list[Link]:
    determined = network.determined_arcs
    return [Link(*arc, "directed" if arc in determined else "open") for arc in network.arcs]


def _cards(
    network: Network, result: Result | None, every_link: list[Link], number: dict[str, int]
) -> list[dict[str, Any]]:
    """One for each latent, best supported first."""
    found = {latent.name: latent for latent in result.latents} if result else {}
    kin: dict[str, dict[str, list[str]]] = defaultdict(lambda: {"parents": [], "children": [], "open": []})
    for link in every_link:
        if link.status != "undrawn":
            kin[link.parent]["open" if link.status == "open" else "children"].append(link.child)
            kin[link.child]["open" if link.status == "open" else "parents"].append(link.parent)
    latents = [variable for variable in network.variables.values() if variable.latent]
    # A sign that is another latent's state says which, so that it can follow that latent's new names.
    hidden = {state_label(each, i): (number[each.name], i) for each in latents for i in range(len(each.states))}
    cards = [
        {
            "variable": variable,
            "found": found.get(variable.name),
            "evidence": evidence(found[variable.name]) if variable.name in found else "",
            "states": [
                {
                    "share": profile.probability,
                    "signs": [vars(sign) | {"of": hidden.get(sign.label)} for sign in profile.signs[:_SIGNS]],
                }
                for profile in profiles(network, variable.name)
            ],
            **kin[variable.name],
        }
        for variable in latents
    ]
    return sorted(cards, key=lambda card: -getattr(card["found"], "nits_saved", 0))


def _variable(variable: Variable, number: dict[str, int], meanings: list[Any] | None) -> dict[str, Any]:
    rows = variable.table.reshape(-1, len(variable.states))
    return {
        "name": variable.name,
        "states": variable.states,
        "latent": variable.latent,
        "meanings": meanings,
        "parents": [number[parent] for parent in variable.parents],
        "rows": rows[: max(MAX_CELLS // rows.shape[1], 1)].round(3).tolist(),
        "rowCount": len(rows),
    }
