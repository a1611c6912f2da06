"""What the terminal says of a result."""

from dataclasses import replace

import pytest

from mbsplit.cli.display import summary
from mbsplit.inference.description import evidence, percent, profiles
from mbsplit.model.result import LatentEvidence
from tests.models import clinic, enumerated, from_arcs


def test_tells_how_the_table_was_read_and_how_sure_each_arc_is():
    result = clinic()
    doubted = {("H1", "cough"): 0.5, ("cough", "H1"): 0.25}
    lines = [
        " ".join(line.split())
        for line in summary(replace(result, arc_probabilities=result.arc_probabilities | doubted))
    ]
    for line in [
        "patient: set aside (an identifier)",
        "binned (see --cuts): age",
        "H1: 2 states, saves 41.5 nits (strong evidence)",
        "s2 (25% of cases): cough = yes (75%), fever = yes (60%)",
        "age -- smoker 0.62",
        "H1 -> cough 0.75 (this way 0.50)",
        "H1 -> fever 0.95",
    ]:
        assert line in lines
    assert any(line.startswith("missing cells: 1 in age, 1 in smoker") for line in lines)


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
