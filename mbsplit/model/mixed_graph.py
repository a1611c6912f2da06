"""A graph whose edges carry a mark at each end: a MAG, a PAG or a CPDAG."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self
from urllib.parse import quote

import numpy as np

from mbsplit.model.providers import provided
from mbsplit_learners.ancestral.marks import ARROW, CIRCLE, TAIL, Marks

Mark = Literal["tail", "arrow", "circle"]

# In the order in which an edge is written: `-->`, `o->` and `--o`, never their mirror images.
MARKS: dict[int, Mark] = {TAIL: "tail", CIRCLE: "circle", ARROW: "arrow"}
SYMBOLS = {"tail": "--", "circle": "oo", "arrow": "<>"}

# Tetrad has no quoting. It splits on white space, commas and semicolons, and reads (A) as latent and [A] as selected.
_TETRAD_SYNTAX = re.compile(r"[\s\x00-\x1f,;]|^[(\[]|%(?=[0-9A-Fa-f]{2})")


class Edge(NamedTuple):
    """Two variables and the mark at each one's end."""

    first: str
    second: str
    at_first: Mark
    at_second: Mark

    def __str__(self) -> str:
        symbol = f"{SYMBOLS[self.at_first][0]}-{SYMBOLS[self.at_second][1]}"
        return f"{_tetrad_name(self.first)} {symbol} {_tetrad_name(self.second)}"


@dataclass(frozen=True)
class MixedGraph:
    """Variables, and at most one edge between each pair. `str(graph)` is Tetrad's text format."""

    variables: tuple[str, ...]
    edges: tuple[Edge, ...]
    latents: frozenset[str] = frozenset()
    """Those of the variables that are hidden."""

    @classmethod
    def from_marks(cls, variables: Sequence[str], marks: Marks, latents: Iterable[str] = ()) -> Self:
        """The graph of a matrix in the form of `mbsplit_learners.ancestral.marks`, with its edges sorted by name."""
        rank = list(MARKS).index
        edges = [
            Edge(variables[a], variables[b], MARKS[marks[b, a]], MARKS[marks[a, b]])
            for a, b in np.argwhere(marks)
            if (rank(marks[b, a]), variables[a]) < (rank(marks[a, b]), variables[b])
        ]
        return cls(tuple(variables), tuple(sorted(edges)), frozenset(latents))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read Tetrad's text format, as `save`, Tetrad and causal-learn write it."""
        return provided("load_graph")(path)

    def marks(self) -> dict[tuple[str, str], Mark]:
        """For each adjacent (a, b), in both orders, the mark at b's end."""
        forward = {(edge.first, edge.second): edge.at_second for edge in self.edges}
        return forward | {(edge.second, edge.first): edge.at_first for edge in self.edges}

    def __str__(self) -> str:
        nodes = ";".join(
            ("({})" if name in self.latents else "{}").format(_tetrad_name(name)) for name in self.variables
        )
        edges = "".join(f"{number}. {edge}\n" for number, edge in enumerate(self.edges, 1))
        return f"Graph Nodes:\n{nodes}\n\nGraph Edges:\n{edges}"

    def to_dot(self) -> str:
        """Graphviz source. Causes lie above their effects; a hidden common cause is a dashed edge."""
        return provided("graph_as_dot")(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write Tetrad's text (.txt), Graphviz source (.dot) or a picture (.svg, .png)."""
        provided("save_graph")(self, path)


def _tetrad_name(name: str) -> str:
    """Percent-encode what Tetrad would read as syntax; `urllib.parse.unquote` gives the name back."""
    return _TETRAD_SYNTAX.sub(lambda found: quote(found[0]), name)
