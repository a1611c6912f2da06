"""A Bayesian network with its local models."""

from __future__ import annotations

import os
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import cached_property
from graphlib import TopologicalSorter
from typing import TYPE_CHECKING, Any

from mbsplit.errors import MbsplitError
from mbsplit.model.answer import Answer, Strength
from mbsplit.model.providers import provided
from mbsplit.model.series import Series, split_step
from mbsplit.model.table import Column, Data
from mbsplit.model.variable import Variable as Variable
from mbsplit_learners.completion.nodes import Node
from mbsplit_learners.structure.equivalence import compelled_arcs

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd


Arc = tuple[str, str]


class Network:
    """Variables by name."""

    def __init__(
        self,
        variables: Iterable[Variable],
        settled_arcs: Iterable[Arc] = (),
        finished: bool = True,
        *,
        form_arcs: Iterable[Arc] = (),
        columns: Iterable[Column] = (),
        series: Series | None = None,
    ) -> None:
        self.variables = {variable.name: variable for variable in variables}
        for name, variable in self.variables.items():
            if not variable.is_table and all(parent in self.variables for parent in variable.parents):
                self.variables[name] = variable.among([self[parent] for parent in variable.parents])
        self.columns = {column.name: column for column in columns}
        """How each observed variable's cells were read, if the network was learned from a table."""
        self.series = series
        """How its steps follow one another, if it was learned from repeated measures or a time series."""
        self.form_arcs = frozenset(form_arcs)
        """Arcs whose direction rests on a curve or on skewed noise."""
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
        fixed = (self.settled_arcs | self.form_arcs).intersection(self.arcs)
        settled = [(number[parent], number[child]) for parent, child in fixed]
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

    @cached_property
    def strengths(self) -> dict[Arc, Strength]:
        """How much, and which way, each parent moves its child."""
        return provided("strengths")(self)

    def loadings(self, latent: str) -> dict[str, float]:
        """The signed strength of a trait's arc into each of its children, strongest first."""
        name = self.find(latent).name
        found = {child: strength.signed for (parent, child), strength in self.strengths.items() if parent == name}
        return dict(sorted(found.items(), key=lambda item: -abs(item[1])))

    def describe(self, name: str) -> str:
        """A variable's model, in a sentence."""
        return provided("describe_model")(self, self.find(name))

    def as_tables(self) -> Network:
        """The network as exports hold it: every number in bins, and every model a table of a workable size."""
        return provided("as_tables")(self)

    def column(self, name: str) -> Column:
        """How a variable's cells are read."""
        own = self[name]
        column = self.columns.get(name) or self.columns.get(split_step(name)[0]) or Column(name, own.states)
        return replace(column, name=name, states=own.states, cuts=own.cuts, numeric=own.scale is not None)

    def nodes(self, names: Sequence[str]) -> list[Node]:
        """These variables as the kernels take them. They must include each other's parents."""
        number = {name: i for i, name in enumerate(names)}
        return [self[name].node(tuple(number[parent] for parent in self[name].parents)) for name in names]

    def with_variables(self, variables: Iterable[Variable]) -> Network:
        """Other variables, with all else that is known of this network."""
        columns, facts = self.columns.values(), (self.settled_arcs, self.finished)
        return Network(variables, *facts, form_arcs=self.form_arcs, columns=columns, series=self.series)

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
        """For each row, given its other cells: the most probable state of `target`, or a number's mean and interval,
        and then each state's probability.
        """
        return provided("new_rows")(self, data, reading).predict(target)

    def log_likelihood(self, data: Data, **reading: Any) -> pd.Series:
        """Each row's log probability in nits, with latents and missing cells summed out. A number gives its density."""
        return provided("new_rows")(self, data, reading).log_likelihood()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the format that the suffix names."""
        provided("save")(self, path)

    def __repr__(self) -> str:
        latents = sum(variable.latent for variable in self.variables.values())
        return f"Network(observed={len(self.variables) - latents}, latents={latents}, arcs={len(self.arcs)})"

    def _repr_svg_(self) -> str:
        return provided("inline_svg")(self)
