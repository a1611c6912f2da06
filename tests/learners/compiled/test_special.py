import numba
import numpy as np
import pytest
from scipy import special, stats

from mbsplit_learners.compiled.lanes import LANES, load, store
from mbsplit_learners.compiled.special import digamma, exp, log, log_gamma
from mbsplit_learners.data.counting import make_counter
from mbsplit_learners.data.dependence import chi_square_tail, independence_p
from tests.learners.reference import draw_data


def in_lanes(function, values):
    @numba.njit
    def apply(values, out):
        for index in range(0, len(values), LANES):
            store(out, index, function(load(values, index)))

    apply(values, out := np.empty_like(values))
    return out


@pytest.mark.parametrize(
    ("ours", "theirs", "values", "absolute"),
    [
        (log, np.log, np.geomspace(1e-300, 1e300, 8000), 1e-13),
        (exp, np.exp, np.linspace(-700, 700, 8000), 0),
        (log_gamma, special.gammaln, np.geomspace(1e-12, 1e15, 8000), 1e-11),
        (digamma, special.digamma, np.geomspace(1e-12, 1e15, 8000), 1e-11),
    ],
    ids=["log", "exp", "log_gamma", "digamma"],
)
def test_special_functions_match_scipy(ours, theirs, values, absolute):
    np.testing.assert_allclose(in_lanes(ours, values), theirs(values), rtol=1e-12, atol=absolute)


@pytest.mark.parametrize("freedom", [1, 2, 3, 8, 51, 1000, 30_001])
def test_the_chi_square_tail_matches_scipy(freedom):
    for tail in [1 - 1e-9, 0.9, 0.5, 0.01, 1e-3, 1e-12, 1e-100]:
        assert chi_square_tail(stats.chi2.isf(tail, freedom), freedom) == pytest.approx(tail, rel=1e-7, abs=0)


def g_test(table):
    """Summed over the strata, each without its empty rows and columns."""
    statistic = freedom = 0
    for stratum in table.reshape(-1, *table.shape[-2:]):
        if stratum.any():
            full = stratum[np.ix_(stratum.any(1), stratum.any(0))]
            test = stats.chi2_contingency(full, correction=False, lambda_="log-likelihood")
            statistic, freedom = statistic + test.statistic, freedom + test.dof
    return stats.chi2.sf(statistic, freedom) if freedom else 1.0


@pytest.mark.parametrize("rows", [3, 40, 3000])
@pytest.mark.parametrize("variables", [(0, 1), (0, 4), (1, 0, 2), (2, 1, 3), (4, 3, 2, 0, 1)])
def test_the_independence_test_matches_scipy(variables, rows):
    data = draw_data([(), (0,), (1,), (2,), ()], [2, 3, 4, 2, 5], rows, seed=rows)
    found = independence_p(make_counter(data.rows()), np.array(variables))
    assert found == pytest.approx(g_test(data.table(variables)), rel=1e-6, abs=1e-300)


def test_a_table_too_large_has_no_p_value():
    data = draw_data([()] * 20, [2] * 20, 50, seed=0)
    counter = make_counter(data.rows())
    assert np.isnan(independence_p(counter, np.arange(16)))
    assert np.isnan(independence_p(counter, np.arange(20)))
