"""MBMML+CPT (Zhang 2021, Algorithm 3): a blanket is the set that best predicts its target through a full table."""

import numpy as np

from mbsplit_learners.compiled.arrays import Ints
from mbsplit_learners.compiled.kernel import inner_kernel
from mbsplit_learners.compiled.reference import by_reference, call
from mbsplit_learners.limits import MAX_PARENTS
from mbsplit_learners.local.families import EXACT, Scorer, child_key
from mbsplit_learners.local.models import LocalModels


def blanket_by_table(models: LocalModels, target: int, candidates: Ints, member_cost: float) -> tuple[int, ...]:
    """Add the candidate that shortens the message most, until none does. Naming a member costs `member_cost`."""
    ranked = np.array(candidates, np.int64)
    return tuple(ranked[: _grow(models.scorer, target, ranked, member_cost)].tolist())


@inner_kernel
def _grow(state: Scorer, target: int, candidates: Ints, member_cost: float) -> int:
    """Move the members to the front of `candidates`, and return how many there are."""
    scorer = by_reference(state)
    family = scorer.family
    family[0], key = target, child_key(scorer, target)
    length = call(scorer.cost_family, scorer.chooser, EXACT, 1, np.uint64(0), 0.0, 0.0)
    for size in range(min(len(candidates), MAX_PARENTS)):
        best, family[size + 1] = -1, target
        length -= member_cost
        for index in range(size, len(candidates)):
            family[0] = candidates[index]
            cost = call(scorer.cost_family, scorer.chooser, EXACT, size + 2, key, 0.0, 0.0)
            if cost < length:
                best, length = index, cost
        if best < 0:
            return size
        candidates[size], candidates[best] = candidates[best], candidates[size]
        family[size + 1] = candidates[size]
        key ^= scorer.keys[candidates[size]]
    return min(len(candidates), MAX_PARENTS)


def both_ways(blankets: list[tuple[int, ...]]) -> list[tuple[int, ...]]:
    """A full table runs out of data at five or six members, so each blanket also takes those that chose its target."""
    joined = [dict.fromkeys(blanket) for blanket in blankets]
    for target, blanket in enumerate(blankets):
        for member in blanket:
            joined[member][target] = None
    return [tuple(blanket) for blanket in joined]
