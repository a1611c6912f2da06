"""What the pipeline does about missing cells, between its stages.

The search takes drawn cells as data, so whatever shaped the draws finds itself confirmed. Therefore only two things may
shape them: arcs that the seen cells support, and latents that have won on the seen cells or on draws made without them.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from mbsplit_learners.data.rows import Rows
from mbsplit_learners.em.filling import first_filling, lacks_little, one_case_each
from mbsplit_learners.limits import MISSING
from mbsplit_learners.local.bases import CATEGORY
from mbsplit_learners.missing.drawing import Filling, drawn_under
from mbsplit_learners.missing.nominating import Nominating
from mbsplit_learners.missing.patterns import Pattern
from mbsplit_learners.missing.trials import win_on_seen_cells, with_nominee
from mbsplit_learners.missing.worth import discounted, typical_worth
from mbsplit_learners.model import Model
from mbsplit_learners.parameters import Parameters, fit_all, parameterize
from mbsplit_learners.priors import Arc
from mbsplit_learners.problem import Problem, Region
from mbsplit_learners.stopping import Stopped, stopping_when
from mbsplit_learners.tasks import ArcSearch, Scoring
from mbsplit_merge.combining import obeys_order

if TYPE_CHECKING:
    from mbsplit.learning.pipeline import Pipeline

_STAGE = "missing cells"
_ROUNDS = 4
_EFFORT = 0.1
_STEPS_IF_DECIDED = 3  # of EM, where the complete rows that the first fit rests on are not a fair sample
_CORE = 36  # variables for which one task nominates latents
_WORTH_TRYING = 0.6  # with more of a family's rows complete, the draws hide no latent


class Gaps:
    def __init__(self, rows: Rows) -> None:
        self.incomplete = rows if (rows.codes == MISSING).any() else None
        self._rows = rows if self.incomplete is None else one_case_each(rows)
        self._lacks_little = self.incomplete is None or lacks_little(rows)
        self._has_drawn = self._latents_are_sketches = False
        self._pattern: Pattern | None = None

    def first_rows(self, rng: Callable[[], np.random.Generator]) -> Rows:
        return self._rows if self.incomplete is None else first_filling(self._rows, rng())

    def fill(self, pipeline: "Pipeline") -> None:
        """Find a quick network, so that the later stages see sound draws."""
        if self.incomplete is None:
            return
        self._latents_are_sketches = True
        with _until_stopped(pipeline):
            if self._lacks_little:
                tables = replace(pipeline.problem.score, every_kind=False)  # which are quick, and serve for a few draws
                model = _search_draws(pipeline, replace(pipeline.problem, score=tables), [])
                self._adopt(pipeline, *self._filling(pipeline, model).redrawn(model.parents))
            else:
                self._search_seen_cells(pipeline)
                pipeline.screen()
                self._try_latents(pipeline)

    def refill(self, pipeline: "Pipeline") -> None:
        """After each stage that changes the network. Only latents call for new draws, and not those that are new from
        the partitions, as no later stage has yet weighed them.
        """
        model, are_sketches = pipeline.found.model, self._latents_are_sketches
        self._latents_are_sketches = False
        is_due = not self._has_drawn or (model.latents and not are_sketches and not self._lacks_little)
        if self.incomplete is not None and is_due:
            with _until_stopped(pipeline):
                check = (filling := self._filling(pipeline, model)).check()
                check.prune()
                self._adopt(pipeline, *filling.redrawn(check.families()))

    def conclude(self, pipeline: "Pipeline") -> None:
        """Once the search is over, drop the arcs that only the draws support."""
        if self.incomplete is None:
            return
        with _until_stopped(pipeline):
            pipeline.found.unseen_pairs = self._pattern_of(pipeline).unseen_pairs()
            if not self._lacks_little:
                check = (filling := self._filling(pipeline, pipeline.found.model)).check()
                check.prune()
                if check.families() != pipeline.found.model.parents:
                    self._adopt(pipeline, pipeline.problem, filling.with_arcs(check.families()))

    def weigh(self, pipeline: "Pipeline") -> None:
        """Once the posterior has been sampled, make no link surer than the seen cells do. A stop leaves none."""
        if not self._lacks_little:
            found = pipeline.found
            chances, found.arc_probabilities = found.arc_probabilities, {}
            with _until_stopped(pipeline):
                found.arc_probabilities = self._filling(pipeline, found.model).check().capped(chances)

    def parameters(self, pipeline: "Pipeline") -> Parameters:
        """The final local models, whose EM a stop cuts short."""
        stages, model = pipeline.stages, pipeline.found.model
        with stopping_when(stages.stop):
            parameters = parameterize(pipeline.problem, self.incomplete, model, pipeline.rng(), not stages.finished)
        stages.finished &= self.incomplete is None or not stages.stop()
        return parameters

    def _search_seen_cells(self, pipeline: "Pipeline") -> None:
        """In turn, the seen cells say which links there are, and a search on the draws finds their directions."""
        pattern, barred = self._pattern_of(pipeline), list[Arc]()
        for done in range(_ROUNDS):
            model = before = pipeline.found.model
            if done:
                model = _search_draws(pipeline, discounted(pipeline.problem, typical_worth(pattern, before)), barred)
            check = (filling := self._filling(pipeline, model)).check()
            if done:
                check.prune()
            else:
                check.plant()
            check.extend(barred)
            check.swap(barred)
            check.prune()
            doubted = check.doubted()
            barred += [arc for pair in doubted for arc in (pair, pair[::-1])]
            for arc in doubted if done == _ROUNDS - 1 else ():
                check.remove(*arc)
            self._adopt(pipeline, *filling.redrawn(check.families()))
            if done and not doubted and _links(before) == _links(pipeline.found.model):
                break
        for _ in range(_STEPS_IF_DECIDED if pattern.deciders else 0):
            self._step_of_em(pipeline, pipeline.found.model)

    def _try_latents(self, pipeline: "Pipeline") -> None:
        """Draws from a network without a latent hide it, so latents that nearly win are tried on the seen cells."""
        options, problem, pattern = pipeline.options, pipeline.problem, self._pattern_of(pipeline)
        model = rival = pipeline.found.model
        worth = typical_worth(pattern, model)
        if not options.latents or options.posits or options.merge == "hard" or model.latents or worth > _WORTH_TRYING:
            return
        cutter, everyone = pipeline.cutter(), list(model.parents)
        cores = cutter.cores(everyone, _CORE, pipeline.rng()) if len(everyone) > 3 * _CORE else [everyone]
        tasks = [Nominating(cutter.region(core), pipeline.seed(), tuple(core)) for core in cores]
        found, touched = pipeline.stages.run(_STAGE, discounted(problem, worth), tasks), set[int]()
        for nominee in (nominee for nominees in found for nominee in nominees or ()):
            if touched & nominee.parents.keys() or not obeys_order(
                with_nominee(model, nominee).parents, problem.priors
            ):
                continue
            if (fitted := win_on_seen_cells(problem, pattern, rival, nominee, pipeline.rng())) is not None:
                model = with_nominee(model, replace(nominee, fitted=fitted))
                touched |= nominee.parents.keys() - nominee.latents.keys()
        if model.latents:
            self._step_of_em(pipeline, model)

    def _step_of_em(self, pipeline: "Pipeline", model: Model) -> None:
        problem = pipeline.problem
        self._adopt(pipeline, *drawn_under(problem, self._rows, model, fit_all(problem, model), pipeline.rng()))

    def _pattern_of(self, pipeline: "Pipeline") -> Pattern:
        if self._pattern is None:
            self._pattern = Pattern(self._rows, [basis.sort != CATEGORY for basis in pipeline.problem.bases])
        return self._pattern

    def _filling(self, pipeline: "Pipeline", model: Model) -> Filling:
        if not pipeline.stages.finished:
            raise Stopped
        return Filling(pipeline.problem, self._pattern_of(pipeline), model, pipeline.rng())

    def _adopt(self, pipeline: "Pipeline", problem: Problem, model: Model) -> None:
        """Both or, after a stop, neither."""
        task = Scoring(Region(model, np.zeros((0, 2), np.int64)), pipeline.seed())
        pipeline.found.model, pipeline.problem, self._has_drawn = task.run(problem), problem, True


def _search_draws(pipeline: "Pipeline", problem: Problem, barred: list[Arc]) -> Model:
    """With the `barred` arcs forbidden, the search finds any directions that do without them."""
    model = pipeline.found.model
    dropped = {arc for arc in barred if not model.fitted.keys() & {*arc}}
    kept = {child: tuple(p for p in chosen if (p, child) not in dropped) for child, chosen in model.parents.items()}
    region = replace(pipeline.cutter().whole(dict.fromkeys(sorted(dropped), False)), model=replace(model, parents=kept))
    task = ArcSearch(region, pipeline.seed(), _EFFORT, 0.5, pipeline.pool())
    return pipeline.stages.run(_STAGE, problem, [task])[0] or model


def _links(model: Model) -> set[frozenset[int]]:
    return {*map(frozenset, model.arcs())}


@contextmanager
def _until_stopped(pipeline: "Pipeline") -> Iterator[None]:
    """Work outside the tasks heeds a time limit or Ctrl-C as they do."""
    try:
        with stopping_when(pipeline.stages.stop):
            yield
    except Stopped:
        pipeline.stages.finished = False
