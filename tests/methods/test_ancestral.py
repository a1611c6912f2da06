import signal
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from causallearn.utils.TXT2GeneralGraph import txt2generalgraph
from typer.testing import CliRunner

from mbsplit import Knowledge, Latent, MbsplitError, learn_ancestral
from mbsplit.cli.ancestral import commands
from mbsplit.model.mixed_graph import Edge, MixedGraph
from mbsplit_learners.ancestral.pag import pag_of
from tests.learners.ancestral import reference

BIG_W = "Graph Nodes:\nW;X;Y;Z\n\nGraph Edges:\n1. W o-> X\n2. X <-> Y\n3. Z o-> Y\n"


@pytest.fixture
def table():
    w, x, y, z, hidden = np.random.default_rng(0).normal(size=(5, 2000))
    return pd.DataFrame({"W": w, "X": x + w + hidden, "Y": y + z + hidden, "Z": z})


def run(*arguments):
    return CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.mark.parametrize("method", ["anneal", "m3hc", "gsmag"])
def test_a_hidden_cause_is_found(table, method):
    assert str(learn_ancestral(table, method=method).pag) == BIG_W


@pytest.mark.parametrize("method", ["anneal", "m3hc", "gsmag"])
def test_the_order_scale_and_names_of_the_columns_do_not_matter(method):
    random = np.random.default_rng(1)
    table = pd.DataFrame(reference.sample(random, *reference.random_model(random, 25, 4, 3), 500)).add_prefix("V")
    scales = random.choice([-1, 1], 22) * 10.0 ** random.integers(-200, 200, 22)
    other = ((table + 7) * scales).iloc[:, random.permutation(22)].rename(columns=lambda name: name[::-1])
    found = learn_ancestral(other, method=method).mag.marks()
    assert {(a[::-1], b[::-1]): mark for (a, b), mark in found.items()} == learn_ancestral(
        table, method=method
    ).mag.marks()


@pytest.mark.parametrize("method", ["anneal", "m3hc", "gsmag"])
def test_cells_that_are_missing_because_of_other_cells_change_nothing(table, method):
    gappy = table.assign(X=table.X.mask(table.W + table.Z > 0.7), Y=table.Y.mask(table.W + table.Z < -1))
    assert str(learn_ancestral(gappy, method=method).pag) == BIG_W
    assert str(learn_ancestral(gappy.dropna(), method=method).pag) != BIG_W


def test_empty_rows_count_for_nothing(table):
    assert learn_ancestral(table.reindex(range(3000))) == learn_ancestral(table)


def test_columns_that_are_seldom_or_never_seen_together_are_not_joined_by_chance():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(2000, 12))).add_prefix("V")
    table.iloc[:1000, :4] = table.iloc[1020:, 4:7] = table.iloc[1000:, 7] = np.nan
    assert learn_ancestral(table).pag.edges == ()


def test_knowledge_from_a_file_settles_marks(table, tmp_path):
    table.to_csv(tmp_path / "rows.csv", index=False)
    (tmp_path / "known.txt").write_text("arcs { W -> X 1; }")
    assert run(tmp_path / "rows.csv", "--knowledge", tmp_path / "known.txt") == BIG_W.replace("W o->", "W -->")


def test_tiers_orient_a_chain_that_the_data_leave_open(table):
    chain = pd.DataFrame({"A": table.W, "B": table.X, "C": table.X + table.Z})
    assert list(map(str, learn_ancestral(chain).pag.edges)) == ["A o-o B", "B o-o C"]
    known = learn_ancestral(chain, knowledge=Knowledge(tiers=["C", "B"]))
    assert list(map(str, known.pag.edges)) == ["B --> A", "C o-> B"]


def test_an_arcs_probability_tips_the_balance(table):
    pair = pd.DataFrame({"A": table.W, "B": table.Z})
    for probability, edges in [(0.5, 0), (0.999, 1)]:
        known = Knowledge(probabilities={("A", "B"): probability})
        assert len(learn_ancestral(pair, knowledge=known).mag.edges) == edges


def test_the_command_shows_progress_and_says_when_it_was_stopped(table, tmp_path):
    table.to_csv(tmp_path / "rows.csv", index=False)
    whole, cut = (
        CliRunner().invoke(commands, [str(tmp_path / "rows.csv"), *more]) for more in ([], ["--time-limit", "1e-9"])
    )
    assert "hidden causes" in whole.stderr
    assert "Unfinished" not in whole.stderr
    assert "Unfinished" in cut.stderr
    assert cut.stdout.startswith("Graph Nodes:\nW;X;Y;Z\n")


def test_ctrl_c_keeps_the_graph_so_far(table):
    def interrupt(stage, done, total):
        if stage.startswith("hidden") and not done:
            signal.raise_signal(signal.SIGINT)

    result = learn_ancestral(table, progress=interrupt)
    assert not result.finished
    assert {("W", "X"), ("X", "Y"), ("Z", "Y")} <= result.pag.marks().keys()


