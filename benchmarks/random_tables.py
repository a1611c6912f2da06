"""Small random tables that are awkward in as many ways as a user's can be, each with options and knowledge."""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import rankdata

from mbsplit import Latent
from mbsplit_learners.limits import MAX_PARENTS

Floats = NDArray[np.float64]

# How many columns and hidden causes, and the mean number of a column's observed parents.
_SHAPES = {
    "tiny": ((2, 4), (0, 2), 1.0),
    "sparse": ((4, 9), (0, 2), 1.2),
    "dense": ((5, 8), (0, 1), 5.0),
    "one wide family": ((14, 30), (0, 1), 0.0),
    "one hidden cause": ((4, 8), (1, 2), 0.2),
    "many hidden causes": ((9, 15), (3, 6), 0.1),
}
_SHAPE_SHARES = 0.3, 0.3, 0.1, 0.05, 0.19, 0.06
_DISCRETE = "two states", "few states", "many states", "rating", "long rating", "rare state"
_NUMERIC = "normal", "skewed", "rounded", "piled up", "piled at both ends", "outlier", "scaled", "flat stretch"


class Trial(NamedTuple):
    rows: pd.DataFrame
    known: dict[str, Any]
    """The fields of a `Knowledge`."""
    options: dict[str, Any]
    """Keywords of `learn`."""


