"""The variational bound where every family is a table. Variables 0 and 1 are the ones that may be latent."""

import math
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.special import entr, logsumexp

from mbsplit_learners.em.beliefs import Belief
from mbsplit_learners.em.group import GroupFit, Patience
from mbsplit_learners.em.parts import Fitter
from mbsplit_learners.limits import MISSING
from mbsplit_learners.local.models import table_models
from mbsplit_learners.local.table import SCORES
from tests.learners.reference import CONDITIONS, Data, draw_data, random_design, scored_length

SHAPE = [(), (0,), (0,), (0, 1), (1, 2), (1, 3)]
FAMILIES = [(*parents, child) for child, parents in enumerate(SHAPE)]
ARITIES = [3, 4, 2, 3, 4, 3]


def hidden_data(arities, rows, seed, latents, condition):
    data = draw_data(SHAPE, arities, rows, seed)
    data.weights, data.forced = random_design(condition, data.codes.shape, seed)
    data.codes[latents] = 0
    if data.forced is not None:
        data.forced[latents] = False
    return data


def tables_length(tables, score):
    return sum(scored_length(table, score, np.full(table.shape[-1], 1 / table.shape[-1])) for table in tables)


def random_beliefs(rows, latents, seed=0):
    """A row's belief depends on its cells alone, as after any step of EM."""
    rng, pattern_of = np.random.default_rng(seed), np.unique(rows.codes, axis=1, return_inverse=True)[1].ravel()
    return {
        latent: Belief(pattern_of.astype(np.uint32), rng.dirichlet(np.ones(rows.arities[latent]), pattern_of.max() + 1))
        for latent in latents
    }


def even_fitter(rows, score):
    """Its priors take all states as equally frequent, and its lengths are the bound, with no refund."""
    frequencies = np.repeat(1 / rows.arities, rows.arities + 1)
    return Fitter(table_models(rows, replace(SCORES[score], refund=0.0), frequencies), {})


def fitted_group(fitter, beliefs, cycles, smoothed_steps=0):
    parts = [fitter.part(family, fitter.models.table_form(family), tuple(beliefs)) for family in FAMILIES]
    group = GroupFit(fitter, parts, beliefs)
    return group, group.run(Patience(smoothed_steps, cycles, -math.inf))


def assert_falls(lengths):
    assert np.diff(lengths).max() < 1e-6
    assert lengths[-1] < lengths[0] - 0.1


@pytest.mark.parametrize("condition", CONDITIONS)
@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize("latents", [[0], [0, 1]], ids=str)
def test_no_cycle_raises_the_bound(latents, score, condition):
    rows = hidden_data(ARITIES, 600, 1, latents, condition).rows()
    fitter, beliefs = even_fitter(rows, score), random_beliefs(rows, latents)
    assert_falls([fitted_group(fitter, beliefs, cycles)[1] for cycles in range(15)])


@pytest.mark.parametrize("condition", CONDITIONS)
@pytest.mark.parametrize("score", SCORES)
def test_no_plain_step_raises_the_bound(score, condition):
    rows = hidden_data(ARITIES, 600, 1, [0], condition).rows()
    fitter, beliefs, lengths = even_fitter(rows, score), random_beliefs(rows, [0]), []
    for _ in range(30):
        group, length = fitted_group(fitter, beliefs, 0)
        beliefs, lengths = {0: group.beliefs()[0]}, [*lengths, length]
    assert_falls(lengths)


@pytest.mark.parametrize("condition", CONDITIONS)
@pytest.mark.parametrize("score", ["camml", "adaptive"])
@pytest.mark.parametrize("latents", [[0], [1], [0, 1]], ids=str)
def test_ems_length_is_the_tables_less_the_entropy_of_q(latents, score, condition):
    data = hidden_data(ARITIES, 300, 2, latents, condition)
    rows = data.rows()
    group, length = fitted_group(even_fitter(rows, score), random_beliefs(rows, latents), 3, 1)
    forced, joint = ~np.array([rows.sent(variable) for variable in range(len(SHAPE))]), group.beliefs()[0]
    tables, q = [0.0] * len(FAMILIES), joint.q[joint.pattern_of]
    for state, values in enumerate(np.ndindex(*data.arities[latents])):
        completed = Data(data.arities, rows.codes.copy(), rows.weights * q[:, state], forced)
        completed.codes[latents] = np.array(values)[:, None]
        tables = [table + completed.table(family) for table, family in zip(tables, FAMILIES, strict=True)]
    assert length == pytest.approx(tables_length(tables, score) - rows.weights @ entr(q).sum(1), abs=1e-6)
    for child, model in group.fitted().items() if score == "camml" else ():
        np.testing.assert_allclose(model.table * model.support[..., None], tables[child] + 1, atol=1e-9)


def test_each_latents_belief_is_a_margin_of_the_joint_one():
    rows = hidden_data(ARITIES, 200, 4, [0, 1], "plain").rows()
    joint, (first, second) = fitted_group(even_fitter(rows, "camml"), random_beliefs(rows, [0, 1]), 2)[0].beliefs()
    np.testing.assert_allclose(first.q, joint.q.reshape(-1, 3, 4).sum(2))
    np.testing.assert_allclose(second.q, joint.q.reshape(-1, 3, 4).sum(1))


def exact_length(data, latents, score):
    """Summed over every way of filling in the latents. A row of whole weight is that many rows."""
    repeats = 1 if data.weights is None else data.weights.astype(int)
    codes = data.codes.repeat(repeats, axis=1)
    completed = Data(data.arities, codes, None, None if data.forced is None else data.forced.repeat(repeats, axis=1))
    codes[latents] = MISSING
    unknown, logs = np.nonzero(codes == MISSING), []
    for values in product(*map(range, data.arities[unknown[0]])):
        codes[unknown] = values
        logs.append(-tables_length(map(completed.table, FAMILIES), score))
    return -logsumexp(logs)


@pytest.mark.parametrize("condition", ["plain", "whole weights", "interventions"])
@pytest.mark.parametrize("score", ["camml", "adaptive"])
def test_the_bound_is_never_below_the_exact_length(score, condition):
    data = hidden_data([2] * 6, 5, 5, [0], condition)
    if data.weights is not None:
        data.weights = np.array([1.0, 1, 2, 0, 2])
    rows, exact = data.rows(), exact_length(data, [0], score)
    fitter = even_fitter(rows, score)
    bounds = [fitted_group(fitter, random_beliefs(rows, [0], seed), 30)[1] for seed in range(5)]
    assert exact - 1e-9 <= min(bounds) < exact + 5
