"""The default message length, worked out again from the table and the network alone."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy.special import entr

import mbsplit
from mbsplit_learners.local.fitted import Kind
from tests.learners.reference import scored_length
from tests.learning.helpers import noisy


def structure_length(observed, arcs):
    """An order, and for each pair whether it is joined. An arc at a latent costs the same odds as any other."""
    pairs = observed * (observed - 1) / 2
    chance = min((0.5 + 0.6 * observed) / (1 + pairs), 0.25)
    return math.lgamma(observed + 1) - arcs * math.log(chance) - (pairs - arcs) * math.log(1 - chance)


def family_length(shares, variable):
    """`shares` has, for each variable, [row, state]: 1 for the state seen, or a latent's posterior."""
    operands = [(shares[name], [0, axis]) for axis, name in enumerate([*variable.parents, variable.name], 1)]
    counts = np.einsum(*(each for operand in operands for each in operand), list(range(1, len(operands) + 1)))
    states = len(variable.states)
    assert variable.model.kind is Kind.TABLE
    return scored_length(
        counts, "adaptive", np.full(states, 1 / states) if variable.latent else shares[variable.name].mean(0)
    )


def indicators(column):
    return pd.get_dummies(column).to_numpy(float)


def test_of_categories_and_numbers():
    rng = np.random.default_rng(0)
    (a, b), (x, first, second) = rng.integers(2, size=(2, 2000)), rng.normal(size=(3, 2000))
    c = (rng.random(2000) < np.array([[0.05, 0.9], [0.7, 0.3]])[a, b]).astype(int)
    y = x + 0.5 * c + first
    rows = pd.DataFrame({"A": a, "B": b, "C": c, "X": x, "Y": y, "Z": y - x + second}).round(3)
    result = mbsplit.learn(rows, posterior=False, workers=1)
    shares, length = {name: indicators(rows[name]) for name in "ABC"}, structure_length(6, len(result.network.arcs))
    for name, variable in result.network.variables.items():
        if name in shares:
            length += family_length(shares, variable)
            continue
        design = rows[list(variable.parents)].assign(constant=1)
        variance = np.linalg.lstsq(design, rows[name])[1][0] / 2000
        length += 2000 * math.log(math.sqrt(2 * math.pi * math.e * variance) / 0.001)
        length += (design.shape[1] + 1) * math.log(2001) / 2
    assert len(result.network.arcs) == 6
    assert result.message_length == pytest.approx(length, abs=0.05)


def test_with_a_latent():
    rng = np.random.default_rng(0)
    cause = rng.integers(2, size=2000)
    rows = pd.DataFrame({name: noisy(rng, cause, 0.2) for name in "ABCDE"})
    result = mbsplit.learn(rows, posterior=False, workers=1)
    assert result.network.arcs == [("H1", name) for name in rows]
    q = result.latent_posteriors["H1"].to_numpy(float)
    shares = {name: indicators(rows[name]) for name in rows} | {"H1": q}
    length = structure_length(5, 5) + sum(family_length(shares, each) for each in result.network.variables.values())
    reliability = q[:, 0].var() / q.mean(0).prod()  # the rows fix the five tables less well than a seen cause would
    length += 5 * math.log(reliability) / 2 - entr(q).sum() - math.log(math.factorial(2))
    assert result.message_length == pytest.approx(length, abs=0.1)
