"""Exact and sampled EM where a latent, of classes or a trait, has children of every kind."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from mbsplit_learners.em.group import GroupFit, Patience
from mbsplit_learners.em.parts import Fitter
from mbsplit_learners.em.sampled import SampledEm
from mbsplit_learners.latents.seeds import AS_TRAIT, seeded
from mbsplit_learners.latents.workspace import Hidden
from mbsplit_learners.local.bases import TRAIT_GRID
from mbsplit_learners.local.design import PRICE
from mbsplit_learners.local.fitted import Kind
from mbsplit_learners.local.table import SCORES
from mbsplit_learners.model import LatentNode, Model
from tests.learners.families import Columns
from tests.learners.reference import CONDITIONS

ROWS = 1500
CAUSES = 0, 1, 2
"""A number, a flag and a category, which the children may have as parents beside the latent."""
CHILDREN = {
    "normal": lambda rng, h, x, flag, six: h + 0.5 * x + rng.normal(size=ROWS),
    "skewed": lambda rng, h, x, flag, six: np.exp(0.6 * (h + 0.5 * x + rng.normal(size=ROWS))),
    "shaped": lambda rng, h, x, flag, six: 0.5 * h + x + 2 * rng.exponential(size=ROWS),
    "censored": lambda rng, h, x, flag, six: np.maximum(h + 0.5 * x + rng.normal(size=ROWS), 0),
    "logit": lambda rng, h, x, flag, six: (rng.random(ROWS) < expit(1.5 * h + x)).astype(int),
    "ordinal": lambda rng, h, x, flag, six: np.searchsorted([-2, 0, 1, 3], 2 * h + flag + rng.logistic(size=ROWS)),
    "noisy-or": lambda rng, h, x, flag, six: 1 * (rng.exponential(size=ROWS) < 0.02 + 1.5 * (h > 0) + flag + six // 3),
    "tree": lambda rng, h, x, flag, six: np.where(six % 2, h + rng.normal(0, 0.5, ROWS) > 0, 2 + flag),
}
PARENTS = {"ordinal": (1,), "noisy-or": (1, 2), "tree": (1, 2)}
KINDS = {"logit": Kind.LOGIT, "ordinal": Kind.ORDINAL, "noisy-or": Kind.NOISY_OR, "tree": Kind.TREE}
CASES = [(name, 2) for name in CHILDREN] + [(name, AS_TRAIT) for name in CHILDREN if name not in ("noisy-or", "tree")]
every_case = pytest.mark.parametrize(("name", "states"), CASES, ids=lambda each: "trait" if each == 0 else str(each))


class Latent:
    """One behind three children of a kind. Their forms are chosen on its true values, and EM starts from a guess."""

    def __init__(self, name, states, condition="plain"):
        rng = np.random.default_rng(0)
        hidden = rng.normal(size=ROWS) if states == AS_TRAIT else rng.choice([-1.0, 1.0], ROWS)
        causes = rng.normal(size=ROWS), rng.integers(2, size=ROWS), rng.integers(6, size=ROWS)
        columns, children = [*causes, *(CHILDREN[name](rng, hidden, *causes) for _ in range(3))], [3, 4, 5]
        score = replace(SCORES["adaptive"], refund=0.0)
        self.data = data = Columns(columns, children * (name == "ordinal"), condition, 1, score)
        self.hidden, self.slot, space = hidden, 6, data.space
        self.belief = seeded(space, children, states)
        draft, column = space.skeleton(), np.zeros(len(space.weights))
        truth = np.abs(hidden[:, None] - TRAIT_GRID).argmin(1) if states == AS_TRAIT else hidden > 0
        column[data.row_of] = truth
        draft.hidden[self.slot] = Hidden(self.belief)
        space.give_column(draft, self.slot, column[self._first_equal_rows()])
        space.install(draft)
        families = [(self.slot,), *((*PARENTS.get(name, (0,)), self.slot, child) for child in children)]
        self.forms = {family: data.models.form(family, table=False) for family in families}
        node = LatentNode(self.belief.q.shape[1], self.belief.trait)
        parents = dict.fromkeys(CAUSES, ()) | {family[-1]: family[:-1] for family in families}
        self.sampled = SampledEm(data.problem, data.problem.rows, Model(parents, {self.slot: node}), [*children, 6])

    def _first_equal_rows(self):
        """A row of the user's may be cut into several pieces, of which `row_of` names one."""
        rows = self.data.problem.rows
        located = np.array([rows.located(each) for each in self.data.everyone] + [rows.sent(3), rows.sent(4)])
        pattern_of = np.unique(located, axis=1, return_inverse=True)[1].ravel()
        named = np.zeros(pattern_of.max() + 1, np.int64)
        named[pattern_of[self.data.row_of]] = self.data.row_of
        return named[pattern_of]

    def run(self, cycles):
        """The group, its length, and the part of that which is the price of the weights' accuracy."""
        fitter = Fitter(self.data.models, self.data.scales)
        parts = [fitter.part(family, form, (self.slot,)) for family, form in self.forms.items()]
        group = GroupFit(fitter, parts, {self.slot: self.belief})
        length = group.run(Patience(0, cycles, -math.inf))
        return group, length, sum(part.design.state.figures[PRICE] for part in parts if part.design)

    def completed(self, fitted, **settings):
        return self.sampled.complete(fitted, np.random.default_rng(0), **settings)

    def misfit(self, fitted):
        return -self.data.problem.rows.weights @ self.completed(fitted, draws=0).log_probabilities


