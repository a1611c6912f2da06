"""Detecting Big-W and covered Big-W (Zhang 2021, §4): W → X ← H → Y ← Z, with H unseen.

An observed model fits this pattern as well as the true one, but only by being unfaithful, so the pattern is
evidence in its own right. Only the dependencies that define it are tested: demanding the whole dependency matrix
would lose the latent to any one wrong test.
"""

from collections.abc import Sequence
from itertools import permutations

from mbsplit_learners.local.models import LocalModels
from mbsplit_learners.model import Trigger

INDEPENDENT_ABOVE = 0.01
DEPENDENT_BELOW = 0.001
_MAX_NEAR = 6


def is_trigger(models: LocalModels, trigger: Trigger, given: Sequence[int] = ()) -> bool:
    """Each independence is tested given the other outer variable, which lets W and Z be joined."""

    def p(*variables: int) -> float:
        return models.independence_p(*given, *variables)

    w, x, y, z = trigger
    return (
        p(z, w, y) > INDEPENDENT_ABOVE
        and p(w, z, x) > INDEPENDENT_ABOVE
        and all(p(*test) < DEPENDENT_BELOW for test in [(z, x, w, y), (w, y, z, x), (z, w, x), (w, z, y), (w, z, x, y)])
    )


def triggers_at(models: LocalModels, x: int, y: int, parents: set[int], near: Sequence[int]) -> list[Trigger]:
    """The triggers on a joined pair, whose `parents` are held fixed or not, with W and Z among those `near` it."""
    others = parents - {x, y}
    outer = near if len(near) <= _MAX_NEAR else sorted(others.intersection(near))
    return [
        (w, x, y, z)
        for w, z in permutations(outer, 2)
        if any(is_trigger(models, (w, x, y, z), given) for given in {(), tuple(sorted(others - {w, z}))})
    ]
