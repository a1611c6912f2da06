"""A good DAG, by moving each variable to its best place in an order (BOSS; Andrews et al., 2023).

Each variable takes its parents from those before it, by forward selection and backward elimination.
It also remembers whom else it would take, so most swaps of two neighbours in the order cost nothing.
"""

from typing import NamedTuple

import numpy as np

from mbsplit_learners.ancestral.marks import ARROW, TAIL, Marks
from mbsplit_learners.ancestral.score import (
    TIE,
    Flags,
    Floats,
    GaussianScore,
    Integers,
    Regression,
    break_even,
    new_regression,
    regress,
)
from mbsplit_learners.compiled.kernel import inner_kernel


class Ordering(NamedTuple):
    order: Integers
    place: Integers
    parents: Flags
    """[child, parent]"""
    wanted: Flags
    """[child, other]: one more parent that would lower the child's cost, if the order allowed it."""
    cost: Floats


class Scratch(NamedTuple):
    score: GaussianScore
    regression: Regression
    factor: Floats
    """[parent, variable]: covariances with the orthonormalised parents."""
    variance: Floats
    """Of each variable, given the parents."""
    covariance: Floats
    """Of each variable with the child, given the parents."""


def best_dag(score: GaussianScore, restarts: int, random: np.random.Generator) -> Marks:
    """Climb from a random order, then `restarts` times from the best order so far with a few pairs swapped."""
    size = len(score.correlation)
    work = Scratch(score, new_regression(size), np.zeros((size, size)), np.zeros(size), np.zeros(size))
    best = _climb(work, random.permutation(size), random)
    for _ in range(restarts):
        order = best.order.copy()
        for a, b in random.integers(size, size=(size.bit_length(), 2)):
            order[[a, b]] = order[[b, a]]
        rival = _climb(work, order, random)
        if rival.cost.sum() < best.cost.sum() + TIE:
            best = rival
    return (ARROW * best.parents.T + TAIL * best.parents).astype(np.int8)


def _climb(work: Scratch, order: Integers, random: np.random.Generator) -> Ordering:
    size = len(order)
    nobody = np.zeros((size, size), np.bool_)
    ordering = Ordering(order, order.argsort(), nobody, nobody.copy(), np.zeros(size))
    for child in range(size):
        _choose_parents(work, ordering, child)
    trial = Ordering._make(array.copy() for array in ordering)
    while _move_each(work, ordering, trial, random.permutation(size)) < -TIE:
        pass
    return ordering


@inner_kernel
def _move_each(work: Scratch, ordering: Ordering, trial: Ordering, variables: Integers) -> float:
    """Move each variable in turn to its best place, and return the change in cost."""
    total = 0.0
    for variable in variables:
        best_place, best_change = ordering.place[variable], 0.0
        for end in (0, len(variables) - 1):
            _copy(ordering, trial)
            change = 0.0
            while trial.place[variable] != end:
                change += _step_towards(work, trial, variable, end)
                if change < best_change - TIE:
                    best_place, best_change = trial.place[variable], change
        while ordering.place[variable] != best_place:
            total += _step_towards(work, ordering, variable, best_place)
    return total


@inner_kernel
def _step_towards(work: Scratch, ordering: Ordering, variable: int, goal: int) -> float:
    """Swap `variable` with its neighbour in the order, and return the change in cost."""
    order, place = ordering.order, ordering.place
    left = place[variable] - (goal < place[variable])
    early, late = order[left], order[left + 1]
    order[left], order[left + 1] = late, early
    place[late], place[early] = left, left + 1
    change = 0.0
    if ordering.parents[late, early]:
        ordering.parents[late, early] = False
        change += _choose_parents(work, ordering, late)
    if ordering.wanted[early, late]:
        change += _choose_parents(work, ordering, early)
    return change


@inner_kernel
def _choose_parents(work: Scratch, ordering: Ordering, child: int) -> float:
    """Grow and shrink the child's parents until neither helps, and return the change in cost."""
    size = _grow(work, ordering, child)
    while _shrink(work, ordering, child, size):
        size = _grow(work, ordering, child)
    before = ordering.cost[child]
    ordering.cost[child] = work.score.rows * np.log(work.variance[child]) + work.score.price * (size - 1)
    return ordering.cost[child] - before


@inner_kernel
def _grow(work: Scratch, ordering: Ordering, child: int) -> int:
    """Add the best earlier variable while one pays. Lists the family in the regression, and returns its size."""
    parents, wanted, place = ordering.parents[child], ordering.wanted[child], ordering.place
    work.regression.terms[0], size = child, 1
    for other in range(len(place)):
        work.variance[other], work.covariance[other] = 1.0, work.score.correlation[child, other]
    for other in range(len(place)):
        if parents[other]:
            size = _condition(work, size, other)
    share = break_even(work.score) / (1 + break_even(work.score))
    while True:
        best, most, enough = child, 0.0, share * work.variance[child]
        for other in range(len(place)):
            wanted[other] = work.covariance[other] ** 2 > enough * work.variance[other]
        for other in range(len(place)):
            if wanted[other] and not parents[other] and place[other] < place[child]:
                fall = work.covariance[other] ** 2 / work.variance[other]
                if fall > most:
                    best, most = other, fall
        if best == child:
            return size
        parents[best] = True
        size = _condition(work, size, best)


@inner_kernel
def _condition(work: Scratch, size: int, parent: int) -> int:
    """Add a parent to the family: one more row of a Cholesky factor."""
    row, terms = work.factor[size], work.regression.terms
    for other in range(len(row)):
        row[other] = work.score.correlation[parent, other]
    for earlier in range(1, size):
        weight = work.factor[earlier, parent]
        for other in range(len(row)):
            row[other] -= weight * work.factor[earlier, other]
    scale = 1 / np.sqrt(row[parent])
    with_child = row[terms[0]] * scale
    for other in range(len(row)):
        row[other] *= scale
        work.variance[other] -= row[other] ** 2
        work.covariance[other] -= row[other] * with_child
    terms[size] = parent
    return size + 1


@inner_kernel
def _shrink(work: Scratch, ordering: Ordering, child: int, size: int) -> bool:
    """Drop the parents that do not pay, and say whether there were any."""
    terms, gram, kept = work.regression
    for a in range(size):
        for b in range(size):
            gram[a, b] = work.score.correlation[terms[a], terms[b]]
    regress(work.regression, size, 0.999 * break_even(work.score))  # Under 1, lest rounding make `_grow` undo it.
    dropped = False
    for term in range(1, size):
        if not kept[term]:
            ordering.parents[child, terms[term]], dropped = False, True
    return dropped


@inner_kernel
def _copy(source: Ordering, target: Ordering) -> None:
    for a in range(len(source.order)):
        target.order[a], target.place[a], target.cost[a] = source.order[a], source.place[a], source.cost[a]
        for b in range(len(source.order)):
            target.parents[a, b], target.wanted[a, b] = source.parents[a, b], source.wanted[a, b]
