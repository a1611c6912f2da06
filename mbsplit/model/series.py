"""What a network knows of time, if its rows were repeated visits to subjects or the steps of one series.

A variable's own name means the present step. `x[t-1]` is the step before, and `x[t+2]` two steps on.
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

MAX_LAGS = 100

_AT_STEP = re.compile(r"(.+)\[t(?:([-+]) ?([0-9]{1,9}))?\]", re.DOTALL)


def at_step(name: str, step: int) -> str:
    """A variable's name at a step, counted from the present."""
    return f"{name}[t{step:+}]" if step else name


def split_step(name: str) -> tuple[str, int]:
    """The reverse of `at_step`, which also takes `x[t]`."""
    found = _AT_STEP.fullmatch(name)
    return (found[1], int(found[2] + found[3]) if found[2] else 0) if found else (name, 0)


@dataclass(frozen=True)
class Series:
    """How the rows follow one another."""

    subject: str = ""
    """The column that says whose each row is, or "" for a single series."""
    time: str = ""
    """The column that says when, or "" if the rows' own order does, or nothing does."""
    time_states: tuple[str, ...] = ()
    """If the times are words, these in their order."""
    step: float = 1.0
    """The usual gap between two visits, in the time's own unit."""
    lags: int = 0
    """How many steps back an arc may come from."""
    varying: tuple[str, ...] = ()
    """The variables that change from step to step. Each has a lagged copy for every lag."""
    constant: tuple[str, ...] = ()
    """The variables that never change within a subject."""
    history: int = 0
    """How many visits come before a row, on average."""
    time_unit: str = ""
    date_order: str | None = None
    """These two say how the time was read, as a `Column`'s do."""

    @property
    def copies(self) -> dict[str, tuple[str, int]]:
        """Each lagged copy's name, to its variable and how many steps back it looks."""
        return {at_step(name, -lag): (name, lag) for lag in range(1, self.lags + 1) for name in self.varying}

    def fits(self, variables: Collection[str]) -> bool:
        """Whether it could be that of a network with these variables."""
        is_sound = self.step > 0 and self.history >= 0 and 0 <= self.lags <= MAX_LAGS
        return is_sound and all(name in variables for name in [*self.varying, *self.constant, *self.copies])

    def context(self, variables: Iterable[str]) -> list[str]:
        """Those of the variables that are taken as given and never explained: the time and the lagged copies."""
        given = {self.time, *self.copies}
        return [name for name in variables if name in given]
