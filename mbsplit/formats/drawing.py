"""A network as a picture: latents set apart, arcs as heavy as they are probable, open directions dashed."""

from collections.abc import Mapping
from typing import Any, NamedTuple
from unicodedata import east_asian_width

from mbsplit.formats import network_of
from mbsplit.formats.graphviz import quote, render
from mbsplit.formats.labels import labels
from mbsplit.formats.placement import scattered
from mbsplit.formats.spelling import distinct, printable
from mbsplit.model.network import Network
from mbsplit.model.result import Result

LAYERED_LIMIT = 400
"""Past this many variables and arcs together, a layered drawing is slow and far too wide."""
_PNG = 'size="22,22"; dpi=220;'  # Inches: a larger drawing is scaled down.
_PNG_POINTS = 22 * 72

_LAYERED = "ranksep=0.45, nodesep=0.25, nslimit=10, mclimit=2"
_SCATTERED = "layout=nop, outputorder=edgesfirst"
_FONT = 'fontname="Helvetica,Arial,sans-serif", fontcolor="#16212e"'
_PLAIN, _RAISES, _LOWERS = "#566677", "#1c5fb0", "#c42b3a"


class Key(NamedTuple):
    """One entry of a legend. With a `fill` it is a kind of node, and without one a kind of arc."""

    meaning: str
    colour: str
    fill: str = ""
    dashed: bool = False
    width: float = 2


_OBSERVED = Key("observed", "#7d93ab", "#eef3f8")
_LATENT = Key("latent: not in the table", "#c2660a", "#fdebd3", dashed=True)


def legend(model: Network | Result) -> list[Key]:
    """What the marks mean, of those that this model's drawing has."""
    arcs = [arc for _, _, arc in model.graph.edges(data=True)]
    colours, folded = set(map(_colour, arcs)), folded_copies(network_of(model))
    keys = {
        _OBSERVED: True,
        _LATENT: any(variable.latent for variable in network_of(model).variables.values()),
        Key("affects", _PLAIN): _PLAIN in colours,
        Key("raises", _RAISES): _RAISES in colours,
        Key("lowers", _LOWERS): _LOWERS in colours,
        Key("direction open: either way fits", _PLAIN, dashed=True): not all(arc["determined"] for arc in arcs),
        Key("t−1: from the step before", _PLAIN): any(parent in folded for parent, _ in network_of(model).arcs),
        Key("thinner is less probable", _PLAIN, width=1): any("adjacency" in arc for arc in arcs),
    }
    return [key for key, used in keys.items() if used]


def is_layered(network: Network) -> bool:
    """Whether it is drawn in layers, with arcs that bend round the nodes. If not, they are straight."""
    copies = network.series.copies if network.series else {}
    return len(network.variables) - len(copies) + len(network.arcs) <= LAYERED_LIMIT


def folded_copies(network: Network) -> dict[str, tuple[str, int]]:
    """The lagged copies that have no node: their arcs start at their own variables, and are marked with the lag."""
    return network.series.copies if network.series and is_layered(network) else {}


