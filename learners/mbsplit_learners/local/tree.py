"""A tree that pools the parents' states, so that only the combinations that differ have a distribution of their own.

A node splits on one parent: into two groups of states, or into all of them. The tree is grown greedily and a little too
far, and is then pruned under each of the table's eight priors at once. Its structure is coded as by Wallace and
Patrick (1993).
"""

import math
from typing import NamedTuple

import numpy as np

from mbsplit_learners.compiled.arrays import Codes, Floats, Indices, Ints
from mbsplit_learners.compiled.kernel import inlined, subroutine
from mbsplit_learners.compiled.lanes import LANES, at_most, load, smallest, splat, store
from mbsplit_learners.data.counting import Counter
from mbsplit_learners.limits import MAX_CELLS, MAX_PARENTS, MAX_TREE_NODES, MISSING
from mbsplit_learners.local.bases import CATEGORY, Bases
from mbsplit_learners.local.table import PARAMETER_COST, TablePriors, data_costs

_START, _END, _PLACE, _FIRST_CHILD, _CHILDREN, _SIBLINGS, _WRITTEN = range(7)
_PRICED_PARAMETERS = 4  # a leaf of a many-state child is mostly empty cells, whose accuracy does not matter
_PATIENCE = 2.0  # nits by which a split may lose, and still be grown in the hope of those below it


class Cases(NamedTuple):
    """A family's distinct combinations of states, or failing that its rows."""

    codes: Codes  # [member, entry]
    weights: Floats  # [entry]
    size: Ints  # [1]: how many entries, padded to whole lanes with weightless ones


class Grower(NamedTuple):
    counter: Counter
    priors: TablePriors
    bases: Bases
    cases: Cases
    order: Indices  # [2, entry]: the entries, with each node's together; and scratch
    nodes: Ints  # [node, _START to _WRITTEN]
    branches: Codes  # [node, state]: which child each state of the parent goes to
    lengths: Floats  # [node, 2, lane]: as a leaf, and at its best
    prices: Floats  # [node, 2]: of being a leaf, and of its split
    counts: Floats  # scratch, [state of a parent, state of the child]
    sides: Floats  # scratch, [3, state of the child]
    ranks: Ints  # scratch, [2, state]
    keys: Floats  # scratch, [state]
    tree: Ints  # as `Fitted.tree`
    sizes: Ints  # [3]: how much of `tree` is filled, how many leaves it has, and a bit for each parent that it uses


def make_grower(counter: Counter, priors: TablePriors, bases: Bases) -> Grower:
    rows, states = len(counter.rows.weights), MISSING + 1
    return Grower(
        counter,
        priors,
        bases,
        Cases(np.empty((MAX_PARENTS + 1, rows), np.uint8), np.empty(rows), np.zeros(1, np.int64)),
        np.empty((2, rows), np.uint32),
        np.empty((MAX_TREE_NODES, _WRITTEN + 1), np.int64),
        np.empty((MAX_TREE_NODES, states), np.uint8),
        np.empty((MAX_TREE_NODES, 2, LANES)),
        np.empty((MAX_TREE_NODES, 2)),
        np.empty(states * states),
        np.empty((3, states)),
        np.empty((2, states + 1), np.int64),
        np.empty(states),
        np.empty(MAX_TREE_NODES * states, np.int64),
        np.zeros(3, np.int64),
    )


