"""What `learn` returns."""

from __future__ import annotations

import html
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from mbsplit.model.answer import Answer
from mbsplit.model.network import Arc as Arc
from mbsplit.model.network import Network
from mbsplit.model.providers import provided
from mbsplit.model.series import Series
from mbsplit.model.table import Column, Data

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd


@dataclass(frozen=True)
class LatentEvidence:
    """The evidence for a hidden cause. Its states, parents and table are in the network."""

    name: str
    nits_saved: float
    """How much longer the best message found without it is. Counts a trigger's credit. 0 if none was sought."""
    trigger: tuple[str, str, str, str] | None = None
    """(W, X, Y, Z), if the pattern W → X ← latent → Y ← Z was detected."""
    declared: bool = False
    """Whether the user, not the search, put it there."""


@dataclass(frozen=True)
class RunnerUp:
    """A latent that is not in the network, but came close."""

    states: int
    """How many classes it has, or 0 for a trait."""
    parents: tuple[str, ...]
    children: tuple[str, ...]
    nits_lost: float
    """How much longer the message is with it."""
    instead_of: str | None = None
    """The latent that it lost to, or None if it lost to having none."""
    shares: tuple[float, ...] = ()
    """Of its classes."""


@dataclass(frozen=True)
class EquivalenceClass:
    """Structures that the data cannot tell apart, shown by the most probable of them."""

    probability: float
    arcs: tuple[Arc, ...]


@dataclass(frozen=True)
class Ranking:
    """The classes of one region, most probable first. A small network is a single region."""

    variables: tuple[str, ...]
    """The region: each class lists the arcs into these variables."""
    classes: tuple[EquivalenceClass, ...]


@dataclass(frozen=True)
class Subnet:
    """What EM-CaMML found in one partition, before the merge."""

    variables: tuple[str, ...]
    latents: tuple[str, ...]
    arcs: tuple[Arc, ...]
    message_length: float


@dataclass(frozen=True, eq=False)
class Result:
    """A learned network, with the evidence for it and the steps that led to it."""

    network: Network
    message_length: float
    """In nits."""
    rows: int
    latents: tuple[LatentEvidence, ...]
    latent_posteriors: pd.DataFrame
    """For each row of the table, in order, a probability under each (latent, state) column."""
    arc_probabilities: dict[Arc, float]
    """The posterior probability of each (parent, child) arc. Empty without the posterior stage."""
    rankings: tuple[Ranking, ...]
    """The ranked equivalence classes. Empty without the posterior stage."""
    blankets: dict[str, tuple[str, ...]]
    partitions: tuple[tuple[str, ...], ...]
    subnets: tuple[Subnet, ...]
    columns: tuple[Column, ...]
    """How each column was read."""
    set_aside: dict[str, str] = field(default_factory=dict)
    """The columns that were left out, each with the reason."""
    settled_arcs: tuple[Arc, ...] = ()
    """Arcs whose direction prior knowledge or an experiment fixes, whatever the equivalence class leaves open."""
    finished: bool = True
    """False if a time limit or Ctrl-C cut the search short."""
    form_arcs: tuple[Arc, ...] = ()
    """Arcs whose direction the equivalence class leaves open, but a curve or skewed noise clearly settles."""
    runners_up: tuple[RunnerUp, ...] = ()
    cases: float | None = None
    """How many cases the rows count for, if they have weights."""
    weighted_by: str = ""
    """The column of weights or counts, if there was one."""
    unseen_pairs: tuple[tuple[str, str], ...] = ()
    """Pairs of columns that too few rows hold together for the data to say whether they are linked."""
    notes: tuple[str, ...] = ()
    """Sentences about the data, which the summary prints."""
    tiers: tuple[tuple[str, ...], ...] = ()
    """The tiers of the prior knowledge, earliest first."""
    latents_sought: bool = True
    series: Series | None = None
    """If the rows were repeated measures or a time series. `columns` does not list its lagged copies."""
    source: str = ""
    """The name of the table's file. It is not saved, so that the same table gives the same bytes under any name."""

    def __post_init__(self) -> None:
        # The network carries these too, so that its own queries and files know of them.
        variables, facts = self.network.variables.values(), (self.settled_arcs, self.finished)
        network = Network(variables, *facts, form_arcs=self.form_arcs, columns=self.columns, series=self.series)
        object.__setattr__(self, "network", network)

    @property
    def graph(self) -> nx.DiGraph:
        """The network's graph, with each arc's `belief`, `strength` and `sign` among its attributes."""
        graph = self.network.graph
        for parent, child, attributes in graph.edges(data=True):
            attributes.update(self.belief(parent, child), **vars(self.network.strengths[parent, child]))
        return graph

    @property
    def latent_scores(self) -> pd.DataFrame:
        """For each row of the table, its expected value of each trait, in standard deviations."""
        import pandas as pd

        posteriors, variables = self.latent_posteriors, self.network.variables.values()
        scores = {each.name: posteriors[each.name].to_numpy() @ each.trait for each in variables if each.trait}
        return pd.DataFrame(scores, index=posteriors.index)

    def summary(self) -> str:
        """What `mbsplit learn` prints: how the table was read, the latents, and the arcs."""
        return provided("summary")(self)

    @property
    def arcs(self) -> pd.DataFrame:
        """The network's arcs, then any others to which the posterior gives some probability."""
        return provided("arc_table")(self)

    def belief(self, parent: str, child: str) -> dict[str, float]:
        """The arc's `probability`, and as `adjacency` that of an arc either way. Empty without the posterior stage."""
        if not self.arc_probabilities:
            return {}
        forward, back = (float(self.arc_probabilities.get(arc, 0)) for arc in [(parent, child), (child, parent)])
        return {"probability": forward, "adjacency": min(forward + back, 1.0)}

    def query(
        self, target: str, *, given: Mapping[str, object] | None = None, do: Mapping[str, object] | None = None
    ) -> Answer:
        """See `Network.query`."""
        return self.network.query(target, given=given, do=do)

    def predict(self, data: Data, target: str, **reading: Any) -> pd.DataFrame:
        """See `Network.predict`."""
        return self.network.predict(data, target, **reading)

    def log_likelihood(self, data: Data, **reading: Any) -> pd.Series:
        """See `Network.log_likelihood`."""
        return self.network.log_likelihood(data, **reading)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the format that the suffix names."""
        provided("save")(self, path)

    def __repr__(self) -> str:
        return f"Result({self.network!r}, rows={self.rows}, message_length={self.message_length:.1f})"

    def _repr_svg_(self) -> str:
        return provided("inline_svg")(self)

    def _repr_html_(self) -> str:
        return f"{self._repr_svg_()}<pre>{html.escape(self.summary())}</pre>"
