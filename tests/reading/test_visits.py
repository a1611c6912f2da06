import numpy as np
import pandas as pd
import pytest

from mbsplit.errors import MbsplitError
from mbsplit.model.table import Table
from mbsplit.reading.encode import read_like, read_table
from mbsplit.reading.options import ReadOptions
from mbsplit.reading.visits import with_copies
from mbsplit.running.codec import decode, encode
from tests.series import chain, panel


def read(rows, **options):
    return read_table(rows, ReadOptions(**options))


def test_subjects_and_their_time_are_recognised():
    table = read(panel())
    series = table.visits.series
    assert (series.subject, series.time, series.lags) == ("nr", "visit", 1)
    assert (series.constant, series.varying) == (("sex", "town"), ("v0", "v1"))
    assert table.set_aside == {"nr": "it marks 40 subjects"}


def test_a_named_subject_needs_no_time_and_then_has_no_lags():
    series = read(panel().drop(columns="visit").rename(columns={"nr": "patient_id"})).visits.series
    assert (series.subject, series.time, series.lags) == ("patient_id", "", 0)


def test_an_unclear_subject_stops_the_reading_until_an_option_settles_it():
    rows = panel().drop(columns="visit")
    with pytest.raises(MbsplitError, match=r"--subject 'nr'.*--numeric"):
        read(rows)
    assert read(rows, subject="nr").visits.series.constant == ("sex", "town")
    assert read(rows, numeric="nr").visits is None
    assert read(rows, ignore="nr").visits is None


def test_bands_of_a_number_and_a_city_s_country_mark_no_subjects():
    rng = np.random.default_rng(0)
    age, city = rng.integers(18, 80, 2000), rng.integers(0, 30, 2000)
    rows = pd.DataFrame({"age": age, "decade": age // 10, "old": age > 64, "year": rng.integers(2000, 2020, 2000)})
    rows = rows.assign(city=[f"c{each}" for each in city], country=[f"k{each % 4}" for each in city])
    assert read(rows.assign(reaction_time=rng.random(2000))).visits is None


def test_lagged_copies_match_a_join_on_the_time_whatever_the_order_and_the_gaps():
    rows = panel().sample(frac=0.8, random_state=0)
    table = with_copies(read(rows, lags=2))
    for lag in 1, 2:
        joined = rows.merge(rows.assign(visit=rows.visit + lag), "left", on=["nr", "visit"], suffixes=("_now", ""))
        np.testing.assert_array_equal(table.numbers[f"v0[t-{lag}]"], joined.v0)


def test_months_of_uneven_length_are_single_steps():
    months = pd.date_range("2020-01-01", periods=40, freq="MS").delete(20).strftime("%Y-%m-%d")
    visits = read(chain(steps=39).assign(month=months), time="month").visits
    assert np.diff(visits.steps).tolist() == [1] * 19 + [2] + [1] * 18


def test_times_that_are_words_follow_their_given_order():
    rows = panel(visits=3).assign(visit=lambda rows: rows.visit.map({0: "start", 1: "middle", 2: "end"}))
    with pytest.raises(MbsplitError, match="--order"):
        read(rows, subject="nr", time="visit")
    table = read(rows, subject="nr", time="visit", order={"visit": ["start", "middle", "end"]})
    assert table.visits.earlier_rows()[0, :6].tolist() == [-1, 0, 1, -1, 3, 4]


def test_a_constant_that_is_written_once_fills_its_subject_s_rows():
    rows = panel()
    table = read(rows.assign(sex=rows.sex.where(rows.visit == 4)), subject="nr")
    np.testing.assert_array_equal(table.values("sex"), rows.sex == "m")


@pytest.mark.parametrize("options", [{}, {"ignore": "visit", "time": "visit"}])
def test_new_rows_get_the_same_lagged_copies(options):
    rows = panel().sample(frac=0.8, random_state=0)
    rows["visit"] = [f"{9 + visit}/03/2024" for visit in rows.visit]
    table = with_copies(read(rows, lags=2, subject="nr", **options))
    again = read_like(rows, table.columns, ReadOptions(), table.visits.series)
    assert again.columns[-1].name == "v1[t-2]"
    np.testing.assert_array_equal(again.codes, table.codes)


def test_visits_survive_the_journey_to_a_cluster():
    table = read(panel())
    visits = decode(encode(table), Table).visits
    assert visits.series == table.visits.series
    np.testing.assert_array_equal(visits.steps, table.visits.steps)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"time": "visit", "ignore": "nr"}, "rows 1 and 11 have the same 'visit'.*--subject"),
        ({"visit": lambda rows: rows.visit.mask(rows.index == 5)}, {"subject": "nr", "time": "visit"}, "row 6 has no"),
        ({"nr": lambda rows: rows.nr.mask(rows.index == 5)}, {"subject": "nr"}, "row 6 has no subject"),
        ({"nr": range(400)}, {"subject": "nr"}, "no repeats"),
        ({"v0[t-1]": lambda rows: rows.v1}, {}, "rename it"),
        ({}, {"lags": 10}, "smaller --lags"),
        ({}, {"lags": -1}, "whole number"),
        ({}, {"subject": "nobody"}, "nobody"),
        ({}, {"subject": "nr", "time": "nr"}, "both"),
    ],
)
def test_a_fault_is_named(change, options, message):
    with pytest.raises(MbsplitError, match=message):
        read(panel().assign(**change), **options)
