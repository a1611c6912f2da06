"""Fresh starts for a latent that is already there."""

from collections.abc import Iterator
from itertools import islice, pairwise

import numpy as np

from mbsplit_learners.latents.edits import rewired, with_latent, with_q, without
from mbsplit_learners.latents.fitting import search_near
from mbsplit_learners.latents.projections import projections
from mbsplit_learners.latents.refining import masses
from mbsplit_learners.latents.seeds import clustered, graded, joined
from mbsplit_learners.latents.starts import MAX_START_STATES
from mbsplit_learners.latents.workspace import Draft, Hidden, Workspace
from mbsplit_learners.limits import MAX_LATENT_STATES
from mbsplit_learners.local.bases import CURVED, STRAIGHT

_ALIKE = 0.8  # the correlation above which questionnaires' authors doubt that two scales differ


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


def other_sort(space: Workspace, draft: Draft, latent: int) -> Iterator[Draft | None]:
    """Under the same arcs, a trait in place of classes; or in place of a trait, another sort or a few classes."""
    signs = [child for child in draft.children(latent) if child < space.observed]
    if len(signs) < 2 or not space.problem.score.every_kind:
        return
    hidden = draft.hidden[latent]
    if not hidden.trait:
        yield with_latent(space, draft, latent, graded(space, signs), {}, hidden.trigger)
        if any(map(space.models.is_number, signs)):
            yield with_latent(space, draft, latent, graded(space, signs, CURVED), {}, hidden.trigger)
        return
    yield with_latent(
        space, draft, latent, hidden.belief._replace(trait=STRAIGHT + CURVED - hidden.trait), {}, hidden.trigger
    )
    if hidden.trait == CURVED:
        yield with_latent(space, draft, latent, graded(space, signs), {}, hidden.trigger)
    if not draft.tom.degrees[latent] and any(map(space.models.is_number, signs)):
        space.install(draft)
        free = with_latent(space, draft, latent, hidden.belief._replace(trait=STRAIGHT), {}, hidden.trigger)
        if free is not None and (table := space.models.table_form((latent,))) is not None:
            free.forms[latent] = (latent,), table  # for a trait that is not bell-shaped
            yield free
    q, _, totals = masses(space, draft, latent)
    for states in (2, 3):
        classes = ((totals.cumsum() - totals / 2) / totals.sum() * states).astype(np.int64).clip(max=states - 1)
        yield with_q(draft, latent, np.einsum("ps,sc->pc", q, np.eye(states)[classes]) + 0.02)
    yield with_latent(space, draft, latent, clustered(space, signs, 4), {}, hidden.trigger)


def as_common_cause(space: Workspace, draft: Draft, latent: int) -> Iterator[Draft | None]:
    """A trait as the parent of all its observed neighbours, with no arc among them, unless it is that already."""
    members = {member for member in draft.neighbours([latent]) if member < space.observed}
    families = {member: {*draft.tom.parents_of(member)} - members | {latent} for member in members}
    families[latent] = {*draft.tom.parents_of(latent)} - members
    if len(members) >= 3 and any(parents != {*draft.tom.parents_of(child)} for child, parents in families.items()):
        yield with_latent(
            space, draft, latent, graded(space, sorted(members), draft.hidden[latent].trait or STRAIGHT), families
        )


def regroupings(space: Workspace, draft: Draft, latent: int) -> Iterator[Draft]:
    """Each projection is searched around before EM runs, as EM under the old arcs would undo it."""
    spot = draft.neighbours([latent])
    space.complete(draft)
    for belief in islice(projections(space, draft, latent), 3):
        start = draft.copy()
        start.redefine(latent, Hidden(belief, draft.hidden[latent].trigger))
        start.focus = (latent,)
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
    if parents or len(chain) == 1 or space.frozen[chain].any() or draft.hidden.keys() & chain[1:]:
        return None
    return rewired(space, draft, {latent: set()} | {cause: {effect} for effect, cause in pairwise(chain)})


def may_be_one(space: Workspace, draft: Draft, latent: int, other: int) -> bool:
    """Of a completed draft. Two traits are costly to fuse, so they must be much alike or share most children."""
    ours, theirs = {*draft.children(latent)}, {*draft.children(other)}
    if not (draft.hidden[latent].trait and draft.hidden[other].trait) or 2 * len(ours & theirs) > min(
        len(ours), len(theirs)
    ):
        return True
    first, second = (draft.hidden[each].column for each in (latent, other))
    spreads = np.cov(np.array([first, second]), aweights=space.weights)
    return bool(spreads[0, 1] ** 2 > _ALIKE**2 * spreads[0, 0] * spreads[1, 1])


def fusions(space: Workspace, draft: Draft, latent: int, other: int) -> Iterator[Draft | None]:
    """One latent in place of two, starting from their combinations or from either."""
    parents_of, both = draft.tom.parents_of, {latent, other}
    children = {*draft.children(latent), *draft.children(other)} - both
    families = {child: {*parents_of(child)} - both | {latent} for child in children}
    families[latent] = {*parents_of(latent), *parents_of(other)} - both - children
    if (rest := without(space, draft, other)) is not None:
        beliefs = [draft.hidden[latent].belief, draft.hidden[other].belief]
        if not any(belief.trait for belief in beliefs):
            beliefs.insert(0, joined(space, draft, [latent, other], MAX_START_STATES))
        for belief in beliefs:
            yield with_latent(space, rest, latent, belief, families, draft.hidden[latent].trigger)
