"""The subnets as hard priors for EM-CaMML over all variables (Zhang 2021, §6.2.1, step 4)."""

from collections.abc import Sequence
from itertools import permutations

from mbsplit_learners.model import Model
from mbsplit_learners.priors import Arc


def hard_priors(merged: Model, subnets: Sequence[Model]) -> dict[Arc, bool]:
    """Each arc that survived the merge is required, and a pair that only ever met unjoined is forbidden.

    What is left to the search is the pairs that no partition held, and the arcs that lost a conflict.
    """
    met: set[Arc] = set()
    joined: set[Arc] = set()
    for subnet in subnets:
        met.update(permutations(subnet.parents.keys() - subnet.latents.keys(), 2))
        joined.update(arc for parent, child in subnet.arcs() for arc in [(parent, child), (child, parent)])
    return dict.fromkeys(sorted(met - joined), False) | dict.fromkeys(merged.arcs(), True)
