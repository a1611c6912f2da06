"""From sampled models to ranked classes: Markov-equivalent ones (SECs), then those that MML cannot part (MMLECs)."""

import math
from dataclasses import dataclass

import numpy as np

from mbsplit_learners.compiled.arrays import Floats, summed_by
from mbsplit_learners.em.parts import Fitter
from mbsplit_learners.posterior.sampler import Samples
from mbsplit_learners.priors import Arc
from mbsplit_learners.structure.tom import Lists

MAX_CLASSES = 30
KEPT_POSTERIOR = 0.999
_ROWS_FOR_DIVERGENCE = 2048


@dataclass(frozen=True)
class RankedClass:
    probability: float
    arcs: tuple[Arc, ...]


def rank_classes(
    fitter: Fitter, candidates: Lists, samples: Samples, weights: Floats, region: list[int]
) -> list[RankedClass]:
    """The classes of the arcs into `region`, most probable first, each shown by its shortest sampled member."""
    _, class_of = np.unique(samples.signatures[:, region].sum(1), return_inverse=True)
    posteriors, costs = summed_by(class_of, weights), samples.clean_costs[:, region].sum(1)
    ranked = np.argsort(-posteriors, kind="stable")[:MAX_CLASSES]
    ranked = ranked[: np.searchsorted(posteriors[ranked].cumsum(), KEPT_POSTERIOR) + 1]
    by_cost = np.argsort(costs, kind="stable")
    shortest = by_cost[np.unique(class_of[by_cost], return_index=True)[1]][ranked]
    owners = np.repeat(np.arange(len(candidates.starts) - 1), np.diff(candidates.starts))
    inside = np.isin(owners, region)
    members = [
        tuple(zip(candidates.items[chosen].tolist(), owners[chosen].tolist(), strict=True))
        for chosen in samples.clean_arcs[shortest] & inside
    ]
    log_priors = np.log(posteriors[ranked]) + costs[shortest]
    merged = merge_classes(
        posteriors[ranked],
        np.exp(np.maximum(log_priors - log_priors.max(), -50)),
        [len(arcs) for arcs in members],
        _divergences(fitter, members, region),
    )
    return [RankedClass(probability, members[index]) for index, probability in merged]


def merge_classes(posteriors: Floats, priors: Floats, sizes: list[int], divergences: Floats) -> list[tuple[int, float]]:
    """The classes left, with their posteriors, best first. `divergences` are KL times the number of rows.

    A class absorbs one with at least as many arcs when that saves more in stating the class than it costs in
    stating the data.
    """
    posteriors, priors = posteriors.copy(), priors / priors.sum()
    allowed = np.less_equal.outer(sizes, sizes) & ~np.tril(np.equal.outer(sizes, sizes))
    while True:
        both = np.add.outer(priors, priors)
        alone = priors * np.log(priors)
        gains = np.where(allowed, both * np.log(both) - np.add.outer(alone, alone) - priors * divergences, -math.inf)
        kept, gone = np.unravel_index(gains.argmax(), gains.shape)
        if not gains[kept, gone] > 0:
            break
        posteriors[kept], posteriors[gone] = posteriors[kept] + posteriors[gone], 0
        priors[kept] += priors[gone]
        allowed[gone] = allowed[:, gone] = False
    order = np.argsort(-posteriors, kind="stable").tolist()
    return [(index, float(posteriors[index])) for index in order if posteriors[index] > 0]


def _divergences(fitter: Fitter, members: list[tuple[Arc, ...]], region: list[int]) -> Floats:
    """For close distributions, KL is half the variance of the log of their ratio."""
    rows = fitter.rows
    cumulative = rows.weights.cumsum()
    picked = np.searchsorted(
        cumulative, (np.arange(_ROWS_FOR_DIVERGENCE) + 0.5) / _ROWS_FOR_DIVERGENCE * cumulative[-1]
    )
    logs = np.zeros((len(members), len(picked)))
    holders: dict[tuple[int, ...], list[int]] = {}
    for index, arcs in enumerate(members):
        for child in region:
            holders.setdefault((*(parent for parent, head in arcs if head == child), child), []).append(index)
    for family, indices in holders.items():
        if len(indices) < len(members):
            logs[indices] += fitter.column_logs(family, picked)
    logs -= logs.mean(1, keepdims=True)
    products = np.einsum("ir,jr->ij", logs, logs) / len(picked)
    return np.asarray(cumulative[-1] * (np.add.outer(products.diagonal(), products.diagonal()) / 2 - products))
