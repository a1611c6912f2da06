"""Which cells are seen, and the rows that the search is given."""

from itertools import combinations

import numpy as np
import pytest

from mbsplit_learners.data.rows import gather_rows
from mbsplit_learners.em.filling import first_filling, one_case_each
from mbsplit_learners.limits import MISSING
from mbsplit_learners.local.models import table_models
from mbsplit_learners.local.table import SCORES
from mbsplit_learners.missing.patterns import Pattern
from mbsplit_learners.problem import state_shares


def rows_from(codes, missing, weights=None, forced=None):
    blanked = np.where(missing, MISSING, codes).astype(np.uint8)
    return gather_rows(np.full(len(codes), 2), blanked, weights, forced)[0]


def totals(rows):
    """The weight of each distinct row, with the cells that an experiment set told apart."""
    found = {}
    sent = np.array([rows.sent(variable) for variable in range(len(rows.arities))])
    for key, weight in zip(map(bytes, np.concatenate([rows.codes, sent]).T.copy()), rows.weights, strict=True):
        found[key] = found.get(key, 0) + weight
    return {key: weight for key, weight in found.items() if weight}


@pytest.mark.parametrize("weight", [1, 7, 2.5])
def test_a_row_with_a_missing_cell_stands_for_under_two_cases_and_none_is_lost(weight):
    rng = np.random.default_rng(0)
    missing = rng.random((3, 4000)) < 0.3
    forced = (rng.random((3, 4000)) < 0.1) & ~missing
    rows = rows_from(rng.integers(2, size=(3, 4000)), missing, np.full(4000, float(weight)), forced)
    split = one_case_each(rows)
    assert rows.weights[(rows.codes == MISSING).any(0)].max() >= 2
    assert split.weights[(split.codes == MISSING).any(0)].max() < 2
    assert totals(split) == pytest.approx(totals(rows))
    np.testing.assert_array_equal(split.codes[:, : len(rows.weights)], rows.codes)

    filled = first_filling(split, rng)
    np.testing.assert_array_equal(filled.codes[split.codes != MISSING], split.codes[split.codes != MISSING])
    counted = table_models(filled, SCORES["camml"], state_shares(filled)).counts((0, 1))
    by_hand = np.bincount(2 * filled.codes[0] + filled.codes[1], filled.weights * filled.sent(1))
    np.testing.assert_allclose(counted.ravel(), by_hand)


def test_huge_counts_are_not_copied_without_end():
    rows = rows_from(np.array([[0, 1], [1, 0]]), np.eye(2, dtype=bool), np.full(2, 1e12))
    split = one_case_each(rows)
    assert len(split.weights) < 2_000_000
    assert split.weights.sum() == pytest.approx(2e12)


@pytest.mark.parametrize("seed", range(3))
def test_unseen_pairs_are_those_that_under_ten_cases_hold(seed):
    rng = np.random.default_rng(seed)
    missing = rng.random((70, 300)) < rng.random((70, 1))
    pattern = Pattern(rows_from(rng.integers(2, size=missing.shape), missing), [False] * 70)
    expected = [(a, b) for a, b in combinations(range(70), 2) if (~missing[a] & ~missing[b]).sum() < 10]
    assert expected
    assert pattern.unseen_pairs() == expected


def test_the_column_that_decides_what_is_missing_is_found_and_its_bias_undone():
    rng = np.random.default_rng(0)
    a, b, other = rng.integers(2, size=(3, 20_000))
    missing = np.zeros((4, 20_000), bool)
    missing[0], missing[3] = rng.random(20_000) < np.where(a ^ b, 0.7, 0.1), rng.random(20_000) < 0.5
    rows = one_case_each(rows_from(np.array([a, b, a ^ b, other]), missing))
    pattern = Pattern(rows, [False] * 4)
    assert pattern.deciders == {0: 2}

    def agreement(chosen):
        return np.average(rows.codes[0] == rows.codes[1], weights=rows.weights * chosen)

    complete = pattern.complete([0, 1])
    assert agreement(complete) == pytest.approx(0.75, abs=0.02)
    assert agreement(pattern.evened(complete, [2], rng.random(len(complete)))) == pytest.approx(0.5, abs=0.03)
