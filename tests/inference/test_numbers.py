"""Questions of networks that are more than tables, against closed forms and brute force."""

import json
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import mbsplit
from mbsplit.cli import main
from mbsplit.errors import MbsplitError
from mbsplit.model.network import Network, Variable
from mbsplit.model.table import DATE, TIME, Column
from mbsplit.simulation import hidden
from mbsplit_learners.local.fitted import Fitted, Kind
from tests.mixed_models import TRAIT, YES_NO, chain, number, straight, survey, wide_logit
from tests.models import enumerated

MEAN, COVARIANCE = np.array([50, 100, 0]), np.array([[100, 200, -160], [200, 625, -500], [-160, -500, 625]])


def test_a_query_takes_and_returns_numbers_within_its_stated_error():
    answer = chain().query("x", given={"z": -40})
    truth = stats.norm(50 + 160 / 625 * 40, np.sqrt(100 - 160**2 / 625))
    assert 0 < answer.mean_error < 0.05
    assert answer.mean == pytest.approx(truth.mean(), abs=4 * answer.mean_error)
    assert answer.interval == pytest.approx(truth.interval(0.95), abs=0.2)
    assert 0 < answer.error < 0.003
    chances = np.diff(truth.cdf([-np.inf, 45, 55, np.inf]))
    assert list(answer.probabilities.values()) == pytest.approx(chances, abs=4 * answer.error)


def test_several_unknown_numbers_are_sampled_independently():
    parents = [number(f"x{i}", 0, 10) for i in range(4)]
    answer = Network([*parents, number("y", 0, 25, 15, [straight(parent, 1) for parent in parents])]).query("y")
    assert answer.error < 0.002
    assert answer.interval == pytest.approx((-49, 49), abs=0.5)


def test_setting_a_number_cuts_it_from_its_parents():
    network = chain()
    assert network.query("z", do={"y": 125}).mean == pytest.approx(-20, abs=0.05)
    assert network.query("x", do={"y": 125}).mean == pytest.approx(50, abs=0.05)
    assert "y = 900 lies beyond" in network.query("z", do={"y": 900}).caveats[-1]
    with pytest.raises(MbsplitError, match="give a number or one of"):
        network.query("z", do={"y": "inf"})


def test_a_bin_may_still_be_seen_or_set():
    above = 10 * stats.truncnorm(0.5, np.inf).mean()
    assert chain().query("y", given={"x": ">55"}).mean == pytest.approx(100 + 2 * above, abs=0.2)
    assert chain().query("y", do={"x": ">55"}).mean == pytest.approx(100 + 2 * above, abs=0.2)


def test_a_trait_is_asked_about_exactly():
    answer = survey().query("H1", given={"q1": "high", "q3": "low"})
    chances = stats.norm.pdf(TRAIT) * special.expit(2.5 * TRAIT - 1) * special.expit(1.5 * TRAIT - 1)
    assert (answer.error, answer.mean) == (0, pytest.approx(chances @ TRAIT / chances.sum()))
    assert answer.interval[0] < answer.mean < answer.interval[1]
    assert survey().query("q1", do={"H1": 3.5})["high"] == pytest.approx(special.expit(2.5 * 3.5 - 1))


def test_rows_with_gaps_have_their_gaussian_density_and_prediction():
    rows = pd.DataFrame(np.random.default_rng(0).multivariate_normal(MEAN, COVARIANCE, 60).round(3), columns=[*"xyz"])
    whole = stats.multivariate_normal(MEAN, COVARIANCE).logpdf(rows)
    assert chain().log_likelihood(rows).to_numpy() == pytest.approx(whole, abs=1e-3)
    ends = stats.multivariate_normal(MEAN[::2], COVARIANCE[::2, ::2]).logpdf(rows[["x", "z"]])
    assert chain().log_likelihood(rows[["x", "z"]]).to_numpy() == pytest.approx(ends, abs=0.03)
    weights = np.linalg.solve(COVARIANCE[::2, ::2], COVARIANCE[1, ::2])
    mean, spread = 100 + (rows[["x", "z"]] - MEAN[::2]) @ weights, np.sqrt(625 - weights @ COVARIANCE[1, ::2])
    found = chain().predict(rows, "y")
    assert found["y"].to_numpy() == pytest.approx(mean, abs=0.03 * spread)
    assert found["y_low"].to_numpy() == pytest.approx(mean - 1.96 * spread, abs=0.1 * spread)
    assert found["y_high"].to_numpy() == pytest.approx(mean + 1.96 * spread, abs=0.1 * spread)
    pd.testing.assert_frame_equal(chain().predict(rows[::-1], "y")[::-1], found)


