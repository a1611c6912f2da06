"""Triggers: structures with a hidden cause whose dependencies no network of the observed variables shows."""

import os
from collections import Counter
from dataclasses import dataclass
from itertools import product
from math import isqrt

import numpy as np

from mbsplit.errors import MbsplitError
from mbsplit.formats import graphviz
from mbsplit_learners.triggers.patterns import Flags
from mbsplit_learners.triggers.search import MOST_VARIABLES, take_census

LATENT = "H"
_NAMES = "WXYZAB"
_PLACES = {
    "H": (0, 60),
    "W": (-62, 30),
    "Z": (62, 30),
    "X": (-62, -26),
    "Y": (62, -26),
    "A": (-26, -62),
    "B": (26, -62),
}
_PANEL = 210


@dataclass(frozen=True)
class Trigger:
    """One structure. Its hidden cause is H, and `str(trigger)` is a shape for `random_network`."""

    arcs: tuple[tuple[str, str], ...]
    pattern: int
    """Triggers that show the same dependencies, up to names, have the same number, from 1."""
    core: str | None
    """"Big-W" or "covered Big-W" if the arcs among H, W, X, Y and Z are exactly that trigger."""

    def __str__(self) -> str:
        return " ".join(map(">".join, self.arcs))


@dataclass(frozen=True)
class TriggerSearch:
    """Every trigger over some number of observed variables. Structures are counted up to names."""

    variables: int
    dags: int
    connected_dags: int
    triggers: tuple[Trigger, ...]

    @property
    def patterns(self) -> int:
        """How many distinct dependency patterns the triggers show."""
        return len({trigger.pattern for trigger in self.triggers})

    def __str__(self) -> str:
        """A line for each trigger, one on the Big-W within them, and one of counts."""
        lines = [
            f"{number:>4}  pattern {trigger.pattern:<4}  {trigger.core or 'no Big-W':<13}  {trigger}"
            for number, trigger in enumerate(self.triggers, 1)
        ]
        if cores := Counter(trigger.core for trigger in self.triggers):
            lines.append(
                f"With Big-W: {cores['Big-W']}; covered only: {cores['covered Big-W']}; neither: {cores[None]}"
            )
        counts = f"{self.dags} DAGs, {self.connected_dags} connected, {len(self.triggers)} triggers"
        return "\n".join([*lines, f"{self.variables} variables: {counts}, {self.patterns} dependency patterns"])

    def draw(self, path: str | os.PathLike[str]) -> None:
        """Draw the triggers side by side, numbered as in the listing, as a .svg, .png or .dot file."""
        columns = isqrt(len(self.triggers)) + 1
        panels = "".join(_panel(trigger, index, columns) for index, trigger in enumerate(self.triggers))
        style = "layout=nop; node [shape=circle, width=0.35, height=0.35, fixedsize=true]; edge [arrowsize=0.7];"
        graphviz.save(f"digraph triggers {{\n{style}\n{panels}}}\n", path)


def find_triggers(variables: int) -> TriggerSearch:
    """Algorithm 1 of Zhang 2021: every trigger with one hidden cause over this many observed variables."""
    if not 2 <= variables <= MOST_VARIABLES:
        raise MbsplitError(f"the trigger search takes from 2 to {MOST_VARIABLES} observed variables, not {variables}")
    census = take_census(variables)
    triggers = tuple(map(_named, census.triggers, (census.pattern_numbers + 1).tolist()))
    return TriggerSearch(variables, census.dags, census.connected_dags, triggers)


def _named(graph: Flags, pattern: int) -> Trigger:
    core, quartet = _core(graph)
    name = dict(zip(dict.fromkeys([*quartet, *range(len(graph))]), _NAMES, strict=False))
    arcs = [(LATENT if graph[b, a] else name[a], name[b]) for a, b in np.argwhere(graph).tolist()]
    rank = (LATENT + _NAMES).index
    return Trigger(tuple(sorted(arcs, key=lambda arc: (rank(arc[0]), rank(arc[1])))), pattern, core)


def _core(graph: Flags) -> tuple[str | None, tuple[int, ...]]:
    """Find W → X ← H → Y ← Z with no other arc among them, or failing that with only W → Z."""
    arcs, adjacent = graph & ~graph.T, graph | graph.T
    quartets = [
        (int(w), x, y, int(z))
        for x, y in np.argwhere(graph & graph.T).tolist()
        for w, z in product(np.flatnonzero(arcs[:, x] & ~adjacent[y]), np.flatnonzero(arcs[:, y] & ~adjacent[x]))
        if not arcs[z, w]
    ]
    if not quartets:
        return None, ()
    w, x, y, z = min(quartets, key=lambda quartet: arcs[quartet[0], quartet[3]])
    return "covered Big-W" if arcs[w, z] else "Big-W", (w, x, y, z)


def _panel(trigger: Trigger, index: int, columns: int) -> str:
    """Every trigger has its variables in the same places, which shows the Big-W and spares Graphviz a layout."""
    row, column = divmod(index, columns)

    def at(x: int, y: int) -> str:
        return f'pos="{column * _PANEL + x},{y - row * _PANEL}"'

    lines = [f"number{index} [label={index + 1}, shape=plaintext, fixedsize=false, {at(-55, 62)}]"]
    for name in sorted({name for arc in trigger.arcs for name in arc}):
        lines.append(
            f"{name}{index} [label={name}, style={'dashed' if name == LATENT else 'solid'}, {at(*_PLACES[name])}]"
        )
    lines += [f"{parent}{index} -> {child}{index}" for parent, child in trigger.arcs]
    return "".join(f"{line};\n" for line in lines)
