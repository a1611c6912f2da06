"""Whatever the table and the graph, a question gets finite figures or a clear refusal."""

import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import mbsplit
from tests.effects.helpers import ask, graph


def awkward_column(rng, rows, cause):
    numbers = cause * rng.choice([0, 1, 1000]) + rng.normal(size=rows)
    kinds = [
        numbers,
        numbers * rng.choice([1e-12, 1e12]),
        np.where(rng.random(rows) < 0.9, 0, numbers),
        np.exp(np.clip(3 * numbers, -20, 20)),
        (numbers > 0).astype(int),
        (rng.random(rows) < 0.03).astype(int),
        np.clip(numbers.round(), -3, 3),
        rng.choice(list("abcd"), rows),
    ]
    return pd.Series(kinds[rng.integers(len(kinds))]).mask(rng.random(rows) < rng.choice([0, 0, 0, 0, 0, 0, 0.2, 0.9]))


def awkward_question(seed):
    rng = np.random.default_rng(seed)
    rows = rng.choice([12, 40, 150])
    cause = rng.normal(size=rows)
    frame = pd.DataFrame({name: awkward_column(rng, rows, cause) for name in "ABCTY"})
    order = sorted("HABCTY", key=lambda name: rng.random() + {"H": -1, "Y": 0.5}.get(name, 0))
    arcs = [f"{a}>{b}" for a, b in combinations(order, 2) if rng.random() < 0.45]
    extras = {
        "counts": rng.integers(0, 100, rows),
        "sampling_weights": rng.exponential(size=rows) ** 3,
        "interventions": rng.choice(["", "", "T", "A"], rows),
    }
    options = {name: name for name in extras if rng.random() < 0.15}
    return frame.assign(**{name: extras[name] for name in options}), graph(" ".join(order + arcs)), options


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(12))
def test_an_answer_is_finite_or_else_refused(seed):
    frame, model, options = awkward_question(seed)
    for answer in lambda: ask(frame, model, **options), lambda: mbsplit.check(model, frame, fit=False, **options):
        try:
            found = answer()
        except mbsplit.MbsplitError:
            continue
        json.dumps(found.to_dict(), allow_nan=False)
        assert found.summary()
        if hasattr(found, "estimate"):
            assert found.low <= found.estimate <= found.high
