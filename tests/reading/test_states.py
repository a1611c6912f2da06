from datetime import date
from decimal import Decimal
from itertools import combinations

import msgspec
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mbsplit.errors import MbsplitError
from mbsplit.reading.binning import choose_cuts
from mbsplit.reading.options import ReadOptions
from tests.reading.helpers import assert_same, beside_another, column_of, labels, patients, read

SPREAD = [f"{number}.5" for number in range(40)]


@pytest.mark.parametrize(
    ("values", "states"),
    [
        (["None", "NA", "TRUE", "01", "<5"], ("01", "<5", "None", "TRUE")),
        (["10", "2", "1.0", "1", "-0"], ("0", "1", "2", "10")),
        (["10", "01", "1", "02"], ("01", "1", "02", "10")),
        (["2", "None", "1"], ("1", "2", "None")),
        ([10.0, 2.5, None], ("2.5", "10")),
        (np.float32([0.1, 0.2]), ("0.1", "0.2")),
        ([2**60, 2**60 + 1], (str(2**60), str(2**60 + 1))),
        ([2**70, 1], ("1", str(2**70))),
        ([True, False, None], ("False", "True")),
        ([1, "a", 2.0, None], ("1", "2", "a")),
        ([Decimal("1.50"), Decimal("2.00")], ("1.5", "2")),
        (pd.array([1, None, 2], "Int8"), ("1", "2")),
        ([date(2020, 1, 2), date(2020, 1, 1)], ("2020-01-01", "2020-01-02")),
        (pd.to_datetime(["2020-01-02", "2020-01-01"]), ("2020-01-01", "2020-01-02")),
        (pd.period_range("2020-01", periods=2, freq="M"), ("2020-01-01", "2020-02-01")),
        (pd.Categorical(["low", "high", None], ["low", "mid", "high"]), ("low", "mid", "high")),
        (pd.Categorical([1, 3], [3, 1]), ("3", "1")),
        (pd.cut([1, 15], [0, 5, 20]), ("(0, 5]", "(5, 20]")),
    ],
)
def test_states_and_their_order(values, states):
    assert column_of(values)[0].states == states


def test_missing_markers():
    column, cells = column_of(["a", "", "?", " * ", None, "unknown", "b"], missing="unknown")
    assert (cells, column.missing) == (["a", None, None, None, None, None, "b"], 5)
    assert column_of([1.0, -999.0, 2.0], missing=[-999])[1] == ["1", None, "2"]


@pytest.mark.parametrize(
    ("values", "options", "last", "note"),
    [
        (["EU", "AS", "NA"], {}, "NA", "'NA' is read as a state"),
        (["1", "2", "NA"], {}, None, "'NA' is read as missing"),
        ([*SPREAD, "None"], {}, None, "'None' is read as missing"),
        ([f"{n}.25" for n in range(2000)] + ["NA"], {}, None, "'NA' is read as missing"),
        (["1", "2", "NA"], {"categorical": "x"}, "NA", "'NA' is read as a state"),
        (["1", "2", "kg"], {}, "kg", "'kg' is read as a state among numbers"),
        ([f"{n:02}" for n in range(24)] * 3, {}, "23", "leading zeros"),
    ],
)
def test_a_doubtful_reading_is_noted(values, options, last, note):
    column, cells = column_of(values, **options)
    assert cells[-1] == last
    assert note in column.note


