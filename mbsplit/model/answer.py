"""What a network says when it is asked."""

from dataclasses import dataclass

COVERAGE = 0.95
"""An interval leaves out equal shares at each end, and holds this much."""


@dataclass(frozen=True)
class Answer:
    """The distribution of a target, and what it rests on that the data did not decide."""

    target: str
    probabilities: dict[str, float]
    """Of each state, or of each of a number's bins."""
    caveats: tuple[str, ...] = ()
    mean: float | None = None
    """Of a number or a trait."""
    interval: tuple[float, float] | None = None
    """Where a number or a trait lies in 95% of such cases."""
    error: float = 0.0
    """If the answer was sampled, the largest standard error of the probabilities. Zero if it is exact."""
    mean_error: float = 0.0
    """The same for the mean."""

    def __getitem__(self, state: str) -> float:
        return self.probabilities[state]


@dataclass(frozen=True)
class Strength:
    """What an arc does while the child's other parents are held still."""

    strength: float
    """The spread that the parent causes, over the child's whole spread: for a straight line, the standardised slope."""
    sign: str
    """"+" or "-" if more of the parent means more or less of the child, "mixed" if both, "" if either has no order."""

    @property
    def signed(self) -> float:
        return -self.strength if self.sign == "-" else self.strength
