import numpy as np
import pytest

from mbsplit.comparison.divergence import divergences, unseen_states
from mbsplit.model.network import Network
from tests.mixed_models import chain, number, survey


def test_dropping_an_arc_between_numbers_costs_their_mutual_information():
    true = chain()
    learned = Network([true["x"], true["y"], number("z", 0, 25, accuracy=0.1)])
    found = divergences(true, learned, [*"xyz"], {}, 5000, 0)
    for estimate in (found.kl, found.observed_kl, found.ckl):
        assert estimate.value == pytest.approx(-np.log(1 - 0.8**2) / 2, abs=4 * estimate.error)
    assert not unseen_states(true, Network([number("x", 40, 5)]), ["x"])


def test_a_model_of_every_kind_is_no_distance_from_itself():
    network = survey().network
    found = divergences(network, network, [name for name in network.variables if name != "H1"], {"H1": "H1"}, 300, 0)
    assert found.observed_kl.value == 0
    assert (found.kl.value, found.ckl.value) == pytest.approx((0, 0), abs=1e-6)


def test_a_density_is_not_compared_with_bins():
    assert divergences(chain(), chain().as_tables(), [*"xyz"], {}, 100, 0) is None