def test_a_covariance_matrix_stands_for_its_rows(table, tmp_path):
    assert learn_ancestral(table.cov(), sample_size=2000) == learn_ancestral(table)
    for labelled in (False, True):
        table.cov().to_csv(tmp_path / "covariance.csv", index=labelled)
        assert run(tmp_path / "covariance.csv", "--sample-size", 2000) == BIG_W


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.assign(S=t.W - 2 * t.Y), {}, "columns 'W', 'Y', 'S' are linearly dependent"),
        (lambda t: t.assign(C=0.1), {}, "only one value in 'C'"),
        (lambda t: t.assign(T="text"), {}, "not numbers in 'T'"),
        (lambda t: t.assign(X=t.X.shift(fill_value=np.inf)), {}, "infinite cells in 'X'"),
        (lambda t: t.assign(X=t.X.where(t.index == 0)), {}, "only one value in 'X'"),
        (lambda t: t.cov().assign(W=np.nan), {"sample_size": 50}, "missing cells in 'W'"),
        (lambda t: t, {"knowledge": Knowledge(required=[("W", "Q")])}, "'Q' is neither"),
        (lambda t: t, {"knowledge": Knowledge(latents=[Latent("H", ["X", "Y"])])}, "has no latents"),
        (lambda t: t, {"time_limit": 0}, "--time-limit"),
        (lambda t: t.cov(), {}, "at least 5 rows.*--sample-size"),
        (lambda t: t, {"sample_size": 50}, "square"),
        (lambda t: t.cov().assign(W=[1, 0, 0, 0]), {"sample_size": 50}, "not symmetric in 'W', 'X'"),
        (lambda t: -t.cov(), {"sample_size": 50}, "variance is not positive for 'W'"),
        (lambda t: pd.DataFrame({"A": [1, 2], "B": [2, 1]}), {"sample_size": 50}, "'A', 'B': not positive definite"),
        (lambda t: t, {"sample_size": 0}, "--sample-size"),
        (lambda t: t, {"method": "fci"}, "anneal, m3hc, gsmag"),
        (lambda t: t, {"penalty": float("nan")}, "--penalty"),
        (lambda t: t, {"alpha": 1}, "--alpha"),
        (lambda t: t, {"seed": -1}, "--seed"),
        (lambda t: t, {"bins": 3}, "--bins does not apply"),
    ],
)
def test_bad_input_is_named(table, change, options, message):
    with pytest.raises(MbsplitError, match=message):
        learn_ancestral(change(table), **options)


def test_the_command_writes_text_and_pictures(table, tmp_path):
    table.assign(note="text").to_csv(tmp_path / "rows.csv", index=False)
    run(tmp_path / "rows.csv", "--ignore", "note", "--out", tmp_path / "pag.txt", "--out", tmp_path / "pag.png")
    assert (tmp_path / "pag.txt").read_text() == BIG_W
    assert (tmp_path / "pag.png").read_bytes().startswith(b"\x89PNG")
    assert run(tmp_path / "rows.csv", "--ignore", "note", "--mag") == BIG_W.replace("o->", "-->")


@pytest.mark.parametrize("out", ["graph.pdf", "absent/graph.txt", "rows.txt"])
def test_the_output_is_checked_before_the_data_is_read(tmp_path, out):
    with pytest.raises(MbsplitError, match="cannot write"):
        run(tmp_path / "rows.txt", "--out", tmp_path / out)


def test_causal_learn_reads_the_text_back_whatever_the_names(tmp_path):
    names = ["a b", "c;d,e", "(f)", "[g]", "h\n9. x --> y", "50%", "%20", "é"]
    marks = pag_of(reference.random_mag(np.random.default_rng(3), 10, 4, 2))
    MixedGraph.from_marks(names, marks).save(tmp_path / "graph.txt")
    read = txt2generalgraph(tmp_path / "graph.txt")
    assert [unquote(name) for name in read.get_node_names()] == names
    assert np.array_equal(reference.from_causal_learn(read), marks)
    assert MixedGraph.load(tmp_path / "graph.txt") == MixedGraph.from_marks(names, marks)


def test_tetrads_additions_are_passed_over(tmp_path):
    text = BIG_W.replace("Z o-> Y", "Y <-o Z dd nl") + "\nGraph Attributes:\nBIC: 1\n"
    (tmp_path / "graph.txt").write_text(text, newline="\r\n")
    assert str(MixedGraph.load(tmp_path / "graph.txt")) == BIG_W


@pytest.mark.parametrize(
    "text", ["", "W,X\n1,2", *(f"{BIG_W}4. {edge}" for edge in ["W --> V", "W --> W", "X --> W", "W"])]
)
def test_a_bad_graph_file_is_refused(tmp_path, text):
    (tmp_path / "graph.txt").write_text(text)
    with pytest.raises(MbsplitError, match=r"cannot read .*graph.txt: (a Tetrad graph has|'4\. )"):
        MixedGraph.load(tmp_path / "graph.txt")


def test_names_are_drawn_as_they_are(tmp_path):
    names = ('<b>"x"</b>', "a\\N &lt; b")
    MixedGraph(names, (Edge(*names, "circle", "arrow"),)).save(tmp_path / "graph.svg")
    picture = ElementTree.parse(tmp_path / "graph.svg")
    assert {text.text for text in picture.iterfind(".//{*}text")} == set(names)
    assert len(picture.findall(".//{*}ellipse")) == 1


def test_most_known_edges_of_the_sachs_data_are_found(shared):
    found = learn_ancestral(shared / "data/sachs.2005.continuous.txt").pag
    known = MixedGraph.load(shared / "data/sachs.2005.ground.truth.graph.txt").marks()
    assert len(known.keys() & found.marks().keys()) > len(known) / 2
