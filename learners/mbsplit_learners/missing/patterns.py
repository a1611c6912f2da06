"""Which cells are seen, and what decides that."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mbsplit_learners.compiled.arrays import Flags, Floats, Ints
from mbsplit_learners.data.rows import Rows
from mbsplit_learners.limits import MISSING
from mbsplit_learners.priors import Arc
from mbsplit_learners.stopping import check_stop

FEW_CASES = 10
"""Fewer cases than this cannot show even a strong dependence."""
_MOST_SCREENED = 20_000  # rows
_MOST_INDICATORS = 6  # of a category, for screening
_BATCH = 64  # variables between two looks for a stop
_CANDIDATES = 8
_NOTABLE, _PLAIN = 3.0, 12.0  # standard deviations of χ², whose tail is long

Features = NDArray[np.float32]


class Pattern:
    """Of a table with missing cells. `ordered` says which variables are numbers or ratings."""

    def __init__(self, rows: Rows, ordered: Sequence[bool]) -> None:
        self.rows, self._ordered = rows, ordered
        self.seen: Flags = rows.codes != MISSING
        """[variable, row]"""
        self.cases = float(rows.weights.sum())
        self.shares = np.array([self.weight_of(column) for column in self.seen]) / self.cases
        """[variable]: how much of it is seen."""
        self._screened = slice(None, None, math.ceil(len(rows.weights) / _MOST_SCREENED))

    def weight_of(self, chosen: Flags) -> float:
        return float(self.rows.weights @ chosen)

    def complete(self, variables: Iterable[int]) -> Flags:
        """The rows that hold all the observed ones of `variables`."""
        return np.asarray(self.seen[[each for each in variables if each < len(self.seen)]].all(0))

    def unseen_pairs(self) -> list[Arc]:
        """The pairs of columns that are seen together in only a few cases, because of the missing cells."""
        few, pairs = min(FEW_CASES, self.cases / 2), list[Arc]()
        suspects = np.flatnonzero((self.shares + self.shares.min() - 1) * self.cases < few)
        seen = self.seen[suspects].astype(np.float32)
        for start in range(0, len(suspects), _BATCH):
            check_stop()
            together = (seen[start : start + _BATCH] * self.rows.weights.astype(np.float32)) @ seen.T
            firsts, seconds = np.nonzero(np.triu(together < few, start + 1))
            pairs += zip(suspects[start + firsts].tolist(), suspects[seconds].tolist(), strict=True)
        return pairs

    @cached_property
    def candidates(self) -> list[list[int]]:
        """For each variable, those on which it depends most in the rows that hold both."""
        strongest = self._strongest(self._features, self.seen[:, self._screened], _CANDIDATES)
        return [others[strengths > _NOTABLE].tolist() for others, strengths in strongest]

    @cached_property
    def deciders(self) -> dict[int, int]:
        """For a variable that is missing more often at some values of another, the one that matters most."""
        seen = self.seen[:, self._screened]
        features = [self._standardised([column], np.ones_like(column)) for column in seen]
        strongest = enumerate(self._strongest(features, np.ones_like(seen), 1))
        return {variable: int(others[0]) for variable, (others, strengths) in strongest if strengths[0] > _PLAIN}

    @cached_property
    def _features(self) -> list[Features]:
        """For each variable, [feature, row]: its state's number and the square of that, or its commonest states."""
        features = []
        for variable, (codes, seen) in enumerate(zip(self.rows.codes, self.seen, strict=True)):
            check_stop()
            codes, frequencies = codes[self._screened], self.rows.frequencies(variable)
            if self._ordered[variable]:
                centred = codes - frequencies @ np.arange(len(frequencies)) / max(frequencies.sum(), 1e-9)
                columns = [centred, centred**2]
            else:
                commonest = np.argsort(-frequencies, kind="stable")[: max(len(frequencies) - 1, 1)]
                columns = [codes == state for state in commonest[:_MOST_INDICATORS]]
            features.append(self._standardised(columns, seen[self._screened]))
        return features

    def _standardised(self, columns: Sequence[Floats | Flags], seen: Flags) -> Features:
        """With mean 0 and variance 1 over the seen rows, and 0 in the others."""
        shares = self.rows.weights[self._screened] * seen
        shares, values = shares / max(shares.sum(), 1e-9), np.array(columns, np.float64)
        values -= (values @ shares)[:, None]
        return np.asarray(values * seen / np.sqrt(values**2 @ shares + 1e-9)[:, None], np.float32)

    def _strongest(self, features: list[Features], held: Flags, count: int) -> list[tuple[Ints, Floats]]:
        """For each variable's `features`, known in the rows `held`: the others that go most with them, and how much."""
        weights, seen = self.rows.weights[self._screened].astype(np.float32), self.seen[:, self._screened]
        others, widths = np.concatenate(self._features), np.array([*map(len, self._features)])
        present, found = seen.astype(np.float32), list[tuple[Ints, Floats]]()
        for start in range(0, len(features), _BATCH):
            check_stop()
            batch = features[start : start + _BATCH]
            heights = np.array([*map(len, batch)])
            squares = ((np.concatenate(batch) * weights) @ others.T).astype(np.float64) ** 2
            squares = np.add.reduceat(np.add.reduceat(squares, heights.cumsum() - heights), widths.cumsum() - widths, 1)
            together, freedom = (held[start : start + _BATCH] * weights) @ present.T, np.outer(heights, widths)
            strengths = (squares / (together + 1e-9) - freedom) / np.sqrt(2 * freedom)
            np.fill_diagonal(strengths[:, start:], -np.inf)
            ranked = np.argsort(-strengths, axis=1, kind="stable")[:, :count]
            found += zip(ranked, np.take_along_axis(strengths, ranked, 1), strict=True)
        return found

    def evened(self, chosen: Flags, deciders: Iterable[int], luck: Floats) -> Flags:
        """`chosen`, thinned until each state of each of `deciders` keeps about the same share of its rows.

        Rows that were chosen by a common effect of two variables make them look dependent, and this undoes that.
        `luck` is uniform, for each row. A state that keeps next to nothing is left so, as matching it would cost all.
        """
        weights, chances = self.rows.weights, np.ones(len(chosen))
        for decider in deciders:
            codes = self.rows.codes[decider]
            totals, kept = np.bincount(codes, weights), np.bincount(codes, weights * chosen * chances)
            overall = kept.sum() / totals.sum()
            rates = (kept + FEW_CASES / 2) / (totals + FEW_CASES / 2 / max(overall, 1e-9))
            lowest = max(rates[kept > 0].min(initial=1.0), overall / 5)
            chances *= np.minimum(lowest / rates, 1)[codes]
        return chosen & (luck < chances)
