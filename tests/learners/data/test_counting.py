import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mbsplit_learners.compiled.reference import by_reference
from mbsplit_learners.data.counting import count_family, make_counter, table_of
from mbsplit_learners.data.rows import gather_rows, thinned
from mbsplit_learners.limits import MISSING
from tests.learners.reference import Data, draw_data

WEIGHTS = {
    "none": lambda rng, rows: None,
    "whole": lambda rng, rows: rng.integers(1, 3000, rows).astype(float),
    "some zero": lambda rng, rows: np.append(1.0, rng.integers(0, 3, rows - 1)),
    "fractional": lambda rng, rows: rng.exponential(5, rows),
    "fractional and zero": lambda rng, rows: np.append(0.5, rng.random(rows - 1) * rng.integers(0, 2, rows - 1)),
}


@st.composite
def tables(draw):
    arities = draw(st.lists(st.sampled_from([2, 2, 2, 3, 4, 7, 32, 255]), min_size=1, max_size=11))
    rows, seed = draw(st.sampled_from([1, 2, 63, 64, 65, 511, 513, 2000])), draw(st.integers(0, 2**32))
    data, rng = draw_data([()] * len(arities), arities, rows, seed), np.random.default_rng(seed)
    data.weights = WEIGHTS[draw(st.sampled_from(list(WEIGHTS)))](rng, rows)
    data.forced = rng.random(data.codes.shape) < 0.3 if draw(st.booleans()) else None
    return data


def assert_counts(data, families):
    """Whole weights are counted by bitsets where the table is small; without `word_weights`, always by rows."""
    rows = data.rows()
    for counter in map(make_counter, [rows, rows._replace(word_weights=np.zeros(0))]):
        for family in families:
            np.testing.assert_allclose(table_of(counter, family), data.table(family), rtol=1e-11)


@numba.njit
def count_beside(counter, size, key):
    return count_family(by_reference(counter), size, key)


@settings(max_examples=100)
@given(tables(), st.integers(1, 5))
def test_parents_tried_in_turn_beside_one_family(data, size):
    counter, variables = make_counter(data.rows()), list(range(len(data.arities)))
    for key, order in enumerate([variables, variables[::-1], variables], 1):
        for family in [(added, *order[:size]) for added in order[size:] * 2]:
            counter.family[: len(family)] = family
            if cells := count_beside(counter, len(family), np.uint64(key % 2 + 1)):
                np.testing.assert_allclose(counter.counts[:cells], data.table(family).ravel(), rtol=1e-11)


@settings(max_examples=150)
@given(tables(), st.randoms(use_true_random=False))
def test_counts_match_numpy(data, random):
    order = random.sample(range(len(data.arities)), len(data.arities))
    families = [tuple(order[:size]) for size in range(1, len(order) + 1)]
    assert_counts(data, [family for family in families if data.arities[list(family)].prod(dtype=float) <= 64_000])


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("rows", [8192, 8193, 20_000])
def test_tall_tables(rows, weights):
    """A tile holds 8,192 rows."""
    data, rng = draw_data([()] * 12, [2] * 9 + [3, 255, 250], rows, 0, concentration=50), np.random.default_rng(0)
    data.weights, data.forced = WEIGHTS[weights](rng, rows), rng.random(data.codes.shape) < 0.1
    assert_counts(data, [(0,), (1, 9), (9, 0, 4), (10, 0, 1), (0, 1, 10), (10, 11), tuple(range(10))])


@pytest.mark.parametrize("arities", [[2] * 10, [4, 255], [255, 4], [32, 32], [2, 255, 2], [2] * 15, [40, 40, 40]])
def test_the_largest_tables_of_each_path(arities):
    assert_counts(draw_data([()] * len(arities), arities, 9000, 0, concentration=50), [tuple(range(len(arities)))])


@given(tables(), st.integers(0, 2**32))
def test_gathered_rows_ignore_the_order_of_rows(data, seed):
    order = np.random.default_rng(seed).permutation(data.codes.shape[1])
    parts = (None if part is None else part.take(order, axis=-1) for part in (data.codes, data.weights, data.forced))
    for ours, theirs in zip(data.rows(), Data(data.arities, *parts).rows(), strict=True):
        assert ours.tobytes() == theirs.tobytes()


@given(tables())
def test_each_row_has_one_that_stands_for_it(data):
    data.codes[0, ::3] = MISSING
    rows, row_of = gather_rows(data.arities, data.codes, data.weights, data.forced)
    np.testing.assert_array_equal(rows.codes[:, row_of], data.codes)
    assert rows.weights.sum() == pytest.approx(len(row_of) if data.weights is None else data.weights.sum())


def test_a_weight_is_the_same_as_repeating_the_row():
    data = draw_data([(), (0,), (1,)], [2, 3, 4], 200, seed=0)
    repeats = np.random.default_rng(0).integers(1, 50, 200)
    weighted = Data(data.arities, data.codes, repeats.astype(float)).rows()
    for ours, theirs in zip(weighted, Data(data.arities, data.codes.repeat(repeats, axis=1)).rows(), strict=True):
        np.testing.assert_array_equal(ours, theirs)


def test_selected_columns_count_as_in_the_whole():
    data = draw_data([(), (0,), (1,), (2,)], [2, 5, 3, 4], 700, seed=0)
    data.forced = np.random.default_rng(0).random(data.codes.shape) < 0.2
    counter = make_counter(data.rows().select([3, 0, 1], spare=1))
    np.testing.assert_array_equal(table_of(counter, (2, 1, 0)), data.table((1, 0, 3)))


@pytest.mark.parametrize("weights", ["none", "whole", "fractional"])
def test_a_thinned_table_keeps_the_proportions(weights):
    data, rng = draw_data([(), (0,), (0, 1)], [2, 3, 2], 60_000, 0), np.random.default_rng(0)
    data.weights, data.forced = WEIGHTS[weights](rng, 60_000), rng.random(data.codes.shape) < [[0], [0], [0.5]]
    sample = thinned(data.rows(), 20_000, rng)
    assert 15_000 < sample.weights.sum() < 20_500
    total = 60_000 if data.weights is None else data.weights.sum()
    shares = table_of(make_counter(sample), (0, 1, 2)) / sample.weights.sum()
    np.testing.assert_allclose(shares, data.table((0, 1, 2)) / total, atol=0.01)
