"""Cutting a numeric column into bins that are as near equal in weight as its ties allow."""

import math
from collections.abc import Sequence
from decimal import ROUND_CEILING, Context
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from mbsplit.model.table import MISSING
from mbsplit.reading.values import spell_in

_QUANTILES_A_BIN = 12


def default_bins(cases: float) -> int:
    """3 bins up to about 3,000 cases, and one more for each tenfold, up to 6."""
    return min(max(round(math.log10(cases)), 3), 6)


def choose_cuts(numbers: NDArray[np.float64], mass: NDArray[np.float64], bins: int) -> tuple[float, ...]:
    """Up to `bins` − 1 cuts of rising, distinct `numbers`, with the least sum of squared bin shares.

    Plain quantiles fall on one another where a value is heavily tied. Here either side of the value at each
    of a finer set of quantiles is a candidate, and dynamic programming chooses among them. So a heavy value
    gets a bin of its own and the others share the rest, while a tail too thin for any quantile stays whole.
    """
    below = np.concatenate([[0], np.cumsum(mass) / mass.sum()]).round(10)  # rounded: sums vary with row order
    quantiles = np.linspace(0, 1, min(bins * _QUANTILES_A_BIN, max(2 * bins, 120)) + 1)[1:-1].round(10)
    after = np.searchsorted(below, quantiles)
    edges = np.unique(np.concatenate([[0, len(numbers)], after - 1, after]))

    share = below[edges] - below[edges, None]  # [from, to]
    cost = np.where(share > 0, share**2, np.inf)
    best, starts = cost[0], []
    for _ in range(min(bins, len(edges) - 1) - 1):
        total = best[:, None] + cost
        starts.append(total.argmin(axis=0))
        best = total.min(axis=0)
    cuts, edge = set(), len(edges) - 1
    for start in reversed(starts):
        edge = start[edge]
        if edge:
            cuts.add(_roundest(float(numbers[edges[edge] - 1]), float(numbers[edges[edge]])))
    return tuple(sorted(cuts))


def _roundest(low: float, high: float) -> float:
    """The number of fewest digits with low <= number < high."""
    if low <= 0 < high:
        return 0.0
    if math.isinf(low):
        return math.nextafter(high, low)
    rounded = (float(Context(digits, ROUND_CEILING).create_decimal(repr(low))) for digits in range(1, 18))
    return next(number for number in rounded if number < high)


def bin_names(cuts: Sequence[float], unit: str = "") -> tuple[str, ...]:
    """Such as "<=30", "(30,50]" and ">50"."""
    points = [spell_in(unit, cut) for cut in cuts]
    if len(set(points)) < len(points):  # moments within a millisecond of each other
        return bin_names(cuts)
    return (f"<={points[0]}", *(f"({low},{high}]" for low, high in pairwise(points)), f">{points[-1]}")


def bin_codes(numbers: NDArray[np.float64], cuts: Sequence[float]) -> NDArray[np.uint8]:
    """Each number's bin, and MISSING for NaN."""
    codes = np.searchsorted(cuts, numbers).astype(np.uint8)
    codes[np.isnan(numbers)] = MISSING
    return codes
