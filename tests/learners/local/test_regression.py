"""A number given its parents, against statsmodels and scipy's optimiser."""

import math

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import minimize
from statsmodels.regression.linear_model import OLS, WLS

from mbsplit_learners.local.bases import VALUE, score_price
from mbsplit_learners.local.fitted import NOISE_NODES, NOISE_REACH, NOISE_TAIL, Kind
from mbsplit_learners.local.form import CURVE_COST
from mbsplit_learners.local.noise import noise_price
from tests.learners.families import Columns
from tests.learners.reference import CONDITIONS

ROWS = 2000
under_every_condition = pytest.mark.parametrize("condition", CONDITIONS)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def weights_price(cases, weights, bends=0):
    return weights * math.log1p(cases) / 2 + bends * math.log1p(cases / 16) / 2


def least_squares(data, design, response):
    """The weights, the noise's spread, and minus the log density. A row's weight is how many cases it stands for."""
    counted = data.counted()
    fit = WLS(response, design, counted).fit()
    spread = math.sqrt(np.average(fit.resid**2, weights=counted))
    return fit.params, spread, -counted @ stats.norm.logpdf(fit.resid, scale=spread)


def slope(data, heights, variable):
    """Of a function that is given at a number's knots, and must be straight."""
    slopes = np.diff(heights.ravel()) / np.diff(data.scales[variable].knots)
    np.testing.assert_allclose(slopes, slopes[0], rtol=1e-6)
    return slopes[0]


def test_a_straight_fit_costs_its_likelihood_and_half_a_log_for_each_parameter(rng):
    x, z = rng.normal(50, 10, ROWS), rng.normal(size=ROWS)
    y = 3 + 0.2 * x - z + rng.normal(size=ROWS)
    data, reference = Columns([x, z, y]), OLS(y, np.column_stack([np.ones(ROWS), x, z])).fit()
    form, model = data.fit()
    assert (form.kind, form.terms, form.shaped) == (Kind.REGRESSION, ((VALUE, 1), (VALUE, 1)), False)
    accuracy = data.scales[2].accuracy
    assert form.cost == pytest.approx(-reference.llf - ROWS * math.log(accuracy) + weights_price(ROWS, 4), abs=0.01)
    spread = 1 / slope(data, model.response, 2)
    assert spread == pytest.approx(math.sqrt(reference.ssr / ROWS), rel=1e-5)
    slopes = [slope(data, effect, parent) * spread for parent, effect in enumerate(model.effects)]
    np.testing.assert_allclose(slopes, reference.params[1:], rtol=1e-5)


def test_networks_that_normal_data_cannot_tell_apart_are_equally_long(rng):
    models = Columns(rng.multivariate_normal([0, 5, 9], [[1, 0.5, 0.3], [0.5, 4, 1], [0.3, 1, 2]], ROWS).T).models
    lengths = [models.cost((a,)) + models.cost((a, b)) + models.cost((a, b, c)) for a, b, c in [(0, 1, 2), (2, 0, 1)]]
    assert lengths[0] == pytest.approx(lengths[1], abs=1e-4)


@under_every_condition
def test_parents_of_every_sort(rng, condition):
    x, category, rating = rng.normal(size=ROWS), rng.integers(4, size=ROWS), rng.binomial(4, 0.5, ROWS)
    y = x + np.array([0, 0.6, -0.6, 0.3])[category] + 0.5 * rating + rng.normal(size=ROWS)
    data = Columns([x, category, rating, y], [2], condition)
    (form, model), cases = data.fit(), data.counted().sum()
    assert [count for _, count in form.terms] == [1, 3, 1]
    misfit = least_squares(data, data.design(form), y)[2]
    misfit -= cases * math.log(data.scales[3].accuracy)
    assert form.cost == pytest.approx(misfit + weights_price(cases, 5, 2), abs=0.05)
    assert data.misfit(model) == pytest.approx(misfit, abs=0.05)


