"""Made-up repeated measures and time series."""

from itertools import pairwise

import numpy as np
import pandas as pd


def panel(seed=0, subjects=40, visits=10, varying=2):
    """Nothing affects anything, but each subject has a level of its own in each column that varies."""
    rng = np.random.default_rng(seed)
    columns = {
        "nr": np.repeat(7 * np.arange(subjects) + 3, visits),
        "visit": np.tile(np.arange(visits), subjects),
        "sex": np.repeat(rng.choice(["f", "m"], subjects), visits),
        "town": np.repeat(rng.choice(["a", "b", "c"], subjects), visits),
    }
    for number in range(varying):
        columns[f"v{number}"] = (1.5 * rng.normal(size=(subjects, 1)) + rng.normal(size=(subjects, visits))).ravel()
    return pd.DataFrame(columns)


def chain(seed=0, steps=1000):
    """x follows its last value; y follows its own, and x's; z follows y within the step."""
    values = np.random.default_rng(seed).normal(size=(steps, 3))
    for before, now in pairwise(values):
        now[0] += 0.7 * before[0]
        now[1] += 0.5 * before[1] + 0.8 * before[0]
        now[2] += 0.9 * now[1]
    return pd.DataFrame(values, columns=["x", "y", "z"])


CHAIN_ARCS = {("x[t-1]", "x"), ("y[t-1]", "y"), ("x[t-1]", "y"), ("y", "z")}
