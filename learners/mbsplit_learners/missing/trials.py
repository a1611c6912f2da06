"""A latent against the network without it, by the message length of the seen cells, with EM inside both."""

from dataclasses import replace

import numpy as np

from mbsplit_learners.local.fitted import Fitted
from mbsplit_learners.missing.patterns import Pattern
from mbsplit_learners.model import Model
from mbsplit_learners.parameters import by_em, fit_all
from mbsplit_learners.problem import Problem

_STEPS = 8
_CLEARLY = 3.0  # nits, as both lengths carry some noise from the draws


def with_nominee(model: Model, nominee: Model) -> Model:
    """The nominee's latent, which is numbered −1, takes the next number."""
    latent = max(model.parents) + 1

    def named(variable: int) -> int:
        return latent if variable < 0 else variable

    parents = {named(child): tuple(map(named, chosen)) for child, chosen in nominee.parents.items()}
    fitted = {named(child): each for child, each in nominee.fitted.items()}
    return Model(model.parents | parents, model.latents | {latent: nominee.latents[-1]}, model.fitted | fitted)


def win_on_seen_cells(
    problem: Problem, pattern: Pattern, rival: Model, nominee: Model, rng: np.random.Generator
) -> dict[int, Fitted] | None:
    """The nominee's fitted models if it wins, and otherwise None. `rival` has no latent.

    Only the families that differ, and their members, take part. None may be a number, whose sums are not exact.
    """
    changed = sorted(nominee.parents.keys() - {-1})
    members = {each for model in (rival, nominee) for child in changed for each in (child, *model.parents[child])}
    members = members - {-1} | {*nominee.parents[-1]}
    if members & problem.scales.keys():
        return None
    without = Model({child: tuple(p for p in rival.parents[child] if p in members) for child in sorted(members)})
    with_latent = replace(nominee, parents=without.parents | nominee.parents)
    bar, trial = (
        by_em(problem, pattern.rows, model, fit_all(problem, model), rng, _STEPS) for model in (without, with_latent)
    )
    return {child: trial.fitted[child] for child in nominee.fitted} if trial.length < bar.length - _CLEARLY else None
