"""KL and causal KL (CKL3) from a true network to a learned one (Zhang 2021, §3.5.2).

Both cover the true network's variables, latents included, so the learned network is given a stand-in
for each true latent: a child of its matched latent that reads it in the true states, or a uniform
root if there is no match. The learned latents are then summed out.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

import networkx as nx
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.special import rel_entr

from mbsplit.comparison.edits import unused_name
from mbsplit.inference import log_likelihood, posterior
from mbsplit.inference.cells import Cells, bins_of
from mbsplit.inference.sampling import sample_cells
from mbsplit.model.network import Network, Variable

Floats = NDArray[np.float64]

_MOST_ENUMERATED = 2**16
_ROWS_TO_ALIGN = 2000
_TINY = 1e-300


class Estimate(NamedTuple):
    """In nits a row. The standard error is 0 when every case was enumerated."""

    value: float
    error: float

    def __str__(self) -> str:
        return f"{self.value:z.4f}" + f" ± {self.error:.4f}" * (self.error > 0)


@dataclass(frozen=True)
class Divergences:
    """How far the learned distribution is from the true one."""

    kl: Estimate
    """Over all of the true network's variables."""
    observed_kl: Estimate
    """Over the observed variables, with the latents of both networks summed out."""
    ckl: Estimate
    """CKL3: the sum over variables of the KL of each, when all the others are set by intervention."""


def unseen_states(true: Network, learned: Network, observed: Collection[str]) -> dict[str, tuple[str, ...]]:
    """The true states that `learned` lacks. A number lacks none, whatever its bins."""
    discrete = [name for name in observed if true[name].scale is None and learned[name].scale is None]
    lacking = {name: tuple(s for s in true[name].states if s not in learned[name].states) for name in discrete}
    return {name: states for name, states in lacking.items() if states}


def divergences(
    true: Network, learned: Network, observed: Collection[str], matches: Mapping[str, str], rows: int, seed: int
) -> Divergences | None:
    """`matches` takes a learned latent to its true one. True states that `learned` lacks are ruled out.

    None if a variable is a number in only one of the two, or has none of its true states. Only tables can do without
    a state, so None too if one is lacking from a truth with other models.
    """
    unseen = unseen_states(true, learned, observed)
    if any((true[name].scale is None) != (learned[name].scale is None) for name in observed):
        return None
    if unseen:
        tables = all(variable.is_table for variable in true.variables.values())
        if not tables or any(states == true[name].states for name, states in unseen.items()):
            return None
        true = _restricted(true, {name: learned[name].states for name in observed})
    cases = _Cases(true, rows, seed)
    places = {
        name: np.array([learned[name].states.index(state) for state in true[name].states], np.uint8)
        for name in observed
        if true[name].scale is None
    }
    seen = {name: places[name][cases.codes[name]] if name in places else cases.codes[name] for name in observed}

    # Each true variable's name in the learned network, and how an intervention on it reaches that network.
    names = {name: name for name in observed}
    for latent in (name for name in true.variables if name not in observed):
        names[latent] = unused_name(latent, learned.variables.keys() | names.values())
    stand_ins = {name: _uniform(names[name], true[name].states) for name in true.variables if name not in observed}
    handles, hidden = {}, {name: bins_of(true[name], cases.codes[name]) for name in stand_ins}
    few = slice(None if cases.exact else _ROWS_TO_ALIGN)
    for found, given in _posteriors(learned, {name: column[few] for name, column in seen.items()}, matches):
        latent = matches[found]
        read, write = _align(given, hidden[latent][few], cases.weights[few], true[latent], learned[found])
        stand_ins[latent] = stand_ins[latent].with_table(read, parents=(found,))
        handles[found] = learned[found].with_table(write, parents=(names[latent],))
    extended = Network([*learned.variables.values(), *stand_ins.values()])
    codes = seen | {names[name]: column for name, column in hidden.items()}

    causal = np.zeros(len(cases.weights))
    for name, variable in true.variables.items():
        models = _under_intervention(extended, names[name], codes, handles)
        if variable.scale is not None and name in observed:
            causal += _log_density(true, [variable], cases.codes, name) - _log_density(extended, models, codes, name)
        else:
            predicted = _ask(extended, models, codes, names[name])[:, places.get(name, slice(None))]
            causal += rel_entr(_ask(true, [variable], cases.codes, name), predicted).sum(-1)
    # A hidden number's stand-in gives only its bin, and is taken to be right about the place within it.
    within_bins = np.sum([_within_bin(true[name], cases.codes[name]) for name in hidden if true[name].scale], axis=0)
    shown = {name: cases.codes[name] for name in observed}
    return Divergences(
        kl=cases.mean(log_likelihood(true, cases.codes) - log_likelihood(extended, codes) - within_bins),
        observed_kl=cases.mean(log_likelihood(true, shown) - log_likelihood(learned, seen)),
        ckl=cases.mean(causal),
    )


