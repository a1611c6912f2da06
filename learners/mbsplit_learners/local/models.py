"""The local models of one task's variables: the cost of any family, its best form, and tests of dependence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mbsplit_learners.compiled.arrays import Codes, Floats, Ints, random_words
from mbsplit_learners.compiled.reference import Pinned, address_of
from mbsplit_learners.data.counting import make_counter, table_of
from mbsplit_learners.data.dependence import independence_p
from mbsplit_learners.data.rows import Rows, distinct, index_column
from mbsplit_learners.limits import MAX_CELLS, MAX_PARENTS
from mbsplit_learners.local.bases import (
    CATEGORY,
    NUMBER,
    TRAIT,
    Basis,
    curves_of,
    gather_bases,
    latent_basis,
    set_basis,
)
from mbsplit_learners.local.choosing import cost_family, make_chooser, pin_chooser
from mbsplit_learners.local.families import EVERY_KIND, EXACT, INDEPENDENCE, LINKS, TREES, WITHOUT_TABLE, Scorer, ask
from mbsplit_learners.local.fitted import Kind
from mbsplit_learners.local.form import ACCURACY, CENSORED, FIXED_COST, KIND, LEAST_NOISE, SHAPED
from mbsplit_learners.local.table import Score, fixed_cost, make_priors, set_pseudo_counts

Family = tuple[int, ...]
"""The parents, then the child."""

_MAX_CACHE_ENTRIES = 1 << 21


@dataclass(frozen=True, eq=False)
class Form:
    """As `form.Choice` holds it."""

    kind: Kind
    fixed_cost: float
    cost: float = math.nan
    """On the columns for which it was chosen."""
    terms: tuple[tuple[int, int], ...] = ()
    response: Floats | None = None
    """At the child's nodes."""
    shaped: bool = False
    censored: bool = False
    least_noise: float = 0.0
    accuracy: float = 0.0
    tree: Ints | None = None
    leaves: int = 0
    splits: frozenset[int] = frozenset()
    """The places of the parents that a tree uses."""

    def resembles(self, other: "Form") -> bool:
        """Whether the two differ at most in their response's curve or their trees' detail."""
        return (self.kind, self.terms, self.shaped, self.leaves) == (
            other.kind,
            other.terms,
            other.shaped,
            other.leaves,
        )


