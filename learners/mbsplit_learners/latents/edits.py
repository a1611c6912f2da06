"""Changes to a draft that single arc moves would not reach. Each gives an unfitted copy, or None if forbidden."""

from collections.abc import Iterable, Mapping

import numpy as np

from mbsplit_learners.compiled.arrays import Floats
from mbsplit_learners.em.beliefs import Belief
from mbsplit_learners.latents.workspace import Draft, Hidden, Workspace
from mbsplit_learners.limits import MAX_PARENTS
from mbsplit_learners.model import Trigger


def rewired(space: Workspace, draft: Draft, families: Mapping[int, Iterable[int]]) -> Draft | None:
    """With new parents for some children. Context keeps its own."""
    edited = draft.copy()
    for child, parents in families.items():
        chosen = space.permitted(tuple(sorted(set(parents) - {child})), child)
        if len(chosen) > MAX_PARENTS:
            return None
        if not space.frozen[child]:
            edited.tom.set_parents(child, chosen)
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
    if edited is None or space.frozen[latent] or edited.neighbours([latent]):  # an arc of its own must stay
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
    edited = Draft(draft.tom, dict(draft.hidden), tuple(sorted({*draft.focus, latent})), forms=draft.forms)
    edited.redefine(latent, Hidden(belief, trigger))
    return rewired(space, edited, families)


def with_q(draft: Draft, latent: int, q: Floats) -> Draft:
    """With a latent's states redefined, as classes."""
    edited, hidden = draft.copy(), draft.hidden[latent]
    q = np.ascontiguousarray(q / q.sum(1, keepdims=True))
    edited.redefine(latent, Hidden(Belief(hidden.belief.pattern_of, q), hidden.trigger))
    return edited
