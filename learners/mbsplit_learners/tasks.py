"""The units of parallel work. Each is a job that `run`s on the shared problem, and depends on nothing else.

A job's seed is its own, so its outcome is the same on any worker and in any order. `work` is a rough, relative
guess at its running time, and `columns` is how many columns of the table it copies.
"""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from mbsplit_learners.blankets.by_table import blanket_by_table
from mbsplit_learners.blankets.polytrees import blanket_by_polytrees, make_message
from mbsplit_learners.blankets.screening import most_dependent
from mbsplit_learners.compiled.arrays import Ints
from mbsplit_learners.latents.emcamml import LatentSearch
from mbsplit_learners.latents.posit import posit_latent
from mbsplit_learners.latents.transfer import close_region, open_region
from mbsplit_learners.latents.workspace import Workspace, crossed
from mbsplit_learners.local.families import make_scorer
from mbsplit_learners.model import Model
from mbsplit_learners.posterior.classes import RankedClass
from mbsplit_learners.posterior.region import Posterior, sample_posterior
from mbsplit_learners.problem import Problem, Region
from mbsplit_learners.stopping import Stopped

Seed = tuple[int, ...]

_WORK_PER_CELL = 20_000
_LEAST_CELLS = 150_000
_MOST_ROWS = 20_000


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
        return most_dependent(problem.rows.select(range(problem.observed)), range(*self.targets), self.count)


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
            find = partial(blanket_by_table, make_scorer(rows, problem.score, frequencies, np.random.default_rng(0)))
        else:
            find = partial(blanket_by_polytrees, make_message(rows), naive=self.method == "nb")
        found = (
            find(variables.index(target), np.searchsorted(variables, others), problem.arc_cost(-1, -1))
            for target, others in self.candidates.items()
        )
        return [tuple(variables[slot] for slot in blanket) for blanket in found]


@dataclass(frozen=True)
class Learning:
    """EM-CaMML on a region. A partition, the merge, a restart and a later round differ only in these fields."""

    region: Region
    seed: Seed
    sweeps: float | None = None
    """Of the search over arcs. None only scores the region as it is."""
    pool: Ints | None = None
    """[pair, 2]: the (child, parent) pairs to try beyond the candidates; by default all."""
    centres: tuple[int, ...] = ()
    """Where latents are proposed and revised."""
    passes: int = 0
    """Of proposals. With none, the latents at the centres are still revised."""
    revising: bool = True
    effort: float = 1.0
    """Scales the budget for latents. Above 1, their search is also repeated."""
    posit: tuple[str, int] | None = None
    """A start and a number of states for one latent over all variables, in place of the proposals."""

    @property
    def columns(self) -> int:
        return len(self.region.model.parents) + self._vacancies()

    @property
    def work(self) -> float:
        parents = self.region.model.parents
        return len(parents) + 10.0 * sum(1 + len(parents[centre]) ** 2 for centre in self.centres)

    def _vacancies(self) -> int:
        return 1 if self.posit else min(self.passes, 1) * (2 + len(self.centres) // 4)

    def run(self, problem: Problem) -> Model:
        """If it is told to stop, it gives the best that it has."""
        space = Workspace(problem, self.region, np.random.default_rng(self.seed), self._vacancies())
        cells = max(space.observed * min(len(space.rows.weights), _MOST_ROWS), _LEAST_CELLS)
        budget = self.effort * _WORK_PER_CELL * cells
        search = LatentSearch(space, open_region(space), [space.slots[centre] for centre in self.centres], budget)
        with suppress(Stopped):
            if self.sweeps is not None:
                everyone = np.arange(len(space.variables))
                pool = (
                    crossed(everyone, everyone) if self.pool is None else np.searchsorted(space.variables, self.pool.T)
                )
                search.search_arcs(pool, self.sweeps)
            if self.posit:
                posit_latent(search, *self.posit)
            for _ in range(math.ceil(self.effort) if self.centres else 0):
                search.forget()
                search.run(self.passes, self.revising)
        return close_region(space, search.draft, search.savings)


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
