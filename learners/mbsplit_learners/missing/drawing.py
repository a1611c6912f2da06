"""Draws for the missing cells, from a network whose arcs and local models rest on the seen ones."""

from dataclasses import replace

import numpy as np

from mbsplit_learners.compiled.arrays import Flags, Positions
from mbsplit_learners.data.rows import Rows, rows_of
from mbsplit_learners.em.sampled import SampledEm
from mbsplit_learners.local.fitted import Fitted
from mbsplit_learners.missing.checking import ArcCheck
from mbsplit_learners.missing.evidence import SeenEvidence
from mbsplit_learners.missing.patterns import Pattern
from mbsplit_learners.model import Model
from mbsplit_learners.problem import Problem

_ENOUGH = 150  # cases to fit a family on, where it has that many
_BEAM = 8


class Filling:
    """A network, and one completion of the table that also has a column for each of its latents."""

    def __init__(self, problem: Problem, pattern: Pattern, model: Model, rng: np.random.Generator) -> None:
        self.pattern, self.rng = pattern, rng
        self.em = SampledEm(problem, pattern.rows, model, list(model.parents))
        filled = SampledEm(problem, problem.rows, model, list(model.parents))
        self.draw: Positions = filled.known
        for _, children in model.latent_groups():
            group = SampledEm(problem, problem.rows, model, children)
            drawn = group.complete(model.fitted, rng, 1, beam=_BEAM).draws[0]
            for latent in model.latents.keys() & {*children}:
                self.draw[filled.places[latent]] = drawn[group.places[latent]]
        self.evidence = SeenEvidence(pattern, self.em, self.draw, rng)

    def check(self) -> ArcCheck:
        return ArcCheck(self.evidence, self.em.model)

    def redrawn(self, parents: dict[int, tuple[int, ...]]) -> tuple[Problem, Model]:
        """The problem with new draws under these arcs, and the network, without its costs.

        A step of EM recovers only the seen share of a dependence, so each family is fitted to its fullest rows instead.
        """
        problem, rows, model = self.em.problem, self.pattern.rows, Model(parents, self.em.model.latents)
        em = SampledEm(problem, rows, model, list(parents))
        sent = np.array([self._fullest_rows(parents[child], child) for child in em.variables])
        return drawn_under(problem, rows, model, em.refit(self.draw[None], sent).fitted, self.rng)

    def with_arcs(self, parents: dict[int, tuple[int, ...]]) -> Model:
        """The network with other arcs among its columns, fitted to the draws as they are, and without its costs."""
        before, model = self.em.model, Model(parents, self.em.model.latents)
        if not (changed := [child for child in _holding(model) if parents[child] != before.parents[child]]):
            return replace(model, fitted=before.fitted)
        em = SampledEm(self.em.problem, self.pattern.rows, model, changed)
        draw = self.draw[[self.em.places[variable] for variable in em.variables]]
        return replace(model, fitted=before.fitted | em.refit(draw[None]).fitted)

    def _fullest_rows(self, parents: tuple[int, ...], child: int) -> Flags:
        """The complete ones, or if those are too few, also those with the fewest missing members."""
        pattern, chosen = self.pattern, self.evidence.rows_for(parents, child)
        if pattern.weight_of(chosen) >= _ENOUGH:
            return chosen
        own = pattern.complete([child]) & self.em.sent[self.em.places[child]]
        if not pattern.weight_of(own):  # such as a lagged copy, which is never sent but still has to be drawn
            return np.ones_like(own)
        gaps = (~pattern.seen[[parent for parent in parents if parent < len(pattern.seen)]]).sum(0)
        allowed = np.searchsorted(np.bincount(gaps, pattern.rows.weights * own).cumsum(), _ENOUGH)
        return np.asarray(own & (gaps <= allowed))


def drawn_under(
    problem: Problem, incomplete: Rows, model: Model, fitted: dict[int, Fitted], rng: np.random.Generator
) -> tuple[Problem, Model]:
    """The problem with each missing cell drawn from its posterior, and the network with what it keeps of `fitted`."""
    em, size = SampledEm(problem, incomplete, model, list(model.parents)), problem.observed
    draws = em.complete(fitted, rng, 1, beam=_BEAM).draws[:, :size]
    cuts = {variable: scale.cuts for variable, scale in problem.scales.items()}
    filled = rows_of(incomplete.arities, draws, em.sent[:size], incomplete, cuts)
    return problem.refilled(filled), replace(model, fitted={child: fitted[child] for child in _holding(model)})


def _holding(model: Model) -> list[int]:
    """The children of the families that hold a latent."""
    return [child for _, children in model.latent_groups() for child in children]
