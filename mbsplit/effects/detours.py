"""The effect when a latent confounds: by a front door, by an instrument, or by indicators of the latent.

Each is a pair of linear regressions, and so a function of the sums of products of their terms. The variance comes from
a jackknife, which leaves each part of the cases out of those sums in turn.
"""

from collections.abc import Callable, Sequence

import numpy as np

from mbsplit.effects.cases import PARTS, Cases
from mbsplit.effects.estimates import Estimate, Figure
from mbsplit.effects.question import Question, amounts, is_quantity
from mbsplit.methods.regressors import Floats, least_squares, products, residuals, side_by_side, whitened

LEAST_STRENGTH = 10
"""Below this F statistic an instrument is too weak for its interval to be trusted (Staiger and Stock, 1997)."""
LEAST_LEARNED_STRENGTH = 100
"""In a learned network, a weaker one may well be a weak confounder whose arc to the outcome was dropped."""

_MOST_MODIFIERS = 8
"""Each step through a front door may vary in size with this many terms of the adjusted variables."""


class Sums:
    """The weighted means of the products of each two terms, with the terms in named blocks."""

    def __init__(self, matrix: Floats, places: dict[str, range]) -> None:
        self.matrix, self.places = matrix / matrix[0, 0], places

    def between(self, rows: str, columns: str) -> Floats:
        first, second = ([at for block in blocks.split() for at in self.places[block]] for blocks in (rows, columns))
        return self.matrix[np.ix_(first, second)]

    def mean(self, block: str) -> Floats:
        return np.asarray(self.between("one", block)[0])

    def regression(self, target: str, terms: str, instruments: str | None = None) -> dict[str, Floats]:
        """Each block's coefficients, [term, target], by two-stage least squares, or by plain least squares."""
        instruments = f"one {instruments or terms}"
        terms = f"one {terms}"
        first_stage = _inverse(self.between(instruments, instruments)) @ self.between(instruments, terms)
        fitted = first_stage.T @ self.between(instruments, terms)
        coefficients = _inverse(fitted) @ first_stage.T @ self.between(instruments, target)
        ends = np.cumsum([len(self.places[block]) for block in terms.split()])
        return dict(zip(terms.split(), np.split(coefficients, ends[:-1]), strict=True))


def by_front_door(cases: Cases, question: Question, names: Sequence[str], mediators: Sequence[str]) -> Estimate:
    """The treatment's effect on the mediators, times theirs on the outcome with the treatment adjusted for."""
    doses, middle = _doses(cases, question), _terms(cases, mediators, curved=False)
    modifiers = _terms(cases, names, curved=False)[:, :_MOST_MODIFIERS]
    varied = products(doses, modifiers)
    context = np.hstack([doses, modifiers, varied])

    def effect(sums: Sums) -> Floats:
        first = sums.regression("middle", "doses varied others")
        second = sums.regression("outcome", "middle both context others")
        on_middle = _at_the_mean(first["doses"], first["varied"], sums.mean("modifiers"))
        return on_middle @ _at_the_mean(second["middle"], second["both"], sums.mean("context"))

    blocks = {"doses": doses, "others": _terms(cases, names), "middle": middle, "modifiers": modifiers}
    blocks |= {"varied": varied, "context": context, "both": products(middle, context)}
    return _jackknife(cases, question, blocks, effect)


def by_instrument(
    cases: Cases, question: Question, names: Sequence[str], instruments: Sequence[str], learned: bool
) -> Estimate | None:
    """Two-stage least squares. None if the instruments move the treatment too little."""
    doses, others, levers = _doses(cases, question), _terms(cases, names), _terms(cases, instruments, curved=False)
    least = LEAST_LEARNED_STRENGTH if learned else LEAST_STRENGTH
    if _shared_directions(cases, doses, levers, others, least)[0].shape[1] < doses.shape[1]:
        return None

    def effect(sums: Sums) -> Floats:
        return sums.regression("outcome", "doses others", "levers others")["doses"]

    return _jackknife(cases, question, {"doses": doses, "others": others, "levers": levers}, effect)