@under_every_condition
def test_a_curved_parent_enters_by_a_curve(rng, condition):
    x, z = rng.normal(size=(2, ROWS))
    y = np.sin(1.5 * x) + z + rng.normal(size=ROWS)
    data = Columns([x, z, y], condition=condition)
    (form, model), cases = data.fit(), data.counted().sum()
    assert form.terms[0][1] > 2
    misfit = least_squares(data, data.design(form), y)[2] - cases * math.log(data.scales[2].accuracy)
    bends = [count - 1 for _, count in form.terms]
    price = weights_price(cases, 4, sum(bends)) + CURVE_COST * np.count_nonzero(bends)
    assert form.cost == pytest.approx(misfit + price, abs=0.05)
    assert data.misfit(model) == pytest.approx(misfit, abs=0.05)
    curve = np.interp(x, data.scales[0].knots, model.effects[0][:, 0]) / slope(data, model.response, 2)
    assert np.std(curve - np.sin(1.5 * x)) < 0.2


@under_every_condition
def test_a_skewed_child_is_fitted_on_the_scale_where_its_noise_is_normal(rng, condition):
    x = rng.normal(size=ROWS)
    y = np.exp(0.8 * x + 0.6 * rng.normal(size=ROWS))
    data = Columns([x, y], condition=condition)
    (form, model), scale, counted = data.fit(), data.scales[1], data.counted()
    assert np.corrcoef(np.interp(y, scale.knots, model.response), np.log(y))[0, 1] > 0.98
    rises = (np.diff(form.response) / np.diff(scale.knots))[np.searchsorted(scale.knots[1:-1], y)]
    misfit = least_squares(data, data.design(form), np.interp(y, scale.knots, form.response))[2]
    misfit -= counted @ np.log(rises * scale.accuracy)
    assert data.misfit(model) == pytest.approx(misfit, abs=2)
    assert form.cost > misfit + weights_price(counted.sum(), 3) + score_price(data.models.bases.piece_counts[1]) - 0.1
    assert form.cost < misfit + 100


def test_a_free_response_is_the_best_increasing_one(rng):
    """The parent has two far groups, so the child's own normal score is not the scale on which noise adds."""
    group = rng.integers(2, size=ROWS)
    y = np.exp(0.3 * (3.0 * group + rng.normal(size=ROWS)))
    data = Columns([group, y])
    (_, model), scale = data.fit(table=False), data.scales[1]
    pieces = np.searchsorted(scale.knots[1:-1], y)

    def misfit(log_rises):
        response = np.interp(y, scale.knots, np.append(0, np.exp(log_rises).cumsum()))
        residuals = response - np.array([response[group == each].mean() for each in (0, 1)])[group]
        widths = log_rises - np.log(np.diff(scale.knots) / scale.accuracy)
        return -stats.norm.logpdf(residuals).sum() - widths[pieces].sum()

    best = minimize(misfit, np.log(np.diff(scale.scores))).fun
    assert best < misfit(np.log(np.diff(scale.scores) * 1.8)) - 20
    assert data.misfit(model) == pytest.approx(best, abs=1)


@under_every_condition
def test_skewed_noise_gets_a_density_of_its_own(rng, condition):
    x, noise = rng.uniform(-2, 2, ROWS), rng.gamma(2, size=ROWS)
    data = Columns([x, x + noise], condition=condition)
    (form, model), counted = data.fit(), data.counted()
    assert form.shaped
    nodes, fine = (np.linspace(-NOISE_REACH, NOISE_REACH, count) for count in (NOISE_NODES, 100_000))
    area = np.exp(np.interp(fine, nodes, model.noise)).mean() * 2 * NOISE_REACH
    assert area + np.exp(model.noise[[0, -1]]).sum() / NOISE_TAIL == pytest.approx(1, abs=1e-3)
    price = weights_price(counted.sum(), 3) + noise_price(counted.sum())
    assert form.cost - price - 0.01 * counted.sum() < data.misfit(model) < form.cost - price + 1
    true_misfit = -counted @ stats.gamma.logpdf(noise, 2) - counted.sum() * math.log(data.scales[1].accuracy)
    assert data.misfit(model) == pytest.approx(true_misfit, abs=0.04 * counted.sum())
    assert form.cost + data.models.cost((0,)) < data.models.cost((1, 0)) + data.models.cost((1,)) - 50


