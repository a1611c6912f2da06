import gzip
import re
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pyagrum
import pytest

from mbsplit.errors import MbsplitError
from mbsplit.formats import check_output, load
from mbsplit.formats.spelling import distinct, identifier
from tests.models import AWKWARD, awkward_network, clinic

MODELS = {"awkward": awkward_network, "clinic": lambda: clinic().network}


def described(network):
    return [(v.name, v.states, v.parents, v.table.tolist(), v.latent, v.cuts) for v in network.variables.values()]


@pytest.mark.parametrize("suffix", ["bif", "xmlbif"])
@pytest.mark.parametrize("model", MODELS)
def test_a_round_trip_changes_nothing(tmp_path, model, suffix):
    network = MODELS[model]()
    network.save(tmp_path / f"m.{suffix}")
    loaded = load(tmp_path / f"m.{suffix}")
    assert described(loaded) == described(network)
    assert loaded.settled_arcs == network.settled_arcs


@pytest.mark.parametrize("suffix", ["bif", "bifxml", "net", "xdsl"])
@pytest.mark.parametrize("model", MODELS)
def test_pyagrum_reads_the_same_probabilities(tmp_path, model, suffix):
    network, path = MODELS[model](), tmp_path / f"m.{suffix}"
    network.save(path)
    theirs = pyagrum.loadBN(str(path))
    order = network.causal_order() if suffix == "xdsl" else network.variables
    names = {name: theirs.variable(i).name() for i, name in enumerate(order)}
    assert theirs.size() == len(names)
    for name, variable in network.variables.items():
        family = [names[member] for member in (*variable.parents, name)]
        table = theirs.cpt(names[name])
        # pyAgrum 3.3 fills an XDSL table with the first parent fastest, and GeNIe with the last.
        found = table.toarray() if suffix == "xdsl" else table.reorganize(family[::-1]).toarray()
        assert theirs.parents(names[name]) == {theirs.idFromName(parent) for parent in family[:-1]}
        assert found.ravel() == pytest.approx(variable.table.ravel(), abs=1e-6)


@pytest.mark.parametrize("suffix", ["bif", "bifxml"])
def test_reads_what_pyagrum_writes(tmp_path, suffix):
    theirs = pyagrum.fastBN("a{x|y}->c{p|q}<-b{u|v|w}")
    theirs.cpt("c").fillWith(list(range(1, 13))).normalizeAsCPT()
    pyagrum.saveBN(theirs, str(tmp_path / f"m.{suffix}"))
    variable = load(tmp_path / f"m.{suffix}")["c"]
    assert variable.table == pytest.approx(
        theirs.cpt("c").reorganize(["c", *variable.parents[::-1]]).toarray(), abs=1e-5
    )


def test_netica_gets_ascii_short_names_and_nested_tables(tmp_path):
    network = awkward_network()
    network.save(tmp_path / "m.dne")
    text = (tmp_path / "m.dne").read_text("ascii")
    assert text.startswith("// ~->[DNET-1]->~\n")
    nodes = re.findall(r"^node (.*) \{\n(?:.*\n)*?  states = \((.*)\);\n(?:.*\n)*?  probs = ([^;]*);", text, re.M)
    assert len({name for name, _, _ in nodes}) == len(AWKWARD)
    for (name, states, table), original in zip(nodes, network.causal_order(), strict=True):
        assert all(re.fullmatch(r"[A-Za-z]\w{0,29}", word) for word in [name, *states.split(", ")])
        assert np.array_equal(eval(table), network[original].table)
    assert 'title = "say \\"hi\\"";' in text


def test_xmlbif_keeps_names_and_genie_keeps_labels(tmp_path):
    clinic().save(tmp_path / "m.xmlbif")
    clinic().save(tmp_path / "m.xdsl")
    root = ElementTree.parse(tmp_path / "m.xmlbif")
    assert [variable.findtext("NAME") for variable in root.iter("VARIABLE")] == list(clinic().network.variables)
    assert [outcome.text for outcome in root.iter("OUTCOME")][:3] == ["≤30", "30–50", ">50"]
    assert ElementTree.parse(tmp_path / "m.xdsl").findtext(".//node[@id='off_work']/name") == "off work"


def test_a_name_that_is_allowed_keeps_its_spelling():
    assert distinct(["a b", "a_b", "a-b", "<5", ">5", "-1", "1"], identifier) == (
        *("a_b_2", "a_b", "a_b_3", "lt_5", "gt_5", "minus_1", "x1"),
    )


def test_reads_the_repository_networks(shared):
    for path in (shared / "networks").glob("*.bif.gz"):
        assert len(load(path).variables) == gzip.decompress(path.read_bytes()).count(b"\nvariable ")
    assert load(shared / "networks/child.bif.gz")["CO2Report"].states == ("<7.5", ">=7.5")


