import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from mbsplit.cli import build_app
from mbsplit.errors import MbsplitError
from mbsplit.formats.tables import numbered
from tests.models import clinic, enumerated, from_arcs

ROWS = pd.DataFrame(
    {"patient": ["a", "b", "c"], "age": [30, 30.5, None], "cough": ["yes", "no", "yes"], "fever": ["yes", "yes", None]},
    index=[7, 8, 9],
)
STATES = [{"age": 0, "cough": 1, "fever": 1}, {"age": 1, "cough": 0, "fever": 1}, {"cough": 1}]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clinic().save("m.xmlbif")
    ROWS.to_csv("rows.csv", index=False)
    return lambda *words: CliRunner().invoke(build_app(), words, catch_exceptions=False).stdout


@pytest.mark.parametrize(("age", "smokes"), [(-np.inf, 0.35), (30, 0.35), ("30.01", 0.25), (51, 0.1), (">50", 0.1)])
def test_a_number_goes_to_its_bin(age, smokes):
    assert clinic().query("smoker", given={"age": age})["yes"] == pytest.approx(smokes)


def test_a_number_finds_the_state_that_spells_it():
    network = from_arcs("AB")
    assert network.query("B", given={"A": 1.0})["0"] == pytest.approx(network["B"].table[1, 0])


def test_seeing_differs_from_doing():
    assert clinic().query("fever", do={"cough": "yes"})["yes"] == pytest.approx(0.171)
    assert clinic().query("fever", given={"cough": "yes"})["yes"] > 0.35


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--given", "Smoker=yes"], "no variable 'Smoker'; did you mean 'smoker'"),
        (["--given", "smoker=maybe"], "no state 'maybe': give one of 'no', 'yes'"),
        (["--do", "age=nan"], "a number or one of"),
        (["--do", "smoker"], "takes NAME=VALUE"),
        (["--do", "smoker=no", "--do", "smoker=yes"], "two values"),
        (["--do", "smoker=no", "--given", "smoker=no"], "both given and set"),
        (["--given", "fever=no"], "is the target"),
    ],
)
def test_a_faulty_question_names_the_fault(run, words, message):
    with pytest.raises(MbsplitError, match=message):
        run("query", "m.xmlbif", "--target", "fever", *words)


def test_query_command(run):
    assert run(
        "query", "m.xmlbif", "--target", "smoker", "--do", "age=62", "--given", "off work = no"
    ).splitlines() == [
        "P(smoker | do(age > 50), off work = no)",
        "  no   0.9000  " + "█" * 27,
        "  yes  0.1000  ███",
        "Note: The effect rests on the direction of age → smoker, which observational data leaves open.",
    ]
    answer = json.loads(run("query", "m.xmlbif", "--target", "smoker", "--given", "age=>50", "--json"))
    exact = {"caveats": [], "mean": None, "interval": None, "error": 0, "mean_error": 0}
    assert answer == {"target": "smoker", "probabilities": pytest.approx({"no": 0.9, "yes": 0.1}), **exact}


def test_new_rows_from_python():
    result = clinic()
    expected = [np.log(enumerated(result.network, [], given)) for given in STATES]
    assert result.log_likelihood(ROWS).to_dict() == pytest.approx(dict(zip(ROWS.index, expected, strict=True)))
    predicted = result.predict(ROWS, "fever")
    assert predicted.columns.tolist() == ["fever", "fever=no", "fever=yes"]
    assert predicted.loc[8, "fever"] == "no"
    assert predicted.loc[9, "fever=yes"] == pytest.approx(result.query("fever", given={"cough": "yes"})["yes"])
    with pytest.raises(MbsplitError, match="option of learning"):
        result.log_likelihood(ROWS, interventions="patient")


def test_predict_command(run):
    printed = run("predict", "m.xmlbif", "rows.csv", "--target", "H1", "--target", "fever", "--out", "out.csv")
    table = pd.read_csv("out.csv")
    assert table["H1"].tolist() == ["s2", "s2", "s2"]
    assert table["log_likelihood"].tolist() == pytest.approx(clinic().log_likelihood(ROWS).tolist())
    assert f"{table['log_likelihood'].sum():.2f} nits over 3 rows" in printed
    assert "summed out: 'smoker', 'vaccinated', 'off work'" in printed
    assert "fever: predicted rightly in 0.0% of the 2 rows" in printed
    with pytest.raises(MbsplitError, match="would replace the data"):
        run("predict", "m.xmlbif", "rows.csv", "--out", "rows.csv")


def test_predict_takes_the_reading_options_that_apply(run):
    ROWS.to_csv("wide.csv", index=False, encoding="utf-16-le")
    assert run("predict", "m.xmlbif", "wide.csv", "--encoding", "utf-16-le") == run("predict", "m.xmlbif", "rows.csv")
    assert "--sheet" in run("predict", "--help")
    assert "--bins" not in run("predict", "--help")


def test_a_variable_called_row_keeps_its_column():
    assert numbered(1, [pd.DataFrame({"row": ["a"]})]).to_dict("list") == {"row": [1], "row_": ["a"]}
