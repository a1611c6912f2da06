"""Fresh starts for a latent that is already there."""

from collections.abc import Iterator
from itertools import islice, pairwise

import numpy as np

from mbsplit_learners.latents.edits import clustered, joined, rewired, with_latent, with_q, without
from mbsplit_learners.latents.fitting import search_near
from mbsplit_learners.latents.projections import projections
from mbsplit_learners.latents.refining import masses
from mbsplit_learners.latents.starts import MAX_START_STATES
from mbsplit_learners.latents.workspace import Draft, Workspace
from mbsplit_learners.limits import MAX_LATENT_STATES


def more_states(space: Workspace, draft: Draft, latent: int) -> Iterator[Draft | None]:
    """Arcs among a latent's children suggest that it has too few states: absorb their source, or split a state."""
    children, parents_of, hidden = draft.children(latent), draft.tom.parents_of, draft.hidden[latent]
    if hidden.states == MAX_LATENT_STATES:
        return
    room = min(hidden.states + max(hidden.states // 2, 2), MAX_LATENT_STATES)
    fans = {child: sum(child in parents_of(other) for other in children) for child in children}
    for sibling in sorted(children, key=lambda child: -fans[child])[:2]:
        if fans[sibling]:
            families = {child: {*parents_of(child)} - {sibling} for child in children}
            belief = joined(space, draft, [latent, sibling], room)
            yield with_latent(space, draft, latent, belief, families, hidden.trigger)
    q, _, totals = masses(space, draft, latent)
    for state in np.argsort(-totals, kind="stable")[:2]:
        share = q[:, state] * space.rng.random(len(q))
        split = np.column_stack([q, share])
        split[:, state] -= share
        yield with_q(draft, latent, split)


def regroupings(space: Workspace, draft: Draft, latent: int) -> Iterator[Draft]:
    """Each projection is searched around before EM runs, as EM under the old arcs would undo it."""
    spot = draft.neighbours([latent])
    space.install(draft)
    for belief in islice(projections(space, draft, latent), 3):
        start = draft.copy()
        start.hidden[latent] = start.hidden[latent]._replace(belief=belief)
        start.focus, start.joint = (latent,), belief
        start = search_near(space, start, spot, 2 * len(spot))
        start.focus = draft.focus
        yield start


def reseedings(space: Workspace, draft: Draft, latent: int) -> Iterator[Draft | None]:
    """The same arcs, with the states seeded anew and none of the children feeding another."""
    children = draft.children(latent)
    families = {child: {*draft.tom.parents_of(child)} - {*children} for child in children}
    signs = [child for child in children if child < space.observed]
    for extra in (0, 0, 2) if signs else ():
        states = space.declared_states(latent) or min(draft.hidden[latent].states + extra, MAX_LATENT_STATES)
        yield with_latent(space, draft, latent, clustered(space, signs, states), families)


def as_root(space: Workspace, draft: Draft, latent: int) -> Draft | None:
    """With the chain that leads to a latent turned round, if that leaves the equivalence class as it is."""
    chain = [latent]
    while len(parents := draft.tom.parents_of(chain[-1])) == 1:
        chain += parents
    if parents or len(chain) == 1 or space.rules.frozen[chain].any() or draft.hidden.keys() & chain[1:]:
        return None
    return rewired(space, draft, {latent: set()} | {cause: {effect} for effect, cause in pairwise(chain)})


def fusions(space: Workspace, draft: Draft, latent: int, other: int) -> Iterator[Draft | None]:
    """One latent in place of two, starting from their combinations or from either."""
    parents_of, both = draft.tom.parents_of, {latent, other}
    children = {*draft.children(latent), *draft.children(other)} - both
    families = {child: {*parents_of(child)} - both | {latent} for child in children}
    families[latent] = {*parents_of(latent), *parents_of(other)} - both - children
    if (rest := without(space, draft, other)) is not None:
        combined = joined(space, draft, [latent, other], MAX_START_STATES)
        for belief in (combined, draft.hidden[latent].belief, draft.hidden[other].belief):
            yield with_latent(space, rest, latent, belief, families, draft.hidden[latent].trigger)
