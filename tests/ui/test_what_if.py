import numpy as np
import pytest

from mbsplit.inference.contraction import TooTangled
from mbsplit.ui.what_if import quick_answer
from tests.models import with_tables


def lattice(side, states):
    """Each variable depends on the one above it and the one to its left."""
    cells = [(row, column) for row in range(side) for column in range(side)]
    parents = {f"{r},{c}": [f"{r - 1},{c}"] * (r > 0) + [f"{r},{c - 1}"] * (c > 0) for r, c in cells}
    return with_tables(parents, dict.fromkeys(parents, states), np.random.default_rng(0))


def test_a_sampled_answer_agrees_with_the_exact_one():
    network, question = lattice(6, "abcd"), ("5,4", {"5,5": "a"}, {"4,4": "b"})
    exact = network.query(question[0], given=question[1], do=question[2])
    answer = quick_answer(network, *question)
    assert answer.probabilities == pytest.approx(exact.probabilities, abs=4 * answer.error + 1e-6)
    assert answer.error < 0.01
    assert answer.caveats == exact.caveats


def test_a_network_too_tangled_for_an_exact_answer_still_gets_one():
    network = lattice(12, "abcdefghijklmnop")
    with pytest.raises(TooTangled):
        network.query("11,11")
    assert quick_answer(network, "11,11", {}, {}).error < 0.02
