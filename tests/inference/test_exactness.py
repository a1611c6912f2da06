from itertools import combinations

import numpy as np
import pytest

from mbsplit.errors import MbsplitError
from mbsplit.inference import joint, log_likelihood, posterior, rows
from mbsplit.model.network import Network, Variable
from mbsplit.model.table import MISSING
from tests.models import enumerated, from_arcs, small_network, with_tables


def column(*codes):
    return np.array(codes, np.uint8)


def test_joint_agrees_with_enumeration_under_evidence_and_intervention():
    rng, impossible = np.random.default_rng(0), 0
    for _ in range(400):
        network = small_network(rng, zeros=0.2)
        first, *others = network.variables
        roles = {name: rng.choice(["asked", "given", "do", "unknown"], p=[0.15, 0.25, 0.2, 0.4]) for name in others}
        names = [*(name for name in others if roles[name] == "asked"), first]
        given, do = (
            {name: rng.integers(len(network[name].states)) for name in others if roles[name] == role}
            for role in ("given", "do")
        )
        expected = enumerated(network, names, given, do)
        if expected.any():
            np.testing.assert_allclose(joint(network, names, given, do), expected / expected.sum(), atol=1e-12)
        else:
            impossible += 1
            with pytest.raises(MbsplitError, match="probability is zero"):
                joint(network, names, given, do)
    assert 10 < impossible < 200


def test_rows_agree_with_enumeration(monkeypatch):
    monkeypatch.setattr(rows, "_CHUNK_CELLS", 40)
    rng = np.random.default_rng(1)
    for _ in range(100):
        network = small_network(rng, zeros=0.15)
        target, *_ = names = list(network.variables)
        codes = {
            name: np.where(rng.random(12) < 0.5, MISSING, rng.integers(len(network[name].states), size=12)).astype("u1")
            for name in names[rng.integers(2) :]
        }
        found = zip(log_likelihood(network, codes), posterior(network, codes, target), strict=True)
        for row, (log, distribution) in enumerate(found):
            given = {name: cells[row] for name, cells in codes.items() if cells[row] != MISSING}
            np.testing.assert_allclose(np.exp(log), enumerated(network, [], given), rtol=1e-10)
            given.pop(target, None)
            if (expected := enumerated(network, [target], given)).any():
                np.testing.assert_allclose(distribution, expected / expected.sum(), atol=1e-12)


def test_thousands_of_observations_do_not_underflow():
    table = np.array([[0.99, 0.01], [0.01, 0.99]])
    children = [Variable(str(i), ("a", "b"), ("H",), table) for i in range(2001)]
    network = Network([Variable("H", ("a", "b"), (), np.array([0.5, 0.5])), *children])
    given = {str(i): int(i < 1000) for i in range(2001)}
    codes = {name: column(state) for name, state in given.items()}
    assert joint(network, ["H"], given) == pytest.approx([0.99, 0.01])
    assert posterior(network, codes, "H")[0] == pytest.approx([0.99, 0.01])
    assert log_likelihood(network, codes)[0] == pytest.approx(1000 * np.log(0.99 * 0.01) + np.log(0.5))


def test_what_is_too_large_is_refused():
    roots = {f"R{i}": [] for i in range(12)}
    pairs = {a + b: [a, b] for a, b in combinations(roots, 2)}
    states = dict.fromkeys(roots, tuple(map(str, range(20)))) | dict.fromkeys(pairs, "ab")
    network = with_tables(roots | pairs, states, np.random.default_rng(0))
    with pytest.raises(MbsplitError, match="exact answer needs a table of"):
        joint(network, ["R0"], dict.fromkeys(pairs, 0))
    with pytest.raises(MbsplitError, match="needs more than"):
        log_likelihood(network, dict.fromkeys(pairs, column(0)))
    assert joint(network, ["R0R1"]).shape == (2,)


@pytest.mark.parametrize("codes", [{}, {"A": column(2)}, {"A": np.array([-1])}, {"A": column(0), "B": column(0, 1)}])
def test_codes_out_of_range_are_refused(codes):
    with pytest.raises(MbsplitError):
        log_likelihood(from_arcs("AB"), codes)
