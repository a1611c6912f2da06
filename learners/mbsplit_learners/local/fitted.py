"""A variable's fitted local model, as plain arrays: what tasks pass on, and what a result keeps.

Every variable has *nodes*. A discrete one has a node for each state. A number has a node at each knot of its `Scale`.
A cell's *position* is its state's number, or for a number the piece that it lies in plus the fraction of the way
across. A function of a variable is then its values at the nodes, interpolated linearly and continued beyond the ends.
"""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

# Not those of `compiled.arrays`, as every saved model is read through this module, which must not load the compiler.
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

NOISE_REACH, NOISE_NODES = 8.0, 128
"""`Fitted.noise` has this many nodes, evenly spaced from minus to plus the reach. No residual of note lies further."""
NOISE_TAIL = 0.5
"""Beyond the reach, the noise's log density falls by this much a unit, so that an outlier is never impossible."""
LEAST_LEAK = 1e-3
"""A noisy-or whose drive η is below this has P(on) = P(on at this) × exp(η / this − 1), which keeps it positive."""


class Kind(IntEnum):
    """Below, η is `intercepts` plus the sum of each parent's effect at its position."""

    TABLE = 0
    """A distribution over the child's states for each combination of the parents' states."""
    TREE = 1
    """The same for each leaf of a tree."""
    LOGIT = 2
    """P(state s) ∝ exp(η[s − 1]), with 1 for state 0."""
    ORDINAL = 3
    """P(state ≤ s) = 1 / (1 + exp(Σ effects − intercepts[s]))."""
    NOISY_OR = 4
    """Of two states, P(state 0) = exp(−η)."""
    NOISY_AND = 5
    """Of two states, P(state 1) = exp(−η)."""
    REGRESSION = 6
    """`response` at the child's position is η plus noise. A trait's states share out that density among them."""


@dataclass(frozen=True, eq=False)
class Scale:
    """How a numeric column lies along its nodes."""

    knots: Floats
    """Strictly rising, and at least two. The first and last lie half the accuracy beyond the values seen."""
    accuracy: float
    """A value stands for an interval this wide around it. Values lie a whole number of these apart, or nearly."""
    scores: Floats
    """[node]: the normal score, strictly rising. The column's own distribution is that of a standard normal score."""
    cuts: Floats
    """The rising positions at which the column's bins meet: a position's bin is the number of these below it."""
    closed: tuple[bool, bool] = (False, False)
    """Whether the values pile up at the low and the high end. All that lies beyond such an end counts as its value."""

    def positions(self, values: Floats) -> Floats:
        """NaN stays NaN."""
        knots = self.knots
        low, high = knots[0] + self.accuracy / 2, knots[-1] - self.accuracy / 2
        values = np.clip(values, low if self.closed[0] else -np.inf, high if self.closed[1] else np.inf)
        piece = np.searchsorted(knots[1:-1], values)
        return np.asarray(piece + (values - knots[piece]) / np.diff(knots)[piece])


def _empty() -> Floats:
    return np.zeros(0)


@dataclass(frozen=True, eq=False)
class Fitted:
    """Parents are known by their place in the family. A field that a kind does not use is empty.

    A table or a tree takes a number by its bin. As the child of one, a number has its own distribution within its bin.
    """

    kind: Kind
    table: Floats = field(default_factory=_empty)
    """Of a table, an axis for each parent and then the child's. Of a tree, [leaf, child's state]."""
    tree: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    """From index 0: a leaf is −1 − its number; a split is a parent's place, then where each of its states leads."""
    effects: tuple[Floats, ...] = ()
    """For each parent, [node, output]. A logit has an output for each state but the first, and other kinds one."""
    intercepts: Floats = field(default_factory=_empty)
    response: Floats = field(default_factory=_empty)
    """[node of the child], strictly rising, in units of the noise."""
    noise: Floats = field(default_factory=_empty)
    """The noise's log density at NOISE_NODES, linear between them. If empty, the noise is standard normal."""
    support: Floats = field(default_factory=_empty)
    """For each row of a table or leaf of a tree, the counts and pseudo-counts behind it: a Dirichlet's total."""
