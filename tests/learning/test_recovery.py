"""Floors on what the search finds over several small networks, so that no one search's luck decides."""

import mbsplit
from tests.learning.helpers import neighbours

SHAPES = [
    "H>A H>B H>C H>D",
    "H>A H>B H>C H>D H>E E>F G>F",
    "A>H B>H H>C H>D H>E",
    "W>X H>X H>Y Z>Y",
    "H>A H>B H>C H>D P>A Q>B D>R",
]


def learned(hide):
    for shape in SHAPES:
        for seed, states in enumerate([2, 2, 3]):
            truth = mbsplit.random_network(shape, states=states, strength="strong", hide=hide, seed=seed)
            yield truth, mbsplit.learn(mbsplit.simulate(truth, 5000, seed=seed), posterior=False, workers=1)


def test_most_hidden_causes_are_found_with_just_their_neighbours():
    found = [
        [*neighbours(result).values()] == [{*truth.graph.to_undirected()["H"]}] for truth, result in learned(["H"])
    ]
    assert sum(found) >= 12, found


def test_with_nothing_hidden_hardly_any_latent_is_invented():
    assert sum(len(result.latents) for _, result in learned([])) <= 1