class LocalModels:
    """`rows` has the observed variables first, one for each of `bases`, and then slots for latents."""

    def __init__(
        self, rows: Rows, score: Score, frequencies: Floats, bases: Sequence[Basis], rng: np.random.Generator
    ) -> None:
        """`frequencies` has an entry for each line of the observed variables' bitsets."""
        self.rows, self.score, self.bases = rows, score, gather_bases(bases, rows)
        self.cases = float(rows.weights.sum())
        self.priors = make_priors(score, len(rows.bits), self.cases)
        self._flat, self._centred = np.array([score.flat, score.centred], np.float64)
        for line, arity in zip(rows.first[: len(bases)].tolist(), rows.arities.tolist(), strict=False):
            set_pseudo_counts(self.priors, self._flat, self._centred, line, frequencies[line : line + arity])
        self.keys = random_words(rng, len(rows.arities) + 1)
        self.keys[-1] = 0
        self._traits: dict[int, int] = {}
        self._counter = counter = make_counter(rows)
        self._chooser = Pinned(chooser := make_chooser(counter, self.priors, self.bases, self.keys), pin_chooser)
        self._addresses = address_of(cost_family, chooser), self._chooser.address
        self.kinds = chooser.kinds
        self.allowed = EVERY_KIND * score.every_kind
        """The most that `kinds` should be set to."""
        self.kinds[:] = self.allowed
        entries = min(1 << (min(len(self.keys), 32) * len(self.keys) * 64).bit_length(), _MAX_CACHE_ENTRIES)
        cache = np.zeros(2 * entries, np.uint64)
        shared = counter.family, rows.arities, self.kinds, chooser.exact, counter.work, self.keys
        self.scorer = Scorer._make([*self._addresses, *shared, cache, cache.view(np.float64)[1:]])

    @property
    def work(self) -> float:
        """A running estimate of the nanoseconds spent, which is the same on any machine."""
        return float(self._counter.work[0])

    @cached_property
    def regimes(self) -> Ints:
        """[row]: a number for each set of variables that an experiment set."""
        hashes = np.zeros(len(self.rows.weights), np.uint64)
        for variable in np.flatnonzero(self.bases.masks).tolist():
            hashes += self.rows.sent(variable) * self.keys[variable]
        return distinct(hashes)[0].astype(np.int64)

    def spend(self, work: float) -> None:
        self._counter.work[0] += work

    def set_latent(self, slot: int, states: int, trait: int) -> None:
        """Give a slot other states, if it has not these. Its column is then all in the first."""
        rows = self.rows
        if rows.arities[slot] != states or self._traits.get(slot) != trait:
            rows.arities[slot], self._traits[slot] = states, trait
            set_basis(self.bases, slot, latent_basis(states, trait))
            set_pseudo_counts(self.priors, self._flat, self._centred, rows.first[slot], np.full(states, 1 / states))
            self.set_column(slot, np.zeros(1, np.uint8), 4 * states + trait + (slot << 32))

    def vacate(self, slot: int) -> None:
        """A vacant slot has one state. Its key changes, so that nothing is ever remembered of it under a latent's."""
        self.rows.arities[slot], self.keys[slot] = 1, slot << 32

    def set_column(self, slot: int, column: Codes, key: int) -> None:
        if self.keys[slot] != key:
            if column.max() >= self.rows.arities[slot]:
                raise ValueError("a latent's column holds a state that it lacks")
            self.rows.codes[slot], self.keys[slot] = column, key
            index_column(self.rows, slot, True)

    def is_trait(self, variable: int) -> bool:
        return bool(self.bases.sorts[variable] == TRAIT)

    def is_number(self, variable: int) -> bool:
        return bool(self.bases.sorts[variable] == NUMBER)

    def is_ordered(self, variable: int) -> bool:
        return bool(self.bases.sorts[variable] != CATEGORY)

    def is_table(self, family: Family) -> bool:
        """Whether no other kind is tried for it."""
        return not self.kinds[family[-1]] and all(self.bases.sorts[member] < NUMBER for member in family)

    def cost(self, family: Family, job: int = EXACT) -> float:
        if len(family) > MAX_PARENTS + 1:
            return math.inf
        self._counter.family[: len(family)] = family
        return ask(*self._addresses, job, len(family))

    def form(self, family: Family, table: bool = True) -> Form | None:
        """The best for the columns as they stand, or None if the family is too large for every kind."""
        if (cost := self.cost(family, EXACT if table else WITHOUT_TABLE)) == math.inf:
            return None
        choice, grower = self._chooser.state.choice, self._chooser.state.grower
        censored = bool(choice.facts[KIND] == CENSORED)
        kind, fixed = Kind.REGRESSION if censored else Kind(choice.facts[KIND]), float(choice.figures[FIXED_COST])
        if kind is Kind.TABLE:
            return Form(kind, fixed, cost)
        if kind is Kind.TREE:
            tree, (_, leaves, used) = grower.tree[: grower.sizes[0]].copy(), grower.sizes.tolist()
            splits = frozenset(place for place in range(len(family)) if used >> place & 1)
            return Form(kind, fixed, cost, tree=tree, leaves=leaves, splits=splits)
        terms = tuple(map(tuple, choice.terms[: len(family) - 1].tolist()))
        if kind is not Kind.REGRESSION:
            return Form(kind, fixed, cost, terms)
        curves, (least_noise, accuracy) = (
            curves_of(self.bases, family[-1]),
            choice.figures[[LEAST_NOISE, ACCURACY]].tolist(),
        )
        response = np.einsum("f,fn->n", choice.response[: len(curves)], curves)
        return Form(kind, fixed, cost, terms, response, bool(choice.facts[SHAPED]), censored, least_noise, accuracy)

    def other_kind(self, family: Family) -> tuple[int, float]:
        """What `kinds` must hold for a family's best model, and how much shorter than the table that is."""
        child, before = family[-1], self.kinds[family[-1]]
        self.kinds[child] = 0
        table, self.kinds[child] = self.cost(family), self.allowed
        best = self.cost(family) if self.allowed and self.bases.sorts[child] < NUMBER else table
        self.kinds[child] = before
        kinds = TREES if self._chooser.state.choice.facts[KIND] == Kind.TREE else LINKS
        return (kinds, table - best) if best < table else (0, 0.0)

    def table_form(self, family: Family) -> Form | None:
        """For a discrete child. None if the table would be too large."""
        arities = self.rows.arities[list(family)].tolist()
        cells = math.prod(arities)
        return Form(Kind.TABLE, fixed_cost(self.priors, arities[-1], cells)) if cells <= MAX_CELLS else None

    def features(self, variable: int, square: bool = False) -> Floats:
        """[feature, row]: an ordered variable's normal score or the square of it, or a category's indicators."""
        curves, main = curves_of(self.bases, variable), self.bases.mains[variable] + square
        if self.is_number(variable):
            return np.interp(self.rows.located(variable), np.arange(curves.shape[1]), curves[main])[None]
        return np.asarray(curves[main : main + 1 if self.is_ordered(variable) else None, self.rows.codes[variable]])

    def counts(self, family: Family) -> Floats | None:
        """With an axis a variable, over the rows where no experiment set the last. None if there would be too many."""
        small = len(family) <= MAX_PARENTS + 1 and self.rows.arities[list(family)].prod(dtype=float) <= MAX_CELLS
        return table_of(self._counter, family) if small else None

    def independence_p(self, *variables: int) -> float:
        """The p-value of the last two being independent given the others, or NaN if it cannot be had.

        A number's bins screen nothing off, so a test that holds a number or a trait is one of partial correlation.
        """
        if self.bases.sorts[list(variables)].max() < NUMBER:
            return independence_p(self._counter, np.array(variables))
        p = self.cost((variables[-2], *variables[:-2], variables[-1]), INDEPENDENCE)
        return p if p < math.inf else math.nan


def table_models(rows: Rows, score: Score, frequencies: Floats) -> LocalModels:
    """Every family is a table, and a number is its bins."""
    rows = rows._replace(numbers=np.full_like(rows.numbers, -1), positions=rows.positions[:0])
    bases = [latent_basis(states, 0) for states in rows.arities.tolist()]
    return LocalModels(rows, replace(score, every_kind=False), frequencies, bases, np.random.default_rng(0))
