"""One joint distribution, as a tensor contraction that opt_einsum orders and numpy carries out."""

import random
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import opt_einsum
from numpy.typing import NDArray
from opt_einsum.parser import convert_to_valid_einsum_chars

from mbsplit.errors import MbsplitError
from mbsplit.model.network import Network

MAX_CELLS = 2**27
"""The largest table on the way to an answer: 1 GiB."""
_CHEAP_CELLS, _HOPELESS_CELLS = 2**22, 2**45
"""Between these, a search for a better order of contraction repays its time."""

Factors = dict[tuple[str, ...], NDArray[np.float64]]


class TooTangled(MbsplitError):
    """An exact answer would need too large a table."""


def joint(
    network: Network, names: Sequence[str], given: Mapping[str, int] | None = None, do: Mapping[str, int] | None = None
) -> NDArray[np.float64]:
    """P(names | given, do), with one axis for each name, in order. States are given by number."""
    given, do = given or {}, do or {}
    check_roles(names, given, do)
    table = _contract(_factors(network, names, given, do), names)
    return table / table.sum()


def check_roles(names: Sequence[str], given: Collection[str], do: Collection[str]) -> None:
    """No variable has two parts in a question."""
    for name in names:
        if name in given or name in do:
            raise MbsplitError(f"{name!r} is the target, so it cannot also be given or set")
    for name in given:
        if name in do:
            raise MbsplitError(f"{name!r} cannot be both given and set")


def _factors(network: Network, names: Sequence[str], given: Mapping[str, int], do: Mapping[str, int]) -> Factors:
    """The tables that bear on the question, cut down to the known states, each up to a constant."""
    known = {**given, **do}
    logs: Factors = {(): np.zeros(())}
    for name in network.ancestors([*names, *given], stop=do):
        if name not in do:
            family = (*network[name].parents, name)
            scope = tuple(member for member in family if member not in known)
            with np.errstate(divide="ignore"):
                log = np.log(network[name].table[tuple(known.get(member, slice(None)) for member in family)])
            # Adding logarithms lets a thousand observed children weigh on one parent without underflow.
            logs[scope] = logs.get(scope, 0) + log
    if any(log.max() == -np.inf for log in logs.values()):
        raise impossible()
    return {scope: np.exp(log - log.max()) for scope, log in logs.items()}


def _contract(factors: Factors, names: Sequence[str]) -> NDArray[np.float64]:
    members = dict.fromkeys(member for scope in factors for member in scope)
    symbols = {member: opt_einsum.get_symbol(i) for i, member in enumerate(members)}
    *inputs, output = ("".join(symbols[member] for member in scope) for scope in [*factors, names])
    equation, tables = f"{','.join(inputs)}->{output}", list(factors.values())
    plan = opt_einsum.contract_path(equation, *tables, optimize="greedy")[1]
    if _CHEAP_CELLS < plan.largest_intermediate < _HOPELESS_CELLS:
        state = random.getstate()  # The search seeds the global generator, which is the user's.
        search = opt_einsum.RandomGreedy(max_repeats=32, minimize="size")
        plan = opt_einsum.contract_path(equation, *tables, optimize=search)[1]
        random.setstate(state)
    if plan.largest_intermediate > MAX_CELLS:
        raise TooTangled(
            f"an exact answer needs a table of {plan.largest_intermediate:.1e} cells, and the limit is "
            f"{MAX_CELLS:.1e}: ask about fewer variables, or ones closer together"
        )
    for positions, _, step, *_ in plan.contraction_list:
        operands = [tables.pop(position) for position in positions]
        # `optimize` makes each step a batch of matrix products, which opt_einsum's own executor does not.
        table = np.einsum(convert_to_valid_einsum_chars(step), *operands, optimize=True)
        if (largest := table.max()) == 0:
            raise impossible()
        tables.append(table / largest)
    return tables[0]


def impossible() -> MbsplitError:
    return MbsplitError("what is given cannot happen in this model: its probability is zero")
