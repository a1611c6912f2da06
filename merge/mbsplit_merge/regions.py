"""Cutting a network into regions that tasks can work on at the same time."""

from collections.abc import Iterable, Sequence
from graphlib import TopologicalSorter

import numpy as np

from mbsplit_learners.model import Model
from mbsplit_learners.priors import Arc, Priors
from mbsplit_learners.problem import Region


class RegionCutter:
    """A model, indexed for taking regions from it."""

    def __init__(self, model: Model, candidates: Sequence[Sequence[int]], priors: Priors) -> None:
        self.model, self.candidates, self.priors = model, candidates, priors
        self.children = model.children()
        self.latent_group_of = {member: children for _, children in model.latent_groups() for member in children}
        self._after = {variable: list(children) for variable, children in self.children.items()}
        for before, after in priors.precedences:
            self._after[before].append(after)
        self._reach: dict[int, int] = {}

    def cores(self, variables: Iterable[int], size: int, rng: np.random.Generator) -> list[list[int]]:
        """`variables` in connected groups of about `size`. A group of latents stays together."""
        waiting = dict.fromkeys(rng.permutation(sorted(variables)).tolist())
        groups: list[list[int]] = []
        while waiting:
            group: list[int] = []
            frontier = [next(iter(waiting))]
            for variable in frontier:
                if variable in waiting and len(group) < size:
                    for member in self.latent_group_of.get(variable, [variable]):
                        if waiting.pop(member, True) is None:
                            group.append(member)
                            frontier += [*self.model.parents[member], *self.children[member]]
            groups.append(group)
        packed: list[list[int]] = []
        for group in sorted(groups, key=len, reverse=True):
            if packed and len(packed[-1]) + len(group) <= size:
                packed[-1] += group
            else:
                packed.append(group)
        return [sorted(group) for group in packed]

    def whole(self, settled: dict[Arc, bool] | None = None) -> Region:
        return Region(self.model, self._pairs(self.model.parents.keys()), settled=settled or {})

    def region(self, core: Sequence[int]) -> Region:
        """A core and its blanket, free to change; and as context their other parents, candidates and groups."""
        model = self.model
        if len(core) == len(model.parents):
            return self.whole()
        children = {child for member in core for child in self.children[member]}
        free = {*core, *children} | {parent for member in [*core, *children] for parent in model.parents[member]}
        near = free | {parent for member in free for parent in model.parents[member]}
        full = free | {
            each for member in near & (free | model.latents.keys()) for each in self.latent_group_of.get(member, ())
        }
        everyone = full | {parent for member in full for parent in model.parents[member]}
        everyone |= {other for member in core if member < len(self.candidates) for other in self.candidates[member]}
        part = Model(
            {member: model.parents[member] if member in full else () for member in sorted(everyone)},
            {latent: model.latents[latent] for latent in sorted(everyone & model.latents.keys())},
            {child: model.fitted[child] for child in full & model.fitted.keys()},
        )
        return Region(part, self._pairs(everyone), frozenset(everyone - free), self._precedences(everyone, full))

    def _pairs(self, members: Iterable[int]) -> np.ndarray:
        inside = {*members}
        observed = (member for member in sorted(inside) if member < len(self.candidates))
        pairs = [(member, other) for member in observed for other in self.candidates[member] if other in inside]
        return np.array(pairs, np.int64).reshape(-1, 2)

    def _precedences(self, everyone: set[int], full: set[int]) -> frozenset[Arc]:
        """The paths that the region does not show: those through outsiders, or through context without its parents."""
        if not self._reach:
            for variable in TopologicalSorter(self._after).static_order():
                self._reach[variable] = 1 << variable
                for after in self._after[variable]:
                    self._reach[variable] |= self._reach[after]
        hollow, pairs = sum(1 << member for member in everyone - full), set()
        for member in everyone:
            reached = 0
            for after in self._after[member]:
                reached |= 0 if after in full else self._reach[after] & hollow
            while reached:
                pairs.add((member, reached.bit_length() - 1))
                reached ^= 1 << reached.bit_length() - 1
        return frozenset(pairs)
