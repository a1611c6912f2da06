"""EM-CaMML on one region: propose latents, revise them, and keep whatever shortens the message."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import partial
from itertools import takewhile

import numpy as np

from mbsplit_learners.latents.arcs import search_structure
from mbsplit_learners.latents.fitting import FINE, fit, shows_trigger
from mbsplit_learners.latents.racing import MAX_DOUBT, best_without, doubt, is_useless, race, shortest
from mbsplit_learners.latents.refining import MIN_GAIN, polish, settle
from mbsplit_learners.latents.restarts import restarted
from mbsplit_learners.latents.revisions import as_root, fusions, more_states, regroupings, reseedings
from mbsplit_learners.latents.spots import adjacency, dense_spots, shared_parents, wide_sources
from mbsplit_learners.latents.starts import bridges, from_trigger, mediators, starts
from mbsplit_learners.latents.triggers import triggers_at
from mbsplit_learners.latents.workspace import Draft, Workspace, crossed

Starter = Callable[[Draft, int], Iterable[Draft | None]]
"""Gives the starts for a new latent, from a draft and a vacant slot."""

_MAX_FOCUS_STATES = 8  # jointly, of the neighbouring latents that are refitted along with one
_MAX_FUSED_STATES = 128
_PROMISING = 8.0  # a latent that fails by fewer nits is polished before it is given up
_MAX_REVISIONS = 6
_RESTARTS = 3
_EARLY, _LATE = 0.4, 0.8  # shares of the budget: revisions then give way to proposals, and proposals to revisions


class LatentSearch:
    """`draft` is the best so far, and always completed. Only spots and latents at `centres` are worked on.

    Real data can offer small gains without end, so the search winds up as its work nears `budget`; see `Counter.work`.
    """

    def __init__(self, space: Workspace, draft: Draft, centres: list[int], budget: float = math.inf) -> None:
        self.space, self.draft, self.centres, self.budget = space, draft, centres, budget
        self.savings: dict[int, float] = {}
        self._others = draft.hidden.keys() - centres
        self._tried: set[Hashable] = set()
        self._focused: dict[tuple[int, ...], Draft] = {}

    def run(self, passes: int, revising: bool = True) -> None:
        """Each pass tries what has changed since it was last tried, and stops the search if nothing is gained."""
        for _ in range(passes):
            before = self.draft
            self.revise_all(_EARLY)
            for spot, starter in takewhile(lambda _: self._is_within(_LATE), self._proposals()):
                if self.propose(spot, starter) and revising:
                    self.revise_all(_EARLY)
            if self.draft is before or not revising:
                break
            self.search_arcs(crossed(*[np.arange(self.space.size)] * 2), 1)
        if revising:
            self.revise_all()
            self._restart_all()
        self._prefer_roots()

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
        return bool(self.space.scorer.counter.work[0] < share * self.budget)

    def forget(self) -> None:
        """Let everything be tried again, from other random starts."""
        self._tried.clear()

    def search_arcs(self, pool: np.ndarray, sweeps: float) -> None:
        """Search the whole region with the latents held at their columns."""
        draft = self.draft.copy()
        draft.focus = ()
        self.space.install(draft)
        real = self.space.rows.arities > 1
        variables = np.flatnonzero(real & ~self.space.rules.frozen)
        search_structure(self.space, draft, variables, pool[:, real[pool[0]] & real[pool[1]]], sweeps)
        self._adopt(draft)

    def propose(self, spot: list[int], starter: Starter) -> bool:
        vacant = (slot for slot in range(len(self.space.variables), self.space.size) if slot not in self.draft.hidden)
        if (latent := next(vacant, None)) is None:
            return False
        base = self._focus(spot)
        best = race(self.space, starter(base, latent), latent, spot, base.length)
        if best is None or best.length > base.length + _PROMISING:
            return False
        if not self._is_believable(best, latent, base.length - best.length):
            self.space.complete(best)
            regrouped = race(self.space, regroupings(self.space, best, latent), latent, spot, best.length)
            best = settle(self.space, polish(self.space, shortest([best, regrouped]) or best, latent), latent, spot)
        if not self._is_believable(best, latent, base.length - best.length) or not self._accept(best, base):
            return False
        self.savings[latent] = base.length - best.length
        return True

    def _proposals(self) -> Iterator[tuple[list[int], Starter]]:
        """Lazily, so that a spot that an earlier latent has explained is passed over."""
        space, centres = self.space, [centre for centre in self.centres if centre < self.space.observed]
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
                if x < space.observed and not space.rules.frozen[x] and self._is_new((x, y), near_pair):
                    space.complete(self.draft)
                    parents = {*self.draft.tom.parents_of(x), *self.draft.tom.parents_of(y)}
                    for trigger in triggers_at(space.scorer.counter, x, y, parents, near_pair):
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
                    self._fuse(latent) or self._revise(latent)
            if self.draft is before:
                return

    def _restart_all(self) -> None:
        """Start each latent afresh, until that has failed a few times running."""
        for latent in self._own_latents():
            while latent in self.draft.hidden and self._is_within(1) and self._restart(latent):
                self.revise_all()

    def _restart(self, latent: int) -> bool:
        space = self.space
        if space.declared_states(latent) is not None or shows_trigger(self.draft, latent):
            return False
        base = self._focus(self.draft.neighbours([latent]), (latent,))
        if (rival := best_without(space, base, latent)) is None:
            return False
        for _ in range(_RESTARTS if base.hidden[latent].states > 2 or self._is_tangled(latent) else 1):
            best = restarted(space, base, rival, latent)
            if best is not None and best.length < base.length - 1:
                saving = rival.length - best.length
                if self._is_believable(best, latent, saving) and self._accept(best, base):
                    self.savings[latent] = saving
                    return True
        return False

    def _is_tangled(self, latent: int) -> bool:
        """Arcs among a latent's neighbours suggest that it is not yet right."""
        near = {*self.draft.neighbours([latent])}
        return any(near.intersection(self.draft.tom.parents_of(member)) for member in near)

    def _fuse(self, latent: int) -> bool:
        """One cause is often found as two latents, next to each other or sharing a child."""
        draft, space = self.draft, self.space
        spot = draft.neighbours([latent])
        for other in sorted(draft.hidden.keys() & {*spot, *draft.neighbours(draft.children(latent))} - {latent}):
            small = draft.hidden[latent].states * draft.hidden[other].states <= _MAX_FUSED_STATES
            free = space.declared_states(other) is None and not space.declared_states(latent)
            if small and free and self._is_new("fusion", [latent, other, *draft.neighbours([latent, other])]):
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
        if not declared:
            contests += [more_states(space, base, latent), regroupings(space, base, latent)]
        if declared is not None:
            contests.append(reseedings(space, base, latent))
        elif len(observed := [member for member in spot if member < space.observed]) >= 3:
            contests.append(starts(space, observed, rival, latent))
        best = shortest(race(space, contest, latent, spot, base.length) for contest in contests if self._is_within(1))
        best = best if best is not None and best.length < base.length - 1 else base.copy()
        polished = settle(space, polish(space, best, latent), latent, spot)
        best = best if is_useless(space, polished, latent) else polished
        best = best if best.length < base.length - MIN_GAIN else base
        self.savings[latent] = rival.length - best.length
        if declared is None and not self._is_believable(best, latent, self.savings[latent]):
            self._adopt(rival)
            return True
        return self._accept(best, base)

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
            self.space.draw_focus(fit(self.space, copy, FINE))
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
        self.space.complete(draft)
        self.draft, self._focused = draft, {}
        for latent in sorted(draft.hidden):
            useless = is_useless(self.space, draft, latent)
            if useless and (rival := best_without(self.space, self._focus([], (latent,)), latent)) is not None:
                self._adopt(rival)
                return

    def _is_believable(self, draft: Draft, latent: int, saving: float) -> bool:
        if not 0 < saving < MAX_DOUBT:
            return saving > 0
        self.space.complete(draft)
        return saving > doubt(self.space, draft, latent)
