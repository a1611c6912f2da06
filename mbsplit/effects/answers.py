"""What `effect` returns."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

Method = Literal["adjustment", "experiment", "front door", "instrument", "indicators", "association", "outcome first"]

_POOR_MATCH = 0.1
_POOR_VARIATION = 0.02


@dataclass(frozen=True)
class Interval:
    """An estimate and its 95% interval."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Overlap:
    """Whether cases that are alike in all that is adjusted for still differ in the treatment."""

    cases: tuple[int, int] | None = None
    """For a treatment with states, the cases at each of the two values."""
    effective_cases: tuple[float, float] | None = None
    """How many cases those are worth, once they are weighted to resemble the whole population."""
    unmatched: float | None = None
    """The share of cases whose chance of one of the values is under a tenth of that value's overall share."""
    unexplained: float | None = None
    """For a number, the share of its variance that the adjusted variables leave unexplained."""

    @property
    def poor(self) -> bool:
        """Whether the estimate leans on extrapolation."""
        if self.unexplained is not None:
            return self.unexplained < _POOR_VARIATION
        return (self.unmatched or 0) > _POOR_MATCH


@dataclass(frozen=True, kw_only=True)
class Answer(Interval):
    """The effect according to some of the probable networks."""

    probability: float
    """That of those networks."""
    method: Method
    """An "association" is what is left when a latent confounds and nothing gets round it. It is not the effect."""
    cases: int = 0
    slope: Interval | None = None
    """For a treatment that is a number, the change in the outcome for each unit of it."""
    means: tuple[float, float] | None = None
    """The outcome's mean or probability if everyone had the first value, and the second."""
    adjusted: dict[str, str] = field(default_factory=dict)
    """Each variable that was adjusted for, and why."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Nearby variables that were not, and why."""
    through: tuple[str, ...] = ()
    """The mediators, instruments or indicators that the method uses."""
    latents: tuple[str, ...] = ()
    """The latents that confound."""
    overlap: Overlap | None = None


@dataclass(frozen=True, kw_only=True)
class Effect(Interval):
    """How much the outcome changes if the treatment is set to the second of `values` and not the first.

    `estimate` is that of the most probable answer, and `low` and `high` take in every probable one. The answer that the
    outcome comes first gives the estimate only if its probability is above 0.9.
    """

    treatment: str
    outcome: str
    values: tuple[str, str]
    state: str | None
    """The state of the outcome whose probability changes. If None, the change is in its mean."""
    given: dict[str, str]
    """The subgroup."""
    slope: Interval | None
    settled: bool
    """False if the probable networks disagree, a latent confounds beyond repair, or the groups hardly overlap."""
    answers: tuple[Answer, ...]
    """The most probable first."""
    notes: tuple[str, ...]
    """Why it is not settled, and what it rests on."""

    def lines(self) -> Iterator[str]:
        """The lines of `summary`."""
        from mbsplit.effects.wording import describe

        return describe(self)

    def summary(self) -> str:
        """What `mbsplit effect` prints."""
        return "\n".join(self.lines())

    def to_dict(self) -> dict[str, Any]:
        """What `mbsplit effect --json` prints."""
        return asdict(self)

    def __str__(self) -> str:
        return self.summary()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self.summary())
