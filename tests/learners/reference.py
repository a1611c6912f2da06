"""Slow and obvious versions of what the engine computes, and small problems to try it on."""

import math
from dataclasses import dataclass
from itertools import combinations, permutations, product

import numpy as np

from mbsplit_learners.data.rows import gather_rows
from mbsplit_learners.latents.transfer import open_region
from mbsplit_learners.latents.workspace import Workspace
from mbsplit_learners.local.models import table_models
from mbsplit_learners.local.table import SCORES
from mbsplit_learners.model import Model
from mbsplit_learners.priors import Priors
from mbsplit_learners.problem import Region, make_problem


@dataclass
class Data:
    """Rows as the user gave them. `codes` and `forced` are [variable, row]."""

    arities: np.ndarray
    codes: np.ndarray
    weights: np.ndarray | None = None
    forced: np.ndarray | None = None

    def rows(self):
        return gather_rows(self.arities, self.codes, self.weights, self.forced)[0]

    def problem(self, score="camml", priors=None):
        return make_problem(self.rows(), SCORES[score], priors or Priors())

    def models(self, score="camml"):
        """In which every family is a table."""
        problem = self.problem(score)
        return table_models(problem.rows, problem.score, problem.frequencies)

    def table(self, family):
        """Counts, with an axis a variable, over the rows where no experiment set the last."""
        weights = np.ones(self.codes.shape[1]) if self.weights is None else self.weights
        counts = np.zeros(self.arities[list(family)])
        natural = True if self.forced is None else ~self.forced[family[-1]]
        np.add.at(counts, tuple(self.codes[list(family)]), weights * natural)
        return counts


def draw_data(parents, arities, rows, seed, concentration=0.5):
    """Rows from random tables. `parents` has a tuple for each variable, of lower numbers than its own."""
    rng, arities = np.random.default_rng(seed), np.array(arities)
    codes = np.zeros((len(arities), rows), np.uint8)
    for child, chosen in enumerate(parents):
        table = rng.dirichlet([concentration] * arities[child], tuple(arities[list(chosen)]))
        codes[child] = (rng.random((rows, 1)) > table[tuple(codes[list(chosen)])].cumsum(-1)[..., :-1]).sum(-1)
    return Data(arities, codes)


CONDITIONS = ["plain", "whole weights", "fractional weights", "interventions"]


def random_design(condition, shape, seed=0):
    """Weights and the cells set by experiment, or None, for a table of [variable, row]."""
    rng = np.random.default_rng(seed)
    weights = {
        "whole weights": rng.integers(0, 5, shape[1]) * 1.0,
        "fractional weights": rng.uniform(0.1, 1.5, shape[1]),
    }
    return weights.get(condition), rng.random(shape) < 0.25 if condition == "interventions" else None


def table_length(counts, pseudo_counts=None):
    """Equation 5.1, whose pseudo-counts are all 1."""
    arity = counts.shape[-1]
    alphas = [1.0] * arity if pseudo_counts is None else pseudo_counts
    length = counts.size / arity * (arity - 1) / 2 * math.log(math.pi * math.e / 6)
    for row in counts.reshape(-1, arity):
        length += math.lgamma(sum(row) + sum(alphas)) - math.lgamma(sum(alphas))
        length -= sum(math.lgamma(n + alpha) - math.lgamma(alpha) for n, alpha in zip(row, alphas, strict=True))
    return length


def scored_length(counts, score, frequencies):
    """A table under the best of a score's priors, the naming of it included."""
    lanes = zip(SCORES[score].flat, SCORES[score].centred, strict=True)
    return SCORES[score].table_cost + min(table_length(counts, flat + centred * frequencies) for flat, centred in lanes)


def subsets(variables):
    return [chosen for size in range(len(variables) + 1) for chosen in combinations(sorted(variables), size)]


def family_lengths(data, problem):
    """By (child, parents): its table under equation 5.1 and its arcs, for each family that the priors allow."""
    everyone, lengths = set(range(len(data.arities))), {}
    for child in everyone:
        required = {parent for parent in everyone if problem.priors.arcs.get((parent, child)) == 1}
        for parents in subsets(everyone - {child}):
            arcs = sum(problem.arc_cost(parent, child) for parent in parents)
            lengths[child, parents] = table_length(data.table((*parents, child))) + arcs
            if not required <= {*parents}:
                lengths[child, parents] = math.inf
    return lengths


def orders(size, priors):
    """Each lawful order with its prior weight. A variable without a tier is as likely to fall in any."""
    tiers = range(max(priors.tiers.values(), default=0) + 1)
    for placing in product(*([priors.tiers[each]] if each in priors.tiers else tiers for each in range(size))):
        weight = 1 / math.prod(math.factorial(placing.count(tier)) for tier in tiers)
        for order in permutations(range(size)):
            tiered = [placing[each] for each in order] == sorted(placing)
            if tiered and all(order.index(a) < order.index(b) for a, b in priors.precedences):
                yield order, weight


def required_model(problem):
    required = [arc for arc, probability in problem.priors.arcs.items() if probability == 1]
    return Model({child: tuple(a for a, b in required if b == child) for child in range(problem.observed)})


def full_space(problem, seed=0, vacancies=0):
    """A workspace that starts from the required arcs, and in which every pair is a candidate."""
    pairs = np.array(list(combinations(range(problem.observed), 2)))
    return Workspace(problem, Region(required_model(problem), pairs), np.random.default_rng(seed), vacancies)


def walk_in(space):
    """The caller must keep `space`, as a walk holds its local models only by their address."""
    return space.walk(open_region(space), space.pairs)


KNOWLEDGE = {
    "none": Priors(),
    "tiers": Priors(tiers={3: 0, 2: 0, 1: 1, 0: 1}, closed_tiers=frozenset({0})),
    "some tiers": Priors(tiers={2: 0, 0: 1}),
    "soft arcs": Priors(arcs={(3, 0): 0.9, (0, 1): 0.05, (1, 2): 0.3, (2, 1): 0.6}),
    "hard arcs": Priors(arcs={(3, 0): 1.0, (1, 2): 0.0}, precedences=frozenset({(2, 0)})),
}
