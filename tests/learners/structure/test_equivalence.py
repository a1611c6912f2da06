import random
from itertools import combinations, permutations

import pytest

from mbsplit_learners.structure.equivalence import compelled_arcs


def colliders(arcs):
    joined = {frozenset(arc) for arc in arcs}
    return {(a, y, b) for a, y in arcs for b, z in arcs if y == z and a < b and {a, b} not in joined}


def by_enumeration(size, arcs, settled):
    orders = permutations(range(size))
    dags = {frozenset((a, b) if place[a] < place[b] else (b, a) for a, b in arcs) for place in orders}
    return frozenset.intersection(*(dag for dag in dags if settled <= dag and colliders(dag) == colliders(arcs)))


@pytest.mark.parametrize("settled_share", [0, 0.25])
def test_agrees_with_enumerating_the_class(settled_share):
    rng = random.Random(0)
    for size in [4, 5] * 200 + [6] * 20:
        arcs = {pair for pair in combinations(rng.sample(range(size), size), 2) if rng.random() < 0.7}
        settled = {arc for arc in sorted(arcs) if rng.random() < settled_share}
        parents = [[a for a, b in arcs if b == child] for child in range(size)]
        assert compelled_arcs(parents, settled) == by_enumeration(size, arcs, settled)


def test_one_settled_arc_directs_a_long_chain():
    parents = [[child + 1] for child in range(4999)] + [[]]
    assert compelled_arcs(parents, [(0, 1)]) == set()
    assert len(compelled_arcs(parents, [(4999, 4998)])) == 4999
