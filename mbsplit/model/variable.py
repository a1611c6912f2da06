"""One variable of a network, with its model given its parents."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mbsplit.errors import MbsplitError
from mbsplit_learners.completion.nodes import Node
from mbsplit_learners.local.fitted import Fitted, Kind, Scale

MAX_IMPLIED_CELLS = 2**25
"""The largest table that is worked out from another kind of model."""


@dataclass(frozen=True, eq=False, init=False)
class Variable:
    """A node of the network. It is made from a `table`, or from any other `model`."""

    name: str
    states: tuple[str, ...]
    """For a number, its bins."""
    parents: tuple[str, ...]
    latent: bool
    cuts: tuple[float, ...] | None
    """For a binned column or a number, its rising cut points: state i holds cuts[i - 1] < x <= cuts[i]."""
    model: Fitted
    """Its distribution given its parents, which it knows by their places in `parents`."""
    scale: Scale | None
    """Only a number has one."""
    ordered: bool
    """Whether its states rise in order."""
    trait: tuple[float, ...] | None
    """For a continuous latent, the standardised value that each state stands for."""

    def __init__(
        self,
        name: str,
        states: tuple[str, ...],
        parents: tuple[str, ...],
        table: NDArray[np.float64] | None = None,
        latent: bool = False,
        cuts: tuple[float, ...] | None = None,
        *,
        model: Fitted | None = None,
        scale: Scale | None = None,
        ordered: bool = False,
        trait: tuple[float, ...] | None = None,
    ) -> None:
        """A `table` that is not the model's own takes its place, so `replace(variable, table=…)` does as it says."""
        if table is not None and (model is None or not np.array_equal(model.table, table) or model.kind != Kind.TABLE):
            model = Fitted(Kind.TABLE, table)
        if model is None:
            raise MbsplitError(f"{name!r} needs a table or a model")
        vars(self).update(name=name, states=states, parents=parents, latent=latent, cuts=cuts)
        vars(self).update(model=model, scale=scale, ordered=ordered, trait=trait)

    @property
    def is_table(self) -> bool:
        """Whether `table` says all that there is to say of it."""
        return self.model.kind == Kind.TABLE and self.scale is None

    @cached_property
    def table(self) -> NDArray[np.float64]:
        """One axis for each parent, in order, then one for the variable's own states.

        For another kind of model this is the table that it implies, with every number in bins.
        """
        if self.model.kind == Kind.TABLE:
            return self.model.table
        if self.table_size > MAX_IMPLIED_CELLS:
            raise MbsplitError(
                f"as a table, the model of {self.name!r} would have {self.table_size:,} cells: "
                "use `Network.as_tables()`, which splits it into several small ones"
            )
        return self.table_rows(self.table_size).reshape(self._shape)

    @property
    def table_size(self) -> int:
        """How many cells `table` has, without making it."""
        return prod(self._shape)

    def table_rows(self, count: int) -> NDArray[np.float64]:
        """Up to `count` of the table's first rows, with the last parent changing fastest, without making the rest."""
        if self.model.kind == Kind.TABLE:
            return self.model.table.reshape(-1, len(self.states))[:count]
        from mbsplit_learners.completion.tables import implied_rows

        return implied_rows(self.node(), self._parent_nodes, count)

    def with_table(self, table: NDArray[np.float64], **changes: Any) -> "Variable":
        """A copy whose model is this table, with any other fields changed."""
        return replace(self, model=Fitted(Kind.TABLE, table), **changes)

    def node(self, parents: tuple[int, ...] = ()) -> Node:
        """The variable as the kernels take it, given the numbers that its parents have there."""
        return Node(parents, self.model, len(self.states), self.scale)

    def among(self, parents: list["Variable"]) -> "Variable":
        """A copy that knows its parents' states and scales, as any model but a table must in order to give one."""
        copy = object.__new__(Variable)
        vars(copy).update(vars(self), known_parents=tuple(parent.node() for parent in parents))
        vars(copy).pop("table", None)
        return copy

    @property
    def _parent_nodes(self) -> tuple[Node, ...]:
        if self.parents and "known_parents" not in vars(self):
            raise MbsplitError(f"{self.name!r} has a table only as part of a Network that holds its parents")
        return tuple(vars(self).get("known_parents", ()))

    @property
    def _shape(self) -> tuple[int, ...]:
        if self.model.kind == Kind.TABLE:
            return self.model.table.shape
        return *(parent.states for parent in self._parent_nodes), len(self.states)
