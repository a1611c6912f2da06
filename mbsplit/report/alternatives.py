"""Other structures that the posterior supports, told by how they differ from the drawn network."""

from collections.abc import Collection
from itertools import combinations
from typing import Any

from mbsplit.model.result import Arc, Ranking, Result

MAX_CLASSES = 8
MIN_RIVAL = 0.1
"""The least probability of an arc that is listed though the network lacks it."""


def rivals(result: Result) -> list[tuple[Arc, float]]:
    """Probable arcs between variables that the network does not join."""
    joined = {frozenset(arc) for arc in result.network.arcs}
    found = [(arc, p) for arc, p in result.arc_probabilities.items() if p >= MIN_RIVAL and set(arc) not in joined]
    return sorted(found, key=lambda rival: (-rival[1], rival[0]))


def regions(result: Result) -> list[dict[str, Any]]:
    """For each ranking, its most probable classes, each as its probability and its changes."""
    drawn, determined = set(result.network.arcs), result.network.determined_arcs

    def region(ranking: Ranking) -> dict[str, Any]:
        shown = ranking.classes[:MAX_CLASSES]
        classes = [(each.probability, changes(drawn, determined, set(each.arcs), ranking.variables)) for each in shown]
        return {"variables": ranking.variables, "classes": classes, "more": len(ranking.classes) - len(shown)}

    return list(map(region, result.rankings))


def changes(drawn: set[Arc], determined: set[Arc], member: set[Arc], region: Collection[str]) -> dict[str, list[Arc]]:
    """What sets `member`, the arcs into `region`, apart from the drawn network's class.

    To turn an open arc is no change unless that makes a new collider. An arc from outside the region that `member`
    lacks may have been turned, since arcs out of the region are not listed.
    """
    before = {arc for arc in drawn if arc[1] in region}
    turned = {arc for arc in member if arc[::-1] in drawn}
    lost = {arc for arc in before - member if arc[::-1] not in member}
    after = (drawn - before) | member
    colliding = {
        (parent, child) for *pair, child in _colliders(member, after) - _colliders(before, drawn) for parent in pair
    }
    found = {
        "adds": member - before - turned,
        "drops": {arc for arc in lost if arc[0] in region},
        "drops or turns": {arc for arc in lost if arc[0] not in region},
        "turns to": {arc for arc in turned if arc[::-1] in determined or arc in colliding},
    }
    return {verb: sorted(arcs) for verb, arcs in found.items() if arcs}


def _colliders(arcs: set[Arc], whole: set[Arc]) -> set[tuple[str, str, str]]:
    """Each (a, b, child) of `arcs` where `whole` does not join the parents a and b."""
    return {
        (a, b, child)
        for (a, child), (b, other) in combinations(sorted(arcs), 2)
        if child == other and not {(a, b), (b, a)} & whole
    }
