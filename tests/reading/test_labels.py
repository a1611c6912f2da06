"""Spellings of one state, the order of states, and which columns are ordered or numeric."""

import numpy as np
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from mbsplit.cli.options import with_options
from mbsplit.errors import MbsplitError
from mbsplit.reading.options import ReadOptions
from tests.reading.helpers import beside_another, column_of, labels, read, read_again


def test_spellings_of_a_state_are_one_under_the_commonest():
    values = ["Yes", "Yes", "yes", "YES", "no", "not\u00a0yet", "not yet", "Not  yet"]
    table = read(beside_another(values))
    assert labels(table)["x"] == ["Yes"] * 4 + ["no"] + ["not yet"] * 3
    assert labels(read_again(table, pd.DataFrame({"x": ["yEs", "NO"]})))["x"] == ["Yes", "no"]
    assert len(column_of(values, categorical="x")[0].states) == 7


@pytest.mark.parametrize("values", [["AA", "Aa", "aa"], ["AaBb", "AABB", "aabb"], ["A", "a"], ["R/r", "R/R"]])
def test_case_that_carries_the_meaning_is_kept(values):
    assert column_of(values)[1] == values


@pytest.mark.parametrize(
    "scale",
    [
        "low|medium|high",
        "Very low|Low|Moderate|High|VERY HIGH",
        "Strongly disagree|Disagree|Somewhat disagree|Neither agree nor disagree|Agree|Strongly agree",
        "very_dissatisfied|dissatisfied|neutral|satisfied",
        "Not at all likely|Slightly likely|Very likely|Extremely likely",
        "never|rarely|sometimes|often|always",
        "none|mild|moderate|severe",
        "Poor|Fair|Good|Very good|Excellent",
        "low risk|medium risk|high risk",
        "S|M|L|XL",
        "Stage I|Stage II|Stage IV",
        "Jan|Feb|Mar|Dec",
        "1 - Never|2 - Sometimes|10 - Always",
        "1 (not at all)|2|3|10 (fully)",
        "<5|5-9|10-19|20+",
        "<=5|(5,11]|>11",
        "(-inf, -2.5]|(-2.5, 0]|(0, 10]|(10, inf]",
        "(0,100]|(100,200]|(200,1e+03]",
        "Under 18|18 to 24|25 to 64|65 and over",
        "Less than $10,000|$10,000 - $49,999|$50,000 - $149,999|$150,000 or more",
        "<10k|10k-50k|>50k",
        "None|1-2|3-10|11+",
        "0|1|2|3+",
        "1 year|2 years|10 years",
        "1st|2nd|10th",
    ],
)
def test_ordered_labels_get_their_order(scale):
    states = scale.split("|")
    column, cells = column_of(sorted(states))
    assert (column.states, column.ordered, cells) == (tuple(states), True, sorted(states))


@pytest.mark.parametrize(
    "states", ["clay|loam|sand", "A1|A10|B2", "M|S", "1_UM|2_IU", "high|low|purple", "I|V|X", "no|yes"]
)
def test_other_labels_have_none(states):
    column, _ = column_of(states.split("|"))
    assert (column.states, column.ordered) == (tuple(states.split("|")), False)


def test_an_answer_off_the_scale_comes_last_and_ends_the_order():
    column, _ = column_of(["Agree", "Don't know", "Disagree"])
    assert (column.states, column.ordered) == (("Disagree", "Agree", "Don't know"), False)


def test_the_user_can_give_an_order():
    column, cells = column_of(["gold", "Bronze", "NA"], order={"x": ["bronze", "silver", "gold"]})
    assert (column.states, column.ordered, cells) == (("bronze", "silver", "gold"), True, ["gold", "bronze", None])
    with pytest.raises(MbsplitError, match="holds 'tin', but --order lists only 'bronze', 'gold'"):
        column_of(["gold", "tin"], order={"x": ["bronze", "gold"]})


def test_an_order_on_the_command_line_may_hold_signs_and_commas():

    given, commands = [], typer.Typer()

    @commands.command()
    @with_options
    def command(reading: ReadOptions):
        given.append(reading)

    CliRunner().invoke(commands, ["--order", 'x=<=5,"(5,9]",>=10', "--sampling-weights", "w"], catch_exceptions=False)
    assert given == [ReadOptions(order={"x": ["<=5", "(5,9]", ">=10"]}, sampling_weights="w")]


MANY = np.arange(60) ** 1.5


@pytest.mark.parametrize(
    ("values", "options", "ordered", "numeric"),
    [
        (MANY, {}, True, True),
        (MANY, {"bins": 4}, True, False),
        (MANY, {"cuts": {"x": 50}}, True, False),
        (MANY, {"categorical": "x"}, False, False),
        ([1, 2, 3], {}, True, False),
        ([1, 2, 3], {"numeric": "x"}, True, True),
        ([1, 2, 3], {"categorical": "x"}, False, False),
        (["low", "high"], {"categorical": "x"}, False, False),
        (pd.Categorical(["b", "a"], ["b", "a"], ordered=True), {}, True, False),
        (pd.Categorical(["b", "a"], ["b", "a"], ordered=True), {"categorical": "x"}, False, False),
        (pd.Categorical([1, 2, 3]), {}, False, False),
        (pd.Categorical(["low", "high", "medium"]), {}, True, False),
        (pd.Categorical(["low", "high"], ["medium", "low", "high"]), {}, False, False),
    ],
)
def test_which_columns_are_ordered_and_which_numeric(tmp_path, values, options, ordered, numeric):
    beside_another(values).to_parquet(tmp_path / "a.parquet")
    for data in (beside_another(values), tmp_path / "a.parquet"):
        table = read(data, **options)
        assert (table.columns[0].ordered, table.columns[0].numeric, "x" in table.numbers) == (ordered, numeric, numeric)
