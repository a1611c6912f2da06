"""The files of statistics packages and of other tools for Bayesian networks."""

from datetime import date

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from mbsplit.errors import MbsplitError
from mbsplit.formats import load
from mbsplit.model.mixed_graph import MixedGraph
from mbsplit.reading.numeric import read_numeric
from mbsplit.reading.options import ReadOptions
from tests.reading.helpers import assert_same, labels, patients, read

CODED = pd.DataFrame(
    {"pain": [3, 1, 2, 9] * 5, "mood": [1, 2, 3, 2] * 5, "day": [date(2024, 1, 1), date(2024, 2, 1)] * 10}
)
VALUE_LABELS = {"pain": {1: "ache", 2: "throb", 3: "agony", 9: "refused"}, "mood": {1: "worst", 3: "best"}}


def test_spss_labels_and_declared_missing_values(tmp_path):
    about = {"missing_ranges": {"pain": [9]}, "variable_measure": {"pain": "ordinal"}}
    pyreadstat.write_sav(CODED, tmp_path / "a.sav", variable_value_labels=VALUE_LABELS, **about)
    table = read(tmp_path / "a.sav")
    assert [column.states for column in table.columns] == [
        ("ache", "throb", "agony"),
        ("1", "2", "3"),
        ("2024-01-01", "2024-02-01"),
    ]
    assert (labels(table)["pain"][:4], table.columns[0].ordered) == (["agony", "ache", "throb", None], True)


def test_stata_labels_and_lettered_missing_values(tmp_path):
    frame = CODED.assign(pain=CODED["pain"].astype(object).replace(9, "a"))
    pyreadstat.write_dta(
        frame, tmp_path / "a.dta", variable_value_labels=VALUE_LABELS, missing_user_values={"pain": ["a"]}
    )
    assert labels(read(tmp_path / "a.dta"))["pain"][:4] == ["agony", "ache", "throb", None]
    for code in (3, "agony"):
        assert labels(read(tmp_path / "a.dta", missing={"pain": code}))["pain"][:2] == [None, "ache"]


def test_sas_transport(tmp_path):
    frame = patients().drop(columns="town")
    pyreadstat.write_xport(frame, tmp_path / "a.xpt")
    table = read(tmp_path / "a.xpt")
    assert labels(table) == labels(read(frame))


@pytest.mark.parametrize("suffix", ["sav", "dta", "sas7bdat", "xpt", "por", "npy"])
def test_a_file_that_is_not_what_its_name_says(write, suffix):
    with pytest.raises(MbsplitError, match="it is not a"):
        read(write("a,b\n1,2\n" * 50, f"a.{suffix}"))


def test_numpy_arrays(tmp_path):
    array = np.random.default_rng(0).normal(size=(40, 2))
    np.save(tmp_path / "a.npy", array)
    np.savetxt(tmp_path / "a.txt", array, header="X1 X2")
    frame = pd.DataFrame(array, columns=["X1", "X2"])
    for data in (array, tmp_path / "a.npy", tmp_path / "a.txt", frame.to_records(index=False)):
        assert_same(read(data), read(frame))
    with pytest.raises(MbsplitError, match=r"the shape \(40,\)"):
        read(array[:, 0])


def test_a_folder_of_parquet_files(tmp_path):
    frame = patients().sort_values("dose", kind="stable").reset_index(drop=True)
    frame.to_parquet(tmp_path / "by", partition_cols=["dose"])
    (tmp_path / "by" / "_SUCCESS").touch()
    assert labels(read(tmp_path / "by")) == labels(read(frame))

    (tmp_path / "parts").mkdir()
    frame[:30].drop(columns="smoker").to_parquet(tmp_path / "parts" / "0.parquet")
    frame[30:].to_parquet(tmp_path / "parts" / "1.parquet")
    assert_same(read(tmp_path / "parts"), read(frame.assign(smoker=frame["smoker"].where(frame.index >= 30))))


def test_r_writes_no_name_for_its_row_labels(write):
    text = '"town" "dose"\n"1" "New York" 1,5\n"2" NA 2,5\n"3" "Oslo" NA\n"4" "Oslo" 1,5\n'
    table = read(write(text, "a.txt"))
    assert labels(table) == {"town": ["New York", None, "Oslo", "Oslo"], "dose": ["1.5", "2.5", None, "1.5"]}


