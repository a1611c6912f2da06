"""A network, or part of one, as it passes between tasks: structure and soft counts, and nothing for each row."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from mbsplit_learners.compiled.arrays import Floats

Trigger = tuple[int, int, int, int]
"""(W, X, Y, Z) in the pattern W → X ← latent → Y ← Z."""


@dataclass(frozen=True)
class LatentNode:
    states: int
    trigger: Trigger | None = None
    saving: float = 0.0
    """How much longer the best message found without it is."""


@dataclass(frozen=True)
class Model:
    """Observed variables keep their column numbers; latents have higher ones, not always consecutive."""

    parents: dict[int, tuple[int, ...]]
    latents: dict[int, LatentNode] = field(default_factory=dict)
    counts: dict[int, Floats] = field(default_factory=dict)
    """By child, the soft counts of each family that holds a latent: an axis for each parent, then the child's."""
    costs: dict[int, float] = field(default_factory=dict)
    """By child, its family's share of the message. Within a group of latents only their sum means anything."""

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
