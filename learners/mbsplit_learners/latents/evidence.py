"""What makes a latent real: its children are dependent, given all their observed causes.

A latent can also shorten the message as a curve, a mixture, a shared function of its parents or a copy of a column.
None of those is a hidden cause, so each is looked for here.
"""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np

from mbsplit_learners.compiled.arrays import Floats, summed_by
from mbsplit_learners.data.rows import distinct
from mbsplit_learners.latents.fitting import NORMAL, focus_families, shows_trigger, start_em
from mbsplit_learners.latents.triggers import DEPENDENT_BELOW
from mbsplit_learners.latents.workspace import Draft, Workspace
from mbsplit_learners.local.bases import TRAIT_GRID

_UNPROVEN = 25.0  # nits that a latent must save if no pair of its children is dependent by a test of its own
_LEAST_SHARED = 5.0  # nits that the children must tell of each other: chance alone seldom gives this much
_LEAST_HIDDEN = {True: 0.15, False: 0.03}  # of a trait's variance, or of classes' entropy, that no one family explains


def is_real(space: Workspace, draft: Draft, latent: int, saving: float) -> bool:
    """For a latent that saves so many nits against the best network without it."""
    if saving <= 0 or space.declared_states(latent) is not None or shows_trigger(draft, latent):
        return saving > 0
    draft = draft.copy()
    space.complete(draft)
    draft.focus = (latent,)
    if saving < _UNPROVEN and not _has_dependent_pair(space, draft, latent):
        return False
    if _follows_experiments(space, draft, latent):
        return False
    shared, hidden, gains = sharing(space, draft, latent)
    if shared < _LEAST_SHARED or hidden < _LEAST_HIDDEN[bool(draft.hidden[latent].trait)]:
        return False
    # A mixture can take the place of one arc, but not of the dependence among three children.
    if sum(gain > _UNPROVEN for gain in gains) >= 3 or saving == math.inf:
        return True
    return saving > sum(private_gain(space, draft, latent, child) for child in draft.children(latent))


class Sharing(NamedTuple):
    saved: float
    """The nits that the children save by sharing the latent, against a private copy for each."""
    hidden: float
    """The least share of its uncertainty that is left by its parents together with any one child."""
    gains: list[float]
    """What each child gains from the others."""


def sharing(space: Workspace, draft: Draft, latent: int) -> Sharing:
    """For the one latent in focus."""
    group = start_em(space, draft, focus_families(draft))
    if group is None or group.run(NORMAL) == math.inf:
        return Sharing(0.0, 0.0, [])
    weights, logs = group.family_logs()
    prior = logs.pop(latent)
    prior = prior - _posterior(prior)[0]
    everything, trait, left, gains = prior + sum(logs.values()), draft.hidden[latent].trait, [], []
    shared = together = _posterior(everything)[0]
    for child, own in logs.items():
        alone, q = _posterior(prior + own)
        shared = shared - alone
        gains.append(float(((together - alone - _posterior(everything - own)[0]) * weights).sum()))
        left += [_uncertainty(q, weights, trait)] if child < space.observed else []
    overall = _uncertainty(np.einsum("sp,p->s", np.exp(prior), weights / weights.sum())[:, None], np.ones(1), trait)
    return Sharing(float((shared * weights).sum()), min(left, default=overall) / max(overall, 1e-9), gains)


def _posterior(logs: Floats) -> tuple[Floats, Floats]:
    """From [state, pattern]: the log of each pattern's sum, and each state's share."""
    highest = logs.max(0)
    chances = np.exp(logs - highest)
    sums = chances.sum(0)
    return np.log(sums) + highest, chances / sums


def _uncertainty(q: Floats, weights: Floats, trait: int) -> float:
    """The mean variance of a trait, or the mean entropy of classes."""
    if trait:
        each = np.einsum("sp,s->p", q, TRAIT_GRID**2) - np.einsum("sp,s->p", q, TRAIT_GRID) ** 2
    else:
        each = -(q * np.log(q + 1e-300)).sum(0)
    return float((each * weights).sum() / weights.sum())


def private_gain(space: Workspace, draft: Draft, latent: int, child: int) -> float:
    """What a copy of the latent would save if `child` had it to itself, as a mixture or a curve of its other causes."""
    models, own = space.models, {*draft.tom.parents_of(child)} - {latent}
    causes = own | {*draft.tom.parents_of(latent)}
    if child >= space.observed or (len(causes) < 2 and not any(map(models.is_number, [*causes, child]))):
        return 0.0  # a small table can do all that the copy could
    arc = space.problem.arc_cost(-1, -1)
    without = min(models.cost((*sorted(parents), child)) + arc * len(parents) for parents in (own, causes))
    bar = without - arc * (len(own) + 1 + draft.tom.degrees[latent])
    group = start_em(space, draft, [draft.family(latent), draft.family(child)])
    return 0.0 if group is None else max(bar - group.run(NORMAL, bar), 0.0)


def _has_dependent_pair(space: Workspace, draft: Draft, latent: int) -> bool:
    """Given the latent's parents and their own; and not only because the latent is a coarser copy of a third child."""
    children, parents_of = draft.children(latent), draft.tom.parents_of
    pairs = [(a, b) for a, b in combinations(children, 2) if a not in parents_of(b) and b not in parents_of(a)]

    def is_dependent(pair: tuple[int, int], *also: int) -> bool:
        given = {*parents_of(latent), *parents_of(pair[0]), *parents_of(pair[1]), *also} - {latent}
        return space.models.independence_p(*sorted(given), *pair) < DEPENDENT_BELOW

    finer = [third for third in children if len(children) > 2 and space.arities[third] > draft.hidden[latent].states]
    return any(map(is_dependent, pairs)) and all(
        any(is_dependent(pair, third) for pair in pairs if third not in pair) for third in finer
    )


def _follows_experiments(space: Workspace, draft: Draft, latent: int) -> bool:
    """Whether a latent's draws differ between the experiments, given its parents.

    A hidden cause is left alone by an experiment on other variables. One that is not stands for the experiment itself.
    """
    regimes = space.models.regimes
    if not regimes.any():
        return False
    contexts = np.zeros(len(regimes), np.uint64)
    for parent in draft.tom.parents_of(latent):
        contexts = contexts * np.uint64(1_000_003) + space.codes[parent]
    contexts, states = distinct(contexts)[0].astype(np.int64), draft.hidden[latent].states
    cells, length, freedom = contexts * (regimes.max() + 1) + regimes, 0.0, 0
    for sign, groups in ((1, distinct(cells.astype(np.uint64))[0].astype(np.int64)), (-1, contexts)):
        counts = summed_by(groups * states + space.codes[latent], space.weights, (groups.max() + 1) * states).reshape(
            -1, states
        )
        length += sign * (counts * np.log((counts + 1e-12) / (counts.sum(1, keepdims=True) + 1e-9))).sum()
        freedom += sign * int(((counts > 0).sum(1) - 1).clip(0).sum())
    return bool(length > _UNPROVEN + freedom)
