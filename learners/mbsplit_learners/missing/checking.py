"""Holding the arcs of a network, which was found on drawn cells, to the evidence of the seen ones."""

import math
from collections.abc import Collection, Iterator, Mapping
from heapq import heappop, heappush

from mbsplit_learners.limits import MAX_PARENTS
from mbsplit_learners.missing.evidence import SeenEvidence
from mbsplit_learners.missing.paths import reached
from mbsplit_learners.model import Model
from mbsplit_learners.priors import Arc

_PLAINLY = 2.0  # nits that a new arc must save beyond its cost, as it is the best of many that were tried
_LENIENCY = 3.0  # nits of its cost that an arc which the search wants is let off, as incomplete rows also tell a little
_STILL_LIKELY = math.log(4)  # the odds left to a link that too few rows can tell from a path through a third variable


class ArcCheck:
    """Edits `parents`, a copy of the model's. It leaves alone the arcs of latents, and those that are required."""

    def __init__(self, evidence: SeenEvidence, model: Model) -> None:
        self.evidence, self.priors, self.observed = evidence, evidence.problem.priors, evidence.problem.observed
        self._before = model.parents
        self.parents = {child: {*parents} for child, parents in model.parents.items()}
        self.children = {parent: {*children} for parent, children in model.children().items()}

    def families(self) -> dict[int, tuple[int, ...]]:
        """An unchanged family keeps the order of its parents, to which its fitted model refers."""
        pairs = zip(self._before.items(), self.parents.values(), strict=True)
        return {child: before if {*before} == now else tuple(sorted(now)) for (child, before), now in pairs}

    def plant(self) -> None:
        """Join the variables by their closest pairs into trees, which suppose no common effect (Chow and Liu, 1968)."""
        near: list[set[int]] = [{*candidates} for candidates in self.evidence.pattern.candidates]
        for variable, candidates in enumerate(self.evidence.pattern.candidates):
            for other in candidates:
                near[other].add(variable)
        placed: set[int] = set()
        for root in sorted(range(self.observed), key=lambda each: self.priors.tiers.get(each, 0)):
            waiting = [(0.0, root, root)]
            while waiting:
                _, parent, child = heappop(waiting)
                if child not in placed and (child == root or self._is_lawful(parent, child)):
                    placed.add(child)
                    if child != root:
                        self._add(parent, child)
                    for other in near[child] - placed:
                        if self.evidence.margin(child, other, ()) > _PLAINLY:
                            heappush(waiting, (-self.evidence.closeness(child, other), child, other))

    def prune(self) -> None:
        """Remove each unsupported arc, a child's weakest first, which leaves more complete rows for its others."""
        for child, parents in self.parents.items():
            while margins := [(self.evidence.margin(each, child, parents), each) for each in self._in_question(child)]:
                margin, weakest = min(margins)
                if margin + min(max(self.evidence.problem.arc_cost(weakest, child), 0), _LENIENCY) > 0:
                    break
                self.remove(weakest, child)

    def extend(self, barred: Collection[Arc] = ()) -> None:
        """Add each arc that is plainly supported, the strongest first."""
        offers = [(self._offer(*arc), arc) for arc in sorted({*self._arcs_to_try()} - {*barred})]
        for margin, (parent, child) in sorted(offers, reverse=True):
            if margin > _PLAINLY and self._is_lawful(parent, child) and self._offer(parent, child) > _PLAINLY:
                self._add(parent, child)

    def swap(self, barred: Collection[Arc] = ()) -> None:
        """Replace a parent that only stands in for a closer one, where the child cannot afford both."""
        closeness = self.evidence.closeness
        for child, candidates in enumerate(self.evidence.pattern.candidates):
            for old in self._in_question(child):
                closer = (each for each in candidates if closeness(each, child) > closeness(old, child))
                margins = [
                    (self.evidence.swap_margin(new, old, child, self.parents[child]), new)
                    for new in closer
                    if (new, child) not in barred and self._is_lawful(new, child)
                ]
                if better := [offer for offer in margins if offer[0] > _PLAINLY]:
                    self.remove(old, child)
                    self._add(max(better)[1], child)

    def remove(self, parent: int, child: int) -> None:
        self.parents[child].remove(parent)
        self.children[parent].remove(child)

    def _add(self, parent: int, child: int) -> None:
        self.parents[child].add(parent)
        self.children[parent].add(child)

    def doubted(self) -> list[Arc]:
        """Arcs that may only make up for a wrong direction nearby."""
        arcs = [(parent, child) for child in self.parents for parent in self._in_question(child)]
        doubted: list[Arc] = []
        spared: set[frozenset[int]] = set()
        for margin, third, (parent, child) in sorted((*self._margin_if_turned(*arc), arc) for arc in arcs):
            if margin < 0 and frozenset((parent, child)) not in spared:
                doubted.append((parent, child))
                spared |= {frozenset((parent, third)), frozenset((child, third))}
        return doubted

    def capped(self, chances: Mapping[Arc, float]) -> dict[Arc, float]:
        """Arc probabilities, scaled down so that no link is more probable than the seen cells make it."""
        capped = {}
        for (first, second), chance in chances.items():
            both = {arc: chances[arc] for arc in sorted([(first, second), (second, first)]) if arc in chances}
            ceiling = max(self._ceiling(*arc) for arc in both if both[arc] >= max(both.values()) / 10)
            capped[first, second] = chance * min(ceiling / max(sum(both.values()), 1e-300), 1)
        return capped

    def _ceiling(self, parent: int, child: int) -> float:
        if self._is_trusted(parent, child):
            return 1.0
        own = self.evidence.margin(parent, child, self.parents[child])
        turned, wary = (self._margin_if_turned(parent, child, is_wary)[0] for is_wary in (False, True))
        return (1 + math.tanh(min(own, turned, max(wary, _STILL_LIKELY)) / 2)) / 2

    def _margin_if_turned(self, parent: int, child: int, is_wary: bool = False) -> tuple[float, int]:
        """The least margin were a third variable on the other side of the child, and that variable.

        Another parent may really be the common effect of the two. A neighbour that is closer to each of them than they
        are to each other may really lie between them. If it `is_wary`, so may any variable that is half as close.
        """
        others, closeness = self.parents[child], self.evidence.closeness
        near = {each for each in self._neighbours(parent) | self._neighbours(child) if each < self.observed}
        thirds = others & near & self._neighbours(parent)
        if max(parent, child) < self.observed:
            apart, candidates = closeness(parent, child), self.evidence.pattern.candidates
            if is_wary:
                apart, near = apart / 2, near | {*candidates[parent], *candidates[child]}
            for third in near - others - {parent, child}:
                if closeness(third, child) > apart and closeness(third, parent) > apart:
                    thirds.add(third)
        margins = ((self.evidence.margin(parent, child, others ^ {third}), third) for third in thirds)
        return min(margins, default=(math.inf, child))

    def _neighbours(self, variable: int) -> set[int]:
        return self.parents[variable] | self.children[variable]

    def _in_question(self, child: int) -> list[int]:
        columns = (parent for parent in sorted(self.parents[child]) if max(parent, child) < self.observed)
        return [parent for parent in columns if not self._is_trusted(parent, child)]

    def _is_trusted(self, parent: int, child: int) -> bool:
        is_required = self.priors.arcs.get((parent, child)) == 1
        return is_required or self.evidence.is_nearly_complete([parent, child, *self.parents[child]])

    def _arcs_to_try(self) -> Iterator[Arc]:
        """Between dependent variables, and from a child's other child, which may really be its other parent."""
        for child, candidates in enumerate(self.evidence.pattern.candidates):
            spouses = {other for parent in self.parents[child] for other in self.parents[parent]}
            for other in {*candidates, *spouses} - self._neighbours(child) - {child}:
                if other < self.observed:
                    yield from (arc for arc in [(other, child), (child, other)] if self._is_lawful(*arc))

    def _offer(self, parent: int, child: int) -> float:
        if self._is_trusted(parent, child):  # the search on the draws has already judged it
            return -math.inf
        return self.evidence.margin(parent, child, self.parents[child], is_new=True)

    def _is_lawful(self, parent: int, child: int) -> bool:
        """Whether the arc is new and allowed, and some order of the variables would still suit the network."""
        is_full = len(self.parents[child]) >= MAX_PARENTS
        if is_full or parent in self.parents[child] or self.evidence.problem.arc_cost(parent, child) == math.inf:
            return False
        tiers, precedences = self.priors.tiers, self.priors.precedences
        before = reached(parent, self.parents, [(late, early) for early, late in precedences])
        if child in before or not tiers:
            return child not in before
        after = reached(child, self.children, precedences)
        return max(tiers.get(each, 0) for each in before) <= min(tiers.get(each, math.inf) for each in after)
