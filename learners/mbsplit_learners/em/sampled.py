"""EM by sampling, for unknowns too many to sum out together: missing cells, and large groups of latents.

The E-step completes each row several times, by `completion`. The M-step fits every family to all those completions,
each at a share of its row's weight.
"""

import math
from collections.abc import Mapping
from copy import copy
from typing import NamedTuple, TypeVar

import numpy as np

from mbsplit_learners.compiled.arrays import Flags, Positions
from mbsplit_learners.completion.rows import Completion, Node, complete_rows
from mbsplit_learners.data.rows import Rows, rows_of
from mbsplit_learners.em.parts import Fitter
from mbsplit_learners.local.bases import latent_basis, make_basis
from mbsplit_learners.local.fitted import Fitted, Scale
from mbsplit_learners.local.models import LocalModels
from mbsplit_learners.model import Model
from mbsplit_learners.problem import Problem, state_shares
from mbsplit_learners.stopping import check_stop

_MOST_COMPLETED_ROWS, _MOST_COMPLETED_CELLS = 50_000, 20_000_000  # with more, one completion is accurate enough

Models = TypeVar("Models", bound=LocalModels)


class Refit(NamedTuple):
    fitted: dict[int, Fitted]
    cost: float
    """Of the families, on the completions."""


class SampledEm:
    """Over the families of `children` in `model`. `rows` are the problem's, or the same with their missing cells."""

    def __init__(self, problem: Problem, rows: Rows, model: Model, children: list[int]) -> None:
        self.problem, self.model, self.children, self.weights = problem, model, children, rows.weights
        members = {*children} | {parent for child in children for parent in model.parents[child]}
        self.observed = sorted(members - model.latents.keys())
        self.variables = self.observed + sorted(members & model.latents.keys())
        self.places = {variable: place for place, variable in enumerate(self.variables)}
        self.known = np.full((len(members), len(rows.weights)), np.nan, np.float32)
        """[variable, row]: positions, and NaN for what is unknown."""
        self.sent = np.ones(self.known.shape, np.bool_)
        for place, variable in enumerate(self.observed):
            self.known[place], self.sent[place] = rows.located(variable), rows.sent(variable)
        latents = [model.latents[latent].states for latent in self.variables[len(self.observed) :]]
        self._states = np.array([*rows.arities[self.observed].tolist(), *latents])

    def within(self, chosen: Flags) -> "SampledEm":
        """For completing only some of the rows."""
        part = copy(self)
        part.known, part.sent, part.weights = self.known[:, chosen], self.sent[:, chosen], self.weights[chosen]
        return part

    def affordable(self, draws: int) -> int:
        return max(min(draws, _MOST_COMPLETED_ROWS // len(self.weights), _MOST_COMPLETED_CELLS // self.known.size), 1)

    def complete(
        self,
        fitted: Mapping[int, Fitted],
        rng: np.random.Generator,
        draws: int,
        beliefs: bool = False,
        beam: int = 64,
    ) -> Completion:
        """With `beliefs`, it holds the latents' marginals, by their places."""
        latents = range(len(self.observed), len(self.variables)) if beliefs else ()
        return complete_rows(self._nodes(fitted), self.known, self.sent, int(rng.integers(2**62)), beam, draws, latents)

    def local_models(self, draws: Positions, kind: type[Models], sent: Flags | None = None) -> Models:
        """On completions, as [draw, variable, row]. `sent` is [variable, row], and leaves out rows from its family."""
        problem, scales = self.problem, self._scales()
        cuts = {place: scale.cuts for place, scale in scales.items()}
        rows = rows_of(self._states, draws, self.sent if sent is None else sent, problem.rows, cuts)
        bases = [problem.bases[variable] for variable in self.observed]
        for place in scales:
            if sent is not None or np.isnan(self.known[place]).any():
                check_stop()
                bases[place] = make_basis(rows, place, scales[place], None)
        bases += [latent_basis(*self.model.latents[latent].sort) for latent in self.variables[len(bases) :]]
        return kind(rows, problem.score, state_shares(rows), bases, np.random.default_rng(0))

    def refit(self, draws: Positions, sent: Flags | None = None) -> Refit:
        """The arguments are as in `local_models`."""
        models, scales = self.local_models(draws, LocalModels, sent), self._scales()
        fitter, fitted, costs = Fitter(models, scales), {}, []
        for child in self.children:
            check_stop()
            family = tuple(self.places[member] for member in (*self.model.parents[child], child))
            form = models.form(family)
            assert form is not None
            fitted[child] = fitter.fit_columns(family, form)
            costs.append(form.cost)
        return Refit(fitted, math.fsum(costs))

    def length(self, refit: Refit, draws: Positions, completion: Completion) -> float:
        """The cost of the models, which is what they cost on `draws` beyond their likelihood, and of what is known.

        `completion` is under those models.
        """
        nodes = self._nodes(refit.fitted)
        on_draws = [self.summed(complete_rows(nodes, draw, self.sent, 0)) for draw in draws]
        return refit.cost + math.fsum(on_draws) / len(draws) - self.summed(completion)

    def summed(self, completion: Completion) -> float:
        """The log probability of all the rows."""
        return float((self.weights * completion.log_probabilities).sum(where=self.weights > 0))

    def _scales(self) -> dict[int, Scale]:
        scales = self.problem.scales
        return {place: scales[variable] for place, variable in enumerate(self.observed) if variable in scales}

    def _nodes(self, fitted: Mapping[int, Fitted]) -> list[Node]:
        scales, own, nodes = self._scales(), {*self.children}, []
        for place, variable in enumerate(self.variables):
            parents = tuple(self.places[parent] for parent in self.model.parents[variable]) if variable in own else ()
            nodes.append(
                Node(
                    parents, fitted[variable] if variable in own else None, int(self._states[place]), scales.get(place)
                )
            )
        return nodes
