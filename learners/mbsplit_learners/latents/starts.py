"""How to start a new latent. Soft counts lock in the structure that made them, hence many starts.

Those of Zhang 2021, §5.2.1 are here as "all", "causes" and "random". A start that breaks a rule is None.
"""

from collections.abc import Iterable, Iterator
from itertools import combinations, compress

from mbsplit_learners.latents.edits import with_latent
from mbsplit_learners.latents.seeds import AS_TRAIT, joined, seeded
from mbsplit_learners.latents.spots import adjacency
from mbsplit_learners.latents.triggers import INDEPENDENT_ABOVE
from mbsplit_learners.latents.workspace import Draft, Hidden, Workspace
from mbsplit_learners.local.bases import CURVED
from mbsplit_learners.model import Trigger

MAX_START_STATES = 12


def starts(space: Workspace, spot: list[int], draft: Draft, latent: int) -> Iterator[Draft | None]:
    """Drafts with a new latent over `spot`."""
    return (_trait_starts if is_smooth(space, draft, spot) else _class_starts)(space, spot, draft, latent)


def is_smooth(space: Workspace, draft: Draft, variables: list[int]) -> bool:
    """Whether these hold a number or are mostly ratings that no table suits, which suggests a trait behind them."""
    models = space.models
    smooth = (each for each in variables if models.is_ordered(each) and not models.is_table(draft.family(each)))
    return any(map(models.is_number, variables)) or 3 * sum(1 for _ in smooth) >= 2 * len(variables)


def _trait_starts(space: Workspace, spot: list[int], draft: Draft, latent: int) -> Iterator[Draft | None]:
    """A trait joins all its children to each other, and EM finds it from any start, so a few starts on cliques do.

    A child's other parents are drawn into the clique, and are the members that are independent of some others.
    """
    near = adjacency(draft)
    space.complete(draft)
    clique = {*spot}
    while min(len(near[member] & clique) for member in clique) < 0.6 * (len(clique) - 1):
        clique.remove(min(sorted(clique), key=lambda member: len(near[member] & clique)))
    related = _mutually_dependent(space, sorted(clique))
    if any(clique <= near[other] for other in draft.hidden.keys() - {latent}):  # a second latent would only refine it
        yield from _under_latents(space, draft, clique, latent, AS_TRAIT) if len(clique) >= 3 else ()
        return
    for members in [clique, *([related] if related != clique else [])]:
        if len(members) >= 3:
            yield parent_of(space, draft, members, set(), {}, latent, AS_TRAIT)
            yield from _under_latents(space, draft, members, latent, AS_TRAIT)
    if len(related) >= 3 and any(_is_bent(space, draft, member) for member in sorted(related)):
        curved = parent_of(space, draft, related, set(), {}, latent, AS_TRAIT)
        if curved is not None:
            curved.redefine(latent, Hidden(curved.hidden[latent].belief._replace(trait=CURVED)))
            yield curved
    if len(related) >= 3:
        yield parent_of(space, draft, related, set(), {}, latent, 3)


def _is_bent(space: Workspace, draft: Draft, child: int) -> bool:
    """Whether its model has a curve or shaped noise, as a trait that is not straight or not normal would leave."""
    form = space.models.form(family := draft.family(child))
    curves = (
        count > 1 and space.models.is_number(parent)
        for parent, (_, count) in zip(family, form.terms if form else (), strict=False)
    )
    return form is not None and len(family) > 1 and (form.shaped or any(curves))


def _mutually_dependent(space: Workspace, members: list[int]) -> set[int]:
    apart, kept = _independent_pairs(space, members), {*members}
    while apart[worst := max(sorted(kept), key=lambda member: len(apart[member] & kept))] & kept:
        kept.remove(worst)
    return kept


def _under_latents(
    space: Workspace, draft: Draft, members: set[int], latent: int, states: int
) -> Iterator[Draft | None]:
    """If other latents have most of `members` as children, the new one comes between."""
    above = {other for other in draft.hidden if 2 * len(members.intersection(draft.children(other))) > len(members)}
    if above := {other for other in above - {latent} if len({*draft.children(other)} - members) >= 2}:
        families = {member: {*draft.tom.parents_of(member)} - members - above | {latent} for member in members}
        yield with_latent(space, draft, latent, seeded(space, sorted(members), states), families | {latent: above})


def _class_starts(space: Workspace, spot: list[int], draft: Draft, latent: int) -> Iterator[Draft | None]:
    """A spot with no loop seldom hides a latent, and gets only two."""
    widest, near = int(space.arities[spot].max()), adjacency(draft)
    few, many = min(widest, MAX_START_STATES), min(max(widest + 2, len(spot)), MAX_START_STATES)
    degrees = {member: len(near[member] & {*spot}) for member in spot}

    def start(states: int, causes: Iterable[int] = (), helpers: Iterable[int] = ()) -> Draft | None:
        return parent_of(space, draft, {*spot}, {*causes}, {each: near[each] for each in helpers}, latent, states)

    yield start(few)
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
    most = AS_TRAIT if is_smooth(space, draft, effects) else min(int(space.arities[effects].max()), MAX_START_STATES)
    for states in sorted({2, most}):
        yield with_latent(space, draft, latent, seeded(space, effects, states), families | {latent: {*causes}})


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
    return with_latent(space, draft, latent, seeded(space, signs, states), families)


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
    most = min(int(space.arities[[x, y]].min()), MAX_START_STATES)
    for states in (2, AS_TRAIT) if is_smooth(space, draft, [x, y]) else (2, most, most):
        yield with_latent(space, draft, latent, seeded(space, [x, y], states), families, trigger)


def independent_members(space: Workspace, spot: list[int]) -> list[int]:
    """Members that are marginally independent of each other, and so cannot both be the latent's children."""
    apart = _independent_pairs(space, spot)
    chosen: list[int] = []
    for member in sorted(spot, key=lambda member: -len(apart[member])):
        if apart[member] and apart[member].issuperset(chosen):
            chosen.append(member)
    return chosen[:4]


def _independent_pairs(space: Workspace, spot: list[int]) -> dict[int, set[int]]:
    apart: dict[int, set[int]] = {member: set() for member in spot}
    for first, second in combinations(spot, 2):
        if space.models.independence_p(first, second) > INDEPENDENT_ABOVE:
            apart[first].add(second)
            apart[second].add(first)
    return apart
