"""A dynamic network laid out over many steps, so that a question can name a variable at any of them.

The network says how one step follows from those before it, and not how the lagged copies go together. So the steps
start some way before the earliest one that is named, from each variable's own distribution, and have settled by then.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from mbsplit.errors import MbsplitError
from mbsplit.model.network import Arc, Network, Variable
from mbsplit.model.series import Series, at_step, split_step
from mbsplit_learners.local.fitted import Fitted, Kind

MAX_UNROLLED = 5000
"""Variables, over all the steps."""
_MOST_SETTLING_STEPS = 20
_CLOCK_NOISE = 0.01
"""As a share of a step."""


def plain_name(network: Network, name: str) -> str:
    """As the unrolled network spells a name that a user gave: `x[t]` is `x`, and a constant is the same at any step."""
    series = network.series
    if series is None or not series.lags or name in network.variables:
        return name
    own, step = split_step(str(name))
    network.find(own)
    if own == series.time and step:
        raise MbsplitError(f"{name!r} follows from {own!r}, which is the time of the present step: name that instead")
    return own if own in _lasting(network, series) else at_step(own, step)


def unrolled(network: Network, names: Iterable[str]) -> Network:
    """A network without lags that holds these plain names. One that has no lags is returned as it is."""
    series = network.series
    if series is None or not series.lags:
        return network
    copies, lasting = series.copies, _lasting(network, series)
    named = [0, *(split_step(name)[1] for name in names if name in copies or name not in network.variables)]
    first, last = min(named) - min(series.history, _MOST_SETTLING_STEPS), max(named)
    changing = [each for name, each in network.variables.items() if name not in copies and name not in lasting]
    if (size := (last - first + 1) * len(changing)) > MAX_UNROLLED:
        raise MbsplitError(
            f"the question spans {last - first + 1:,} steps, which hold {size:,} variables, and the limit is "
            f"{MAX_UNROLLED:,}: ask about nearer steps"
        )

    def moved(name: str, step: int) -> str:
        own, lag = copies.get(name, (name, 0))
        return name if name in lasting else at_step(own, step - lag)

    def in_every_step(arcs: Iterable[Arc]) -> set[Arc]:
        return {(moved(a, step), moved(b, step)) for a, b in arcs for step in range(first, last + 1)}

    variables = [each for name, each in network.variables.items() if name in lasting]
    variables += [replace(network[copy], name=moved(copy, first)) for copy in copies]
    for step in range(first, last + 1):
        for each in changing:
            if each.name == series.time and step:
                variables.append(_later_time(each, step, series))
            else:
                parents = tuple(moved(parent, step) for parent in each.parents)
                variables.append(replace(each, name=moved(each.name, step), parents=parents))
    settled = in_every_step(network.determined_arcs) | {(series.time, each.name) for each in variables}
    return Network(variables, settled, network.finished, columns=network.columns.values())


def _lasting(network: Network, series: Series) -> set[str]:
    """What is the same at every step: the constants, and any latent behind them."""
    return set(network.ancestors(series.constant)) - {series.time}


def _later_time(time: Variable, step: int, series: Series) -> Variable:
    """The present time plus so many steps. A time that was learned in bins stays in its bin."""
    if time.scale is None:
        model = Fitted(Kind.TABLE, np.eye(len(time.states)))
    else:
        in_noise = (time.scale.knots - time.scale.knots[0]) / (_CLOCK_NOISE * series.step)
        shift = np.array([step / _CLOCK_NOISE])
        model = Fitted(Kind.REGRESSION, effects=(in_noise[:, None],), intercepts=shift, response=in_noise)
    return replace(time, name=at_step(time.name, step), parents=(time.name,), model=model)
