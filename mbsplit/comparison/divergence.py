"""KL and causal KL (CKL3) from a true network to a learned one (Zhang 2021, §3.5.2).

Both cover the true network's variables, latents included, so the learned network is given a stand-in
for each true latent: a child of its matched latent that reads it in the true states, or a uniform
root if there is no match. The learned latents are then summed out.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from math import prod
from typing import NamedTuple

import networkx as nx
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.special import rel_entr

from mbsplit.comparison.edits import unused_name
from mbsplit.inference import log_likelihood, posterior
from mbsplit.inference.sampling import Codes, sample_codes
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


def divergences(
    true: Network, learned: Network, observed: Collection[str], matches: Mapping[str, str], rows: int, seed: int
) -> Divergences:
    """`matches` takes a learned latent to its true one. True states that `learned` lacks are ruled out."""
    true = _restricted(true, {name: learned[name].states for name in observed})
    cases = _Cases(true, rows, seed)
    places = {name: np.array([learned[name].states.index(s) for s in true[name].states], np.uint8) for name in observed}
    seen = {name: places[name][cases.codes[name]] for name in observed}

    # Each true variable's name in the learned network, and how an intervention on it reaches that network.
    names = {name: name for name in observed}
    for latent in (name for name in true.variables if name not in observed):
        names[latent] = unused_name(latent, learned.variables.keys() | names.values())
    stand_ins = {name: _uniform(names[name], true[name].states) for name in true.variables if name not in observed}
    handles = {}
    few = slice(None if cases.exact else _ROWS_TO_ALIGN)
    for found, given in _posteriors(learned, {name: column[few] for name, column in seen.items()}, matches):
        latent = matches[found]
        read, write = _align(given, cases.codes[latent][few], cases.weights[few], len(true[latent].states))
        stand_ins[latent] = replace(stand_ins[latent], parents=(found,), table=read)
        handles[found] = replace(learned[found], parents=(names[latent],), table=write)
    extended = Network([*learned.variables.values(), *stand_ins.values()])
    codes = seen | {names[name]: cases.codes[name] for name in stand_ins}

    causal = np.zeros(len(cases.weights))
    for name, variable in true.variables.items():
        wanted = variable.table[tuple(cases.codes[parent] for parent in variable.parents)]
        predicted = _under_intervention(extended, names[name], codes, handles)
        causal += rel_entr(wanted, predicted[:, places.get(name, slice(None))]).sum(-1)
    shown = {name: cases.codes[name] for name in observed}
    return Divergences(
        kl=cases.mean(log_likelihood(true, cases.codes) - log_likelihood(extended, codes)),
        observed_kl=cases.mean(log_likelihood(true, shown) - log_likelihood(learned, seen)),
        ckl=cases.mean(causal),
    )


class _Cases:
    """What expectations run over: every possible case with its probability or, if they are many, a sample."""

    def __init__(self, network: Network, rows: int, seed: int) -> None:
        sizes = [len(variable.states) for variable in network.variables.values()]
        self.exact = prod(sizes) <= _MOST_ENUMERATED
        if self.exact:
            every = dict(zip(network.variables, np.indices(sizes, np.uint8).reshape(len(sizes), -1), strict=True))
            weights = np.exp(log_likelihood(network, every))
            self.codes = {name: column[weights > 0] for name, column in every.items()}
            self.weights = weights[weights > 0]
        else:
            self.codes, self.weights = sample_codes(network, rows, seed), np.full(rows, 1 / rows)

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
        variables.append(replace(variable, states=states, table=_normalised(table)))
    return Network(variables)


def _posteriors(network: Network, seen: Codes, latents: Collection[str]) -> Iterable[tuple[str, Floats]]:
    """Each latent's posterior [case, state], from only the tables that bear on it."""
    graph = network.graph
    for group in nx.connected_components(nx.moral_graph(graph).subgraph(graph.nodes - seen.keys())):
        tables = [network[name] for name in sorted(group.union(*(graph[name] for name in group)))]
        for latent in sorted(group.intersection(latents)):
            yield latent, np.nan_to_num(_ask(network, tables, seen, latent))


def _align(given: Floats, truth: NDArray[np.uint8], weights: Floats, states: int) -> tuple[Floats, Floats]:
    """P(true state | learned state) and its converse, from the learned posterior and the true state of each case.

    States pair off so as to maximise the expected log-posterior of the true state, which minimises KL.
    A state left over joins the one that it most often comes with.
    """
    true_state = np.eye(states)[truth] * weights[:, None]
    together = given.T @ true_state
    learned, true = linear_sum_assignment(np.log(given + _TINY).T @ true_state, maximize=True)
    linked = np.zeros_like(together)
    linked[learned, true] = 1
    spare_learned, spare_true = ~linked.any(1), ~linked.any(0)
    linked[spare_learned, together[spare_learned].argmax(1)] = 1
    linked[together[:, spare_true].argmax(0), spare_true] = 1
    return _normalised(linked), _normalised(linked.T * (together.sum(1) + _TINY))


def _under_intervention(network: Network, target: str, codes: Codes, handles: Mapping[str, Variable]) -> Floats:
    """[case, state]: P(target | do(every other variable in `codes`)). A handle sets a latent from its stand-in."""
    handles = {name: handle for name, handle in handles.items() if handle.parents != (target,)}
    tables, waiting = {}, [target]
    while waiting:
        name = waiting.pop()
        tables[name] = handles.get(name, network[name])
        waiting += [parent for parent in tables[name].parents if parent not in codes and parent not in tables]
    return _ask(network, tables.values(), codes, target)


def _ask(network: Network, tables: Collection[Variable], codes: Codes, target: str) -> Floats:
    """[case, state]: the target's posterior under these tables alone, their other parents being known."""
    roots = {parent: _uniform(parent, network[parent].states) for variable in tables for parent in variable.parents}
    part = Network([*roots.values(), *tables])
    return posterior(part, {name: codes[name] for name in part.variables if name in codes}, target)


def _uniform(name: str, states: tuple[str, ...]) -> Variable:
    return Variable(name, states, (), _normalised(np.ones(len(states))))


def _normalised(table: Floats) -> Floats:
    return table / table.sum(-1, keepdims=True)
