"""Row weights: counts of cases, or a survey's sampling weights, which are worth far fewer cases than their sum."""

import re
from collections.abc import Collection
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from mbsplit.errors import MbsplitError
from mbsplit.reading.cells import Cells, Unusable
from mbsplit.reading.limits import MAX_WEIGHT
from mbsplit.reading.numbers import spell
from mbsplit.reading.options import ReadOptions
from mbsplit.reading.sources import Columns
from mbsplit.reading.values import Interpreter

_COUNT_NAME = re.compile(r"_?(n|(n|num|number)[ _.]?(of[ _.])?(cases|obs)|cases|counts?|freq|frequency|tally)_?", re.I)
_NAMES_OF_OTHER_TOOLS = ("NumCases", "Freq", "_FREQ_", "_freq")


def read_weights(
    source: Columns, interpret: Interpreter, options: ReadOptions
) -> tuple[str, NDArray[np.float64] | None]:
    """The column of weights, or "" if there is none, and how many cases each row counts for."""
    name = options.weights or options.counts or options.sampling_weights
    spoken_for = {column for _, column in options.named_columns()}
    if not name and source.counts not in spoken_for:
        name = source.counts
    if not name:
        _refuse_unnamed_counts(source, interpret, spoken_for)
        return "", None
    weights = _checked(source[name], interpret)
    if options.sampling_weights or (
        options.weights and name != source.counts and not _are_counts(name, weights, source, options)
    ):
        shares = weights / weights.max()
        return name, shares * (shares.sum() / (shares @ shares))  # Their sum is now Kish's (Σw)² / Σw².
    if (total := weights.sum()) > MAX_WEIGHT:
        raise MbsplitError(f"the weights in column {name!r} sum to {total:.3g}, and the limit is {MAX_WEIGHT:.0e}")
    return name, weights


def _checked(cells: Cells, interpret: Interpreter) -> NDArray[np.float64]:
    """[row]: finite, none negative and not all zero."""
    values = interpret(cells._replace(declared=False)).as_numbers()
    weights = values.numbers[cells.indices]
    bad = np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))
    if len(bad):
        row = bad[0]
        found = values.words.get(int(cells.indices[row]), "" if np.isnan(weights[row]) else spell(weights[row]))
        raise MbsplitError(
            f"the weight in data row {row + 1} of column {cells.name!r} is {repr(found) if found else 'missing'}, "
            "but must be a number, zero or more"
        )
    if not weights.any():
        raise MbsplitError(f"every weight in column {cells.name!r} is zero")
    return weights


def _are_counts(name: str, weights: NDArray[np.float64], source: Columns, options: ReadOptions) -> bool:
    """Whether a column given to --weights holds counts, and not sampling weights. Stops where it could be either."""
    whole = bool((weights == weights.round()).all())
    if whole and (weights.max() == 1 or _COUNT_NAME.fullmatch(name)):
        return True
    distinct, by_design = _rows_are_distinct(source, {name, *options.ignore})
    if whole and (by_design or (distinct and _mostly_ones(weights))):
        return True
    if not whole and not by_design and not _COUNT_NAME.fullmatch(name):
        return False
    raise MbsplitError(
        f"column {name!r} could hold counts or sampling weights: pass --counts {name!r} if a row stands for that many "
        f"observed cases, or --sampling-weights {name!r} if each row is one case of a survey"
    )


def _mostly_ones(weights: NDArray[np.float64]) -> bool:
    """As the counts of a wide table are, whose rows seldom repeat."""
    return 2 * int(np.count_nonzero(weights == 1)) >= len(weights)


def _refuse_unnamed_counts(source: Columns, interpret: Interpreter, spoken_for: Collection[str]) -> None:
    for name in sorted(source.names):
        if name in spoken_for or not _COUNT_NAME.fullmatch(name):
            continue
        try:
            counts = _checked(source[name], interpret)
        except (MbsplitError, Unusable):
            continue
        if counts.max() < 2 or (counts != counts.round()).any():
            continue
        distinct, by_design = _rows_are_distinct(source, {name})
        likely = name in _NAMES_OF_OTHER_TOOLS or (counts.min() == 1 and _mostly_ones(counts) and len(name) > 1)
        if by_design or (distinct and likely) or name == "NumCases":
            raise MbsplitError(
                f"column {name!r} looks like counts of cases: pass --counts {name!r} if each row stands for that "
                f"many, or --numeric {name!r} if it is a variable"
            )


def _rows_are_distinct(source: Columns, left_out: Collection[str]) -> tuple[bool, bool]:
    """Whether no two rows are alike, as in a table of counts, and whether that is too unlikely to be chance."""
    keys = np.zeros(source.rows, np.uint64)
    chance_alike, combinations = 1.0, 1.0
    for name in sorted(source.names - set(left_out)):
        with suppress(Unusable):
            indices = source[name].indices
            shares = np.bincount(indices) / source.rows
            if (different := np.count_nonzero(shares)) < source.rows:  # A row's label would tell any two apart.
                keys = (keys ^ (keys >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15) + indices.astype(np.uint64)
                chance_alike, combinations = chance_alike * float(shares @ shares), combinations * float(different)
    if len(np.unique(keys)) < source.rows:
        return False, False
    pairs_expected_alike = chance_alike * source.rows * (source.rows - 1) / 2
    return True, pairs_expected_alike > 5 or 2 * source.rows >= combinations
