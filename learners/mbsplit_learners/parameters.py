"""The whole network against the whole table: its local models, its length, and what it says of each unknown."""

import math
from dataclasses import dataclass

import numpy as np

from mbsplit_learners.compiled.arrays import Floats, Ints
from mbsplit_learners.data.rows import Rows, rows_of
from mbsplit_learners.em.sampled import SampledEm
from mbsplit_learners.latents.prices import latent_price
from mbsplit_learners.local.fitted import Fitted
from mbsplit_learners.local.relabelling import with_child_relabelled, with_parent_relabelled
from mbsplit_learners.local.table import structure_cost
from mbsplit_learners.model import Model
from mbsplit_learners.problem import Problem

_FINAL_STEPS = 2  # the search has brought the draws to equilibrium, so these only average their noise away
_FINAL_DRAWS = 8


@dataclass(frozen=True)
class Parameters:
    fitted: dict[int, Fitted]
    """By child."""
    beliefs: dict[int, Floats]
    """For each latent, [row, state]."""
    length: float


def refill(problem: Problem, incomplete: Rows, model: Model, rng: np.random.Generator) -> Problem:
    """With each missing cell drawn from its posterior under `model`."""
    em = SampledEm(problem, incomplete, model, list(model.parents))
    draws = em.complete(_fit_all(problem, model), rng, 1).draws[:, : problem.observed]
    sent = np.array([incomplete.sent(variable) for variable in range(problem.observed)])
    cuts = {variable: scale.cuts for variable, scale in problem.scales.items()}
    return problem.refilled(rows_of(incomplete.arities, draws, sent, incomplete, cuts))


def parameterize(
    problem: Problem, incomplete: Rows | None, model: Model, rng: np.random.Generator, hurried: bool = False
) -> Parameters:
    """If `hurried`, missing cells are taken as they were last drawn."""
    fitted, beliefs, length = _fit_all(problem, model), dict[int, Floats](), model.length
    if incomplete is None or hurried:
        for latents, holding in model.latent_groups():
            em = SampledEm(problem, problem.rows, model, holding)
            marginals = em.complete(fitted, rng, 0, beliefs=True).marginals
            beliefs |= {latent: marginals[em.places[latent]] for latent in latents}
    else:
        em = SampledEm(problem, incomplete, model, list(model.parents))
        for _ in range(_FINAL_STEPS):
            draws = em.complete(fitted, rng, em.affordable(_FINAL_DRAWS)).draws
            fitted = (refit := em.refit(draws)).fitted
        completion = em.complete(fitted, rng, 0, beliefs=True)
        beliefs = {latent: completion.marginals[em.places[latent]] for latent in model.latents}
        length = em.length(refit, draws, completion) + math.fsum(problem.arc_cost(*arc) for arc in model.arcs())
        length += math.fsum(
            latent_price(problem, each, bool(model.parents[latent])) for latent, each in model.latents.items()
        )
    length += problem.score.structure_weight * structure_cost(problem.observed, 0, problem.arc_probability)
    children = model.children()
    for latent in model.latents:
        order = _natural_order(
            problem,
            beliefs[latent],
            [each for each in children[latent] if each < problem.observed],
            model.latents[latent].trait,
        )
        beliefs[latent], fitted[latent] = beliefs[latent][:, order], with_child_relabelled(fitted[latent], order)
        for child in children[latent]:
            parents = model.parents[child]
            arities = [
                model.latents[each].states if each in model.latents else problem.rows.arities[each] for each in parents
            ]
            fitted[child] = with_parent_relabelled(fitted[child], parents.index(latent), order, arities)
    return Parameters(fitted, beliefs, length)


def _natural_order(problem: Problem, q: Floats, children: list[int], trait: int) -> Ints:
    """A latent's states along the direction in which they differ most, so that most of its children rise with them."""
    rows, masses, rises = problem.rows, q * problem.rows.weights[:, None], [np.zeros(q.shape[1])]
    totals = masses.sum(0) + 1e-9
    for child in children:
        codes = rows.codes[child] - np.average(rows.codes[child], weights=rows.weights)
        rises.append(
            np.einsum("rs,r->s", masses, codes) / totals / np.sqrt(np.average(codes**2, weights=rows.weights) + 1e-9)
        )
    signs = np.sign(np.einsum("cs,s,ds->cd", rises, totals, [max(rises, key=lambda rise: (rise**2 * totals).sum())]))
    along = (signs * rises).sum(0) * (1 if signs.sum() >= 0 else -1)
    states = np.arange(len(along))
    if trait:
        return states if (along * totals * states).sum() >= 0 else states[::-1]
    return np.argsort(along, kind="stable")


def _fit_all(problem: Problem, model: Model) -> dict[int, Fitted]:
    """The families without a latent, fitted to the rows as they are filled, beside those that `model` holds."""
    if not (children := [child for child in model.parents if child not in model.fitted]):
        return dict(model.fitted)
    em = SampledEm(problem, problem.rows, model, children)
    return em.refit(em.known[None]).fitted | model.fitted
