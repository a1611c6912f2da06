"""The units of parallel work. Each `run`s on the shared problem, and depends on nothing else.

A task's seed is its own, so its outcome is the same on any worker and in any order. `work` is a rough, relative
guess at its running time, and `columns` is how many columns of the table it copies.
"""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from mbsplit_learners.blankets.by_table import blanket_by_table
from mbsplit_learners.blankets.polytrees import blanket_by_polytrees, make_message
from mbsplit_learners.blankets.screening import most_dependent
from mbsplit_learners.compiled.arrays import Ints
from mbsplit_learners.latents.arcs import adapt_kinds
from mbsplit_learners.latents.emcamml import LatentSearch
from mbsplit_learners.latents.evidence import is_real
from mbsplit_learners.latents.factors import (
    MAX_FACTORS,
    find_groups,
    is_dense,
    is_tangled,
    over_group,
    refit_each,
    with_factors,
)
from mbsplit_learners.latents.fitting import fit
from mbsplit_learners.latents.posit import posit_latent
from mbsplit_learners.latents.racing import shortest
from mbsplit_learners.latents.transfer import close_region, open_region
from mbsplit_learners.latents.workspace import Draft, Workspace, crossed
from mbsplit_learners.local.models import table_models
from mbsplit_learners.model import Model
from mbsplit_learners.posterior.classes import RankedClass
from mbsplit_learners.posterior.region import Posterior, sample_posterior
from mbsplit_learners.problem import Problem, Region
from mbsplit_learners.stopping import Stopped

Seed = tuple[int, ...]

_FOR_NUMBERS = 2  # as EM then reads every row, and not only each pattern of them
_WORK_PER_CELL = 20_000  # so that networks drawn from tables seldom reach the budget, and real tables take seconds
_LEAST_CELLS = 150_000  # a small table is cheap to search fully
_MOST_ROWS = 20_000  # a taller one has been searched on a sample first
_MOST_NEAR_MISSED = 30  # columns; among more, a whole set of latents seldom loses only narrowly
_NEAR_EACH, _NEAR_WHOLE = (
    20.0,
    50.0,
)  # nits for each of a set of latents, or one behind a whole table, to be a runner-up
_NEAR_SHARE = 0.02  # of the message: a latent behind a whole table that is further behind is not pursued
_ARC_SHARE = 0.35  # of the budget for latents, for one search over arcs


@dataclass(frozen=True)
class Screening:
    targets: tuple[int, int]
    """As a range."""
    count: int
    columns: int

    @property
    def work(self) -> float:
        return self.targets[1] - self.targets[0]

    def run(self, problem: Problem) -> Ints:
        return most_dependent(problem.rows, range(*self.targets), self.count)


@dataclass(frozen=True)
class Blankets:
    candidates: dict[int, tuple[int, ...]]
    """For each target."""
    method: str = "cpt"

    @property
    def columns(self) -> int:
        return len(self._variables())

    @property
    def work(self) -> float:
        return sum(map(len, self.candidates.values()))

    def _variables(self) -> list[int]:
        return sorted(self.candidates.keys() | {other for others in self.candidates.values() for other in others})

    def run(self, problem: Problem) -> list[tuple[int, ...]]:
        variables = self._variables()
        rows = problem.rows.select(variables)
        if self.method == "cpt":
            frequencies = problem.frequencies[problem.rows.lines(variables)]
            find = partial(blanket_by_table, table_models(rows, problem.score, frequencies))
        else:
            find = partial(blanket_by_polytrees, make_message(rows), naive=self.method == "nb")
        found = (
            find(variables.index(target), np.searchsorted(variables, others), problem.arc_cost(-1, -1))
            for target, others in self.candidates.items()
        )
        return [tuple(variables[slot] for slot in blanket) for blanket in found]


