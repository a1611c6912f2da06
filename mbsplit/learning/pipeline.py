"""From rows to a model, stage by stage.

    blankets → partitions → EM-CaMML on each → merge → release → new partitions, again → posterior

How the work is cut depends only on the problem and the options, never on the workers.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from mbsplit.learning.options import Options
from mbsplit.running.stages import Stages
from mbsplit_learners.blankets.by_table import both_ways
from mbsplit_learners.blankets.partitions import pick_blankets, split_blanket
from mbsplit_learners.blankets.screening import candidates_of
from mbsplit_learners.data.rows import Rows, thinned
from mbsplit_learners.em.filling import first_filling
from mbsplit_learners.limits import MISSING
from mbsplit_learners.local.table import SCORES
from mbsplit_learners.model import LatentNode, Model
from mbsplit_learners.parameters import Parameters, parameterize, refill
from mbsplit_learners.posterior.classes import RankedClass
from mbsplit_learners.posterior.twins import shared_among_twins, twins
from mbsplit_learners.priors import Arc, Priors
from mbsplit_learners.problem import Region, make_problem
from mbsplit_learners.tasks import Blankets, Learning, Sampling, Screening, Seed
from mbsplit_merge.combining import Merger
from mbsplit_merge.hard_priors import hard_priors
from mbsplit_merge.regions import RegionCutter

MAX_PARTITION = 12
ONE_REGION = 100
"""A network of up to this many variables is not worth cutting after the merge."""
CORE = 36
ALL_PAIRS = 300
"""Up to this many variables, the release tries every variable as a parent of every other."""
RANKED_TOGETHER = 12
_DEPENDENT = 16
_STANDING_CANDIDATES = 4
_FILLINGS = 5
_SAMPLE = 10_000
_SKETCH = 0.1
"""The effort on a partition whose subnet is only a start."""


@dataclass
class Findings:
    """By variable number."""

    model: Model
    blankets: list[tuple[int, ...]] = field(default_factory=list)
    partitions: list[tuple[int, ...]] = field(default_factory=list)
    subnets: list[Model] = field(default_factory=list)
    twins: dict[int, tuple[int, ...]] = field(default_factory=dict)
    arc_probabilities: dict[Arc, float] = field(default_factory=dict)
    rankings: list[tuple[tuple[int, ...], list[RankedClass]]] = field(default_factory=list)


class Pipeline:
    def __init__(self, rows: Rows, priors: Priors, options: Options, stages: Stages) -> None:
        self.options, self.stages, self._serial = options, stages, count()
        self.incomplete = rows if (rows.codes == MISSING).any() else None
        rows = rows if self.incomplete is None else first_filling(rows, self._rng())
        score = SCORES["bic" if options.method == "sem" else options.score]
        self.problem = make_problem(rows, score, priors, options.seed)
        self.size = self.problem.observed
        self.dependent = np.zeros((self.size, 0), np.int64)
        self.candidates: list[tuple[int, ...]] = [()] * self.size
        self.found = Findings(self._scored(self._required_model()))

    def run(self) -> tuple[Findings, Parameters]:
        """After a stop, each stage passes on what it has, so the best network so far comes out."""
        options, sample = self.options, _SAMPLE * max(self.options.effort, 1)
        if len(self.problem.rows.weights) > 2.5 * sample and options.merge != "hard" and not options.posits:
            self.start_from_sample(sample)
        else:
            self.search()
        self.found.twins = twins(self.problem)
        if options.posterior:
            self.sample()
        return self.found, parameterize(self.problem, self.incomplete, self.found.model, self._rng())

    def search(self) -> None:
        self.screen()
        if self.incomplete is not None:
            self.fill_missing_cells()
        self.find_blankets(self.options.blankets)
        self.learn_partitions()
        if self.options.merge == "hard":
            self.search_all("merge", 3, hard_priors(self.found.model, self.found.subnets))
        else:
            self.search_all("release", 3)
        if self.options.posits:
            self.posit()
        elif self.options.merge != "hard":
            self.search_regions()

    def start_from_sample(self, size: float) -> None:
        """Search a sample of a tall table first. The network is then near its goal when every step reads every row."""
        rows = thinned(self.problem.rows if self.incomplete is None else self.incomplete, size, self._rng())
        pilot = Pipeline(rows, self.problem.priors, self.options, self.stages)
        pilot.problem = replace(pilot.problem, tie_ranks=self.problem.tie_ranks)
        pilot.search()
        self.found, self.dependent, self.candidates = pilot.found, pilot.dependent, pilot.candidates
        if self.incomplete is not None:
            self.problem = refill(self.problem, self.incomplete, self.found.model, self._rng())
        self.found.model = self._scored(self.found.model)
        if self.size > ALL_PAIRS:  # a rare dependence may not show in the sample
            self.screen()
            self.candidates = [(*ours, *theirs) for ours, theirs in zip(self.candidates, pilot.candidates, strict=True)]
        self.search_all("all rows", 1)
        self.search_regions()

    def screen(self) -> None:
        """Rank each variable's most dependent others."""
        tasks = [Screening((part.start, part.stop), _DEPENDENT, self.size) for part in _batches(self.size, 256)]
        parts = [part for part in self.stages.run("dependencies", self.problem, tasks) if part is not None]
        if len(parts) == len(tasks):
            self.dependent = np.concatenate(parts)
            self.candidates = [tuple(near) for near in self.dependent[:, :_STANDING_CANDIDATES].tolist()]

    def fill_missing_cells(self) -> None:
        """Stochastic EM on a quick observed network, so that the later stages see sound draws."""
        start = self.found.model
        for _ in range(_FILLINGS):
            task = Learning(self._cutter().whole(), self._seed(), sweeps=0.5, pool=self._pool())
            self.found.model = self.stages.run("missing cells", self.problem, [task])[0] or self.found.model
            self._refill()
        if self.stages.finished and self.options.merge == "hard":  # whose arcs must come from the subnets
            self.found.model = self._scored(start)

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

    def learn_partitions(self) -> None:
        """EM-CaMML on each partition, then the merge. Only a hard merge needs the subnets to be final."""
        found, thorough = self.found, self.options.merge == "hard"
        picked = pick_blankets(dict(enumerate(found.blankets)), self._rng().permutation(self.size).tolist())
        partitions = [part for each in picked for part in split_blanket(each, found.blankets[each], MAX_PARTITION)]
        passes = 0 if self.options.posits or not self.options.latents else 3 if thorough else 1
        sweeps, effort = self._sweeps(1), self.options.effort if thorough else min(self.options.effort, 1) * _SKETCH
        tasks = [
            Learning(self._margin(part), self._seed(), sweeps, None, part * bool(passes), passes, thorough, effort)
            for part in partitions
        ]
        merger = Merger(self.problem, found.model)
        for partition, subnet in zip(partitions, self.stages.run("partitions", self.problem, tasks), strict=True):
            if subnet is not None:
                found.partitions.append(partition)
                found.subnets.append(subnet)
        for subnet in sorted(found.subnets, key=lambda subnet: sum(each.saving for each in subnet.latents.values())):
            merger.offer(subnet)
        found.model = merger.model

    def search_all(self, name: str, sweeps: float, settled: dict[Arc, bool] | None = None) -> None:
        """Search over all variables from several restarts, and keep the best of each."""
        restarts = math.ceil(self.options.effort * (1 if self.size <= ONE_REGION else 2))
        region, pool = self._cutter().whole(settled), self._pool()
        sweeps = self._sweeps(sweeps if self.size <= ONE_REGION else 1)
        last = self.options.merge == "hard"  # so a declared latent is fitted and weighed here, or never
        declared = tuple(range(self.size, self.size + len(self.problem.priors.latent_states))) * last
        tasks = [Learning(region, self._seed(), sweeps, pool, declared) for _ in range(restarts)]
        self._merge(name, tasks, restarts=True)
        self._refill()

    def search_regions(self) -> None:
        """EM-CaMML on new partitions, taken from the network's own blankets, while the message gets shorter."""
        effort, passes = self.options.effort, 4 * self.options.latents
        unsettled = set(self.found.model.parents if self.options.latents else self.found.model.latents)
        for _ in range(1 + math.ceil(3 * effort) if unsettled else 0):
            cutter = self._cutter()
            cores = (
                cutter.cores(unsettled, CORE, self._rng()) if self.size > ONE_REGION else [list(cutter.model.parents)]
            )
            tasks = [
                Learning(
                    cutter.region(core),
                    self._seed(),
                    self._sweeps(1) if len(cores) > 1 else None,
                    None,
                    tuple(core),
                    passes if effort >= 1 else min(passes, 1),
                    effort=effort,
                )
                for core in cores
            ]
            merger = self._merge("regions", tasks)
            self._refill()
            unsettled = merger.refused & self.found.model.parents.keys()
            if not unsettled or not merger.changed:
                break

    def posit(self) -> None:
        posited = self.options.start or "all", self.options.states or 2
        task = Learning(self._cutter().whole(), self._seed(), posit=posited)
        model = self.stages.run("latent", self.problem, [task])[0]
        if model is not None:
            self.found.model = Merger(self.problem, self.found.model).named(model)

    def sample(self) -> None:
        cutter, rng = self._cutter(), self._rng()
        everyone = list(cutter.model.parents)
        cores = cutter.cores(everyone, CORE, rng) if self.size > ONE_REGION else [everyone]
        tasks = []
        for core in cores:
            groups = cutter.cores(core, RANKED_TOGETHER, rng) if len(core) > 2 * RANKED_TOGETHER else [sorted(core)]
            tasks.append(Sampling(cutter.region(core), self._seed(), tuple(map(tuple, groups)), self.options.effort))
        posteriors = self.stages.run("posterior", self.problem, tasks)
        for task, posterior in zip(tasks, posteriors, strict=True):
            if posterior is not None and self.stages.finished:
                self.found.arc_probabilities |= posterior.arcs
                self.found.rankings += zip(task.groups, posterior.rankings, strict=True)
        self.found.arc_probabilities = shared_among_twins(self.found.twins, self.found.arc_probabilities, cutter.model)

    def _merge(self, name: str, tasks: Sequence[Learning], restarts: bool = False) -> Merger:
        merger = Merger(self.problem, self.found.model)
        for task, subnet in zip(tasks, self.stages.run(name, self.problem, tasks), strict=True):
            if subnet is not None:
                merger.offer(subnet, merger.model if restarts else task.region.model)
        self.found.model = merger.model
        return merger

    def _refill(self) -> None:
        if self.incomplete is not None and self.stages.finished:
            self.problem = refill(self.problem, self.incomplete, self.found.model, self._rng())
            self.found.model = self._scored(self.found.model)

    def _required_model(self) -> Model:
        priors = self.problem.priors
        latents = {self.size + index: LatentNode(states or 2) for index, states in enumerate(priors.latent_states)}
        return Model(_required_parents(priors, range(self.size + len(latents))), latents)

    def _scored(self, model: Model) -> Model:
        return Learning(Region(model, np.zeros((0, 2), np.int64)), self._seed()).run(self.problem)

    def _margin(self, partition: tuple[int, ...]) -> Region:
        pairs = np.array([(a, b) for a in partition for b in self.candidates[a] if b in partition], np.int64)
        return Region(Model(_required_parents(self.problem.priors, partition)), pairs.reshape(-1, 2))

    def _cutter(self) -> RegionCutter:
        return RegionCutter(self.found.model, self.candidates, self.problem.priors)

    def _pool(self) -> np.ndarray | None:
        if self.size <= ALL_PAIRS:
            return None
        others = [candidates_of(self.dependent, target) for target in range(self.size)]
        return np.column_stack([np.repeat(np.arange(self.size), list(map(len, others))), np.concatenate(others)])

    def _sweeps(self, sweeps: float) -> float:
        return 0.0 if self.options.method == "sem" else sweeps * min(self.options.effort, 2)

    def _seed(self) -> Seed:
        return self.options.seed, next(self._serial)

    def _rng(self) -> np.random.Generator:
        return np.random.default_rng(self._seed())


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
