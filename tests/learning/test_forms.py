"""Numbers, ratings and wide families, from a table to a network."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import mbsplit
from mbsplit_learners.local.fitted import Kind
from tests.learning.helpers import assert_same_network, links, neighbours

ROWS = 1500
PARENTS = {"A": "", "B": "", "C": "AB", "D": "C", "E": "C", "F": "BE", "G": ""}
ARCS = {(parent, child) for child, parents in PARENTS.items() for parent in parents}
# How a parent acts, the noise, and how the sum of those is recorded.
FORMS = {
    "linear": (np.positive, "normal", np.positive),
    "curved": (lambda parent: np.sin(2 * parent) + parent**2 / 3, "normal", np.positive),
    "skewed noise": (np.positive, "exponential", np.positive),
    "rounded": (np.positive, "normal", lambda total: total.round(1)),
    "piled up": (np.positive, "normal", lambda total: np.maximum(total, -0.5)),
    "logistic": (lambda parent: 2 * parent, "logistic", lambda total: 1 * (total > 0)),
    "ratings": (np.positive, "logistic", lambda total: 1 + np.searchsorted([-2, -0.7, 0.7, 2], total)),
}


@cache
def table(form):
    rng, (effect, noise, record), columns = np.random.default_rng(0), FORMS[form], {}
    for child, parents in PARENTS.items():
        total = sum(0.8 * effect((columns[each] - columns[each].mean()) / columns[each].std()) for each in parents)
        columns[child] = record(total + getattr(rng, noise)(size=ROWS))
    return pd.DataFrame(columns)


@cache
def questionnaire():
    """Three related traits, each behind five ratings, of which one is worded the other way round."""
    rng = np.random.default_rng(0)
    traits = rng.multivariate_normal(np.zeros(3), 0.7 * np.eye(3) + 0.3, ROWS).T
    items = {
        f"{scale}{item}": 1 + np.searchsorted([-2.5, -1, 0.5, 2], loading * trait + rng.logistic(size=ROWS))
        for scale, trait in zip("XYZ", traits, strict=True)
        for item, loading in enumerate([2, 1.5, -1.8, 1.3, 2.2])
    }
    return pd.DataFrame(items), traits


def learn(rows, **options):
    return mbsplit.learn(rows, **{"posterior": False, "workers": 1} | options)


@pytest.mark.parametrize("form", FORMS)
def test_the_graph_is_found_and_no_latent(form):
    result = learn(table(form))
    assert not result.latents
    assert links(result.network.arcs) == links(ARCS)
    assert {("A", "C"), ("B", "C"), ("B", "F"), ("E", "F")} <= result.network.determined_arcs


def test_a_change_of_scale_leaves_the_graph_as_it_is():
    rows = table("linear")
    result = learn(
        rows.assign(A=np.exp(rows.A), C=np.exp(rows.C / 2), D=rows.D**3, E=1e9 + 1e4 * rows.E, F=rows.F / 1e12)
    )
    assert (links(result.network.arcs), result.latents) == (links(ARCS), ())


def test_a_direction_rests_on_the_form_only_where_the_form_tells():
    skewed, normal = (learn(table(form)[["C", "D"]], posterior=True) for form in ("skewed noise", "linear"))
    assert skewed.form_arcs == (("C", "D"),)
    assert not normal.form_arcs
    assert normal.arc_probabilities["C", "D"] == pytest.approx(0.5, abs=0.1)


def test_a_questionnaire_gives_its_traits():
    rows, traits = questionnaire()
    result = learn(rows)
    items = {name: sorted(near & {*rows}) for name, near in neighbours(result).items()}
    assert list(items.values()) == [[f"{scale}{item}" for item in range(5)] for scale in "XYZ"]
    assert not any({*arc} <= {*rows} for arc in result.network.arcs)
    for (name, own), trait in zip(items.items(), traits, strict=True):
        assert [np.sign(result.network.loadings(name)[item]) for item in own] == [1, 1, -1, 1, 1]
        assert np.corrcoef(result.latent_scores[name], trait)[0, 1] > 0.8


@pytest.mark.parametrize("options", [{"score": "camml"}, {"method": "sem"}], ids=str)
@pytest.mark.parametrize("form", ["linear", "ratings"])
def test_the_published_scores_have_only_tables(form, options):
    network = learn(table(form)[:400], effort=0.1, **options).network
    assert network.arcs
    assert all(each.model.kind is Kind.TABLE and each.scale is None for each in network.variables.values())


def test_bins_and_cuts_make_a_column_discrete():
    binned = learn(table("linear"), bins=3, latents=False).network
    assert {(each.scale, len(each.states), each.table.shape[-1]) for each in binned.variables.values()} == {
        (None, 3, 3)
    }
    cut = learn(table("linear"), cuts={"C": [0]}, latents=False).network
    assert [name for name, each in cut.variables.items() if each.scale is None] == ["C"]
    assert cut["C"].cuts == (0,)


@pytest.mark.parametrize("kind", [Kind.LOGIT, Kind.NOISY_OR], ids=lambda kind: kind.name)
def test_a_variable_has_fourteen_parents(kind):
    rng = np.random.default_rng(0)
    causes = rng.random((5000, 14)) < (0.5 if kind is Kind.LOGIT else 0.08)
    chances = expit(causes.sum(1) - 7) if kind is Kind.LOGIT else 1 - 0.97 * 0.25 ** causes.sum(1)
    result = learn(pd.DataFrame(causes).add_prefix("x").assign(Y=rng.random(5000) < chances))
    assert {*result.network.arcs} == {(f"x{cause}", "Y") for cause in range(14)}
    assert result.network["Y"].model.kind is kind


def test_parents_of_many_states_are_pooled_and_need_no_latent():
    rng = np.random.default_rng(0)
    a, b, c = rng.integers(24, size=(3, 4000))
    y = np.where(rng.random(4000) < 0.9, np.where(a % 3, b % 2, c < 8), rng.integers(2, size=4000))
    result = learn("k" + pd.DataFrame({"A": a, "B": b, "C": c, "Y": y}).astype(str))
    assert ({*result.network.arcs}, result.latents) == ({("A", "Y"), ("B", "Y"), ("C", "Y")}, ())


def test_two_columns_whose_table_would_be_too_large_are_joined():
    rng = np.random.default_rng(0)
    a = rng.permutation(5100) % 255
    rows = "k" + pd.DataFrame({"A": a, "B": (7 * a + rng.integers(2, size=5100)) % 255}).astype(str)
    assert links(learn(rows).network.arcs) == links([("A", "B")])


def test_counts_of_rows_of_numbers_are_repeated_rows():
    rows = table("linear")[:600]
    counts = np.random.default_rng(0).choice([1, 2], len(rows), p=[0.8, 0.2])
    counted, repeated = learn(rows.assign(n=counts), counts="n"), learn(rows.loc[rows.index.repeat(counts)])
    assert links(counted.network.arcs) == links(repeated.network.arcs)
    assert counted.message_length == pytest.approx(repeated.message_length, abs=0.5)


def test_sampling_weights_undo_a_biased_sample_of_numbers():
    """Rows are kept more often where A and B agree, which joins the two unless the weights are heeded."""
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, 3000))
    chances = np.where(a * b > 0, 0.9, 0.3)
    rows = pd.DataFrame({"A": a, "B": b, "C": a + noise, "w": 1 / chances})[rng.random(3000) < chances]
    assert links(learn(rows, ignore="w", latents=False).network.arcs) == links(["AB", "AC"])
    assert links(learn(rows, sampling_weights="w").network.arcs) == links(["AC"])


@pytest.mark.parametrize(("cause", "effect"), ["AB", "BA"])
@pytest.mark.parametrize("chosen", "AB")
def test_an_experiment_settles_the_direction_between_two_numbers(cause, effect, chosen):
    first, noise, forced = np.random.default_rng(0).normal(size=(3, ROWS))
    experimental = np.arange(ROWS) % 2 == 1
    second = np.where(experimental & (chosen == effect), 1.4 * forced, first + noise)
    rows = pd.DataFrame({cause: first, effect: second, "set": np.where(experimental, chosen, "")})
    result = learn(rows, interventions="set")
    assert result.network.determined_arcs == {(cause, effect)}
    assert result.query(effect, do={cause: 1.0}).mean == pytest.approx(1, abs=0.15)


@pytest.fixture(scope="module")
def mixed():
    """A column of each sort, and a trait behind four more."""
    rng, rows = np.random.default_rng(1), table("piled up")[["A", "B", "C"]][:800].copy()
    trait = rng.normal(size=800)
    rows["Sign"] = np.where(rows.C + rng.logistic(size=800) > 0.5, "high", "low")
    rows["Grade"] = np.searchsorted([-1, 0, 1], rows.A + rng.normal(size=800))
    rows = rows.assign(**{f"T{item}": (trait + rng.normal(0, 0.8, 800)).round(2) for item in range(5)})
    return rows, learn(rows, posterior=True)


@pytest.mark.parametrize("change", ["order", "workers"])
def test_neither_the_order_of_the_table_nor_the_workers_change_anything(mixed, change):
    rows, result = mixed
    if change == "order":
        rows = rows.sample(frac=1, random_state=1).sample(frac=1, axis=1, random_state=2)
    other = learn(rows, posterior=True, workers=3 if change == "workers" else 1)
    assert_same_network(other.network, result.network)
    assert (other.message_length, other.arc_probabilities) == (result.message_length, result.arc_probabilities)
    assert len(result.latents) == 1
    np.testing.assert_array_equal(other.latent_posteriors, result.latent_posteriors.iloc[rows.index])


def test_a_saved_result_reopens_and_answers_a_query(mixed, tmp_path):
    rows, result = mixed
    result.save(tmp_path / "model.mbsplit")
    reopened = mbsplit.load(tmp_path / "model.mbsplit")
    np.testing.assert_array_equal(reopened.log_likelihood(rows), result.log_likelihood(rows))
    regression = np.polynomial.Polynomial.fit(rows.T0, rows.T1, 1)
    assert reopened.query("T1", given={"T0": 1.5}).mean == pytest.approx(regression(1.5), abs=0.12)


@pytest.mark.parametrize("options", [{}, {"score": "camml"}, {"method": "sem"}], ids=str)
def test_required_parents_must_fit_in_a_table_only_under_the_published_scores(options):
    rows = pd.DataFrame(np.random.default_rng(0).integers(3, size=(300, 13))).add_prefix("v")
    known = mbsplit.Knowledge(required=[(parent, "v0") for parent in rows.columns[1:]])
    if options:
        with pytest.raises(mbsplit.MbsplitError, match="a table of 1,594,323 cells"):
            learn(rows, knowledge=known, **options)
    else:
        assert len(learn(rows, knowledge=known, posterior=True, effort=0.1).network["v0"].parents) == 12
