"""What the summary says of a result."""

import re
from dataclasses import replace

import pytest

from mbsplit.inference.description import evidence, percent, profiles
from mbsplit.model.result import LatentEvidence
from tests.mixed_models import survey
from tests.models import clinic, enumerated, from_arcs


def lines_of(result):
    return [" ".join(line.split()) for line in result.summary().splitlines()]


def test_tells_how_the_table_was_read_and_how_sure_each_arc_is():
    result = clinic()
    doubted = {("H1", "cough"): 0.5, ("cough", "H1"): 0.25}
    lines = lines_of(replace(result, arc_probabilities=result.arc_probabilities | doubted))
    for line in [
        "patient: set aside (an identifier)",
        "binned (see --cuts): age",
        "H1: 2 states, saves 41.5 nits (strong evidence)",
        "s2 (25% of cases): cough = yes (75%), fever = yes (60%)",
        "age -- smoker 0.62 -0.21",
        "Signs count these as the higher state: H1 = s2.",
    ]:
        assert line in lines
    assert any(re.fullmatch(r"H1 -> cough 0.75 \+0.\d\d \(this way 0.50\)", line) for line in lines)
    assert any(re.fullmatch(r"H1 -> fever 0.95 \+0.\d\d", line) for line in lines)
    assert any(line.startswith("missing cells: 1 in age, 1 in smoker") for line in lines)


def test_tells_of_traits_runners_up_forms_and_what_the_data_cannot_say():
    text = "\n".join(lines_of(survey()))
    for words in [
        "Read 2 rows of 8 variables, which count for 40 cases.",
        "learned as numbers: age, income\n",
        "too seldom seen together to tell if they are linked: q1, q2 with region, sick\n",
        "H1: a continuous trait, saves 25.0 nits",
        "runner-up: a latent of 2 classes (60%, 40%) behind q1, q2, q3 costs 3.5 nits more than H1",
        "runner-up: a continuous trait behind age, sick costs 1.2 nits more than doing without",
        "(by form)",
        "ordinal logit: q1, q2, q3",
        "Half the rows came late.",
    ]:
        assert words in text
    assert re.search(r"with their loadings: q1 \+0.\d\d, q3 -0.\d\d, q2 \+0.\d\d", text)


def test_users_text_stays_text_in_a_notebook_and_a_terminal():
    result = replace(clinic(), notes=("<script>\x1b[2J\nx",))
    assert "<script>\\x1b[2J\\nx" in repr(result.summary())
    assert "<script>" not in result._repr_html_()
    assert "Message length" in result._repr_html_()


@pytest.mark.parametrize(
    ("latent", "words"),
    [
        (LatentEvidence("H", 1.5), "saves 1.5 nits (weak evidence)"),
        (LatentEvidence("H", 0, declared=True), "declared, not weighed against a network without it"),
        (LatentEvidence("H", 4), "saves 4.0 nits (moderate evidence)"),
        (LatentEvidence("H", -1200, declared=True), "declared, costs 1,200.0 nits (no evidence)"),
    ],
)
def test_weighs_the_evidence(latent, words):
    assert evidence(latent) == words


def test_a_rare_state_is_not_shown_as_impossible():
    assert list(map(percent, [0, 0.001, 0.005, 0.006])) == ["0%", "<1%", "<1%", "1%"]


def test_a_latent_is_described_by_parents_and_children_however_they_are_joined():
    network = from_arcs("AB AH BH HC AC BC HD CD", latents="H", seed=3)
    described = set()
    for state, profile in enumerate(profiles(network, "H")):
        for sign in profile.signs:
            name, value = sign.label.split(" = ")
            joint = enumerated(network, ["H", name])
            exact = joint[state].sum(), joint[state, int(value)] / joint[state].sum(), joint[:, int(value)].sum()
            assert (profile.probability, sign.probability, sign.overall) == pytest.approx(exact, abs=0.007)
            described.add(name)
    assert described & {*"AB"}
    assert described & {*"CD"}
