"""Columns that say the same thing.

Swapping two such columns leaves every message length as it is, so the posterior treats them alike. A chain cannot
show that, since it would have to move all their arcs in one step.
"""

from collections import defaultdict
from hashlib import blake2b
from itertools import product

from mbsplit_learners.model import Model
from mbsplit_learners.posterior.region import NEGLIGIBLE
from mbsplit_learners.priors import Arc
from mbsplit_learners.problem import Problem


def twins(problem: Problem) -> dict[int, tuple[int, ...]]:
    """For each observed variable, itself and all that neither the rows nor the priors tell from it."""
    rows, priors = problem.rows, problem.priors
    named = {variable for arc in [*priors.arcs, *priors.precedences] for variable in arc}
    alike = defaultdict(list)
    for variable, (first, arity) in enumerate(zip(rows.first, rows.arities, strict=True)):
        *states, natural = (blake2b(line.tobytes()).digest() for line in rows.bits[first : first + arity + 1])
        states += [blake2b(rows.located(variable).tobytes()).digest()] if variable in problem.scales else []
        key = variable if variable in named else (*sorted(states), natural, priors.tiers.get(variable))
        alike[key].append(variable)
    return {variable: group for group in map(tuple, alike.values()) for variable in group}


def shared_among_twins(groups: dict[int, tuple[int, ...]], arcs: dict[Arc, float], best: Model) -> dict[Arc, float]:
    """Each arc's probability, spread evenly over the arcs that swapping twins turns it into.

    Negligible shares are left out, except those of `best`'s arcs.
    """

    def ends(arc: Arc) -> tuple[tuple[int, ...], ...]:
        return tuple(groups.get(end, (end,)) for end in arc)

    shares: dict[tuple[tuple[int, ...], ...], float] = defaultdict(float)
    for arc, probability in arcs.items():
        parents, children = ends(arc)
        shares[parents, children] += probability / (len(parents) * (len(children) - (parents == children)))
    notable = (arc for pair, share in shares.items() if share >= NEGLIGIBLE for arc in product(*pair))
    kept = ((parent, child) for parent, child in [*notable, *best.arcs()] if parent != child)
    return {arc: shares[ends(arc)] for arc in kept if ends(arc) in shares}
