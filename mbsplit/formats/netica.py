"""Netica's DNET-1: pure ASCII, with identifiers of at most 30 characters and free titles."""

from mbsplit.formats.placement import centres
from mbsplit.formats.properties import properties
from mbsplit.formats.spelling import document, identifier, nested_table, printable, respelled, unaccented
from mbsplit.model.network import Network

_NAME_LIMIT = 30


def dumps(network: Network) -> bytes:
    spelled = {original.name: variable for variable, original in respelled(network, identifier, _NAME_LIMIT)}
    lines = [
        "// ~->[DNET-1]->~",
        "bnet mbsplit {",
        "visual V1 {",
        "  defdispform = LABELBOX;",
        "  nodelabeling = TITLE;",
    ]
    lines.append("  };")
    for name, (x, y) in centres(network).items():
        variable, original = spelled[name], network[name]
        titles = ", ".join(map(_string, original.states))
        comment = "; ".join(properties(variable, original, network))
        lines += [
            f"node {variable.name} {{",
            "  kind = NATURE;",
            "  discrete = TRUE;",
            f"  states = ({', '.join(variable.states)});",
            *([f"  statetitles = ({titles});"] if variable.states != original.states else []),
            f"  parents = ({', '.join(variable.parents)});",
            f"  probs = {nested_table(variable.table, ',', '    ')};",
            f"  title = {_string(name)};",
            *([f"  comment = {_string(comment)};"] if comment else []),
            f"  visual V1 {{center = ({x}, {y});}};",
            "  };",
        ]
    return document([*lines, "};"])


def _string(text: str) -> str:
    plain = unaccented(printable(text).replace("≤", "<=").replace("≥", ">=")).encode("ascii", "replace").decode()
    return '"' + plain.replace("\\", "\\\\").replace('"', '\\"') + '"'
