"""The annealing of a graph, a region at a time, so that no step's time depends on the whole graph's size.

A region has a few variables in *focus*. They and their neighbours are *free*: edges into them may change. Variables
that are confounded with those are fitted along with them, and the parents of all these are given. The likelihood
factorises over districts, so a region's changes in cost are the whole graph's, unless it had to cut a huge district.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import networkx as nx
import numpy as np

from mbsplit_learners.ancestral.ancestry import implied_mag
from mbsplit_learners.ancestral.annealing import Scope, anneal
from mbsplit_learners.ancestral.factors import try_factors
from mbsplit_learners.ancestral.marks import ARROW, NONE, TAIL, Marks, bidirected
from mbsplit_learners.ancestral.ricf import Fit, Guess, fit_graph, slopes_of
from mbsplit_learners.ancestral.rules import reach
from mbsplit_learners.ancestral.score import Flags, Floats, GaussianScore, Integers
from mbsplit_learners.ancestral.watch import Watch

# A graph of up to _WHOLE variables is one region. Beyond that, a region has about _FOCUS variables in focus.
_WHOLE, _FOCUS = 50, 16
# A district is followed beyond the direct partners of the free variables only until this many are fitted.
_MOST_FITTED = 60
# A pass that changes nothing is the last, but a graph of one region is cheap enough to be given more chances.
_PASSES_OF_WHOLE, _MOST_PASSES = 3, 5
# More sweeps gave no better graphs.
_SWEEPS = 6
# Room for the new factors of one visit. Each takes three children or more from the region.
_SPARE_FACTORS = 8


@dataclass(frozen=True, eq=False)
class Factor:
    loadings: dict[int, float]
    """By child."""
    causes: dict[int, float]


class Region(NamedTuple):
    variables: Integers
    """The free ones come first, then the rest of the fitted ones, and then those that are given."""
    free: int
    fitted: int
    open_factors: list[Factor]
    """Those with a free child. They are the first factors of the region's fit, and only they may change."""


