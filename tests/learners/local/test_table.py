import math

import numpy as np
import pandas as pd
import pytest
from scipy.special import xlogy

from mbsplit_learners.local.table import PARAMETER_COST, arc_probability, structure_cost
from tests.learners.reference import Data, draw_data, scored_length, subsets, table_length


def test_costs_match_the_java_camml(shared):
    cases = pd.read_csv(shared / "data/AsiaCases.1000.csv")
    models = Data(np.full(8, 2), np.ascontiguousarray(cases.to_numpy(np.uint8).T)).models()
    costs = pd.read_csv(shared / "data/AsiaCases.1000.costs.csv", keep_default_na=False)
    assert len(costs)
    for child, parents, nits in costs.itertuples(index=False):
        family = [cases.columns.get_loc(name) for name in [*parents.split(), child]]
        rounding = (0.17649 - PARAMETER_COST) * 2 ** (len(family) - 1)
        assert models.cost(family) + rounding == pytest.approx(nits, abs=1e-8)


def test_the_worked_example_of_soft_counts():
    """Zhang 2021, Figure 5.2: each row is split between the two states of H."""
    h = np.array([0.2, 0.7, 0.9, 0.5, 0.6, 0.9, 0.2])
    w, x = [1, 0, 1, 1, 0, 1, 1], [0, 1, 1, 0, 0, 1, 0]
    data = Data(np.full(3, 2), np.array([[1] * 7 + [0] * 7, w * 2, x * 2], np.uint8), np.concatenate([h, 1 - h]))
    assert data.models().cost((0, 1, 2)) == pytest.approx(6.30175, abs=5e-6)


@pytest.fixture(params=["few rows", "many rows", "fractional weights"])
def data(request):
    rows = 20_000 if request.param == "many rows" else 150
    data = draw_data([(), (0,), (0, 1), (2,)], [2, 3, 5, 4], rows, seed=1)
    if request.param == "fractional weights":
        data.weights = np.random.default_rng(0).exponential(size=rows)
    return data


FAMILIES = [(*parents, child) for child in range(4) for parents in subsets({0, 1, 2, 3} - {child})]


def test_cammls_score_is_equation_5_1(data):
    models = data.models("camml")
    for family in FAMILIES:
        assert models.cost(family) == pytest.approx(table_length(data.table(family)), abs=1e-7)


def test_the_adaptive_score_takes_the_best_prior(data):
    models = data.models("adaptive")
    for family in FAMILIES:
        margin = data.table(family[-1:])
        expected = scored_length(data.table(family), "adaptive", margin / margin.sum())
        assert models.cost(family) == pytest.approx(expected, abs=1e-7)


def test_bic(data):
    models = data.models("bic")
    for family in FAMILIES:
        counts = data.table(family)
        totals = counts.sum(-1)
        fit = xlogy(totals, totals).sum() - xlogy(counts, counts).sum()
        expected = fit + (counts.size - totals.size) * math.log(counts.sum()) / 2
        assert models.cost(family) == pytest.approx(expected, abs=1e-7)


def test_a_table_over_64000_cells_costs_infinity():
    models = draw_data([()] * 4, [40, 40, 40, 41], 100, seed=0).models()
    assert models.cost((0, 1, 2)) < math.inf
    assert models.cost((0, 1, 3)) == math.inf


def test_the_structure_code_is_complete():
    """Equation 3.1 over every order and every set of arcs sums to one."""
    probability = arc_probability(3, 5)
    assert probability == pytest.approx(3.5 / 11)
    shares = [math.comb(10, arcs) * math.exp(-structure_cost(5, arcs, probability)) for arcs in range(11)]
    assert math.factorial(5) * sum(shares) == pytest.approx(1)
