"""What lies under a pile.

A column that is cut off, as a measurement is at its limit of detection, hides part of the quantity that its children
respond to. They would then seem to depend on its causes directly. So for the search each cell of a pile is given a
place within the pile's piece, drawn from a Gaussian copula of the other columns (Hoff, 2007). A child that takes the
column by its score then sees the whole quantity, and one that takes it by its value still sees only the pile.
"""

from collections.abc import Mapping

import numpy as np
from scipy.special import ndtr, ndtri

from mbsplit_learners.data.rows import Rows
from mbsplit_learners.local.fitted import Scale

_SWEEPS = 6  # of Gibbs sampling; most of each column is seen, so a few reach equilibrium
_ROWS_PER_COLUMN = 20  # with fewer, a regression on all the other columns is mostly noise


def with_piles_spread(rows: Rows, scales: Mapping[int, Scale], rng: np.random.Generator) -> Rows:
    numbers = sorted(scales)
    if len(numbers) * _ROWS_PER_COLUMN > np.count_nonzero(rows.weights):
        return rows
    scores = np.array(
        [np.interp(rows.located(each), np.arange(len(scales[each].knots)), scales[each].scores) for each in numbers]
    )
    scores = np.concatenate([scores, np.ones((1, scores.shape[1]))])
    positions, products = (
        rows.positions.copy(),
        np.einsum("ar,br->ab", scores * rows.weights, scores) / rows.weights.sum(),
    )
    for _ in range(_SWEEPS):
        for index, variable in enumerate(numbers):
            scale, column = scales[variable], positions[rows.numbers[variable]]
            if not any(scale.closed):
                continue
            precision = np.linalg.inv(products + np.eye(len(products)) * 1e-4)[index].round(6)
            means, spread = (
                scores[index] - np.einsum("a,ar->r", precision, scores) / precision[index],
                precision[index] ** -0.5,
            )
            for closed, side, node in zip(scale.closed, (1, -1), (1, len(scale.knots) - 2), strict=True):
                pile, edge = np.flatnonzero(closed & (side * (column - node) < 0)), scale.scores[node]
                chances = ndtr(side * (edge - means[pile]) / spread) * rng.random(len(pile))
                depths = (side * (edge - means[pile]) - spread * ndtri(chances.clip(1e-12))).clip(1e-3, 6)
                scores[index, pile] = edge - side * depths
                column[pile] = node - side * depths / abs(edge - scale.scores[node - side])
            products[index] = products[:, index] = (
                np.einsum("ar,r->a", scores, scores[index] * rows.weights) / rows.weights.sum()
            )
    return rows._replace(positions=positions)
