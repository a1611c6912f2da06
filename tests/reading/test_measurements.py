"""Dates, times, and numbers beside a sign or a unit."""

from dataclasses import replace
from datetime import date, datetime, time, timedelta

import numpy as np
import pandas as pd
import pytest

from mbsplit.errors import MbsplitError
from mbsplit.model.table import DATE, TIME, Column
from mbsplit.reading.matching import number_of
from mbsplit.reading.values import spell_in
from tests.reading.helpers import assert_same, beside_another, column_of, labels, numbers_of, read, read_again

DAYS = [date(1998, 1, 1) + timedelta(37 * n) for n in range(40)]
MOMENTS = [datetime(2024, 1, 1) + timedelta(minutes=1709 * n) for n in range(40)]
EITHER = [f"{day:02}/{month:02}/2024" for month in range(1, 7) for day in range(1, 8)]


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%Y%m%d",
        "%d/%m/%Y",
        "%m/%d/%y",
        "%d.%m.%Y",
        "%d-%b-%y",
        "%d%b%Y",
        "%B %d, %Y",
        "%A, %d %B %Y",
    ],
)
def test_dates_are_days_since_1970(form):
    column, days = numbers_of([day.strftime(form) for day in DAYS] + ["NA"])
    np.testing.assert_equal(days, [(day - date(1970, 1, 1)).days for day in DAYS] + [np.nan])
    assert (column.unit, column.ordered, column.states[0][:5]) == (DATE, True, "<=199")


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%MZ", "%m/%d/%Y %I:%M %p", "%d%b%Y:%H:%M:%S"])
def test_dates_with_times(form):
    expected = [(moment - datetime(1970, 1, 1)) / timedelta(1) for moment in MOMENTS]
    assert numbers_of([moment.strftime(form) for moment in MOMENTS])[1] == pytest.approx(expected, abs=1e-9)


def test_excels_numbers_are_dates_in_a_column_that_is_named_so():
    serials = [(day - date(1899, 12, 30)).days for day in DAYS]
    table = read(pd.DataFrame({"start_date": serials, "income": serials}))
    assert (table.numbers["start_date"][0], table.numbers["income"][0]) == (
        (DAYS[0] - date(1970, 1, 1)).days,
        serials[0],
    )


def test_a_zone_counts():
    _, days = numbers_of([f"2024-01-{day:02} 12:00+06:00" for day in range(1, 21)])
    assert days[0] == (date(2024, 1, 1) - date(1970, 1, 1)).days + 0.25


@pytest.mark.parametrize("rows", [40, 3000])
def test_typed_dates_equal_written_ones(tmp_path, rows):
    frame = beside_another(pd.date_range("2020-01-01", periods=rows, freq="7h")).assign(
        gap=pd.to_timedelta(np.arange(rows) ** 2, "s")
    )
    frame.loc[3, "x"] = None
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.assign(gap=frame["gap"].astype(str)).to_excel(tmp_path / "a.xlsx", index=False)
    table = read(frame)
    assert table.numbers["gap"][-1] == pytest.approx((rows - 1) ** 2 / 3600)
    for name in ("a.parquet", "a.csv", "a.xlsx"):
        assert_same(read(tmp_path / name), table)


def test_times_are_hours():
    times = [time(n // 2, 30 * (n % 2)) for n in range(48)]
    for values in (times, [each.strftime("%H:%M") for each in times], [each.strftime("%I:%M %p") for each in times]):
        column, hours = numbers_of(values)
        assert (column.unit, hours.tolist()) == (TIME, [n / 2 for n in range(48)])


def test_day_and_month_are_asked_for_only_when_nothing_shows_them():
    with pytest.raises(MbsplitError, match=r"'x' may put day or month first.*--dates dmy"):
        column_of(EITHER)
    assert np.diff(numbers_of(EITHER, dates="dmy")[1][:2]) == 1
    assert np.diff(numbers_of(EITHER, dates="mdy")[1][:2]) == 31
    beside = beside_another(EITHER).assign(end=[text.replace("0", "2", 1) for text in EITHER])
    assert np.diff(read(beside).numbers["x"][:2]) == 1


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (["13/01/2024", "01/13/2024"], "two orders"),
        (["31/02/2024"], "'31/02/2024', which is no date"),
        (["13/01/2024", "soon"], "holds dates, but also 'soon'"),
    ],
)
def test_what_is_no_date_among_dates_is_named(extra, message):
    with pytest.raises(MbsplitError, match=message):
        column_of(EITHER + extra)


