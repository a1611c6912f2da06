"""Pictures, graph files and tables."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import networkx as nx
import pandas as pd
import pygraphviz
import pytest

from mbsplit.formats import _WRITERS, graphviz
from mbsplit.formats.spelling import printable
from mbsplit.formats.tables import csv
from tests.models import AWKWARD, awkward_network, clinic


def shown(svg):
    return {" ".join(text.text.split()) for text in ElementTree.fromstring(svg).findall(".//{*}text")}


def test_graphviz_shows_any_text_as_it_is():
    nodes = "".join(f"n{i} [label={graphviz.quote(name)}];" for i, name in enumerate(AWKWARD))
    assert shown(graphviz.render(f"digraph {{ {nodes} }}", "svg")) == {printable(name).strip() for name in AWKWARD}


def test_awkward_names_keep_the_structure(tmp_path):
    network = awkward_network()
    network.save(tmp_path / "m.dot")
    network.save(tmp_path / "m.graphml")
    for graph in (pygraphviz.AGraph(tmp_path / "m.dot"), nx.read_graphml(tmp_path / "m.graphml")):
        assert (graph.number_of_nodes(), graph.number_of_edges()) == (len(AWKWARD), len(network.arcs))
    assert {'say "hi"', "\\N", "&amp;", "%41", "年龄"} < shown(network._repr_svg_())


def test_the_drawing_shows_latents_probabilities_and_open_directions(tmp_path):
    clinic().save(tmp_path / "m.dot")
    graph = pygraphviz.AGraph(tmp_path / "m.dot")
    doubtful, sure = graph.get_edge("age", "smoker").attr, graph.get_edge("H1", "cough").attr
    assert (doubtful["style"], sure["style"]) == ("dashed", "")
    assert float(doubtful["penwidth"]) < float(sure["penwidth"])
    assert [node for node in graph if node.attr["shape"] == "ellipse"] == ["H1"]


def test_graphml_has_the_attributes(tmp_path):
    clinic().save(tmp_path / "m.graphml")
    graph = nx.read_graphml(tmp_path / "m.graphml")
    strength = {"strength": pytest.approx(0.213, abs=0.01), "sign": "-"}
    assert graph.edges["age", "smoker"] == {"determined": False, "probability": 0.375, "adjacency": 0.625, **strength}
    assert graph.nodes["H1"]["latent"]
    assert json.loads(graph.nodes["age"]["states"]) == ["≤30", "30–50", ">50"]


def test_settled_arcs_are_determined():
    assert replace(clinic(), settled_arcs=(("age", "smoker"),)).graph.edges["age", "smoker"]["determined"]


@pytest.mark.parametrize(("suffix", "read"), [("csv", pd.read_csv), ("parquet", pd.read_parquet)])
def test_tables(tmp_path, suffix, read):
    clinic().save(tmp_path / f"arcs.{suffix}")
    arcs = read(tmp_path / f"arcs.{suffix}")
    assert arcs.iloc[0].tolist() == ["age", "smoker", 0.375, 0.625, False, True, pytest.approx(0.213, abs=0.01), "-"]
    assert arcs.iloc[-1, :6].tolist() == ["cough", "off work", 0.125, 0.125, False, False]
    clinic().save(tmp_path / f"m.latents.{suffix}")
    assert read(tmp_path / f"m.latents.{suffix}").to_dict("list") == {
        "row": [1, 2, 3],
        "H1": ["s1", "s2", "s1"],
        "H1=s1": [0.875, 0.25, 0.75],
        "H1=s2": [0.125, 0.75, 0.25],
    }


def test_csv_holds_no_formula():
    table = pd.DataFrame(
        {"=a": ["=1+1", " @x", "a\r=b", None], "b": pd.Categorical(["+x", "-x", "x", None]), "c": -1.5}
    )
    assert csv(table).decode().split("\r\n") == [
        "'=a,b,c",
        "'=1+1,'+x,-1.5",
        "' @x,'-x,-1.5",
        '"a\r=b",x,-1.5',
        ",,-1.5",
        "",
    ]


def test_csv_spares_only_plain_numbers_and_bare_signs():
    cells = ["-1", "+.5e-3", "+", "--", "-1+1", "-A1", "+1\n"]
    written = ["self", "-1", "+.5e-3", "+", "--", "'-1+1", "'-A1", '"\'+1\n"', ""]
    assert csv(pd.DataFrame({"self": cells})).decode().split("\r\n") == written


def test_convert_writes_the_same_bytes_in_every_process(tmp_path):
    clinic().save(tmp_path / "model.mbsplit")
    for suffix in _WRITERS:
        clinic().save(tmp_path / f"here{suffix}")
    command = [sys.executable, "-m", "mbsplit", "convert", "model.mbsplit", *(f"there{suffix}" for suffix in _WRITERS)]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": "7"}, check=True)
    for suffix in _WRITERS:
        assert (tmp_path / f"here{suffix}").read_bytes() == (tmp_path / f"there{suffix}").read_bytes(), suffix
    assert (tmp_path / "here.png").read_bytes().startswith(b"\x89PNG")
