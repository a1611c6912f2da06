"""Predicting each case from models that never saw it, which is called cross-fitting.

Four models compete: a constant, a plain regression, one with curves and products, and boosted trees. The prediction is
the blend of them that does best on the cases left out (van der Laan, Polley and Hubbard's "super learner").
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.optimize import nnls
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge

from mbsplit.effects.cases import Cases, Mask
from mbsplit.methods.regressors import Floats, Regressor, pairwise_products, side_by_side

FOLDS = 5

_MOST_TRAINING = 40_000
_CHUNK = 20_000
_LEAST_IN_A_LEAF = 20

Terms = Callable[[Sequence[Regressor], Floats], Floats]
"""From the values, [variable, entry], to what a model takes, [entry, term]."""


def cross_fit(
    cases: Cases, names: Sequence[str], target: Floats, known: Mask, settings: Sequence[Mapping[str, float]] = ()
) -> Floats:
    """[1 + setting, entry]: the target's expectation given `names`, as they are and then under each setting.

    The models learn from the `known` entries. A target of zeros and ones is predicted as a probability.
    """
    regressors = [cases.regressor(name) for name in names]
    values = np.array([cases.values[name] for name in names]).reshape(len(names), len(target))
    views = [values, *(_with(setting, names, values) for setting in settings)]
    binary = bool(np.isin(target[known], (0, 1)).all())
    unit = 1.0 if binary else float(np.ptp(target[known])) or 1.0
    target, folds = target / unit, cases.parts % FOLDS

    candidates = _candidates(binary, regressors, cases.copies[known])
    predictions = np.empty((len(candidates), len(views), len(target)))
    for fold in range(FOLDS):
        training = np.flatnonzero(known & (folds != fold))
        training = training if len(training) else np.flatnonzero(known)
        training = training[np.argsort(cases.parts[training], kind="stable")[:_MOST_TRAINING]]
        left_out = np.flatnonzero(folds == fold)
        for prediction, (terms, model) in zip(predictions, candidates, strict=True):
            seen = terms(regressors, values[:, training])
            if np.ptp(target[training]) == 0 or not seen.size:
                model = DummyRegressor()
            model.fit(seen, target[training], sample_weight=cases.weights[training])
            for start in range(0, len(left_out), _CHUNK):
                chunk = left_out[start : start + _CHUNK]
                asked = terms(regressors, np.hstack([view[:, chunk] for view in views]))
                prediction[:, chunk] = _expectation(model, asked).reshape(len(views), -1)
    return unit * np.tensordot(_blend(predictions[:, 0, known], target[known], cases.weights[known]), predictions, 1)


def _with(setting: Mapping[str, float], names: Sequence[str], values: Floats) -> Floats:
    changed = values.copy()
    for name, value in setting.items():
        changed[names.index(name)] = value
    return changed


def _candidates(binary: bool, regressors: Sequence[Regressor], copies: Floats) -> list[tuple[Terms, Any]]:
    candidates: list[tuple[Terms, Any]] = [(_raw, DummyRegressor())]
    if regressors:
        for terms, penalty in (_plain, 0.1), (_rich, 1.0):
            logit = LogisticRegression(C=1 / penalty, solver="newton-cholesky")
            candidates.append((terms, logit if binary else Ridge(penalty)))
    if len(regressors) > 1 or any(each.column.numeric for each in regressors):
        trees = (HistGradientBoostingClassifier if binary else HistGradientBoostingRegressor)(
            learning_rate=0.2,
            max_iter=int(np.clip(np.sqrt(copies.sum()) / 2, 15, 150)),
            max_leaf_nodes=8,
            min_samples_leaf=int(np.ceil(_LEAST_IN_A_LEAF / copies.mean())),
            l2_regularization=1.0,
            max_bins=63,
            early_stopping=False,
            random_state=0,
        )
        candidates.append((_plain, trees))
    return candidates


def _raw(regressors: Sequence[Regressor], values: Floats) -> Floats:
    return values.T


def _plain(regressors: Sequence[Regressor], values: Floats) -> Floats:
    return side_by_side([each.straight(row) for each, row in zip(regressors, values, strict=True)], values.shape[1])


def _rich(regressors: Sequence[Regressor], values: Floats) -> Floats:
    pairs = list(zip(regressors, values, strict=True))
    products = pairwise_products([each.straight(row) for each, row in pairs])
    return side_by_side([*(each.curved(row) for each, row in pairs), *products], values.shape[1])


def _expectation(model: Any, terms: Floats) -> Floats:
    return np.asarray(model.predict_proba(terms)[:, 1] if hasattr(model, "predict_proba") else model.predict(terms))


def _blend(predictions: Floats, target: Floats, weights: Floats) -> Floats:
    """Shares, none negative and summing to 1, with the least squared error."""
    errors = (predictions - target) * np.sqrt(weights / weights.sum())
    errors /= np.linalg.norm(errors[0]) or 1.0
    # The least of |errors · s|² + (Σs − 1)² lies on the same ray as the least of the first term given Σs = 1.
    shares = nnls(np.vstack([errors.T, np.ones(len(errors))]), np.append(np.zeros(len(target)), 1.0))[0]
    return np.asarray(shares / shares.sum())
