"""How to start a new latent. Soft counts lock in the structure that made them, hence many starts.

Those of Zhang 2021, §5.2.1 are here as "all", "causes" and "random". A start that breaks a rule is None.
"""

from collections.abc import Iterable, Iterator
from itertools import combinations, compress

import numpy as np

from mbsplit_learners.data.dependence import independence_p
from mbsplit_learners.latents.edits import clustered, joined, with_latent
from mbsplit_learners.latents.spots import adjacency
from mbsplit_learners.latents.triggers import INDEPENDENT_ABOVE
from mbsplit_learners.latents.workspace import Draft, Workspace
from mbsplit_learners.model import Trigger

MAX_START_STATES = 12


def starts(space: Workspace, spot: list[int], draft: Draft, latent: int) -> Iterator[Draft | None]:
    """Drafts with a new latent over `spot`. A spot with no loop seldom hides one, and gets only two."""
    widest, near = int(space.rows.arities[spot].max()), adjacency(draft)
    few, many = min(widest, MAX_START_STATES), min(max(widest + 2, len(spot)), MAX_START_STATES)

    def start(states: int, causes: Iterable[int] = (), helpers: Iterable[int] = ()) -> Draft | None:
        return parent_of(space, draft, {*spot}, {*causes}, {each: near[each] for each in helpers}, latent, states)

    yield start(few)
    degrees = {member: len(near[member] & {*spot}) for member in spot}
    if sum(degrees.values()) < 2 * len(spot):
        yield behind(space, draft, max(spot, key=degrees.__getitem__), latent)
        return
    if len(spot) > 4:
        yield start(many)
    if apart := independent_members(space, spot):
        yield start(few, apart)
        yield start(few, apart, apart)
    fans = {member: (len({*draft.children(member)} & {*spot}), len(near[member])) for member in spot}
    for member in sorted(spot, key=fans.__getitem__, reverse=True)[:2]:
        if fans[member][0]:
            yield behind(space, draft, member, latent)
            yield start(few, (), [member])
    roles = space.rng.integers(4, size=len(spot))
    yield start(few, compress(spot, roles == 0), compress(spot, roles == 1))


def bridges(space: Workspace, x: int, y: int, draft: Draft, latent: int) -> Iterator[Draft | None]:
    """A latent in place of the arc x → y: what x is a noisy copy of, given one parent that x keeps."""
    into_x, into_y = {*draft.tom.parents_of(x)}, {*draft.tom.parents_of(y)} - {x}
    for kept in sorted(into_x):
        families = {latent: into_x - {kept}, x: {latent, kept}, y: into_y - into_x | {latent}}
        yield with_latent(space, draft, latent, joined(space, draft, [x], MAX_START_STATES), families)


def posited(space: Workspace, start: str, states: int, draft: Draft, latent: int) -> Draft | None:
    """One of the thesis's three starts, over all the observed variables."""
    everyone, causes = list(range(space.observed)), []
    if start == "causes":
        causes = independent_members(space, everyone)
    elif start == "random":
        causes = space.rng.permutation(everyone)[: space.rng.integers(min(space.observed - 1, 4))].tolist()
    return parent_of(space, draft, {*everyone}, {*causes[: space.observed - 2]}, {}, latent, states)


def mediators(
    space: Workspace, causes: list[int], effects: list[int], draft: Draft, latent: int
) -> Iterator[Draft | None]:
    """Drafts with a new latent between `causes` and `effects`."""
    families = {child: {*draft.tom.parents_of(child)} - {*causes, *effects} | {latent} for child in effects}
    for states in sorted({2, min(int(space.rows.arities[effects].max()), MAX_START_STATES)}):
        yield with_latent(space, draft, latent, clustered(space, effects, states), families | {latent: {*causes}})


def parent_of(
    space: Workspace,
    draft: Draft,
    spot: set[int],
    causes: set[int],
    helpers: dict[int, set[int]],
    latent: int,
    states: int,
) -> Draft | None:
    """The latent in place of the arcs within the spot, as a child of `causes` and a parent of the rest.

    Each of `helpers` stays a parent of the members listed with it.
    """
    effects = spot - causes
    families = {cause: {*draft.tom.parents_of(cause)} - effects for cause in causes}
    for member in effects:
        helping = {helper for helper, helped in helpers.items() if member in helped and member not in helpers}
        families[member] = {*draft.tom.parents_of(member)} - spot | helping | {latent}
    if len(signs := sorted(effects - helpers.keys())) < 2:
        return None
    families[latent] = causes - helpers.keys()
    return with_latent(space, draft, latent, clustered(space, signs, states), families)


def behind(space: Workspace, draft: Draft, proxy: int, latent: int) -> Draft | None:
    """The latent as what `proxy` is a noisy copy of: it takes over the proxy's arcs."""
    parents_of = draft.tom.parents_of
    inherited = {*parents_of(proxy)}
    families = {child: {*parents_of(child)} - {proxy} - inherited | {latent} for child in draft.children(proxy)}
    families |= {latent: inherited, proxy: {latent}}
    return with_latent(space, draft, latent, joined(space, draft, [proxy], MAX_START_STATES), families)


def from_trigger(space: Workspace, trigger: Trigger, draft: Draft, latent: int) -> Iterator[Draft | None]:
    """W → X ← latent → Y ← Z, in place of the other arcs to or from X and Y among the four."""
    w, x, y, z = trigger
    kept = {member: {*draft.tom.parents_of(member)} - {x, y} for member in trigger}
    families = kept | {x: kept[x] - {z} | {w, latent}, y: kept[y] - {w} | {z, latent}}
    most = min(int(space.rows.arities[[x, y]].min()), MAX_START_STATES)
    for states in (2, most, most):
        yield with_latent(space, draft, latent, clustered(space, [x, y], states), families, trigger)


def independent_members(space: Workspace, spot: list[int]) -> list[int]:
    """Members that are marginally independent of each other, and so cannot both be the latent's children."""
    apart: dict[int, set[int]] = {member: set() for member in spot}
    for first, second in combinations(spot, 2):
        if independence_p(space.scorer.counter, np.array([first, second])) > INDEPENDENT_ABOVE:
            apart[first].add(second)
            apart[second].add(first)
    chosen: list[int] = []
    for member in sorted(spot, key=lambda member: -len(apart[member])):
        if apart[member] and apart[member].issuperset(chosen):
            chosen.append(member)
    return chosen[:4]
