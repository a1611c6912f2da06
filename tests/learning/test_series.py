import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import mbsplit
from mbsplit.cli.query import commands
from mbsplit.errors import MbsplitError
from mbsplit.formats.drawing import source
from mbsplit.learning.design_effects import design_effects
from mbsplit.learning.repeats import Repeats
from mbsplit.model.series import split_step
from mbsplit.reading.encode import read_table
from mbsplit.reading.options import ReadOptions
from tests.series import CHAIN_ARCS, chain, panel


def learn(rows, **options):
    return mbsplit.learn(rows, workers=1, **options)


def sure_arcs(result):
    return {arc for arc in result.network.arcs if result.belief(*arc)["adjacency"] > 0.95}


def sure_cross_arcs(result):
    return {(parent, child) for parent, child in sure_arcs(result) if split_step(parent)[0] != child}


@pytest.fixture(scope="module")
def learned():
    return learn(chain(), lags=2)


def test_a_series_gives_its_arcs_within_and_across_steps(learned):
    assert sure_arcs(learned) == CHAIN_ARCS
    assert learned.network.determined_arcs >= CHAIN_ARCS
    assert not [child for _, child in learned.arc_probabilities if split_step(child)[1]]


def test_missing_cells_do_not_let_an_older_lag_stand_in():
    rows = chain(steps=2000)
    assert sure_arcs(learn(rows.mask(np.random.default_rng(0).random(rows.shape) < 0.2), lags=2)) == CHAIN_ARCS


def test_a_latent_lives_within_a_step():
    values = np.random.default_rng(0).normal(size=(800, 5))
    values += 1.3 * np.random.default_rng(1).normal(size=(800, 1))
    for step in range(1, len(values)):
        values[step] += 0.5 * values[step - 1]
    result = learn(pd.DataFrame(values, columns=list("abcde")), lags=1)
    assert {child for parent, child in result.network.arcs if parent == "H1"} == set("abcde")
    assert len(result.latent_posteriors) == 800
    assert result.query("b[t+1]", do={"a": 5}).mean == pytest.approx(values[:, 1].mean(), abs=0.3)


@pytest.mark.parametrize("lags", [0, 1])
def test_the_likeness_of_a_subject_s_rows_gives_no_arcs(lags):
    assert sum(len(sure_cross_arcs(learn(panel(seed, varying=4), lags=lags))) for seed in range(4)) <= 1


def test_a_real_effect_of_a_constant_is_still_found():
    rows = panel(subjects=150)
    assert ("sex", "v0") in sure_arcs(learn(rows.assign(v0=rows.v0 + 2.5 * (rows.sex == "m"))))


def test_each_subject_s_constants_are_sent_once():
    table = read_table(panel().sample(frac=0.7, random_state=0), ReadOptions())
    sent = Repeats(table, table.visits).table
    weights = dict(zip([column.name for column in sent.columns], ~sent.interventions @ sent.weights, strict=True))
    assert (weights["sex"], weights["town"], weights["visit"], weights["v0[t-1]"]) == (40, 40, 0, 0)


def test_design_effects_match_the_formulas_of_moulton_and_bartlett():
    table = read_table(panel(subjects=2000).drop(columns="visit"), ReadOptions(subject="nr"))
    effects = design_effects(table, table.visits, np.ones(20_000, bool))
    share = 1.5**2 / (1.5**2 + 1)
    assert effects[0, 0] == pytest.approx(1 + 9 * share, rel=0.05)
    assert effects[3, 0] == pytest.approx(1 + 9 * share**2, rel=0.07)
    rows = pd.DataFrame({"a": chain(0, 20_000).x, "b": chain(1, 20_000).x, "t": range(20_000)})
    table = read_table(rows, ReadOptions(time="t", lags=0))
    assert design_effects(table, table.visits, np.ones(20_000, bool))[0, 1] == pytest.approx(1.49 / 0.51, rel=0.1)


@pytest.mark.parametrize("dropped", [[], ["visit"]])
def test_the_order_of_rows_and_columns_changes_nothing(dropped):
    rows = panel().drop(columns=dropped)
    first, second = (learn(each, subject="nr") for each in (rows, rows.sample(frac=1, random_state=0).iloc[:, ::-1]))
    assert first.message_length == second.message_length
    assert first.arc_probabilities == second.arc_probabilities