@pytest.mark.parametrize("numbers", [SPREAD, [f"{n}.25" for n in range(2000)]], ids=["few", "many"])
def test_a_stray_word_among_measurements_stops_the_reading(numbers):
    with pytest.raises(MbsplitError, match=r"'x' holds numbers, but also '<5'.*--missing"):
        column_of([*numbers, "<5"])
    assert column_of([*numbers, "<5"], missing="<5")[0].missing == 1


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        (["same"] * 5 + [None], "constant: every value is 'same'"),
        (pd.Categorical(["a"] * 4, ["a", "b"]), "constant"),
        ([None] * 4, "no values"),
        ([np.nan] * 4, "no values"),
        (range(100, 160), "serial numbers"),
        ([f"note {n}" for n in range(30)], "identifier or free text"),
        ([f"p{n % 300}" for n in range(3000)], "300 different values"),
        ([f"p{n}" for n in range(3000)], "identifier or free text"),
        ([[1], [2], [1]], "cells of type list"),
    ],
)
def test_columns_that_are_no_variables_are_set_aside(values, reason):
    table = read(beside_another(values).assign(third=lambda frame: frame["other"]))
    assert list(labels(table)) == ["other", "third"]
    assert reason in table.set_aside["x"]


def test_very_many_values_are_read_like_a_few():
    numbers = np.random.default_rng(0).integers(0, 200_000, 120_000) / 4
    frame = pd.DataFrame({"x": numbers, "text": numbers.astype(str)})
    table = read(frame.assign(name="p" + frame["text"]))
    assert table.columns[0].cuts == table.columns[1].cuts
    assert np.ptp(np.bincount(table.codes[1])) < 10
    assert list(table.set_aside) == ["name"]


def test_an_identifier_is_known_by_its_name_too():
    numbers = np.arange(60) // 2 * 1000
    table = read(patients().assign(patient_id=numbers, paid=numbers), ignore="town")
    assert list(table.set_aside) == ["town", "patient_id"]


def test_codes_are_states_and_measurements_are_binned():
    assert len(column_of(list(range(16)) * 3)[0].states) == 16
    assert column_of(list(range(18)) * 3)[0].states == ("<=5", "(5,11]", ">11")
    assert len(column_of(list(range(18)) * 3, categorical=["x"])[0].states) == 18
    assert column_of([0] * 50 + [110, 250, 370, 480, 590, 610, 720])[0].cuts[0] == 0
    with pytest.raises(MbsplitError, match="300 states, and the limit is 255"):
        column_of(range(300), categorical="x")


@pytest.mark.parametrize(("rows", "bins"), [(100, 3), (5000, 4), (50_000, 5), (400_000, 6)])
def test_bins_grow_with_the_rows_and_are_even(rows, bins):
    counts = np.bincount(read(beside_another(np.random.default_rng(0).normal(size=rows))).codes[0])
    assert len(counts) == bins
    assert np.ptp(counts) <= 2


@pytest.mark.parametrize("heavy", [-1000, 0, 1000])
def test_a_heavy_value_gets_a_bin_and_the_rest_share_the_others(heavy):
    cells = column_of([*np.linspace(-99, 99, 200), *[heavy] * 1800], bins=5)[1]
    assert cells[-1] not in cells[:200]
    assert len(set(cells)) == 5


@given(st.lists(st.integers(10, 30), min_size=3, max_size=5), st.integers(2, 3))
def test_cuts_are_the_most_even_of_all(mass, bins):
    def unevenness(edges):
        return sum(part.sum() ** 2 for part in np.split(np.array(mass), edges))

    cuts = choose_cuts(np.arange(len(mass), dtype=float), np.array(mass, float), bins)
    best = min(map(unevenness, combinations(range(1, len(mass)), bins - 1)))
    assert unevenness([int(cut) + 1 for cut in cuts]) == best


def test_given_cuts_close_bins_on_the_right():
    column, cells = column_of(["030", "30.5", "50", "inf", ""], cuts={"x": [50, 30]})
    assert (column.cuts, cells) == ((30, 50), ["<=30", "(30,50]", "(30,50]", ">50", None])
    with pytest.raises(MbsplitError, match="cannot bin column 'x', which holds 'a'"):
        column_of(["a", "1"], cuts={"x": 1})