class Model:
    """A whole graph: its edges and its factors."""

    def __init__(self, score: GaussianScore, marks: Marks, precedence: nx.DiGraph) -> None:
        self.score, self.marks, self.precedence = score, marks.copy(), precedence
        self.order = precedence.copy()
        """What must come before what: the arcs, the factors and the precedences."""
        self.order.add_edges_from(np.argwhere(marks.T == TAIL).tolist())
        self._slopes = np.zeros(marks.shape, np.float32)
        self._tried: set[frozenset[int]] = set()

    @property
    def factors(self) -> list[Factor]:
        return [node for node in self.order if isinstance(node, Factor)]

    def improve(self, random: np.random.Generator, watch: Watch) -> None:
        """Pass over every variable, and then again over those whose edges the last pass changed."""
        due = everyone = list(range(len(self.marks)))
        for number in range(1, _MOST_PASSES + 1):
            foci = self._foci(due, random) if len(everyone) > _WHOLE else [everyone]
            stage = watch.each(f"hidden causes, pass {number}", foci)
            due = sorted({changed for focus in stage for changed in self._improve_region(focus, random, watch)})
            if not due and (len(everyone) > _WHOLE or number >= _PASSES_OF_WHOLE):
                break

    def mag(self) -> Marks:
        parents, shared = self.marks.T == TAIL, bidirected(self.marks)
        for factor in self.factors:
            shared[np.ix_(list(factor.loadings), list(factor.loadings))] = True
            parents[np.ix_(list(factor.causes), list(factor.loadings))] = True
        np.fill_diagonal(shared, False)
        return implied_mag(parents, shared)

    def _is_new(self, clique: Integers) -> bool:
        """Whether this is the first time that it is asked about."""
        known = len(self._tried)
        self._tried.add(frozenset(clique.tolist()))
        return len(self._tried) > known

    def _factors_of(self, variables: list[int]) -> list[Factor]:
        above = (node for variable in variables for node in self.order.pred[variable])
        return list(dict.fromkeys(node for node in above if isinstance(node, Factor)))

    def _parents(self, variable: int) -> list[int]:
        """Its own, and its factors'."""
        causes = [cause for factor in self._factors_of([variable]) for cause in factor.causes]
        return [*np.flatnonzero(self.marks[variable] == TAIL).tolist(), *causes]

    def _partners(self, variable: int) -> list[int]:
        """Those that share a hidden cause with the variable."""
        heads = np.flatnonzero(self.marks[variable] == ARROW)
        siblings = [child for factor in self._factors_of([variable]) for child in factor.loadings]
        return [*heads[self.marks[heads, variable] == ARROW].tolist(), *siblings]

    def _neighbours(self, variable: int) -> list[int]:
        return [*np.flatnonzero(self.marks[variable]).tolist(), *self._parents(variable), *self._partners(variable)]

    def _foci(self, variables: list[int], random: np.random.Generator) -> list[list[int]]:
        """The variables, in groups that are mostly connected."""
        left = dict.fromkeys(random.permutation(variables).tolist())
        listed: list[int] = []
        while left:
            room = _FOCUS - len(listed) % _FOCUS
            group = _spread_from(
                [next(iter(left))], lambda near: filter(left.__contains__, self._neighbours(near)), room
            )
            for variable in group[:room]:
                listed.append(variable)
                del left[variable]
        return [listed[first : first + _FOCUS] for first in range(0, len(listed), _FOCUS)]

    def _improve_region(self, focus: list[int], random: np.random.Generator, watch: Watch) -> list[int]:
        """Gives the variables whose neighbours have changed."""
        free = _widened(focus, self._neighbours)
        fitted = _spread_from(_widened(free, self._partners), self._partners, _MOST_FITTED)
        local = np.array(_widened(fitted, self._parents))
        region = Region(local, len(free), len(fitted), self._factors_of(free))
        old_neighbours = {variable: set(self._neighbours(variable)) for variable in free}

        fit = self._take_out(region)
        scope = Scope(np.arange(len(local)) < len(focus), reach(self.order, local))
        fit, _ = try_factors(fit, scope, lambda members: self._is_new(local[members]), random, watch)
        fit, _ = anneal(fit, scope, _SWEEPS, random, watch)
        self._put_back(region, fit)
        return [variable for variable, old in old_neighbours.items() if old != set(self._neighbours(variable))]

    def _left_out(self, region: Region) -> Flags:
        """The edges that point into a given variable, which are no part of the region's fit."""
        heads = self.marks[np.ix_(region.variables, region.variables)] == ARROW
        heads[:, : region.fitted] = False
        return heads | heads.T

    def _take_out(self, region: Region) -> Fit:
        """Fit the region, and leave in `order` only what it cannot change."""
        variables, block = region.variables.tolist(), np.ix_(region.variables, region.variables)
        factors = self._factors_of(variables[: region.fitted])
        loadings, causes = np.zeros((2, len(variables), len(factors) + _SPARE_FACTORS))
        for column, factor in enumerate(factors):
            loadings[: region.fitted, column] = [factor.loadings.get(each, 0.0) for each in variables[: region.fitted]]
            causes[:, column] = [factor.causes.get(each, 0.0) for each in variables]
        marks = np.where(self._left_out(region), np.int8(NONE), self.marks[block])
        guess = Guess(self._slopes[block].astype(float), loadings, causes)
        fit, _ = fit_graph(self.score.among(region.variables), marks, guess)
        fit.free[region.free :] = False

        self.order.remove_nodes_from(region.open_factors)
        arcs = self.order.in_edges(variables[: region.free])
        self.order.remove_edges_from([arc for arc in arcs if not self.precedence.has_edge(*arc)])
        return fit

    def _put_back(self, region: Region, fit: Fit) -> None:
        variables, block = region.variables, np.ix_(region.variables, region.variables)
        self.marks[block] = np.where(self._left_out(region), self.marks[block], fit.marks)
        self._slopes[np.ix_(variables[: region.fitted], variables)] = slopes_of(fit)[: region.fitted]
        self.order.add_edges_from(variables[np.argwhere(fit.marks[: region.free].T == TAIL)].tolist())
        for column, (loadings, causes) in enumerate(zip(fit.loadings.T, fit.causes.T, strict=True)):
            is_open = column < len(region.open_factors) or loadings[: region.free].any()
            if is_open and np.count_nonzero(loadings) >= 2:
                factor = Factor(_by_variable(loadings, variables), _by_variable(causes, variables))
                self.order.add_edges_from((factor, child) for child in factor.loadings)
                self.order.add_edges_from((cause, factor) for cause in factor.causes)


def _by_variable(weights: Floats, variables: Integers) -> dict[int, float]:
    return dict(zip(variables[weights != 0].tolist(), weights[weights != 0].tolist(), strict=True))


def _widened(variables: list[int], around: Callable[[int], Iterable[int]]) -> list[int]:
    """The variables, and then those around them."""
    return list(dict.fromkeys([*variables, *(other for variable in variables for other in around(variable))]))


def _spread_from(variables: list[int], around: Callable[[int], Iterable[int]], enough: int) -> list[int]:
    """Breadth first, until there are enough."""
    found = list(variables)
    for variable in found:
        if len(found) >= enough:
            break
        found += [other for other in dict.fromkeys(around(variable)) if other not in found]
    return found
