"""A network as a picture: latents set apart, arcs as heavy as they are probable, open directions dashed."""

from mbsplit.formats import network_of
from mbsplit.formats.graphviz import quote, render
from mbsplit.formats.placement import scattered
from mbsplit.formats.spelling import distinct, printable
from mbsplit.model.network import Network
from mbsplit.model.result import Result

LAYERED_LIMIT = 400
"""Past this many variables and arcs together, a layered drawing is slow and far too wide."""
_LABEL_LIMIT = 32
_PNG_LIMIT = 'size="40,40"; dpi=110;'  # Inches: a larger drawing is scaled down.

_LAYERED = "ranksep=0.45, nodesep=0.25, nslimit=10, mclimit=2"
_SCATTERED = "layout=nop, outputorder=edgesfirst"
_NODE = 'shape=box, style="rounded,filled", fillcolor="#eef3f8", color="#7d93ab", fontcolor="#16212e", height=0.36'
_LATENT = ', shape=ellipse, style="filled,dashed", fillcolor="#fdebd3", color="#c2660a", penwidth=1.6'


def source(model: Network | Result, settings: str = "") -> str:
    """DOT text. The i-th variable has the SVG id `node{i}`, and an arc `arc{i}-{j}`."""
    network = network_of(model)
    names = list(network.variables)
    nodes = dict(zip(names, map(quote, distinct(names, _node_name)), strict=True))
    ids = {name: i for i, name in enumerate(names)}
    labels = {name: _shortened(name) for name in names}
    layered = len(names) + len(network.arcs) <= LAYERED_LIMIT
    places = {} if layered else scattered(network, cell=(max(90, 40 + 8 * max(map(len, labels.values()))), 54))
    lines = [
        "digraph network {",
        f"  graph [{_LAYERED if layered else _SCATTERED}, pad=0.2]; {settings}".rstrip(),
        f'  node [{_NODE}, fontname="Helvetica,Arial,sans-serif", fontsize=12];',
        "  edge [arrowsize=0.7];",
        *([] if network.finished else ['  label="Unfinished: the best network found before the stop";']),
    ]
    for name, variable in network.variables.items():
        place = "" if layered else ', pos="{:.0f},{:.0f}"'.format(*places[name])
        look = _LATENT if variable.latent else ""
        lines.append(f"  {nodes[name]} [id=node{ids[name]}, label={quote(labels[name])}{place}{look}];")
    for parent, child, arc in model.graph.edges(data=True):
        width = 0.5 + 1.7 * arc["adjacency"] if "adjacency" in arc else 1.3
        colour = "#c2660a" if network[parent].latent else "#44566b"
        style = "" if arc["determined"] else ", style=dashed, arrowhead=empty"
        attributes = f'id="arc{ids[parent]}-{ids[child]}", penwidth={width:.2f}, color="{colour}"{style}'
        lines.append(f"  {nodes[parent]} -> {nodes[child]} [{attributes}];")
    return "\n".join([*lines, "}\n"])


def dot(model: Network | Result) -> bytes:
    return source(model).encode()


def svg(model: Network | Result) -> bytes:
    return render(source(model), "svg")


def inline_svg(model: Network | Result) -> str:
    """The svg element alone, for a page or a notebook."""
    text = svg(model).decode()
    return text[text.index("<svg") :]


def png(model: Network | Result) -> bytes:
    return render(source(model, _PNG_LIMIT), "png")


def _node_name(name: str) -> str:
    """Graphviz takes a name that starts with % for one of its own."""
    return printable(f" {name}" if name.startswith("%") else name)


def _shortened(name: str) -> str:
    return name if len(name) <= _LABEL_LIMIT else f"{name[: _LABEL_LIMIT - 11]}…{name[-10:]}"
