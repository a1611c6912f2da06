"""Racing starts: a few steps for all, more only for the leaders."""

import math
from collections.abc import Iterable, Iterator

from mbsplit_learners.latents.edits import without
from mbsplit_learners.latents.fitting import NORMAL, ROUGH, alternate, fit, search_near, shows_trigger
from mbsplit_learners.latents.refining import settle
from mbsplit_learners.latents.workspace import Draft, Workspace

_ROUNDS = ((3, 0.05), (2, 0.02))  # how many starts go on, and how far behind they may be, in nits a row
_ROUND_WORK = 6000  # for each row: about ten starts among tables, and two or three among numbers


def race(space: Workspace, starts: Iterable[Draft | None], latent: int, spot: list[int], bar: float) -> Draft | None:
    """The best that the starts for `latent` lead to, unless all are hopelessly longer than `bar`."""
    field = [fit(space, start, ROUGH) for start in starts if start is not None]
    for places, margin in _ROUNDS:
        limit = bar + max(margin * space.problem.cases * (3 if space.problem.scales else 1), 50)
        field = [alternate(space, draft, spot, 1, ROUGH) for draft in _affordable(space, field, 2)]
        field = [draft for draft in field if draft.length < limit and not is_useless(space, draft, latent)]
        field = sorted(field, key=lambda draft: draft.length)[:places]
    field = [settle(space, fit(space, draft, NORMAL), latent, spot) for draft in _affordable(space, field, 1)]
    return shortest(draft for draft in field if not is_useless(space, draft, latent))


def _affordable(space: Workspace, field: list[Draft], least: int) -> Iterator[Draft]:
    """The leaders first, and beyond `least` of them only while the work on them has been light."""
    limit = space.models.work + _ROUND_WORK * space.rows_to_read
    for place, draft in enumerate(sorted(field, key=lambda draft: draft.length)):
        if place < least or space.models.work < limit:
            yield draft


def shortest(drafts: Iterable[Draft | None]) -> Draft | None:
    fitted = (draft for draft in drafts if draft is not None and draft.length < math.inf)
    return min(fitted, key=lambda draft: draft.length, default=None)


def is_useless(space: Workspace, draft: Draft, latent: int) -> bool:
    """A leaf, anything with one child and, without a trigger, a root with two (Zhang 2021, §7.2)."""
    if space.declared_states(latent) is not None:
        return False
    children = len(draft.children(latent))
    return children < 2 or (children == 2 and not draft.tom.degrees[latent] and not shows_trigger(draft, latent))


def best_without(space: Workspace, draft: Draft, latent: int) -> Draft | None:
    """The best rival to a latent in focus: its children joined afresh, or one of them in its place."""
    spot, rivals = draft.neighbours([latent]), []
    for heir in [None, *draft.children(latent)[: 1 if draft.hidden[latent].trait else 2]]:
        if (rival := without(space, draft, latent, heir)) is not None and fit(space, rival, ROUGH).length < math.inf:
            rivals.append(alternate(space, fit(space, search_near(space, rival, spot, len(spot))), spot, 1))
    return shortest(rivals)
