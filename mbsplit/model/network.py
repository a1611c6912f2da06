"""A discrete Bayesian network with its tables."""

from __future__ import annotations

import os
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from graphlib import TopologicalSorter
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mbsplit.errors import MbsplitError
from mbsplit.model.answer import Answer
from mbsplit.model.providers import provided
from mbsplit.model.table import Data
from mbsplit_learners.structure.equivalence import compelled_arcs

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Variable:
    """A node of the network and its conditional probability table."""

    name: str
    states: tuple[str, ...]
    parents: tuple[str, ...]
    table: NDArray[np.float64]
    """One axis for each parent, in order, then one for the variable's own states."""
    latent: bool = False
    cuts: tuple[float, ...] | None = None
    """For a binned column, its rising cut points: state i holds cuts[i - 1] < x <= cuts[i]."""


class Network:
    """Variables by name."""

    def __init__(
        self, variables: Iterable[Variable], settled_arcs: Iterable[tuple[str, str]] = (), finished: bool = True
    ) -> None:
        self.variables = {variable.name: variable for variable in variables}
        self.settled_arcs = frozenset(settled_arcs)
        """Arcs whose direction prior knowledge or an experiment fixes."""
        self.finished = finished
        """False if the search that found it was cut short."""

    def __getitem__(self, name: str) -> Variable:
        return self.variables[name]

    @property
    def arcs(self) -> list[tuple[str, str]]:
        """Every (parent, child) pair."""
        return [(parent, child.name) for child in self.variables.values() for parent in child.parents]

    @property
    def determined_arcs(self) -> set[tuple[str, str]]:
        """The arcs that point the same way in every network that the data cannot tell from this one."""
        names = list(self.variables)
        number = {name: i for i, name in enumerate(names)}
        parents = [[number[parent] for parent in variable.parents] for variable in self.variables.values()]
        settled = [(number[parent], number[child]) for parent, child in self.settled_arcs.intersection(self.arcs)]
        return {(names[parent], names[child]) for parent, child in compelled_arcs(parents, settled)}

    @property
    def graph(self) -> nx.DiGraph:
        """The structure, with `states` and `latent` on each node and `determined` on each arc."""
        import networkx as nx

        graph, determined = nx.DiGraph(), self.determined_arcs
        for variable in self.variables.values():
            graph.add_node(variable.name, states=variable.states, latent=variable.latent)
        graph.add_edges_from((*arc, {"determined": arc in determined}) for arc in self.arcs)
        return graph

    def find(self, name: str) -> Variable:
        """The variable that a user named, or an error that suggests what they meant."""
        if name not in self.variables:
            folded = {known.casefold(): known for known in self.variables}
            close = get_close_matches(str(name).casefold(), folded, n=1)
            hint = f"; did you mean {folded[close[0]]!r}?" if close else ""
            raise MbsplitError(f"the model has no variable {name!r}{hint}")
        return self[name]

    def causal_order(self) -> list[str]:
        """The names, parents before their children."""
        return list(TopologicalSorter({name: v.parents for name, v in self.variables.items()}).static_order())

    def ancestors(self, names: Iterable[str], stop: Container[str] = ()) -> list[str]:
        """`names` and their ancestors, in causal order, going no further up than the variables in `stop`."""
        order, found = self.causal_order(), {self.find(name).name for name in names}
        for name in reversed(order):
            if name in found and name not in stop:
                found.update(self[name].parents)
        return [name for name in order if name in found]

    def query(
        self, target: str, *, given: Mapping[str, object] | None = None, do: Mapping[str, object] | None = None
    ) -> Answer:
        """The distribution of `target`, having set the variables in `do` and then seen those in `given`."""
        return provided("query")(self, target, given, do)

    def predict(self, data: Data, target: str, **reading: Any) -> pd.DataFrame:
        """For each row, the most probable state of `target` and each state's probability, given the other cells."""
        return provided("new_rows")(self, data, reading).predict(target)

    def log_likelihood(self, data: Data, **reading: Any) -> pd.Series:
        """Each row's log probability in nits, with latents and missing cells summed out."""
        return provided("new_rows")(self, data, reading).log_likelihood()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the format that the suffix names."""
        provided("save")(self, path)

    def __repr__(self) -> str:
        latents = sum(variable.latent for variable in self.variables.values())
        return f"Network(observed={len(self.variables) - latents}, latents={latents}, arcs={len(self.arcs)})"

    def _repr_svg_(self) -> str:
        return provided("inline_svg")(self)
