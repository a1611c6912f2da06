"""What the posterior leaves in doubt, told by how it differs from the drawn network."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

from mbsplit.model.result import Arc, Result

SURE = 0.9
"""What has at least this probability is not in doubt."""
PLAUSIBLE = 0.1
"""What the drawing lacks is listed from this probability up."""


@dataclass(frozen=True)
class Link:
    """A pair of variables that the drawing joins, or plausibly should."""

    parent: str
    child: str
    status: Literal["directed", "open", "undrawn"]
    exists: float | None = None
    """The probability of an arc either way. None without the posterior stage."""
    this_way: float | None = None
    """The probability that it runs from `parent` to `child`, if it exists.

    None for an open arc that would seem sure: its figure then only counts how the equivalent networks are ordered.
    """

    @property
    def doubts(self) -> dict[str, float]:
        """Each way in which the drawing may be wrong here, with the probability that it is right."""
        if self.exists is None:
            return {}
        if self.status == "undrawn":
            return {"missing": 1 - self.exists}
        turned = self.this_way if self.status == "directed" else None
        return {way: p for way, p in {"spurious": self.exists, "turned": turned}.items() if p is not None and p < SURE}


def links(result: Result) -> list[Link]:
    """The drawn arcs, and then the plausible links that are not drawn, each in its more probable direction."""
    determined = result.network.determined_arcs

    def link(arc: Arc, status: Literal["directed", "open", "undrawn"]) -> Link:
        if not (belief := result.belief(*arc)):
            return Link(*arc, status)
        exists = belief["adjacency"]
        this_way = min(belief["probability"] / exists, 1) if exists else None
        if status == "open" and this_way is not None and not 1 - SURE < this_way < SURE:
            this_way = None
        return Link(*arc, status, exists, this_way)

    found = {frozenset(arc): link(arc, "directed" if arc in determined else "open") for arc in result.network.arcs}
    for arc, _ in sorted(result.arc_probabilities.items(), key=lambda item: (-item[1], item[0])):
        if frozenset(arc) not in found and result.belief(*arc)["adjacency"] >= PLAUSIBLE:
            found[frozenset(arc)] = link(arc, "undrawn")
    return list(found.values())


def least_certain(candidates: list[Link]) -> list[Link]:
    """The links in doubt, starting with the one that the drawing is least likely to have right."""
    return sorted((link for link in candidates if link.doubts), key=lambda link: min(link.doubts.values()))


def joint_changes(result: Result) -> list[tuple[float, dict[str, list[Arc]]]]:
    """The plausible classes that differ from the drawing in several arcs at once, most probable first."""
    drawn, determined = set(result.network.arcs), result.network.determined_arcs
    found = [
        (each.probability, changes(drawn, determined, set(each.arcs), set(ranking.variables)))
        for ranking in result.rankings
        for each in ranking.classes
        if each.probability >= PLAUSIBLE
    ]
    return sorted((each for each in found if sum(map(len, each[1].values())) > 1), key=lambda each: -each[0])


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