JAVABAYES = """// a comment
network "Dog" { property "credal-set constant 1.1" ; }
variable "light on" { /* another */ type discrete[2] { "true" "false" }; property position = (218, 195) ; }
variable "out" { type discrete[3] { a b c }; }
probability ( "light on" "out" ) { table 0.6 0.05 0.3 0.4 0.95 0.7 ; }
probability ( "out" ) { table 0.33 0.33 0.33 ; }
"""


@pytest.mark.parametrize("rows", ["table 0.6 0.05 0.3 0.4 0.95 0.7 ;", "(c) .3, .7; default .6 .4; (b) 5e-2 .95;"])
def test_reads_the_javabayes_dialect(tmp_path, rows):
    text = JAVABAYES.replace("table 0.6 0.05 0.3 0.4 0.95 0.7 ;", rows)
    (tmp_path / "m.BIF").write_text(text, "utf-8-sig", newline="\r\n")
    network = load(tmp_path / "m.BIF")
    assert network["light on"].table.tolist() == [[0.6, 0.4], [0.05, 0.95], [0.3, 0.7]]
    assert network["out"].table == pytest.approx([1 / 3] * 3)


@pytest.mark.parametrize(
    ("suffix", "old", "new", "message"),
    [
        ("bif", "table 0.4, 0.6", "table 0.4, 0.7", "'vaccinated' is not a probability distribution"),
        ("bif", "table 0.4, 0.6", "table nan, 0.6", "not a probability distribution"),
        ("bif", "table 0.4, 0.6", "table 0,4, 0,6", "has 4 numbers where 2 are needed"),
        ("bif", "table 0.4, 0.6", "table 0.4, six", "not all numbers"),
        ("bif", "  (no) 0.95, 0.05;\n", "", r"no row for \('no',\)"),
        ("bif", "(no) 0.95", "(yes) 0.95", "twice"),
        ("bif", "(no) 0.95", "(nay) 0.95", "parents cannot be"),
        ("bif", "off_work | fever", "off_work | fevre", "'fevre', which is not declared"),
        ("bif", "off_work | fever", "off_work | off_work", "cycle"),
        ("bif", "[ 3 ]", "[ 4 ]", "line 4: 'age' declares 4 states and lists 3"),
        ("bif", "30.0,50.0", "50.0,30.0", "cut points of 'age' must rise"),
        ("xmlbif", "</BIF>", "", "not well-formed"),
        ("xmlbif", "<FOR>age", "<FOR>smoker", "'smoker' has two tables"),
        ("xmlbif", "<OUTCOME>s2", "<OUTCOME>s1", "'s1' of 'H1' is declared twice"),
        ("xmlbif", '"nature"', '"decision"', "decision node"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(tmp_path, suffix, old, new, message):
    path = tmp_path / f"m.{suffix}"
    clinic().save(path)
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(MbsplitError, match=f"cannot read .*m.{suffix}: .*{message}"):
        load(path)


@pytest.mark.parametrize("suffix", ["bif", "xmlbif", "mbsplit"])
def test_a_truncated_file_is_refused(tmp_path, suffix):
    path = tmp_path / f"m.{suffix}"
    clinic().save(path)
    content = path.read_bytes()
    for length in range(0, len(content) - 2, 17):
        path.write_bytes(content[:length])
        with pytest.raises(MbsplitError):
            load(path)


def test_unusable_paths_are_refused(tmp_path):
    (tmp_path / "plain.bif.gz").write_text("network x {}")
    for act, name, message in [
        (check_output, "m.docx", "must end in one of .xmlbif"),
        (check_output, "absent/m.bif", "No such file"),
        (load, "absent.bif", "No such file"),
        (load, "plain.bif.gz", "Not a gzipped file"),
        (clinic().network.save, "m.mbsplit", "needs a learned result"),
    ]:
        with pytest.raises(MbsplitError, match=message):
            act(tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == ["plain.bif.gz"]


def test_a_failed_save_leaves_the_old_file(tmp_path):
    (tmp_path / "m.mbsplit").write_text("old")
    with pytest.raises(AttributeError):
        replace(clinic(), latent_posteriors=None).save(tmp_path / "m.mbsplit")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_xmlbif_needs_no_heavy_library(tmp_path):
    clinic().save(path := tmp_path / "m.xmlbif")
    code = "import sys, mbsplit; mbsplit.load(sys.argv[1]).save(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, path], text=True).split()
    assert not {"networkx", "scipy", "jinja2", "pygraphviz", "pandas", "numba"}.intersection(modules)
