"""The words and numbers that stand for no answer."""

import csv

import numpy as np
import pandas as pd
import pytest

from mbsplit.errors import MbsplitError
from tests.reading.helpers import beside_another, column_of, labels, numbers_of, read, read_again

AGES = list(range(18, 66)) * 3
RATINGS = [1, 2, 3, 4, 5] * 20


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (AGES, [-99]),
        (AGES, [-9, -8, -9]),
        (AGES, [999, 998]),
        (AGES, [-999, 9999]),
        ([age * 1500 for age in AGES], [-99]),
        (RATINGS, [-9] * 3),
        ([0, 1] * 30, [-99]),
        (np.linspace(-2, 2, 50).tolist(), [-999]),
    ],
)
def test_codes_that_leave_no_doubt_are_missing(values, codes):
    table, clean = read(beside_another(values + codes)), read(beside_another(values + [None] * len(codes)))
    assert labels(table) == labels(clean)
    np.testing.assert_equal(table.numbers, clean.numbers)
    assert labels(read_again(table, pd.DataFrame({"x": codes})))["x"] == [None] * len(codes)


@pytest.mark.parametrize(
    ("values", "codes", "named"),
    [
        (RATINGS, [99], "99"),
        (RATINGS, [98, 99], "98,99"),
        (RATINGS, [9] * 6, "9"),
        (RATINGS, [8, 9] * 3, "8,9"),
        (AGES, [99] * 5, "99"),
        (AGES, [-1] * 5, "-1"),
        (list(range(-500, 500, 7)), [-99] * 20, "-99"),
    ],
)
def test_a_code_in_doubt_stops_and_either_option_settles_it(values, codes, named):
    with pytest.raises(MbsplitError, match=f"--missing 'x={named}' if so, or --numeric 'x'"):
        column_of(values + codes)
    assert column_of(values + codes, missing=f"x={named}")[0].missing == len(codes)
    assert numbers_of(values + codes, numeric="x")[1].tolist() == values + codes


@pytest.mark.parametrize("rows", [30, 300, 3000])
def test_ordinary_numbers_hold_no_code(rows):
    random = np.random.default_rng(rows)
    draws = [
        lambda scale: random.poisson(scale, rows),
        lambda scale: random.geometric(1 / (1 + scale), rows),
        lambda scale: random.normal(2 * scale, scale, rows).round(),
        lambda scale: random.normal(0, scale, rows).round(1),
        lambda scale: (scale * random.lognormal(0, 1, rows)).round(),
        lambda scale: np.resize([-9, 0, 9], rows),
        lambda scale: np.resize([-3, -2, -1, 1, 2, 3], rows),
    ]
    frame = pd.DataFrame(
        {f"c{i}x{j}": draw(scale) for i, draw in enumerate(draws) for j, scale in enumerate(np.geomspace(1, 300, 40))}
    )
    assert not any(column.missing for column in read(frame).columns)


def test_a_code_can_be_missing_in_one_column_and_real_in_another():
    frame = pd.DataFrame({"score": [1, 2, 3, 99] * 10, "age": range(22, 102, 2), "a=b": ["p", "q", "r", "s"] * 10})
    frame.loc[0, "age"] = 99
    for missing in ({"score": 99, "a=b": ["s"]}, ["score=99", "a=b=s"]):
        assert [column.missing for column in read(frame, missing=missing).columns] == [10, 0, 10]
    with pytest.raises(MbsplitError, match=r"--missing names 'scor'.*did you mean 'score'"):
        read(frame, missing={"scor": 99})


@pytest.mark.parametrize("marker", ["NA", "nan", "NaN", "N/A", "NULL", ".", ".a", ".z", "-", "Missing"])
@pytest.mark.parametrize("others", [["yes", "no"], ["YES", "NO"], ["AA", "AG", "GG"], ["1", "2"]])
def test_markers_are_missing_among_words_too(marker, others):
    assert column_of([*others, marker])[1] == [*others, None]


@pytest.mark.parametrize(
    "words",
    [["EU", "AS", "NA"], ["EMEA", "APAC", "NA"], ["K", "Ca", "Na"], ["+", "++", "-"], ["x", "-"], ["Gas", "None"]],
)
def test_a_marker_among_its_like_is_a_state(words):
    assert column_of(words)[1] == words


def test_nines_among_words_are_missing_in_new_rows_too():
    table = read(beside_another(["yes", "no", "-99"]))
    assert labels(table)["x"][2] is labels(read_again(table, pd.DataFrame({"x": [-99]})))["x"][0] is None


def test_quotation_marks_show_what_r_meant(write):
    text = '"","region","gene","n"\n"1","EU","NA",1\n"2",NA,"TP53",NA\n"3","AS",NA,2\n'
    assert labels(read(write(text))) == {
        "region": ["EU", None, "AS"],
        "gene": ["NA", "TP53", None],
        "n": ["1", None, "2"],
    }
    all_quoted = pd.DataFrame({"a": ["yes", "NA", "no"], "b": [1, 2, 1]}).to_csv(index=False, quoting=csv.QUOTE_ALL)
    assert labels(read(write(all_quoted)))["a"] == ["yes", None, "no"]


def test_a_row_that_r_wrote_all_missing_is_kept(write):
    assert labels(read(write('"a","b"\n"x","y"\n"y","x"\nNA,NA\n')))["a"] == ["x", "y", None]