@dataclass(frozen=True)
class Scoring:
    """A region as it is, with its costs. The tasks below first improve it, and if told to stop give their best."""

    region: Region
    seed: Seed

    @property
    def columns(self) -> int:
        return len(self.region.model.parents) + self.vacancies

    @property
    def work(self) -> float:
        return len(self.region.model.parents)

    @property
    def vacancies(self) -> int:
        """How many new latents it has room for."""
        return 0

    def improve(self, search: LatentSearch) -> None:
        """Nothing, here."""

    def run(self, problem: Problem) -> Model:
        space = Workspace(problem, self.region, np.random.default_rng(self.seed), self.vacancies)
        search = LatentSearch(space, open_region(space))
        with suppress(Stopped):
            self.improve(search)
        misses = tuple(miss for found in search.near_misses.values() for miss in found)
        withdrawn = frozenset(space.variables[slot] for slot in search.withdrawn if slot < len(space.variables))
        return replace(close_region(space, search.draft, search.savings), near_misses=misses, withdrawn=withdrawn)


@dataclass(frozen=True)
class ArcSearch(Scoring):
    """CaMML's search over a region's arcs, with its latents held as they are."""

    effort: float
    sweeps: float
    pool: Ints | None = None
    """[pair, 2]: the (child, parent) pairs to try beyond the candidates; by default all."""

    def improve(self, search: LatentSearch) -> None:
        space = search.space
        search.budget = _budget(space, self.effort * _ARC_SHARE)
        search.search_arcs(self.sweeps, None if self.pool is None else np.searchsorted(space.variables, self.pool.T))


@dataclass(frozen=True)
class StraightSearch(ArcSearch):
    """The same for many bell-shaped numbers, whose families cost so little that the pool is followed by every pair."""

    def improve(self, search: LatentSearch) -> None:
        super().improve(search)
        search.search_arcs(self.sweeps)


@dataclass(frozen=True)
class HardMerge(ArcSearch):
    """The last search of a hard merge, and so the one in which the declared latents are fitted and weighed."""

    def improve(self, search: LatentSearch) -> None:
        super().improve(search)
        space = search.space
        search.budget += _budget(space, self.effort)
        search.run([slot for slot in search.draft.hidden if space.declared_states(slot) is not None], passes=0)


