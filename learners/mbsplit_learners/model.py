"""A network, or part of one, as it passes between tasks: structure and fitted models, and nothing for each row."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from mbsplit_learners.local.fitted import Fitted

Trigger = tuple[int, int, int, int]
"""(W, X, Y, Z) in the pattern W → X ← latent → Y ← Z."""
NARROWLY = 15.0
"""A latent that loses by fewer nits is a runner-up: other reasonable priors on its parameters could have chosen it."""


@dataclass(frozen=True)
class LatentNode:
    states: int
    trait: int = 0
    """0 for classes; for a trait, STRAIGHT or CURVED."""
    trigger: Trigger | None = None
    saving: float = 0.0
    """How much longer the best message found without it is."""

    @property
    def sort(self) -> tuple[int, int]:
        return self.states, self.trait


@dataclass(frozen=True)
class NearMiss:
    """A latent that narrowly lost, by its observed neighbours."""

    states: int
    """0 for a trait."""
    parents: tuple[int, ...]
    children: tuple[int, ...]
    nits_lost: float
    shares: tuple[float, ...]
    to_latent: bool
    """Whether it lost to another latent in its place, and not to having none."""


@dataclass(frozen=True)
class Model:
    """Observed variables keep their column numbers; latents have higher ones, not always consecutive."""

    parents: dict[int, tuple[int, ...]]
    latents: dict[int, LatentNode] = field(default_factory=dict)
    fitted: dict[int, Fitted] = field(default_factory=dict)
    """By child, the local model of each family that holds a latent. Any other can be fitted afresh from the rows."""
    costs: dict[int, float] = field(default_factory=dict)
    """By child, its family's share of the message. Within a group of latents only their sum means anything."""
    near_misses: tuple[NearMiss, ...] = ()
    withdrawn: frozenset[int] = frozenset()
    """Latents that a task was given and found not to be real. They go even if the message is then longer."""

    @property
    def length(self) -> float:
        return math.fsum(self.costs.values())

    def as_near_misses(self, nits_lost: float) -> list[NearMiss]:
        """Its latents, which lost together."""
        children = self.children()

        def observed(variables: Iterable[int]) -> tuple[int, ...]:
            return tuple(sorted({*variables} - self.latents.keys()))

        return [
            NearMiss(
                0 if node.trait else node.states,
                observed(self.parents[latent]),
                observed(children[latent]),
                nits_lost,
                (),
                False,
            )
            for latent, node in self.latents.items()
        ]

    def children(self) -> dict[int, list[int]]:
        found: dict[int, list[int]] = {variable: [] for variable in self.parents}
        for child, parents in self.parents.items():
            for parent in parents:
                found[parent].append(child)
        return found

    def arcs(self) -> list[tuple[int, int]]:
        return [(parent, child) for child, parents in self.parents.items() for parent in parents]

    def latent_groups(self) -> list[tuple[list[int], list[int]]]:
        """Latents linked by shared families, each set with the children of the families that hold them."""
        groups = components(
            [child, *held]
            for child, parents in self.parents.items()
            if (held := [variable for variable in (*parents, child) if variable in self.latents])
        )
        return [([variable for variable in group if variable in self.latents], group) for group in groups]


def components(links: Iterable[Iterable[int]]) -> list[list[int]]:
    """The sorted sets that result from joining all links that overlap."""
    group_of: dict[int, set[int]] = {}
    for link in links:
        groups = [group_of.setdefault(variable, {variable}) for variable in link]
        largest = max(groups, key=len)
        for group in groups:
            if group is not largest:
                largest |= group
                group_of.update(dict.fromkeys(group, largest))
    return sorted(sorted(group) for group in {id(group): group for group in group_of.values()}.values())