def test_infinities_are_no_numbers_but_fall_in_the_outer_bins():
    values = [-np.inf] * 20 + list(np.linspace(-9, -1, 20)) + [np.inf] * 20
    with pytest.raises(MbsplitError, match=r"holds '-inf', 'inf'.*--missing 'x=-inf'.*--cuts"):
        column_of(values)
    column, _ = column_of(values, missing=["x=-inf", "x=inf"])
    assert (column.numeric, column.missing) == (True, 40)
    column, cells = column_of(values, bins=3)
    assert np.isfinite(column.cuts).all()
    assert cells == [state for state in column.states for _ in range(20)]


@given(st.permutations(range(60)), st.permutations(range(4)))
def test_nothing_depends_on_the_order_of_rows_or_columns(rows, columns):
    table, shuffled = read(patients()), read(patients().iloc[rows, columns])
    assert shuffled.columns == tuple(table.columns[column] for column in columns)
    np.testing.assert_array_equal(shuffled.codes, table.codes[columns][:, rows])


@given(st.lists(st.integers(0, 200), min_size=60, max_size=60).filter(lambda counts: sum(map(bool, counts)) > 30))
def test_counts_give_the_states_of_repeated_rows(counts):
    frame = patients().fillna({"income": 1, "smoker": "no"})
    counted, repeated = read(frame.assign(n=counts), weights="n"), read(frame.loc[frame.index.repeat(counts)])
    assert [(c.states, c.cuts) for c in counted.columns] == [(c.states, c.cuts) for c in repeated.columns]
    np.testing.assert_array_equal(counted.codes.repeat(counts, axis=1), repeated.codes)
    assert counted.weights.tolist() == counts


def test_weights_that_are_shares_change_no_state():
    assert_same(read(patients().assign(w=1 / 60), weights="w"), read(patients()))


@pytest.mark.parametrize(
    ("weights", "message"),
    [([1, -2], "row 2 .* is '-2'"), ([None, 1], "row 1 .* is missing"), (["1", "x"], "'x'"), ([0, 0], "is zero")],
)
def test_bad_weights(weights, message):
    with pytest.raises(MbsplitError, match=message):
        read(beside_another(["p", "q"]).assign(w=weights), weights="w")


@pytest.mark.parametrize(
    "lists",
    [
        ["", "x", "x; the other", "none"],
        [None, "x fixed", "the other,x", "?"],
        [[], ["x"], ["the other", "x"], None],
    ],
)
def test_interventions(lists):
    frame = pd.DataFrame({"fixed": 1, "x": [1, 2, 1, 2], "the other": [1, 1, 2, 2], "set": lists})
    assert read(frame, interventions="set").interventions.astype(int).tolist() == [[0, 1, 1, 0], [0, 0, 1, 0]]


@pytest.mark.parametrize(
    ("lists", "message"),
    [(["othr", "", ""], "'othr' .* not a column .did you mean 'other'"), (["", "", "x"], "row 3, but .* missing")],
)
def test_bad_interventions(lists, message):
    with pytest.raises(MbsplitError, match=message):
        read(beside_another(["p", "q", None]).assign(set=lists), interventions="set")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ignore": "Town"}, "--ignore names 'Town'.*did you mean 'town'"),
        ({"weights": "dose", "ignore": "dose"}, "both --ignore and --weights"),
        ({"bins": 1}, "--bins"),
        ({"header": -1}, "--header"),
        ({"decimal": ";"}, "--decimal"),
        ({"separator": "::"}, "--separator"),
        ({"encoding": "hex"}, "--encoding"),
        ({"cuts": {"dose": []}}, "--cuts"),
        ({"cuts": {"dose": ["low"]}}, "--cuts"),
        ({"cuts": [1, 2]}, "must map column names"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(MbsplitError, match=message):
        read(patients(), **options)


def test_options_survive_json():
    options = ReadOptions(separator="tab", missing="NA", ignore=["a", "b"], cuts={"age": np.array([50, 30])})
    assert (options.separator, options.missing, options.cuts) == ("\t", ("NA",), {"age": (30, 50)})
    assert msgspec.json.decode(msgspec.json.encode(options), type=ReadOptions) == options
