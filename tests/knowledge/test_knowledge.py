from itertools import permutations

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mbsplit.errors import MbsplitError
from mbsplit.knowledge import Knowledge, Latent, read_knowledge, to_priors
from mbsplit.model.table import Column, Table
from mbsplit.reading.encode import read_table
from mbsplit.reading.options import ReadOptions
from mbsplit_learners.priors import Priors


def table(names="ABCDE", states=2):
    columns = tuple(Column(name, tuple(map(str, range(states)))) for name in names)
    return Table(columns, np.zeros((len(columns), 2), np.uint8), set_aside={"id": "an identifier"})


@pytest.fixture
def parse(tmp_path):
    def parse(text):
        (tmp_path / "k.txt").write_bytes(text.encode())
        return read_knowledge(tmp_path / "k.txt")

    return parse


EVERYTHING = Knowledge(
    tiers=[["A", "B"], [], "C", ["D"]],
    closed_tiers=[0],
    required=[["A", "C"]],
    forbidden=[("B", "D")],
    probabilities={("C", "D"): 0.9},
    precedences=[("E", "D")],
    latents=[Latent("H", ["C", "D"], parents="A", states=3), Latent("G", ["H", "E"])],
)


def test_names_become_numbers():
    arcs = {(0, 2): 1, (1, 3): 0, (2, 3): 0.9, (5, 2): 1, (5, 3): 1, (0, 5): 1, (6, 5): 1, (6, 4): 1}
    expected = Priors({0: 0, 1: 0, 2: 1, 3: 2}, frozenset({0}), frozenset({(4, 3)}), arcs, (3, 0))
    assert to_priors(EVERYTHING, table()) == (expected, ("H", "G"))
    assert to_priors(Knowledge(), table()) == (Priors(), ())


