"""Queries that are quick enough to follow a click."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from mbsplit.inference.caveats import caveats
from mbsplit.inference.contraction import TooTangled, check_roles
from mbsplit.inference.questions import setting
from mbsplit.inference.replicates import sampled_answer
from mbsplit.model.answer import Answer
from mbsplit.model.network import Network

_FEW = 25
"""A question that rests on no more variables than this is answered exactly, if it can be."""


def quick_answer(network: Network, target: str, given: Mapping[str, str], do: Mapping[str, str]) -> Answer:
    """`network.query` insists on an exact answer from tables, which in a tangled network takes long or is refused."""
    names = network.ancestors([target, *given], stop=do)
    if len(names) <= _FEW or any(network[name].scale for name in names):
        with suppress(TooTangled):
            return network.query(target, given=given, do=do)
    seen, forced = ({name: setting(network, name, value) for name, value in each.items()} for each in (given, do))
    check_roles([target], seen, forced)
    answer = sampled_answer(network, names, target, seen, forced)
    return replace(answer, caveats=caveats(network, {target, *seen}, set(forced)))
