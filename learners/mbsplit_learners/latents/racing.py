"""Racing starts: a few steps for all, more only for the leaders."""

import math
from collections.abc import Iterable
from itertools import combinations

import numpy as np

from mbsplit_learners.data.dependence import independence_p
from mbsplit_learners.latents.edits import without
from mbsplit_learners.latents.fitting import NORMAL, ROUGH, alternate, fit, search_near, shows_trigger
from mbsplit_learners.latents.refining import settle
from mbsplit_learners.latents.triggers import DEPENDENT_BELOW
from mbsplit_learners.latents.workspace import Draft, Workspace

MAX_DOUBT = 25.0
_ROUNDS = ((3, 0.05), (2, 0.02))  # how many starts go on, and how far behind they may be, in nits a row


def race(space: Workspace, starts: Iterable[Draft | None], latent: int, spot: list[int], bar: float) -> Draft | None:
    """The best that the starts for `latent` lead to, unless all are hopelessly longer than `bar`."""
    field = [fit(space, start, ROUGH) for start in starts if start is not None]
    for places, margin in _ROUNDS:
        limit = bar + max(margin * space.problem.cases, 50)
        field = [alternate(space, draft, spot, 1, ROUGH) for draft in field]
        field = [draft for draft in field if draft.length < limit and not is_useless(space, draft, latent)]
        field = sorted(field, key=lambda draft: draft.length)[:places]
    field = [settle(space, fit(space, draft, NORMAL), latent, spot) for draft in field]
    return shortest(draft for draft in field if not is_useless(space, draft, latent))


def shortest(drafts: Iterable[Draft | None]) -> Draft | None:
    fitted = (draft for draft in drafts if draft is not None and draft.length < math.inf)
    return min(fitted, key=lambda draft: draft.length, default=None)


def is_useless(space: Workspace, draft: Draft, latent: int) -> bool:
    """A leaf, anything with one child and, without a trigger, a root with two (Zhang 2021, §7.2)."""
    if space.declared_states(latent) is not None:
        return False
    children = len(draft.children(latent))
    return children < 2 or (children == 2 and not draft.tom.degrees[latent] and not shows_trigger(draft, latent))


def doubt(space: Workspace, draft: Draft, latent: int) -> float:
    """How many nits a latent of an installed, drawn draft must save to be believed.

    A latent can shorten the message merely by sharing parameters among tables. A hidden cause does more: it leaves
    a pair of its children dependent, given its parents and theirs, and it is not just a coarser copy of a third
    child that accounts for every such pair.
    """
    if space.declared_states(latent) is not None or shows_trigger(draft, latent):
        return 0.0
    children, parents_of = draft.children(latent), draft.tom.parents_of
    pairs = [(a, b) for a, b in combinations(children, 2) if a not in parents_of(b) and b not in parents_of(a)]

    def is_dependent(pair: tuple[int, int], *also: int) -> bool:
        given = {*parents_of(latent), *parents_of(pair[0]), *parents_of(pair[1]), *also} - {latent}
        return independence_p(space.scorer.counter, np.array([*sorted(given), *pair])) < DEPENDENT_BELOW

    if not any(map(is_dependent, pairs)):
        return MAX_DOUBT
    for third in children if len(children) > 2 else ():
        finer = space.rows.arities[third] > draft.hidden[latent].states
        if finer and not any(is_dependent(pair, third) for pair in pairs if third not in pair):
            return MAX_DOUBT
    return 0.0


def best_without(space: Workspace, draft: Draft, latent: int) -> Draft | None:
    """The best rival to a latent in focus: its children joined afresh, or one of them in its place."""
    spot, rivals = draft.neighbours([latent]), []
    for heir in [None, *draft.children(latent)[:2]]:
        if (rival := without(space, draft, latent, heir)) is not None and fit(space, rival, ROUGH).length < math.inf:
            rivals.append(alternate(space, fit(space, search_near(space, rival, spot, len(spot))), spot, 1))
    return shortest(rivals)
