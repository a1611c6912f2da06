"""Counting a family: by AND and popcount when its table is small, else in one pass over the rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mbsplit_learners.compiled.arrays import Floats, Ints, Words, aligned_zeros
from mbsplit_learners.compiled.kernel import inner_kernel, subroutine
from mbsplit_learners.compiled.lanes import LANES, count_common, keep_common, load, splat, total
from mbsplit_learners.compiled.reference import by_reference
from mbsplit_learners.data.rows import WORD, Rows
from mbsplit_learners.limits import MAX_CELLS, MAX_PARENTS

NO_KEY = np.uint64(0)
_MAX_BITSET_CELLS = 1024
_MAX_PASSES = 320  # over the bitsets, beyond which one pass over the rows is quicker
_TILE = 128  # words at a time, so that the subsets stay in the cache
_KEPT_WORDS = 1 << 18


class Subsets(NamedTuple):
    """Sets of rows, each matching one combination of states."""

    bits: Words  # end to end
    numbers: Ints  # [subset]: its combination


class Base(NamedTuple):
    """The rows of one family's cells, kept while the search tries one parent after another beside it."""

    subsets: Subsets
    counts: Floats  # [subset]
    span: Ints  # [2]: the range of the subsets that are its non-empty cells
    keys: Words  # [2]: of the family that is kept, and of the last one asked about


class Counter(NamedTuple):
    """Rows, and scratch space for counting them."""

    rows: Rows
    family: Ints  # the variables to count, the child last
    counts: Floats  # the result, flat, with the child's state varying fastest
    subsets: Subsets  # over one tile of rows
    base: Base
    cells: NDArray[np.uint16]  # [row]
    work: Floats  # [1]: a running estimate of the nanoseconds spent, which is the same on any machine


def make_counter(rows: Rows) -> Counter:
    """Scratch space of the right size for `rows`."""
    most, words = 4 * _MAX_BITSET_CELLS, rows.bits.shape[1]
    tile, kept = (
        Subsets(aligned_zeros((size,), np.uint64, np.empty), np.zeros(most, np.int64))
        for size in (most * min(_TILE, words), min(most * words, _KEPT_WORDS))
    )
    base = Base(kept, np.empty(most), np.zeros(2, np.int64), np.zeros(2, np.uint64))
    family = np.zeros(MAX_PARENTS + 3, np.int64)
    return Counter(rows, family, np.empty(MAX_CELLS), tile, base, np.empty(len(rows.weights), np.uint16), np.zeros(1))


def table_of(counter: Counter, family: tuple[int, ...]) -> Floats:
    """The counts of `family`, with one axis a variable, over the rows where no experiment set its last."""
    counter.family[: len(family)] = family
    return counter.counts[: _count(counter, len(family))].reshape(counter.rows.arities[list(family)]).copy()


@inner_kernel
def _count(counter: Counter, size: int) -> int:
    return count_family(by_reference(counter), size, NO_KEY)


@subroutine
def count_family(counter: Counter, size: int, base_key: np.uint64) -> int:
    """Count `counter.family[:size]` into `counter.counts`. Returns the number of cells, or 0 if too many.

    `base_key`, unless it is NO_KEY, stands for the contents of all the family's columns but the first.
    """
    cells = 1
    for place in range(size):
        cells *= counter.rows.arities[counter.family[place]]
        if cells > MAX_CELLS:
            return 0
    counts = counter.counts
    counter.work[0] += 8.0 * cells + 0.4 * min(cells + 4, _MAX_PASSES) * counter.rows.bits.shape[1]
    for cell in range(cells):
        counts[cell] = 0.0
    if size > 1 and len(counter.rows.word_weights):
        if base_key != NO_KEY and _extend_base(counter, size, cells, base_key):
            return cells
        if cells <= _MAX_BITSET_CELLS and _count_bitsets(counter, size, cells):
            return cells
    _count_rows(counter, size)
    return cells


@subroutine
def _count_bitsets(counter: Counter, size: int, cells: int) -> bool:
    """Cut the family in two, find the rows for each half's combinations of states, and intersect the halves.

    False, with nothing counted, if that would take too long.
    """
    rows, subsets, counts = counter.rows, counter.subsets, counter.counts
    cut, right_cells = size - 1, rows.arities[counter.family[size - 1]]
    while cut > 1 and right_cells * right_cells * rows.arities[counter.family[cut - 1]] < cells:
        cut -= 1
        right_cells *= rows.arities[counter.family[cut]]
    bits, numbers, weights = subsets.bits, subsets.numbers, rows.word_weights
    for tile in range(0, len(weights), _TILE):
        words = min(_TILE, len(weights) - tile)
        _take_natural(rows, subsets, counter.family[size - 1], tile, words)
        left_start, left_end = _combine(rows, subsets, counter.family[:cut], tile, words, 1)
        right_start, right_end = _combine(rows, subsets, counter.family[cut:size], tile, words, left_end)
        if tile == 0 and (left_end - left_start) * (right_end - right_start) > _MAX_PASSES:
            return False
        for left in range(left_start, left_end):
            base = numbers[np.uint64(left)] * right_cells
            for right in range(right_start, right_end, 2):
                first = second = splat(0.0)
                for word in range(0, words, LANES):
                    here, there, weight = left * words + word, right * words + word, load(weights, tile + word)
                    first += count_common(bits, here, bits, there) * weight
                    second += count_common(bits, here, bits, there + words) * weight
                counts[np.uint64(base + numbers[np.uint64(right)])] += total(first)
                if right + 1 < right_end:
                    counts[np.uint64(base + numbers[np.uint64(right + 1)])] += total(second)
    return True


