"""Ways in which a variable can depend on its parents, other than by a full table.

A child depends on its parents' recorded values, after any rounding, so the graph is exactly true of the rows.
Several mechanisms lie outside what mbsplit can state, as real ones do.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.stats import norm, rankdata

Values = NDArray[Any]


def _standardised(values: Values) -> Values:
    return (values - values.mean()) / (values.std() or 1)


@dataclass(frozen=True)
class Family:
    """What a mechanism draws one variable from."""

    parents: list[Values]
    strengths: list[float]
    rows: int
    rng: Generator

    def signals(self) -> list[Values]:
        """Each parent as a standardised number. A category gets a random level for each state, an amount its log."""
        signals = []
        for values in self.parents:
            if values.dtype.kind == "U":
                states, codes = np.unique(values, return_inverse=True)
                values = (self.rng.permutation(len(states)) + self.rng.uniform(-0.3, 0.3, len(states)))[codes]
            elif values.min() >= 0:
                values = np.log1p(values)
            signals.append(_standardised(values))
        return signals

    def drive(self, terms: list[Values] | None = None) -> Values:
        """A sum of the signals, or of other terms, each with a random weight. Many parents get smaller weights."""
        terms = self.signals() if terms is None else terms
        weights = self.rng.uniform(0.45, 1.1, len(terms)) * self.rng.choice([-1, 1], len(terms)) * self.strengths
        return weights @ np.reshape(terms, (len(terms), self.rows)) / max(len(terms) / 2, 1) ** 0.35

    def normal(self) -> Values:
        return self.rng.standard_normal(self.rows)

    def pick(self, choices: list[Any]) -> Any:
        return choices[self.rng.integers(len(choices))]


Mechanism = Callable[[Family], Values]


def gaussian(family: Family) -> Values:
    return family.drive() + family.normal()


def odd_noise(family: Family) -> Values:
    """A straight line with Laplace, gamma or two-humped noise."""
    rng, rows = family.rng, family.rows
    humps = 3.0 * (rng.random(rows) < rng.uniform(0.25, 0.5)) + 0.7 * family.normal()
    noise = family.pick([rng.laplace(size=rows), rng.gamma(rng.uniform(2, 5), size=rows), humps])
    return family.drive() + _standardised(noise)


def uneven_spread(family: Family) -> Values:
    """A straight line whose noise widens or narrows with the first parent."""
    signals = family.signals()
    spread = np.exp(family.pick([-0.35, 0.35]) * signals[0].clip(-2.5, 2.5)) if signals else 1
    return family.drive(signals) + spread * family.normal()


CURVES: list[Callable[[Values], Values]] = [
    lambda x: np.exp(-((x - 0.4) ** 2)),  # a peak
    lambda x: 1 / (1 + np.exp(-1.5 * x - 1.5)),  # saturation
    lambda x: np.sign(x) * np.sqrt(np.abs(x)),
    lambda x: np.exp(0.7 * x.clip(max=2.5)),
    lambda x: np.digitize(x, [-0.6, 0.8]) + 0.2 * x,  # two steps
    lambda x: x / (1 + x**2),  # a rise that fades at both ends
]


def curved(family: Family) -> Values:
    terms = [_standardised(family.pick(CURVES)(signal)) for signal in family.signals()]
    return family.drive(terms) + family.normal()


def interacting(family: Family) -> Values:
    """Each parent has an effect of its own, and one of the first two changes the other's."""
    signals = family.signals()
    product = 0.6 * signals[0] * signals[1].clip(-1.5, 1.5) if len(signals) > 1 else 0
    return family.drive(signals) + product + family.normal()


def count(family: Family) -> Values:
    """Poisson or negative binomial, with a log link."""
    rate = np.exp(family.rng.uniform(0, 2.5) + 0.5 * family.drive().clip(-4, 4))
    return family.rng.poisson(rate * family.pick([1, family.rng.gamma(4, 1 / 4, family.rows)]))


def spending(family: Family) -> Values:
    """Zero in up to half of the rows, and otherwise a gamma amount, to the cent."""
    drive = family.drive()
    wish = drive + family.normal()
    amount = family.rng.gamma(3, 20 * np.exp(0.4 * drive.clip(-4, 4)))
    return np.where(wish > np.quantile(wish, family.rng.uniform(0.15, 0.5)), amount.round(2), 0)


def rounded(family: Family) -> Values:
    """Recorded in steps of up to two thirds of its spread, with the highest twentieth cut to one value."""
    steps = np.round(_standardised(gaussian(family)) * family.rng.uniform(1.5, 5))
    return 5 * np.minimum(steps, np.quantile(steps, 0.95, method="lower"))


def probit(family: Family) -> Values:
    return (gaussian(family) > family.rng.uniform(-0.8, 0.8)).astype(int)


def noisy_or(family: Family) -> Values:
    """Each parent that is on may turn it on, and so may a leak. The parents are 0 or 1."""
    rng = family.rng
    on = rng.random(family.rows) < (rng.uniform(0.01, 0.08) if family.parents else rng.uniform(0.08, 0.25))
    for parent in family.parents:
        on |= (parent == 1) & (rng.random(family.rows) < rng.uniform(0.25, 0.85))
    return on.astype(int)


def rating(family: Family) -> Values:
    """From 1 to between 4 and 7 points, which are used unevenly."""
    shares = family.rng.dirichlet(np.full(family.rng.integers(4, 8), 5))
    opinion = 1.3 * family.drive() + family.normal()
    return 1 + np.digitize(opinion, np.quantile(opinion, shares.cumsum()[:-1]))


def category(family: Family) -> Values:
    """The best of three to five options, each with a noisy appeal of its own: a multinomial probit."""
    appeals = [
        0.8 * family.drive() + family.normal() + family.rng.normal(0, 0.3) for _ in range(family.pick([3, 4, 5]))
    ]
    return np.array(["north", "east", "south", "west", "centre"])[np.argmax(appeals, axis=0)]


def profile(family: Family) -> Values:
    """Normal, with a mean and a spread for each class of its first parent, which is a category."""
    classes, codes = np.unique(family.parents[0], return_inverse=True)
    return 1.3 * family.drive() + family.rng.uniform(0.7, 1.3, len(classes))[codes] * family.normal()


def income(family: Family) -> Values:
    """Normal underneath, but recorded on a Pareto scale."""
    scores = _standardised(gaussian(family))
    return np.round(20_000 * norm.sf(scores) ** -0.4)


def percentile(family: Family) -> Values:
    return np.ceil(100 * rankdata(gaussian(family)) / family.rows)


def any_kind(family: Family) -> Values:
    kinds = [gaussian, odd_noise, curved, count, spending, income, percentile, probit, rating, category]
    return family.pick(kinds)(family)


def draw(graph: nx.DiGraph, mechanisms: Mapping[Any, Mechanism], rows: int, rng: Generator) -> dict[Any, Values]:
    """Every variable's values. An arc marked `faint` has half the weight."""
    values: dict[Any, Values] = {}
    for child in nx.topological_sort(graph):
        arcs = graph.pred[child]
        strengths = [0.5 if arc.get("faint") else 1.0 for arc in arcs.values()]
        values[child] = mechanisms[child](Family([values[parent] for parent in arcs], strengths, rows, rng))
    return values
