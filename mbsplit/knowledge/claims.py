"""Knowledge indexed by what it is about, with one claim for each thing and its source as errors quote it."""

from collections.abc import Iterable, Iterator
from itertools import permutations, product
from typing import NamedTuple

from mbsplit.errors import MbsplitError
from mbsplit.knowledge.statements import Knowledge, Pair


class Claims(NamedTuple):
    """The last item of each value is the source."""

    tiers: dict[str, tuple[int, str]]
    """Numbered from 0, with no empty tier between."""
    closed: dict[int, str]
    precedences: dict[Pair, str]
    arcs: dict[Pair, tuple[float, str]]
    """Each arc's probability: 1 if required, 0 if forbidden."""

    def required(self) -> dict[Pair, str]:
        """The arcs that every network must have."""
        return {arc: source for arc, (probability, source) in self.arcs.items() if probability == 1}

    def mentions(self) -> Iterator[tuple[str, str]]:
        """Each use of a name, with its source."""
        yield from ((name, source) for name, (_, source) in self.tiers.items())
        yield from ((name, source) for pair, source in self.precedences.items() for name in pair)
        yield from ((name, source) for pair, (_, source) in self.arcs.items() for name in pair)

    def with_tiers_as_arcs(self) -> "Claims":
        """With no tiers, but each arc forbidden that runs against them or lies within a closed one."""
        arcs = dict(self.arcs)
        for (parent, (start, source)), (child, (end, _)) in permutations(self.tiers.items(), 2):
            if start > end or (start == end and start in self.closed):
                arcs.setdefault((parent, child), (0.0, source))
        return Claims({}, {}, self.precedences, arcs)

    def isolate_children(self, latent: str, variables: Iterable[str], source: str) -> None:
        """Forbid, in place, each arc into or out of a latent's children of which nothing else is claimed."""
        children = [child for parent, child in self.required() if parent == latent]
        for child, other in product(children, variables):
            if child != other:
                self.arcs.setdefault((child, other), (0.0, source))
                self.arcs.setdefault((other, child), (0.0, source))


def contradiction(problem: str, *sources: str) -> MbsplitError:
    """The error for statements that cannot all hold."""
    distinct = list(dict.fromkeys(sources))
    more = f"; and {len(distinct) - 6} more" if len(distinct) > 6 else ""
    return MbsplitError(f"{problem}: {'; '.join(distinct[:6])}{more}")


def gather(knowledge: Knowledge) -> Claims:
    """Refuses a variable in two tiers, and an arc with two probabilities."""
    cite = knowledge.cite
    claims = Claims({}, {}, {pair: cite("precedence", *pair) for pair in knowledge.precedences}, {})
    filled = [position for position, names in enumerate(knowledge.tiers) if names]
    for tier, position in enumerate(filled):
        if position in knowledge.closed_tiers:
            claims.closed[tier] = cite("closed", position)
        for name in knowledge.tiers[position]:
            source = cite("tier", name, position)
            first, first_source = claims.tiers.setdefault(name, (tier, source))
            if first != tier:
                raise contradiction(f"{name!r} is in two tiers", first_source, source)

    for (parent, child), probability, source in _arcs(knowledge):
        stated, first_source = claims.arcs.setdefault((parent, child), (probability, source))
        if stated != probability:
            clash = "is both required and forbidden" if {stated, probability} == {0, 1} else "has two probabilities"
            raise contradiction(f"{parent!r} -> {child!r} {clash}", first_source, source)
    return claims


def _arcs(knowledge: Knowledge) -> Iterator[tuple[Pair, float, str]]:
    for arc in knowledge.required:
        yield arc, 1.0, knowledge.cite("required", *arc)
    for latent in knowledge.latents:
        source = knowledge.cite("latent", latent.name)
        yield from (((latent.name, child), 1.0, source) for child in latent.children)
        yield from (((parent, latent.name), 1.0, source) for parent in latent.parents)
    for arc in knowledge.forbidden:
        yield arc, 0.0, knowledge.cite("forbidden", *arc)
    for parent, child, probability in knowledge.probabilities:
        yield (parent, child), probability, knowledge.cite("probability", parent, child, probability)
