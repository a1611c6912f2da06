from dataclasses import replace

import pytest

from mbsplit.model.result import EquivalenceClass, Ranking
from mbsplit.report.doubts import changes, joint_changes, least_certain, links
from tests.models import clinic, from_arcs


@pytest.mark.parametrize(
    ("drawn", "member", "region", "told"),
    [
        ("AB BC", "CB BA", "ABC", {}),
        ("AB BC AC", "BA CA CB", "ABC", {}),
        ("AB BC", "AB CB", "ABC", {"turns to": "CB"}),
        ("AB CB", "AB BC", "ABC", {"turns to": "BC"}),
        ("AB BC", "BA AC", "ABC", {"adds": "AC", "drops": "BC"}),
        ("AB BC", "BC", "BC", {"drops or turns": "AB"}),
        ("AB BC", "AB CB", "AB", {"turns to": "CB"}),
    ],
)
def test_a_class_is_told_by_what_sets_it_apart(drawn, member, region, told):
    network = from_arcs(drawn)
    found = changes(set(network.arcs), network.determined_arcs, set(map(tuple, member.split())), region)
    assert found == {verb: [tuple(arc)] for verb, arc in told.items()}


def test_only_what_is_in_doubt_is_listed_and_the_least_certain_comes_first():
    probabilities = clinic().arc_probabilities | {
        ("smoker", "cough"): 0.3,
        ("cough", "smoker"): 0.7,
        ("age", "fever"): 0.06,
        ("fever", "age"): 0.14,
        ("age", "vaccinated"): 0.09,
    }
    found = least_certain(links(replace(clinic(), arc_probabilities=probabilities)))
    assert [(link.parent, link.child, link.doubts) for link in found] == [
        ("smoker", "cough", {"turned": pytest.approx(0.3)}),
        ("age", "smoker", {"spurious": 0.625}),
        ("fever", "age", {"missing": pytest.approx(0.8)}),
        ("cough", "off work", {"missing": 0.875}),
    ]


def test_an_open_direction_is_never_called_sure():
    result = replace(clinic(), arc_probabilities=dict.fromkeys(clinic().network.arcs, 1.0))
    assert [(link.exists, link.this_way) for link in links(result) if link.status == "open"] == [(1.0, None)]


def test_classes_that_say_nothing_new_are_left_out():
    result = clinic()
    assert joint_changes(result) == [(0.25, {"adds": [("cough", "off work")], "drops": [("age", "smoker")]})]
    as_drawn = Ranking(tuple(result.network.variables), (EquivalenceClass(1.0, tuple(result.network.arcs)),))
    assert joint_changes(replace(result, rankings=(as_drawn,) * 58)) == []
