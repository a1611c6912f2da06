"""The effect after adjusting for measured variables, by doubly robust estimates.

Each is what a model of the outcome predicts, plus a weighted mean of that model's errors, with weights from a model of
the treatment. An error in either model is then mended by the other (Chernozhukov and others, "Double/debiased machine
learning for treatment and structural parameters", 2018).
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc

from mbsplit.effects.answers import Overlap
from mbsplit.effects.cases import Cases
from mbsplit.effects.estimates import Estimate, Figure
from mbsplit.effects.prediction import cross_fit
from mbsplit.effects.question import Question, amounts, is_quantity
from mbsplit.methods.regressors import Floats, least_squares

_RARE = 0.1
"""A case is unmatched if its chance of a value is below this fraction of that value's share of all cases."""
_BENT = 0.01
"""A curve takes the place of the straight line if the test for a bend has a p-value below this."""


def adjust(cases: Cases, question: Question, names: Sequence[str]) -> Estimate:
    """`names` have no missing cells."""
    return (_along_a_number if question.treatment.numeric else _between_states)(cases, question, names)


def _between_states(cases: Cases, question: Question, names: Sequence[str]) -> Estimate:
    """Augmented inverse probability weighting. A case with no outcome is in neither group."""
    treatment, count = question.treatment.name, cases.copies.sum()
    groups = [cases.usable & (cases.values[treatment] == value) for value in question.values]
    everyone = np.ones_like(cases.usable)
    first = cross_fit(cases, names, groups[0].astype(float), everyone)[0]
    second = (
        1 - first if (groups[0] | groups[1]).all() else cross_fit(cases, names, groups[1].astype(float), everyone)[0]
    )
    _, *expected = _outcome_model(cases, question, names)

    scores, sizes, unmatched, unseen = [], [], ~everyone, 0.0
    for group, chance, predicted in zip(groups, (first, second), expected, strict=True):
        share = cases.mean(group.astype(float))
        # The floor is that of Gruber, Phillips, Lee and van der Laan (2022), but never near the group's own share.
        weights = group / np.maximum(chance, min(5 / (np.sqrt(count) * np.log(count)), share * _RARE))
        weights /= cases.mean(weights)
        errors = np.where(group, cases.outcomes - predicted, 0)
        scores.append(predicted + weights * errors)
        sizes.append(float(1 / np.sum(cases.shares(weights) ** 2)))
        rare = chance < share * _RARE
        unmatched |= rare
        # Where a group has next to no cases, their errors go unseen. This is what the errors would be expected to add.
        noise = cases.mean(errors**2) / share
        unseen += noise * np.sum(cases.shares(rare) ** 2 * (1 / np.maximum(chance, 1 / count) - weights**2))

    difference = scores[1] - scores[0]
    contrast = Figure(cases.mean(difference), cases.variance(difference) + max(unseen, 0), min(sizes) - 1)
    counts = [int(cases.copies[group].sum()) for group in groups]
    overlap = Overlap((counts[0], counts[1]), (sizes[0], sizes[1]), cases.mean(unmatched.astype(float)))
    slope = _slope(cases.only_usable(), question, names)[0] if is_quantity(question.treatment) else None
    return Estimate(contrast, slope, (cases.mean(scores[0]), cases.mean(scores[1])), overlap)


def _along_a_number(cases: Cases, question: Question, names: Sequence[str]) -> Estimate:
    """The effect along a straight line, or along a spline if the rows show a bend."""
    cases = cases.only_usable()
    slope, doses, outcomes = _slope(cases, question, names)
    regressor, count = cases.regressor(question.treatment.name), cases.copies.sum()
    terms = regressor.curved(cases.values[question.treatment.name])
    scale = regressor.unit * regressor.spread
    bends = [term - cross_fit(cases, names, term, cases.usable)[0] for term in terms.T[1:]]
    free = np.column_stack([doses / scale, *bends])  # the part of each term that the other variables do not predict
    overlap = Overlap(unexplained=min(cases.mean(free[:, 0] ** 2), 1.0))

    leverage = free @ np.linalg.pinv((free.T * cases.weights) @ free / cases.weights.sum(), hermitian=True)
    coefficients = least_squares(free, outcomes, cases.weights)
    shares = cases.independent_shares(leverage.T[1:] * (outcomes - free @ coefficients))
    statistic = coefficients[1:] @ np.linalg.pinv(shares @ shares.T, hermitian=True) @ coefficients[1:]
    if not bends or chdtrc(len(bends), statistic) >= _BENT:
        return Estimate(slope.times(question.values[1] - question.values[0]), slope, None, overlap)

    fitted, before, after = _outcome_model(cases, question, names)
    weights = leverage @ np.diff(regressor.curved(np.array(question.values)), axis=0)[0]
    scores = after - before + weights * (cases.outcomes - fitted)
    return Estimate(Figure(cases.mean(scores), cases.variance(scores), count - len(terms.T)), slope, None, overlap)


def _slope(cases: Cases, question: Question, names: Sequence[str]) -> tuple[Figure, Floats, Floats]:
    """The slope between what `names` leave unexplained of the treatment and of the outcome, and those two."""
    doses = amounts(question.treatment, cases.values[question.treatment.name])
    doses, outcomes = (each - cross_fit(cases, names, each, cases.usable)[0] for each in (doses, cases.outcomes))
    spread = cases.mean(doses**2) or np.finfo(float).eps
    slope = cases.mean(doses * outcomes) / spread
    variance = cases.variance(doses * (outcomes - slope * doses) / spread)
    return Figure(slope, variance, cases.copies.sum() - 2), doses, outcomes


def _outcome_model(cases: Cases, question: Question, names: Sequence[str]) -> Floats:
    """[3, entry]: the expected outcome as things are, and with the treatment at each of the two values."""
    treatment = question.treatment.name
    filled = cases.with_values({treatment: np.nan_to_num(cases.values[treatment], nan=question.values[0])})
    settings = [{treatment: value} for value in question.values]
    return cross_fit(filled, [treatment, *names], cases.outcomes, cases.usable, settings)
