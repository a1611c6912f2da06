"""What `check` returns."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

LEVEL = 0.05
"""The chance that any independence is said to fail when all of them hold."""

_MOST_LINES = 20


@dataclass(frozen=True)
class Independence:
    """The model's claim that two variables are independent given some others, and the test of it."""

    first: str
    second: str
    given: tuple[str, ...]
    cases: float
    strength: float
    """How strongly the two still go together, from 0 to 1, on the scale of a correlation."""
    p_value: float
    """Already corrected for the number of independences."""

    @property
    def fails(self) -> bool:
        return self.p_value < LEVEL

    def __str__(self) -> str:
        return f"{self.first} and {self.second}{' given ' if self.given else ''}{', '.join(self.given)}"


@dataclass(frozen=True)
class Fit:
    """The mean log probability of a case, in nits. Higher is better."""

    log_likelihood: float
    standard_error: float
    cases: float
    impossible: float
    """Cases that the model rules out. The mean leaves them out."""

    def __str__(self) -> str:
        text = f"{self.log_likelihood:.4f} ± {self.standard_error:.4f} nits a case, over {self.cases:,.0f} cases"
        return f"{text}; {self.impossible:,.0f} more cannot happen in this model" if self.impossible else text


@dataclass(frozen=True)
class Check:
    tests: tuple[Independence, ...]
    """The worst first."""
    implied: int
    """The pairs of observed variables that no arc joins, tested or not."""
    fit: Fit | None
    """That of the model as it stands. None for a graph, which has no parameters."""
    cross_validated_fit: Fit | None
    """That of the model's arcs with their parameters fitted to other rows of the table, where `fit` will not do."""
    notes: tuple[str, ...]

    @property
    def failures(self) -> tuple[Independence, ...]:
        """The independences that the table contradicts, the worst first."""
        return tuple(test for test in self.tests if test.fails)

    def lines(self) -> Iterator[str]:
        """The lines of `summary`."""
        failures = self.failures
        yield f"Independences: {self.implied:,} implied, {len(self.tests):,} tested, {len(failures):,} failed"
        if failures:
            yield "  strength  p-value  the model calls these independent"
        for test in failures[:_MOST_LINES]:
            p_value = "<1e-99" if test.p_value < 1e-99 else f"{test.p_value:.2g}"
            yield f"  {test.strength:8.2f}  {p_value:>7}  {test}"
        if len(failures) > _MOST_LINES:
            yield f"  and {len(failures) - _MOST_LINES:,} more"
        if self.fit:
            yield f"Fit to these rows: {self.fit}"
        if self.cross_validated_fit:
            yield f"Held-out fit, by cross-validation: {self.cross_validated_fit}"
        yield from (f"Note: {note}" for note in self.notes)

    def summary(self) -> str:
        """What `mbsplit check` prints."""
        return "\n".join(self.lines())

    def to_dict(self) -> dict[str, Any]:
        """What `mbsplit check --json` prints."""
        return asdict(self) | {"failures": [asdict(test) for test in self.failures]}

    def __str__(self) -> str:
        return self.summary()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self.summary())
