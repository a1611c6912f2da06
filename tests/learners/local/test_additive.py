"""Logits, ordinal models and noisy-ors: their fits against statsmodels, and their costs against Laplace's formula."""

import math

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, softmax
from statsmodels.discrete.discrete_model import MNLogit
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.tools.numdiff import approx_hess

from mbsplit_learners.limits import MAX_PARENTS
from mbsplit_learners.local.fitted import Kind
from mbsplit_learners.local.form import KIND_COST
from tests.learners.families import Columns
from tests.learners.reference import CONDITIONS

ROWS = 2000
CONSTANT_SPREAD, SPREAD_COST = 3.0, 1.5
under_every_condition = pytest.mark.parametrize("condition", CONDITIONS)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def drawn(rng, chances):
    return (rng.random((len(chances), 1)) > chances.cumsum(1)[:, :-1]).sum(1)


def laplace(misfit, start, constants):
    """The cost, and the misfit at the mode. The first parameters have a wide prior; the rest, one of their own size."""
    mode, spread = np.array(start, float), 1.0
    for _ in range(2):
        precisions = np.where(np.arange(len(mode)) < constants, CONSTANT_SPREAD, spread) ** -2.0

        def penalised(weights, precisions=precisions):
            return misfit(weights) + precisions @ weights**2 / 2

        mode = minimize(penalised, mode, tol=0.01).x
        spread = max(math.sqrt(np.mean(mode[constants:] ** 2)), 0.1)
    price = (np.linalg.slogdet(approx_hess(mode, penalised))[1] - np.log(precisions).sum()) / 2
    return penalised(mode) + price + SPREAD_COST, misfit(mode)


def logit_columns(rng, classes):
    x, category, flag = rng.normal(size=ROWS), rng.integers(3, size=ROWS), rng.integers(2, size=ROWS)
    design = np.column_stack([x, np.eye(3)[category], flag])
    return [x, category, flag, drawn(rng, softmax(design @ rng.normal(0, 0.7, (5, classes)), 1))], design


def ordinal_columns(rng):
    x, rating, flag = rng.normal(size=ROWS), rng.binomial(4, 0.5, ROWS), rng.integers(2, size=ROWS)
    design = np.column_stack([x, rating, flag])
    return [
        x,
        rating,
        flag,
        np.searchsorted([-1, 0.5, 1.2, 3], design @ [1, 0.6, -1] + rng.logistic(size=ROWS)),
    ], design


@pytest.mark.parametrize("classes", [2, 4])
def test_a_logit_fits_as_statsmodels_does(rng, classes):
    columns, design = logit_columns(rng, classes)
    data, reference = Columns(columns), MNLogit(columns[-1], design).fit(disp=False)
    form, model = data.fit()
    assert form.kind is Kind.LOGIT
    assert data.misfit(model) == pytest.approx(-reference.llf, abs=0.3)
    np.testing.assert_allclose(np.exp(data.logs(model)), reference.predict()[range(ROWS), columns[-1]], atol=0.025)


def test_an_ordinal_model_fits_as_statsmodels_does(rng):
    columns, design = ordinal_columns(rng)
    data = Columns(columns, [1, 3])
    reference = OrderedModel(columns[-1], design, distr="logit").fit(method="bfgs", disp=False)
    form, model = data.fit()
    assert form.kind is Kind.ORDINAL
    assert data.misfit(model) == pytest.approx(-reference.llf, abs=0.3)
    np.testing.assert_allclose(np.exp(data.logs(model)), reference.predict()[range(ROWS), columns[-1]], atol=0.01)


@under_every_condition
@pytest.mark.parametrize("classes", [2, 3])
def test_a_logit_costs_what_laplaces_formula_gives(rng, classes, condition):
    data = Columns(logit_columns(rng, classes)[0], condition=condition)
    form, model = data.fit(table=False)
    design, outcomes = data.design(form), data.columns[-1]

    def misfit(weights):
        drives = np.insert(design @ weights.reshape(-1, classes - 1), 0, 0, axis=1)
        return -data.counted() @ log_softmax(drives, 1)[np.arange(ROWS), outcomes]

    cost, at_mode = laplace(misfit, np.zeros(design.shape[1] * (classes - 1)), classes - 1)
    assert (form.kind, form.cost - form.fixed_cost) == (Kind.LOGIT, pytest.approx(cost, abs=0.3))
    assert data.misfit(model) == pytest.approx(at_mode, abs=0.1)


