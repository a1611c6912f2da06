"""CaMML's search on a whole workspace, with latents held at their drawn columns."""

import numpy as np

from mbsplit_learners.compiled.arrays import Ints
from mbsplit_learners.compiled.kernel import brief_kernel
from mbsplit_learners.latents.workspace import Draft, Workspace

_REACH = 4  # in a large family, a parent is paired with only this many on either side


def search_structure(space: Workspace, draft: Draft, variables: Ints, pool: Ints, sweeps: float) -> None:
    """Improve `draft` in place, shaking each of `variables` about `sweeps` times.

    Being outside a blanket never rules a parent out: between sweeps, every (child, parent) pair of `pool` is
    tried against the parents as they then stand.
    """
    space.complete(draft)
    space.search(draft, variables, spouses(draft))
    shakes = [min(sweeps - done, 1) * len(variables) for done in np.arange(sweeps)]
    for count in [0, *shakes, 0]:
        pairs = np.concatenate([spouses(draft), space.useful(draft, pool)], axis=1)
        space.search(draft, variables, pairs, int(count))
    space.pairs = np.concatenate([space.pairs, pairs, draft.tom.arcs()], axis=1)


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