def test_knowledge_survives_json_with_its_lines(parse):
    for knowledge in (EVERYTHING, parse("latent { H -> A B; }")):
        copy = msgspec.json.decode(msgspec.json.encode(knowledge), type=Knowledge)
        assert (copy, copy.lines) == (knowledge, knowledge.lines)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("tier { A B < C < D; }", {"tiers": [["A", "B"], "C", "D"]}),
        ("set {n = 5; tierPrior = 1.0} tier{D>C>A B}", {"tiers": [["A", "B"], "C", "D"]}),
        ("tier { A < C; B < C; } tier { C < D; A < D; }", {"tiers": [["A", "B"], "C", "D"]}),
        ("tier { A < B; C < D; }", {"precedences": [("A", "B"), ("C", "D")]}),
        ("tier { A < B < C; A < D; }", {"precedences": [("A", "B"), ("B", "C"), ("A", "D")]}),
        (
            "// arcs\narcs { A->B 0.9 C 1.0; /* not; this */ D<-E 0; A -- D 0; }",
            {"probabilities": [("A", "B", 0.9)], "required": ["AC"], "forbidden": ["ED", "AD", "DA"]},
        ),
        ("arcs { A << B 1; C >> D 1; A << E 0; }", {"precedences": ["AB", "DC", "EA"]}),
        (
            'arcs { cap-gain->"a; b" .5 km/h 1e-1; }',
            {"probabilities": [("cap-gain", "a; b", 0.5), ("cap-gain", "km/h", 0.1)]},
        ),
        ("latent { H 3 -> A B; H <- C; }", {"latents": [Latent("H", states=3)], "required": ["HA", "HB", "CH"]}),
        (
            "\ufeff/knowledge\r\naddtemporal\r\n3 D\r\n1* A B\r\n2 \r\n\r\nforbiddirect\r\nA D\r\nrequiredirect\r\nB D",
            {
                "tiers": [["A", "B"], "D"],
                "closed_tiers": [0],
                "forbidden": ["AD"],
                "required": ["BD"],
                "direct_tiers": True,
            },
        ),
        (
            "// no opening\naddtemporal\n0- A\n1 B\n2 C",
            {"tiers": ["A", "B", "C"], "forbidden": ["AC"], "direct_tiers": True},
        ),
        (
            "/knowledge\nforbiddengroup\nA B\nC\nrequiredgroup\nC\nD E",
            {"forbidden": ["AC", "BC"], "required": ["CD", "CE"]},
        ),
        ("/knowledge\ntierstructure x\n1 A\n2* B C", {"forbidden": ["BA", "CA", "BC", "CB"]}),
        ("/knowledge\nrequiredgroup\nA B\nB C", {"required": ["AB", "AC", "BC"]}),
        ("indicators { H -> A B; }", {"latents": [Latent("H", indicators=True)], "required": ["HA", "HB"]}),
        ('{"tiers": [["A"], ["B"]], "closed_tiers": [1]}', {"tiers": ["A", "B"], "closed_tiers": [1]}),
        ('/knowledge comma\naddtemporal\n1 blood pressure , "a, b"', {"tiers": [["blood pressure", "a, b"]]}),
    ],
)
def test_files(parse, text, expected):
    pairs = {key: map(tuple, expected[key]) for key in ("required", "forbidden", "precedences") if key in expected}
    assert parse(text) == Knowledge(**expected | pairs)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "the file is empty"),
        ("A -> B", "line 1 `A -> B`: expected `tier {`"),
        ("\ntier { A < B;", "line 2 .* no closing brace"),
        ("tier { A < B; arcs { A -> B 1; }", "no closing brace"),
        ("tier { A < B > C; }", "`A < B > C`: expected tiers"),
        ("arcs {\n A -> B 1;\n A -> C;\n}", "k.txt line 3 `A -> C`: expected an arc and its probability"),
        ("arcs { A -> B 90; }", "from 0 to 1, not '90'"),
        ("arcs { A => B 1; }", "`A => B 1`: ancestry is not supported"),
        ("arcs { A -- B 0.5; }", "adjacency .* not supported"),
        ("arcs { A << B 0.5; }", "precedence .* not supported"),
        ("ed { A -> B; }", "`ed` priors are not supported"),
        ("set { tierPrior = 0.9; }", "`tierPrior = 0.9`: the only settings"),
        ("latent { H; }", "`H`: expected a latent"),
        ("latent { H 1 -> A B; }", "`H 1 -> A B`: .* 2 to 255 states"),
        ("latent { H 2 -> A; H 3 -> B; }", "`H 3 -> B`: .* another number"),
        ("latent { H -> A; }", "`H -> A`: a latent needs at least two children"),
        ("latent { A -> B C; }", "`A -> B C`: the name 'A' is already taken"),
        ("tier { a < B; }", "`a < B`: 'a' is neither .*did you mean 'A'"),
        ("tier { 0 < 1; }", "by name, not by number"),
        ("arcs { id -> A 0; }", "`id -> A 0`: column 'id' is set aside .an identifier"),
        ("tier { A < B < A; }", "'A' is in two tiers"),
        ("tier { A < B; B < A; }", "no causal order .*`A < B`"),
        ("arcs { A -> B 1;\nB <- A 0; }", "both required and forbidden: .*line 1 .*line 2 `B <- A 0`"),
        ("arcs { A -> B 0.5; A -> B 0.6; }", "two probabilities"),
        ("arcs { A -> B 0.6; B -> A 0.5; }", "sum to more than 1: .*`A -> B 0.6`.*`B -> A 0.5`"),
        ("arcs { A -> A 0.5; }", "its own parent"),
        ("tier { A < B; } arcs { B -> A 0.5; }", "runs against the tiers"),
        ("arcs { A << B 1; B -> A 0.5; }", "runs against a precedence"),
        ("tier { A < B; }\nlatent { H -> A C;\nH <- B; }", "(?=.*line 1)(?=.*line 2)(?=.*line 3)no causal order"),
        ('{"tier": []}', "k.txt: 'tier' is not a field"),
        ('{"tiers": 3}', "k.txt: Expected `array`"),
        ("/knowledge\naddtemporal\n1 A\n2 B\nrequiredirect\nB A", "runs against the tiers"),
        ("/knowledge\nA B", "line 2 `A B`: expected addtemporal"),
        ("/knowledge\naddtemporal\nA B", "line 3 `A B`: expected a tier's number"),
        ("/knowledge\nrequiredirect\nA B C", "line 3 `A B C`: expected two names"),
        ("/knowledge\nrequiredgroup\nA B", "a line of parents and a line of children"),
        ("/knowledge\naddtemporal\n1 X*", "wildcards are not supported"),
        ("/knowledge\naddtemporal\n1* A B\nrequiredirect\nA B", r"closed tier: .*line 5 `A B`; .*line 3 `1\* A B`"),
    ],
)
def test_errors_quote_the_line(parse, text, message):
    with pytest.raises(MbsplitError, match=message) as raised:
        to_priors(parse(text), table())
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"required": ("AB", "CD")}, "list of pairs"),
        ({"tiers": "AB"}, "tiers must be a list"),
        ({"tiers": ["A"], "closed_tiers": [1]}, "counted from 0"),
        ({"probabilities": {("A", "B"): 1.5}}, "from 0 to 1"),
        ({"probabilities": [("A", "B", float("nan"))]}, "from 0 to 1"),
        ({"latents": ["H"]}, "like Latent"),
        ({"latents": [Latent("H", ["A", "B"])] * 2}, "already taken"),
        ({"required": [("A", "B")], "forbidden": [("A", "B")]}, "required 'A' -> 'B'; forbidden 'A' -> 'B'"),
    ],
)
def test_errors_from_python(fields, message):
    with pytest.raises(MbsplitError, match=message):
        to_priors(Knowledge(**fields), table())


