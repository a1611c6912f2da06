"""One latent from one start with a fixed number of states, as in the thesis's experiments (Zhang 2021, §5.2)."""

from collections.abc import Iterator

import numpy as np

from mbsplit_learners.latents.edits import with_q
from mbsplit_learners.latents.emcamml import LatentSearch
from mbsplit_learners.latents.fitting import FINE, NORMAL, alternate, fit
from mbsplit_learners.latents.racing import is_useless, shortest
from mbsplit_learners.latents.refining import polish
from mbsplit_learners.latents.starts import from_trigger, posited
from mbsplit_learners.latents.triggers import triggers_at
from mbsplit_learners.latents.workspace import Draft, Workspace

_ROUNDS = 30


def posit_latent(search: LatentSearch, start: str, states: int, sem: bool) -> None:
    """Friedman's SEM, which scores by BIC, keeps the latent so long as it has a child.

    EM-CaMML starts from a trigger instead if it detects one, goes on with EM inside the search (§5.1.2), and keeps
    the latent if it beats the observed model.
    """
    space, latent = search.space, search.space.size - 1
    observed = fit(space, search.draft.copy())
    triggered = [] if sem else list(_trigger_starts(space, observed, latent))
    starts = triggered or [posited(space, start, states, observed, latent)]
    fitted = (_fitted(space, draft, latent, states) for draft in starts if draft is not None)
    if (draft := shortest(fitted)) is None:
        return
    if not sem and draft.children(latent):
        draft = polish(space, draft, latent)
    if draft.children(latent) if sem else draft.length < observed.length and not is_useless(space, draft, latent):
        space.complete(draft)
        search.draft, search.savings[latent] = draft, observed.length - draft.length


def _trigger_starts(space: Workspace, draft: Draft, latent: int) -> Iterator[Draft | None]:
    for x, y in zip(*(side.tolist() for side in draft.tom.arcs()), strict=True):
        if max(x, y) < space.observed:
            parents = {*draft.tom.parents_of(x), *draft.tom.parents_of(y)}
            near = [other for other in draft.neighbours([x, y]) if other < space.observed]
            for trigger in triggers_at(space.models, x, y, parents, near):
                yield from from_trigger(space, trigger, draft, latent)


def _fitted(space: Workspace, draft: Draft, latent: int, states: int) -> Draft:
    """A start with too many states loses the last; one with too few shares some out unevenly."""
    q = draft.hidden[latent].belief.q
    if q.shape[1] != states:
        shares = space.rng.uniform(0.5, 1, (len(q), states))
        draft = with_q(draft, latent, q[:, np.arange(states) % q.shape[1]] * shares)
    return alternate(space, fit(space, fit(space, draft, NORMAL), FINE), list(range(space.observed)), _ROUNDS, FINE)
