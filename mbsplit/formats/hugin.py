"""Hugin's NET language. A node's name is an identifier; its label and its states are strings."""

from dataclasses import replace

from mbsplit.formats.placement import centres
from mbsplit.formats.properties import notes
from mbsplit.formats.spelling import distinct, document, identifier, nested_table, printable, respelled
from mbsplit.model.network import Network

_KEYWORDS = {
    *("net", "node", "potential", "class", "instance", "data", "experience", "fading"),
    *("discrete", "continuous", "decision", "utility", "function", "temporal"),
}
_UNQUOTABLE = str.maketrans('"\\', "'/")  # Readers of NET disagree about escapes.


def dumps(network: Network) -> bytes:
    places = centres(network)
    top = max(y for _, y in places.values())  # Hugin's y runs upwards.
    nodes, potentials = [], []
    for variable, original in respelled(network, lambda name: identifier(name, _KEYWORDS)):
        spelled = replace(variable, states=distinct(original.states, _string))
        states = " ".join(f'"{state}"' for state in spelled.states)
        x, y = places[original.name]
        nodes += [
            f"node {spelled.name}",
            "{",
            f'  label = "{_string(original.name)}";',
            f"  position = ({x} {top - y});",
            f"  states = ({states});",
            *(f'  {key} = "{value}";' for key, value in notes(spelled, original, network).items()),
            "}",
        ]
        given = f" | {' '.join(spelled.parents)}" if spelled.parents else ""
        table = nested_table(spelled.table, "", "    ")
        potentials += [f"potential ({spelled.name}{given})", "{", f"  data = {table};", "}"]
    return document(["net", "{", "  node_size = (120 40);", "}", *nodes, *potentials])


def _string(text: str) -> str:
    return printable(text).translate(_UNQUOTABLE)
