"""What a format has no field for, kept in a variable's free-text properties.

A property reads `mbsplit_KEY = ITEM,ITEM`, with each item percent-encoded as in a URL.
"""

from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import quote, unquote

from mbsplit.errors import MbsplitError
from mbsplit.formats.checks import checked_network
from mbsplit.model.network import Network, Variable

_PREFIX = "mbsplit_"


def properties(spelled: Variable, original: Variable, network: Network) -> list[str]:
    """The properties from which `restored` rebuilds `original`."""
    return [f"{key} = {value}" for key, value in notes(spelled, original, network).items()]


def notes(spelled: Variable, original: Variable, network: Network) -> dict[str, str]:
    """The same, by key."""
    items = {
        "label": [original.name] if spelled.name != original.name else None,
        "states": original.states if spelled.states != original.states else None,
        "latent": ["true"] if original.latent else None,
        "cuts": None if original.cuts is None else [repr(float(cut)) for cut in original.cuts],
        "trait": None if original.trait is None else [repr(float(value)) for value in original.trait],
        "settled": [parent for parent in original.parents if (parent, original.name) in network.settled_arcs] or None,
        "form": [parent for parent in original.parents if (parent, original.name) in network.form_arcs] or None,
        "unfinished": None if network.finished else ["true"],
    }
    return {_PREFIX + key: ",".join(map(_encode, texts)) for key, texts in items.items() if texts is not None}


def restored(variables: Sequence[Variable], texts: Sequence[Sequence[str]]) -> Network:
    """The network of a file's variables and the properties of each. Other programs' properties are passed over."""
    found = [dict(_decode(text) for text in each if text.startswith(_PREFIX)) for each in texts]
    names = {v.name: note.get("label", [v.name])[0] for v, note in zip(variables, found, strict=True)}
    originals, settled, by_form = [], [], []
    for variable, note in zip(variables, found, strict=True):
        name = names[variable.name]
        try:
            cuts, trait = (tuple(map(float, filter(None, note[k]))) if k in note else None for k in ["cuts", "trait"])
        except ValueError:
            raise MbsplitError(f"the cut points or trait values of {name!r} are not numbers") from None
        states = tuple(note.get("states", variable.states))
        parents = tuple(names[parent] for parent in variable.parents)
        latent = note.get("latent") == ["true"]
        originals.append(
            replace(variable, name=name, states=states, parents=parents, latent=latent, cuts=cuts, trait=trait)
        )
        settled += [(parent, name) for parent in note.get("settled", []) if parent in parents]
        by_form += [(parent, name) for parent in note.get("form", []) if parent in parents]
    finished = not any("unfinished" in note for note in found)
    return Network(checked_network(originals).variables.values(), settled, finished, form_arcs=by_form)


def _encode(item: str) -> str:
    return quote(item, safe="<>+:")


def _decode(text: str) -> tuple[str, list[str]]:
    key, _, items = text.removeprefix(_PREFIX).partition("=")
    return key.strip(), [unquote(item.strip()) for item in items.split(",")]
