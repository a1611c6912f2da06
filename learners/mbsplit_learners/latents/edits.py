"""Changes to a draft that single arc moves would not reach. Each gives an unfitted copy, or None if forbidden."""

from collections.abc import Iterable, Mapping

import numpy as np

from mbsplit_learners.compiled.arrays import Floats
from mbsplit_learners.data.rows import distinct
from mbsplit_learners.em.beliefs import Belief
from mbsplit_learners.latents.workspace import Draft, Hidden, Workspace
from mbsplit_learners.limits import MAX_PARENTS
from mbsplit_learners.model import Trigger

_BLUR = 0.1


def rewired(space: Workspace, draft: Draft, families: Mapping[int, Iterable[int]]) -> Draft | None:
    """With new parents for some children. Context keeps its own."""
    edited = draft.copy()
    for child, parents in families.items():
        chosen = tuple(sorted(set(parents) - {child}))
        if len(chosen) > MAX_PARENTS:
            return None
        if not space.rules.frozen[child]:
            edited.tom.set_parents(child, space.permitted(chosen, child))
    space.close_loopholes(edited)
    return edited if space.arrange(edited) else None


def without(space: Workspace, draft: Draft, latent: int, heir: int | None = None) -> Draft | None:
    """With a latent removed. A child named as `heir` takes over its arcs."""
    parents_of = draft.tom.parents_of
    families = {child: {*parents_of(child)} - {latent} for child in draft.children(latent)}
    if heir is not None:
        families = {child: parents | {heir} for child, parents in families.items()}
        families[heir] = families[heir] - families.keys() | {*parents_of(latent)}
    edited = rewired(space, draft, families | {latent: set()})
    if edited is None or space.rules.frozen[latent] or edited.neighbours([latent]):  # an arc of its own must stay
        return None
    del edited.hidden[latent]
    edited.focus, edited.joint = tuple(other for other in draft.focus if other != latent), None
    return edited


def with_latent(
    space: Workspace,
    draft: Draft,
    latent: int,
    belief: Belief,
    families: Mapping[int, Iterable[int]],
    trigger: Trigger | None = None,
) -> Draft | None:
    """With a latent put in a slot, or in place of the one there, and brought into focus."""
    focus = tuple(sorted({*draft.focus, latent}))
    return rewired(space, Draft(draft.tom, draft.hidden | {latent: Hidden(belief, trigger)}, focus), families)


def with_q(draft: Draft, latent: int, q: Floats) -> Draft:
    """With a latent's states redefined."""
    edited, hidden = draft.copy(), draft.hidden[latent]
    q = np.ascontiguousarray(q / q.sum(1, keepdims=True))
    edited.hidden[latent], edited.joint = Hidden(Belief(hidden.belief.pattern_of, q), hidden.trigger), None
    return edited


def clustered(space: Workspace, variables: list[int], states: int) -> Belief:
    """A belief with a state round each of some rows that are far apart on `variables` (k-means++ seeding)."""
    columns = space.rows.codes[variables]
    pattern_of, examples = distinct(space.scorer.keys[variables] @ columns)
    patterns, weights = columns[:, examples], np.bincount(pattern_of, space.rows.weights)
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
    combination = np.zeros(len(space.rows.weights), np.int64)
    for variable in variables:
        drawn = draft.hidden[variable].column if variable in draft.hidden else None
        combination = combination * 256 + (space.rows.codes[variable] if drawn is None else drawn)
    pattern_of, _ = distinct(combination.view(np.uint64))
    weights = np.bincount(pattern_of, space.rows.weights)
    commonest = np.argsort(-weights, kind="stable")[:states]
    q = np.zeros((len(weights), max(len(commonest), 2)))
    q[:, : len(commonest)] = _BLUR * weights[commonest] / weights.sum()
    q[commonest, np.arange(len(commonest))] += 1 - _BLUR
    return Belief(pattern_of, q / q.sum(1, keepdims=True))
