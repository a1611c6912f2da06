"""MBMML+NB and MBMML+MBP (Li, Korb and Allison 2021): a blanket best predicts its target through a polytree.

In a *Markov blanket polytree* each member is a parent of the target, a child, or a parent of one child. Naive Bayes
is the one in which all are children. The target is sent by an adaptive code: each row at P(target | members), with
the tables estimated from the rows before it.

MBP averages that probability over all polytrees. The few best make up nearly all of the sum, so where Li draws a
hundred at random, here the best are kept and each is extended by the next member.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mbsplit_learners.compiled.arrays import Codes, Floats, Ints
from mbsplit_learners.compiled.kernel import kernel
from mbsplit_learners.data.rows import Rows
from mbsplit_learners.limits import MAX_CELLS
from mbsplit_learners.stopping import check_stop

Family = tuple[int, ...]
"""The parents in the order that they joined, then the child."""
Polytree = frozenset[Family]
"""The families that hold the target."""

_KEPT = 6  # as many as there are on two members
_NEGLIGIBLE = 10.0  # nits behind the best


class Message(NamedTuple):
    """The rows in the order that they are sent."""

    arities: Ints
    codes: Codes  # [variable, row]
    weights: Floats
    natural: Codes  # [variable, row]: 0 where an experiment set it


def make_message(rows: Rows) -> Message:
    """Equal rows lie together in `rows`, and an adaptive code must meet them in no particular order."""
    order = np.random.default_rng(0).permutation(np.flatnonzero(rows.weights))
    natural = np.unpackbits(rows.bits[rows.first + rows.arities].view(np.uint8), axis=1, bitorder="little")
    return Message(rows.arities, rows.codes.take(order, axis=1), rows.weights[order], natural.take(order, axis=1))


def blanket_by_polytrees(
    message: Message, target: int, candidates: Ints, member_cost: float, naive: bool
) -> tuple[int, ...]:
    """Add the candidate that shortens the message most, until none does. Naming a member costs `member_cost`."""
    bare: Polytree = frozenset({(target,)})
    members: list[int] = []
    trees, waiting, length = [bare], candidates.tolist(), predict(message, target, bare)[0]
    while waiting:
        check_stop()
        grown: dict[int, dict[Polytree, float]] = {candidate: {} for candidate in waiting}
        for tree in trees:
            for candidate, larger, cost in _extensions(message, target, tree, waiting, naive):
                grown[candidate][larger] = cost
        size = len(members) + 1
        naming = size * member_cost + (0.0 if naive else math.log(count_polytrees(size)))
        lengths = {each: naming - np.logaddexp.reduce([-cost for cost in grown[each].values()]) for each in waiting}
        best = min(waiting, key=lengths.__getitem__)
        if not lengths[best] < length:
            break
        members.append(best)
        waiting.remove(best)
        length, costs = lengths[best], grown[best]
        trees = sorted(costs, key=costs.__getitem__)[:_KEPT]
        trees = [tree for tree in trees if costs[tree] < costs[trees[0]] + _NEGLIGIBLE]
    return tuple(members)


def count_polytrees(members: int) -> int:
    """Choose the children; each other member is a parent of one of them, or of the target."""
    return sum(math.comb(members, children) * (children + 1) ** (members - children) for children in range(members + 1))


def predict(message: Message, target: int, families: Polytree) -> tuple[float, Floats]:
    """The target's length under some families, and their product for each [row, state of the target]."""
    length, product = math.nan, np.ones((len(message.weights), message.arities[target]))
    for family in sorted(families):
        length = _multiply(message, target, np.array(family), product, product)
    return length, product


def _extensions(
    message: Message, target: int, tree: Polytree, candidates: list[int], naive: bool
) -> Iterator[tuple[int, Polytree, float]]:
    """Each candidate as a new child, and unless `naive` as a parent in each family; with the target's length."""
    for joined in [(), *([] if naive else sorted(tree))]:
        others = tree - {joined}
        product = predict(message, target, others)[1]
        scratch = np.empty_like(product)
        for candidate in candidates:
            family = (*joined[:-1], candidate, joined[-1]) if joined else (target, candidate)
            yield candidate, others | {family}, _multiply(message, target, np.array(family), product, scratch)


@kernel
def _multiply(message: Message, target: int, family: Ints, product: Floats, out: Floats) -> float:
    """Multiply `product` into `out` by one more family's adaptive estimates, and return the target's length."""
    arities, codes, weights, child = message.arities, message.codes, message.weights, family[-1]
    settings, stride, size = np.zeros(len(weights), np.uint16), 0, 1  # of the parents, with the target at state 0
    for parent in family[:-1]:
        arity, column, seen = np.uint16(arities[parent]), codes[parent], np.uint16(parent != target)
        stride, size = stride * arities[parent] + (parent == target), size * arities[parent]
        for row in range(len(weights)):
            settings[row] = settings[row] * arity + column[row] * seen
    if size * arities[child] > MAX_CELLS:
        return math.inf
    counts, totals = np.ones((size, arities[child])), np.full(size, float(arities[child]))
    length, values, truths = 0.0, codes[child], codes[target]
    natural, sent = message.natural[child], message.natural[target]
    for row in range(len(weights)):
        summed = 0.0
        for state in range(arities[target]):
            setting, value = (
                np.uint64(settings[row] + state * stride),
                np.uint8(state if child == target else values[row]),
            )
            out[row, state] = product[row, state] * (counts[setting, value] / totals[setting] if natural[row] else 1.0)
            summed += out[row, state]
        if sent[row]:
            length += weights[row] * math.log(summed / out[row, truths[row]])
        if natural[row]:
            setting = np.uint64(settings[row] + truths[row] * stride)
            counts[setting, values[row]] += weights[row]
            totals[setting] += weights[row]
    return length