class _Cases:
    """What expectations run over: every possible case with its probability or, if they are many, a sample."""

    def __init__(self, network: Network, rows: int, seed: int) -> None:
        sizes = [len(variable.states) for variable in network.variables.values()]
        self.exact = prod(sizes) <= _MOST_ENUMERATED and not any(each.scale for each in network.variables.values())
        if self.exact:
            every = dict(zip(network.variables, np.indices(sizes, np.uint8).reshape(len(sizes), -1), strict=True))
            weights = np.exp(log_likelihood(network, every))
            self.codes = {name: column[weights > 0] for name, column in every.items()}
            self.weights = weights[weights > 0]
        else:
            self.codes, self.weights = sample_cells(network, rows, seed), np.full(rows, 1 / rows)

    def mean(self, values: Floats) -> Estimate:
        value = float(self.weights @ values)
        return Estimate(
            value, 0.0 if self.exact or np.isinf(value) else float(np.sqrt(values.var(ddof=1) / len(values)))
        )


def _restricted(network: Network, allowed: Mapping[str, Collection[str]]) -> Network:
    """The network with only the `allowed` states, and its tables scaled to sum to one again."""
    kept = {name: np.isin(v.states, list(allowed.get(name, v.states))) for name, v in network.variables.items()}
    variables = []
    for name, variable in network.variables.items():
        table = variable.table[np.ix_(*(kept[member] for member in (*variable.parents, name)))]
        table = np.where(table.any(-1, keepdims=True), table, 1)
        states = tuple(state for state, keep in zip(variable.states, kept[name], strict=True) if keep)
        variables.append(variable.with_table(_normalised(table), states=states))
    return Network(variables)


def _posteriors(network: Network, seen: Cells, latents: Collection[str]) -> Iterable[tuple[str, Floats]]:
    """Each latent's posterior [case, state], from only the tables that bear on it."""
    graph = network.graph
    for group in nx.connected_components(nx.moral_graph(graph).subgraph(graph.nodes - seen.keys())):
        tables = [network[name] for name in sorted(group.union(*(graph[name] for name in group)))]
        for latent in sorted(group.intersection(latents)):
            yield latent, np.nan_to_num(_ask(network, tables, seen, latent))


def _align(
    given: Floats, truth: NDArray[np.uint8], weights: Floats, wanted: Variable, found: Variable
) -> tuple[Floats, Floats]:
    """P(true state | learned state) and its converse, from the learned posterior and the true state of each case.

    States pair off so as to maximise the expected log-posterior of the true state, which minimises KL.
    A state left over joins the one that it most often comes with. Two traits pair off in order, one way or the other.
    """
    true_state = np.eye(len(wanted.states))[truth] * weights[:, None]
    together = given.T @ true_state
    learned, true = linear_sum_assignment(np.log(given + _TINY).T @ true_state, maximize=True)
    if wanted.trait and found.trait and len(wanted.trait) == len(found.trait):
        true = learned if np.array(found.trait) @ together @ np.array(wanted.trait) >= 0 else learned[::-1]
    linked = np.zeros_like(together)
    linked[learned, true] = 1
    spare_learned, spare_true = ~linked.any(1), ~linked.any(0)
    linked[spare_learned, together[spare_learned].argmax(1)] = 1
    linked[together[:, spare_true].argmax(0), spare_true] = 1
    return _normalised(linked), _normalised(linked.T * (together.sum(1) + _TINY))


def _under_intervention(network: Network, target: str, codes: Cells, handles: Mapping[str, Variable]) -> list[Variable]:
    """The models that bear on the target when every other variable in `codes` is set.

    A handle sets a latent from its stand-in.
    """
    handles = {name: handle for name, handle in handles.items() if handle.parents != (target,)}
    tables, waiting = {}, [target]
    while waiting:
        name = waiting.pop()
        tables[name] = handles.get(name, network[name])
        waiting += [parent for parent in tables[name].parents if parent not in codes and parent not in tables]
    return list(tables.values())


def _part(network: Network, models: Collection[Variable], codes: Cells) -> tuple[Network, dict[str, NDArray]]:
    """These models alone, their other parents being roots; and their columns."""
    parents = (network[parent] for variable in models for parent in variable.parents)
    part = Network([*map(_as_root, parents), *models])
    return part, {name: codes[name] for name in part.variables if name in codes}


def _ask(network: Network, models: Collection[Variable], codes: Cells, target: str) -> Floats:
    """[case, state]: the target's posterior under these models."""
    return posterior(*_part(network, models, codes), target)


def _log_density(network: Network, models: Collection[Variable], codes: Cells, target: str) -> Floats:
    """[case]: the same for a number, at its own value."""
    part, cells = _part(network, models, codes)
    return log_likelihood(part, cells) - log_likelihood(part, cells | {target: np.full(len(cells[target]), np.nan)})


def _within_bin(number: Variable, values: NDArray) -> Floats:
    """[case]: a number's log density given its bin."""
    return log_likelihood(Network([_as_root(number)]), {number.name: values}) + np.log(len(number.states))


def _as_root(variable: Variable) -> Variable:
    return variable.with_table(_normalised(np.ones(len(variable.states))), parents=())


def _uniform(name: str, states: tuple[str, ...]) -> Variable:
    return Variable(name, states, (), _normalised(np.ones(len(states))))


def _normalised(table: Floats) -> Floats:
    return table / table.sum(-1, keepdims=True)
