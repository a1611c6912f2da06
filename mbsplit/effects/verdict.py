"""One statement from the answers of the probable networks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from mbsplit.effects.answers import Answer, Effect, Interval
from mbsplit.effects.filling import FILLINGS
from mbsplit.effects.question import amounts
from mbsplit.effects.study import Study
from mbsplit.effects.wording import listed, rests_on

_MOST_UNANSWERED = 0.1
_MOST_UNMATCHED = 0.5
_ALIKE = 0.125
"""Two answers by one method are told as one if they differ by this share of the interval: half a standard error."""
_SURELY_REVERSED = 0.9
"""Below this, the estimate is that of the networks in which the treatment can act, since the question supposes so."""


def verdict(study: Study, answers: Sequence[Answer], ordered: bool, notes: Sequence[str]) -> Effect:
    """`ordered` is whether the knowledge, or a graph that was not learned, puts the treatment before the outcome."""
    question, told = study.question, _merged(answers)
    treatment, outcome = question.treatment.name, question.outcome.name
    leading = next(
        (each for each in told if each.method != "outcome first" or each.probability > _SURELY_REVERSED), told[0]
    )
    spans = [study.bounds(each) if _is_guess(each) else each for each in answers]
    slope = None
    if leading.slope:
        step = float(np.diff(amounts(question.treatment, np.array(question.values)))[0])
        slopes = [each.slope for each in answers if each.slope]
        slopes += [Interval(0, *sorted([each.low / step, each.high / step])) for each in spans if each not in answers]
        slope = Interval(leading.slope.estimate, *_ends(slopes))

    doubts = list(_doubts(told, leading, treatment))
    assumptions = [rests_on(leading, treatment, outcome)]
    if not ordered and not doubts and not leading.low <= 0 <= leading.high:
        assumptions.append(
            f"It also rests on the treatment coming first. If {treatment} does come before {outcome}, say so in tiers."
        )
    return Effect(
        leading.estimate,
        *_ends(spans),
        treatment=treatment,
        outcome=outcome,
        values=question.labels,
        state=None if question.state is None else question.outcome.states[question.state],
        given=question.given,
        slope=slope,
        settled=not doubts,
        answers=tuple(told),
        notes=(*doubts, *assumptions, *(_gaps(study, leading) if leading.cases else ()), *notes),
    )


def _merged(answers: Sequence[Answer]) -> list[Answer]:
    told: list[Answer] = []
    for answer in answers:
        for place, other in enumerate(told):
            near = abs(answer.estimate - other.estimate) <= _ALIKE * (other.high - other.low)
            if near and answer.method == other.method:
                told[place] = replace(other, probability=min(other.probability + answer.probability, 1.0))
                break
        else:
            told.append(answer)
    return sorted(told, key=lambda answer: -round(answer.probability, 9))


def _is_guess(answer: Answer) -> bool:
    """Whether the rows hold no comparison that would bear the answer out, so that its own interval means nothing."""
    return answer.method == "association" or bool(answer.overlap and (answer.overlap.unmatched or 0) > _MOST_UNMATCHED)


def _ends(intervals: Sequence[Interval]) -> tuple[float, float]:
    return min(each.low for each in intervals), max(each.high for each in intervals)


def _doubts(answers: Sequence[Answer], leading: Answer, treatment: str) -> Iterator[str]:
    """The reasons to call the question unsettled."""
    if not all(
        each.low <= leading.estimate <= each.high or leading.low <= each.estimate <= leading.high for each in answers
    ):
        why = "The probable networks disagree"
        if leading.method == "outcome first":
            why = "The networks put the outcome first, but a table often gets a direction wrong"
        yield (
            f"{why}, so the interval takes in every answer. Tiers that say what comes before {treatment} may settle it."
        )
    if (unanswered := 1 - sum(answer.probability for answer in answers)) > _MOST_UNANSWERED:
        yield f"Networks with a probability of {unanswered:.2f} in all call for yet other adjustments."
    if confounded := [answer for answer in answers if answer.method == "association"]:
        culprits = listed(sorted({name for answer in confounded for name in answer.latents})) or "the subgroup"
        yield (
            f"No adjustment removes the bias from {culprits}, and there is no front door, strong instrument or "
            "pair of indicators. So the interval takes in every effect that the rows allow."
        )
    if leading.overlap and leading.overlap.poor:
        yield f"What was adjusted for all but decides {treatment} in many cases, so the estimate extrapolates."


def _gaps(study: Study, answer: Answer) -> Iterator[str]:
    if names := study.incomplete(*answer.adjusted, *answer.through):
        yield f"The missing cells of {listed(names)} were filled {FILLINGS} times, and the interval allows for it."
    if names := study.incomplete(study.question.treatment.name, study.question.outcome.name):
        yield f"Cases that lack {' or '.join(names)} are taken to be like others with the same adjusted values."
