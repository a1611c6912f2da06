"""What every task of one job shares, and the part of the network that one task works on."""

import math
import zlib
from dataclasses import dataclass, field

import numpy as np

from mbsplit_learners.compiled.arrays import Floats, Ints
from mbsplit_learners.data.rows import Rows
from mbsplit_learners.local.table import Score, arc_probability
from mbsplit_learners.model import Model
from mbsplit_learners.priors import Arc, Priors
from mbsplit_learners.structure.tom import FORBIDDEN, NONE, REQUIRED, Rules, make_lists

_ARCS_PER_VARIABLE = 0.6
_MAX_ARC_PROBABILITY = 0.25
_TIE_COST = 2e-6


@dataclass(frozen=True)
class Problem:
    rows: Rows
    """With any missing cells filled in by draws."""
    frequencies: Floats
    """[line]: each state's share of its column, with lines as in `rows.bits`."""
    score: Score
    priors: Priors
    arc_probability: float
    cases: float
    """The rows' total weight."""
    tie_ranks: Ints
    """[variable]: settles ties. They vary with the sample and the seed, so a resampling shows a tie for what it is."""

    @property
    def observed(self) -> int:
        return len(self.rows.arities)

    def declared_states(self, latent: int) -> int | None:
        """For a declared latent its number of states, or 0 if that is left open. None for any other."""
        index = latent - self.observed
        return self.priors.latent_states[index] if 0 <= index < len(self.priors.latent_states) else None

    def arc_cost(self, parent: int, child: int) -> float:
        """What an arc adds to the message, or FORBIDDEN.

        With odds w and w′ for its two directions, each possible in half the orders, P(arc) = w / (2 + w + w′).
        """
        odds = self.arc_probability / (1 - self.arc_probability)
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


def make_problem(rows: Rows, score: Score, priors: Priors, seed: int = 0) -> Problem:
    """The arc probability is equation 3.4 for a sparse network, and is the same in every stage."""
    count, frequencies = len(rows.arities), state_shares(rows)
    probability = min(arc_probability(_ARCS_PER_VARIABLE * count, count), _MAX_ARC_PROBABILITY)
    tie_ranks = np.random.default_rng([seed, zlib.crc32(frequencies.round(9).tobytes())]).permutation(count)
    cases = float(rows.weights.sum())
    return Problem(rows, frequencies, score, priors, 0.5 if score.plain else probability, cases, tie_ranks)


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


def make_rules(problem: Problem, region: Region, slots: dict[int, int], size: int) -> Rules:
    """The priors that concern a region, whose variables are renumbered by `slots` into range(size)."""
    priors = problem.priors
    stated = {arc: REQUIRED if required else FORBIDDEN for arc, required in region.settled.items()}
    stated |= {arc: REQUIRED if chance == 1 else problem.arc_cost(*arc) for arc, chance in priors.arcs.items()}
    special = sorted(
        (slots[parent] * size + slots[child], cost)
        for (parent, child), cost in stated.items()
        if parent in slots and child in slots and child not in region.frozen
    )
    closed, frozen = np.full(size, NONE), np.zeros(size, np.bool_)
    bounds = np.tile([0.0, max(priors.tiers.values(), default=0) + 1.0], (size, 1))
    for variable in priors.tiers.keys() & slots.keys():
        tier = priors.tiers[variable]
        bounds[slots[variable]] = tier, tier + 1
        closed[slots[variable]] = tier if tier in priors.closed_tiers else NONE
    frozen[[slots[variable] for variable in region.frozen]] = True
    pairs = [(slots[a], slots[b]) for a, b in priors.precedences | region.precedences if a in slots and b in slots]
    before, after = np.array(pairs, np.int64).reshape(-1, 2).T
    codes, costs = np.array([code for code, _ in special], np.int64), np.array([cost for _, cost in special], float)
    earlier, later = make_lists(size, after, before), make_lists(size, before, after)
    ranks = np.arange(size, dtype=np.float64)
    tie_ranks = problem.tie_ranks[[variable for variable in slots if variable < problem.observed]]
    ranks[tie_ranks.argsort()] = np.arange(len(tie_ranks))
    ranks *= _TIE_COST
    return Rules(problem.arc_cost(NONE, NONE), codes, costs, closed, bounds, earlier, later, frozen, ranks)
