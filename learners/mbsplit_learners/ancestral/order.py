"""A good DAG, by moving each variable to a good place in an order (after BOSS; Andrews et al., 2023).

Each variable takes its parents from those of its candidates that come before it, by forward selection and backward
elimination. It also remembers whom else it would take, so passing most candidates costs nothing. A move concerns only
the mover's candidates, so its time does not depend on the number of variables. The place is drawn, at a falling
temperature, and the candidates are chosen afresh every few sweeps.
"""

from typing import NamedTuple

import networkx as nx
import numpy as np
from scipy import sparse

from mbsplit_learners.ancestral.candidates import candidates
from mbsplit_learners.ancestral.marks import Marks, of_arcs
from mbsplit_learners.ancestral.score import (
    TIE,
    Flags,
    Floats,
    GaussianScore,
    Integers,
    Regression,
    new_regression,
    regress,
)
from mbsplit_learners.ancestral.watch import Watch
from mbsplit_learners.compiled.kernel import inner_kernel, kernel

# Fresh candidates help more than further sweeps among the old ones do.
_ROUNDS, _SWEEPS = 12, 4
# In prices of an arc. A better order often lies beyond one that needs an arc or two more.
_HOTTEST = 1.0
# No variable is placed in a narrower gap than this, so that two candidates never share a place.
_NARROWEST = 1e-9
_KEPT, _TRIAL = 0, 1


class Links(NamedTuple):
    """Variable v owns the slots from `starts[v]` to `starts[v + 1]`, one for each of its candidates."""

    starts: Integers
    others: Integers
    mirrors: Integers
    """The slot in which the other variable holds this one."""
    prices: Floats
    """Of the other as a parent."""
    thresholds: Floats
    fence_starts: Integers
    fences: Integers
    """In the same form, the nodes that prior knowledge does not let a variable pass."""


class Ordering(NamedTuple):
    """All but `place` have a layer for the kept state and one for a move on trial."""

    place: Floats
    earlier: Flags
    """[layer, slot]"""
    parents: Flags
    wanted: Flags
    """[layer, slot]: one more parent that would lower the cost, if the order allowed it."""
    cost: Floats
    """[layer, variable]"""


class Scratch(NamedTuple):
    correlation: Floats
    rows: float
    regression: Regression
    factor: Floats
    """[parent, candidate]: covariances with the orthonormalised parents."""
    variance: Floats
    """Of each candidate, given the parents."""
    covariance: Floats
    """Of each candidate with the child, given the parents."""


def best_dag(score: GaussianScore, precedence: nx.DiGraph, random: np.random.Generator, watch: Watch) -> Marks:
    """The best DAG met whose order follows `precedence`, as `rules.precedence_graph` gives it."""
    size, price = len(score.correlation), np.median(score.loading_prices)
    place = np.argsort(list(nx.lexicographical_topological_sort(precedence, random.random(len(precedence)).item)))
    fences = nx.to_scipy_sparse_array(precedence.to_undirected(), range(len(precedence)))
    arcs = best = sparse.csr_array(-np.inf == score.arc_prices.T)
    least = np.inf
    for heat in watch.each("order", np.linspace(_HOTTEST * price, 0, _ROUNDS).tolist()):
        links = _links(score, candidates(score, arcs), fences)
        owners, widest = np.repeat(np.arange(size), np.diff(links.starts)), np.diff(links.starts).max() + 1
        room = np.zeros((widest, widest)), np.zeros(widest), np.zeros(widest)
        work = Scratch(score.correlation, score.rows, new_regression(widest), *room)
        earlier, parents = (
            np.stack([each] * 2) for each in (place[links.others] < place[owners], arcs[owners, links.others])
        )
        ordering = Ordering(place.astype(float), earlier, parents, np.zeros_like(parents), np.zeros((2, size)))
        _choose_all(work, links, ordering)
        for temperature in np.linspace(heat, 0, _SWEEPS):
            if watch.stopped():
                break
            noise = temperature * random.gumbel(size=len(owners) + size)
            _move_each(work, links, ordering, random.permutation(size), noise, random.uniform(0.1, 0.9, size))
            place = ordering.place[:] = ordering.place.argsort(kind="stable").argsort()
        chosen = ordering.parents[_KEPT]
        arcs = sparse.csr_array((chosen[chosen], (owners[chosen], links.others[chosen])), (size, size))
        if (cost := ordering.cost[_KEPT].sum()) < least - TIE:
            best, least = arcs, cost
    return of_arcs(best.T.toarray())


