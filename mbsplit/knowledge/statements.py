"""Prior knowledge by variable name."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from numbers import Integral, Real
from typing import Any

from mbsplit.errors import MbsplitError
from mbsplit.reading.limits import MAX_STATES
from mbsplit.reading.text import tidy, tidy_all

Pair = tuple[str, str]


@dataclass(frozen=True)
class Latent:
    """A hidden variable that the user declares. Its arcs are required; the learner may add others."""

    name: str
    children: Sequence[str] = ()
    _: KW_ONLY
    parents: Sequence[str] = ()
    states: int | None = None
    """If None, the message length chooses."""
    indicators: bool = False
    """Whether its children only measure it: they then have no other arc, but for those that are stated."""

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not tidy(self.name):
            raise MbsplitError(f"a latent's name must be some text, not {self.name!r}")
        if self.states is not None and not (isinstance(self.states, Integral) and 2 <= self.states <= MAX_STATES):
            raise MbsplitError(f"latent {self.name!r} must have 2 to {MAX_STATES} states, not {self.states!r}")
        vars(self).update(
            name=tidy(self.name),
            children=tidy_all(self.children),
            parents=tidy_all(self.parents),
            states=None if self.states is None else int(self.states),
            indicators=bool(self.indicators),
        )


@dataclass(frozen=True, kw_only=True)
class Knowledge:
    """What is known of the structure. Lists will do for tuples, and a lone name for a tier.

    >>> Knowledge(
    ...     tiers=[["age", "sex"], "smoking", ["cancer", "cough"]],
    ...     required=[("smoking", "cancer")],
    ...     probabilities={("cancer", "cough"): 0.9},
    ...     latents=[Latent("genes", ["smoking", "cancer"], states=2)],
    ... )
    """

    tiers: Sequence[Sequence[str]] = ()
    """Earliest first. No directed path leads from a later tier to an earlier one."""
    closed_tiers: Sequence[int] = ()
    """Positions in `tiers`, from 0, of those with no arc between two of their variables."""
    direct_tiers: bool = False
    """Whether the tiers are Tetrad's, which let a path lead back through a column that is in no tier."""
    required: Sequence[Pair] = ()
    """(parent, child)"""
    forbidden: Sequence[Pair] = ()
    """(parent, child)"""
    probabilities: Sequence[tuple[str, str, float]] = ()
    """(parent, child, the arc's prior probability), or a mapping from (parent, child)."""
    precedences: Sequence[Pair] = ()
    """(a, b) where a comes before b in the causal order, joined or not."""
    latents: Sequence[Latent] = ()
    lines: dict[str, str] = field(default_factory=dict, compare=False, repr=False)
    """For knowledge from a file, each statement's `wording` to the line that made it. Errors quote these."""

    def __post_init__(self) -> None:
        latents = (self.latents,) if isinstance(self.latents, Latent) else _items("latents", self.latents)
        vars(self).update(
            tiers=tuple(map(tidy_all, _items("tiers", self.tiers))),
            closed_tiers=_items("closed_tiers", self.closed_tiers),
            probabilities=_probabilities(self.probabilities),
            direct_tiers=bool(self.direct_tiers),
            latents=latents,
        )
        for name in ("required", "forbidden", "precedences"):
            vars(self)[name] = tuple(_pair(name, pair) for pair in _items(name, getattr(self, name)))
        for tier in self.closed_tiers:
            if type(tier) is not int or not 0 <= tier < len(self.tiers):
                raise MbsplitError(
                    f"closed_tiers holds {tier!r}, but there are {len(self.tiers)} tiers, counted from 0"
                )
        for latent in latents:
            if not isinstance(latent, Latent):
                raise MbsplitError(f"latents must be like Latent('H', ['A', 'B']), not {latent!r}")

    def cite(self, kind: str, *terms: str | float) -> str:
        """A statement as its file has it, or else in words."""
        words = wording(kind, *terms)
        return self.lines.get(words, words)


_WORDINGS = {
    "tier": "{!r} in tier {}",
    "closed": "closed tier {}",
    "required": "required {!r} -> {!r}",
    "forbidden": "forbidden {!r} -> {!r}",
    "probability": "{!r} -> {!r} with probability {}",
    "precedence": "{!r} before {!r}",
    "latent": "latent {!r}",
}


def wording(kind: str, *terms: str | float) -> str:
    """One statement in words."""
    return _WORDINGS[kind].format(*terms)


def quote_line(source: str, number: int, text: str) -> str:
    """A line of a file as an error shows it."""
    words = " ".join(text.split())
    return f"{source} line {number} `{words if len(words) <= 100 else words[:97] + '...'}`"


def _items(what: str, given: object) -> tuple[Any, ...]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise MbsplitError(f"{what} must be a list, not {given!r}")
    return tuple(given)


def _pair(what: str, given: object) -> Pair:
    if not isinstance(given, tuple | list) or len(given) != 2 or any(isinstance(g, tuple | list) for g in given):
        raise MbsplitError(f"{what} must be a list of pairs such as [('A', 'B')], but holds {given!r}")
    first, second = tidy_all(given)
    return first, second


def _probabilities(given: object) -> tuple[tuple[str, str, float], ...]:
    if isinstance(given, Mapping):
        given = [(*_pair("probabilities", arc), probability) for arc, probability in given.items()]
    triples = []
    for item in _items("probabilities", given):
        match item:
            case (parent, child, Real() as probability) if 0 <= float(probability) <= 1:
                triples.append((*_pair("probabilities", (parent, child)), float(probability)))
            case _:
                raise MbsplitError(f"probabilities must be (parent, child, a number from 0 to 1), not {item!r}")
    return tuple(triples)
