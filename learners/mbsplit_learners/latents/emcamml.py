"""EM-CaMML on one region: propose latents, revise them, and keep whatever shortens the message."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import partial
from itertools import takewhile

import numpy as np

from mbsplit_learners.latents.arcs import adapt_kinds, search_structure
from mbsplit_learners.latents.evidence import is_real
from mbsplit_learners.latents.fitting import FINE, fit, shows_trigger
from mbsplit_learners.latents.racing import best_without, is_useless, race, shortest
from mbsplit_learners.latents.refining import MIN_GAIN, masses, polish, reordered, settle
from mbsplit_learners.latents.restarts import restarted
from mbsplit_learners.latents.revisions import (
    as_common_cause,
    as_root,
    fusions,
    may_be_one,
    more_states,
    other_sort,
    regroupings,
    reseedings,
)
from mbsplit_learners.latents.spots import adjacency, dense_spots, shared_parents, wide_sources
from mbsplit_learners.latents.starts import bridges, from_trigger, is_smooth, mediators, starts
from mbsplit_learners.latents.triggers import triggers_at
from mbsplit_learners.latents.workspace import Draft, Workspace, crossed
from mbsplit_learners.limits import MAX_JOINT_STATES
from mbsplit_learners.model import NARROWLY, NearMiss

Starter = Callable[[Draft, int], Iterable[Draft | None]]
"""Gives the starts for a new latent, from a draft and a vacant slot."""

_MAX_FOCUS_STATES = 8  # jointly, of the neighbouring latents that are refitted along with one
_MAX_FUSED_CELLS = 4096  # joint states times neighbours: beyond this one step of EM takes a good part of a second
_REORDERED = 45.0  # one that fails by fewer may be held back only by a few arcs that point the wrong way
_PROMISING = 8.0  # a latent that fails by fewer nits is polished before it is given up
_MAX_REVISIONS = 6  # rounds of them; latents that still change after so many are only trading small gains
_RESTARTS = 3  # a random start finds a better labelling about one time in three, where there is one
_OVERDUE = 1.5  # times the budget: a latent is then only weighed, and no longer polished
_EARLY, _LATE = 0.4, 0.8  # shares of the budget: revisions then give way to proposals, and proposals to revisions


class LatentSearch:
    """`draft` is the best so far, and always completed.

    Real data can offer small gains without end, so the search winds up as its work nears `budget`; see `Counter.work`.
    """

    def __init__(self, space: Workspace, draft: Draft) -> None:
        self.space, self.draft, self.budget, self._started = space, draft, math.inf, 0.0
        self._centres: list[int] = []
        self.savings: dict[int, float] = {}
        self.near_misses: dict[Hashable, list[NearMiss]] = {}
        """By the spot of a proposal that failed, or by the latent that others failed to replace."""
        self.withdrawn: set[int] = set()
        self._others: set[int] = set()
        self._tried: set[Hashable] = set()
        self._focused: dict[tuple[int, ...], Draft] = {}

    def run(self, centres: list[int], passes: int) -> None:
        """Each pass tries what has changed since it was last tried, and stops the search if nothing is gained."""
        self._begin(centres)
        for _ in range(passes):
            before = self.draft
            self.revise_all(_EARLY)
            for spot, starter in takewhile(lambda _: self._is_within(_LATE), self._proposals()):
                if self.propose(spot, starter):
                    self.revise_all(_EARLY)
            if self.draft is before:
                break
            self.search_arcs(1)
        self.revise_all()
        self._restart_all()
        self._prefer_roots()

    def sketch(self, centres: list[int]) -> None:
        """One pass of proposals."""
        self._begin(centres)
        for spot, starter in takewhile(lambda _: self._is_within(_LATE), self._proposals()):
            self.propose(spot, starter)
        self._prefer_roots()

    def _begin(self, centres: list[int]) -> None:
        """Let everything at `centres` be tried, from new random starts."""
        self._centres, self._others = centres, self.draft.hidden.keys() - centres - self.savings.keys()
        self._tried.clear()
        self._started = self.space.models.work

    def _prefer_roots(self) -> None:
        """The search over arcs does not see what a latent's parents add to its price."""
        for latent in self._own_latents():
            if latent in self.draft.hidden and as_root(self.space, self.draft, latent) is not None:
                base = self._focus([], (latent,))
                if (turned := as_root(self.space, base, latent)) is not None:
                    self._accept(fit(self.space, turned, FINE), base)

    def _own_latents(self) -> list[int]:
        return sorted(self.draft.hidden.keys() - self._others)

    def _is_within(self, share: float) -> bool:
        return self.space.models.work - self._started < share * (self.budget - self._started)

    def search_arcs(self, sweeps: float, pool: np.ndarray | None = None) -> None:
        """Search the whole region with the latents held at their columns. `pool` is as in `search_structure`."""
        pool = crossed(*[np.arange(self.space.size)] * 2) if pool is None else pool
        draft = self.draft.copy()
        draft.focus = ()
        self.space.install(draft)
        real = self.space.arities > 1
        variables = np.flatnonzero(real & ~self.space.frozen)
        search_structure(self.space, draft, variables, pool[:, real[pool[0]] & real[pool[1]]], sweeps, self.budget)
        self._adopt(draft)

    def propose(self, spot: list[int], starter: Starter) -> bool:
        vacant = (slot for slot in range(len(self.space.variables), self.space.size) if slot not in self.draft.hidden)
        if (latent := next(vacant, None)) is None:
            return False
        space, base = self.space, self._focus(spot)
        best = race(space, starter(base, latent), latent, spot, base.length)
        if best is not None and 0 < best.length - base.length < _REORDERED and self._is_costly(best, latent):
            best = settle(space, reordered(space, best, latent), latent, spot)
        if best is None or best.length > base.length + NARROWLY:
            return False
        if (
            not (real := is_real(space, best, latent, base.length - best.length))
            and best.length < base.length + _PROMISING
        ):
            others = (other_sort if is_smooth(space, base, spot) else regroupings)(space, best, latent)
            best = shortest([best, race(space, others, latent, spot, best.length)]) or best
            best = settle(space, polish(space, best, latent), latent, spot)
            real = is_real(space, best, latent, base.length - best.length)
        if not real or not self._accept(best, base):
            self.note_near_misses(frozenset(spot), [best], latent, base)
            return False
        self.savings[latent] = base.length - best.length
        return True

    def _proposals(self) -> Iterator[tuple[list[int], Starter]]:
        """Lazily, so that a spot that an earlier latent has explained is passed over."""
        space, centres = self.space, [centre for centre in self._centres if centre < self.space.observed]
        for spot in dense_spots(space, self.draft, centres):
            near = adjacency(self.draft)
            if all(near[member] & {*spot} for member in spot) and self._is_new("spot", spot):
                yield spot, partial(starts, space, spot)
        for causes, effects in shared_parents(space, self.draft, centres):
            intact = all({*causes} <= {*self.draft.tom.parents_of(child)} for child in effects)
            if intact and self._is_new("mediator", causes + effects):
                yield causes + effects, partial(mediators, space, causes, effects)
        for y in centres:
            for x in self.draft.tom.parents_of(y):
                near_pair = [other for other in self.draft.neighbours([x, y]) if other < space.observed]
                if x < space.observed and not space.frozen[x] and self._is_new((x, y), near_pair):
                    space.complete(self.draft)
                    parents = {*self.draft.tom.parents_of(x), *self.draft.tom.parents_of(y)}
                    for trigger in triggers_at(space.models, x, y, parents, near_pair):
                        if x in self.draft.tom.parents_of(y):
                            yield list(trigger), partial(from_trigger, space, trigger)
        for x, y in wide_sources(space, self.draft, centres):
            spot = sorted({y, *self.draft.tom.parents_of(x), *self.draft.tom.parents_of(y)})
            if x in self.draft.tom.parents_of(y) and self._is_new(("bridge", x, y), spot):
                yield spot, partial(bridges, space, x, y)

    def revise_all(self, share: float = 1.0) -> None:
        """Past `share` of the budget, only latents that have not been weighed yet."""
        for _ in range(_MAX_REVISIONS):
            before = self.draft
            for latent in self._own_latents():
                hidden = self.draft.hidden.get(latent)
                due = latent not in self.savings or self._is_within(share)
                if hidden and due and self._is_new((latent, hidden.states), self.draft.neighbours([latent])):
                    (self._is_within(share) and self._fuse(latent)) or self._revise(latent)
            if self.draft is before:
                return

    def _restart_all(self) -> None:
        """Start each latent afresh, until that has failed a few times running."""
        for latent in self._own_latents():
            while latent in self.draft.hidden and self._is_within(1) and self._restart(latent):
                self.revise_all()

    def _restart(self, latent: int) -> bool:
        space = self.space
        if space.declared_states(latent) is not None or shows_trigger(self.draft, latent) or self._is_smooth(latent):
            return False
        base = self._focus(self.draft.neighbours([latent]), (latent,))
        if (rival := best_without(space, base, latent)) is None:
            return False
        for _ in range(_RESTARTS if base.hidden[latent].states > 2 or self._is_tangled(latent) else 1):
            best = restarted(space, base, rival, latent)
            if best is not None and best.length < base.length - 1:
                saving = rival.length - best.length
                if is_real(space, best, latent, saving) and self._accept(best, base):
                    self.savings[latent] = saving
                    return True
        return False

    def _is_costly(self, draft: Draft, latent: int) -> bool:
        """Whether a latent has three or more children, most of them with models that a race only skims."""
        tables = [self.space.models.is_table(draft.family(child)) for child in draft.children(latent)]
        return len(tables) >= 3 and 2 * sum(tables) < len(tables)

    def _is_smooth(self, latent: int) -> bool:
        """Then EM finds the same latent from any start."""
        return bool(self.draft.hidden[latent].trait) or is_smooth(self.space, self.draft, self.draft.children(latent))

    def _is_tangled(self, latent: int) -> bool:
        """Arcs among a latent's neighbours suggest that it is not yet right."""
        near = {*self.draft.neighbours([latent])}
        return any(near.intersection(self.draft.tom.parents_of(member)) for member in near)

    def _fuse(self, latent: int) -> bool:
        """One cause is often found as two latents, next to each other or sharing a child."""
        draft, space = self.draft, self.space
        spot = draft.neighbours([latent])
        for other in sorted(draft.hidden.keys() & {*spot, *draft.neighbours(draft.children(latent))} - {latent}):
            small = draft.hidden[latent].states * draft.hidden[other].states <= min(
                MAX_JOINT_STATES, _MAX_FUSED_CELLS / (len(spot) + 1)
            )
            free = space.declared_states(other) is None and not space.declared_states(latent)
            if (
                small
                and free
                and may_be_one(space, draft, latent, other)
                and self._is_new("fusion", [latent, other, *draft.neighbours([latent, other])])
            ):
                base = self._focus([], (latent, other))
                if self._accept(race(space, fusions(space, base, latent, other), latent, spot, base.length), base):
                    return True
        return False

    def _revise(self, latent: int) -> bool:
        """Try other states, other starts and other arcs for a latent, and try doing without it."""
        space, spot = self.space, self.draft.neighbours([latent])
        base, declared = self._focus(spot, (latent,)), space.declared_states(latent)
        with space.waiving(latent):
            rival = best_without(space, base, latent)
        if rival is None:
            return False
        contests: list[Iterable[Draft | None]] = []
        trait = base.hidden[latent].trait
        if not declared:
            contests.append(other_sort(space, base, latent))
        if not declared and not trait:
            contests.append(more_states(space, base, latent))
        if not declared and not self._is_smooth(latent):
            contests.append(regroupings(space, base, latent))
        if declared is not None:
            contests.append(reseedings(space, base, latent))
        elif self._is_smooth(latent):
            contests.append(as_common_cause(space, base, latent))
        elif len(observed := [member for member in spot if member < space.observed]) >= 3:
            contests.append(starts(space, observed, rival, latent))
        winners = [race(space, contest, latent, spot, base.length) for contest in contests if self._is_within(1)]
        best = shortest(winners)
        best = best if best is not None and best.length < base.length - 1 else base.copy()
        if self._is_costly(best, latent) and self._is_within(1):
            best = reordered(space, best, latent)
        polished = settle(space, polish(space, best, latent), latent, spot) if self._is_within(_OVERDUE) else best
        best = best if is_useless(space, polished, latent) else polished
        best = best if best.length < base.length - MIN_GAIN else base
        self.savings[latent] = rival.length - best.length
        if declared is None and not is_real(space, best, latent, self.savings[latent]):
            self.note_near_misses(latent, [best], latent, rival)
            self.withdrawn |= {latent} if self.savings[latent] > 0 else set()
            self._adopt(rival)
            return True
        self.note_near_misses(latent, [base, *winners], latent, best)
        return self._accept(best, base)

    def note_near_misses(
        self, place: Hashable, drafts: list[Draft | None], latent: int, winner: Draft, margin: float = NARROWLY
    ) -> None:
        """Keep the best of each sort that lost narrowly, other than the winner's own sort."""
        space, found = self.space, {}
        for draft in sorted((each for each in drafts if each is not None), key=lambda each: -each.length):
            if 0 <= (lost := draft.length - winner.length) < margin and not is_useless(space, draft, latent):
                hidden, totals = draft.hidden[latent], masses(space, draft, latent)[2]
                parents, children = (
                    tuple(space.variables[each] for each in near if each < space.observed)
                    for near in (draft.tom.parents_of(latent), draft.children(latent))
                )
                states, shares = (0, ()) if hidden.trait else (hidden.states, tuple(sorted(totals / totals.sum())))
                found[states] = NearMiss(
                    states, parents, children, lost, tuple(map(float, shares)), latent in winner.hidden
                )
        if latent in winner.hidden:
            found.pop(0 if winner.hidden[latent].trait else winner.hidden[latent].states, None)
        self.near_misses[place] = list(found.values())

    def _is_new(self, kind: Hashable, variables: Iterable[int]) -> bool:
        """Whether this has not yet been tried on these variables as they are now joined."""
        inside = frozenset(variables)
        arcs = ((parent, child) for child in inside for parent in self.draft.tom.parents_of(child) if parent in inside)
        key = kind, inside, frozenset(map(frozenset, arcs))
        known = key in self._tried
        self._tried.add(key)
        return not known

    def _focus(self, variables: list[int], chosen: tuple[int, ...] = ()) -> Draft:
        """The best draft, fitted and drawn, with `chosen` and a few of the latents at `variables` in focus."""
        draft, focus, joint, near = self.draft, list(chosen), 1, adjacency(self.draft)
        touching = {latent: len(near[latent] & {*variables}) for latent in sorted(draft.hidden.keys() - chosen)}
        for latent in sorted(touching, key=lambda latent: -touching[latent]):
            if touching[latent] > 1 and joint * draft.hidden[latent].states <= _MAX_FOCUS_STATES:
                focus.append(latent)
                joint *= draft.hidden[latent].states
        key = tuple(sorted(focus))
        if key not in self._focused:
            copy = draft.copy()
            copy.focus = key
            self.space.draw(fit(self.space, copy, FINE))
            self._focused[key] = copy
        return self._focused[key]

    def _accept(self, trial: Draft | None, base: Draft) -> bool:
        if trial is None or not trial.length < base.length - MIN_GAIN:
            return False
        if any(is_useless(self.space, trial, latent) for latent in trial.focus):
            return False
        self._adopt(trial)
        return True

    def _adopt(self, draft: Draft) -> None:
        """Make a draft the best so far, less any latent that it has left useless."""
        self.space.draw(draft)
        adapt_kinds(self.space, draft)
        self.draft, self._focused = draft, {}
        for latent in sorted(draft.hidden):
            useless = is_useless(self.space, draft, latent)
            if useless and (rival := best_without(self.space, self._focus([], (latent,)), latent)) is not None:
                self._adopt(rival)
                return
