"""What every task of one job shares, and the part of the network that one task works on."""

import math
import zlib
from dataclasses import dataclass, field, replace

import numpy as np

from mbsplit_learners.compiled.arrays import Floats, Ints
from mbsplit_learners.data.rows import Rows
from mbsplit_learners.local.bases import Basis, make_basis
from mbsplit_learners.local.fitted import Scale
from mbsplit_learners.local.table import Score, arc_probability
from mbsplit_learners.model import Model
from mbsplit_learners.priors import Arc, Priors
from mbsplit_learners.structure.tom import FORBIDDEN

_ARCS_PER_VARIABLE = 0.6  # about half of what published networks have, as a false arc misleads more than a missed one
_ENOUGH_ROWS, NEAR_VARIABLES = (
    100,
    25,
)  # for each variable that could be near a latent; 2,500 show a correlation of 0.07
_MAX_ARC_PROBABILITY = 0.25  # so that among a handful of variables an arc still has to earn its place


@dataclass(frozen=True)
class Problem:
    rows: Rows
    """With any missing cells filled in by draws."""
    frequencies: Floats
    """[line]: each state's share of its column, with lines as in `rows.bits`."""
    score: Score
    priors: Priors
    arc_probability: float
    scales: dict[int, Scale]
    """Of the numbers."""
    bases: tuple[Basis, ...]
    cases: float
    """The rows' total weight."""
    tie_ranks: Ints
    """[variable]: settles ties. They vary with the sample and the seed, so a resampling shows a tie for what it is."""

    @property
    def observed(self) -> int:
        return len(self.rows.arities)

    @property
    def scarcity(self) -> float:
        """From 0, if the rows are enough to show a network's weaker arcs, towards 1 as they grow too few for that."""
        return max(1 - self.cases / (_ENOUGH_ROWS * min(self.observed, NEAR_VARIABLES)), 0.0)

    def refilled(self, rows: Rows) -> "Problem":
        """With other draws in the missing cells."""
        bases = list(self.bases)
        for variable, scale in self.scales.items():
            if not np.array_equal(rows.located(variable), self.rows.located(variable)):
                bases[variable] = make_basis(rows, variable, scale, None)
        return replace(self, rows=rows, bases=tuple(bases))

    def declared_states(self, latent: int) -> int | None:
        """For a declared latent its number of states, or 0 if that is left open. None for any other."""
        index = latent - self.observed
        return self.priors.latent_states[index] if 0 <= index < len(self.priors.latent_states) else None

    def arc_cost(self, parent: int, child: int) -> float:
        """What an arc adds to the message, or FORBIDDEN.

        With odds w and w′ for its two directions, each possible in half the orders, P(arc) = w / (2 + w + w′).
        """
        odds = (self.arc_probability / (1 - self.arc_probability)) ** self.score.structure_weight
        probability, reverse = self.priors.arcs.get((parent, child)), self.priors.arcs.get((child, parent))
        tier = self.priors.tiers.get(child)
        if probability == 0 or (tier in self.priors.closed_tiers and tier == self.priors.tiers.get(parent)):
            return FORBIDDEN
        if probability is None or probability == 1:
            return 0.0 if probability else -math.log(odds)
        if reverse is None:
            return -math.log(probability * (2 + odds) / (1 - probability))
        return -math.log(2 * probability / max(1 - probability - reverse, 1e-9))


def state_shares(rows: Rows) -> Floats:
    """As `Problem.frequencies`."""
    weights = map(rows.frequencies, range(len(rows.arities)))
    return np.concatenate([np.append(weight / max(weight.sum(), 1e-300), 0) for weight in weights])


def make_problem(
    rows: Rows,
    score: Score,
    priors: Priors,
    seed: int = 0,
    scales: dict[int, Scale] | None = None,
    levels: dict[int, Floats] | None = None,
) -> Problem:
    """`levels` are the values of the ratings' states. The arc probability is equation 3.4 for a sparse network."""
    count, frequencies = len(rows.arities), state_shares(rows)
    probability = min(arc_probability(_ARCS_PER_VARIABLE * count, count), _MAX_ARC_PROBABILITY)
    tie_ranks = np.random.default_rng([seed, zlib.crc32(frequencies.round(9).tobytes())]).permutation(count)
    scales, levels = scales or {}, levels or {}
    bases = tuple(make_basis(rows, variable, scales.get(variable), levels.get(variable)) for variable in range(count))
    return Problem(rows, frequencies, score, priors, probability, scales, bases, float(rows.weights.sum()), tie_ranks)


@dataclass(frozen=True)
class Region:
    """The variables of `model`, of which some are only context."""

    model: Model
    candidates: Ints
    """[pair, 2]: variables that may turn out to be joined."""
    frozen: frozenset[int] = frozenset()
    """Context: these keep the parents that the model gives them."""
    precedences: frozenset[Arc] = frozenset()
    """Pairs joined by a directed path outside the region."""
    settled: dict[Arc, bool] = field(default_factory=dict)
    """Arcs required, or forbidden, beyond the user's priors."""
