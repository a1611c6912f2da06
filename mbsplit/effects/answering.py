"""Carrying out the plans, and making one statement of their answers."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import LinAlgWarning
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from mbsplit.effects import detours
from mbsplit.effects.adjusting import adjust
from mbsplit.effects.answers import Answer, Effect, Interval
from mbsplit.effects.cases import Cases, Mask, gather, untouched_rows
from mbsplit.effects.estimates import Estimate
from mbsplit.effects.filling import FILLINGS, fillings
from mbsplit.effects.plans import Plan, Route
from mbsplit.effects.question import Question, amounts, is_quantity
from mbsplit.effects.wording import listed, rests_on
from mbsplit.methods.regressors import cells
from mbsplit.model.table import Table
from mbsplit.running.stages import Progress

COVERED = 0.95
"""Answers are worked out, the most probable first, until they hold this much of the probability."""

_MOST_ANSWERS = 8
_MOST_UNANSWERED = 0.1


@dataclass(frozen=True, eq=False)
class Study:
    """A question and the rows that are to answer it."""

    table: Table
    question: Question
    seed: int
    dimensions: Mapping[str, int]
    """For each latent, how many numbers it takes to say all of its influence. One, if it is not listed."""
    experiment: Mask | None = None

    def effect(self, plans: Sequence[Plan], notes: Sequence[str], progress: Progress | None) -> Effect:
        held = np.cumsum([plan.probability for plan in plans])
        plans = plans[: min(int(np.searchsorted(held, COVERED - 1e-9)) + 1, _MOST_ANSWERS)]
        answers = []
        # One thread is fastest at these sizes. A model that has not converged is judged by its predictions like any.
        with threadpool_limits(1), warnings.catch_warnings():
            for category in ConvergenceWarning, LinAlgWarning:
                warnings.simplefilter("ignore", category)
            for plan in plans:
                answers.append(self._answer(plan))
                if progress:
                    progress("effect", len(answers), len(plans))

        question, first = self.question, answers[0]
        spans = [self._bounds(each) if each.method == "association" else each for each in answers]
        doubts = list(self._doubts(answers))
        assumptions = [rests_on(first, question.treatment.name, question.outcome.name)]
        if not plans[0].ordered and not first.low <= 0 <= first.high:
            assumptions.append(
                f"The network has no path from {question.treatment.name} to {question.outcome.name}, so the estimate "
                "also rests on the treatment coming first. Tiers can say that it does."
            )
        return Effect(
            *_spanning(spans),
            treatment=question.treatment.name,
            outcome=question.outcome.name,
            values=question.labels,
            state=None if question.state is None else question.outcome.states[question.state],
            given=question.given,
            slope=self._slope(answers, spans),
            settled=not doubts,
            answers=tuple(answers),
            notes=(*doubts, *assumptions, *self._gaps(first), *notes),
        )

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
                harmless = [*route.adjusted, *([] if route.through else [self.question.treatment.name])]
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
                return detours.by_instrument(cases.only_usable(), self.question, names, *route.through)
            case "indicators":
                dimensions = range(len(plan.latents), sum(self.dimensions.get(name, 1) for name in plan.latents) + 1)
                return detours.by_indicators(cases.only_usable(), self.question, names, route.through, dimensions)
        return adjust(cases, self.question, names)

    def _bounds(self, answer: Answer) -> Interval:
        """All that the effect could be under any confounding, if outcomes stay in the range seen (Manski, 1990)."""
        question = self.question
        cases = gather(
            self.table,
            question,
            untouched_rows(self.table, question, answer.adjusted.keys() | {question.treatment.name}),
            (),
            self.seed,
        )
        ends = np.nanmin(cases.outcomes), np.nanmax(cases.outcomes)
        first, second = (cases.usable & (cases.values[question.treatment.name] == value) for value in question.values)
        bounds = []
        for side, (least, most) in (-1, ends), (1, ends[::-1]):
            extreme = np.where(second, cases.outcomes, least) - np.where(first, cases.outcomes, most)
            bounds.append(cases.mean(extreme) + side * 1.96 * float(np.sqrt(cases.variance(extreme))))
        return Interval(answer.estimate, min(bounds[0], answer.low), max(bounds[1], answer.high))

    def _slope(self, answers: Sequence[Answer], spans: Sequence[Interval]) -> Interval | None:
        slopes = []
        for answer, span in zip(answers, spans, strict=True):
            if answer.slope is None:
                return None
            slopes.append(answer.slope)
            if span is not answer:
                step = float(np.diff(amounts(self.question.treatment, np.array(self.question.values)))[0])
                slopes.append(Interval(answer.slope.estimate, *sorted([span.low / step, span.high / step])))
        return Interval(*_spanning(slopes))

    def _doubts(self, answers: Sequence[Answer]) -> Iterator[str]:
        """The reasons to call the question unsettled."""
        first, treatment = answers[0], self.question.treatment.name
        if not all(a.low <= first.estimate <= a.high or first.low <= a.estimate <= first.high for a in answers):
            yield (
                "The probable networks disagree, so the interval takes in all of their answers. "
                f"Tiers that say what comes before {treatment} may settle it."
            )
        if (unanswered := 1 - sum(answer.probability for answer in answers)) > _MOST_UNANSWERED:
            yield f"Networks with a probability of {unanswered:.2f} in all call for yet other adjustments."
        if confounded := [answer for answer in answers if answer.method == "association"]:
            culprits = listed(sorted({name for answer in confounded for name in answer.latents})) or "the subgroup"
            yield (
                f"No adjustment removes the bias from {culprits}, and there is no front door, strong instrument or "
                "pair of indicators. So the interval takes in every effect that the rows allow."
            )
        if first.overlap and first.overlap.poor:
            yield f"What was adjusted for all but decides {treatment} in many cases, so the estimate extrapolates."

    def _gaps(self, answer: Answer) -> Iterator[str]:
        def incomplete(*names: str) -> list[str]:
            return [name for name in names if np.isnan(cells(self.table, name)[self.question.inside]).any()]

        if answer.cases and (names := incomplete(*answer.adjusted, *answer.through)):
            yield f"The missing cells of {listed(names)} were filled {FILLINGS} times, and the interval allows for it."
        if answer.cases and (names := incomplete(self.question.treatment.name, self.question.outcome.name)):
            yield f"Cases that lack {' or '.join(names)} are taken to be like others with the same adjusted values."


def _varies(values: np.ndarray) -> bool:
    return len(np.unique(values[~np.isnan(values)])) > 1


def _spanning(intervals: Sequence[Interval]) -> tuple[float, float, float]:
    """The first one's estimate, and the ends of them all."""
    return intervals[0].estimate, min(each.low for each in intervals), max(each.high for each in intervals)