@under_every_condition
@pytest.mark.parametrize("ends", [(-0.5, np.inf), (-np.inf, 1.0), (-1.0, 1.5)], ids=["low", "high", "both"])
def test_a_pile_at_an_end_is_tobins_model(rng, ends, condition):
    x, category = rng.normal(size=ROWS), rng.integers(2, size=ROWS)
    y = (x + 0.5 * category + rng.normal(size=ROWS)).clip(*ends)
    data = Columns([x, category, y], condition=condition)
    (form, model), scale, counted = data.fit(), data.scales[2], data.counted()
    assert (form.censored, scale.closed) == (True, tuple(np.isfinite(ends)))
    design, response = data.design(form), np.interp(y, scale.knots, form.response)
    rises = (np.diff(form.response) / np.diff(scale.knots))[np.searchsorted(scale.knots[1:-1], y)]

    def misfit(weights):
        noise = stats.norm(design @ weights[1:], math.exp(weights[0]))
        logs = np.where(y == ends[0], noise.logcdf(form.response[1]), noise.logsf(form.response[-2]))
        return -counted @ np.where(np.isin(y, ends), logs, noise.logpdf(response) + np.log(rises * scale.accuracy))

    best = minimize(misfit, np.zeros(design.shape[1] + 1), tol=0.01).fun
    assert data.misfit(model) == pytest.approx(best, abs=0.1)
    assert form.cost - best - weights_price(counted.sum(), 4) in [
        pytest.approx(price, abs=0.1) for price in (0, score_price(data.models.bases.piece_counts[2]))
    ]


@pytest.mark.parametrize("step", [0.2, 0.05])
def test_a_copy_of_a_rounded_column_costs_little_but_never_less_than_nothing(rng, step):
    x = np.round(rng.normal(size=ROWS) / step) * step
    data = Columns([x, x])
    form, model = data.fit()
    assert 0 < form.cost < 0.4 * ROWS
    assert data.logs(model).max() <= 0


@under_every_condition
def test_the_test_of_dependence_is_the_likelihood_ratio(rng, condition):
    given, category = rng.normal(size=300), rng.integers(3, size=300)
    x, y = given + rng.normal(size=(2, 300)) + [[0], [0.15]] * category
    data = Columns([given, x, category, y], condition=condition)
    for added in (1, 2):
        found = data.models.independence_p(0, added, 3)
        held, _, new = (data.features(*term) for term in data.models._chooser.state.gram.terms[:3])
        without, beside = (
            least_squares(data, np.column_stack([np.ones(300), *each]), y)[2] for each in ([held], [held, new])
        )
        assert found == pytest.approx(stats.chi2.sf(2 * (without - beside), new.shape[1]), rel=0.1, abs=1e-3)


@under_every_condition
def test_the_factor_of_a_family_is_that_of_its_weighted_products(rng, condition):
    """Between them the parents make each kind of block: by bitsets, by rows, brief and whole."""
    x, z, skewed = *rng.normal(size=(2, ROWS)), rng.exponential(size=ROWS)
    few, many, rating = rng.integers(3, size=ROWS), rng.integers(40, size=ROWS), rng.geometric(0.4, ROWS).clip(1, 9) - 1
    y = x + np.sin(2 * z) + np.log(skewed) + few + rating + rng.normal(size=ROWS)
    data = Columns([x, z, skewed, few, many, rating, y], [5], condition)
    data.models.independence_p(*data.everyone)
    gram = data.models._chooser.state.gram
    terms, size = gram.filled[:2]
    design = np.column_stack([np.ones(ROWS), *(data.features(*term) for term in gram.terms[:terms])])
    assert terms == len(data.everyone)
    lower = np.tril(gram.lower[:size, :size])
    np.testing.assert_allclose(lower @ lower.T, design.T * data.counted() @ design, atol=1e-5 * ROWS)
