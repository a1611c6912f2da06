"""From rows to a model, stage by stage.

    blankets → partitions → EM-CaMML on each → merge → release → new partitions, again → posterior

How the work is cut depends only on the problem and the options, never on the workers.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from mbsplit.learning.findings import Evidence, Findings
from mbsplit.learning.gaps import Gaps
from mbsplit.learning.options import Options
from mbsplit.running.stages import Stages
from mbsplit_learners.blankets.by_table import both_ways
from mbsplit_learners.blankets.partitions import pick_blankets, split_blanket
from mbsplit_learners.blankets.screening import candidates_of
from mbsplit_learners.data.rows import thinned
from mbsplit_learners.local.table import SCORES
from mbsplit_learners.model import LatentNode, Model
from mbsplit_learners.parameters import Parameters
from mbsplit_learners.posterior.twins import shared_among_twins, twins
from mbsplit_learners.priors import Arc, Priors
from mbsplit_learners.problem import Problem, Region, make_problem
from mbsplit_learners.tasks import (
    ArcSearch,
    Blankets,
    Clustering,
    Factoring,
    HardMerge,
    Positing,
    RegionSearch,
    Sampling,
    Scoring,
    Screening,
    Seed,
    Sketch,
    StraightSearch,
)
from mbsplit_merge.combining import Merger
from mbsplit_merge.hard_priors import hard_priors
from mbsplit_merge.regions import RegionCutter

MAX_PARTITION = 12
"""The largest of the thesis's partitions. A larger blanket is split."""
ONE_REGION = 100
"""A network of up to this many variables is not worth cutting after the merge."""
CORE = 36
"""The variables that a region is built around. With their blankets they come to about ONE_REGION."""
ALL_PAIRS = 300
"""Up to this many variables, the release tries every variable as a parent of every other."""
RANKED_TOGETHER = 12
"""With more variables, the classes are so many that none is probable."""
_ALL_STRAIGHT_PAIRS, _MOSTLY = 2000, 0.9  # the same as ALL_PAIRS, if this share of the columns are bell-shaped numbers
_DEPENDENT = 16  # others ranked for each variable: about a large blanket
_STANDING_CANDIDATES = 4  # of those, that every search considers: about a typical variable's neighbours
_PASSES = 4  # of proposals in a region; a later one finds only what an earlier one's latents have uncovered
_MOST_FACTORED = 3000  # features, whose correlations are decomposed in a time that grows as the cube
_UNREFINED = 0.002  # of the message: the regions gain about twice this on a network of factors, so it may start behind
_SAMPLE = 10_000  # rows that show all but the weakest arcs
_SKETCH = 0.1  # the effort on a partition whose subnet is only a start


