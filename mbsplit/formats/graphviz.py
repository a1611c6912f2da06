"""Graphviz, as bundled with pygraphviz: DOT text in, a picture out."""

import os
import threading
from pathlib import Path

from mbsplit.errors import MbsplitError
from mbsplit.files import replacing
from mbsplit.formats.spelling import printable

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
_ONE_AT_A_TIME = threading.Lock()  # Graphviz keeps its state in globals.


def quote(*lines: str) -> str:
    """Users' text as a DOT string that Graphviz shows as it is, obeying neither `\\N` nor `&lt;`."""
    return '"' + "\\n".join(printable(line).translate(_ESCAPES) for line in lines) + '"'


def render(dot: str, kind: str) -> bytes:
    """Lay out DOT text, and draw it as "svg", "png" or another of Graphviz's output formats."""
    import pygraphviz

    with _ONE_AT_A_TIME:
        graph = pygraphviz.AGraph(string=dot)
        if (layout := graph.graph_attr.get("layout") or "dot") == "nop":
            graph.has_layout = True
        return graph.draw(format=kind, prog=None if graph.has_layout else layout)


def save(dot: str, path: str | os.PathLike[str]) -> None:
    """Write DOT text as a .dot, .svg or .png file."""
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in ("dot", "svg", "png"):
        raise MbsplitError(f"cannot write {path}: the name must end in one of .dot, .svg, .png")
    with replacing(path) as draft:
        draft.write_bytes(dot.encode() if kind == "dot" else render(dot, kind))
