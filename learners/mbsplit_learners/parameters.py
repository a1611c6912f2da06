"""The whole network against the whole table: its local models, its length, and what it says of each unknown."""

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from mbsplit_learners.compiled.arrays import Floats, Ints
from mbsplit_learners.data.rows import Rows
from mbsplit_learners.em.filling import lacks_little, one_case_each
from mbsplit_learners.em.sampled import SampledEm
from mbsplit_learners.latents.prices import whole_price
from mbsplit_learners.limits import MISSING
from mbsplit_learners.local.fitted import Fitted
from mbsplit_learners.local.relabelling import with_child_relabelled, with_parent_relabelled
from mbsplit_learners.local.table import structure_cost
from mbsplit_learners.model import Model
from mbsplit_learners.problem import Problem
from mbsplit_learners.stopping import Stopped, uninterrupted

_FINAL_DRAWS = 4  # of each row, which average away most of the noise of drawing


@dataclass(frozen=True)
class Parameters:
    fitted: dict[int, Fitted]
    """By child."""
    beliefs: dict[int, Floats]
    """For each latent, [row, state]."""
    length: float


def parameterize(
    problem: Problem, incomplete: Rows | None, model: Model, rng: np.random.Generator, hurried: bool = False
) -> Parameters:
    """`incomplete` is the table as given, if it has missing cells; `problem` then holds it filled, `one_case_each`.

    If `hurried`, or if told to stop meanwhile, missing cells are taken as they were last drawn.
    """
    with uninterrupted():
        fitted = fit_all(problem, model)
    found = None
    if incomplete is not None and not hurried:
        finish = _less_the_draws if lacks_little(incomplete) else by_em
        with suppress(Stopped):
            found = finish(problem, one_case_each(incomplete), model, fitted, rng)
    with uninterrupted():
        found = found or Parameters(fitted, _beliefs(problem, model, fitted, rng), model.length)
    fitted, beliefs, length = found.fitted, found.beliefs, found.length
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
    given = len((problem.rows if incomplete is None else incomplete).weights)
    return Parameters(fitted, {latent: q[:given] for latent, q in beliefs.items()}, length)


def _beliefs(problem: Problem, model: Model, fitted: dict[int, Fitted], rng: np.random.Generator) -> dict[int, Floats]:
    """Each group of latents by itself, as its own families are all that bear on it in a row with no missing cell."""
    beliefs: dict[int, Floats] = {}
    for latents, holding in model.latent_groups():
        em = SampledEm(problem, problem.rows, model, holding)
        marginals = em.complete(fitted, rng, 0, beliefs=True).marginals
        beliefs |= {latent: marginals[em.places[latent]] for latent in latents}
    return beliefs


def _less_the_draws(
    problem: Problem, incomplete: Rows, model: Model, fitted: dict[int, Fitted], rng: np.random.Generator
) -> Parameters:
    """Where few cells are missing, EM would hardly move the models. Only the rows with a gap need another look."""
    gappy, everyone = (incomplete.codes == MISSING).any(0), list(model.parents)
    beliefs = _beliefs(problem, model, fitted, rng)
    filled, em = (SampledEm(problem, rows, model, everyone).within(gappy) for rows in (problem.rows, incomplete))
    drawn, seen = filled.complete(fitted, rng, 0), em.complete(fitted, rng, 0, beliefs=True)
    for latent, q in beliefs.items():
        q[gappy] = seen.marginals[em.places[latent]]
    return Parameters(fitted, beliefs, model.length + em.summed(drawn) - em.summed(seen))


def by_em(
    problem: Problem,
    incomplete: Rows,
    model: Model,
    fitted: dict[int, Fitted],
    rng: np.random.Generator,
    steps: int = 1,
) -> Parameters:
    """EM from `fitted`. The length is that of the seen cells, less the part that every network shares."""
    em = SampledEm(problem, incomplete, model, list(model.parents))
    for left in reversed(range(steps)):
        draws = em.complete(fitted, rng, 1 if left else em.affordable(_FINAL_DRAWS)).draws
        fitted = (refit := em.refit(draws)).fitted
    completion = em.complete(fitted, rng, 0, beliefs=True)
    beliefs = {latent: completion.marginals[em.places[latent]] for latent in model.latents}
    length = em.length(refit, draws, completion) + math.fsum(problem.arc_cost(*arc) for arc in model.arcs())
    length += math.fsum(whole_price(problem, model, latent) for latent in model.latents)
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


def fit_all(problem: Problem, model: Model) -> dict[int, Fitted]:
    """The families without a latent, fitted to the rows as they are filled, beside those that `model` holds."""
    if not (children := [child for child in model.parents if child not in model.fitted]):
        return dict(model.fitted)
    em = SampledEm(problem, problem.rows, model, children)
    return em.refit(em.known[None]).fitted | model.fitted
