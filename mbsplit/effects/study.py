"""Carrying out the plans on the rows."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import LinAlgWarning
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from mbsplit.effects import detours
from mbsplit.effects.adjusting import adjust
from mbsplit.effects.answers import Answer, Interval
from mbsplit.effects.cases import Cases, Mask, gather, untouched_rows
from mbsplit.effects.estimates import Estimate
from mbsplit.effects.filling import fillings
from mbsplit.effects.plans import Plan, Route
from mbsplit.effects.question import Question, is_quantity
from mbsplit.methods.regressors import cells
from mbsplit.model.table import Table
from mbsplit.running.stages import Progress

COVERED = 0.95
"""Answers are worked out, the most probable first, until they hold this much of the probability."""

_MOST_ANSWERS = 8


@dataclass(frozen=True, eq=False)
class Study:
    """A question and the rows that are to answer it."""

    table: Table
    question: Question
    seed: int
    dimensions: Mapping[str, int]
    """For each latent, how many numbers it takes to say all of its influence. One, if it is not listed."""
    experiment: Mask | None = None
    learned: bool = False
    """Whether the network came from a table, and not from the user."""

    def answers(self, plans: Sequence[Plan], progress: Progress | None) -> list[Answer]:
        held = np.cumsum([plan.probability for plan in plans])
        count = min(int(np.searchsorted(held, COVERED - 1e-9)) + 1, _MOST_ANSWERS)
        # A zero that rests on directions alone is always set beside the likeliest alternative.
        plans = plans[: max(count, 2) if plans[0].routes[0].method == "outcome first" else count]
        answers = []
        # One thread is fastest at these sizes. A model that has not converged is judged by its predictions like any.
        with threadpool_limits(1), warnings.catch_warnings():
            for category in ConvergenceWarning, LinAlgWarning:
                warnings.simplefilter("ignore", category)
            for plan in plans:
                answers.append(self._answer(plan))
                if progress:
                    progress("effect", len(answers), len(plans))
        return answers

    def _answer(self, plan: Plan) -> Answer:
        """By the first route that the rows can bear. The last one always gives a figure."""
        probability = min(plan.probability, 1.0)
        if plan.routes[0].method == "outcome first":
            slope = Interval(0.0, 0.0, 0.0) if is_quantity(self.question.treatment) else None
            return Answer(0.0, 0.0, 0.0, probability=probability, method="outcome first", slope=slope)
        for route in plan.routes:
            through = tuple(sorted(name for side in route.through for name in side))
            rows = self.experiment
            if rows is None:
                # Setting the treatment frees it from its causes, which only an adjustment can take in its stride.
                harmless = plan.harmless - set(through) if through else plan.harmless | {self.question.treatment.name}
                rows = untouched_rows(self.table, self.question, harmless)
            varying = [name for name in (*route.adjusted, *through) if _varies(cells(self.table, name)[rows])]
            if not set(varying).issuperset(through):
                continue
            cases = gather(self.table, self.question, rows, varying, self.seed)
            names = [name for name in route.adjusted if name in varying]
            found = [self._estimate(each, names, route, plan) for each in fillings(cases, self.question, self.seed)]
            if all(found):
                break
        estimate = Estimate.pooled([each for each in found if each])
        contrast = estimate.contrast.interval()
        limit = np.inf if self.question.state is None else 1.0
        return Answer(
            *np.clip([contrast.estimate, contrast.low, contrast.high], -limit, limit).tolist(),
            probability=probability,
            method=route.method,
            cases=int(cases.copies[cases.usable].sum()),
            slope=estimate.slope.interval() if estimate.slope else None,
            means=estimate.means,
            adjusted={name: plan.reasons[name] for name in names},
            left_out={name: reason for name, reason in plan.left_out.items() if name not in through},
            through=through,
            latents=plan.latents,
            overlap=estimate.overlap,
        )

    def _estimate(self, cases: Cases, names: Sequence[str], route: Route, plan: Plan) -> Estimate | None:
        match route.method:
            case "front door":
                return detours.by_front_door(cases.only_usable(), self.question, names, *route.through)
            case "instrument":
                return detours.by_instrument(cases.only_usable(), self.question, names, route.through[0], self.learned)
            case "indicators":
                dimensions = range(len(plan.latents), sum(self.dimensions.get(name, 1) for name in plan.latents) + 1)
                return detours.by_indicators(cases.only_usable(), self.question, names, route.through, dimensions)
        return adjust(cases, self.question, names)

    def bounds(self, answer: Answer) -> Interval:
        """All that the effect could be under any confounding, if outcomes stay in the range seen (Manski, 1990)."""
        question = self.question
        cases = gather(self.table, question, question.inside, (), self.seed)
        ends = np.nanmin(cases.outcomes), np.nanmax(cases.outcomes)
        first, second = (cases.usable & (cases.values[question.treatment.name] == value) for value in question.values)
        bounds = []
        for side, (least, most) in (-1, ends), (1, ends[::-1]):
            extreme = np.where(second, cases.outcomes, least) - np.where(first, cases.outcomes, most)
            bounds.append(cases.mean(extreme) + side * 1.96 * float(np.sqrt(cases.variance(extreme))))
        return Interval(answer.estimate, min(bounds[0], answer.low), max(bounds[1], answer.high))

    def incomplete(self, *names: str) -> list[str]:
        """Those of the variables that have missing cells in the subgroup."""
        return [name for name in names if np.isnan(cells(self.table, name)[self.question.inside]).any()]


def _varies(values: np.ndarray) -> bool:
    return len(np.unique(values[~np.isnan(values)])) > 1
