import pytest
from hypothesis import given
from hypothesis import strategies as st

from mbsplit_learners.blankets.partitions import pick_blankets, pick_score, split_blanket

TABLE_6_2 = {
    1: (6, 8, 9, 10),
    3: (11, 12, 13),
    5: (7, 18, 19, 20),
    6: (1, 8, 9, 10, 11),
    7: (5, 20),
    8: (1, 6, 9, 10, 19),
    9: (1, 6, 8, 10),
    10: (1, 6, 8, 9),
    11: (3, 6, 12),
    12: (3, 11),
    13: (3, 15),
    14: (15,),
    15: (13, 14),
    16: (13, 14, 15, 17, 18),
    17: (13, 14, 15, 16),
    18: (5, 16, 19),
    19: (5, 8, 18),
    20: (5, 7),
}
PICKED = [8, 16, 7, 12]
# For each iteration, the blankets at each score.
TABLE_6_3 = [
    {5: {6, 8, 16}, 4: {1, 5, 9, 10, 17}, 3: {3, 11, 18, 19}, 2: {7, 12, 13, 15, 20}, 1: {14}},
    {5: {16}, 4: {17}, 3: {3}, 2: {5, 7, 12, 13, 15, 20}, 1: {11, 14, 18, 19}, -3: {6}, -4: {1, 9, 10}},
    {2: {7, 12, 20}, 1: {3, 11}, 0: {5, 13}, -1: {14, 18, 19}, -2: {15}, -3: {6}, -4: {1, 9, 10, 17}},
    {2: {12}, 1: {3, 11}, 0: {13}, -1: {14}, -2: {15, 20}, -3: {6, 18, 19}, -4: {1, 5, 9, 10, 17}},
    {-1: {14}, -2: {13, 15, 20}, -3: {3, 11, 18, 19}, -4: {1, 5, 9, 10, 17}, -5: {6}},
]


def test_the_picker_reproduces_the_thesis():
    assert pick_blankets(TABLE_6_2, [12, 7, 8, *sorted(TABLE_6_2.keys() - {12, 7, 8})]) != PICKED
    assert pick_blankets(TABLE_6_2, PICKED + sorted(TABLE_6_2.keys() - PICKED)) == PICKED


@pytest.mark.parametrize("iteration", range(5))
def test_scores_are_those_of_table_6_3(iteration):
    covered = {member for target in PICKED[:iteration] for member in (target, *TABLE_6_2[target])}
    printed = {target: score for score, targets in TABLE_6_3[iteration].items() for target in targets}
    left = TABLE_6_2.keys() - PICKED[:iteration]
    assert {target: pick_score(TABLE_6_2[target], covered) for target in left} == printed


@given(st.lists(st.sets(st.integers(0, 14), max_size=6), min_size=15, max_size=15), st.permutations(range(15)))
def test_the_heap_picks_as_a_plain_greedy_search_does(members, preference):
    blankets = {target: blanket - {target} for target, blanket in enumerate(members)}
    covered, picked = set(), []
    while useful := [target for target in preference if not {target, *blankets[target]} <= covered]:
        picked.append(max(useful, key=lambda each: len(blankets[each] - covered) - len(blankets[each] & covered)))
        covered |= {picked[-1], *blankets[picked[-1]]}
    assert pick_blankets(blankets, preference) == picked


@given(st.integers(0, 40), st.integers(2, 12))
def test_a_large_blanket_is_split_into_few_parts(size, limit):
    parts = split_blanket(0, range(1, size + 1), limit)
    assert all(0 in part and len(part) <= limit for part in parts)
    assert sorted(member for part in parts for member in part if member) == list(range(1, size + 1))
    assert len(parts) == 1 or (len(parts) - 1) * (limit - 1) < size
