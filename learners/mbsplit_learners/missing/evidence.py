"""What the seen cells alone say of an arc: the nits that it saves on the rows that are complete for its family."""

import math
from collections.abc import Iterable
from functools import cache
from hashlib import blake2b
from statistics import NormalDist

import numpy as np

from mbsplit_learners.compiled.arrays import Flags, Floats, Positions
from mbsplit_learners.data.rows import pack
from mbsplit_learners.em.sampled import SampledEm
from mbsplit_learners.local.bases import score_price
from mbsplit_learners.local.fitted import Scale
from mbsplit_learners.local.models import LocalModels
from mbsplit_learners.missing.paths import reached
from mbsplit_learners.missing.patterns import Pattern
from mbsplit_learners.stopping import check_stop

Given = frozenset[int]

_NEARLY_COMPLETE = 0.9  # of a family's rows: the draws then inflate its evidence by too little to matter
_RELATED_BELOW = 0.01  # the p-value of two variables, in the rows that hold both
_WORTH_COSTING = 0.005  # the p-value of a new parent, in a quick test
_PLENTY = 30.0  # nits, beyond which no more evidence is sought


class ChosenRows(LocalModels):
    """Local models whose children can be sent in any chosen rows."""

    def send(self, child: int, chosen: Flags, scale: Scale | None) -> None:
        """`scale` is that of a number."""
        rows, bases, words = self.rows, self.bases, pack(chosen)
        rows.bits[rows.first[child] + rows.arities[child]] = words
        bases.masks[child] = int.from_bytes(blake2b(words.tobytes(), digest_size=8).digest(), "little") | 1
        self._chooser.state.gram.cases[child] = rows.weights @ chosen
        if scale is not None:
            picked, pieces = np.flatnonzero(chosen), len(scale.knots) - 1
            positions, weights = rows.located(child)[picked], rows.weights[picked]
            counts = np.bincount(positions.astype(np.int64).clip(0, pieces - 1), weights, pieces)
            bases.piece_counts[child, :pieces] = counts
            scores = np.interp(positions, np.arange(pieces + 1), scale.scores)
            each = (scores**2 + math.log(2 * math.pi)) / 2 + _log_bin_shares(scale)[rows.codes[child, picked]]
            widths = np.log(np.diff(scale.scores) * bases.grains[child, :pieces])
            bases.within_bins[child] = weights @ each - counts @ widths + score_price.py_func(counts)  # type: ignore[attr-defined]


def _log_bin_shares(scale: Scale) -> Floats:
    below = [NormalDist().cdf(score) for score in np.interp(scale.cuts, np.arange(len(scale.knots)), scale.scores)]
    return np.log(np.diff([0, *below, 1]).clip(1e-12))


class SeenEvidence:
    """Over all the variables of `em`, as completed in `draw`. A latent counts as seen, with the column drawn for it."""

    def __init__(self, pattern: Pattern, em: SampledEm, draw: Positions, rng: np.random.Generator) -> None:
        self.pattern, self.problem, self._places, self._sent = pattern, em.problem, em.places, em.sent
        self._models = em.local_models(draw[None], ChosenRows)
        self._luck = rng.random(len(pattern.rows.weights))
        self._parents, self._times_sent = em.model.parents, em.sent.sum(1).tolist()
        self._gain, self._are_related = cache(self._find_gain), cache(self._find_if_related)
        self._ancestors = cache(lambda variable: reached(variable, self._parents))

    def is_nearly_complete(self, variables: Iterable[int]) -> bool:
        return self.pattern.weight_of(self.pattern.complete(variables)) >= _NEARLY_COMPLETE * self.pattern.cases

    def margin(self, parent: int, child: int, others: Iterable[int], is_new: bool = False) -> float:
        """What an arc saves beyond its own cost, beside the child's `others` parents. Below 0, it is not supported.

        Each further parent leaves fewer complete rows. But one that has nothing to do with `parent` cannot be why that
        goes with the child, so the arc is also weighed without those. If it `is_new`, a quick test may rule it out.
        """
        given = frozenset(others) - {parent}
        gain = self._gain(parent, child, related := self._related_among(given, parent), is_new)
        if gain < _PLENTY and related != given:
            gain = max(gain, self._gain(parent, child, given, is_new))
        return gain - self.problem.arc_cost(parent, child)

    def swap_margin(self, new: int, old: int, child: int, parents: Iterable[int]) -> float:
        """What taking `new` in place of `old`, which is one of `parents`, saves on the rows that hold them all."""
        both = frozenset(parents) | {new}
        gains = (
            self._gain(each, child, both - {each}, False) - self.problem.arc_cost(each, child) for each in (new, old)
        )
        return next(gains) - next(gains)

    def closeness(self, first: int, second: int) -> float:
        """The nits that two variables tell of each other, for each case that holds both."""
        first, second = sorted((first, second), key=lambda each: (self._times_sent[self._places[each]], each))
        cases = self.pattern.weight_of(self.rows_for([first], second))
        return self._gain(first, second, frozenset(), False) / max(cases, 1)

    def rows_for(self, parents: Iterable[int], child: int) -> Flags:
        """The complete rows of a family, thinned where what decides which they are may be an effect of the child."""
        members, deciders = {*parents, child}, self.pattern.deciders
        outside = {deciders[member] for member in members if member in deciders} - members
        biasing = [each for each in sorted(outside) if child in self._ancestors(each) or each in self._parents[child]]
        chosen = self.pattern.complete(members) & self._sent[self._places[child]]
        return self.pattern.evened(chosen, biasing, self._luck) if biasing else chosen

    def _related_among(self, given: Given, variable: int) -> Given:
        """Those that go with `variable`, directly or through others of them; and any that cost no rows."""
        shares = self.pattern.shares
        related = [variable, *(each for each in sorted(given) if each >= len(shares) or shares[each] > 0.99)]
        for member in related:
            related += [each for each in sorted(given - {*related}) if self._are_related(*sorted((member, each)))]
        return frozenset(related[1:])

    def _find_if_related(self, first: int, second: int) -> bool:
        self._send(second, self.pattern.complete((first, second)))
        return not self._models.independence_p(self._places[first], self._places[second]) > _RELATED_BELOW

    def _find_gain(self, parent: int, child: int, given: Given, is_new: bool) -> float:
        check_stop()
        chosen, models = self.rows_for((parent, *given), child), self._models
        if self.pattern.weight_of(chosen) <= 1:
            return 0.0
        self._send(child, chosen)
        *others, added, last = (self._places[each] for each in (*sorted(given), parent, child))
        if is_new and models.independence_p(*others, added, last) > _WORTH_COSTING:
            return -math.inf
        longer = models.cost((added, *others, last))
        return models.cost((*others, last)) - longer if longer < math.inf else -math.inf

    def _send(self, child: int, chosen: Flags) -> None:
        self._models.send(self._places[child], chosen, self.problem.scales.get(child))
