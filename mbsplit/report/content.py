"""What the report says, apart from how it looks."""

from collections import defaultdict
from typing import Any

from mbsplit.formats import network_of
from mbsplit.formats.drawing import folded_copies, inline_svg, is_layered, legend
from mbsplit.inference.description import evidence, profiles, state_label
from mbsplit.model.network import Network, Variable
from mbsplit.model.result import Result
from mbsplit.report.doubts import Link, joint_changes, least_certain, links

MAX_CELLS = 2000
"""How much of each table the page holds."""
_MAX_IMPLIED_CELLS = 400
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
        "form_arcs": [arc for arc in network.arcs if arc in network.form_arcs],
        "model": {
            "variables": [_variable(network, network[name], number, meanings.get(name)) for name in number],
            "links": [_link(network, link, number) for link in every_link],
            "layered": is_layered(network),
            "drawnAs": {number[copy]: number[name] for copy, (name, _) in folded_copies(network).items()},
            "unused": list(_unused_columns(result).items()) if result else [],
        },
    }


def _unused_columns(result: Result) -> dict[str, str]:
    """The table's columns that are not variables, each with the reason."""
    unused = {name: f"set aside: {reason}" for name, reason in result.set_aside.items()}
    unused |= {name: f"a state of {column.name}" for column in result.columns for name in column.one_hot if name}
    return unused | ({result.weighted_by: "the rows' weights"} if result.weighted_by else {})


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
                for profile in ([] if variable.trait else profiles(network, variable.name))
            ],
            "loadings": network.loadings(variable.name) if variable.trait else {},
            **kin[variable.name],
        }
        for variable in latents
    ]
    return sorted(cards, key=lambda card: -getattr(card["found"], "nits_saved", 0))


def _link(network: Network, link: Link, number: dict[str, int]) -> dict[str, Any]:
    arc, told = (link.parent, link.child), vars(link) | {"parent": number[link.parent], "child": number[link.child]}
    if link.status == "undrawn":
        return told
    strength = network.strengths[arc]
    return told | {"strength": round(strength.strength, 2), "sign": strength.sign, "byForm": arc in network.form_arcs}


def _variable(
    network: Network, variable: Variable, number: dict[str, int], meanings: list[Any] | None
) -> dict[str, Any]:
    """A model that is not a table is told in a sentence, and by the table that it implies if that is small."""
    width = len(variable.states)
    continuous = variable.scale is not None or variable.trait is not None
    tabled = variable.is_table or (not continuous and variable.table_size <= _MAX_IMPLIED_CELLS)
    return {
        "name": variable.name,
        "states": variable.states,
        "latent": variable.latent,
        "number": variable.scale is not None,
        "unit": network.column(variable.name).unit,
        "trait": variable.trait,
        "meanings": meanings or None,
        "parents": [number[parent] for parent in variable.parents],
        "described": network.describe(variable.name) if variable.parents and not variable.is_table else "",
        "rows": variable.table_rows(max(MAX_CELLS // width, 1)).round(3).tolist() if tabled else [],
        "rowCount": variable.table_size // width if tabled else 0,
    }
