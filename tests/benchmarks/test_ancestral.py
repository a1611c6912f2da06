import numpy as np

from benchmarks.ancestral import true_pag
from mbsplit_learners.ancestral.pag import pag_of
from tests.learners.ancestral.reference import random_model, true_mag


def test_the_quick_true_pag_is_that_of_the_definition():
    random = np.random.default_rng(0)
    for _ in range(60):
        model = random_model(random, 12, 3, 4)
        assert np.array_equal(true_pag(*model), pag_of(true_mag(*model)))
