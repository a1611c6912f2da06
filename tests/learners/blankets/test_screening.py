import math

import numpy as np
import pytest
from scipy.stats import chi2_contingency

from mbsplit_learners.blankets.screening import candidates_of, most_dependent
from tests.learners.reference import draw_data

PARENTS = [(), (0,), (1,), (1,), (2, 3), (), (4, 5), (6,), (), (0, 8)]
ARITIES = [2, 3, 4, 2, 5, 3, 2, 6, 2, 3]


def strengths(data, target):
    """Pearson's χ² with each other variable, in standard deviations above its mean."""
    found = {}
    for other in {*range(len(data.arities))} - {target}:
        table = data.table((target, other))
        freedom = math.prod(size - 1 for size in table.shape)
        statistic = chi2_contingency(table[np.ix_(table.any(1), table.any(0))], correction=False).statistic
        found[other] = (statistic - freedom) / math.sqrt(2 * freedom)
    return found


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("count", [1, 3, 12])
def test_others_are_ranked_by_chi_square(count, weighted):
    data = draw_data(PARENTS, ARITIES, 3000, seed=2)
    data.weights = np.random.default_rng(0).integers(0, 40, 3000).astype(float) if weighted else None
    for target, found in enumerate(most_dependent(data.rows(), range(2, 10), count).tolist(), 2):
        notable = {other: strength for other, strength in strengths(data, target).items() if strength > 2}
        assert found == (sorted(notable, key=notable.get, reverse=True) + [target] * count)[:count]


@pytest.mark.parametrize("unused", [0, 1], ids=["all states seen", "a state never seen"])
def test_fractional_weights_rank_nearly_as_chi_square_does(unused):
    """The 64 rows of a word are all given their mean weight."""
    data = draw_data(PARENTS, ARITIES, 3000, seed=2)
    data.arities, data.weights = data.arities + unused, np.random.default_rng(0).exponential(size=3000)
    for target, (found,) in enumerate(most_dependent(data.rows(), range(10), 1).tolist()):
        exact = strengths(data, target)
        assert exact.get(found, 2) > 0.9 * max(exact.values())


def test_a_spouse_is_a_candidate_through_the_child():
    data = draw_data([(), (), (0, 1), *[()] * 27], [3] * 30, 2000, seed=1, concentration=1)
    dependent = most_dependent(data.rows(), range(30), 16)
    assert 1 not in dependent[0]
    assert {1, 2} <= {*candidates_of(dependent, 0)} - {0}
