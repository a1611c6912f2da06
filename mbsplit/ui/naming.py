"""A model under the names that the user has given to its latents and their states."""

from collections import Counter
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar, cast

import msgspec
import pandas as pd

from mbsplit.errors import MbsplitError
from mbsplit.model.network import Network, Variable

_Named = TypeVar("_Named")
_HOLD_NO_NAMES = {"states", "note", "notes", "columns", "set_aside", "source", "weighted_by", "lines"}
"""Fields whose texts are not the names of variables, even if they read the same."""


class Naming(msgspec.Struct):
    name: str
    states: tuple[str, ...]


Names = dict[str, Naming]
"""By the name that the latent had."""


def renamed(thing: _Named, names: Names) -> _Named:
    """A result, a network, or prior knowledge, with every mention of these latents changed."""
    return cast(_Named, _renamed(thing, names)) if names else thing


def _renamed(thing: Any, names: Names) -> Any:
    match thing:
        case str():
            return names[thing].name if thing in names else thing
        case tuple() | list() | frozenset():
            return type(thing)(_renamed(each, names) for each in thing)
        case dict():
            return {_renamed(key, names): _renamed(value, names) for key, value in thing.items()}
        case Network():
            return _network(thing, names)
        case pd.DataFrame():
            return _posteriors(thing, names)
    if is_dataclass(thing) and not isinstance(thing, type):
        named = [each.name for each in fields(thing) if each.init and each.name not in _HOLD_NO_NAMES]
        return replace(thing, **{name: _renamed(getattr(thing, name), names) for name in named})
    return thing


def _network(network: Network, names: Names) -> Network:
    variables = [_variable(variable, names) for variable in network.variables.values()]
    for name, count in Counter(variable.name for variable in variables).items():
        if count > 1:
            raise MbsplitError(f"another variable is already called {name!r}")
    settled, by_form = _renamed((network.settled_arcs, network.form_arcs), names)
    columns, series = network.columns.values(), network.series
    return Network(variables, settled, network.finished, form_arcs=by_form, columns=columns, series=series)


def _variable(variable: Variable, names: Names) -> Variable:
    variable = replace(variable, parents=_renamed(variable.parents, names))
    if (naming := names.get(variable.name)) is None:
        return variable
    if not variable.latent:
        raise MbsplitError(f"{variable.name!r} is a column of the table, and only a latent can be renamed")
    if not all(map(str.strip, (naming.name, *naming.states))):
        raise MbsplitError("a name cannot be empty")
    if not len(set(naming.states)) == len(naming.states) == len(variable.states):
        raise MbsplitError(f"each of the {len(variable.states)} states needs a name of its own")
    return replace(variable, name=naming.name, states=naming.states)


def _posteriors(frame: pd.DataFrame, names: Names) -> pd.DataFrame:
    """Its columns are (latent, state), with each latent's states in order."""
    states = {latent: iter(naming.states) for latent, naming in names.items()}
    labels = [
        (names[latent].name, next(states[latent])) if latent in names else (latent, state) for latent, state in frame
    ]
    return frame.set_axis(pd.MultiIndex.from_tuples(labels, names=frame.columns.names), axis=1)