@subroutine
def grow_tree(grower: Grower, family: Ints) -> tuple[float, float]:
    """Fill `tree` for the family in `cases`. Returns its cost, and the part of that which is not the leaves' data."""
    nodes, lengths, grown = grower.nodes, grower.lengths, 1
    for entry in range(grower.cases.size[0]):
        grower.order[0, entry] = entry
    nodes[0, _START], nodes[0, _END], nodes[0, _SIBLINGS] = 0, grower.cases.size[0], 2
    room, node = min(MAX_TREE_NODES, 1 + MAX_CELLS // grower.counter.rows.arities[family[-1]] + 32), 0
    while node < grown:
        _choose_split(grower, family, node, room - grown)
        if nodes[node, _CHILDREN]:
            _divide(grower, node, grown)
            grown += nodes[node, _CHILDREN]
        node += 1
    for node in range(grown - 1, -1, -1):
        split = splat(grower.prices[node, 1] if nodes[node, _CHILDREN] else math.inf)
        for child in range(nodes[node, _FIRST_CHILD], nodes[node, _FIRST_CHILD] + nodes[node, _CHILDREN]):
            split += load(lengths, (2 * child + 1) * LANES)
        store(lengths, (2 * node + 1) * LANES, at_most(split, load(lengths, 2 * node * LANES)))
    lane = 0
    for other in range(LANES):
        lane = other if lengths[0, 1, other] < lengths[0, 1, lane] else lane
    unpriced = max(grower.counter.rows.arities[family[-1]] - 1 - _PRICED_PARAMETERS, 0)
    naming = (
        grower.priors.table_cost + PARAMETER_COST * unpriced
    )  # once, so that no tree beats having no parent for free
    return lengths[0, 1, lane] + naming, _write(grower, family, grown, lane) + naming


@inlined
def _leaf_price(arity: int, siblings: int) -> float:
    return PARAMETER_COST * min(arity - 1, _PRICED_PARAMETERS) + math.log(siblings / (siblings - 1))


@subroutine
def _choose_split(grower: Grower, family: Ints, node: int, room: int) -> None:
    """Cost a node as a leaf, and note its best split into at most `room` children, if one comes near to paying."""
    rows, nodes, cases, child = grower.counter.rows, grower.nodes, grower.cases, family[-1]
    arity, line, whole = rows.arities[child], rows.first[child], grower.sides[2]
    entries, outcomes = grower.order[0, nodes[node, _START] : nodes[node, _END]], cases.codes[len(family) - 1]
    for state in range(arity):
        whole[state] = 0.0
    for entry in entries:
        whole[outcomes[entry]] += cases.weights[entry]
    grower.prices[node, 0] = _leaf_price(arity, nodes[node, _SIBLINGS])
    alone = data_costs(grower.priors, line, arity, whole[:arity]) + grower.prices[node, 0]
    store(grower.lengths, 2 * node * LANES, alone)
    nodes[node, _CHILDREN] = nodes[node, _FIRST_CHILD] = 0
    best, naming = smallest(alone) + _PATIENCE, math.log(nodes[node, _SIBLINGS] * (len(family) - 1))
    if best < naming + 2 * _leaf_price(arity, 2) + 2 * _PATIENCE:
        return
    for place in range(len(family) - 1):
        states, codes, counts = rows.arities[family[place]], cases.codes[place], grower.counts
        for cell in range(states * arity):
            counts[cell] = 0.0
        for entry in entries:
            counts[codes[entry] * np.uint64(arity) + outcomes[entry]] += cases.weights[entry]
        grower.counter.work[0] += 1.5 * len(entries) + 20.0 * states * arity
        occupied = _rank_states(grower, states, arity, grower.bases.sorts[family[place]] != CATEGORY)
        if occupied < 2:
            continue
        price = naming + math.log(2) * (occupied > 2)
        if occupied <= room:
            cost = smallest(data_costs(grower.priors, line, arity, counts[: states * arity]))
            cost += price + occupied * _leaf_price(arity, occupied)
            if cost < best:
                best = _note_split(grower, node, place, states, occupied, 0, price, cost)
        if occupied > 2 and room >= 2:
            ordered = grower.bases.sorts[family[place]] != CATEGORY
            price += math.log(occupied - 1 if ordered else 2.0 ** (occupied - 1) - 1)
            cut, cost = _best_cut(grower, line, arity, occupied)
            cost += price + 2 * _leaf_price(arity, 2)
            if cost < best:
                best = _note_split(grower, node, place, states, occupied, cut, price, cost)


@subroutine
def _rank_states(grower: Grower, states: int, arity: int, ordered: bool) -> int:
    """List in `ranks[0]` a parent's states that hold any cases, so that like ones lie together, and count them.

    Unordered states are sorted along the contrast between the child's distribution in all and in the oddest of them.
    """
    counts, whole, keys, ranked = grower.counts, grower.sides[2], grower.keys, grower.ranks[0]
    occupied, cases, oddest, most = 0, 0.0, 0, -1.0
    for outcome in range(arity):
        cases += whole[outcome]
    for state in range(states):
        keys[state] = 0.0
        for outcome in range(arity):
            keys[state] += counts[state * arity + outcome]
        ranked[occupied] = state
        occupied += keys[state] > 0
    if ordered or occupied < 3:
        return occupied
    contrast = grower.sides[0]
    for state in ranked[:occupied]:
        oddness = 0.0
        for outcome in range(arity):
            expected = keys[state] * whole[outcome] / cases
            oddness += (counts[state * arity + outcome] - expected) ** 2 / (expected + 0.5)
        if oddness > most:
            oddest, most = state, oddness
    for outcome in range(arity):
        contrast[outcome] = (counts[oddest * arity + outcome] + 1e-9) / (whole[outcome] + 0.5)
    for rank in range(occupied):
        state, along = ranked[rank], 0.0
        for outcome in range(arity):
            along += counts[state * arity + outcome] * contrast[outcome]
        keys[state], slot = along / keys[state], rank
        while slot > 0 and keys[ranked[slot - 1]] > keys[state]:
            ranked[slot], slot = ranked[slot - 1], slot - 1
        ranked[slot] = state
    return occupied


@subroutine
def _best_cut(grower: Grower, line: int, arity: int, occupied: int) -> tuple[int, float]:
    """How many of the ranked states go one way, and the cost of the data in the two leaves."""
    left, right, whole, best, chosen = grower.sides[0], grower.sides[1], grower.sides[2], math.inf, 1
    for outcome in range(arity):
        left[outcome] = 0.0
    for cut in range(1, occupied):
        for outcome in range(arity):
            left[outcome] += grower.counts[grower.ranks[0, cut - 1] * arity + outcome]
            right[outcome] = max(whole[outcome] - left[outcome], 0.0)
        costs = data_costs(grower.priors, line, arity, left[:arity])
        cost = smallest(costs + data_costs(grower.priors, line, arity, right[:arity]))
        if cost < best:
            best, chosen = cost, cut
    return chosen, best


@subroutine
def _note_split(
    grower: Grower, node: int, place: int, states: int, occupied: int, cut: int, price: float, cost: float
) -> float:
    """With no `cut`, each occupied state has a child. An empty state goes the way of the one before it."""
    branches, ranked = grower.branches[node], grower.ranks[0]
    for state in range(states):
        branches[state] = MISSING
    for rank in range(occupied):
        branches[ranked[rank]] = np.uint8(rank >= cut) if cut else np.uint8(rank)
    for state in range(states):
        if branches[state] == MISSING:
            branches[state] = branches[state - 1] if state else 0
    grower.nodes[node, _PLACE], grower.nodes[node, _CHILDREN], grower.prices[node, 1] = (
        place,
        2 if cut else occupied,
        price,
    )
    return cost


@subroutine
def _divide(grower: Grower, node: int, first_child: int) -> None:
    """Sort a node's entries among its children."""
    nodes, order, branches, ends = grower.nodes, grower.order, grower.branches[node], grower.ranks[1]
    start, end, children = nodes[node, _START], nodes[node, _END], nodes[node, _CHILDREN]
    codes, nodes[node, _FIRST_CHILD] = grower.cases.codes[nodes[node, _PLACE]], first_child
    for child in range(children):
        ends[child] = 0
    for index in range(start, end):
        order[1, index] = order[0, index]
        ends[branches[codes[order[0, index]]]] += 1
    reached = start
    for child in range(children):
        nodes[first_child + child, _START], nodes[first_child + child, _SIBLINGS] = reached, children
        ends[child], reached = reached, reached + ends[child]
        nodes[first_child + child, _END] = reached
    for entry in order[1, start:end]:
        child = branches[codes[entry]]
        order[0, ends[child]] = entry
        ends[child] += 1


@subroutine
def _write(grower: Grower, family: Ints, grown: int, lane: int) -> float:
    """Lay out the tree as it is pruned under one prior. Returns the price of its structure."""
    nodes, tree, arities, price, leaves = grower.nodes, grower.tree, grower.counter.rows.arities, 0.0, 0
    for node in range(grown):
        nodes[node, _WRITTEN] = -1
        if not grower.lengths[node, 1, lane] < grower.lengths[node, 0, lane]:
            nodes[node, _CHILDREN] = 0
    grower.sizes[2] = 0
    nodes[0, _WRITTEN], filled = 0, 1 + (arities[family[nodes[0, _PLACE]]] if nodes[0, _CHILDREN] else 0)
    for node in range(grown):
        at, first = nodes[node, _WRITTEN], nodes[node, _FIRST_CHILD]
        if at >= 0 and not nodes[node, _CHILDREN]:
            tree[at], leaves, price = -1 - leaves, leaves + 1, price + grower.prices[node, 0]
        elif at >= 0:
            tree[at], price = nodes[node, _PLACE], price + grower.prices[node, 1]
            grower.sizes[2] |= 1 << tree[at]
            for child in range(first, first + nodes[node, _CHILDREN]):
                nodes[child, _WRITTEN] = filled
                filled += 1 + (arities[family[nodes[child, _PLACE]]] if nodes[child, _CHILDREN] else 0)
            for state in range(arities[family[tree[at]]]):
                tree[at + 1 + state] = nodes[first + grower.branches[node, state], _WRITTEN]
    grower.sizes[0], grower.sizes[1] = filled, leaves
    return price
