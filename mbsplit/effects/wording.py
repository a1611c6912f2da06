"""An effect in words."""

import math
from collections.abc import Iterable, Iterator, Mapping

from mbsplit.effects.answers import Answer, Effect, Interval, Method, Overlap

_MOST_NAMES = 15

_HOW: dict[Method, str] = {
    "adjustment": "by adjustment",
    "experiment": "from the rows in which the treatment was set by experiment",
    "front door": "by the front door through {through}, since {latents} confounds",
    "instrument": "with {through} as an instrument, since {latents} confounds",
    "indicators": "with {through} as indicators of {latents}, which confounds",
    "association": "as an association only, since {latents} confounds",
    "outcome first": "as the outcome comes before the treatment",
}
_RESTS_ON: dict[Method, str] = {
    "adjustment": "there being no common cause of {treatment} and {outcome} that the table and the network both lack",
    "experiment": "the experiment having chosen the values of {treatment} at random",
    "front door": "{treatment} acting on {outcome} only through {through}, which {latents} does not touch, and on "
    "effects that follow straight lines",
    "instrument": "{through} reaching {outcome} only through {treatment}, and on an effect that is the same for "
    "everyone; if it is not, the figure is that for the cases whose treatment the instrument moves",
    "indicators": "{latents} being the only hidden common cause, on {through} measuring it with independent errors, "
    "and on effects that follow straight lines",
    "association": "{latents} having no influence beyond what was adjusted for, which the network denies",
    "outcome first": "the direction of the arcs from {outcome} to {treatment}",
}


def rests_on(answer: Answer, treatment: str, outcome: str) -> str:
    """The assumption that the rows cannot check."""
    assumption = _RESTS_ON[answer.method].format(treatment=treatment, outcome=outcome, **_names(answer))
    return f"The estimate rests on {assumption}."


def describe(effect: Effect) -> Iterator[str]:
    measure = f"the mean of {effect.outcome}"
    if effect.state is not None:
        measure = f"the probability that {effect.outcome} is {effect.state}"
    among = " and ".join(f"{name} is {value}" for name, value in effect.given.items())
    first, second = effect.values
    yield f"Setting {effect.treatment} to {second} and not {first} changes {measure}{among and f', where {among},'} by"
    yield f"  {_figures(effect)}{'' if effect.settled else '  NOT SETTLED'}"
    if effect.slope:
        yield f"  {_figures(effect.slope)} for each unit of {effect.treatment}"
    for answer in effect.answers:
        how = _HOW[answer.method].format(**_names(answer))
        how += f", on {answer.cases:,} cases" if answer.cases else ""
        if len(effect.answers) > 1:
            yield f"With probability {answer.probability:.2f}: {_figures(answer)}, {how}"
        else:
            yield f"Found {how}"
        yield from (f"  {line}" for line in _details(answer, effect.values))
    yield from (f"Note: {note}" for note in effect.notes)


def listed(names: Iterable[str]) -> str:
    every = list(names)
    return ", ".join(every[:_MOST_NAMES]) + (
        f" and {len(every) - _MOST_NAMES} more" if len(every) > _MOST_NAMES else ""
    )


def _names(answer: Answer) -> dict[str, str]:
    latents = f"the latent {' with '.join(answer.latents)}" if answer.latents else "the choice of subgroup"
    return {"through": listed(answer.through), "latents": latents}


def _details(answer: Answer, values: tuple[str, str]) -> Iterator[str]:
    if answer.means:
        digits = _digits(answer)
        yield ", ".join(f"{mean:.{digits}f} at {value}" for mean, value in zip(answer.means, values, strict=True))
    if not answer.adjusted and answer.method == "adjustment":
        yield "adjusted for nothing, as the network shows no confounder"
    yield from _by_reason("adjusted for", answer.adjusted)
    yield from _by_reason("not adjusted for", answer.left_out)
    if answer.overlap:
        yield f"overlap is {'poor' if answer.overlap.poor else 'good'}: {_overlap(answer.overlap)}"


def _by_reason(verb: str, reasons: Mapping[str, str]) -> Iterator[str]:
    for reason in sorted(set(reasons.values())):
        yield f"{verb} {listed(name for name in reasons if reasons[name] == reason)} ({reason})"


def _overlap(overlap: Overlap) -> str:
    if not overlap.cases or not overlap.effective_cases:
        return f"{overlap.unexplained:.0%} of the treatment's variance is left after adjusting"
    groups = "groups of {:,} and {:,} are worth {:,.0f} and {:,.0f} once weighted"
    return f"{groups.format(*overlap.cases, *overlap.effective_cases)}; {overlap.unmatched:.0%} of cases are unmatched"


def _figures(found: Interval) -> str:
    if found.low == found.high:
        return f"{found.estimate:g}"
    estimate, low, high = (f"{each:+,.{_digits(found)}f}" for each in (found.estimate, found.low, found.high))
    return f"{estimate} (95% interval {low} to {high})"


def _digits(found: Interval) -> int:
    """Enough decimals to give the interval's width to three figures."""
    width = found.high - found.low
    return min(max(2 - math.floor(math.log10(width)), 0), 12) if width > 0 else 3
