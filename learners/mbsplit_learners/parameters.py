"""The whole network against the whole table: its tables, its length, and what it says of each unknown."""

import math
from dataclasses import dataclass, replace

import numpy as np

from mbsplit_learners.compiled.arrays import Floats, random_words
from mbsplit_learners.data.counting import table_of
from mbsplit_learners.data.rows import Rows
from mbsplit_learners.em.beliefs import Belief
from mbsplit_learners.em.filling import filled
from mbsplit_learners.em.mean_field import Inference, infer
from mbsplit_learners.latents.fitting import latent_price
from mbsplit_learners.latents.transfer import open_region, outline
from mbsplit_learners.latents.workspace import Draft, Workspace
from mbsplit_learners.local.soft_tables import cost_tables, make_tables
from mbsplit_learners.local.table import structure_cost
from mbsplit_learners.model import Model
from mbsplit_learners.problem import Problem, Region

_FILLING_STEPS = 3
_FINAL_STEPS = 20


@dataclass(frozen=True)
class Parameters:
    tables: dict[int, Floats]
    """By child: an axis for each parent in the model's order, then the child's."""
    beliefs: dict[int, Belief]
    """For each latent."""
    length: float


def refill(problem: Problem, incomplete: Rows, model: Model, rng: np.random.Generator) -> Problem:
    """With each missing cell drawn from its posterior under `model`."""
    space = Workspace(problem, Region(model, np.zeros((0, 2), np.int64)), rng)
    outline(space)
    drawn = _infer_all(space, incomplete, _counts(space), _FILLING_STEPS).drawn
    return replace(problem, rows=filled(incomplete, drawn[: problem.observed]))


def parameterize(problem: Problem, incomplete: Rows | None, model: Model, rng: np.random.Generator) -> Parameters:
    """Each table is the posterior mean under the prior that suits it best."""
    space = Workspace(problem, Region(model, np.zeros((0, 2), np.int64)), rng)
    draft = open_region(space) if incomplete is None and model.latents else outline(space)
    beliefs = {space.variables[slot]: hidden.belief for slot, hidden in draft.hidden.items()}
    counts, length = _counts(space), math.fsum(model.costs.values())
    if incomplete is not None:
        inference = _infer_all(space, incomplete, counts, _FINAL_STEPS)
        counts, each_row = inference.counts, np.arange(len(incomplete.weights), dtype=np.uint32)
        beliefs = {space.variables[slot]: Belief(each_row, q) for slot, q in inference.marginals.items()}
        length = inference.length + _structure_length(space, draft)
    if not problem.score.plain:
        length += structure_cost(problem.observed, 0, problem.arc_probability)
    lines, arities = space.rows.first[: len(counts)], space.rows.arities[: len(counts)]
    tables = make_tables(np.array([table.size for table in counts]), lines, arities)
    cost_tables(tables, space.scorer.priors, np.concatenate([table.ravel() for table in counts]))
    pseudo_counts, means = space.scorer.priors.pseudo_counts, {}
    for variable, table, line, lane in zip(space.variables, counts, lines, tables.lanes, strict=True):
        smoothed = table + pseudo_counts[line : line + table.shape[-1], lane]
        means[variable] = smoothed / smoothed.sum(-1, keepdims=True)
    return Parameters(means, beliefs, length)


def _families(space: Workspace) -> list[tuple[int, ...]]:
    parents = space.region.model.parents
    return [tuple(space.slots[each] for each in (*parents[child], child)) for child in space.variables]


def _counts(space: Workspace) -> list[Floats]:
    soft = space.region.model.counts
    return [
        soft[child] if child in soft else table_of(space.scorer.counter, family)
        for child, family in zip(space.variables, _families(space), strict=True)
    ]


def _infer_all(space: Workspace, incomplete: Rows, counts: list[Floats], steps: int) -> Inference:
    space.rows.codes[: space.observed] = incomplete.codes
    latents = list(range(space.observed, space.size))
    return infer(space.rows, space.scorer.priors, _families(space), latents, counts, random_words(space.rng, 1), steps)


def _structure_length(space: Workspace, draft: Draft) -> float:
    arcs = math.fsum(space.problem.arc_cost(*arc) for arc in space.region.model.arcs())
    return arcs + math.fsum(latent_price(space, draft, latent) for latent in draft.hidden)
