"""First beliefs about a latent, from which EM starts."""

import numpy as np

from mbsplit_learners.compiled.arrays import Floats
from mbsplit_learners.data.rows import distinct
from mbsplit_learners.em.beliefs import Belief
from mbsplit_learners.latents.workspace import Draft, Workspace
from mbsplit_learners.local.bases import STRAIGHT, TRAIT_GRID

AS_TRAIT = 0
"""In place of a number of states."""
_BLUR = 0.1  # the share of a row that is left to the other states, so that EM can still move it
_RELIABILITY = 0.7  # of a first guess at a trait: about that of four ordinary items
_LEVELS = 12  # to a standard deviation, at which such a guess is rounded
_POWER_STEPS = 8


def seeded(space: Workspace, variables: list[int], states: int) -> Belief:
    return graded(space, variables) if states == AS_TRAIT else clustered(space, variables, states)


def graded(space: Workspace, variables: list[int], trait: int = STRAIGHT, squares: bool = False) -> Belief:
    """A belief about a trait, centred on the first principal component of some observed variables or their squares."""
    columns, shares = (
        np.concatenate([space.models.features(variable, squares) for variable in variables]),
        space.weights / space.problem.cases,
    )
    columns -= np.einsum("fr,r->f", columns, shares)[:, None]
    columns /= np.sqrt(np.einsum("fr,fr,r->f", columns, columns, shares))[:, None] + 1e-9
    scores = columns[space.rng.integers(len(columns))] + columns[space.rng.integers(len(columns))] / 2
    for _ in range(_POWER_STEPS):
        scores = np.einsum("f,fr->r", np.einsum("fr,r->f", columns, scores * shares), columns)
        scores /= np.sqrt(np.einsum("r,r,r->", scores, scores, shares)) + 1e-9
    levels = np.arange(-4 * _LEVELS, 4 * _LEVELS + 1) / _LEVELS
    q = np.exp(-((TRAIT_GRID - levels[:, None] * _RELIABILITY**0.5) ** 2) / (2 - 2 * _RELIABILITY))
    return Belief(np.rint((scores.clip(-4, 4) + 4) * _LEVELS).astype(np.uint32), q / q.sum(1, keepdims=True), trait)


def clustered(space: Workspace, variables: list[int], states: int) -> Belief:
    """A belief with a state round each of some rows that are far apart on `variables` (k-means++ seeding)."""
    columns = space.codes[variables]
    pattern_of, examples = distinct(space.models.keys[variables] @ columns)
    patterns, weights = columns[:, examples], np.bincount(pattern_of, space.weights)
    distances: list[Floats] = []
    chances = weights
    while len(distances) < states and chances.any():
        cumulative = chances.cumsum()
        centre = np.searchsorted(cumulative, space.rng.random() * cumulative[-1], "right")
        distances.append((patterns != patterns[:, centre, None]).sum(0))
        chances = weights * np.min(distances, axis=0) ** 2
    distances += distances[:1] * (2 - len(distances))
    q = 0.2 ** (distances - np.min(distances, axis=0)).T.copy()
    return Belief(pattern_of, q / q.sum(1, keepdims=True))


def joined(space: Workspace, draft: Draft, variables: list[int], states: int) -> Belief:
    """A belief with a state for each of the commonest combinations of the variables' values or drawn values."""
    combination = np.zeros(len(space.weights), np.int64)
    for variable in variables:
        drawn = draft.hidden[variable].column if variable in draft.hidden else None
        combination = combination * 256 + (space.codes[variable] if drawn is None else drawn)
    pattern_of, _ = distinct(combination.view(np.uint64))
    weights = np.bincount(pattern_of, space.weights)
    commonest = np.argsort(-weights, kind="stable")[:states]
    q = np.zeros((len(weights), max(len(commonest), 2)))
    q[:, : len(commonest)] = _BLUR * weights[commonest] / weights.sum()
    q[commonest, np.arange(len(commonest))] += 1 - _BLUR
    return Belief(pattern_of, q / q.sum(1, keepdims=True))
