"""Several fillings of the missing cells, so that an interval can allow for not knowing them.

This is multiple imputation by chained equations (van Buuren and Groothuis-Oudshoorn, 2011): each variable in turn is
drawn from a regression on all the others, the treatment and the outcome among them.
"""

from collections.abc import Iterator

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge

from mbsplit.effects.cases import Cases
from mbsplit.effects.question import Question
from mbsplit.methods.regressors import Floats, products, side_by_side

FILLINGS = 8

_FIRST_ROUNDS = 4
_ROUNDS_BETWEEN = 2
_MOST_TRAINING = 20_000


def fillings(cases: Cases, question: Question, seed: int) -> Iterator[Cases]:
    """Copies in which only the treatment and the outcome have missing cells. Just one, if no other has any."""
    asked = question.treatment.name, question.outcome.name
    gaps = {name: np.isnan(values) for name, values in cases.values.items() if np.isnan(values).any()}
    if not gaps.keys() - asked:
        yield cases
        return
    rng = np.random.default_rng([seed, 1])
    values = {name: each.copy() for name, each in cases.values.items()}
    for name, gap in gaps.items():
        values[name][gap] = _resampled(values[name][~gap], cases.weights[~gap], int(gap.sum()), rng)
    regressors = {name: cases.regressor(name) for name in values}
    terms = {name: regressors[name].straight(each) for name, each in values.items()}
    for filling in range(FILLINGS):
        for name in [*gaps] * (_ROUNDS_BETWEEN if filling else _FIRST_ROUNDS):
            blocks = [block for other, block in terms.items() if other != name]
            blocks += [] if name in asked else [products(terms[asked[0]], terms[asked[1]])]
            values[name][gaps[name]] = _drawn(cases, name, side_by_side(blocks, len(cases.weights)), rng)
            terms[name] = regressors[name].straight(values[name])
        yield cases.with_values({name: values[name].copy() for name in gaps.keys() - asked})


def _drawn(cases: Cases, name: str, terms: Floats, rng: np.random.Generator) -> Floats:
    """Values for the variable's missing cells. Random weights stand for the doubt about the regression itself."""
    values = cases.values[name]
    gap = np.isnan(values)
    known = rng.permutation(np.flatnonzero(~gap))[:_MOST_TRAINING]
    weights = cases.weights[known] * rng.gamma(cases.copies[known]) / cases.copies[known]
    if np.ptp(values[known]) == 0:
        return np.full(gap.sum(), values[known[0]])
    if cases.columns[name].numeric:
        line = Ridge().fit(terms[known], values[known], sample_weight=weights)
        errors = values[known] - line.predict(terms[known])
        return np.asarray(line.predict(terms[gap]) + _resampled(errors, weights, int(gap.sum()), rng))
    logit = LogisticRegression(tol=1e-3).fit(terms[known], values[known], sample_weight=weights)
    below = logit.predict_proba(terms[gap]).cumsum(axis=1)[:, :-1]
    return np.asarray(logit.classes_[(below < rng.random((len(below), 1))).sum(axis=1)])


def _resampled(values: Floats, weights: Floats, count: int, rng: np.random.Generator) -> Floats:
    return np.asarray(rng.choice(values, count, p=weights / weights.sum()))
