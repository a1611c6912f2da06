"""Elimination with a beam.

A particle is a joint position of the frontier. Each step extends the particles by one unknown, then merges those that
agree on the new frontier, which sums the rest out. That is exact elimination while no more than a beam's worth remain.
Otherwise they are thinned without bias (Fearnhead and Clifford, 2003). The edges are kept, each with its share of
its target's weight, and walking back along them gives marginals and draws.
"""

import math

import numpy as np

from mbsplit_learners.compiled.arrays import Floats, scramble, uniform
from mbsplit_learners.compiled.kernel import subroutine
from mbsplit_learners.completion.candidates import extend_by_number, extend_by_state
from mbsplit_learners.completion.packing import NONE
from mbsplit_learners.completion.state import Work


@subroutine
def forward(work: Work, steps: int) -> tuple[float, bool]:
    """The log probability of the factors that mention an unknown, and whether that is exact."""
    particles, width, total, exact = 1, 0, 0.0, True
    work.weights[0] = 1.0
    for step in range(steps):
        variable, start = work.steps[step], work.edge_starts[step]
        if work.model.variables[variable].knots == NONE:
            count = extend_by_state(work, variable, particles, start)
        else:
            count, exact = extend_by_number(work, variable, particles, start), False
        before, width = width, 0
        for member in work.frontier[:before]:
            if work.cells[member].last_step > step:
                work.frontier[width] = member
                width += 1
        targets, log = _merge(work, step, count, _group(work, particles, width, width < before))
        if not log > -math.inf:
            return -math.inf, exact
        particles, kept, whole = _thin(work, targets)
        total, exact = total + log + math.log(kept), exact and whole
        _advance(work, step, count, particles, width)
        if work.cells[variable].last_step > step:
            work.frontier[width] = variable
            width += 1
    return total, exact


@subroutine
def _group(work: Work, particles: int, width: int, narrowed: bool) -> int:
    """Number the distinct positions of the frontier, which a 64-bit hash tells apart. Returns how many there are."""
    if not narrowed or width == 0:
        for particle in range(particles):
            work.groups[particle] = particle if width else 0
        return particles if width else 1
    size, groups = 2 * particles, 0
    for bucket in range(size):
        work.buckets[bucket] = NONE
    for particle in range(particles):
        key = np.uint64(1)
        for member in work.frontier[:width]:
            key = scramble(key + np.uint64(np.int64(work.held[member, particle] * 2.0**30)))
        bucket = (int(np.int64(key >> np.uint64(32))) * size) >> 32
        while work.buckets[bucket] != NONE and work.keys[work.buckets[bucket]] != key:
            bucket = bucket + 1 if bucket + 1 < size else 0
        if work.buckets[bucket] == NONE:
            work.buckets[bucket], work.keys[groups] = groups, key
            groups += 1
        work.groups[particle] = work.buckets[bucket]
    return groups


@subroutine
def _merge(work: Work, step: int, count: int, groups: int) -> tuple[int, float]:
    """Sum the candidates into `merged`. Returns how many of those there are, and the log of their weights' unit."""
    variable, start = work.steps[step], work.edge_starts[step]
    own, stays = work.model.variables[variable], work.cells[variable].last_step > step
    top, targets = -math.inf, 0
    for candidate in range(count):
        work.merged[candidate] = 0.0
        if work.logs[candidate] > top:
            top = work.logs[candidate]
    for candidate in range(count):
        edge, log = work.edges[start + candidate], work.logs[candidate]
        target = work.groups[edge.source]
        if stays:  # By state first: otherwise the even steps of the thinning could keep falling on the same state.
            target = int(edge.position) * groups + target if own.knots == NONE else candidate
        weight = work.products[candidate] * (1.0 if log == top else math.exp(log - top))
        edge.target, edge.weight = target, weight if 0.0 < weight < math.inf else 0.0
        work.merged[target] += edge.weight
        targets = max(targets, target + 1)
    return targets, top


@subroutine
def _thin(work: Work, targets: int) -> tuple[int, float, bool]:
    """Keep those above a threshold, and give the rest a chance in proportion, which leaves a beam's worth.

    Returns how many particles there now are, the weight that they had in all, and whether none was dropped.
    """
    beam, merged, alive, total = len(work.weights), work.merged, 0, 0.0
    for target in range(targets):
        alive += merged[target] > 0.0
        total += merged[target]
    threshold, heavy = total / beam if alive > beam else 0.0, 0
    while threshold > 0.0:
        above, rest = 0, 0.0
        for target in range(targets):
            above += merged[target] >= threshold
            rest += merged[target] if merged[target] < threshold else 0.0
        if above <= heavy or above >= beam:
            break
        threshold, heavy = rest / (beam - above), above
    particles, owed = 0, threshold * uniform(work.random)
    for target in range(targets):
        work.survivors[target] = NONE
        if merged[target] < threshold:
            owed += merged[target]
            if owed < threshold:
                continue
            owed -= threshold
        if merged[target] > 0.0 and particles < beam:
            work.survivors[target], work.weights[particles] = particles, max(merged[target], threshold) / total
            particles += 1
    return particles, total, alive <= beam


@subroutine
def _advance(work: Work, step: int, count: int, particles: int, width: int) -> None:
    """Keep the edges that lead to a survivor, and give each survivor its frontier."""
    variable, start = work.steps[step], work.edge_starts[step]
    end = start
    for index in range(start, start + count):
        edge, kept = work.edges[index], work.edges[end]
        survivor = work.survivors[edge.target]
        if survivor != NONE and edge.weight > 0.0:
            work.groups[survivor], work.held[variable, survivor] = edge.source, edge.position
            kept.source, kept.position, kept.weight = edge.source, edge.position, edge.weight / work.merged[edge.target]
            kept.target = survivor
            end += 1
    work.edge_starts[step + 1] = end
    for member in work.frontier[:width]:
        for particle in range(particles):
            work.spare[particle] = work.held[member, work.groups[particle]]
        for particle in range(particles):
            work.held[member, particle] = work.spare[particle]


@subroutine
def add_marginals(work: Work, steps: int, marginals: Floats) -> None:
    """From a cell's `marginal` on: each state's probability, or for a number pairs of a position and its weight."""
    masses, earlier = work.weights, work.spare
    masses[0] = 1.0
    for step in range(steps - 1, -1, -1):
        variable, start, end = work.steps[step], work.edge_starts[step], work.edge_starts[step + 1]
        first = work.cells[variable].marginal
        for particle in range(len(earlier)):
            earlier[particle] = 0.0
        for index in range(start, end):
            edge = work.edges[index]
            mass = masses[edge.target] * edge.weight
            earlier[edge.source] += mass
            if first != NONE and work.model.variables[variable].knots == NONE:
                marginals[first + int(edge.position)] += mass
            elif first != NONE:
                marginals[first + 2 * (index - start)], marginals[first + 2 * (index - start) + 1] = edge.position, mass
        masses, earlier = earlier, masses


@subroutine
def draw_backwards(work: Work, steps: int) -> None:
    """Set the needed unknowns' positions to one joint draw."""
    particle = 0
    for step in range(steps - 1, -1, -1):
        share, chosen = uniform(work.random), work.edge_starts[step]
        for index in range(work.edge_starts[step], work.edge_starts[step + 1]):
            if work.edges[index].target == particle:
                share, chosen = share - work.edges[index].weight, index
                if share < 0.0:
                    break
        work.cells[work.steps[step]].position, particle = work.edges[chosen].position, work.edges[chosen].source
