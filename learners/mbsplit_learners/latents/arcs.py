"""CaMML's search on a whole workspace, with latents held at their drawn columns.

A table is costed ten times as fast as the other kinds. So the search runs first with tables, wherever nothing else is
known to be needed, and then again around the families in which another kind turns out to be shorter.
"""

import numpy as np

from mbsplit_learners.compiled.arrays import Ints
from mbsplit_learners.compiled.kernel import brief_kernel
from mbsplit_learners.latents.spots import adjacency
from mbsplit_learners.latents.workspace import Draft, Workspace
from mbsplit_learners.local.families import LINKS
from mbsplit_learners.structure.order_search import Limits

_REACH = 4  # in a large family, a parent is paired with only this many on either side
_WORTH_A_SEARCH = 2.0  # nits that another kind must gain for one search around it, which may uncover a wider family
_WORTH_TRYING = 10.0  # and for every later search to go on trying it; small tables often lose a few
_HUB = 10  # neighbours: a table can hardly afford so many parents, so it draws most of them as children
_SCARCE = 0.5  # see `Problem.scarcity`
_MANY = 0.15  # of the families; in networks that were written as tables, under a tenth are plainly additive
_FAR, _FAR_ROUNDS = 300.0, 8  # nits: about what an ordinary arc between numbers is worth, so a slide can give one up
_WIDE_SHARE = 0.2  # of the sweeps, for the second search if no family is wide, as tables have then found the order
_FIRST_SHARE = 0.4  # of the budget, for the search with tables


def search_structure(space: Workspace, draft: Draft, variables: Ints, pool: Ints, sweeps: float, budget: float) -> None:
    """Improve `draft` in place, shaking each of `variables` about `sweeps` times, until the work reaches `budget`.

    Being outside a blanket never rules a parent out: between sweeps, every (child, parent) pair of `pool` is
    tried against the parents as they then stand.
    """
    models = space.models
    plain = np.array(
        [each for each in variables.tolist() if not models.is_number(each) and not models.is_trait(each)], np.int64
    )
    if not len(plain) or not models.allowed:
        sweep(space, draft, variables, pool, sweeps, budget)
        return
    sweep(space, draft, variables, pool, sweeps, models.work + _FIRST_SHARE * (budget - models.work))
    models.kinds[plain] = models.allowed
    space.complete(draft)
    space.search(draft, plain, space.useful(draft, pool), 0, Limits(moving=0.0))
    needed = _needed_kinds(space, draft, plain.tolist(), _WORTH_A_SEARCH)
    models.kinds[plain] = 0
    for child, kinds in needed.items():
        if draft.tom.degrees[child] > 1 and len(draft.neighbours([child])) >= _HUB:
            needed[child] = kinds | (LINKS & models.allowed)
    for child, kinds in needed.items():  # its neighbours too, or no arc could turn round
        models.kinds[[child, *draft.neighbours([child])] if kinds else []] |= np.uint8(kinds)
    near = variables[models.kinds[variables] > 0]
    wide = sum(kinds == LINKS and draft.tom.degrees[child] > 3 for child, kinds in needed.items())
    sweep(
        space,
        draft,
        near,
        pool[:, np.isin(pool[0], near)],
        sweeps * min(_WIDE_SHARE + 5 * wide / len(plain), 2),
        budget,
    )
    adapt_kinds(space, draft)


def adapt_kinds(space: Workspace, draft: Draft) -> None:
    """Try other kinds than the table only for the children that now need them. Completes the draft."""
    space.install(draft)
    for child, kinds in _needed_kinds(space, draft, [*range(space.observed), *draft.hidden], _WORTH_TRYING).items():
        space.models.kinds[child] = kinds
    space.complete(draft)


def _needed_kinds(space: Workspace, draft: Draft, children: list[int], least: float) -> dict[int, int]:
    """Where many families plainly add up their parents' effects, so would the others with more parents."""
    if space.problem.scarcity > _SCARCE:  # every kind is then cheap, and no table can afford many parents
        return dict.fromkeys(children, space.models.allowed)
    others = {child: space.models.other_kind(draft.family(child)) for child in children}
    needed = {child: kinds if gain > least else 0 for child, (kinds, gain) in others.items()}
    if sum(kinds == LINKS and gain > _WORTH_TRYING for kinds, gain in others.values()) > _MANY * len(children):
        return {child: kinds | LINKS for child, kinds in needed.items()}
    return needed


def sweep(space: Workspace, draft: Draft, variables: Ints, pool: Ints, sweeps: float, budget: float) -> None:
    """As `search_structure`, with the kinds that are being tried now."""
    space.complete(draft)
    far = bool(space.problem.scales) and len(pool[0]) >= len(variables) ** 2
    limits = Limits(budget)
    space.search(draft, variables, spouses(draft), 0, limits)
    shakes = [min(sweeps - done, 1) * len(variables) for done in np.arange(sweeps)]
    for turn, count in enumerate([0, *shakes, 0] if shakes or not space.problem.scales else [0]):
        if turn and space.models.work > budget:
            break
        pairs = np.concatenate([spouses(draft), space.useful(draft, pool)], axis=1)
        space.search(draft, variables, pairs, int(count), limits)
    if far:
        pairs = space.useful(draft, pool)
        _slide_far(space, draft, variables, pairs, budget)
    space.pairs = np.concatenate([space.pairs, pairs, draft.tom.arcs()], axis=1)


def _slide_far(space: Workspace, draft: Draft, variables: Ints, pairs: Ints, budget: float) -> None:
    """Arcs between numbers are strong, so the way to a better order leads over much worse ones. Reversing an arc at no
    loss takes its parent's own parents, so those are candidates too. A wrong order always leaves triangles, so only
    their corners are moved.
    """
    failures = 0
    for _ in range(_FAR_ROUNDS):
        before, (parents, children) = draft.tom.degrees.sum(), draft.tom.arcs()
        held = np.arange(draft.tom.parents.shape[1]) < draft.tom.degrees[parents, None]
        grandparents = np.array([np.repeat(children, held.sum(1)), draft.tom.parents[parents][held]])
        near = np.concatenate([pairs, spouses(draft), grandparents], axis=1)
        joined = adjacency(draft)
        in_triangles = [
            each for each in variables.tolist() if any(joined[each] & joined[other] for other in joined[each])
        ]
        space.search(draft, np.array(in_triangles, np.int64), near, 0, Limits(budget, budget, _FAR))
        if (failures := failures + (draft.tom.degrees.sum() >= before)) == 2:
            break


def spouses(draft: Draft) -> Ints:
    """[2, pair]: variables that share a child."""
    return _sharing_a_child(*draft.tom.arcs())


@brief_kernel
def _sharing_a_child(parents: Ints, children: Ints) -> Ints:
    pairs, found = np.empty((2, _REACH * len(parents)), np.int64), 0
    for arc in range(len(parents)):
        for other in range(max(arc - _REACH, 0), arc):
            if children[other] == children[arc]:
                pairs[0, found], pairs[1, found] = parents[arc], parents[other]
                found += 1
    return pairs[:, :found]
