"""A variable's local model in plain words."""

import numpy as np

from mbsplit.inference.cells import Floats
from mbsplit.inference.description import percent, state_label
from mbsplit.inference.strengths import has_order
from mbsplit.inference.units import spell_number
from mbsplit.model.network import Network, Variable
from mbsplit.model.table import DATE, TIME
from mbsplit_learners.completion.nodes import along
from mbsplit_learners.local.fitted import NOISE_NODES, NOISE_REACH, Kind

_KINDS = {
    Kind.TABLE: "table",
    Kind.TREE: "tree",
    Kind.LOGIT: "logit",
    Kind.ORDINAL: "ordinal logit",
    Kind.NOISY_OR: "noisy-or",
    Kind.NOISY_AND: "noisy-and",
    Kind.REGRESSION: "regression",
}
_SKEWED = 0.3
"""Noise of its own shape is called skewed beyond this skewness."""


def kind_name(variable: Variable) -> str:
    return "logit" if variable.model.kind == Kind.ORDINAL and len(variable.states) == 2 else _KINDS[variable.model.kind]


def describe_model(network: Network, variable: Variable) -> str:
    """Such as `A regression: it rises by 0.4 for each unit of age, with normal noise of standard deviation 2.1.`"""
    model, parents = variable.model, [network[name] for name in variable.parents]
    if not parents:
        what = "A trait" if variable.trait else "A number" if variable.scale else f"{len(variable.states)} states"
        return f"{what} with no parents."
    if model.kind == Kind.TABLE:
        what = f"a row for each {'combination' if len(parents) > 1 else 'state'} of {_and(list(variable.parents))}"
    elif model.kind == Kind.TREE:
        what = f"the states of {_and(list(variable.parents))} are pooled into {len(model.table)} groups"
    elif model.kind in (Kind.NOISY_OR, Kind.NOISY_AND):
        what = _noisy(variable, parents)
    elif model.kind == Kind.REGRESSION:
        what = _regression(network, variable)
    elif model.kind == Kind.LOGIT and len(variable.states) > 2:
        what = f"each state's log odds shift with {_and(list(variable.parents))}"
    else:
        which = state_label(variable, 1) if len(variable.states) == 2 else "a higher state"
        what = f"the log odds of {which} go {_terms(network, variable, 1.0, '')}"
    kind = kind_name(variable)
    binned = " over its bins" if variable.scale and model.kind != Kind.REGRESSION else ""
    return f"{'An' if kind[0] == 'o' else 'A'} {kind}{binned}: {what}."


def _regression(network: Network, variable: Variable) -> str:
    """Sizes are in the variable's own units. On a stretched scale they are those of the middle of its range."""
    model, axis = variable.model, _axis(variable)
    slope, about, preamble = _slope(axis, model.response), "", ""
    if slope is None:
        middle = np.interp([-1, 1], variable.scale.scores if variable.scale else axis, np.arange(len(axis)))
        slope = float(np.ptp(along(model.response, middle)) / max(np.ptp(along(axis, middle)), 1e-300))
        about, preamble = "about ", "on a stretched scale, so that these sizes hold near its middle, "
    unit = 1 / max(slope, 1e-300)
    noise = f"{_shape(model.noise)} noise of standard deviation {about}{_figure(unit)}"
    return f"{preamble}it goes {_terms(network, variable, unit, about)}, with {noise}"


def _shape(noise: Floats) -> str:
    if not noise.size:
        return "normal"
    grid, masses = np.linspace(-NOISE_REACH, NOISE_REACH, NOISE_NODES), np.exp(noise - noise.max())
    centred = grid - np.average(grid, weights=masses)
    second, third = (np.average(centred**power, weights=masses) for power in (2, 3))
    return "skewed" if abs(third) > _SKEWED * second**1.5 else "non-normal"


def _terms(network: Network, child: Variable, unit: float, about: str) -> str:
    """Such as `up by 0.4 for each unit of age and down by 2 where sex = male`. An effect of 1 is worth `unit`."""
    terms = []
    for name, effects in zip(child.parents, child.model.effects, strict=True):
        parent, effect = network[name], effects[:, 0] * unit
        way, slope = "up" if effect[-1] >= effect[0] else "down", _slope(_axis(parent), effect)
        if len(effect) == 2 and parent.scale is None:
            terms.append(f"{way} by {about}{_figure(np.ptp(effect))} where {state_label(parent, 1)}")
        elif not has_order(parent):
            low, high = parent.states[effect.argmin()], state_label(parent, int(effect.argmax()))
            terms.append(f"up by {about}{_figure(np.ptp(effect))} where {high} rather than {low}")
        elif slope is not None:
            own = {DATE: "day", TIME: "hour"}.get(network.column(name).unit, "unit")
            step = "standard deviation" if parent.trait else own if parent.scale else "step"
            terms.append(f"{way} by {about}{_figure(abs(slope))} for each {step} of {name}")
        else:  # A bend where there are few cases does not change the arc's sign, so it is not told here either.
            way = {"+": "up", "-": "down"}.get(network.strengths[name, child.name].sign, "up and down")
            terms.append(f"{way} {'along a curve' if parent.scale or parent.trait else 'unevenly'} with {name}")
    return _and(terms)


def _noisy(variable: Variable, parents: list[Variable]) -> str:
    """Each parent's strongest state against its weakest, with the others at their weakest."""
    model = variable.model
    outcome = variable.states[int(model.kind == Kind.NOISY_OR)]
    leak = -np.expm1(-max(model.intercepts[0] + sum(effect.min() for effect in model.effects), 0))
    causes = []
    for parent, effect in zip(parents, model.effects, strict=True):
        graded = f"{'high' if effect[-1, 0] > effect[0, 0] else 'low'} {parent.name}"
        cause = graded if parent.scale or parent.trait else state_label(parent, int(effect.argmax()))
        causes.append(f"{cause} ({percent(-np.expm1(-np.ptp(effect)))})")
    return f"each cause has its own chance of making it {outcome}: {', '.join(causes)}, and all else ({percent(leak)})"


def _axis(variable: Variable) -> Floats:
    return variable.scale.knots if variable.scale else np.array(variable.trait or range(len(variable.states)), float)


def _slope(axis: Floats, values: Floats) -> float | None:
    """None unless the values lie on a straight line."""
    if not axis[-1] > axis[0]:
        return None
    slope = (values[-1] - values[0]) / (axis[-1] - axis[0])
    return (
        float(slope) if np.abs(values - values[0] - slope * (axis - axis[0])).max() <= 1e-3 * np.ptp(values) else None
    )


def _figure(number: float) -> str:
    return spell_number(number, "", 3)


def _and(items: list[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else items[0]
