"""Mixed graphs to files and back: Tetrad's text format, and pictures."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from mbsplit.errors import MbsplitError
from mbsplit.files import check_writable, replacing
from mbsplit.formats import graphviz
from mbsplit.model.mixed_graph import MARKS, SYMBOLS, MixedGraph

_ARROWHEADS = {"tail": "none", "circle": "odot", "arrow": "normal"}
_SUFFIXES = (".txt", ".dot", ".svg", ".png")
_TETRAD_EDGE = re.compile(r"\d+\.\s+(\S+)\s+([-o<])-([-o>])\s+(\S+)")
_LATER_SECTION = r"^(?:Graph \w|[A-Z][\w ]* triples\b|[A-Z][\w ]*:[ \t]*$)"


def load(path: str | os.PathLike[str]) -> MixedGraph:
    try:
        return _parse_tetrad(Path(path).read_text("utf-8-sig"))
    except (MbsplitError, OSError, UnicodeError) as error:
        raise MbsplitError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error


def dot(graph: MixedGraph) -> str:
    node = {name: number for number, name in enumerate(graph.variables)}
    lines = ['node [shape=box, style=rounded, fontname="Helvetica"]', "edge [dir=both]"]
    for name, number in node.items():
        lines.append(
            f"{number} [label={graphviz.quote(name)}{', shape=ellipse, style=dashed' * (name in graph.latents)}]"
        )
    for first, second, at_first, at_second in graph.edges:
        style = "dashed" if at_first == at_second == "arrow" else "solid"
        ends = f"arrowtail={_ARROWHEADS[at_first]}, arrowhead={_ARROWHEADS[at_second]}"
        lines.append(f"{node[first]} -> {node[second]} [{ends}, style={style}]")
    return "digraph {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def save(graph: MixedGraph, path: str | os.PathLike[str]) -> None:
    check_output(path)
    if Path(path).suffix.lower() == ".txt":
        with replacing(path) as draft:
            draft.write_bytes(str(graph).encode())
    else:
        graphviz.save(graph.to_dot(), path)


def check_output(path: str | os.PathLike[str], data: Path | None = None) -> None:
    """Refuse, before any long work, a path that `MixedGraph.save` could not write, or that holds the data."""
    if data and Path(path).resolve() == data.resolve():
        raise MbsplitError(f"cannot write {path}: it would replace the data")
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise MbsplitError(f"cannot write {path}: the name must end in one of {', '.join(_SUFFIXES)}")
    check_writable(path)


def _parse_tetrad(text: str) -> MixedGraph:
    """Whatever follows an edge on its line, and any later section, is passed over."""
    found = re.match(rf"\s*Graph Nodes:\s+(.+)\s+Graph Edges:((?s:.*?))(?:{_LATER_SECTION}|\Z)", text, re.MULTILINE)
    if not found:
        raise MbsplitError("a Tetrad graph has 'Graph Nodes:', a line of names, and 'Graph Edges:'")
    nodes = {node[1:-1] if node[0] + node[-1] == "()" else node: node for node in re.findall(r"[^\s,;]+", found[1])}
    places = {name: place for place, name in enumerate(nodes)}
    codes = {symbol: code for code, mark in MARKS.items() for symbol in SYMBOLS[mark]}
    marks = np.zeros((len(places), len(places)), np.int8)
    for line in filter(None, map(str.strip, found[2].splitlines())):
        edge = _TETRAD_EDGE.match(line)
        if not edge or len({edge[1], edge[4]} & places.keys()) != 2 or marks[places[edge[1]], places[edge[4]]]:
            raise MbsplitError(f"{line[:80]!r} is not a new edge between two of the nodes, such as '1. A --> B'")
        first, second = places[edge[1]], places[edge[4]]
        marks[second, first], marks[first, second] = codes[edge[2]], codes[edge[3]]
    latents = [unquote(name) for name, written in nodes.items() if name != written]
    return MixedGraph.from_marks(list(map(unquote, places)), marks, latents)
