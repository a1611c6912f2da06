import sys

import pytest
from typer.testing import CliRunner

import mbsplit
from mbsplit import MbsplitError
from mbsplit.cli import build_app

BIG_W = "W>X H>X H>Y Z>Y"


def rows_of(shape, hide="H", rows=20_000):
    return mbsplit.simulate(mbsplit.random_network(shape, states=3, strength=0.3, hide=hide), rows)


def edges(rows, method):
    pytest.importorskip("causallearn")
    return {str(edge) for edge in mbsplit.learn_constraint_based(rows, method, alpha=0.001).edges}


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("pc", {"W --> X", "X <-> Y", "Z --> Y"}),
        ("fci", {"W o-> X", "X <-> Y", "Z o-> Y"}),
        ("trigger-pc", {"W --> X", "X <-> Y", "Z --> Y"}),
    ],
)
def test_big_w(method, expected):
    assert edges(rows_of(BIG_W), method) == expected


def test_fci_prints_nothing_of_a_visible_edge(capsys):
    assert edges(rows_of("A>C B>C C>D", hide=()), "fci") == {"A o-> C", "B o-> C", "C --> D"}
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("order", ["AWXYZ", "ZYAXW", "XZWAY"])
def test_trigger_pc_names_a_larger_trigger_in_any_column_order(order):
    assert edges(rows_of(f"{BIG_W} Y>A")[list(order)], "trigger-pc") == {"W --> X", "X <-> Y", "Z --> Y", "Y --> A"}


def test_without_a_trigger_trigger_pc_is_pc_with_no_hidden_cause():
    rows = rows_of(f"{BIG_W} Alone")
    assert "X <-> Y" in edges(rows, "pc")
    assert edges(rows, "trigger-pc") == {"W --> X", "X --- Y", "Z --> Y"}


def test_bad_requests_are_named():
    pytest.importorskip("causallearn")
    rows = rows_of("A>B>C>D>E>F>G", hide=(), rows=100)
    for data, settings, message in [
        (rows, {"method": "ges"}, "one of pc, fci, trigger-pc"),
        (rows, {"alpha": 0}, "between 0 and 1"),
        (rows, {"weights": "A"}, "neither weights"),
        (rows, {"method": "trigger-pc"}, "at most 6 columns"),
        (rows.assign(B=rows["B"].shift()), {}, "'B' has missing cells"),
    ]:
        with pytest.raises(MbsplitError, match=message):
            mbsplit.learn_constraint_based(data, **settings)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "causallearn", None)
    with pytest.raises(MbsplitError, match="pip install causal-learn"):
        mbsplit.learn_constraint_based(rows_of(BIG_W))


def test_the_command_writes_tetrad_text(tmp_path):
    pytest.importorskip("causallearn")
    data, out = tmp_path / "rows.csv", tmp_path / "graph.txt"
    rows_of(BIG_W).assign(Copy=lambda rows: rows["X"]).to_csv(data, index=False, encoding="utf-16-le")
    arguments = ["constraint-based", data, "--method", "fci", "--alpha", 0.001, "--ignore", "Copy", "--out", out]
    arguments += ["--encoding", "utf-16-le"]
    build_app()(list(map(str, arguments)), standalone_mode=False)
    assert "X <-> Y" in out.read_text()


def test_the_command_keeps_its_own_input(tmp_path):
    data = tmp_path / "rows.txt"
    data.write_text("A,B\nx,y\n")
    with pytest.raises(MbsplitError, match="would replace the data"):
        build_app()(["constraint-based", str(data), "--out", str(data)], standalone_mode=False)


def test_the_commands_graph_can_be_compared(tmp_path):
    pytest.importorskip("causallearn")
    data, true, out = tmp_path / "rows.csv", tmp_path / "true.bif", tmp_path / "graph.txt"

    def run(*words):
        return CliRunner().invoke(build_app(), list(map(str, words)), catch_exceptions=False).stdout

    run("simulate", "--arcs", "A>C B>C C>D", "--truth", true, "--out", data)
    assert (
        run("constraint-based", data, "--alpha", 0.001, "--out", out, "--out", tmp_path / "g.dot").count("3 edges") == 2
    )
    assert "Edit distance      0 " in run("compare", true, out)