def test_a_pile_has_a_probability_and_the_rest_a_density():
    x = number("x", 0, 1)
    scale = replace(x.scale, knots=x.scale.knots[4:], scores=x.scale.scores[4:], closed=(True, False))
    network = Network([replace(x, scale=scale, model=replace(x.model, response=x.model.response[4:]))])
    found = network.log_likelihood(pd.DataFrame({"x": [0, 1.5]}))
    assert found.tolist() == pytest.approx([np.log(0.5), stats.norm.logpdf(1.5)], abs=1e-3)
    assert (mbsplit.simulate(network, 4000)["x"] == 0).mean() == pytest.approx(0.5, abs=0.03)


def test_wide_logits_with_several_latents_are_scored_exactly_without_their_tables():
    network = wide_logit(observed=26, latents=6, children=3)
    rows = mbsplit.simulate(network, 20)
    codes, states = rows.apply(lambda column: column.cat.codes).to_numpy(), np.array([*product([0, 1], repeat=6)])
    chances = np.where(states, 0.3, 0.7).prod(1) * 0.5**26
    for child in range(3):
        weights = np.array([effect[1, 0] for effect in network[f"y{child}"].model.effects])
        drive = (codes[:, :26] @ weights[:26])[:, None] + states @ weights[26:]
        chances = chances * special.expit(drive * (2 * codes[:, [26 + child]] - 1))
    assert network.log_likelihood(rows).to_numpy() == pytest.approx(np.log(chances.sum(1)))
    assert network.query("H0", given=rows.iloc[0].to_dict())["yes"] == pytest.approx(
        chances[0] @ states[:, 0] / chances[0].sum()
    )
    with pytest.raises(MbsplitError, match="as_tables"):
        _ = network["y0"].table


def test_simulated_numbers_are_numbers_and_ratings_their_labels():
    rows = mbsplit.simulate(chain(), 20_000)
    assert rows.cov().to_numpy() == pytest.approx(COVARIANCE, rel=0.05)
    pd.testing.assert_frame_equal(mbsplit.simulate(chain(), 50, hide="y"), rows[["x", "z"]][:50])
    rows = mbsplit.simulate(survey(), 50)
    assert rows["age"].dtype == np.int64
    assert (rows["income"] == rows["income"].round(2)).all()
    assert rows["q1"].dtype == pd.CategoricalDtype(["low", "mid", "high"], ordered=True)


def test_dates_go_in_and_come_out_as_dates():
    start = number("start", 19_000, 100, accuracy=1)
    both = [start, number("end", 19_030, 100, 2, [straight(start, 1)], accuracy=1)]
    network = Network(both, columns=[Column(each.name, each.states, unit=DATE) for each in both])
    rows = mbsplit.simulate(hidden(network, ()), 30)
    assert (rows["end"] - rows["start"]).dt.days.between(20, 40).all()
    assert (network.predict(rows, "end")["end"] - rows["start"]).dt.days.between(29, 30).all()
    assert network.query("end", given={"start": "2022-01-08"}).mean == pytest.approx(19_030, abs=0.1)


def test_times_come_out_as_durations_that_read_back():
    hours = number("hours", 12, 2, accuracy=0.25)
    network = Network([hours], columns=[Column("hours", hours.states, unit=TIME)])
    rows = mbsplit.simulate(network, 30)
    expected = stats.norm(12, 2).logpdf(rows["hours"].dt.total_seconds() / 3600)
    assert network.log_likelihood(rows).to_numpy() == pytest.approx(expected, abs=0.01)


