"""CaMML's Metropolis sampler over totally ordered models (Zhang 2021, §3.4.3).

Positions are uniform, and therefore so are orders. Each of the four moves is proposed as often as its reverse.
"""

import math
from typing import NamedTuple

import numpy as np

from mbsplit_learners.compiled.arrays import Flags, Floats, Words, below, scramble, uniform
from mbsplit_learners.compiled.kernel import inner_kernel, subroutine
from mbsplit_learners.compiled.reference import by_reference
from mbsplit_learners.structure.tom import NONE, Walk, change_of, has_arc, listed, position_limits, toggle, undo


class Samples(NamedTuple):
    """Arcs are indexed as the walk's candidates: entry e of v's list is the arc from that variable to v."""

    lengths: Floats  # [sample]: relative to the start
    arcs: Flags  # [sample, entry]
    clean_arcs: Flags  # [sample, entry]: without the arcs that do not pay for themselves
    clean_costs: Floats  # [sample, variable]: of its table, after cleaning
    signatures: Words  # [sample, variable]: their sum is equal for Markov-equivalent clean models


def sample(walk: Walk, count: int, spacing: int, temperature: float, budget: float = math.inf) -> Samples:
    """Advance the walk by `count` × `spacing` steps, recording it after every `spacing`.

    Where families are so costly that this would take more than `budget` of work, the records are closer together.
    """
    size, entries = len(walk.tom.costs), len(walk.candidates.items)
    arcs, clean_arcs = np.zeros((2, count, entries), np.bool_)
    samples = Samples(np.zeros(count), arcs, clean_arcs, np.zeros((count, size)), np.zeros((count, size), np.uint64))
    if entries:
        _run(walk, samples, spacing, temperature, budget)
    return samples


def sample_weights(lengths: Floats, temperature: float) -> Floats:
    """What brings a heated chain back to the posterior."""
    weights = np.exp((lengths.min() - lengths) * (1 - 1 / temperature))
    return np.asarray(weights / weights.sum())


@inner_kernel
def _run(state: Walk, recorded: Samples, spacing: int, temperature: float, budget: float) -> None:
    walk, samples, length = by_reference(state), by_reference(recorded), 0.0
    started = walk.scorer.work[0]
    for index in range(len(samples.lengths)):
        for _ in range(spacing):
            if walk.scorer.work[0] - started > budget * (index + 1) / len(samples.lengths):
                break
            length += _step(walk, temperature)
        samples.lengths[index] = length
        walk.steps[0] = 0
        _note_arcs(walk, samples.arcs[index])
        _clean(walk)
        _note_arcs(walk, samples.clean_arcs[index])
        _note_class(walk, samples.signatures[index], samples.clean_costs[index])
        undo(walk, 0)


@subroutine
def _step(walk: Walk, temperature: float) -> float:
    """Try one move. Returns the change in length."""
    tom, random = walk.tom, walk.random
    variable, kind = below(random, len(tom.costs)), below(random, 6)
    candidates = listed(walk.candidates, variable)
    walk.steps[0] = 0
    if kind < 2:
        return _temporal(walk, variable, temperature)
    if not len(candidates):
        return 0.0
    first, second = candidates[below(random, len(candidates))], NONE
    if kind < 4 and tom.positions[first] > tom.positions[variable]:  # skeletal: toggle one arc
        variable, first = first, variable
    elif kind == 4:  # double skeletal: toggle two arcs into one child
        second = candidates[below(random, len(candidates))]
        if second == first or tom.positions[second] > tom.positions[variable]:
            return 0.0
    elif kind == 5:  # parent swap
        if not tom.degrees[variable] or has_arc(tom, first, variable):
            return 0.0
        second = tom.parents[variable, below(random, tom.degrees[variable])]
    if tom.positions[first] > tom.positions[variable]:
        return 0.0
    bar = _acceptable(walk, temperature)
    change = change_of(walk, variable, first, second, bar)
    if not change < bar:
        return 0.0
    toggle(walk, variable, first)
    if second != NONE:
        toggle(walk, variable, second)
    return change


@subroutine
def _temporal(walk: Walk, variable: int, temperature: float) -> float:
    """Move a variable in the order, reversing at most one arc. Swapping neighbours in the order is a special case."""
    tom = walk.tom
    low, high = position_limits(walk, variable)
    old, new = tom.positions[variable], low + (high - low) * uniform(walk.random)
    parent = child = NONE
    for other in tom.parents[variable, : tom.degrees[variable]] if new < old else listed(walk.candidates, variable):
        if min(old, new) < tom.positions[other] < max(old, new) and (new < old or has_arc(tom, variable, other)):
            if parent != NONE:
                return 0.0
            parent, child = (other, variable) if new < old else (variable, other)
    change = 0.0
    if parent != NONE:
        change = change_of(walk, child, parent, NONE, math.inf) + change_of(walk, parent, child, NONE, math.inf)
        if not change < _acceptable(walk, temperature):
            return 0.0
        toggle(walk, child, parent)
        toggle(walk, parent, child)
    tom.positions[variable] = new
    return change


@subroutine
def _acceptable(walk: Walk, temperature: float) -> float:
    """A draw of how much longer the message may get. Accepting any change below it is equation 3.3."""
    return -temperature * math.log(1 - uniform(walk.random))


@subroutine
def _clean(walk: Walk) -> None:
    """Drop each arc whose removal does not lengthen the message."""
    tom = walk.tom
    for child in range(len(tom.costs)):
        for place in range(tom.degrees[child] - 1, -1, -1):
            if change_of(walk, child, tom.parents[child, place], NONE, 1.0) <= 0:
                toggle(walk, child, tom.parents[child, place])


@subroutine
def _note_arcs(walk: Walk, arcs: Flags) -> None:
    starts, items = walk.candidates.starts, walk.candidates.items
    for child in range(len(starts) - 1):
        for entry in range(starts[child], starts[child + 1]):
            arcs[entry] = has_arc(walk.tom, items[entry], child)


@subroutine
def _note_class(walk: Walk, signatures: Words, costs: Floats) -> None:
    """Hash each adjacency into its lower end, and each collider of unjoined parents into its middle."""
    tom, size = walk.tom, len(signatures)
    for child in range(size):
        costs[child] = tom.costs[child]
        for parent in tom.parents[child, : tom.degrees[child]]:
            signatures[min(parent, child)] += scramble(np.uint64(min(parent, child) * size + max(parent, child)))
            for other in tom.parents[child, : tom.degrees[child]]:
                if other < parent and not has_arc(tom, other, parent) and not has_arc(tom, parent, other):
                    signatures[child] += scramble(np.uint64(((child + 1) * size + parent) * size + other))
