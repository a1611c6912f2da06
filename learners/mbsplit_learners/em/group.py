"""A run of exact EM, put together from the parts of the families that hold a group of latents."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mbsplit_learners.compiled.arrays import Floats
from mbsplit_learners.compiled.lanes import padded
from mbsplit_learners.em.beliefs import Belief, find_reliability, regroup
from mbsplit_learners.em.exact import IMPOSSIBLE, ExactEm, find_patterns, number_cells, run_em
from mbsplit_learners.em.parts import Fitter, Part
from mbsplit_learners.local.bases import TRAIT_GRID
from mbsplit_learners.local.design import OUTPUTS
from mbsplit_learners.local.fitted import NOISE_NODES, Fitted
from mbsplit_learners.local.soft_tables import make_tables

_INFORMATION = 0.25  # a case's about a standardised weight, roughly, which puts weights and counts on one footing
_DESIGN_WORK, _LONGEST_RUN = 8.0, 1e9  # nanoseconds for a case of a design, and for a run, which cannot be stopped
_LEAST_RELIABILITY = 0.2  # below which the prior, and not the rows, would set the accuracy


class Patience(NamedTuple):
    """How long EM runs; see `run_em`. Smoothed steps come first, and let an empty cell fill again."""

    smoothed_steps: int
    cycles: int
    tolerance: float


class GroupFit:
    """`latents` are in the order in which the parts take them. EM starts from the product of their beliefs."""

    def __init__(self, fitter: Fitter, parts: Sequence[Part], latents: dict[int, Belief]) -> None:
        beliefs, rows = list(latents.values()), fitter.rows
        self._fitter, self._latents, self._beliefs = fitter, list(latents), beliefs
        self.parts = parts = sorted(parts, key=lambda part: (part.design is not None, part.cells is None))
        self._sliced = sliced = [part for part in parts if part.cells is not None]
        self._joint = joint = math.prod(belief.q.shape[1] for belief in beliefs)
        width, each_row = padded(joint), len(sliced) < len(parts)

        children = [part.family[-1] for part in parts if part.design is None]
        sizes = np.array([part.size for part in parts], np.int64)
        tables = make_tables(sizes[: len(children)], rows.first[children], rows.arities[children])
        self._starts = starts = sizes.cumsum() - sizes
        starts[len(children) :] += len(tables.log_weights) - tables.starts[-1]
        cell_logs = np.zeros(len(tables.log_weights) + sizes[len(children) :].sum() + 1)
        tables = tables._replace(log_weights=cell_logs[: len(tables.log_weights)])

        own = [np.zeros((0, joint), np.uint32), *(part.cells for part in sliced if part.cells is not None)]
        firsts = np.cumsum([len(cells) for cells in own])
        slice_of = np.array([part.slice_of for part in sliced], np.uint32).reshape(len(sliced), len(rows.weights))
        self._pattern_of, weights, slices = find_patterns(slice_of, rows.weights, firsts, width, each_row)
        cells = number_cells(np.concatenate(own), firsts, starts[: len(sliced)], width, len(cell_logs) - 1)

        designs, pulls, filled = [], [np.zeros(len(cell_logs))], len(cell_logs)
        for part, start in zip(parts, starts.tolist(), strict=True):
            if part.design is not None:
                designs.append([part.design.address, start, part.size, filled, part.started])
                count, noise = len(part.design.state.weights), NOISE_NODES * part.form.shaped
                pulls += [np.full(count, _INFORMATION * fitter.models.cases), np.zeros(noise)]
                part.started, filled = True, filled + count + noise
        masses, logs = fitter.shared() if each_row else (cell_logs, cell_logs)
        self._em = ExactEm(
            tables,
            cell_logs,
            weights,
            slices,
            cells,
            np.empty(len(cells)),
            np.zeros(len(cells)),
            np.where(np.arange(width) < joint, 0, IMPOSSIBLE),
            self._first_q(len(slices), width),
            np.ones((2, len(weights))),
            np.zeros((5, filled)),
            np.concatenate(pulls),
            np.array(designs, np.int64).reshape(-1, 5),
            fitter.perform,
            masses[: width * len(slices) * each_row],
            logs[: width * len(slices) * each_row],
            np.full(1, 20.0 * len(rows.weights) + 10.0 * slices.size),
        )

    def _first_q(self, patterns: int, width: int) -> Floats:
        first, *others = (
            regroup(each, self._fitter.rows.weights, self._pattern_of, patterns) for each in self._beliefs
        )
        for marginal in others:
            first = (first[:, :, None] * marginal[:, None]).reshape(patterns, -1)
        if width == self._joint:
            return first
        q = np.zeros((patterns, width))
        q[:, : self._joint] = first
        return q

    def run(self, patience: Patience, bar: float = math.inf) -> float:
        """The length of the parts. EM gives up once `bar` is out of reach."""
        fixed = math.fsum(part.form.fixed_cost for part in self.parts)
        step = (
            _DESIGN_WORK
            * self._joint
            * sum(part.size / self._joint or len(self._em.q) for part in self.parts if part.design)
        )
        patience = patience._replace(cycles=min(patience.cycles, max(int(_LONGEST_RUN / (3 * step + 1)), 1)))
        most = self._loadings().sum() * -math.log(_LEAST_RELIABILITY) / 2
        length = fixed + run_em(self._em, self._fitter.models.priors, *patience, bar - fixed + most / 2)
        length -= self._overcharge() if length < math.inf else 0.0
        self._fitter.models.spend(self._em.work[0])
        for part in self.parts:
            part.started = length < math.inf
        return length

    def _loadings(self) -> Floats:
        """For each latent, how many parameters say what it does. A table counts for only as many as its main effect."""
        counts = np.zeros(len(self._latents))
        for part in self.parts:
            outputs = 1 if part.design is None else part.design.state.sizes[OUTPUTS]
            for place, parent in enumerate(part.family[:-1]):
                if parent in self._latents:
                    terms, index = part.form.terms, self._latents.index(parent)
                    counts[index] += outputs * (
                        terms[place][1] if terms else min(self._beliefs[index].q.shape[1] - 1, 2)
                    )
        return counts

    def _overcharge(self) -> float:
        """The bound prices parameters as if the latents had been seen. The rows fix them less well than that, by at
        least each latent's reliability, and so they need be stated less accurately.
        """
        weights, credit = self._em.weights[: len(self._em.q)], 0.0
        for belief, count in zip(self.beliefs()[1], self._loadings(), strict=True):
            reliability = find_reliability(belief.q, weights, TRAIT_GRID if belief.trait else TRAIT_GRID[:0])
            credit -= count * math.log(max(reliability, _LEAST_RELIABILITY)) / 2
        return credit * self._fitter.models.score.refund

    def beliefs(self) -> tuple[Belief, list[Belief]]:
        """Over the joint states, and over each latent's own."""
        joint = np.ascontiguousarray(self._em.q[:, : self._joint])
        states, marginals = [belief.q.shape[1] for belief in self._beliefs], []
        for axis, belief in enumerate(self._beliefs):
            shape = len(joint), math.prod(states[:axis]), states[axis], -1
            q = joint if len(states) == 1 else np.einsum("pbsa->ps", joint.reshape(shape))
            marginals.append(Belief(self._pattern_of, q, belief.trait))
        return Belief(self._pattern_of, joint), marginals

    def fitted(self) -> dict[int, Fitted]:
        """By child."""
        counts = (self._em.states[0, start:][: part.size] for part, start in zip(self.parts, self._starts, strict=True))
        return {part.family[-1]: self._fitter.fitted(part, each) for part, each in zip(self.parts, counts, strict=True)}

    def family_logs(self) -> tuple[Floats, dict[int, Floats]]:
        """Each pattern's weight; and by child, its family's log probability in each [joint state, pattern]."""
        em, states = self._em, np.arange(self._joint)[:, None]
        logs = {
            part.family[-1]: em.factors[each + states] for part, each in zip(self._sliced, em.slices.T, strict=True)
        }
        logs |= {part.family[-1]: self._fitter.row_logs(part) for part in self.parts if part.cells is None}
        return em.weights[: len(em.q)], logs