def test_a_later_date_is_read_as_the_earlier_ones_were():
    table = read(beside_another([day.strftime("%m/%d/%Y") for day in DAYS]))
    column, later = table.columns[0], (date(2031, 2, 3) - date(1970, 1, 1)).days
    for value in ("02/03/2031", "2031-02-03", date(2031, 2, 3)):
        again = read_again(table, pd.DataFrame({"x": [value]}))
        assert (again.numbers["x"][0], labels(again)["x"]) == (later, [column.states[-1]])
    assert (number_of("2031-02-03", column), spell_in(column.unit, later)) == (later, "2031-02-03")
    with pytest.raises(MbsplitError, match="holds '4500', but the model knows only dates"):
        read_again(table, pd.DataFrame({"x": [4500]}))


@pytest.mark.parametrize("values", [DAYS, [time(n // 2, n) for n in range(40)], [f"{n}%" for n in range(40)]])
def test_bins_alone_are_enough_to_read_new_rows(values):
    table = read(beside_another(values))
    exported = replace(table, columns=[Column(each.name, each.states, each.cuts) for each in table.columns])
    assert labels(read_again(exported, beside_another(values))) == labels(table)


def test_a_few_dates_are_states_in_time_order():
    column, _ = column_of(["1 May 2024", "1 April 2024", "1 June 2023"] * 5)
    assert (column.states, column.ordered) == (("2023-06-01", "2024-04-01", "2024-05-01"), True)


def test_a_quarter_or_a_month_is_its_first_day():
    assert column_of(["2024Q2", "2023-Q4", "Feb 2024", "2024-03"])[1] == [
        "2024-04-01",
        "2023-10-01",
        "2024-02-01",
        "2024-03-01",
    ]


def test_dates_can_be_cut():
    assert column_of(DAYS, cuts={"x": "1999-12-31"})[0].states == ("<=1999-12-31", ">1999-12-31")


def test_a_run_of_years_is_no_serial_number():
    assert read(pd.DataFrame({"year": range(1950, 2020), "other": ["a", "b"] * 35})).columns[0].numeric


@pytest.mark.parametrize(
    "words",
    [
        ["May", "June"],
        ["5-9", "10-14"],
        ["1.2.3", "1.2.4"],
        ["2019-20", "2020-21"],
        ["3A", "3B"],
        ["12-34-56", "20-45-11"],
    ],
)
def test_labels_that_resemble_dates_stay_labels(words):
    assert column_of(words)[1] == words


@pytest.mark.parametrize("rows", [40, 2000])
@pytest.mark.parametrize(
    ("form", "unit"),
    [
        ("{:.2f}%", "%"),
        ("{:.2f} %", "%"),
        ("${:,.2f}", "$"),
        ("{:.2f} €", "€"),
        ("USD {:.2f}", "USD"),
        ("{:.2f} kg", "kg"),
    ],
)
def test_numbers_beside_a_sign(form, unit, rows):
    values = np.arange(-5, rows - 5) * 61.25
    column, numbers = numbers_of([form.format(value) for value in values])
    assert (column.unit, numbers.tolist()) == (unit, values.tolist())
    assert number_of(form.format(1234.5), column) == 1234.5


def test_sums_as_accountants_and_germans_write_them():
    many = [f"${n}" for n in range(1, 40)]
    assert numbers_of(["($1,200.50)", "-$3", "$ 4", *many])[1][:3].tolist() == [-1200.5, -3, 4]
    assert numbers_of([f"${n},200" for n in range(1, 11)])[1][0] == 1200
    assert numbers_of([f"1.{n}00,50 €" for n in range(10)])[1][2] == 1200.5


def test_new_rows_may_leave_the_sign_out_but_not_change_it():
    table = read(beside_another([f"{n}%" for n in range(40)]))
    assert read_again(table, pd.DataFrame({"x": ["82%", "7"]})).numbers["x"].tolist() == [82, 7]
    with pytest.raises(MbsplitError, match=r"holds '\$5'"):
        read_again(table, pd.DataFrame({"x": ["$5"]}))


def test_mixed_units_are_refused():
    with pytest.raises(MbsplitError, match="in one unit"):
        column_of([f"{'$€'[n % 2]}{n}" for n in range(40)])
    with pytest.raises(MbsplitError, match="in one unit"):
        column_of([f"{n}%" for n in range(40)] + ["0.5"])


def test_a_few_percentages_keep_their_names_and_get_their_order():
    column, _ = column_of(["100%", "5%", "20%", "5.0%"])
    assert (column.states, column.ordered, column.numeric) == (("5.0%", "20%", "100%"), True, False)
