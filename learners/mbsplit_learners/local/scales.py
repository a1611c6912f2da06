"""Choosing the knots of a numeric column: close enough that any smooth function of it is straight between them."""

import math
from statistics import NormalDist

import numpy as np

from mbsplit_learners.compiled.arrays import Floats, Ints, summed_by
from mbsplit_learners.limits import MAX_KNOTS
from mbsplit_learners.local.fitted import Scale

_NORMAL = NormalDist()
_MOST_PIECES = 13  # between normal scores about 0.5 apart, a parabola then misses by under 0.1% of its variance
_ROWS_IN_A_TAIL = 12  # enough to give the outermost piece a slope
_MOST_PILES = 3
_PILE_SHARE, _PILE_EXCESS = 0.03, 4.0  # a pile holds this share of the rows, and this many times its neighbours' rate
_FINEST = 1e-6  # of the spread: positions are single-precision floats


def make_scale(values: Floats, weights: Floats | None, cuts: tuple[float, ...]) -> Scale:
    """For a column with at least two different values. `cuts` are the bins' own, as values."""
    seen = ~np.isnan(values) if weights is None else ~np.isnan(values) & (weights > 0)
    if weights is None:
        numbers, counts = np.unique(values[seen], return_counts=True)
        masses = counts.astype(np.float64)
    else:
        numbers, which = np.unique(values[seen], return_inverse=True)
        masses = summed_by(which, weights[seen])
    below = np.append(0, masses.cumsum() / masses.sum()).round(12).clip(0, 1)  # sums vary with row order
    low, high = numbers[np.searchsorted(below[1:], [0.05, 0.95])]
    largest = max(abs(numbers[0]), abs(numbers[-1]))
    accuracy = float(max(np.diff(numbers).min(), _FINEST * (high - low), 8 * np.spacing(largest)))

    piles = _piles(numbers, below, accuracy)
    edges = _edges(below, piles, min(masses.sum(), seen.sum()))
    starting = (edges[:, None] == [0, *piles]).any(1)  # the knot then lies just under its value, not just over the last
    knots = numbers[edges - ~starting] + np.where(starting, -accuracy, accuracy) / 2
    apart = np.concatenate([[True], (np.diff(np.maximum.accumulate(knots)) > accuracy / 2)[:-1], [True]])
    apart[1:-1] &= knots[1:-1] < knots[-1] - accuracy / 2
    edges, knots = edges[apart], knots[apart]
    assert len(knots) <= MAX_KNOTS

    tops = numbers[(np.searchsorted(numbers, cuts, "right") - 1).clip(0)] + accuracy / 2
    scores = _scores(numbers, below, edges, knots)
    closed = 0 in piles and edges[1] == 1, len(numbers) - 1 in piles and edges[-2] == len(numbers) - 1
    closed = (bool(closed[0]), bool(closed[1])) if len(knots) > 1 + sum(closed) else (False, False)
    return Scale(knots, accuracy, scores, np.interp(tops, knots, np.arange(len(knots))), closed)


def _piles(numbers: Floats, below: Floats, accuracy: float) -> list[int]:
    """The values that are tied far more often than rounding explains, such as the zeros of an income."""
    shares, piles = np.diff(below), []
    common = np.flatnonzero(shares >= _PILE_SHARE)
    for index in common[np.argsort(-shares[common], kind="stable")].tolist():
        first, last = np.searchsorted(below[1:], [below[index] - 0.05, below[index + 1] + 0.05]).clip(
            max=len(shares) - 1
        )
        around = below[last + 1] - below[first] - shares[index]
        if shares[index] * (numbers[last] - numbers[first]) > _PILE_EXCESS * around * accuracy:
            piles.append(index)
    return piles[:_MOST_PILES]


def _edges(below: Floats, piles: list[int], rows: float) -> Ints:
    """For each knot, how many of the different values lie below it. They are evenly spaced in normal score."""
    pieces = min(max(round(rows**0.3), 2), _MOST_PIECES)
    reach = -_NORMAL.inv_cdf(min(_ROWS_IN_A_TAIL / rows, 0.3)) if pieces > 2 else 0.0
    wanted = np.array([_NORMAL.cdf(score) for score in np.linspace(-reach, reach, pieces - 1)])
    after = np.searchsorted(below, wanted)
    nearest = np.where(below[after] - wanted < wanted - below[after - 1], after, after - 1)
    inner = np.unique(np.concatenate([nearest, piles, np.add(piles, 1)]).astype(np.int64))
    inner = inner[(below[inner] > 1e-9) & (below[inner] < 1 - 1e-9)]
    return np.concatenate([[0], inner[np.diff(below[inner], prepend=0) > 0], [len(below) - 1]])


def _scores(numbers: Floats, below: Floats, edges: Ints, knots: Floats) -> Floats:
    """An outer knot's score gives its piece the mean score of a normal distribution's tail."""
    if len(knots) == 2:
        return np.array([-math.sqrt(3), math.sqrt(3)])
    scores = np.array([0, *(_NORMAL.inv_cdf(share) for share in below[edges[1:-1]]), 0])
    for end, inner, piece in [(0, 1, slice(0, edges[1])), (-1, -2, slice(edges[-2], None))]:
        shares, side = below[1:][piece] - below[:-1][piece], 1 if end else -1
        across = (numbers[piece] - knots[inner]) / (knots[end] - knots[inner])
        tail_mean = side * _NORMAL.pdf(scores[inner]) / shares.sum()
        scores[end] = scores[inner] + (tail_mean - scores[inner]) / max((shares * across).sum() / shares.sum(), 0.05)
    return scores