class Pipeline:
    def __init__(self, evidence: Evidence, options: Options, stages: Stages) -> None:
        self.evidence, self.options, self.stages, self._serial = evidence, options, stages, count()
        self.gaps = Gaps(evidence.rows)
        rows = self.gaps.first_rows(self.rng)
        score = SCORES[options.score_name]
        self.problem = make_problem(rows, score, evidence.priors, options.seed, evidence.scales, evidence.levels)
        self.size = self.problem.observed
        self.dependent = np.zeros((self.size, 0), np.int64)
        self.candidates: list[tuple[int, ...]] = [()] * self.size
        self.found = Findings(self.scored(self._required_model()))

    def run(self) -> tuple[Findings, Parameters]:
        """After a stop, each stage passes on what it has, so the best network so far comes out."""
        options, sample = self.options, _SAMPLE * max(self.options.effort, 1)
        self.screen()
        seen = self.spread_piles()
        if options.merge == "hard":
            self.search_as_thesis()
        elif options.posits:
            self.search_arcs(latents=False)
        elif len(self.problem.rows.weights) > 2.5 * sample:
            self.start_from_sample(sample)
        else:
            self.search()
        if options.posits:
            self.posit()
        self.found.twins = twins(self.problem)
        self.gaps.conclude(self)
        if options.posterior:
            self.sample()
            self.gaps.weigh(self)
        if seen is not None:
            self.problem = seen
            self.found.model = self.scored(self.found.model)
        return self.found, self.gaps.parameters(self)

    def spread_piles(self) -> Problem | None:
        """Returns the problem as it was, if that is now another."""
        seen = self.problem
        if self.gaps.incomplete is not None or not any(any(scale.closed) for scale in seen.scales.values()):
            return None
        from mbsplit_learners.local.piles import with_piles_spread  # scipy takes long to import

        opened = {variable: replace(scale, closed=(False, False)) for variable, scale in seen.scales.items()}
        self.problem = replace(seen, scales=opened).refilled(with_piles_spread(seen.rows, seen.scales, self.rng()))
        return seen

    def search(self) -> None:
        self.search_arcs(self.options.latents)
        if self.options.latents:
            self.try_factors()
        self.search_regions()

    def try_factors(self) -> None:
        """Rivals to the whole network so far, with many latents at once or with one behind everything."""
        model, features = self.found.model, sum(basis.width for basis in self.problem.bases)
        if features > _MOST_FACTORED or self.problem.priors.latent_states:
            return
        region = RegionCutter(_without_latents(model), self.candidates, self.problem.priors).whole()
        tasks = [kind(region, self.seed(), self.options.effort, 0, self.pool()) for kind in (Factoring, Clustering)]
        rivals = [rival for rival in self.stages.run("factors", self.problem, tasks) if rival and rival.latents]
        for rival in sorted(rivals, key=lambda rival: -rival.length):
            self.found.near_misses += rival.near_misses
            unrefined = _UNREFINED * (len(rival.latents) > 1 and self.found.model is model)
            if rival.length * (1 - unrefined) < self.found.model.length:
                self.found.model = Merger(self.problem, model).named(rival)
        if self.found.model is not model:
            self.gaps.refill(self)

    def search_arcs(self, latents: bool) -> None:
        """Up to the release. With `latents`, the partitions propose some."""
        self.gaps.fill(self)
        self.find_blankets(self.options.blankets)
        self.learn_partitions(Sketch, int(latents), min(self.options.effort, 1) * _SKETCH)
        straight = sum(basis.is_bell_shaped for basis in self.problem.bases) >= _MOSTLY * self.size
        if straight and ONE_REGION < self.size <= _ALL_STRAIGHT_PAIRS:
            effort = self.options.effort
            task = StraightSearch(
                self.cutter().whole(), self.seed(), effort, max(effort - 1, 0), self.pool(always=True)
            )
            self._merge("release", [task], restarts=True)
            self.gaps.refill(self)
        else:
            self.search_all("release", ArcSearch, 3)

    def search_as_thesis(self) -> None:
        """The subnets are final, and become hard priors for one search over all the variables."""
        start = self.found.model
        self.gaps.fill(self)
        if self.stages.finished and self.gaps.incomplete is not None:  # all arcs must come from the subnets
            self.found.model = self.scored(start)
        self.find_blankets(self.options.blankets)
        self.learn_partitions(RegionSearch, 3 * (self.options.latents and not self.options.posits), self.options.effort)
        self.search_all("merge", HardMerge, 3, hard_priors(self.found.model, self.found.subnets))

    def start_from_sample(self, size: float) -> None:
        """Search a sample of a tall table first. The network is then near its goal when every step reads every row."""
        rows = thinned(self.problem.rows if self.gaps.incomplete is None else self.gaps.incomplete, size, self.rng())
        pilot = Pipeline(replace(self.evidence, rows=rows), self.options, self.stages)
        pilot.problem = replace(pilot.problem, tie_ranks=self.problem.tie_ranks)
        pilot.dependent, pilot.candidates = (
            self.dependent,
            self.candidates,
        )  # a rare dependence may not show in a sample
        pilot.search()
        self.found, self.candidates = pilot.found, pilot.candidates
        self.found.model = self.scored(self.found.model)
        self.gaps.refill(self)
        self.search_all("all rows", ArcSearch, 1)
        self.search_regions()

    def screen(self) -> None:
        """Rank each variable's most dependent others."""
        tasks = [Screening((part.start, part.stop), _DEPENDENT, self.size) for part in _batches(self.size, 256)]
        parts = [part for part in self.stages.run("dependencies", self.problem, tasks) if part is not None]
        if len(parts) == len(tasks):
            self.dependent = np.concatenate(parts)
            self.candidates = [tuple(near) for near in self.dependent[:, :_STANDING_CANDIDATES].tolist()]

    def find_blankets(self, method: str) -> list[tuple[int, ...]]:
        """Returns each as its target chose it."""
        targets = [
            {each: tuple(candidates_of(self.dependent, each).tolist()) for each in part}
            for part in _batches(self.size, 64)
        ]
        parts = self.stages.run("blankets", self.problem, [Blankets(part, method) for part in targets])
        chosen = [blanket for part, asked in zip(parts, targets, strict=True) for blanket in part or [()] * len(asked)]
        self.found.blankets = both_ways(chosen)
        self.candidates = [(*near, *blanket) for near, blanket in zip(self.candidates, chosen, strict=True)]
        return chosen

    def learn_partitions(self, kind: type[RegionSearch], passes: int, effort: float) -> None:
        """EM-CaMML on each partition, then the merge."""
        found = self.found
        picked = pick_blankets(dict(enumerate(found.blankets)), self.rng().permutation(self.size).tolist())
        partitions = [part for each in picked for part in split_blanket(each, found.blankets[each], MAX_PARTITION)]
        tasks = []
        for part in partitions:  # a number's neighbours outside its partition always look like a trait within it
            centres = (
                ()
                if not passes or (kind is Sketch and any(self.problem.bases[member].is_fine for member in part))
                else part
            )
            tasks.append(
                kind(self._margin(part), self.seed(), effort, self._sweeps(1), centres, passes * bool(centres))
            )
        merger = Merger(self.problem, found.model)
        for partition, subnet in zip(partitions, self.stages.run("partitions", self.problem, tasks), strict=True):
            if subnet is not None:
                found.partitions.append(partition)
                found.subnets.append(subnet)
        for subnet in sorted(found.subnets, key=lambda subnet: sum(each.saving for each in subnet.latents.values())):
            merger.offer(subnet)
        found.model = merger.model

    def search_all(
        self, name: str, kind: type[ArcSearch], sweeps: float, settled: dict[Arc, bool] | None = None
    ) -> None:
        """Search over all variables from several restarts, and keep the best of each."""
        restarts = math.ceil(self.options.effort * (1 if self.size <= ONE_REGION else 2))
        region, pool = self.cutter().whole(settled), self.pool()
        sweeps = self._sweeps(sweeps if self.size <= ONE_REGION else 1)
        tasks = [kind(region, self.seed(), self.options.effort, sweeps, pool) for _ in range(restarts)]
        self._merge(name, tasks, restarts=True)
        self.gaps.refill(self)

    def search_regions(self) -> None:
        """EM-CaMML on new partitions, taken from the network's own blankets, while the message gets shorter."""
        effort = self.options.effort
        passes = self.options.latents * (_PASSES if effort >= 1 else 1)
        unsettled = set(self.found.model.parents if self.options.latents else self.found.model.latents)
        for turn in range(1 + math.ceil(2 * effort) if unsettled else 0):
            cutter = self.cutter()
            cores = (
                cutter.cores(unsettled, CORE, self.rng()) if self.size > ONE_REGION else [list(cutter.model.parents)]
            )
            sweeps = self._sweeps(1) if len(cores) > 1 else None
            tasks = [
                RegionSearch(cutter.region(core), self.seed(), effort / (1 + 2 * turn), sweeps, tuple(core), passes)
                for core in cores
            ]
            merger = self._merge("regions", tasks)
            self.gaps.refill(self)
            unsettled = merger.refused & self.found.model.parents.keys()
            if not unsettled or not merger.changed or len(cores) == 1:
                break

    def posit(self) -> None:
        posited = self.options.start or "all", self.options.states or 2
        task = Positing(self.cutter().whole(), self.seed(), *posited, self.options.method == "sem")
        model = self.stages.run("latent", self.problem, [task])[0]
        if model is not None:
            self.found.model = Merger(self.problem, self.found.model).named(model)

    def sample(self) -> None:
        cutter, rng = self.cutter(), self.rng()
        everyone = list(cutter.model.parents)
        cores = cutter.cores(everyone, CORE, rng) if self.size > ONE_REGION else [everyone]
        tasks = []
        for core in cores:
            groups = cutter.cores(core, RANKED_TOGETHER, rng) if len(core) > 2 * RANKED_TOGETHER else [sorted(core)]
            tasks.append(Sampling(cutter.region(core), self.seed(), tuple(map(tuple, groups)), self.options.effort))
        posteriors = self.stages.run("posterior", self.problem, tasks)
        for task, posterior in zip(tasks, posteriors, strict=True):
            if posterior is not None and self.stages.finished:
                self.found.arc_probabilities |= posterior.arcs
                self.found.rankings += zip(task.groups, posterior.rankings, strict=True)
        self.found.arc_probabilities = shared_among_twins(self.found.twins, self.found.arc_probabilities, cutter.model)

    def _merge(self, name: str, tasks: Sequence[Scoring], restarts: bool = False) -> Merger:
        merger = Merger(self.problem, self.found.model)
        for task, subnet in zip(tasks, self.stages.run(name, self.problem, tasks), strict=True):
            if subnet is not None:
                merger.offer(subnet, merger.model if restarts else task.region.model)
                self.found.near_misses += subnet.near_misses
        self.found.model = merger.model
        return merger

    def _required_model(self) -> Model:
        priors = self.problem.priors
        latents = {self.size + index: LatentNode(states or 2) for index, states in enumerate(priors.latent_states)}
        return Model(_required_parents(priors, range(self.size + len(latents))), latents)

    def scored(self, model: Model) -> Model:
        return Scoring(Region(model, np.zeros((0, 2), np.int64)), self.seed()).run(self.problem)

    def _margin(self, partition: tuple[int, ...]) -> Region:
        pairs = np.array([(a, b) for a in partition for b in self.candidates[a] if b in partition], np.int64)
        return Region(Model(_required_parents(self.problem.priors, partition)), pairs.reshape(-1, 2))

    def cutter(self) -> RegionCutter:
        return RegionCutter(self.found.model, self.candidates, self.problem.priors)

    def pool(self, always: bool = False) -> np.ndarray | None:
        if self.size <= ALL_PAIRS and not always:
            return None
        others = [candidates_of(self.dependent, target) for target in range(self.size)]
        return np.column_stack([np.repeat(np.arange(self.size), list(map(len, others))), np.concatenate(others)])

    def _sweeps(self, sweeps: float) -> float:
        return 0.0 if self.options.method == "sem" else sweeps * min(self.options.effort, 2)

    def seed(self) -> Seed:
        return self.options.seed, next(self._serial)

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed())


def _without_latents(model: Model) -> Model:
    parents = {
        child: {*chosen} - model.latents.keys() for child, chosen in model.parents.items() if child not in model.latents
    }
    return Model({child: tuple(sorted(chosen)) for child, chosen in parents.items()})


def _batches(size: int, least: int) -> list[range]:
    """Tasks of at least `least` variables, and at most 256 of them."""
    parts = min(max(size // least, 1), 256)
    return [range(size * part // parts, size * (part + 1) // parts) for part in range(parts)]


def _required_parents(priors: Priors, variables: Iterable[int]) -> dict[int, tuple[int, ...]]:
    parents: dict[int, tuple[int, ...]] = dict.fromkeys(variables, ())
    for (parent, child), probability in sorted(priors.arcs.items()):
        if probability == 1 and parent in parents and child in parents:
            parents[child] += (parent,)
    return parents