@dataclass(frozen=True)
class RegionSearch(Scoring):
    """EM-CaMML on a region: its arcs, and then latents proposed, revised and removed."""

    effort: float
    """Scales the budget. Above 1, the search for latents is also repeated."""
    sweeps: float | None
    """Of the search over arcs, which None leaves out."""
    centres: tuple[int, ...]
    """Where latents are proposed and revised."""
    passes: int
    """Of proposals. With none, the latents at the centres are still revised."""

    @property
    def work(self) -> float:
        parents = self.region.model.parents
        return len(parents) + 10.0 * sum(1 + len(parents[centre]) ** 2 for centre in self.centres)

    @property
    def vacancies(self) -> int:
        return min(self.passes, 1) * (2 + len(self.centres) // 4)

    def improve(self, search: LatentSearch) -> None:
        space = search.space
        if self.sweeps is not None:
            search.budget = _budget(space, self.effort * _ARC_SHARE)
            search.search_arcs(self.sweeps)
        search.budget = space.models.work + _budget(space, self.effort)
        self.search_latents(search, [space.slots[centre] for centre in self.centres])

    def search_latents(self, search: LatentSearch, centres: list[int]) -> None:
        for _ in range(math.ceil(self.effort) if centres else 0):
            search.run(centres, self.passes)


@dataclass(frozen=True)
class Sketch(RegionSearch):
    """The same on a partition whose subnet is only a start: a latent is proposed, but never revised.

    Categories have only tables until the subnet is costed.
    """

    def improve(self, search: LatentSearch) -> None:
        search.space.models.allowed = 0
        adapt_kinds(search.space, search.draft)
        super().improve(search)

    def search_latents(self, search: LatentSearch, centres: list[int]) -> None:
        search.sketch(centres)


@dataclass(frozen=True)
class Factoring(ArcSearch):
    """A rival to a whole network without latents, with one for each group of columns.

    If the columns fall into no such groups, it gives the network as it is.
    """

    @property
    def vacancies(self) -> int:
        return MAX_FACTORS + 1

    def improve(self, search: LatentSearch) -> None:
        space, groups = search.space, find_groups(search.space, single=False)
        if groups and is_tangled(search.draft, groups) and (draft := with_factors(space, search.draft.copy(), groups)):
            if space.observed <= _MOST_NEAR_MISSED:
                plain = close_region(space, draft, {})
                if 0 < (lost := plain.length - close_region(space, search.draft, {}).length) < _NEAR_EACH * len(groups):
                    search.near_misses["groups"] = plain.as_near_misses(lost)
            self._go_on(search, draft)

    def _go_on(self, search: LatentSearch, draft: Draft) -> None:
        space = search.space
        if not all(is_real(space, draft, latent, math.inf) for latent in draft.hidden):
            return
        search.draft, search.budget = draft, space.models.work + _budget(space, self.effort * _ARC_SHARE)
        for _ in range(2):
            search.search_arcs(0, None if self.pool is None else self._with_latents(search))
            refit_each(space, search.draft, sorted(search.draft.hidden))

    def _with_latents(self, search: LatentSearch) -> Ints:
        assert self.pool is not None
        space = search.space
        latents = crossed(np.arange(space.size), sorted(search.draft.hidden))
        return np.concatenate([np.searchsorted(space.variables, self.pool.T), latents, latents[::-1]], axis=1)


@dataclass(frozen=True)
class Clustering(Factoring):
    """The same with one latent behind all the columns."""

    @property
    def vacancies(self) -> int:
        return 1

    def improve(self, search: LatentSearch) -> None:
        space, groups, latent = search.space, find_groups(search.space, single=True), search.space.size - 1
        if not groups and is_dense(space, search.draft) and not find_groups(space, single=False):
            groups = [list(range(space.observed))]
        if groups and is_tangled(search.draft, groups):
            without = fit(space, search.draft.copy())
            drafts = over_group(space, search.draft.copy(), latent, groups[0], {*groups[0]})
            if (best := shortest(drafts)) is not None:
                search.note_near_misses("all", [*drafts], latent, shortest([without, best]) or best, _NEAR_WHOLE)
                if best.length < without.length * (1 + _NEAR_SHARE) or is_dense(space, without):
                    space.complete(best)
                    self._go_on(search, best)


@dataclass(frozen=True)
class Positing(Scoring):
    """One latent over all the variables, from one of the thesis's starts."""

    start: str
    states: int
    sem: bool

    @property
    def vacancies(self) -> int:
        return 1

    def improve(self, search: LatentSearch) -> None:
        posit_latent(search, self.start, self.states, self.sem)


def _budget(space: Workspace, effort: float) -> float:
    effort *= _FOR_NUMBERS if space.problem.scales else 1
    return effort * _WORK_PER_CELL * max(space.observed * min(len(space.weights), _MOST_ROWS), _LEAST_CELLS)


@dataclass(frozen=True)
class Sampling:
    region: Region
    seed: Seed
    groups: tuple[tuple[int, ...], ...]
    """Sets of variables whose classes are ranked apart."""
    effort: float

    @property
    def columns(self) -> int:
        return len(self.region.model.parents)

    @property
    def work(self) -> float:
        return self.columns * math.sqrt(1 + len(self.region.model.latents))

    def run(self, problem: Problem) -> Posterior:
        space = Workspace(problem, self.region, np.random.default_rng(self.seed))
        groups = [[space.slots[variable] for variable in group] for group in self.groups]
        found, name = sample_posterior(space, open_region(space), groups, self.effort), space.variables
        arcs = {(name[parent], name[child]): chance for (parent, child), chance in found.arcs.items()}
        rankings = [
            [RankedClass(each.probability, tuple((name[a], name[b]) for a, b in each.arcs)) for each in ranking]
            for ranking in found.rankings
        ]
        return Posterior(arcs, rankings)