def by_indicators(
    cases: Cases, question: Question, names: Sequence[str], sides: Sequence[Sequence[str]], dimensions: range
) -> Estimate | None:
    """Adjust for some indicators of the latents, with the others as instruments to undo their noise.

    This is proximal two-stage least squares (Tchetgen Tchetgen and others, 2020). The latents take up one of the given
    numbers of `dimensions`. None if the two sides share fewer.
    """
    doses, others = _doses(cases, question), _terms(cases, names)
    near, far = (_terms(cases, side, curved=dimensions[-1] > dimensions[0]) for side in sides)
    near, far = (each[:, : dimensions[-1]] for each in _shared_directions(cases, near, far, np.hstack([doses, others])))
    if near.shape[1] < dimensions[0]:
        return None

    def effect(sums: Sums) -> Floats:
        found = sums.regression("outcome", "doses both near others", "doses both_far far others")
        return _at_the_mean(found["doses"], found["both"], sums.mean("near"))

    blocks = {"doses": doses, "others": others, "near": near, "far": far}
    return _jackknife(
        cases, question, blocks | {"both": products(doses, near), "both_far": products(doses, far)}, effect
    )


def _at_the_mean(own: Floats, of_products: Floats, mean: Floats) -> Floats:
    """The average effect of some terms that also enter in products with others, whose `mean` is given."""
    return np.asarray(own + mean @ of_products.reshape(len(own), len(mean), own.shape[1]))


def _shared_directions(
    cases: Cases, first: Floats, second: Floats, others: Floats, least: float = LEAST_STRENGTH
) -> tuple[Floats, Floats]:
    """The pairs of blends of each side's terms that go strongly together given the others, the strongest first."""
    weights = cases.weights
    left, right = (whitened(residuals(others, side, weights), weights) for side in (first, second))
    turn_left, correlations, turn_right = np.linalg.svd((left.T * weights) @ right / weights.sum(), full_matrices=False)
    count = 1 / np.sum(cases.shares(np.ones(len(weights))) ** 2) - others.shape[1]
    strong = count * correlations**2 > least * right.shape[1] * (1 - correlations**2)
    blends = left @ turn_left[:, strong], right @ turn_right.T[:, strong]
    # The same blends of the terms as they are, since a product with the treatment needs what the others explain too.
    first, second = (
        side @ least_squares(residuals(others, side, weights), blend, weights)
        for side, blend in zip((first, second), blends, strict=True)
    )
    return first, second


def _terms(cases: Cases, names: Sequence[str], curved: bool = True) -> Floats:
    pairs = [(cases.regressor(name), cases.values[name]) for name in names]
    return side_by_side([each.curved(row) if curved else each.straight(row) for each, row in pairs], len(cases.weights))


def _doses(cases: Cases, question: Question, values: Floats | None = None) -> Floats:
    """The treatment's terms, for the cases or for the given values: one for a quantity, or else one a state."""
    column = question.treatment
    seen = cases.values[column.name]
    values = seen if values is None else values
    if not is_quantity(column):
        return cases.regressor(column.name).curved(values)
    seen = amounts(column, seen)
    return ((amounts(column, values) - cases.mean(seen)) / seen.std())[:, None]


def _jackknife(
    cases: Cases, question: Question, blocks: dict[str, Floats], effect: Callable[[Sums], Floats]
) -> Estimate:
    """`effect` gives the change in the outcome for each of the treatment's terms."""
    blocks = {"one": np.ones((len(cases.weights), 1)), "outcome": cases.outcomes[:, None], **blocks}
    ends = np.cumsum([block.shape[1] for block in blocks.values()])
    places = {name: range(end - block.shape[1], end) for (name, block), end in zip(blocks.items(), ends, strict=True)}
    terms = np.hstack(list(blocks.values())) * np.sqrt(cases.weights)[:, None]
    parts = [part.T @ part for part in (terms[cases.parts == part] for part in range(PARTS)) if len(part)]
    whole, values = np.sum(parts, axis=0), np.array(question.values)
    step = np.diff(_doses(cases, question, values), axis=0)[0]
    value, *without = (float(step @ effect(Sums(whole - part, places))[:, 0]) for part in [0, *parts])
    contrast = Figure(value, (len(parts) - 1) * float(np.var(without)), len(parts) - 1)
    if not is_quantity(question.treatment):
        return Estimate(contrast)
    return Estimate(contrast, contrast.times(1 / float(np.diff(amounts(question.treatment, values))[0])))


def _inverse(matrix: Floats) -> Floats:
    return np.asarray(np.linalg.pinv(matrix, 1e-11, hermitian=True))
