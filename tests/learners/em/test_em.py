"""The variational bound, as both kinds of EM compute it. Variables 0 and 1 are the ones that may be latent."""

import math
from itertools import product

import numpy as np
import pytest
from mbsplit_learners.em.mean_field import infer
from scipy.special import entr, logsumexp

from mbsplit_learners.compiled.arrays import random_words
from mbsplit_learners.em.exact import count_from_q, make_em, run_em
from mbsplit_learners.limits import MISSING
from mbsplit_learners.local.table import SCORES, make_priors, set_pseudo_counts
from tests.learners.reference import Data, draw_data, scored_length

SHAPE = [(), (0,), (0,), (0, 1), (1, 2), (1, 3)]
FAMILIES = [(*parents, child) for child, parents in enumerate(SHAPE)]
CONDITIONS = ["plain", "whole weights", "fractional weights", "interventions"]


def hidden_data(arities, rows, seed, latents, condition="plain", missing=0.0):
    data, rng = draw_data(SHAPE, arities, rows, seed), np.random.default_rng(seed)
    observed = ~np.isin(np.arange(len(SHAPE)), latents)[:, None]
    lost = observed & (rng.random(data.codes.shape) < missing)
    if condition == "interventions":
        data.forced = observed & ~lost & (rng.random(data.codes.shape) < 0.25)
    elif condition != "plain":
        data.weights = rng.exponential(2, rows) if condition == "fractional weights" else rng.integers(0, 5, rows) * 1.0
    data.codes[latents], data.codes[lost] = 0, MISSING
    return data


def even_priors(rows, score):
    priors = make_priors(SCORES[score], len(rows.bits), rows.weights.sum())
    flat, centred = np.array([SCORES[score].flat, SCORES[score].centred], float)
    for line, arity in zip(rows.first, rows.arities, strict=True):
        set_pseudo_counts(priors, flat, centred, line, np.full(arity, 1 / arity))
    return priors


def tables_length(tables, score):
    return sum(scored_length(table, score, np.full(table.shape[-1], 1 / table.shape[-1])) for table in tables)


def random_web(rows, latents, seed=0):
    rng = np.random.default_rng(seed)
    families = np.array([family + (0,) * (3 - len(family)) for family in FAMILIES])
    keys, sizes = random_words(rng, len(SHAPE)), np.array([len(family) for family in FAMILIES])
    web, joint = make_em(rows, keys, families, sizes, np.array(latents)), rows.arities[latents].prod()
    web.q[:, :joint] = rng.dirichlet(np.ones(joint), len(web.q))
    count_from_q(web)
    return web


def web_tables(web, rows):
    tables = np.split(web.counts[0].copy(), web.tables.starts[1:])
    return [table.reshape(rows.arities[list(family)]) for table, family in zip(tables, FAMILIES, strict=False)]


def mean_field(rows, score, latents, steps, counts=None):
    rng = np.random.default_rng(0)
    counts = counts or [rng.exponential(5, rows.arities[list(family)]) for family in FAMILIES]
    return infer(rows, even_priors(rows, score), FAMILIES, latents, counts, random_words(rng, 1), steps, -math.inf)


def assert_falls(lengths):
    assert np.diff(lengths).max() < 1e-6
    assert lengths[-1] < lengths[0] - 0.1


@pytest.mark.parametrize("condition", CONDITIONS)
@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize("latents", [[0], [0, 1]], ids=str)
def test_em_never_raises_the_bound(latents, score, condition):
    rows = hidden_data([3, 4, 2, 3, 4, 3], 600, 1, latents, condition).rows()
    priors, web = even_priors(rows, score), random_web(rows, latents)
    assert_falls([run_em(web, priors, 0, 0, 0.0, math.inf) for _ in range(60)])
    assert_falls([run_em(random_web(rows, latents), priors, 0, cycles, -math.inf, math.inf) for cycles in range(25)])


