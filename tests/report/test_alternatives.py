import pytest

from mbsplit.report.alternatives import changes
from tests.models import from_arcs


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