def _links(score: GaussianScore, pairs: sparse.csr_array, fences: sparse.csr_array) -> Links:
    pairs.sort_indices()
    owners, others = np.array(pairs.nonzero(), np.int64)
    prices = score.arc_prices[others, owners]
    starts = np.searchsorted(owners, np.arange(pairs.shape[0] + 1))
    fenced = fences.indptr.astype(np.int64), fences.indices.astype(np.int64)
    with np.errstate(over="ignore"):
        thresholds = np.expm1(prices / score.rows)
    return Links(starts, others, np.lexsort((owners, others)), prices, thresholds, *fenced)


@inner_kernel
def _choose_all(work: Scratch, links: Links, ordering: Ordering) -> None:
    for child in range(len(links.starts) - 1):
        _choose_parents(work, links, ordering, _KEPT, child)


@kernel
def _move_each(
    work: Scratch, links: Links, ordering: Ordering, variables: Integers, noise: Floats, shares: Floats
) -> None:
    """Move each variable to the gap between its candidates whose cost, less its noise, is lowest."""
    place, slots, bounds = ordering.place, np.empty(len(work.variance), np.int64), np.empty(len(work.variance) + 1)
    for variable in variables:
        gaps, home = _line_up(links, ordering, variable, slots, bounds)
        own_noise = noise[links.starts[variable] + variable :]
        best, least = home, -own_noise[home] - TIE
        for step in (-1, 1):
            _begin_trial(links, ordering, variable)
            gap, change = home, 0.0
            while 0 <= gap + step < gaps:
                change += _pass(work, links, ordering, _TRIAL, slots[min(gap, gap + step)])
                gap += step
                if change - own_noise[gap] < least and bounds[gap + 1] - bounds[gap] > _NARROWEST:
                    best, least = gap, change - own_noise[gap]
        for passed in range(abs(best - home)):
            _pass(work, links, ordering, _KEPT, slots[home + passed if best > home else home - 1 - passed])
        if bounds[best + 1] - bounds[best] > _NARROWEST:
            place[variable] = bounds[best] + shares[variable] * (bounds[best + 1] - bounds[best])


@inner_kernel
def _line_up(links: Links, ordering: Ordering, variable: int, slots: Integers, bounds: Floats) -> tuple[int, int]:
    """Sort the candidates that the variable may pass. Gives the number of gaps, and the one that it is in.

    Gap g runs from `bounds[g]` to `bounds[g + 1]`, and `slots[g]` is the candidate at its upper end.
    """
    place = ordering.place
    low, high = -1.0, float(len(place))
    for fence in links.fences[links.fence_starts[variable] : links.fence_starts[variable + 1]]:
        if place[fence] < place[variable]:
            low = max(low, place[fence])
        else:
            high = min(high, place[fence])
    count, home, bounds[0] = 0, 0, low
    for slot in range(links.starts[variable], links.starts[variable + 1]):
        where = place[links.others[slot]]
        if low < where < high:
            at = count
            while bounds[at] > where:
                slots[at], bounds[at + 1] = slots[at - 1], bounds[at]
                at -= 1
            slots[at], bounds[at + 1] = slot, where
            count, home = count + 1, home + ordering.earlier[_KEPT, slot]
    bounds[count + 1] = high
    return count + 1, home


@inner_kernel
def _begin_trial(links: Links, ordering: Ordering, variable: int) -> None:
    ordering.cost[_TRIAL, variable] = ordering.cost[_KEPT, variable]
    for flags in (ordering.earlier, ordering.parents, ordering.wanted):
        for slot in range(links.starts[variable], links.starts[variable + 1]):
            flags[_TRIAL, slot] = flags[_KEPT, slot]


@inner_kernel
def _pass(work: Scratch, links: Links, ordering: Ordering, layer: int, slot: int) -> float:
    """Let the slot's owner and its candidate change places, and return the change in cost."""
    other, mirror = links.others[slot], links.mirrors[slot]
    change = _flip(work, links, ordering, layer, links.others[mirror], slot)
    if layer == _TRIAL:
        if not _matters(ordering, _KEPT, mirror):
            return change
        _begin_trial(links, ordering, other)
    return change + _flip(work, links, ordering, layer, other, mirror)