def test_tiers_hold_within_a_step():
    result = learn(chain(), lags=1, knowledge=mbsplit.Knowledge(tiers=["y", "z", "x"], forbidden=[("y[t-1]", "y")]))
    assert ("x[t-1]", "y") in result.network.arcs
    assert ("y[t-1]", "y") not in result.network.arcs
    with pytest.raises(MbsplitError, match="never changes within a subject"):
        learn(panel(), knowledge=mbsplit.Knowledge(tiers=["v0", "sex"]))


def test_a_lagged_copy_has_its_column_s_scale_and_distribution(learned):
    network = learned.network
    np.testing.assert_array_equal(network["y[t-2]"].scale.knots, network["y"].scale.knots)
    shares = np.bincount(np.searchsorted(network["y"].cuts, chain().y)) / 1000
    np.testing.assert_allclose(network["y[t-2]"].table, shares, atol=0.03)


def test_setting_a_variable_moves_later_steps_and_no_earlier_one(learned):
    def change(target):
        return np.diff([learned.query(target, do={"x[t]": value}).mean for value in (-1, 1)])[0] / 2

    assert change("z[t+2]") == pytest.approx(0.9 * (0.8 * 0.5 + 0.7 * 0.8), abs=0.12)
    assert change("x[t-1]") == pytest.approx(0, abs=0.05)


def test_the_present_step_has_the_series_own_dependences(learned):
    slope = np.polyfit(chain().x, chain().y, 1)[0]
    low, high = (learned.query("y", given={"x": value}).mean for value in (-1, 1))
    assert (high - low) / 2 == pytest.approx(slope, abs=0.12)


def test_a_discrete_query_is_a_power_of_the_transition_table():
    flips = np.random.default_rng(0).random(500) < 0.2
    result = learn(pd.DataFrame({"on": flips.cumsum() % 2}), lags=1)
    answer = result.query("on[t+3]", do={"on": 1})
    assert answer.probabilities["1"] == pytest.approx(np.linalg.matrix_power(result.network["on"].table, 3)[1, 1])
    with pytest.raises(MbsplitError, match="nearer steps"):
        result.query("on[t+999999]")
    with pytest.raises(MbsplitError, match="same variable"):
        result.query("on[t+1]", given={"on": 1, "on[t]": 0})


def test_a_trend_goes_on_into_later_steps():
    rows = chain(steps=400).assign(day=2 * np.arange(400))
    result = learn(rows.assign(z=rows.z + rows.day / 20), time="day")
    now, later = (result.query(name, given={"day": 300}).mean for name in ("z", "z[t+30]"))
    assert later - now == pytest.approx(60 / 20, abs=0.7)


def test_new_rows_are_predicted_and_scored_given_their_past(learned):
    rows = chain(seed=1, steps=300)
    errors = (learned.predict(rows.drop(columns="z"), "y").y - rows.y)[2:]
    assert errors.std() == pytest.approx(1, abs=0.12)
    assert learned.log_likelihood(rows)[2:].mean() == pytest.approx(-1.5 * np.log(2 * np.pi * np.e), abs=0.25)


def test_the_file_keeps_the_series_and_the_command_asks_about_it(learned, tmp_path):
    learned.save(path := tmp_path / "model.mbsplit")
    assert mbsplit.load(path).network.series == learned.series
    printed = CliRunner().invoke(commands, ["query", str(path), "--target", "y[t+1]", "--do", "x[t]=1"]).output
    assert printed.startswith("P(y[t+1] | do(x = 1))")


def test_a_lag_is_drawn_as_a_marked_arc_from_its_own_variable(learned):
    (line,) = (line for line in source(learned).splitlines() if '"x" -> "y"' in line)
    assert "t−1" in line
    assert "[t-" not in source(learned)


def test_an_effect_s_interval_counts_subjects_and_not_rows():
    rows = panel(subjects=100).drop(columns="visit")
    known = mbsplit.Knowledge(tiers=["sex", "v0"])
    found = mbsplit.effect(rows, treatment="sex", outcome="v0", subject="nr", knowledge=known, workers=1)
    means = rows.groupby(["sex", "nr"]).v0.mean().groupby("sex")
    assert found.high - found.low == pytest.approx(2 * 1.96 * np.sqrt((means.var() / means.size()).sum()), rel=0.25)


def test_the_shared_panels(shared):
    assert not sure_cross_arcs(learn(shared / "failing/learning/panel-subject-number-binned.csv"))
    wages = learn(shared / "data/studies/wage-panel.csv")
    assert {parent for parent, child in wages.network.arcs if child == "black"} <= {"hisp", "educ"}