def source(model: Network | Result, settings: str = "", explained: bool = False) -> str:
    """DOT text, with a legend if `explained`. The i-th variable has the SVG id `node{i}`, and an arc `arc{i}-{j}`."""
    network = network_of(model)
    names = list(network.variables)
    nodes = dict(zip(names, map(quote, distinct(names, _node_name)), strict=True))
    ids = {name: i for i, name in enumerate(names)}
    shown = labels(names)
    layered, folded = is_layered(network), folded_copies(network)
    places = {} if layered else scattered(network, {name: _room(shown[name], network[name].latent) for name in names})
    lines = [
        "digraph network {",
        f"  graph [{_LAYERED if layered else _SCATTERED}, pad=0.2, {_FONT}]; {settings}".rstrip(),
        f'  node [shape=box, style="rounded,filled", {_paint(_OBSERVED)}, height=0.36, {_FONT}, fontsize=12];',
        "  edge [arrowsize=0.7];",
    ]
    warning = "" if network.finished else "Unfinished: the best network found before the stop"
    if explained:
        scale = max([1, *(x / _PNG_POINTS for x, _ in places.values())])
        lines.append(f"  fontsize={10 * scale:.0f}; label=<{_legend_table(legend(model), warning, scale)}>;")
    elif warning:
        lines.append(f'  label="{warning}";')
    for name, variable in network.variables.items():
        if name in folded:
            continue
        place = "" if layered else ', pos="{:.0f},{:.0f}"'.format(*places[name])
        look = f', shape=ellipse, style="filled,dashed", {_paint(_LATENT)}, penwidth=1.6' if variable.latent else ""
        lines.append(f"  {nodes[name]} [id=node{ids[name]}, label={quote(*shown[name])}{place}{look}];")
    for parent, child, arc in model.graph.edges(data=True):
        width = 0.5 + 1.4 * arc["adjacency"] if "adjacency" in arc else 1.3
        style = "" if arc["determined"] else ", style=dashed, arrowhead=empty"
        attributes = f'id="arc{ids[parent]}-{ids[child]}", penwidth={width:.2f}, color="{_colour(arc)}"{style}'
        start, lag = folded.get(parent, (parent, 0))
        attributes += f', label=" t−{lag} ", {_FONT}, fontsize=10' if lag else ""
        lines.append(f"  {nodes[start]} -> {nodes[child]} [{attributes}];")
    return "\n".join([*lines, "}\n"])


def dot(model: Network | Result) -> bytes:
    return source(model).encode()


def svg(model: Network | Result) -> bytes:
    return render(source(model, explained=True), "svg")


def inline_svg(model: Network | Result, explained: bool = True) -> str:
    """The svg element alone, for a page or a notebook."""
    text = render(source(model, explained=explained), "svg").decode()
    return text[text.index("<svg") :]


def png(model: Network | Result) -> bytes:
    return render(source(model, _PNG, explained=True), "png")


def _colour(arc: Mapping[str, Any]) -> str:
    return {"+": _RAISES, "-": _LOWERS}.get(arc.get("sign", ""), _PLAIN)


def _paint(key: Key) -> str:
    return f'fillcolor="{key.fill}", color="{key.colour}"'


def _node_name(name: str) -> str:
    """Graphviz takes a name that starts with % for one of its own."""
    return printable(f" {name}" if name.startswith("%") else name)


def _room(lines: list[str], latent: bool) -> tuple[float, float]:
    """The width and height, in points, that a node needs with a margin around it."""
    letters = max(sum(1 + (east_asian_width(letter) in "WF") for letter in line) for line in lines)
    stretch = 2**0.5 if latent else 1  # An ellipse around a box.
    return max(8 * letters * stretch + 40, 84), max(15 * len(lines) * stretch + 30, 52)


def _legend_table(keys: list[Key], warning: str, scale: float) -> str:
    """The legend in Graphviz's markup for labels, three entries to a row. A line is the lower border of a cell."""
    width, height = round(24 * scale), round(12 * scale)

    def entry(key: Key) -> str:
        styles = ",".join(["rounded"] * bool(key.fill) + ["dashed" if key.dashed else "solid"])
        look = f'bgcolor="{key.fill}" border="1"' if key.fill else f'sides="B" border="{round(key.width * scale)}"'
        size = f'fixedsize="true" width="{width}" height="{height if key.fill else height * 2 // 3}"'
        swatch = f'<table {look} {size} style="{styles}" color="{key.colour}" cellborder="0" cellspacing="0">'
        return f'<td valign="top">{swatch}<tr><td></td></tr></table></td><td align="left">{key.meaning}   </td>'

    rows = [f'<td height="{height}"></td>', *("".join(map(entry, keys[i : i + 3])) for i in range(0, len(keys), 3))]
    rows += [f'<td colspan="6">{warning}</td>'] * bool(warning)
    return f'<table border="0" cellspacing="0">{"".join(f"<tr>{row}</tr>" for row in rows)}</table>'