def test_a_straight_line_has_its_standardised_slope_and_a_parabola_no_sign():
    x = number("x", 0, 1)
    bent = Network([x, number("y", 0, 2, 1, [(x, x.scale.knots**2)])])
    assert [each.signed for each in chain().strengths.values()] == pytest.approx([0.8, -0.8], abs=0.02)
    assert bent.strengths["x", "y"].sign == "mixed"
    assert "up and down along a curve with x" in bent.describe("y")
    assert survey().network.strengths["age", "region"].sign == ""


def test_an_arc_that_works_only_with_another_still_has_strength():
    coins = [Variable(name, YES_NO, (), np.array([0.5, 0.5])) for name in "ab"]
    found = Network([*coins, Variable("c", YES_NO, ("a", "b"), np.eye(2)[[[0, 1], [1, 0]]])]).strengths["a", "c"]
    assert (found.strength, found.sign) == (pytest.approx(1, abs=0.02), "mixed")


def test_a_loading_is_the_share_of_an_items_spread_that_the_trait_explains():
    network = survey().network
    joint = enumerated(Network([network["H1"], network["q3"]]), ["H1", "q3"])
    expected, overall = joint @ np.arange(3) / joint.sum(1), joint.sum(0)
    explained = np.cov(expected, aweights=joint.sum(1), ddof=0) / np.cov(np.arange(3), aweights=overall, ddof=0)
    assert network.loadings("H1")["q3"] == pytest.approx(-np.sqrt(explained), abs=0.015)
    assert survey().latent_scores["H1"].tolist() == pytest.approx([3.5, 0])


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("age", "A number with no parents."),
        ("income", "it goes up by 2.5 for each unit of age and down by 20 where smoker = yes, with normal noise"),
        ("q3", "An ordinal logit: the log odds of a higher state go down by 1.5 for each standard deviation of H1."),
        ("sick", "chance of making it yes: smoker = yes (50%), q1 = high (70%), and all else (10%)"),
        ("smoker", "A tree: the states of age are pooled into 2 groups."),
    ],
)
def test_a_model_in_words(name, words):
    assert words in survey().network.describe(name)


def test_sizes_on_a_stretched_scale_are_those_near_the_middle():
    """ln y = 3 + 0.1 x + noise, so y rises by about 0.1 exp(3) for each unit of x."""
    x, y = number("x", 0, 1), number("y", 0, 0.2, 0.1 * np.sqrt(3), [straight(number("x", 0, 1), 0.1)])
    y = replace(y, scale=replace(y.scale, knots=np.exp(3 + y.scale.knots)))
    assert "up by about 2.02 for each unit of x" in Network([x, y]).describe("y")


def test_a_table_put_in_place_of_a_model_takes_over():
    network = survey().network
    assert replace(network["q1"], latent=True).model.kind == Kind.ORDINAL
    assert replace(network["q1"], table=np.full((16, 3), 1 / 3)).model.kind == Kind.TABLE
    model = Fitted(Kind.TABLE, np.array([0.5, 0.5]), support=np.array(9.0))
    assert Variable("a", YES_NO, (), model.table, model=model).model is model


def test_the_commands(tmp_path, capsys, monkeypatch):
    def run(*words):
        monkeypatch.setattr("sys.argv", ["mbsplit", *map(str, words)])
        with pytest.raises(SystemExit) as ended:
            main()
        assert not ended.value.code
        return capsys.readouterr().out

    survey().save(model := tmp_path / "m.mbsplit")
    text = run("query", model, "--target", "income", "--do", "age=50", "--given", "smoker=no")
    assert "P(income | do(age = 50), smoker = no)\n  mean 335" in text
    assert json.loads(run("query", model, "--target", "age", "--json"))["interval"] == [20, 60]
    run("simulate", model, "--rows", 400, "--out", rows := tmp_path / "rows.csv")
    text = run("predict", model, rows, "--target", "income", "--target", "H1", "--out", out := tmp_path / "out.csv")
    assert "income: root mean square error" in text
    found = pd.read_csv(out)
    assert pd.read_csv(rows)["income"].between(found["income_low"], found["income_high"]).mean() > 0.91
    assert run("describe", model).startswith(survey().summary())
    assert run("describe", model, "age") == "age: A number with no parents.\n"