@inner_kernel
def _matters(ordering: Ordering, layer: int, slot: int) -> bool:
    """Whether the owner's parents would change if this candidate went to its other side."""
    return ordering.parents[layer, slot] if ordering.earlier[layer, slot] else ordering.wanted[layer, slot]


@inner_kernel
def _flip(work: Scratch, links: Links, ordering: Ordering, layer: int, child: int, slot: int) -> float:
    matters = _matters(ordering, layer, slot)
    ordering.earlier[layer, slot] = not ordering.earlier[layer, slot]
    ordering.parents[layer, slot] = False
    return _choose_parents(work, links, ordering, layer, child) if matters else 0.0


@inner_kernel
def _choose_parents(work: Scratch, links: Links, ordering: Ordering, layer: int, child: int) -> float:
    """Grow and shrink the child's parents until neither helps, and return the change in cost."""
    size, variance = _grow(work, links, ordering, layer, child)
    for _ in range(len(work.variance)):
        if not _shrink(work, links, ordering.parents[layer], child, size):
            break
        size, variance = _grow(work, links, ordering, layer, child)
    before, cost = ordering.cost[layer, child], work.rows * np.log(variance)
    for slot in range(links.starts[child], links.starts[child + 1]):
        if ordering.parents[layer, slot] and links.prices[slot] > -np.inf:
            cost += links.prices[slot]
    ordering.cost[layer, child] = cost
    return cost - before


@inner_kernel
def _grow(work: Scratch, links: Links, ordering: Ordering, layer: int, child: int) -> tuple[int, float]:
    """Add the best earlier candidate while one pays. Gives the family's size, and the child's residual variance.

    The regression's terms list the parents, by their places among the candidates.
    """
    first, last = links.starts[child], links.starts[child + 1]
    others, thresholds = links.others[first:last], links.thresholds[first:last]
    parents, wanted = ordering.parents[layer, first:last], ordering.wanted[layer, first:last]
    size, variance = 1, 1.0
    for each in range(len(others)):
        work.variance[each], work.covariance[each] = 1.0, work.correlation[child, others[each]]
    for each in range(len(others)):
        if parents[each]:
            size, variance = size + 1, variance - _condition(work, others, size, each)
    while True:
        best, most = -1, 0.0
        for each in range(len(others)):
            fall = work.covariance[each] ** 2 / work.variance[each]
            margin = fall - thresholds[each] * (variance - fall)
            wanted[each] = margin > 0 and not parents[each]
            if wanted[each] and margin > most and ordering.earlier[layer, first + each]:
                best, most = each, margin
        if best < 0:
            return size, variance
        parents[best] = True
        size, variance = size + 1, variance - _condition(work, others, size, best)


@inner_kernel
def _condition(work: Scratch, others: Integers, size: int, parent: int) -> float:
    """Add a parent to the family: one more row of a Cholesky factor. Gives the fall in the child's variance."""
    row, correlations = work.factor[size], work.correlation[others[parent]]
    for each in range(len(others)):
        row[each] = correlations[others[each]]
    for earlier in range(1, size):
        weight = work.factor[earlier, parent]
        for each in range(len(others)):
            row[each] -= weight * work.factor[earlier, each]
    scale = 1 / np.sqrt(row[parent])
    with_child = work.covariance[parent] * scale
    for each in range(len(others)):
        row[each] *= scale
        work.variance[each] -= row[each] ** 2
        work.covariance[each] -= row[each] * with_child
    work.regression.terms[size] = parent
    return with_child**2


@inner_kernel
def _shrink(work: Scratch, links: Links, parents: Flags, child: int, size: int) -> bool:
    """Drop the parents that do not pay, and say whether there were any."""
    regression, first = work.regression, links.starts[child]
    regression.gram[0, 0] = 1.0
    for a in range(1, size):
        slot = first + regression.terms[a]
        regression.thresholds[a] = 0.999 * links.thresholds[slot]  # Under 1, lest rounding make `_grow` undo it.
        correlations = work.correlation[links.others[slot]]
        regression.gram[a, 0] = regression.gram[0, a] = correlations[child]
        for b in range(1, size):
            regression.gram[a, b] = correlations[links.others[first + regression.terms[b]]]
    regress(regression, size)
    dropped = False
    for term in range(1, size):
        if not regression.kept[term]:
            parents[first + regression.terms[term]], dropped = False, True
    return dropped
