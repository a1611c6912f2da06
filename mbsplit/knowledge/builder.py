"""Knowledge as a parser gathers it, with the line of each statement."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise, product
from typing import Any

from mbsplit.knowledge.statements import Knowledge, Latent, wording


class KnowledgeBuilder:
    """`line` is always the quoted line that makes the statement."""

    def __init__(self) -> None:
        self.latents: list[Latent] = []
        self._tiers: list[list[str]] = []
        self._statements: dict[str, list[Any]] = defaultdict(list)
        self._lines: dict[str, str] = {}

    def state(self, line: str, kind: str, *terms: str | float) -> None:
        """Record one statement, in the terms of `wording`."""
        words = wording(kind, *terms)
        if words not in self._lines:
            self._lines[words] = line
            self._statements[kind].append(terms)

    def state_all(self, line: str, kind: str, firsts: Iterable[str], seconds: Iterable[str]) -> None:
        """Record a statement about every pair."""
        for first, second in product(firsts, seconds):
            self.state(line, kind, first, second)

    def add_tier(self, members: Iterable[tuple[str, str]], closed_by: str | None = None) -> None:
        """Append a tier of (name, line), closed if a line says so."""
        number = len(self._tiers)
        lines = dict(members)
        self._tiers.append(list(lines))
        for name, line in lines.items():
            self.state(line, "tier", name, number)
        if closed_by:
            self.state(closed_by, "closed", number)

    def add_chain(self, line: str, groups: Sequence[Sequence[str]]) -> None:
        """Put each group before the next, apart from the tiers."""
        for earlier, later in pairwise(groups):
            self.state_all(line, "precedence", earlier, later)

    def finish(self, direct_tiers: bool = False) -> Knowledge:
        """All that was stated."""
        return Knowledge(
            tiers=self._tiers,
            closed_tiers=[number for (number,) in self._statements["closed"]],
            direct_tiers=direct_tiers,
            required=self._statements["required"],
            forbidden=self._statements["forbidden"],
            probabilities=self._statements["probability"],
            precedences=self._statements["precedence"],
            latents=self.latents,
            lines=self._lines,
        )
