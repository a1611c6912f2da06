"""What the pipeline does about missing cells, between its stages."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from mbsplit_learners.data.rows import Rows
from mbsplit_learners.em.filling import first_filling
from mbsplit_learners.limits import MISSING
from mbsplit_learners.parameters import refill
from mbsplit_learners.tasks import ArcSearch

if TYPE_CHECKING:
    from mbsplit.learning.pipeline import Pipeline

_FILLINGS, _FILLINGS_PER_SHARE = 5, 30  # a round of EM recovers only the seen share of a dependence
_EFFORT = 0.1


class Gaps:
    def __init__(self, rows: Rows) -> None:
        self.rows, self.share = rows, float((rows.codes == MISSING).mean())
        self.incomplete = rows if self.share else None

    def first_rows(self, rng: Callable[[], np.random.Generator]) -> Rows:
        return first_filling(self.rows, rng()) if self.share else self.rows

    def fill(self, pipeline: "Pipeline") -> None:
        """Stochastic EM on a quick observed network, so that the later stages see sound draws."""
        found = pipeline.found
        for _ in range(min(math.ceil(self.share * _FILLINGS_PER_SHARE), _FILLINGS)):
            task = ArcSearch(pipeline.cutter().whole(), pipeline.seed(), _EFFORT, 0.5, pipeline.pool())
            found.model = pipeline.stages.run("missing cells", pipeline.problem, [task])[0] or found.model
            self.refill(pipeline)

    def refill(self, pipeline: "Pipeline") -> None:
        """After each stage that changes the network."""
        if self.share and pipeline.stages.finished:
            pipeline.problem = refill(pipeline.problem, self.rows, pipeline.found.model, pipeline.rng())
            pipeline.found.model = pipeline.scored(pipeline.found.model)

    def conclude(self, pipeline: "Pipeline") -> None:
        """Once the search is over."""

    def weigh(self, pipeline: "Pipeline") -> None:
        """Once the posterior has been sampled."""
