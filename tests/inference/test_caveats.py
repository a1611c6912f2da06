from itertools import permutations

import numpy as np
import pytest

from mbsplit.model.network import Network, Variable
from tests.models import enumerated, from_arcs, small_network


def caveats(network, word, **question):
    return [note for note in network.query("Y", **question).caveats if word in note]


@pytest.mark.parametrize(
    ("arcs", "named"),
    [("XY", "X → Y"), ("YX", "Y → X"), ("XY AY", None), ("AX XY BY", None), ("XA AY BY", "X → A")],
)
def test_names_the_open_direction(arcs, named):
    found = caveats(from_arcs(arcs), "direction", do={"X": 1})
    assert [named in note for note in found] == ([True] if named else [])
    assert not caveats(from_arcs(arcs), "direction", given={"X": 1})


def test_a_settled_arc_is_not_open():
    assert not caveats(Network(from_arcs("XY").variables.values(), [("X", "Y")]), "direction", do={"X": 1})


@pytest.mark.parametrize(
    ("arcs", "identified"),
    [
        pytest.param("HX HY XY", False, id="bow"),
        pytest.param("ZX HX HY XY", False, id="instrument"),
        pytest.param("HX HM XM MY", False, id="confounded mediator"),
        pytest.param("HX HZ GZ GY XZ XY ZY", False, id="two latents"),
        pytest.param("HX HY XM MY", True, id="front door"),
        pytest.param("HX HZ ZY XY", True, id="back door"),
        pytest.param("WZ ZX XY HW HX GW GY", True, id="napkin"),
        pytest.param("XH HY", True, id="latent mediator"),
        pytest.param("HX HY", True, id="no effect"),
    ],
)
def test_warns_of_a_latent_just_when_the_effect_is_not_identified(arcs, identified):
    assert bool(caveats(from_arcs(arcs, latents="HG"), "tables of the latent", do={"X": 1})) != identified


def test_a_question_about_a_latent_says_so():
    assert caveats(from_arcs("HX HY", latents="H"), "H is latent", given={"H": 0})


def equivalents(network):
    """The same distribution, factorised along each DAG of the equivalence class."""

    def colliders(arcs):
        return {(a, y, b) for a, y in arcs for b, z in arcs if y == z and a < b and not {(a, b), (b, a)} & arcs}

    arcs = set(network.arcs)
    dags = {frozenset(tuple(sorted(arc, key=order.index)) for arc in arcs) for order in permutations(network.variables)}
    for dag in dags:
        if colliders(dag) == colliders(arcs):
            families = [[*(a for a, b in dag if b == name), name] for name in network.variables]
            tables = [enumerated(network, family) for family in families]
            yield Network(
                Variable(name, network[name].states, tuple(parents), table / table.sum(-1, keepdims=True))
                for (*parents, name), table in zip(families, tables, strict=True)
            )


def test_warns_of_a_direction_just_when_an_equivalent_network_answers_differently():
    rng, outcomes = np.random.default_rng(0), []
    while len(outcomes) < 80:
        network = small_network(rng, sizes=[2])
        if len(network.variables) <= 5:
            target, treated, seen, *_ = network.variables
            given = {seen: 0} if len(outcomes) % 2 else {}
            answers = np.array([enumerated(other, [target], given, {treated: 0}) for other in equivalents(network)])
            differ = np.ptp(answers[:, 0] / answers.sum(1)) > 1e-9
            warned = bool(network.query(target, given=dict.fromkeys(given, "a"), do={treated: "a"}).caveats)
            assert warned >= differ if given else warned == differ
            outcomes.append(differ)
    assert 10 < sum(outcomes) < 70