@pytest.mark.parametrize("condition", CONDITIONS)
@every_case
def test_no_cycle_raises_the_bound(name, states, condition):
    """The price of the weights' accuracy is held fixed while EM runs, and is set from where it ends."""
    latent = Latent(name, states, condition)
    forms = list(latent.forms.values())[1:]
    if condition == "plain":
        found = {(form.kind, form.shaped, form.censored) for form in forms}
        assert (KINDS.get(name, Kind.REGRESSION), name == "shaped", name == "censored") in found
    _, lengths, prices = zip(*map(latent.run, (0, 1, 2, 3, 5, 9)), strict=True)
    assert np.diff(np.subtract(lengths, prices)).max() < 1e-6
    assert np.diff(lengths).max() < (3 if name == "noisy-or" else 0.5)  # whose price grows as its leak shrinks
    assert lengths[-1] < lengths[0] - 0.1


@pytest.mark.parametrize("condition", ["plain", "interventions"])
@every_case
def test_the_fitted_models_give_ems_beliefs_and_its_length_less_their_price(name, states, condition):
    latent = Latent(name, states, condition)
    group, length, _ = latent.run(15)
    belief, fitted, weights = group.beliefs()[0], group.fitted(), latent.data.problem.rows.weights
    marginals = latent.completed(fitted, draws=0, beliefs=True).marginals[latent.sampled.places[latent.slot]]
    assert np.average(np.abs(marginals - belief.q[belief.pattern_of]).sum(1), weights=weights) < 0.04
    scores = marginals[latent.data.row_of] @ np.arange(marginals.shape[1])
    assert abs(np.corrcoef(scores, latent.hidden)[0, 1]) > 0.3
    assert 5 < length - latent.misfit(fitted) < 60 * len(latent.forms)


@pytest.mark.parametrize(("name", "states"), [("normal", AS_TRAIT), ("ordinal", AS_TRAIT), ("logit", 2), ("tree", 2)])
def test_sampled_em_stays_where_exact_em_ended(name, states):
    latent = Latent(name, states)
    group, length, _ = latent.run(15)
    em, draws = latent.sampled, latent.completed(group.fitted(), draws=4).draws
    known = ~np.isnan(em.known)
    assert all((draw[known] == em.known[known]).all() and not np.isnan(draw).any() for draw in draws)
    refit = em.refit(draws)
    assert latent.misfit(refit.fitted) == pytest.approx(latent.misfit(group.fitted()), abs=8)
    assert em.length(refit, draws, latent.completed(refit.fitted, draws=0)) == pytest.approx(length, abs=12)
