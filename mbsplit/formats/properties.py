"""What a format has no field for, kept in a variable's free-text properties.

A property reads `mbsplit_KEY = ITEM,ITEM`, with each item percent-encoded as in a URL.
"""

from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import quote, unquote

from mbsplit.errors import MbsplitError
from mbsplit.formats.checks import checked_network
from mbsplit.model.network import Network, Variable
from mbsplit.model.table import Column

_PREFIX = "mbsplit_"


def properties(spelled: Variable, original: Variable, network: Network) -> list[str]:
    """The properties from which `restored` rebuilds `original`."""
    return [f"{key} = {value}" for key, value in notes(spelled, original, network).items()]


def notes(spelled: Variable, original: Variable, network: Network) -> dict[str, str]:
    """The same, by key."""
    column = network.column(original.name)
    items = {
        "label": [original.name] if spelled.name != original.name else None,
        "states": original.states if spelled.states != original.states else None,
        "latent": ["true"] if original.latent else None,
        "ordered": ["true"] if original.ordered else None,
        "unit": [column.unit] if column.unit else None,
        "date_order": [column.date_order] if column.date_order else None,
        "missing_codes": column.missing_codes or None,
        "one_hot": column.one_hot or None,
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
    originals, columns, settled, by_form = [], [], [], []
    for variable, note in zip(variables, found, strict=True):
        name = names[variable.name]
        try:
            cuts, trait = (tuple(map(float, filter(None, note[k]))) if k in note else None for k in ["cuts", "trait"])
        except ValueError:
            raise MbsplitError(f"the cut points or trait values of {name!r} are not numbers") from None
        states = tuple(note.get("states", variable.states))
        parents = tuple(names[parent] for parent in variable.parents)
        latent, ordered = (note.get(key) == ["true"] for key in ["latent", "ordered"])
        variable = replace(variable, name=name, states=states, parents=parents, cuts=cuts, trait=trait)
        originals.append(replace(variable, latent=latent, ordered=ordered))
        columns.append(_column(originals[-1], note))
        settled += [(parent, name) for parent in note.get("settled", []) if parent in parents]
        by_form += [(parent, name) for parent in note.get("form", []) if parent in parents]
    finished = not any("unfinished" in note for note in found)
    return Network(checked_network(originals).variables.values(), settled, finished, form_arcs=by_form, columns=columns)


def _column(variable: Variable, note: dict[str, list[str]]) -> Column:
    """How new rows of the variable are to be read."""
    one_hot, date_order = tuple(note.get("one_hot", ())), note.get("date_order", [""])[0]
    if len(one_hot) not in (0, len(variable.states)) or date_order not in ("", "dmy", "mdy", "ymd"):
        raise MbsplitError(f"the notes on how to read {variable.name!r} do not fit it")
    column = Column(variable.name, variable.states, variable.cuts, ordered=variable.ordered, one_hot=one_hot)
    codes = tuple(note.get("missing_codes", ()))
    return replace(column, unit=note.get("unit", [""])[0], date_order=date_order or None, missing_codes=codes)


def _encode(item: str) -> str:
    return quote(item, safe="<>+:")


def _decode(text: str) -> tuple[str, list[str]]:
    key, _, items = text.removeprefix(_PREFIX).partition("=")
    return key.strip(), [unquote(item.strip()) for item in items.split(",")]
