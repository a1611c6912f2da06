"""A question in the user's own names and values, and its answer."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from mbsplit.errors import MbsplitError
from mbsplit.inference.beams import of_states
from mbsplit.inference.contraction import TooTangled, check_roles, joint
from mbsplit.inference.description import state_label
from mbsplit.inference.replicates import Setting, sampled_answer
from mbsplit.inference.units import spell_number
from mbsplit.inference.unrolling import plain_name, unrolled
from mbsplit.model.answer import Answer
from mbsplit.model.network import Network

_MOST_IMPLIED_CELLS = 2**22
"""Other kinds of model are turned into tables for an exact answer, if that takes no more cells than this."""


def query(
    network: Network, target: str, given: Mapping[str, object] | None = None, do: Mapping[str, object] | None = None
) -> Answer:
    """P(target | given, do). What is given is seen after the intervention."""
    from mbsplit.inference.caveats import caveats

    is_dynamic = network.series is not None and network.series.lags > 0
    target = plain_name(network, target)
    given, do = (_by_plain_name(network, values or {}) for values in (given, do))
    network = unrolled(network, [target, *given, *do])
    network.find(target)
    seen, forced = ({name: setting(network, name, value) for name, value in values.items()} for values in (given, do))
    check_roles([target], seen, forced)
    names = network.ancestors([target, *seen], stop=forced)
    answer = _exact_answer(network, names, target, seen, forced, is_dynamic)
    answer = answer or sampled_answer(network, names, target, seen, forced)
    notes = *caveats(network, {target, *seen}, set(forced)), *_extrapolations(network, seen | forced)
    return replace(answer, caveats=notes)


def _by_plain_name(network: Network, values: Mapping[str, object]) -> dict[str, object]:
    named = {plain_name(network, name): value for name, value in values.items()}
    if len(named) < len(values):
        raise MbsplitError(f"two of {', '.join(map(repr, values))} are the same variable at the same step")
    return named


def setting(network: Network, name: str, value: object) -> Setting:
    """What a user's value means for a variable: a number's own value, or else the state that it names or falls in."""
    variable, text = network.find(name), str(value)
    if text in variable.states and variable.scale is None:
        return variable.states.index(text)
    number = _number(network, name, text)
    if variable.scale is not None and math.isfinite(number):
        return number
    if text in variable.states:
        return variable.states.index(text)
    if variable.scale is None and variable.cuts is not None and not math.isnan(number):
        return bisect_left(variable.cuts, number)
    if variable.trait is not None and math.isfinite(number):
        return int(np.abs(np.subtract(variable.trait, number)).argmin())
    if len(equal := [i for i, state in enumerate(variable.states) if _plain_number(state) == number]) == 1:
        return equal[0]
    states, numeric = ", ".join(map(repr, variable.states)), variable.cuts or variable.trait
    raise MbsplitError(f"{name!r} has no state {text!r}: give {'a number or ' if numeric else ''}one of {states}")


def setting_label(network: Network, name: str, value: Setting) -> str:
    """Such as `age = 41.5`, `age > 50` or `cough = yes`."""
    variable = network[name]
    if isinstance(value, float):
        return f"{name} = {spell_number(value, network.column(name).unit, 15)}"
    return f"{name} = {variable.trait[value]:.2f}" if variable.trait else state_label(variable, value)


def _exact_answer(
    network: Network,
    names: list[str],
    target: str,
    seen: Mapping[str, Setting],
    forced: Mapping[str, Setting],
    may_sample: bool,
) -> Answer | None:
    """None if the question involves a number, or other models that are too large as tables.

    Tables that are too tangled are an error, unless `may_sample`.
    """
    implied = [network[name] for name in names if name not in forced and not network[name].is_table]
    if any(network[name].scale for name in [*names, *forced]):
        return None
    if sum(variable.table_size for variable in implied) > _MOST_IMPLIED_CELLS:
        return None
    try:
        states = ({name: int(state) for name, state in each.items()} for each in (seen, forced))
        chances = joint(network, [target], *states)
    except TooTangled:
        if implied or may_sample:
            return None
        raise
    answer = Answer(target, dict(zip(network[target].states, chances.tolist(), strict=True)))
    if (numbers := of_states(network[target], chances[None]).numbers) is None:
        return answer
    mean, low, high = numbers[0].tolist()
    return replace(answer, mean=mean, interval=(low, high))


def _extrapolations(network: Network, settings: Mapping[str, Setting]) -> Iterator[str]:
    for name, value in settings.items():
        scale = network[name].scale
        if scale is not None and isinstance(value, float) and not scale.knots[0] <= value <= scale.knots[-1]:
            yield f"{setting_label(network, name, value)} lies beyond the values that the model was learned from."


def _number(network: Network, name: str, text: str) -> float:
    """NaN if it is none. A date or a percentage is read as the column's own cells were."""
    if (column := network.column(name)).unit:
        from mbsplit.reading.matching import number_of

        number = number_of(text, column)
        return math.nan if number is None else float(number)
    return _plain_number(text)


def _plain_number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
