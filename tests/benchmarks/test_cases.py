import networkx as nx
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from benchmarks import cases, graphs, mechanisms, public

SMALL_ENOUGH = [name for tier in ("small", "medium", "forms", "gaussian") for name in cases.TIERS[tier]]


@pytest.mark.parametrize("name", SMALL_ENOUGH)
def test_a_case_is_a_full_table_of_an_acyclic_graph(name):
    case = cases.draw(name, 1, rows=200)
    assert nx.is_directed_acyclic_graph(case.graph)
    assert set(case.rows) <= set(case.graph)
    assert len(case.rows) == 200
    assert case.rows.notna().all(axis=None)
    assert np.isfinite(case.rows.select_dtypes("number")).all(axis=None)
    assert all(case.graph.out_degree[hidden] >= 2 for hidden in case.hidden)
    assert case.hidden or not name.endswith("-hidden")


@pytest.mark.parametrize("name", ["alarm-hidden", "any-kind-hidden", "ecoli70-hidden"])
def test_the_seed_decides_the_table_and_the_rows_do_not_change_the_graph(name):
    first, again, other, longer = (cases.draw(name, *each) for each in [(1, 50), (1, 50), (2, 50), (1, 80)])
    pd.testing.assert_frame_equal(first.rows, again.rows)
    assert not first.rows.equals(other.rows)
    assert (set(first.graph.edges), first.hidden) == (set(longer.graph.edges), longer.hidden)


def test_the_tiles_do_not_touch():
    case = cases.tiled(3)(10, np.random.default_rng(0))
    assert (case.rows.shape[1], len(case.hidden)) == (54, 6)
    assert all(parent[-1] == child[-1] for parent, child in case.graph.edges)


def test_wide_families_reach_twelve_parents():
    assert max(dict(graphs.wide(20, np.random.default_rng(0)).in_degree).values()) == 12


@pytest.mark.parametrize("name", ["count", "spending", "rounded", "probit", "noisy_or", "rating"])
def test_a_recorded_value_screens_off_its_parent(name):
    chain = nx.path_graph(3, nx.DiGraph)
    values = mechanisms.draw(chain, dict.fromkeys(chain, getattr(mechanisms, name)), 50_000, np.random.default_rng(1))
    frame = pd.DataFrame(values)
    tied = frame[frame[1] == frame[1].mode()[0]]
    assert abs(frame[0].corr(frame[2], method="spearman")) > 0.04
    assert abs(tied[0].corr(tied[2], method="spearman")) < 4 / np.sqrt(len(tied))


def test_gaussian_rows_have_the_published_coefficients():
    graph, rows = public.gaussian_rows("ecoli70", 20_000, np.random.default_rng(0))
    fit = sm.OLS(rows.yheI, sm.add_constant(rows[["atpD", "yedE"]])).fit()
    assert (len(graph), graph.number_of_edges()) == (46, 70)
    assert [*fit.params, fit.scale] == pytest.approx([-0.2137, -0.9633, 0.3382, 0.1406], abs=0.02)
