"""Subnets to one network, with every disagreement settled by message length.

A family costs the same in whichever task it was scored, so a subnet can be compared with the network piece by
piece. A piece is a set of differing families that must change together: the two ends of a reversed arc, or a group
of latents with its fitted models. It replaces the network's if it is shorter, closes no cycle and obeys the priors.
The same latent found twice, or an arc against another's direction, is then just a longer rival.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import Any

from mbsplit_learners.model import Model, components
from mbsplit_learners.priors import Priors
from mbsplit_learners.problem import Problem

_MIN_GAIN = 1e-3  # nits; any less is rounding


class Merger:
    def __init__(self, problem: Problem, model: Model) -> None:
        self.problem = problem
        self.model = Model(dict(model.parents), dict(model.latents), dict(model.fitted), dict(model.costs))
        self.changed: set[int] = set()
        """The variables whose parents have changed."""
        self.refused: set[int] = set()
        """Those whose change lost to another subnet's, or could not be made."""
        self._children = {variable: {*children} for variable, children in model.children().items()}
        self._next_latent = max(model.parents) + 1
        self._required: dict[int, set[int]] = {}
        for (parent, child), probability in problem.priors.arcs.items():
            if probability == 1:
                self._required.setdefault(child, set()).add(parent)

    def offer(self, subnet: Model, started_from: Model | None = None) -> None:
        """Take what is better in a subnet. Families that it left as in `started_from` are not on offer."""
        subnet = self.named(subnet)
        for piece in self._pieces(subnet, started_from):
            if self._take(subnet, piece):
                continue
            if started_from is None and len(piece) > 1:  # a partition's arcs can be worth having a family at a time
                for child in piece:
                    if child not in subnet.fitted and child not in self.model.fitted:
                        self._take(subnet, [child])
            elif started_from is not None:
                self.refused.update(child for child in piece if _differs(subnet, started_from, child))

    def named(self, subnet: Model) -> Model:
        names = {latent: self._next_latent + index for index, latent in enumerate(n for n in subnet.latents if n < 0)}
        if not names:
            return subnet
        self._next_latent += len(names)
        parents = {child: tuple(names.get(each, each) for each in chosen) for child, chosen in subnet.parents.items()}

        def renamed(part: dict[int, Any]) -> dict[int, Any]:
            return {names.get(key, key): value for key, value in part.items()}

        return replace(
            subnet,
            parents=renamed(parents),
            latents=renamed(subnet.latents),
            fitted=renamed(subnet.fitted),
            costs=renamed(subnet.costs),
        )

    def _pieces(self, subnet: Model, started_from: Model | None) -> list[list[int]]:
        ours = self.model
        differing = {child for child in subnet.parents if _differs(subnet, started_from or ours, child)}
        links = [[child] for child in differing] + [children for _, children in subnet.latent_groups()]
        for child in differing:
            moved = {*subnet.parents[child]} ^ {*ours.parents.get(child, ())}
            links += [[child, other] for other in moved & differing]
        touched = {member for link in links for member in link}
        for child in (pending := sorted(touched)):
            for latent in ours.latents.keys() & {child, *ours.parents.get(child, ())}:
                links.append([child, latent, *self._children[latent]])
                pending += sorted({*links[-1]} - touched)
                touched.update(links[-1])
        return components(links)

    def _take(self, subnet: Model, piece: list[int]) -> bool:
        ours = self.model
        offered = {child: subnet.parents[child] for child in piece if child in subnet.parents}
        gain = sum(ours.costs.get(child, 0.0) - subnet.costs.get(child, 0.0) for child in piece)
        if any(child not in offered and child not in ours.latents for child in piece):
            return False
        if gain < _MIN_GAIN and not subnet.withdrawn.intersection(piece):
            for latent in ours.latents.keys() & subnet.latents.keys() & {*piece}:
                ours.latents[latent] = replace(ours.latents[latent], saving=subnet.latents[latent].saving)
            return False
        if not self._is_lawful(offered, [child for child in piece if child not in offered]):
            return False
        for child in piece:
            if child not in offered or _differs(subnet, ours, child):
                self.changed.add(child)
            for parent in ours.parents.get(child, ()):
                self._children[parent].discard(child)
            for part, theirs in zip(_by_child(ours), _by_child(subnet), strict=True):
                part.pop(child, None)
                if child in theirs:
                    part[child] = theirs[child]
        for child, parents in offered.items():
            self._children.setdefault(child, set())
            for parent in parents:
                self._children.setdefault(parent, set()).add(child)
        return True

    def _is_lawful(self, offered: Mapping[int, tuple[int, ...]], dropped: list[int]) -> bool:
        priors = self.problem.priors
        if any(self.problem.declared_states(latent) is not None for latent in dropped):
            return False
        if any(not self._required.get(child, set()) <= {*parents} for child, parents in offered.items()):
            return False
        if priors.tiers or priors.precedences:
            return obeys_order({**self.model.parents, **dict.fromkeys(dropped, ()), **offered}, priors)
        return not _has_cycle(offered, self.model.parents)


def _by_child(model: Model) -> tuple[dict[int, Any], ...]:
    return model.parents, model.latents, model.fitted, model.costs


def _differs(subnet: Model, other: Model, child: int) -> bool:
    return child in subnet.parents and {*subnet.parents[child]} != {*other.parents.get(child, [child])}


def _has_cycle(offered: Mapping[int, tuple[int, ...]], parents: Mapping[int, tuple[int, ...]]) -> bool:
    """A new cycle passes through a new arc, so only the ancestors of those are searched."""
    finished: dict[int, bool] = {}
    stack = [child for child, chosen in offered.items() if not {*chosen} <= {*parents.get(child, ())}]
    while stack:
        variable = stack.pop()
        if variable < 0:
            finished[~variable] = True
        elif variable not in finished:
            finished[variable] = False
            stack += [~variable, *(offered[variable] if variable in offered else parents[variable])]
        elif not finished[variable]:
            return True
    return False


def obeys_order(parents: Mapping[int, Iterable[int]], priors: Priors) -> bool:
    """Whether some total order suits the arcs, the precedences and the tiers."""
    earlier = {child: [*chosen] for child, chosen in parents.items()}
    for before, after in priors.precedences:
        earlier[after].append(before)
    reached: dict[int, int] = {}
    try:
        for variable in TopologicalSorter(earlier).static_order():
            latest = max((reached[other] for other in earlier[variable]), default=0)
            reached[variable] = priors.tiers.get(variable, latest)
            if reached[variable] < latest:
                return False
    except CycleError:
        return False
    return True