@pytest.mark.parametrize("condition", CONDITIONS)
@pytest.mark.parametrize("score", ["camml", "adaptive"])
@pytest.mark.parametrize("latents", [[0], [1], [0, 1]], ids=str)
def test_ems_length_is_the_tables_less_the_entropy_of_q(latents, score, condition):
    data = hidden_data([3, 4, 2, 3, 4, 3], 300, 2, latents, condition)
    rows = data.rows()
    web = random_web(rows, latents)
    length = run_em(web, even_priors(rows, score), 1, 3, 0.0, math.inf)
    natural = np.unpackbits(rows.bits[rows.first + rows.arities].view(np.uint8), axis=1, bitorder="little")
    tables, q = [0.0] * len(FAMILIES), web.q[web.pattern_of]
    for state, values in enumerate(np.ndindex(*data.arities[latents])):
        completed = Data(data.arities, rows.codes.copy(), rows.weights * q[:, state], natural == 0)
        completed.codes[latents] = np.array(values)[:, None]
        tables = [table + completed.table(family) for table, family in zip(tables, FAMILIES, strict=True)]
    for ours, theirs in zip(web_tables(web, rows), tables, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-9)
    assert length == pytest.approx(tables_length(tables, score) - rows.weights @ entr(q).sum(1), abs=1e-6)


@pytest.mark.parametrize("condition", CONDITIONS)
@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize(
    ("latents", "states"), [([], 2), ([0], 3), ([0, 1], 9)], ids=["no latent", "one", "two blocks"]
)
def test_mean_field_never_raises_the_bound(latents, states, score, condition):
    rows = hidden_data([states, states, 2, 3, 4, 3], 100, 3, latents, condition, missing=0.2).rows()
    assert_falls([mean_field(rows, score, latents, steps).length for steps in range(1, 9)])


@pytest.mark.parametrize("condition", CONDITIONS)
@pytest.mark.parametrize("score", SCORES)
def test_within_one_block_mean_field_is_exact_em(score, condition):
    rows = hidden_data([3, 4, 2, 3, 4, 3], 200, 4, [0, 1], condition).rows()
    priors, web = even_priors(rows, score), random_web(rows, [0, 1])
    inference = mean_field(rows, score, [0, 1], 5, web_tables(web, rows))
    lengths = [run_em(web, priors, 0, 0, 0.0, math.inf) for _ in range(5)]
    assert inference.length == pytest.approx(lengths[-1], abs=1e-5)
    joint = web.q[web.pattern_of, :12].reshape(-1, 3, 4)
    np.testing.assert_allclose(inference.marginals[0], joint.sum(2), atol=1e-7)
    np.testing.assert_allclose(inference.marginals[1], joint.sum(1), atol=1e-7)


def exact_length(data, latents, score):
    """Summed over every way of filling in the unknown cells. A row of whole weight is that many rows."""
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
@pytest.mark.parametrize("missing", [0, 2])
def test_the_bound_is_never_below_the_exact_length(missing, score, condition):
    data = hidden_data([2] * 6, 5, 5, [0], condition)
    if data.weights is not None:
        data.weights = np.array([1.0, 1, 2, 0, 2])
    data.codes[3, :missing] = MISSING
    if data.forced is not None:
        data.forced[3, :missing] = False
    rows, exact = data.rows(), exact_length(data, [0], score)
    bounds = [mean_field(rows, score, [0], steps).length for steps in (1, 40)]
    if not missing:
        priors = even_priors(rows, score)
        bounds += [run_em(random_web(rows, [0], seed), priors, 0, 30, 0.0, math.inf) for seed in range(5)]
    assert exact - 1e-9 <= min(bounds) < exact + 5


def test_draws_follow_the_beliefs_and_leave_known_cells_alone():
    rows = hidden_data([3, 2, 2, 3, 4, 3], 4000, 6, [0], missing=0.2).rows()
    inference, known = mean_field(rows, "camml", [0], 3), rows.codes[1:] != MISSING
    np.testing.assert_array_equal(inference.drawn[1:][known], rows.codes[1:][known])
    for family, soft in zip(FAMILIES, inference.counts, strict=True):
        drawn = Data(rows.arities, inference.drawn, rows.weights).table(family)
        assert (np.abs(drawn - soft) < 6 * np.sqrt(soft + 1)).all()
