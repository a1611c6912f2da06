import numpy as np
import pytest

from mbsplit_learners.priors import Priors
from mbsplit_learners.structure.order_search import improve
from tests.learners.reference import (
    KNOWLEDGE,
    draw_data,
    family_lengths,
    full_space,
    orders,
    subsets,
    table_length,
    walk_in,
)

SHAPES = [
    [(), (0,), (0,), (1, 2), (3,)],
    [(), (), (0, 1), (2,), (2,), (2, 4)],
    [(), (), (), (0, 1, 2), (0, 3)],
]


def assert_lawful(tom, priors):
    arcs = {*zip(*(side.tolist() for side in tom.arcs()), strict=True)}
    tiers, positions = priors.tiers, tom.positions
    assert all(positions[a] < positions[b] for a, b in arcs | priors.precedences)
    assert all(int(positions[variable]) == tier for variable, tier in tiers.items())
    assert not any(tiers.get(a) == tiers.get(b) in priors.closed_tiers for a, b in arcs)
    assert all((arc in arcs) == chance for arc, chance in priors.arcs.items() if chance in (0, 1))


def nits_short_of_the_optimum(seed, knowledge):
    shape = SHAPES[seed % 3]
    size = len(shape)
    data = draw_data(shape, [2, 3, 2, 3, 2, 2][:size], 1000, seed)
    problem = data.problem(priors=KNOWLEDGE[knowledge])
    lengths = family_lengths(data, problem)
    best = {(child, among): min(lengths[child, parents] for parents in subsets(among)) for child, among in lengths}
    optimum = min(
        sum(best[child, tuple(sorted(order[:place]))] for place, child in enumerate(order))
        for order, _ in orders(size, problem.priors)
    )
    space = full_space(problem, seed)
    walk = walk_in(space)

    def length():
        return sum(lengths[child, walk.tom.parents_of(child)] for child in range(size))

    before, change = length(), improve(walk, np.arange(size), 20 * size)
    assert change == pytest.approx(length() - before, abs=1e-3)
    assert_lawful(walk.tom, problem.priors)
    return length() - optimum


@pytest.mark.parametrize("knowledge", KNOWLEDGE)
def test_the_search_reaches_the_enumerated_optimum(knowledge):
    """Parents join one at a time, so where tiers pin the order, two that help only together can be missed."""
    gaps = np.array([nits_short_of_the_optimum(seed, knowledge) for seed in range(12)])
    assert gaps.min() > -1e-9
    assert (gaps > 1e-3).sum() <= (1 if knowledge == "tiers" else 0)


@pytest.mark.parametrize("seed", range(5))
def test_a_long_search_obeys_rules_that_the_data_oppose(seed):
    rng, size = np.random.default_rng(seed), 25
    shape = [tuple(rng.choice(child, min(child, 2), replace=False)) for child in range(size)]
    data = draw_data(shape, rng.integers(2, 4, size), 1000, seed)
    order = rng.permutation(size).tolist()
    pairs = [(order[a], order[b]) for a, b in np.sort(rng.permutation(24).reshape(-1, 2)).tolist()]
    tiers = {variable: place // 9 for place, variable in enumerate(order) if place % 2}
    required = [(a, b) for a, b in pairs[:5] if not tiers.get(a) == tiers.get(b) == 1]
    forbidden = [(int(parent), child) for child in range(0, size, 3) for parent in shape[child]]
    arcs = dict.fromkeys(forbidden, 0.0) | dict.fromkeys(required, 1.0)
    priors = Priors(tiers, frozenset({1}), frozenset(pairs[5:]), arcs)
    space = full_space(data.problem(priors=priors), seed)
    walk = walk_in(space)
    assert improve(walk, np.arange(size), 10 * size) < 0
    assert_lawful(walk.tom, priors)
    tables = [data.table((*walk.tom.parents_of(child), child)) for child in range(size)]
    assert walk.tom.costs.tolist() == pytest.approx([table_length(table) for table in tables])


def test_a_frozen_variable_keeps_its_parents():
    space = full_space(draw_data(SHAPES[0], [3] * 5, 1000, seed=0).problem(priors=Priors(arcs={(4, 0): 1.0})))
    walk = walk_in(space)
    walk.rules.frozen[[0, 3]] = True
    assert improve(walk, np.arange(5), 50) < 0
    assert (walk.tom.parents_of(0), walk.tom.parents_of(3)) == ((4,), ())
