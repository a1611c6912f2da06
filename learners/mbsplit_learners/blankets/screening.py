"""The one pass over all pairs: which variables each depends on most."""

import math

import numpy as np

from mbsplit_learners.compiled.arrays import Floats, Ints
from mbsplit_learners.compiled.kernel import inner_kernel, subroutine
from mbsplit_learners.compiled.reference import by_reference
from mbsplit_learners.data.counting import weight_in_common
from mbsplit_learners.data.rows import WORD, Rows

_NOTABLE = 2.0  # standard deviations
_UNUSED = np.zeros((0, 0), np.uint8), np.zeros(0), np.zeros(0, np.int64), np.zeros((0, 0), np.float32)


def most_dependent(rows: Rows, targets: range, count: int) -> Ints:
    """[target, rank]: the others in order of Pearson's χ² with it. Where too few are notable, the target fills up."""
    weights = rows.word_weights if len(rows.word_weights) else rows.weights.reshape(-1, WORD).mean(1)
    best = np.repeat(np.array(targets), count).reshape(-1, count)
    strengths = np.full(best.shape, _NOTABLE)
    # Only the bitsets are read. The rest is left out, as under Ray it is read-only, and so of another type.
    bitsets = Rows(
        rows.arities.copy(),
        *_UNUSED[:2],
        rows.first.copy(),
        np.require(rows.bits, requirements="W"),
        weights.copy(),
        *_UNUSED[2:],
    )
    _rank(bitsets, targets.start, best, strengths, np.zeros((2, len(rows.bits))))
    return best


@inner_kernel
def _rank(state: Rows, first_target: int, best: Ints, strengths: Floats, scratch: Floats) -> None:
    rows = by_reference(state)
    totals, left = scratch[0], scratch[1]
    for line in range(len(totals)):
        totals[line] = _together(rows, line, line)
    for other in range(len(rows.arities)):
        for index in range(len(best)):
            if other == first_target + index:
                continue
            strength, rank = _strength(rows, first_target + index, other, totals, left), best.shape[1]
            while rank > 0 and strengths[index, rank - 1] < strength:
                rank -= 1
                if rank + 1 < best.shape[1]:
                    best[index, rank + 1], strengths[index, rank + 1] = best[index, rank], strengths[index, rank]
                best[index, rank], strengths[index, rank] = other, strength


@subroutine
def _strength(rows: Rows, first: int, second: int, totals: Floats, left: Floats) -> float:
    """χ² in standard deviations above its mean. The last state of either variable is counted by subtraction."""
    height, width, top, side = rows.arities[first], rows.arities[second], rows.first[first], rows.first[second]
    cases = ratio = 0.0
    for column in range(width):
        left[column] = totals[side + column]
        cases += left[column]
    for row in range(height):
        rest = totals[top + row]
        for column in range(width):
            if row == height - 1:
                count = left[column]
            else:
                count = rest if column == width - 1 else _together(rows, top + row, side + column)
            rest, left[column] = rest - count, left[column] - count
            expected = totals[top + row] * totals[side + column]
            ratio += count * count / expected if expected > 0 else 0.0
    freedom = (height - 1) * (width - 1)
    return float((cases * (ratio - 1) - freedom) / math.sqrt(2 * freedom))


@subroutine
def _together(rows: Rows, line: int, other_line: int) -> float:
    return weight_in_common(rows, rows.bits, line, rows.bits, other_line)


def candidates_of(dependent: Ints, target: int) -> Ints:
    """The most dependent variables, and theirs in turn, since a spouse shows no marginal dependence."""
    if len(dependent) <= 24:
        return np.delete(np.arange(len(dependent)), target)
    near = dependent[target]
    found = {*near.tolist(), *dependent[near[:6], :4].ravel().tolist()} - {target}
    return np.array(sorted(found), np.int64)
