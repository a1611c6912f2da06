"""One question by sampling. It is asked several times over, and the answers' spread gives the error."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from mbsplit.inference.beams import mean_and_interval, of_states
from mbsplit.inference.cells import Floats, positions_of
from mbsplit.inference.contraction import impossible
from mbsplit.model.answer import Answer
from mbsplit.model.network import Network
from mbsplit_learners.completion.nodes import Node
from mbsplit_learners.local.fitted import Fitted, Kind

Setting = int | float
"""A state or a bin, as an int; or a number's own value, as a float."""

_REPLICATES = 32
_WIDEST_BEAM, _NARROWEST_BEAM = 4096, 64
_PARTICLES_IN_ALL = 2**19
"""Over all of a replicate's variables, which keeps a question to a second or two."""


def sampled_answer(
    network: Network, names: list[str], target: str, seen: Mapping[str, Setting], forced: Mapping[str, Setting]
) -> Answer:
    """`names` are the variables that bear on the question. The answer may turn out exact, and then has no error."""
    from mbsplit_learners.completion.rows import complete_rows

    nodes, row = _question(network, names, seen, forced)
    variable, index = network[target], names.index(target)
    beam = min(max(_PARTICLES_IN_ALL // len(nodes), _NARROWEST_BEAM), _WIDEST_BEAM)
    found = complete_rows(nodes, np.array([row] * _REPLICATES, np.float32).T, None, 0, beam, 0, [index])
    if (best := found.log_probabilities.max()) == -np.inf:
        raise impossible()
    weights = np.exp(found.log_probabilities - best)
    weights /= weights.sum()
    chances, errors = _pooled(found.marginals[index], weights, found.exact)
    answer = Answer(target, dict(zip(variable.states, chances.tolist(), strict=True)), error=float(errors.max()))
    if variable.scale is not None:
        positions, masses = found.points[index]
        each = mean_and_interval(variable.scale, positions, masses)
        overall = mean_and_interval(
            variable.scale, positions.reshape(1, -1), (masses * weights[:, None]).reshape(1, -1)
        )
    elif variable.trait is not None:
        each = found.marginals[index] @ np.c_[list(variable.trait)]
        overall = np.asarray(of_states(variable, chances[None]).numbers)
    else:
        return answer
    mean, low, high = overall[0].tolist()
    return replace(answer, mean=mean, interval=(low, high), mean_error=float(_pooled(each, weights, found.exact)[1][0]))


def _question(
    network: Network, names: list[str], seen: Mapping[str, Setting], forced: Mapping[str, Setting]
) -> tuple[list[Node], list[float]]:
    """The network after the intervention, and its one row.

    A number that is set to a bin has its own distribution within it. One that is seen in a bin gets a child to say so.
    """
    cut = [
        each.with_table(np.eye(len(each.states))[0 if isinstance(to, float) else to], parents=())
        for each, to in ((network[name], to) for name, to in forced.items())
    ]
    nodes, row = Network([*(network[name] for name in names), *cut]).nodes(names), [np.nan] * len(names)
    for index, name in enumerate(names):
        variable, value = network[name], forced.get(name, seen.get(name))
        if value is None:
            continue
        if variable.scale is None or isinstance(value, float):
            row[index] = float(positions_of(variable, np.array([value]))[0])
            if name in forced:
                nodes[index] = nodes[index]._replace(model=None)
        elif name in seen:
            nodes.append(Node((index,), Fitted(Kind.TABLE, np.eye(len(variable.states))), len(variable.states)))
            row.append(value)
    return nodes, row


def _pooled(estimates: Floats, weights: Floats, exact: bool) -> tuple[Floats, Floats]:
    """The weighted mean of [replicate, quantity], and its standard error by the jackknife.

    Unlike the weighted spread, that stays large when one replicate has nearly all the weight.
    """
    estimates, others = np.nan_to_num(estimates), (1 - np.eye(len(weights))) * np.maximum(weights, 1e-300)
    without_each = others @ estimates / others.sum(1, keepdims=True)
    return weights @ estimates, np.sqrt((len(weights) - 1) * without_each.var(0)) * (not exact)
