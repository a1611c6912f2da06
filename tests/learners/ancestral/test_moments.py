import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import multivariate_normal

from mbsplit_learners.ancestral.moments import moments_of
from mbsplit_learners.ancestral.watch import Watch


def test_em_reaches_the_maximum_of_the_observed_cells_likelihood():
    random = np.random.default_rng(0)
    rows = random.normal(size=(600, 3)) @ [[1, 0.8, 0.3], [0, 1, -0.6], [0, 0, 1]]
    rows[rows[:, 0] > 0.5, 1] = rows[random.random(600) < 0.3, 2] = np.nan
    present = ~np.isnan(rows)

    def covariance(values):
        factor = np.zeros((3, 3))
        factor[np.tril_indices(3)] = values[3:]
        return factor @ factor.T

    def cost(values):
        return -sum(
            multivariate_normal(values[:3][seen], covariance(values)[np.ix_(seen, seen)])
            .logpdf(rows[(present == seen).all(axis=1)][:, seen])
            .sum()
            for seen in np.unique(present, axis=0)
        ) / len(rows)

    best = covariance(minimize(cost, [0, 0, 0, 1, 0, 1, 0, 0, 1]).x)
    found = moments_of(rows, Watch())
    assert found.correlation == pytest.approx(best / np.sqrt(np.outer(best.diagonal(), best.diagonal())), abs=0.003)
    assert found.together[1, 2] == present.all(axis=1).sum()
