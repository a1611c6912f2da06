"""Random restarts for a latent that no single change improves.

EM settles on a labelling of the rows, and the arcs then adapt to it. These starts discard the labelling.
"""

from collections.abc import Iterator

from mbsplit_learners.latents.edits import with_latent
from mbsplit_learners.latents.racing import race, shortest
from mbsplit_learners.latents.refining import polish, settle
from mbsplit_learners.latents.seeds import clustered, joined
from mbsplit_learners.latents.starts import MAX_START_STATES, parent_of
from mbsplit_learners.latents.workspace import Draft, Hidden, Workspace
from mbsplit_learners.limits import MAX_LATENT_STATES

_WORTH_POLISHING = 40.0


def restarted(space: Workspace, draft: Draft, rival: Draft, latent: int) -> Draft | None:
    """The best of one round of restarts. `rival` is the draft without the latent."""
    spot = draft.neighbours([latent])
    observed = [member for member in spot if member < space.observed]
    if len(observed) < 3:
        return None
    most = min(draft.hidden[latent].states + 2, MAX_LATENT_STATES)
    contests = [
        _reseeded(space, draft, latent, most),
        [_as_root_behind(space, draft, latent, space.rng.choice(observed))],
        _partial(space, rival, latent, observed, most),
    ]
    winners = (race(space, contest, latent, spot, draft.length) for contest in contests)
    return shortest(
        each if each.shape() == draft.shape() else settle(space, polish(space, each, latent), latent, spot)
        for each in winners
        if each is not None and each.length < draft.length + _WORTH_POLISHING
    )


def _as_root(draft: Draft, latent: int) -> dict[int, set[int]]:
    families = {member: {*draft.tom.parents_of(member), latent} for member in draft.neighbours([latent])}
    return families | {latent: set()}


def _reseeded(space: Workspace, draft: Draft, latent: int, most: int) -> Iterator[Draft | None]:
    """With up to `most` new states: under the same arcs, and as the parent of all its neighbours."""
    children, everyone = draft.children(latent), draft.neighbours([latent])
    for members, families in [(children, {}), (children, {}), (everyone, _as_root(draft, latent))]:
        if signs := [member for member in members if member < space.observed]:
            belief = clustered(space, signs, int(space.rng.integers(2, most + 1)))
            yield with_latent(space, draft, latent, belief, families)


def _as_root_behind(space: Workspace, draft: Draft, latent: int, proxy: int) -> Draft | None:
    """As the parent of all its neighbours, of which `proxy` is only a noisy copy."""
    families = {member: parents - {proxy} for member, parents in _as_root(draft, latent).items()} | {proxy: {latent}}
    return with_latent(space, draft, latent, joined(space, draft, [proxy], MAX_START_STATES), families)


def _partial(space: Workspace, rival: Draft, latent: int, spot: list[int], most: int) -> Iterator[Draft | None]:
    """Over only some of `spot`, or with one or two members as its fellow parents, so that it cannot swallow them."""
    for fellows in (0, 1, 2):
        members, states = space.rng.permutation(spot).tolist(), int(space.rng.integers(2, most + 1))
        reached = members if fellows else members[: space.rng.integers(3, max(len(spot), 4))]
        helpers = {fellow: {*spot} for fellow in members[:fellows]}
        start = parent_of(space, rival, {*reached}, set(), helpers, latent, states)
        if start is not None and fellows:
            signs = sorted(members[fellows:][: len(spot) // 2 + 1])
            start.redefine(latent, Hidden(clustered(space, signs, states)))
        yield start