def random_trial(seed: int) -> Trial:
    rng = np.random.default_rng(seed)
    rows, options = _random_rows(rng)
    names = list(rows)
    known = random_knowledge(rng, names) if len(names) > 2 and rng.random() < 0.3 else {}
    if not known and rng.random() < 0.1:
        known["required"] = [(parent, names[-1]) for parent in names[:-1][:MAX_PARENTS]]
    options |= _random_settings(rng, declared="latents" in known) | {"seed": seed}
    if rng.random() < 0.25:
        rows = rows.mask(rng.random(rows.shape) < rng.choice([0.02, 0.2, 0.7], len(names), p=[0.5, 0.4, 0.1]))
    if rng.random() < 0.2:
        chosen = rng.choice(["", *names[:2]], len(rows), p=rng.dirichlet([0.5] * 3))
        rows["Set"], options["interventions"] = np.where(rows[names[:2]].isna().any(axis=1), "", chosen), "Set"
    if rng.random() < 0.25:
        counts = rng.integers(4, size=len(rows)) * rng.choice([1, 1, 0.7, 0.01, max(20_000 // rows.size, 1)])
        option = rng.choice(["counts", "sampling_weights"]).item()
        rows["Weight"], options[option] = counts if option == "counts" else rng.lognormal(0, 2, len(rows)), "Weight"
    return Trial(rows, known, options)


def random_knowledge(rng: np.random.Generator, names: list[str]) -> dict[str, Any]:
    """Consistent with one random order, and so often at odds with the data."""
    order = rng.permutation(names).tolist()
    pairs = [tuple(pair) for pair in rng.permutation(list(combinations(order, 2))).tolist()]
    known: dict[str, Any] = {"forbidden": pairs[: len(pairs) // 4]}
    known["required"] = pairs[len(pairs) // 4 :][: rng.integers(3)]
    if rng.random() < 0.5:
        known["tiers"] = [order[: len(order) // 3], order[-(len(order) // 3) :]]
        inside = any({*arc} <= {*known["tiers"][1]} for arc in known["required"])
        known["closed_tiers"] = [] if inside or rng.random() < 0.5 else [1]
    if len(pairs) > 5:
        known["precedences"] = pairs[-2:]
        known["probabilities"] = {} if known.get("closed_tiers") else {pairs[-3]: 0.9}
    if rng.random() < 0.4:
        known["latents"] = [Latent("Declared", order[-3:], states=[None, 2, 3][rng.integers(3)])]
    return known


def _random_rows(rng: np.random.Generator) -> tuple[pd.DataFrame, dict[str, Any]]:
    """With the options that say which columns are numbers."""
    shape = rng.choice(list(_SHAPES), p=_SHAPE_SHARES).item()
    widths, hidden, parents = _SHAPES[shape]
    width, count = int(rng.integers(*widths)), int(rng.choice([3, 8, 25, 64, 150, 300, 513]))
    causes = rng.normal(size=(rng.integers(*hidden), count))
    for cause, states in zip(causes, rng.choice([0, 0, 2, 3, 12], len(causes)), strict=True):
        cause[:] = 2 * rng.normal(size=states)[rng.integers(states, size=count)] if states else cause
    sorts = [_DISCRETE, _NUMERIC, _DISCRETE + _NUMERIC, [rng.choice(_DISCRETE + _NUMERIC)]][rng.integers(4)]
    signals: list[Floats] = []
    columns, numeric = {}, []
    for index in range(width):
        chance = 1.0 if shape == "one wide family" and index == width - 1 else parents / max(index, 1)
        inputs = [signal for signal in signals if rng.random() < chance]
        inputs += [2 * causes[cause % len(causes)] for cause in (index, index + 1)[: len(causes)][: rng.integers(1, 3)]]
        bend = [np.positive, np.positive, np.tanh, np.square][rng.integers(4)]
        noise = rng.choice([1, 1, 0.3, 1e-4 if inputs else 1]) * rng.standard_t(rng.choice([2, 50]), count)
        signal = noise + sum(rng.choice([-1, 1]) * bend(each) for each in inputs)
        signals.append((signal - signal.mean()) / signal.std())
        sort = rng.choice(sorts)
        columns[f"v{index}"] = (_as_number if sort in _NUMERIC else _as_states)(rng, signals[-1], sort)
        numeric += [f"v{index}"] * (sort in _NUMERIC and rng.random() < 0.7)
    if rng.random() < 0.15:
        columns["copy"] = columns["v0"]
    return pd.DataFrame(columns), {"numeric": numeric}


def _as_states(rng: np.random.Generator, signal: Floats, sort: str) -> NDArray[Any]:
    if sort == "rare state":
        return np.where(signal >= np.sort(signal)[-2], "rare", "usual")
    least, most = {"two states": (2, 2), "many states": (20, 255), "long rating": (8, 16)}.get(sort, (3, 6))
    states = min(int(rng.integers(least, most + 1)), max(len(signal) // 2, 2))
    codes = (rankdata(signal, "ordinal") - 1).astype(int) * states // len(signal)
    return codes + 1 if "rating" in sort else np.char.add("k", rng.permutation(states)[codes].astype(str))


def _as_number(rng: np.random.Generator, signal: Floats, sort: str) -> Floats:
    low, high = np.quantile(signal, np.sort(rng.random(2)))
    values = {
        "normal": signal,
        "skewed": np.exp(signal * rng.choice([1, 5])),
        "rounded": np.round(signal * rng.choice([2, 5, 20])),
        "piled up": np.maximum(signal - low, 0),
        "piled at both ends": signal.clip(low, high),
        "outlier": np.where(np.arange(len(signal)) == 1, rng.choice([-1, 1]) * 10.0 ** rng.integers(1, 30), signal),
        "scaled": (signal + rng.choice([0, 1e9, 1e15])) * 10.0 ** rng.choice([-280, -30, -8, 12, 150, 280]),
        "flat stretch": np.where((low < signal) & (signal < high), low, signal),
    }
    return np.asarray(values[sort])


def _random_settings(rng: np.random.Generator, declared: bool) -> dict[str, Any]:
    rare: list[dict[str, Any]] = [
        {"latents": False},
        {"merge": "hard"},
        {"score": "camml"},
        {"bins": int(rng.choice([2, 5, 40]))},
        {"blankets": rng.choice(["nb", "mbp"]).item()},
        {"method": "sem"},
        {"start": rng.choice(["all", "causes", "random"]).item(), "states": int(rng.choice([2, 5, 32]))},
    ]
    settings = rare[rng.integers(len(rare) - 2 * declared)] if rng.random() < 0.3 else {}
    return settings | {"effort": 0.02, "posterior": bool(rng.random() < 0.3)}