@pytest.mark.parametrize(("parents", "states", "message"), [(25, 2, "25 required parents"), (3, 16, "65,536 cells")])
def test_required_parents_must_fit_in_a_table(parents, states, message):
    names = [f"v{number}" for number in range(parents + 1)]
    with pytest.raises(MbsplitError, match=message):
        to_priors(Knowledge(required=[(name, "v0") for name in names[1:]]), table(names, states), only_tables=True)


def test_tetrads_tiers_let_a_path_lead_back_through_a_column_in_no_tier(parse):
    back = "\nrequiredirect\nC D\nD A"
    priors, _ = to_priors(parse("/knowledge\naddtemporal\n1* A B\n2 C" + back), table())
    assert priors == Priors(arcs={(2, 3): 1, (3, 0): 1, (2, 0): 0, (2, 1): 0, (0, 1): 0, (1, 0): 0})
    with pytest.raises(MbsplitError, match="no causal order"):
        to_priors(parse("tier { A B < C; } arcs { C -> D 1; D -> A 1; }"), table())


def test_tetrads_tiers_are_ours_when_they_hold_every_column(parse):
    priors, _ = to_priors(parse("/knowledge\naddtemporal\n1* A B\n2 C"), table("ABC"))
    assert priors == Priors({0: 0, 1: 0, 2: 1}, frozenset({0}))


def test_indicators_have_no_arc_but_those_that_are_stated():
    latents = [Latent("H", ["A", "B"], indicators=True), Latent("G", ["B", "C"])]
    priors, _ = to_priors(Knowledge(latents=latents, probabilities={("D", "A"): 0.5}), table())
    names = "ABCDEHG"
    allowed = {names[a] + names[b] for a, b in permutations(range(7), 2) if priors.arcs.get((a, b)) != 0}
    assert {arc for arc in allowed if set(arc) & set("AB")} == {"HA", "HB", "GB", "DA"}
    assert allowed >= {a + b for a, b in permutations("CDEHG", 2)}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_file_from_notepad(tmp_path, encoding):
    (tmp_path / "k.txt").write_text("tier { größe < B; }\n", encoding, newline="\r\n")
    assert read_knowledge(tmp_path / "k.txt") == Knowledge(tiers=["größe", "B"])


def test_a_missing_file(tmp_path):
    with pytest.raises(MbsplitError, match="No such file"):
        read_knowledge(tmp_path / "none.txt")


PAIRS = st.lists(st.sampled_from(list(permutations("ABCDE", 2))), max_size=3)


@given(st.dictionaries(st.sampled_from("ABCDE"), st.integers(0, 3)), PAIRS, PAIRS)
def test_knowledge_is_refused_just_when_no_order_obeys_it(tier_of, required, precedences):
    tiers = [[name for name in tier_of if tier_of[name] == tier] for tier in range(4)]
    before = [*required, *precedences, *((a, b) for a, b in permutations(tier_of, 2) if tier_of[a] < tier_of[b])]
    possible = any(all(order.index(a) < order.index(b) for a, b in before) for order in permutations("ABCDE"))
    try:
        to_priors(Knowledge(tiers=tiers, required=required, precedences=precedences), table())
        accepted = True
    except MbsplitError:
        accepted = False
    assert accepted == possible


def test_the_sachs_knowledge(shared):
    sachs = read_table(shared / "data/sachs.2005.discrete.txt", ReadOptions())
    priors, _ = to_priors(read_knowledge(shared / "data/sachs.2005.knowledge.txt"), sachs)
    assert (list(priors.arcs.values()), priors.tiers) == ([1] * 20, {})
