"""`mbsplit.effect` on tables whose effect is known, with the graph given."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit
from statsmodels.sandbox.regression.gmm import IV2SLS

import mbsplit
from mbsplit import Knowledge, MbsplitError
from tests.effects.helpers import ask, graph, holds
from tests.learning.helpers import run
from tests.models import clinic, from_arcs

CONFOUNDED = "A>T A>Y T>Y"


def coin(rng, chance):
    return (rng.random(len(chance)) < chance).astype(int)


def binary(seed, rows=2000):
    """T adds 0.1 to the chance of Y where A is 0, and 0.3 where it is 1: 0.2 in all."""
    rng = np.random.default_rng(seed)
    a = rng.integers(2, size=rows)
    t = coin(rng, 0.2 + 0.5 * a)
    return pd.DataFrame({"A": a, "T": t, "Y": coin(rng, 0.1 + 0.4 * a + t * (0.1 + 0.2 * a))})


def hidden(seed, rows=4000):
    """H is a hidden cause. Gives it, and a source of noise."""
    rng = np.random.default_rng(seed)
    return rng.normal(size=rows), lambda: rng.normal(size=rows)


def test_states_agree_with_the_stratified_estimate_and_its_textbook_error():
    frame = binary(0)
    cells, shares = frame.groupby(["A", "T"]).Y, frame.A.value_counts(normalize=True)
    means, variances = cells.mean().unstack(), (cells.var() / cells.size()).unstack()
    found = ask(frame, CONFOUNDED)
    assert found.estimate == pytest.approx(((means[1] - means[0]) * shares).sum(), abs=0.003)
    assert found.high - found.low == pytest.approx(3.92 * np.sqrt((variances.sum(axis=1) * shares**2).sum()), rel=0.04)
    assert found.answers[0].means == pytest.approx(means.T @ shares, abs=0.003)
    assert found.answers[0].overlap.cases == tuple(frame["T"].value_counts().sort_index())
    assert (found.values, found.state, found.settled, found.slope) == (("0", "1"), "1", True, None)
    assert ask(frame, CONFOUNDED, values=(1, 0), state=0).estimate == pytest.approx(found.estimate, abs=0.002)


def test_intervals_hold_the_truth_as_often_as_they_say():
    found = [ask(binary(seed, 300), CONFOUNDED) for seed in range(50)]
    errors = np.array([(each.estimate - 0.2) / (each.high - each.low) * 3.92 for each in found])
    assert sum(holds(each, 0.2) for each in found) >= 44
    assert 0.75 < errors.std() < 1.25


def test_an_arc_that_the_network_dropped_does_not_hide_the_effect():
    found = ask(binary(0), "A>T A>Y")
    assert found.estimate == ask(binary(0), CONFOUNDED).estimate
    assert "rests on the treatment coming first" in found.summary()


def test_counts_and_the_order_of_rows_and_columns_change_nothing():
    frame = binary(1)
    expected = ask(frame, CONFOUNDED)
    assert ask(frame.value_counts().rename("n").reset_index(), CONFOUNDED, weights="n") == expected
    assert ask(frame.iloc[::-1, ::-1], CONFOUNDED) == expected


def test_sampling_weights_give_the_population_effect_and_claim_no_extra_cases():
    frame = binary(2, 6000)
    found = ask(frame.assign(w=np.where(frame.A, 900.5, 100.5)), CONFOUNDED, weights="w")
    plain = ask(frame, CONFOUNDED)
    assert holds(found, 0.28)
    assert found.high - found.low > plain.high - plain.low


def test_a_subgroup():
    frame = binary(3, 6000).assign(age=np.random.default_rng(0).uniform(20, 70, 6000))
    found = ask(frame, CONFOUNDED, given={"A": 1})
    assert holds(found, 0.3)
    assert not holds(found, 0.2)
    young = ask(frame, CONFOUNDED, given={"age": "..40"})
    assert (young.answers[0].cases, young.given) == ((frame.age <= 40).sum(), {"age": "..40"})


def test_a_slope_agrees_with_least_squares():
    a, noise = hidden(0, 1500)
    t = a + noise()
    frame = pd.DataFrame({"A": a, "T": t, "Y": 2 * t + 3 * a + noise()})
    line = sm.OLS(frame.Y, sm.add_constant(frame[["T", "A"]])).fit()
    found = ask(frame, CONFOUNDED)
    assert [found.slope.low, found.slope.high] == pytest.approx(line.conf_int().loc["T"].tolist(), abs=0.012)
    low, high = map(float, found.values)
    assert [low, high] == pytest.approx(np.quantile(t, [0.25, 0.75]), abs=0.01)
    assert found.estimate == pytest.approx(found.slope.estimate * (high - low))


def test_curved_confounding_and_a_curved_effect():
    a, noise = hidden(1, 2000)
    t = np.abs(a) + noise()
    found = ask(pd.DataFrame({"A": a, "T": t, "Y": t**2 + 3 * np.abs(a) + noise()}), CONFOUNDED, values=(1, 2))
    assert holds(found, 3)
    assert found.high - found.low < 0.4


def test_a_confounder_with_missing_cells_is_still_adjusted_for_in_full():
    a, noise = hidden(2, 1000)
    t = coin(np.random.default_rng(0), expit(1.5 * a))
    y = t + 2 * a + noise()
    found = ask(pd.DataFrame({"A": np.where(noise() + t > 0.9, np.nan, a), "T": t, "Y": y}), CONFOUNDED)
    assert holds(found, 1)
    assert found.high - found.low < 0.9
    assert found.answers[0].cases == 1000


def test_missing_outcomes_do_not_shift_the_population():
    frame = binary(4, 20_000)
    lost = (frame.A == 1) & (np.random.default_rng(0).random(len(frame)) < 0.8)
    found = ask(frame.assign(Y=frame.Y.mask(lost)), CONFOUNDED)
    assert holds(found, 0.2)
    assert not holds(found, 0.133)  # the effect among the complete rows


def test_an_experiment_needs_no_model_and_no_adjustment():
    h, noise = hidden(3)
    chosen = np.arange(len(h)) < 1000
    t = (np.where(chosen, 0, 2 * h) + noise() > 0).astype(int)
    frame = pd.DataFrame({"T": t, "Y": t + 2 * h + noise(), "set": np.where(chosen, "T", "")})
    found = ask(frame, None, interventions="set")
    assert holds(found, 1)
    assert (found.answers[0].method, found.answers[0].cases) == ("experiment", 1000)


def test_rows_in_which_a_mediator_was_set_are_left_out():
    a, noise = hidden(4, 2000)
    chosen, t = noise() > 0, (a > 0).astype(int)
    m = np.where(chosen, 0, t) + noise()
    frame = pd.DataFrame({"T": t, "M": m, "Y": m + noise(), "set": np.where(chosen, "M", "")})
    found = ask(frame, "T>M M>Y", interventions="set")
    assert holds(found, 1)
    assert found.answers[0].cases == (~chosen).sum()


def test_an_instrument_agrees_with_two_stage_least_squares():
    h, noise = hidden(5)
    z = noise()
    t = z + h + noise()
    frame = pd.DataFrame({"Z": z, "T": t, "Y": t + 2 * h + noise()})
    expected = IV2SLS(frame.Y, sm.add_constant(frame["T"]), sm.add_constant(frame.Z)).fit()
    found = ask(frame, "Z>T H>T H>Y T>Y")
    assert (found.answers[0].method, found.answers[0].through) == ("instrument", ("Z",))
    assert found.slope.estimate == pytest.approx(expected.params["T"])
    assert found.slope.high - found.slope.low == pytest.approx(4 * expected.bse["T"], rel=0.25)
    assert ask(frame.assign(Z=noise()), "Z>T H>T H>Y T>Y").answers[0].method == "association"


def test_a_learned_network_needs_a_stronger_instrument_than_a_given_one():
    h, noise = hidden(5, 1000)
    z = noise()
    t = (0.35 * z + h + noise() > 0).astype(int)
    frame, network = pd.DataFrame({"Z": z, "T": t, "Y": t + h + noise()}), from_arcs("ZT HT HY TY", latents="H")
    result = replace(clinic(), network=network, rankings=(), arc_probabilities={}, settled_arcs=())
    assert [ask(frame, model).answers[0].method for model in (network, result)] == ["instrument", "association"]


def test_a_front_door_agrees_with_pearls_formula():
    rng = np.random.default_rng(6)
    h = rng.integers(2, size=4000)
    t = coin(rng, 0.1 + 0.6 * h)
    m = coin(rng, 0.2 + 0.6 * t)
    frame = pd.DataFrame({"T": t, "M": m, "Y": coin(rng, 0.1 + 0.2 * m + 0.3 * h + 0.3 * m * h)})
    after = frame.groupby(["M", "T"]).Y.mean().unstack() @ frame["T"].value_counts(normalize=True)
    found = ask(frame, "T~Y T>M M>Y")
    assert found.answers[0].method == "front door"
    assert found.estimate == pytest.approx(frame.groupby("T").M.mean().diff()[1] * after.diff()[1])
    assert holds(found, 0.6 * 0.35)


def test_noisy_indicators_remove_all_of_a_latents_confounding():
    h, noise = hidden(7)
    t = (h + noise() > 0).astype(int)
    frame = pd.DataFrame({name: h + noise() for name in "ABCD"} | {"T": t, "Y": t + 2 * h + noise()})
    found = ask(frame, "H>A H>B H>C H>D H>T H>Y T>Y")
    assert found.answers[0].method == "indicators"
    assert holds(found, 1)
    assert not holds(found, sm.OLS(frame.Y, sm.add_constant(frame.drop(columns="Y"))).fit().params["T"])
    assert "rests on the latent H" in found.summary()


def test_a_latent_that_nothing_gets_round_gives_bounds():
    found = ask(binary(5).drop(columns="A"), CONFOUNDED)
    assert not found.settled
    assert not holds(found.answers[0], 0.2)
    assert holds(found, 0.2)
    assert found.high - found.low == pytest.approx(1.04, abs=0.02)  # without assumptions the bounds are 1 apart
    assert "NOT SETTLED" in found.summary()


def test_networks_that_disagree_each_give_their_answer_until_tiers_settle_it():
    frame = binary(6)
    found = ask(frame, "A-T A>Y T>Y")
    assert not found.settled
    assert [answer.probability for answer in found.answers] == pytest.approx([0.5, 0.5])
    assert all(holds(found, answer.estimate) for answer in found.answers)
    settled = ask(frame, "A-T A>Y T>Y", knowledge=Knowledge(tiers=["A", "T"]))
    assert settled.settled
    assert settled.estimate in [answer.estimate for answer in found.answers]


def test_a_result_remembers_its_tiers():
    result = replace(clinic(), tiers=(("vaccinated",), ("smoker",)))
    rows = mbsplit.simulate(result, rows=500)
    found = mbsplit.effect(rows, treatment="smoker", outcome="cough", model=result)
    assert found.answers[0].adjusted["vaccinated"] == "known to come before the treatment"


def test_an_outcome_that_comes_first_is_not_changed():
    found = ask(binary(6), "A>T A>Y Y>T")
    assert (found.estimate, found.low, found.high, found.settled) == (0, 0, 0, True)


def test_a_learned_direction_alone_does_not_rule_out_an_effect():
    frame = binary(6)
    network = from_arcs("AT YT")
    result = replace(clinic(), network=network, rankings=(), arc_probabilities={}, settled_arcs=())
    found = ask(frame, result)
    assert not found.settled
    assert (found.low, found.high) == (0, ask(frame, CONFOUNDED).high)
    known = ask(frame, result, knowledge=Knowledge(tiers=["Y", "T"]))
    assert (known.high, known.settled) == (0, True)


def test_groups_that_do_not_overlap_are_not_trusted():
    a, noise = hidden(8, 1000)
    found = ask(pd.DataFrame({"A": a, "T": (a > 0).astype(int), "Y": np.tanh(20 * a) + noise()}), CONFOUNDED)
    assert not found.settled
    assert found.answers[0].overlap.poor
    assert holds(found, 0)


@pytest.mark.parametrize(
    ("model", "more", "message"),
    [
        (CONFOUNDED, {"values": (0, 7)}, "has no state '7'"),
        (CONFOUNDED, {"values": (1, 1)}, "both values"),
        (CONFOUNDED, {"values": "01"}, "two values"),
        (CONFOUNDED, {"given": {"a": 1}}, "did you mean 'A'"),
        (CONFOUNDED, {"given": {"Y": 1}}, "the treatment or the outcome"),
        (CONFOUNDED, {"given": {"N": (5, 4)}}, "in the subgroup"),
        (CONFOUNDED, {"given": {"N": (0, 0.02)}}, "needs 5 cases"),
        (CONFOUNDED, {"ignore": "T"}, "set aside"),
        (CONFOUNDED, {"knowledge": Knowledge(tiers=["B", "T"])}, "'B' is neither"),
        ("T>A A>Y", {"given": {"A": 1}}, "cannot choose a subgroup"),
        ("A>T", {}, "no observed variable 'Y'"),
        ("A>T T>Y Y>A", {}, "cycle"),
        ("A?T T>Y", {}, "no circles"),
    ],
)
def test_a_faulty_question_is_refused(model, more, message):
    with pytest.raises(MbsplitError, match=message):
        ask(binary(0, 300).assign(N=np.linspace(0, 1, 300)), model, **more)


def test_the_command_gives_what_python_does(tmp_path):
    frame = binary(7).assign(G=["x", "y"] * 1000)
    frame.to_csv(tmp_path / "rows.csv", index=False)
    graph(CONFOUNDED).save(tmp_path / "graph.txt")
    words = "effect rows.csv --treatment T --outcome Y --model graph.txt --from 1 --to 0 --given G=y --json"
    printed = json.loads(run(tmp_path, *words.split(), check=True).stdout)
    expected = ask(frame, CONFOUNDED, values=(1, 0), given={"G": "y"})
    assert printed == json.loads(json.dumps(expected.to_dict()))
    assert printed["low"] < printed["estimate"] < printed["high"] < 0
