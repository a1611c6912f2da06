"""`mbsplit.check` passes a true model, and names what a false one leaves out."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency

import mbsplit
from mbsplit.methods.checking import independences
from mbsplit.methods.checking.dependence import partial_dependence
from mbsplit.model.network import Network, Variable
from mbsplit.model.table import Column
from tests.effects.helpers import graph
from tests.learning.helpers import noisy, run
from tests.models import from_arcs

STATES, NUMBER = Column("", ("a", "b", "c")), Column("", (), numeric=True)


def failing(found):
    return [{test.first, test.second} for test in found.failures]


def chain(seed, rows=1500):
    """A → B → C → D, with a strong arc from A to C and a weaker one from A to D."""
    rng = np.random.default_rng(seed)
    a = rng.normal(size=rows)
    b = (a + rng.normal(size=rows) > 0).astype(int)
    c = b + a + rng.normal(size=rows)
    return pd.DataFrame({"A": a, "B": b, "C": c, "D": np.exp(c + 0.3 * a + rng.normal(size=rows))})


def test_with_nothing_given_the_test_is_pearsons():
    values = np.random.default_rng(0).integers(3, size=(2, 3000)).astype(float)
    expected = chi2_contingency(pd.crosstab(*values)).pvalue
    assert partial_dependence([STATES] * 2, values, np.ones(3000)).p_value == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("kind", ["states", "rare states", "curves"])
def test_a_true_independence_fails_no_more_often_than_its_level(kind):
    rng, p_values = np.random.default_rng(1), []
    for _ in range(200):
        if kind == "curves":
            given = rng.normal(size=400)
            values = [np.abs(given) + (1 + given**2) * rng.normal(size=400) / 2 for _ in range(2)]
        else:
            given = rng.integers(3, size=400)
            values = [rng.binomial(2, (0.2 if kind == "states" else 0.005) * (1 + given)) for _ in range(2)]
        columns = [NUMBER if kind == "curves" else STATES] * 3
        if found := partial_dependence(columns, np.array([*values, given], float), np.ones(400)):
            p_values.append(found.p_value)
    assert len(p_values) > 150
    assert np.mean(np.array(p_values) < 0.05) < 0.09


def test_missing_arcs_come_worst_first_and_the_true_graph_passes():
    found = mbsplit.check(graph("A>B B>C C>D"), chain(0), fit=False)
    assert failing(found)[:2] == [{"A", "C"}, {"A", "D"}]
    assert found.failures[0].given == ("B",)
    true = mbsplit.check(graph("A-B B-C A-C C>D A>D"), chain(1), fit=False)
    assert (true.implied, len(true.tests), true.failures) == (1, 1, ())


def test_a_dependence_that_cancels_between_strata_is_found():
    rng = np.random.default_rng(2)
    a, b = rng.integers(2, size=(2, 500))
    found = mbsplit.check(graph("A B>C"), pd.DataFrame({"A": a, "B": b, "C": noisy(rng, a ^ b)}), fit=False)
    assert failing(found) == [{"A", "C"}]


def test_counts_stand_for_their_rows():
    network = from_arcs("AB BC AC")
    rows = mbsplit.simulate(network, rows=2000)
    counted = rows.value_counts().rename("n").reset_index()
    plain, weighted = mbsplit.check(from_arcs("AB BC"), rows), mbsplit.check(from_arcs("AB BC"), counted, weights="n")
    assert weighted.tests[0].p_value == pytest.approx(plain.tests[0].p_value)
    assert vars(weighted.fit) == pytest.approx(vars(plain.fit))
    assert plain.fit.log_likelihood == pytest.approx(from_arcs("AB BC").log_likelihood(rows).mean())


def test_rows_in_which_a_variable_was_set_do_not_count_against_its_parents():
    rng = np.random.default_rng(3)
    a, b, chosen = rng.integers(2, size=(3, 2000))
    a = np.where(chosen, 1, a)
    rows = pd.DataFrame({"A": a, "B": b, "C": np.where(chosen, 1, noisy(rng, b)), "set": np.where(chosen, "A;C", "")})
    assert not mbsplit.check(graph("A B>C"), rows, interventions="set", fit=False).failures
    assert failing(mbsplit.check(graph("A B>C"), rows, fit=False))[0] == {"A", "C"}


def test_children_of_a_latent_that_go_together_too_closely():
    table = np.array([[0.85, 0.15], [0.15, 0.85]])
    children = [Variable(name, ("0", "1"), ("H",), table) for name in "ABCD"]
    network = Network([Variable("H", ("0", "1"), (), np.array([0.5, 0.5]), latent=True), *children])
    rows = mbsplit.simulate(network, rows=2000)
    assert not mbsplit.check(network, rows).failures
    found = mbsplit.check(network, rows.assign(D=rows.D.where(rows.index % 2 == 0, rows.C)))
    assert failing(found) == [{"C", "D"}]
    assert found.failures[0].given == ("H",)
    assert not mbsplit.check(graph("H>A H>B H>C H>D"), rows, fit=False).tests


def test_screening_keeps_the_worst_pair(monkeypatch):
    rng = np.random.default_rng(4)
    rows = chain(1).assign(**{name: rng.normal(size=1500) for name in "EFGIJ"})
    model = graph("A>B B>C C>D E F G I J")
    whole = mbsplit.check(model, rows, fit=False)
    monkeypatch.setattr(independences, "MOST_TESTS", 4)
    screened = mbsplit.check(model, rows, fit=False)
    assert len(screened.tests) == 4
    assert replace(screened.failures[0], p_value=0) == replace(whole.failures[0], p_value=0)


def test_a_drawn_graph_is_cross_validated(tmp_path):
    rng = np.random.default_rng(5)
    a = rng.integers(2, size=3000)
    rows = pd.DataFrame({"A": a, "B": noisy(rng, a), "other": noisy(rng, a)})
    rows.to_csv(tmp_path / "rows.csv", index=False)
    graph("A B").save(tmp_path / "apart.txt")
    apart = json.loads(run(tmp_path, "check", "apart.txt", "rows.csv", "--json", check=True).stdout)
    assert [test["second"] for test in apart["failures"]] == ["B"]
    assert apart["cross_validated_fit"]["log_likelihood"] == pytest.approx(-2 * np.log(2), abs=0.005)
    joined = mbsplit.check(graph("A>B"), rows).cross_validated_fit
    entropy = np.log(2) - 0.15 * np.log(0.15) - 0.85 * np.log(0.85)
    assert joined.log_likelihood == pytest.approx(-entropy, abs=3 * joined.standard_error)
    assert joined.cases == 3000


@pytest.mark.parametrize(("model", "message"), [("X>Y", "two variables"), ("A>B B>C C>A", "cycle")])
def test_a_model_that_cannot_be_checked_is_refused(model, message):
    with pytest.raises(mbsplit.MbsplitError, match=message):
        mbsplit.check(graph(model), chain(0))
