"""Arc probabilities and ranked classes for one region, by sampling around its best model."""

import math
from dataclasses import dataclass

import numpy as np

from mbsplit_learners.latents.arcs import spouses
from mbsplit_learners.latents.edits import rewired
from mbsplit_learners.latents.fitting import FINE, NORMAL, fit
from mbsplit_learners.latents.workspace import Draft, Workspace, crossed
from mbsplit_learners.posterior.classes import RankedClass, rank_classes
from mbsplit_learners.posterior.sampler import Samples, sample, sample_weights
from mbsplit_learners.priors import Arc
from mbsplit_learners.stopping import check_stop

SMALL = 10
"""Up to this many variables the chain runs hot, as CaMML's does, and considers every pair."""
HOT = 1.8
_CHAINS = 4  # each under another draw of the latents
_SAMPLES_PER_CHAIN = 250  # which fix a probability to about 0.02
_STEPS_PER_CANDIDATE = 300  # so that every arc is proposed about once between two samples
_MIN_STEPS = 50_000  # a few milliseconds, which a small network may as well have
_CHAIN_WORK, _MOST_ROWS = 100_000, 20_000  # for each row: half a second on 5,000, which chains among tables never reach
_CERTAIN = 100.0  # nits that an arc is worth on the draws, which overstate it by far less than that
NEGLIGIBLE = 0.005
"""A less probable arc is not reported."""


@dataclass(frozen=True)
class Posterior:
    arcs: dict[Arc, float]
    rankings: list[list[RankedClass]]


def sample_posterior(space: Workspace, best: Draft, groups: list[list[int]], effort: float) -> Posterior:
    """In slots. Each pair is reported if its lower end is in one of `groups`, whose classes are ranked apart."""
    everyone = np.arange(len(space.variables))
    pairs = crossed(everyone, everyone)
    temperature = HOT if len(everyone) <= SMALL else 1.0
    if len(everyone) > SMALL:
        pairs = np.concatenate([spouses(best), space.useful(best, pairs)], axis=1)
    walk = space.walk(best, pairs)
    steps = max(_STEPS_PER_CANDIDATE * len(walk.candidates.items), _MIN_STEPS) * effort
    chains, budget = [], _CHAIN_WORK * min(space.rows_to_read, _MOST_ROWS) * effort
    for chain in range(_CHAINS):
        check_stop()
        draft = _redrawn(space, best) if chain else best.copy()
        space.complete(draft)
        spacing = math.ceil(steps / _SAMPLES_PER_CHAIN)
        chains.append(sample(walk._replace(tom=draft.tom), _SAMPLES_PER_CHAIN, spacing, temperature, budget))
    weights = np.concatenate([sample_weights(chain.lengths, temperature) for chain in chains]) / _CHAINS
    samples = Samples(*map(np.concatenate, zip(*chains, strict=True)))
    rankings = [rank_classes(space.fitter, walk.candidates, samples, weights, group) for group in groups]

    owned = {slot for group in groups for slot in group}
    children = np.repeat(np.arange(space.size), np.diff(walk.candidates.starts)).tolist()
    chances = np.einsum("s,se->e", weights, samples.arcs).tolist()
    support = _support(space, best, owned)
    arcs = {
        (parent, child): min(chance, 1.0) * support.get(frozenset((parent, child)), 1.0)
        for parent, child, chance in zip(walk.candidates.items.tolist(), children, chances, strict=True)
        if min(parent, child) in owned and chance >= NEGLIGIBLE
    }
    return Posterior(arcs, rankings)


def _redrawn(space: Workspace, best: Draft) -> Draft:
    """With each latent drawn afresh, given the others' columns."""
    draft = best.copy()
    for latent in best.hidden:
        draft.focus = (latent,)
        space.draw(fit(space, draft, NORMAL._replace(smoothed_steps=0, cycles=0)))
    return draft


def _support(space: Workspace, best: Draft, owned: set[int]) -> dict[frozenset[int], float]:
    """A drawn latent agrees with the arcs that it was drawn under, which makes a chain too sure of them.

    So each arc in a latent's families is also removed with EM inside, and scaled by its odds in that test.
    """
    space.complete(best)
    support, limit = {}, space.models.work + _CHAINS * _CHAIN_WORK * min(space.rows_to_read, _MOST_ROWS)
    doubtful = {
        (parent, child)
        for child in {*best.hidden, *best.tom.joined_to(best.hidden, upwards=False)}
        for parent in best.tom.parents_of(child)
        if not space.frozen[child] and _worth(space, best, parent, child) < _CERTAIN
    }
    for latent in best.hidden:
        base = best.copy()
        base.focus = (latent,)
        for child in [latent, *best.children(latent)]:
            for parent in (parents := best.tom.parents_of(child)):
                if min(parent, child) in owned and (parent, child) in doubtful and space.models.work < limit:
                    base = base if base.joint is not None else fit(space, base, FINE)
                    trial = rewired(space, base, {child: {*parents} - {parent}})
                    if trial is not None and trial.tom.degrees[child] < len(parents):
                        evidence = fit(space, trial, NORMAL, base.length + 10).length - base.length
                        support[frozenset((parent, child))] = (1 + math.tanh(evidence / 2)) / 2
    return support


def _worth(space: Workspace, draft: Draft, parent: int, child: int) -> float:
    return (
        space.models.cost(tuple(member for member in draft.family(child) if member != parent)) - draft.tom.costs[child]
    )
