"""Where to propose a latent: the marks that a hidden variable leaves on a network learned without it."""

from itertools import combinations

from mbsplit_learners.latents.workspace import Draft, Workspace

_WIDE_TABLE = 32  # cells: a smaller table leaves a mediator too little to save


def adjacency(draft: Draft) -> list[set[int]]:
    near: list[set[int]] = [set() for _ in draft.tom.costs]
    for parent, child in zip(*(side.tolist() for side in draft.tom.arcs()), strict=True):
        near[parent].add(child)
        near[child].add(parent)
    return near


def dense_spots(space: Workspace, draft: Draft, centres: list[int]) -> list[list[int]]:
    """What a hidden cause leaves behind: near-cliques, and hubs with their neighbours. The densest come first."""
    free = {slot for slot in range(space.observed) if not space.frozen[slot]}
    near = [others & free for others in adjacency(draft)]
    spots = set()
    for centre in centres:
        if len(near[centre]) >= 3:
            spots.add(frozenset(near[centre] | {centre}))
        for other in near[centre]:
            if shared := near[centre] & near[other]:
                spots.add(frozenset(shared | {centre, other}))
    loops = {spot: sum(len(near[member] & spot) for member in spot) / 2 - len(spot) + 1 for spot in spots}
    kept: list[frozenset[int]] = []
    for spot in sorted(spots, key=lambda spot: (-loops[spot], len(spot), sorted(spot))):
        if all(len(spot & other) < 0.7 * len(spot | other) for other in kept):
            kept.append(spot)
    return [sorted(spot) for spot in kept]


def wide_sources(space: Workspace, draft: Draft, centres: list[int]) -> list[tuple[int, int]]:
    """What a mediator with one telling child leaves behind: arcs out of a variable with a large table."""
    parents_of, arities = draft.tom.parents_of, space.arities
    arcs = ((x, y) for y in centres for x in parents_of(y) if x < space.observed and not space.frozen[x])
    wide = (
        (x, y)
        for x, y in arcs
        if len(parents_of(x)) > 1 and arities[[*draft.family(x)]].prod(dtype=float) >= _WIDE_TABLE
    )
    return [(x, y) for x, y in wide if space.models.is_table(draft.family(x))]


def shared_parents(space: Workspace, draft: Draft, centres: list[int]) -> list[tuple[list[int], list[int]]]:
    """What a hidden mediator leaves behind: (parents, children) with two or more of each, all joined."""
    children_of: dict[tuple[int, int], list[int]] = {}
    for child in range(space.observed):
        if not space.frozen[child]:
            for pair in combinations(draft.tom.parents_of(child), 2):
                children_of.setdefault(pair, []).append(child)
    groups = {tuple(children) for children in children_of.values() if len(children) > 1 and {*children} & {*centres}}
    return [
        (sorted(set.intersection(*({*draft.tom.parents_of(child)} for child in children))), list(children))
        for children in sorted(groups, key=lambda children: (-len(children), children))
    ]
