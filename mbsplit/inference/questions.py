"""A question in the user's own names and values, and its answer."""

import math
from bisect import bisect_left
from collections.abc import Mapping

from mbsplit.errors import MbsplitError
from mbsplit.inference.contraction import joint
from mbsplit.model.answer import Answer
from mbsplit.model.network import Network, Variable


def query(
    network: Network, target: str, given: Mapping[str, object] | None = None, do: Mapping[str, object] | None = None
) -> Answer:
    """P(target | given, do). What is given is seen after the intervention."""
    from mbsplit.inference.caveats import caveats

    states = network.find(target).states
    seen, forced = (
        {name: state_number(network.find(name), value) for name, value in (values or {}).items()}
        for values in (given, do)
    )
    probabilities = dict(zip(states, joint(network, [target], seen, forced).tolist(), strict=True))
    return Answer(target, probabilities, caveats(network, {target, *seen}, set(forced)))


def state_number(variable: Variable, value: object) -> int:
    """The state that `value` names or, in a binned variable, falls in."""
    if str(value) in variable.states:
        return variable.states.index(str(value))
    number = _number(value)
    if variable.cuts is not None and not math.isnan(number):
        return bisect_left(variable.cuts, number)
    if len(equal := [i for i, state in enumerate(variable.states) if _number(state) == number]) == 1:
        return equal[0]
    states = ", ".join(map(repr, variable.states))
    raise MbsplitError(
        f"{variable.name!r} has no state {str(value)!r}: give {'a number or ' if variable.cuts else ''}one of {states}"
    )


def _number(value: object) -> float:
    try:
        return float(str(value))
    except ValueError:
        return math.nan
