"""What every reader checks before it calls the contents of a file a network."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from graphlib import CycleError
from math import prod

import numpy as np
from numpy.typing import NDArray

from mbsplit.errors import MbsplitError
from mbsplit.model.network import Network, Variable
from mbsplit.model.table import MISSING
from mbsplit_learners.completion.nodes import check_node
from mbsplit_learners.local.fitted import Kind

ROUNDING = 0.02
"""How far from 1 a row may sum: people type 0.33 three times."""
MAX_CELLS = 2**27


def table_shape(name: str, parents: Sequence[str], states: Mapping[str, Sequence[str]]) -> tuple[int, ...]:
    """The shape of a family's table, if all its members are declared."""
    for member in (name, *parents):
        if member not in states:
            raise MbsplitError(f"the table of {name!r} names {member!r}, which is not declared")
    shape = tuple(len(states[member]) for member in (*parents, name))
    if prod(shape) > MAX_CELLS or len(shape) > 32:
        raise MbsplitError(f"the table of {name!r} is too large: {prod(shape):,} cells over {len(parents)} parents")
    return shape


def numbers(name: str, words: Sequence[str] | NDArray, shape: tuple[int, ...]) -> NDArray[np.float64]:
    """All or part of the table of `name`."""
    if len(words) != prod(shape):
        raise MbsplitError(f"the table of {name!r} has {len(words)} numbers where {prod(shape)} are needed")
    try:
        return np.array(words, dtype=np.float64).reshape(shape)
    except ValueError as error:
        raise MbsplitError(f"the table of {name!r} is not all numbers: {error}") from None


def check_declarations(declared: Sequence[str], defined: Sequence[str]) -> None:
    """Each variable is declared once and has one table."""
    _refuse_repeats(declared, "the variable {} is declared twice")
    _refuse_repeats(defined, "{} has two tables")
    if lacking := set(declared) - set(defined):
        raise MbsplitError(f"{min(lacking)!r} has no table")


def checked_network(variables: Sequence[Variable]) -> Network:
    """An acyclic network whose rows are distributions, and whose other models fit their families."""
    if not variables:
        raise MbsplitError("it declares no variables")
    _refuse_repeats([variable.name for variable in variables], "the variable {} is declared twice")
    network = Network(map(_checked, variables))
    try:
        network.causal_order()
    except CycleError as error:
        raise MbsplitError(f"the arcs form a cycle: {' → '.join(map(repr, error.args[1]))}") from None
    for name, variable in network.variables.items():
        try:
            if not variable.is_table:
                check_node(variable.node(), [network[parent].node() for parent in variable.parents])
        except ValueError as error:
            raise MbsplitError(f"the model of {name!r} is not valid: {error}") from None
    return network


def _checked(variable: Variable) -> Variable:
    name, cuts, trait = variable.name, variable.cuts, variable.trait
    _refuse_repeats(variable.states, "the state {} of {} is declared twice", name)
    _refuse_repeats(variable.parents, "the parent {} of {} is given twice", name)
    if cuts is not None and (len(cuts) != len(variable.states) - 1 or not (np.diff(cuts) > 0).all()):
        raise MbsplitError(f"the cut points of {name!r} must rise, and be one fewer than its states")
    if variable.scale is not None and (cuts is None or trait is not None):
        raise MbsplitError(f"{name!r} is a number, so it needs cut points and cannot be a trait")
    if trait is not None and (len(trait) != len(variable.states) or not np.isfinite(trait).all()):
        raise MbsplitError(f"the trait {name!r} needs one finite value for each state")
    if variable.model.kind != Kind.TABLE:
        if len(variable.states) > MISSING:
            raise MbsplitError(f"{name!r} has more than {MISSING} states")
        return variable
    table = variable.table
    if not variable.states or len(variable.states) != table.shape[-1]:
        raise MbsplitError(f"{name!r} has no states, or labels that do not match them")
    sums = table.sum(-1, keepdims=True)
    if not ((table >= 0).all() and (abs(sums - 1) <= ROUNDING).all()):
        raise MbsplitError(f"a row of the table of {name!r} is not a probability distribution")
    # Rows that are right to machine precision stay as they are, so that a round trip changes no bit.
    return replace(variable, model=replace(variable.model, table=table / np.where(abs(sums - 1) < 1e-12, 1, sums)))


def _refuse_repeats(names: Iterable[str], message: str, owner: str = "") -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise MbsplitError(message.format(repr(name), repr(owner)))
