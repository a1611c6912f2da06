"""What a query returns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Answer:
    """The distribution of a target, and what it rests on that the data did not decide."""

    target: str
    probabilities: dict[str, float]
    caveats: tuple[str, ...] = ()

    def __getitem__(self, state: str) -> float:
        return self.probabilities[state]