CAMML = "2 % variables\n3 % cases\nsoil fed % names\n3\t2\n0 1\n2 0 % a comment\n0 0\n"


def test_cammls_cases(write):
    table = read(write(CAMML, "a.cas"))
    assert (labels(table), table.columns[0].states) == (
        {"soil": ["0", "2", "0"], "fed": ["1", "0", "0"]},
        ("0", "1", "2"),
    )
    assert list(labels(read(write(CAMML.replace("soil fed", ""), "a.cas")))) == ["X1", "X2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CAMML + "1 1", "declares 3 cases"),
        (CAMML.replace("2 0", "3 0"), "0 to 2, but holds 3"),
        (CAMML + "x", "whole numbers"),
        ("2 3 a", "ends before"),
    ],
)
def test_bad_camml_cases(write, text, message):
    with pytest.raises(MbsplitError, match=message):
        read(write(text, "a.cas"))


@pytest.mark.parametrize("gap", ["\t", ",", " ", "   "])
def test_neticas_cases_count_for_their_numcases(write, gap):
    rows = "IDnum NumCases soil fed\n1 30 clay no\n2 2.5 sand *\n3 12 clay yes\n".replace(" ", gap)
    table = read(write(f"// ~->[CASE-1]->~\n// Made by Netica, on a Monday\n\n{rows}", "a.cas"))
    assert labels(table) == {"soil": ["clay", "sand", "clay"], "fed": ["no", None, "yes"]}
    assert table.weights.tolist() == [30, 2.5, 12]


COVARIANCE = pd.DataFrame([[2, 0.5, -0.3], [0.5, 1, 0.2], [-0.3, 0.2, 4]], list("abc"), list("abc"))


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("500\na\tb\tc\n2\n0.5\t1\n-0.3\t0.2\t4\n", 500),
        ("/covariance\n500\na b c\n2\n.5 1\n-.3 .2 4\n", 500),
        ("500\n" + COVARIANCE.to_csv(index=False), 500),
        (COVARIANCE.to_csv(), None),
        (COVARIANCE.to_csv(index=False), None),
        (COVARIANCE.where(np.tri(3, dtype=bool)).to_csv(index_label="variable"), None),
    ],
)
def test_a_covariance_matrix_is_for_ancestral_alone(write, text, size):
    with pytest.raises(MbsplitError, match=r"covariance or correlation matrix.*mbsplit ancestral"):
        read(write(text, "a.txt"))
    found = read_numeric(write(text, "a.txt"), ReadOptions())
    assert (found.names, found.numbers.tolist(), found.sample_size) == (list("abc"), COVARIANCE.values.tolist(), size)


def test_a_square_table_of_cases_is_no_matrix():
    assert read(pd.DataFrame(np.random.default_rng(0).integers(1, 4, (8, 8))).add_prefix("q")).codes.shape == (8, 8)


@pytest.mark.parametrize(
    "after",
    [
        "",
        "\nGraph Attributes:\nBIC: 3\n",
        "\nAmbiguous triples (i.e. list of those\nin doubt):\n<A, L, B>\n",
        "Underline triples:\n<A, L, B>",
    ],
)
def test_tetrads_graph_with_a_latent_and_later_sections(write, after):
    text = "Graph Nodes:\nA;B;(L)\n\nGraph Edges:\n1. L --> A\n2. L --> B\n"
    graph = MixedGraph.load(write(text + after, "graph.txt"))
    assert (graph.variables, graph.latents, str(graph)) == (("A", "B", "L"), {"L"}, text)


@pytest.mark.parametrize(
    "states", [("[-2.2_0.5]", "_0.5_1.4]"), ("very low", "quite high"), ("(0,5]", "[5,9)"), ("a (b)", "{c} d")]
)
def test_bnlearns_states_may_hold_brackets_and_spaces(write, states):
    first, second = states
    text = f"""network unknown {{\n}}
        variable A {{\n type discrete [ 2 ] {{ {first}, {second} }};\n}}
        variable B {{\n type discrete [ 2 ] {{ no, yes }};\n}}
        probability ( A ) {{\n table 0.4, 0.6;\n}}
        probability ( B | A ) {{\n ({second}) 0.3, 0.7;\n ({first}) 0.1, 0.9;\n}}"""
    network = load(write(text, "a.bif"))
    assert (network["A"].states, network["B"].table.tolist()) == (states, [[0.1, 0.9], [0.3, 0.7]])
