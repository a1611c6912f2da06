"""One task's private copy of a region: its columns, its cache, and drafts of its structure.

Variables are renumbered into *slots*: the observed first, then the latents, then vacant ones. The search sees a
latent as a column drawn from its belief. What it suggests is then judged with the latents in *focus* summed out.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mbsplit_learners.compiled.arrays import Codes, Ints, random_words
from mbsplit_learners.em.beliefs import Belief, draw
from mbsplit_learners.em.parts import Fitter
from mbsplit_learners.latents.prices import SEEN_CAUSE_COST
from mbsplit_learners.latents.rules import make_rules
from mbsplit_learners.limits import MAX_LATENT_STATES
from mbsplit_learners.local.models import Family, Form, LocalModels
from mbsplit_learners.model import Trigger
from mbsplit_learners.problem import Problem, Region
from mbsplit_learners.stopping import check_stop
from mbsplit_learners.structure.order_search import JOURNAL_STEPS_PER_VARIABLE, UNLIMITED, Limits, improve, mark_useful
from mbsplit_learners.structure.tom import (
    FORBIDDEN,
    NONE,
    REQUIRED,
    Rules,
    Tom,
    Walk,
    arrange,
    both_ends,
    empty_tom,
    make_lists,
    rescore,
)

NO_VARIABLES = np.zeros(0, np.int64)
_FEW_ROWS = 4000  # with fewer, a step's time is mostly overhead


class Hidden(NamedTuple):
    """A latent in a draft."""

    belief: Belief
    trigger: Trigger | None = None
    column: Codes | None = None  # drawn from the belief
    key: int = 0  # stands for the column in the family cache

    @property
    def states(self) -> int:
        return int(self.belief.q.shape[1])

    @property
    def trait(self) -> int:
        return self.belief.trait


@dataclass
class Draft:
    """Lengths of two drafts compare only if the same latents lie outside their foci, with the same columns."""

    tom: Tom
    hidden: dict[int, Hidden] = field(default_factory=dict)
    focus: tuple[int, ...] = ()
    length: float = np.inf
    joint: Belief | None = None
    """Over the focus, until its columns are drawn."""
    forms: dict[int, tuple[Family, Form]] = field(default_factory=dict)
    """By child, the form last chosen for a family that holds a latent. It serves while the family is the same."""

    def copy(self) -> "Draft":
        return replace(self, tom=self.tom.copy(), hidden=dict(self.hidden), forms=dict(self.forms))

    def redefine(self, latent: int, hidden: Hidden) -> None:
        """Give a latent new states, in place."""
        self.hidden[latent], self.joint = hidden, None
        self.forms = {child: chosen for child, chosen in self.forms.items() if latent not in chosen[0]}

    def family(self, child: int) -> Family:
        return *self.tom.parents_of(child), child

    def children(self, parent: int) -> list[int]:
        return self.tom.joined_to([parent], upwards=False)

    def neighbours(self, variables: Iterable[int]) -> list[int]:
        """Those joined to any of `variables`, themselves apart."""
        return self.tom.joined_to(variables)

    def shape(self) -> bytes:
        """Equal for drafts with the same arcs."""
        parents, children = self.tom.arcs()
        codes = children * len(self.tom.costs) + parents
        codes.sort()
        return codes.tobytes()


class Workspace:
    def __init__(self, problem: Problem, region: Region, rng: np.random.Generator, vacancies: int = 0) -> None:
        self.problem, self.region, self.rng = problem, region, rng
        self.variables = sorted(region.model.parents)
        self.slots = {variable: slot for slot, variable in enumerate(self.variables)}
        self.observed = len(self.variables) - len(region.model.latents)
        self.size = len(self.variables) + vacancies
        columns = self.variables[: self.observed]
        rows = problem.rows.select(columns, self.size - self.observed)
        frequencies, bases = problem.frequencies[problem.rows.lines(columns)], [problem.bases[each] for each in columns]
        self.models = LocalModels(rows, problem.score, frequencies, bases, rng)
        self.rows_to_read = max(len(rows.weights), _FEW_ROWS)
        """What the work of one step is in proportion to."""
        self.fitter = Fitter(
            self.models, {self.slots[each]: problem.scales[each] for each in columns if each in problem.scales}
        )
        self.arities, self.codes, self.weights = rows.arities, rows.codes, rows.weights
        """As in `Rows`, with the latents as they were last installed. A vacant slot has one state."""
        self._follow(make_rules(problem, region, self.slots, self.size))
        self._restricted = bool(problem.priors.closed_tiers) or 0 in problem.priors.arcs.values()
        self.random = random_words(rng, 1)
        self.pairs: Ints = np.searchsorted(self.variables, region.candidates.T)
        """[2, pair]: slots that the search always considers joining."""
        steps = JOURNAL_STEPS_PER_VARIABLE * (self.size + 64)
        self._journal = np.empty((steps, 2), np.int64), np.empty(steps), np.zeros(1, np.int64)
        self._no_candidates = make_lists(self.size, NO_VARIABLES, NO_VARIABLES)

    def _follow(self, rules: Rules) -> None:
        self._rules, self.frozen = rules, rules.frozen
        self._special: dict[int, dict[int, float]] = {}
        for code, cost in zip(rules.special_arcs.tolist(), rules.special_costs.tolist(), strict=True):
            self._special.setdefault(code % self.size, {})[code // self.size] = cost

    def skeleton(self) -> Draft:
        """The region's arcs in slots, with no latent's belief yet."""
        tom = empty_tom(self.size)
        for child, parents in self.region.model.parents.items():
            tom.set_parents(self.slots[child], [self.slots[parent] for parent in parents])
        return Draft(tom)

    def walk(self, draft: Draft, pairs: Ints | None = None) -> Walk:
        """Kernel state on `draft`. The candidates are `pairs`, the workspace's own, and the draft's arcs."""
        candidates = self._no_candidates
        if pairs is not None:
            joined = np.concatenate([pairs, self.pairs, draft.tom.arcs()], axis=1)
            candidates = both_ends(np.ascontiguousarray(joined), self.arities)
        return Walk(draft.tom, self.models.scorer, self._rules, candidates, self.random, *self._journal)

    def arrange(self, draft: Draft) -> bool:
        """Order a draft whose arcs were edited by hand. False if they break a rule or close a cycle."""
        visits = self.rng.permutation(self.size)
        if self.problem.scales:  # where moves are costly, the order that the last search found is worth keeping
            visits = visits[np.argsort(draft.tom.positions[visits], kind="stable")]
        return arrange(self.walk(draft), visits, np.empty(self.size, np.int64))

    def permitted(self, parents: tuple[int, ...], child: int) -> tuple[int, ...]:
        """`parents` without those that the rules forbid to `child`, and with those that they require."""
        closed, special = self._rules.closed_tiers, self._special.get(child, {})
        if not special and closed[child] == NONE:
            return parents
        chosen = {*parents, *(parent for parent, cost in special.items() if cost == REQUIRED)}
        allowed = (parent for parent in chosen if closed[child] == NONE or closed[child] != closed[parent])
        return tuple(sorted(parent for parent in allowed if special.get(parent) != FORBIDDEN))

    def close_loopholes(self, draft: Draft) -> None:
        """Take from each discovered latent any parent that it would let reach a child forbidden to that parent."""
        for latent in draft.hidden if self._restricted else ():
            if self.declared_states(latent) is None and not self.frozen[latent]:
                reached = draft.children(latent)
                for child in reached:
                    reached += draft.children(child) if child in draft.hidden and len(reached) < self.size**2 else []
                parents = draft.tom.parents_of(latent)
                for child in {*reached}:
                    parents = tuple(sorted({*parents} & {*self.permitted(parents, child)}))
                draft.tom.set_parents(latent, parents)

    def declared_states(self, latent: int) -> int | None:
        """See `Problem.declared_states`."""
        return self.problem.declared_states(self.variables[latent]) if latent < len(self.variables) else None

    @contextmanager
    def waiving(self, latent: int) -> Iterator[None]:
        """Within the block, no arc of this latent is required."""
        rules, special = self._rules, self._special
        if latent in special or any(latent in parents for parents in special.values()):
            others = (rules.special_arcs // self.size != latent) & (rules.special_arcs % self.size != latent)
            self._follow(
                rules._replace(special_arcs=rules.special_arcs[others], special_costs=rules.special_costs[others])
            )
        try:
            yield
        finally:
            self._rules, self._special = rules, special

    @contextmanager
    def holding(self, variables: Iterable[int]) -> Iterator[None]:
        """Within the block, these keep their parents."""
        before = self.frozen.copy()
        self.frozen[list(variables)] = True
        try:
            yield
        finally:
            self.frozen[:] = before

    def install(self, draft: Draft) -> None:
        """Make the latents' slots hold this draft's states, and its columns where they are drawn."""
        for slot in range(self.observed, self.size):
            hidden = draft.hidden.get(slot)
            if hidden is None:
                self.models.vacate(slot)
                continue
            if not 2 <= hidden.states <= MAX_LATENT_STATES:
                raise ValueError(f"a latent must have from 2 to {MAX_LATENT_STATES} states")
            self._rules.seen_cause_costs[slot] = SEEN_CAUSE_COST * bool(hidden.trait)
            self.models.set_latent(slot, hidden.states, hidden.trait)
            if hidden.column is not None:
                self.models.set_column(slot, hidden.column, hidden.key)

    def draw(self, draft: Draft) -> None:
        """Give every latent a column. Those in focus are drawn jointly, if EM has left their joint belief."""
        if draft.joint is not None:
            joint = draw(draft.joint, self.random)
            for latent in reversed(draft.focus):
                joint, column = np.divmod(joint, draft.hidden[latent].states)
                self.give_column(draft, latent, column)
            draft.joint = None
        for latent, hidden in draft.hidden.items():
            if hidden.column is None:
                self.give_column(draft, latent, draw(hidden.belief, self.random))

    def give_column(self, draft: Draft, latent: int, column: NDArray[np.number]) -> None:
        key = self.rng.bit_generator.random_raw()
        draft.hidden[latent] = draft.hidden[latent]._replace(column=column.astype(np.uint8), key=key)

    def complete(self, draft: Draft) -> None:
        """Give every latent a column, and score every family on the columns."""
        self.draw(draft)
        self.install(draft)
        rescore(self.walk(draft), NO_VARIABLES)

    def search(
        self,
        draft: Draft,
        variables: Ints,
        pairs: Ints,
        shakes: int = 0,
        limits: Limits = UNLIMITED,
    ) -> None:
        """Improve a completed draft in place, from `variables` outwards."""
        check_stop()
        if len(variables := variables[self.arities[variables] > 1]):
            improve(self.walk(draft, pairs), self.rng.permutation(variables), shakes, limits)
        if self._restricted and draft.hidden:
            self.close_loopholes(draft)
            self.complete(draft)

    def useful(self, draft: Draft, pairs: Ints) -> Ints:
        """Those of `pairs`, as (child, parent), whose arc would help a completed draft, or nearly."""
        pairs = pairs[:, (self.arities[pairs] > 1).all(0)]
        flags = np.zeros(pairs.shape[1], np.bool_)
        mark_useful(self.walk(draft), np.ascontiguousarray(pairs[0]), np.ascontiguousarray(pairs[1]), flags)
        return pairs[:, flags]


def crossed(first: Ints | list[int], second: Ints | list[int]) -> Ints:
    """[2, pair]: each of `first` with each of `second`."""
    pairs = np.empty((2, len(first), len(second)), np.int64)
    pairs[0], pairs[1] = np.asarray(first)[:, None], second
    return pairs.reshape(2, -1)