@under_every_condition
def test_an_ordinal_model_costs_what_laplaces_formula_gives(rng, condition):
    data = Columns(ordinal_columns(rng)[0], [1, 3], condition)
    form, model = data.fit()
    design, outcomes = data.design(form), data.columns[-1]

    def misfit(weights):
        thresholds, drives = np.concatenate([[-np.inf, 0], np.sort(abs(weights[:3])), [np.inf]]), design @ weights[3:]
        chances = expit(thresholds[outcomes + 1] - drives) - expit(thresholds[outcomes] - drives)
        return -data.counted() @ np.log(chances + 1e-300)

    cost, at_mode = laplace(misfit, [1, 2, 3, *np.zeros(design.shape[1])], 4)
    rising_and_positive = math.log(math.factorial(3) * 2**3)
    assert form.kind is Kind.ORDINAL
    assert form.cost - form.fixed_cost == pytest.approx(cost - rising_and_positive, abs=0.8)
    assert data.misfit(model) == pytest.approx(at_mode, abs=0.1)


@under_every_condition
@pytest.mark.parametrize("kind", [Kind.NOISY_OR, Kind.NOISY_AND], ids=lambda kind: kind.name)
def test_a_noisy_or_costs_what_laplaces_formula_gives(rng, kind, condition):
    causes = (rng.random((7, 2 * ROWS)) < 0.15).astype(int)
    strengths = np.linspace(0.5, 0.9, 7)[:, None]
    on = (rng.random(causes.shape) < causes * strengths).any(0) | (rng.random(2 * ROWS) < 0.05)
    data = Columns([*causes, (on == (kind is Kind.NOISY_OR)).astype(int)], condition=condition)
    form, model = data.fit()
    assert form.kind is kind
    design = data.design(form)

    def misfit(weights):
        drives = np.maximum(design @ weights, 1e-9)
        return -data.counted() @ np.where(on, np.log(-np.expm1(-drives)), -drives)

    start = np.linalg.lstsq(design, 0.05 - (causes * np.log1p(-strengths)).sum(0))[0]
    cost, at_mode = laplace(misfit, start, 1)
    assert form.cost == pytest.approx(cost + KIND_COST, abs=0.6)
    assert data.misfit(model) == pytest.approx(at_mode, abs=0.3)
    np.testing.assert_allclose([-math.expm1(-np.ptp(each)) for each in model.effects], strengths[:, 0], atol=0.1)


@pytest.mark.parametrize("leak", [0.1, 0.03, 0.01, 0])
@pytest.mark.parametrize("failure", [0.25, 0.4])
def test_a_noisy_or_of_many_rare_causes_is_fitted_however_small_its_leak(rng, failure, leak):
    causes = rng.random((14, 5000)) < 0.08
    chances = 1 - (1 - leak) * failure ** causes.sum(0)
    on = rng.random(5000) < chances
    data = Columns([*causes.astype(int), on.astype(int)])
    form, model = data.fit()
    assert form.kind is Kind.NOISY_OR
    assert data.misfit(model) < -np.log(np.where(on, chances, 1 - chances)).sum()


def test_a_curved_parent_of_a_logit_enters_by_a_curve(rng):
    x, z = rng.normal(size=(2, ROWS))
    chances = expit(1.5 * x**2 - 1.5 + z)
    outcomes = (rng.random(ROWS) < chances).astype(int)
    data = Columns([x, z, outcomes])
    form, model = data.fit()
    assert (form.kind, form.terms[0][1] > 1, form.terms[1][1]) == (Kind.LOGIT, True, 1)
    assert data.misfit(model) == pytest.approx(-np.log(np.where(outcomes, chances, 1 - chances)).sum(), abs=8)


def test_a_rating_whose_order_tells_nothing_is_not_held_to_it(rng):
    x = rng.normal(size=ROWS)
    assert Columns([x, drawn(rng, softmax(np.outer(x, [1, -1, 1, -1]), 1))], [1]).fit()[0].kind is Kind.LOGIT


def test_cases_that_are_perfectly_separated_cost_little_and_stay_finite(rng):
    x, z = rng.normal(size=(2, ROWS))
    data = Columns([x, z, (x + z > 0).astype(int)])
    form, model = data.fit()
    assert 0 < data.misfit(model) < form.cost < 0.05 * ROWS


@pytest.mark.parametrize("states", [2, 5, 40, 255])
@pytest.mark.parametrize("child", ["two states", "many states", "rating", "number"])
def test_any_family_of_the_most_parents_has_a_model_and_no_larger_one_has(rng, child, states):
    parents = [rng.permutation(510) % states for _ in range(MAX_PARENTS + 1)]
    outcomes = {"two states": parents[0] % 2, "many states": rng.permutation(510) % 255, "rating": np.arange(510) % 7}
    data = Columns([*parents, outcomes.get(child, rng.normal(size=510))], [MAX_PARENTS + 1] * (child == "rating"))
    assert 0 < data.fit(data.everyone[1:])[0].cost < math.inf
    assert data.models.cost(data.everyone) == math.inf