@subroutine
def _extend_base(counter: Counter, size: int, cells: int, key: np.uint64) -> bool:
    """Split the base's non-empty cells by the first variable, whose last state is counted by subtraction.

    A base is worked out the second time running that it is asked for. False if there is none, or it does not help.
    """
    rows, base, added = counter.rows, counter.base, counter.family[0]
    kept, words, arity = base.subsets, len(rows.word_weights), rows.arities[added]
    stride = cells // arity
    if base.keys[0] != key:
        again, base.keys[1] = base.keys[1] == key, key
        if not again or stride > _MAX_BITSET_CELLS or (2 * stride + size) * words > len(kept.bits):
            return False
        _take_natural(rows, kept, counter.family[size - 1], 0, words)
        base.keys[0] = key
        base.span[0], base.span[1] = _combine(rows, kept, counter.family[1:size], 0, words, 1)
        for subset in range(base.span[0], base.span[1]):
            base.counts[subset] = weight_in_common(rows, kept.bits, subset, kept.bits, subset)
    if (base.span[1] - base.span[0]) * (arity - 1) > _MAX_PASSES:
        return False
    for subset in range(base.span[0], base.span[1]):
        cell, rest = kept.numbers[np.uint64(subset)], base.counts[np.uint64(subset)]
        for state in range(arity - 1):
            count = weight_in_common(rows, kept.bits, subset, rows.bits, rows.first[added] + state)
            counter.counts[np.uint64(state * stride + cell)], rest = count, rest - count
        counter.counts[np.uint64(cells - stride + cell)] = rest
    return True


@subroutine
def weight_in_common(rows: Rows, bits: Words, line: int, other_bits: Words, other_line: int) -> float:
    """The weight of the rows that are in both of two bitsets."""
    weights, count = rows.word_weights, splat(0.0)
    for word in range(0, len(weights), LANES):
        common = count_common(bits, line * len(weights) + word, other_bits, other_line * len(weights) + word)
        count += common * load(weights, word)
    return float(total(count))


@subroutine
def _take_natural(rows: Rows, subsets: Subsets, child: int, tile: int, words: int) -> None:
    """Make subset 0 the rows where no experiment set `child`."""
    natural = (rows.first[child] + rows.arities[child]) * rows.bits.shape[1] + tile
    for word in range(0, words, LANES):
        keep_common(subsets.bits, word, rows.bits, natural + word, rows.bits, natural + word)


@subroutine
def _combine(rows: Rows, subsets: Subsets, variables: Ints, tile: int, words: int, free: int) -> tuple[int, int]:
    """Split subset 0 by each variable in turn, writing from subset `free` on. Returns the last, non-empty, run."""
    bits, numbers, columns, start, end = subsets.bits, subsets.numbers, rows.bits, 0, 1
    for variable in variables:
        arity, line, level = rows.arities[variable], rows.first[variable], free
        for subset in range(start, end):
            for state in range(arity):
                found, source = splat(0.0), (line + state) * columns.shape[1] + tile
                for word in range(0, words, LANES):
                    found += keep_common(bits, free * words + word, bits, subset * words + word, columns, source + word)
                numbers[np.uint64(free)] = numbers[np.uint64(subset)] * arity + state
                free += 1 if total(found) > 0 else 0
        start, end = level, free
    return start, end


@subroutine
def _count_rows(counter: Counter, size: int) -> None:
    rows, cells, counts = counter.rows, counter.cells, counter.counts
    for row in range(len(cells)):
        cells[row] = 0
    for place in range(size):
        column, arity = rows.codes[counter.family[place]], np.uint16(rows.arities[counter.family[place]])
        for row in range(len(cells)):
            cells[row] = cells[row] * arity + column[row]
    child = counter.family[size - 1]
    natural, weights = rows.bits[rows.first[child] + rows.arities[child]], rows.weights
    for word in range(len(natural)):
        mask = natural[word]
        for bit in range(WORD):
            if (mask >> np.uint64(bit)) & np.uint64(1):
                index = np.uint64(word * WORD + bit)
                counts[cells[index]] += weights[index]
