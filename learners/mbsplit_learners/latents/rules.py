"""The priors that concern one region, as the search's kernels take them."""

import numpy as np

from mbsplit_learners.problem import Problem, Region
from mbsplit_learners.structure.tom import FORBIDDEN, NONE, REQUIRED, Rules, make_lists

_TIE_COST = 2e-6  # twice the search's tolerance: enough to settle an exact tie, and nothing else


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
    return Rules(
        problem.arc_cost(NONE, NONE),
        codes,
        costs,
        closed,
        bounds,
        earlier,
        later,
        frozen,
        ranks,
        len(tie_ranks),
        np.zeros(size),
    )
