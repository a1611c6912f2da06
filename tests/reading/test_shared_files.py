"""Files that the first release misread or refused."""

import numpy as np
import pytest

import mbsplit
from mbsplit.errors import MbsplitError
from mbsplit.formats import load
from mbsplit.knowledge import read_knowledge
from mbsplit.model.mixed_graph import MixedGraph
from tests.reading.helpers import labels, read


@pytest.fixture
def file(shared):
    return lambda start: next((shared / "failing").glob(f"*/{start}*"))


@pytest.mark.parametrize(
    "start",
    [
        "minus-99",
        "r-write-csv",
        "yes-Yes",
        "one-hot",
        "ordered-labels",
        "excel-unicode",
        "r-write-table",
        "trailing-comma",
    ],
)
def test_the_same_four_columns(file, start):
    clean, found = (
        labels(read(file("clean-reference"), cuts={"height": 40})),
        labels(read(file(start), cuts={"height": 40})),
    )
    for name, cells in clean.items():
        assert all(cell in (None, true) for cell, true in zip(found[name], cells, strict=True))
        assert found[name].count(None) < 100


@pytest.mark.parametrize(
    ("start", "options", "cases", "variables", "numeric"),
    [
        ("code-99", {"missing": {"score": 99}}, 400, 6, {"height", "age"}),
        ("percent-signs", {}, 400, 4, {"height"}),
        ("netica", {}, 400, 3, set()),
        ("r-table-Freq", {"counts": "Freq"}, 400, 3, set()),
        ("camml", {}, 400, 3, set()),
        ("date-column", {}, 400, 4, {"day", "price", "staff", "visits"}),
        ("dates-as-60", {}, 300, 7, {"height", "seeds", "sown_date"}),
        ("numpy", {}, 300, 3, {"a", "b", "c"}),
        ("arff", {}, 400, 2, set()),
        ("excel-windows", {}, 400, 4, {"height"}),
        ("qualtrics", {}, 400, 6, {"StartDate", "Duration (in seconds)"}),
        ("spss", {}, 300, 3, {"height"}),
        ("stata", {}, 300, 3, {"height"}),
    ],
)
def test_what_is_read(file, start, options, cases, variables, numeric):
    table = read(file(start), **options)
    weights = np.ones(table.codes.shape[1]) if table.weights is None else table.weights
    assert (weights.sum(), len(table.columns), set(table.numbers)) == (cases, variables, numeric)


@pytest.mark.parametrize(
    ("start", "advice"), [("code-99", "score=99"), ("r-table-Freq", "--counts"), ("square", "ancestral")]
)
def test_what_stops(file, start, advice):
    with pytest.raises(MbsplitError, match=advice):
        read(file(start))


def test_the_files_of_other_tools(file):
    assert mbsplit.learn_ancestral(file("tetrad-covariance")).rows == 500
    assert [len(variable.states) for variable in load(file("bnlearn")).variables.values()] == [3, 3, 3]
    assert MixedGraph.load(file("tetrad-graph")).latents == {"L1"}
    assert read_knowledge(file("tetrad-group")).required == (("A", "B"), ("A", "C"), ("B", "C"))


def test_survey_weights_give_no_arc(file):
    assert not mbsplit.learn(file("survey-weights"), weights="w", workers=1).network.arcs
