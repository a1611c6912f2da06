"""What an estimator gives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import stdtrit

from mbsplit.effects.answers import Interval, Overlap


class Figure(NamedTuple):
    """A number and its sampling variance, which is known to so many degrees of freedom."""

    value: float
    variance: float
    freedom: float

    def interval(self) -> Interval:
        reach = float(stdtrit(max(self.freedom, 1), 0.975) * np.sqrt(self.variance))
        return Interval(float(self.value), float(self.value - reach), float(self.value + reach))

    def times(self, factor: float) -> Self:
        return self._replace(value=self.value * factor, variance=self.variance * factor**2)

    @classmethod
    def pooled(cls, figures: Sequence[Self]) -> Self:
        """One figure from those of several fillings of the missing cells, by Rubin's rules."""
        values, variances, freedoms = np.transpose(figures)
        between = (1 + 1 / len(values)) * values.var(ddof=1)
        total = variances.mean() + between
        share = between / total if total else 0.0
        return cls(values.mean(), total, 1 / (share**2 / (len(values) - 1) + 1 / freedoms.mean()))


@dataclass(frozen=True)
class Estimate:
    contrast: Figure
    slope: Figure | None = None
    means: tuple[float, float] | None = None
    overlap: Overlap | None = None

    @classmethod
    def pooled(cls, estimates: Sequence[Self]) -> Self:
        first = estimates[0]
        if len(estimates) == 1:
            return first
        slopes, means = (
            [each.slope for each in estimates if each.slope],
            [each.means for each in estimates if each.means],
        )
        return replace(
            first,
            contrast=Figure.pooled([each.contrast for each in estimates]),
            slope=Figure.pooled(slopes) if slopes else None,
            means=tuple(np.mean(means, axis=0).tolist()) if means else None,
        )
