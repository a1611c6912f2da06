"""Sums of products of features, which are all that a least-squares fit needs of the rows.

The products of two variables' bases form a *block*. It takes one pass over the rows, and is then remembered by the
variables' keys. A family's matrix is put together from blocks a term at a time, and factorised as it grows.
"""

import math
from typing import NamedTuple

import numpy as np

from mbsplit_learners.compiled.arrays import Floats, Ints, Positions, Words, aligned_zeros, scramble
from mbsplit_learners.compiled.cholesky import factorise
from mbsplit_learners.compiled.kernel import inlined, subroutine
from mbsplit_learners.compiled.lanes import LANES, load, splat, total
from mbsplit_learners.data.counting import Counter, weight_in_common
from mbsplit_learners.data.rows import is_set
from mbsplit_learners.limits import MAX_BASIS, MAX_PARENTS, MAX_WEIGHTS, MISSING
from mbsplit_learners.local.bases import CATEGORY, NUMBER, VALUE, Bases, curve, curves_of, interpolate, split_position

_RIDGE = 1e-10  # a case, on each feature, so that a copied column leaves the matrix positive definite
_HEADER = 2  # before a block: for either variable, how many features it seems to need as the other's parent
_LARGEST_BLOCK = _HEADER + MAX_BASIS**2
_MOST_BLOCKS, _MOST_STORED = 1 << 21, 1 << 23
_WAYS = 4  # slots that a block may take, so that two blocks of one family never keep evicting each other
_MOST_BITSET_CELLS = 320  # beyond which one pass over the rows is quicker
_BENT = 12.0  # χ² on two degrees of freedom; one straight pair in 400 then takes the slower way
_HINT_PRICE = 2.0  # nits for a feature: lower than a model pays, since other parents' noise hides some of a curve


class Gram(NamedTuple):
    counter: Counter
    bases: Bases
    keys: Words  # [variable]: as `Scorer.keys`
    values: Floats  # [number, row]: each number's VALUE feature
    scores: Floats  # the same for its main feature, where that is another
    cases: Floats  # [variable]: the weight of the rows in which it is sent; and last, that of all
    slots: Words  # [slot, 2]: a block's hash, and how much had been stored before it
    store: Floats  # a ring
    stored: Ints  # [1]
    moments: Floats  # scratch, [node, node]
    located: Positions  # scratch, [2, row]
    masked: Floats  # scratch, [row]
    lower: Floats  # [feature, feature]: the Cholesky factor of the terms appended so far, after the constant
    terms: Ints  # [term, 3]: its variable, first feature and number of features
    filled: Ints  # [3]: how many terms and features are in the factor, and the child whose rows it is over


def make_gram(counter: Counter, bases: Bases, keys: Words) -> Gram:
    rows, pairs = counter.rows, len(bases.sorts) ** 2
    values, scores = aligned_zeros((2, *rows.positions.shape), np.float64, np.empty)
    cases = np.full(len(bases.sorts) + 1, rows.weights.sum())
    for variable in np.flatnonzero(rows.numbers >= 0).tolist():
        for feature, out in {int(bases.mains[variable]): scores, VALUE: values}.items():
            interpolate(curves_of(bases, variable)[feature], rows.located(variable), out[rows.numbers[variable]])
    for variable in np.flatnonzero(bases.masks).tolist():
        cases[variable] = rows.weights[rows.sent(variable)].sum()
    return Gram(
        counter,
        bases,
        keys,
        values,
        scores,
        cases,
        np.zeros((min(1 << (4 * pairs).bit_length(), _MOST_BLOCKS), 2), np.uint64),
        np.empty(min(8 * _LARGEST_BLOCK + 256 * pairs, _MOST_STORED)),
        np.ones(1, np.int64),
        np.empty((MISSING + 1) * (MISSING + 1)),
        np.empty((2, len(rows.weights)), np.float32),
        np.empty(len(rows.weights)),
        np.empty((MAX_WEIGHTS, MAX_WEIGHTS)),
        np.zeros((MAX_PARENTS + 3, 3), np.int64),
        np.zeros(3, np.int64),
    )


@inlined
def sent_weights(gram: Gram, child: int) -> Floats:
    """The rows' weights, with 0 where an experiment set `child`. They last until the next call."""
    rows = gram.counter.rows
    if not gram.bases.masks[child]:
        return rows.weights
    for row in range(len(rows.weights)):
        gram.masked[row] = rows.weights[row] * is_set(rows.bits, rows.first[child] + rows.arities[child], row)
    return gram.masked


@subroutine
def begin_factor(gram: Gram, child: int) -> None:
    """Start again from the constant, over the rows in which `child` is sent."""
    gram.filled[0], gram.filled[1], gram.filled[2] = 0, 1, child
    gram.lower[0, 0] = math.sqrt(gram.cases[child] + 1e-9)


@subroutine
def append_term(gram: Gram, variable: int, first: int, count: int) -> bool:
    """Add a term's rows to the factor. False, with nothing added, if there is no room."""
    lower, term, start, child = gram.lower, gram.filled[0], gram.filled[1], gram.filled[2]
    if start + count > MAX_WEIGHTS:
        return False
    gram.terms[term, 0], gram.terms[term, 1], gram.terms[term, 2] = variable, first, count
    column = 1
    for earlier in range(term + 1):
        other, other_first, other_count = gram.terms[earlier, 0], gram.terms[earlier, 1], gram.terms[earlier, 2]
        whole = max(first + count, other_first + other_count) > VALUE + 1
        at, step, other_step = find_block(gram, variable, other, child, whole)
        for row in range(count):
            lower[start + row, 0] = gram.store[at + (first + row) * step]
            for each in range(other_count):
                product = gram.store[at + (first + row) * step + (other_first + each) * other_step]
                lower[start + row, column + each] = product
        column += other_count
    for row in range(start, start + count):
        lower[row, row] += _RIDGE * gram.cases[child] + 1e-9
    factorise(lower, start, start + count)
    gram.filled[0], gram.filled[1] = term + 1, start + count
    gram.counter.work[0] += 20.0 * term + 0.5 * count * column * column
    return True


@subroutine
def hinted_features(gram: Gram, parent: int, child: int) -> int:
    """How many of a parent's features, from its main one, the pair alone suggests. More than one means a curve."""
    if gram.bases.sorts[parent] == CATEGORY:
        return int(gram.bases.features[parent] - 1)
    at = find_block(gram, parent, child, child, False)[0]
    return int(gram.store[at - _HEADER + (parent > child)])


@subroutine
def find_block(gram: Gram, first: int, second: int, child: int, whole: bool) -> tuple[int, int, int]:
    """Where a block is in the store, and the steps between either variable's features. It lasts until the next call.

    Unless `whole`, the block of two bell-shaped numbers may hold only their constants and values.
    """
    bases, low, high = gram.bases, min(first, second), max(first, second)
    brief = not whole and not bases.masks[child] and _is_bell_shaped(bases, low) and _is_bell_shaped(bases, high)
    key = scramble(gram.keys[low] + bases.masks[child] + np.uint64(brief)) ^ gram.keys[high]
    slot, room = int(np.int64(key >> np.uint64(8))) & (len(gram.slots) - 1), len(gram.store)
    width = VALUE + 1 if brief else bases.features[high]
    for other in range(slot & -_WAYS, (slot & -_WAYS) + _WAYS):  # the block's own slot, or else the oldest
        if gram.slots[slot, 0] != key and (gram.slots[other, 0] == key or gram.slots[other, 1] < gram.slots[slot, 1]):
            slot = other
    stored = int(np.int64(gram.slots[slot, 1]))
    if gram.slots[slot, 0] != key or gram.stored[0] - stored > room - _LARGEST_BLOCK:
        stored = gram.stored[0]
        if stored % room + _LARGEST_BLOCK > room:
            stored += room - stored % room
        if brief:
            _fill_brief(gram, low, high, stored % room)
        else:
            _fill_whole(gram, low, high, child, stored % room)
        gram.slots[slot, 0], gram.slots[slot, 1] = key, stored
        gram.stored[0] = stored + _HEADER + width * (VALUE + 1 if brief else bases.features[low])
    at = stored % room + _HEADER
    return (at, width, 1) if first == low else (at, 1, width)


@inlined
def _is_bell_shaped(bases: Bases, variable: int) -> bool:
    return bool(bases.sorts[variable] == NUMBER and bases.mains[variable] == VALUE)


@subroutine
def _fill_brief(gram: Gram, first: int, second: int, at: int) -> None:
    """The product of two values, and a test of whether either's square or cube tells more of the other."""
    rows, store = gram.counter.rows, gram.store
    left, right, size = gram.values[rows.numbers[first]], gram.values[rows.numbers[second]], len(rows.weights)
    xy = xxy = xxxy = xyy = xyyy = xxx = xxxx = yyy = yyyy = splat(0.0)
    for row in range(0, size, LANES):
        x, y, weight = load(left, row), load(right, row), load(rows.weights, row)
        both, xx, yy = weight * x * y, x * x, y * y
        xy, xxy, xxxy, xyy, xyyy = xy + both, xxy + both * x, xxxy + both * xx, xyy + both * y, xyyy + both * yy
        x_cubed, y_cubed = weight * xx * x, weight * yy * y
        xxx, xxxx, yyy, yyyy = xxx + x_cubed, xxxx + x_cubed * x, yyy + y_cubed, yyyy + y_cubed * y
    cases = gram.cases[-1]
    slope = total(xy) / cases
    bar = _BENT * cases * max(1 - slope * slope, 1e-9)
    forwards = total(xxy - xxx * slope) ** 2 / 2 + total(xxxy - xxxx * slope) ** 2 / 6
    backwards = total(xyy - yyy * slope) ** 2 / 2 + total(xyyy - yyyy * slope) ** 2 / 6
    store[at] = min(4, gram.bases.features[first] - 1) if forwards > bar else 1
    store[at + 1] = min(4, gram.bases.features[second] - 1) if backwards > bar else 1
    store[at + 2], store[at + 3], store[at + 4], store[at + 5] = cases, 0.0, 0.0, total(xy)
    gram.counter.work[0] += 0.25 * size


@subroutine
def _fill_whole(gram: Gram, first: int, second: int, child: int, at: int) -> None:
    bases, moments, store = gram.bases, gram.moments, gram.store
    height, width, columns = bases.nodes[first], bases.nodes[second], bases.features[second]
    _count_nodes(gram, first, second, child)
    line = moments[height * width : height * width + width]
    for feature in range(bases.features[first]):
        for node in range(width):
            line[node] = 0.0
        for row, weight in enumerate(curve(bases, first, feature)):
            for node in range(width):
                line[node] += weight * moments[np.uint64(row * width + node)]
        for other in range(columns):
            summed = 0.0
            for node, weight in enumerate(curve(bases, second, other)):
                summed += weight * line[node]
            store[at + _HEADER + feature * columns + other] = summed
    store[at] = _hint(gram, first, second, at + _HEADER, columns, 1)
    store[at + 1] = _hint(gram, second, first, at + _HEADER, 1, columns)
    gram.counter.work[0] += 0.5 * bases.features[first] * width * (height + columns)


@subroutine
def _count_nodes(gram: Gram, first: int, second: int, child: int) -> None:
    """Share each row's weight among the pairs of nodes around it, into `moments`."""
    rows, moments, masked = gram.counter.rows, gram.moments, gram.bases.masks[child] != 0
    height, width = gram.bases.nodes[first], gram.bases.nodes[second]
    discrete = rows.numbers[first] < 0 and rows.numbers[second] < 0
    if discrete and not masked and len(rows.word_weights) and height * width <= _MOST_BITSET_CELLS:
        for cell in range(height * width):
            top, side = rows.first[first] + cell // width, rows.first[second] + cell % width
            moments[cell] = weight_in_common(rows, rows.bits, top, rows.bits, side)
        gram.counter.work[0] += 0.1 * height * width * len(rows.word_weights)
        return
    for cell in range(height * width):
        moments[cell] = 0.0
    left, right, weights = _located(gram, first, 0), _located(gram, second, 1), sent_weights(gram, child)
    one, stride = np.uint64(1), np.uint64(width)
    for row, weight in enumerate(weights):
        (upper, down), (piece, across) = split_position(left[row], height), split_position(right[row], width)
        corner, lower = upper * stride + piece, weight * down
        moments[corner] += (weight - lower) * (1 - across)
        moments[corner + one] += (weight - lower) * across
        moments[corner + stride] += lower * (1 - across)
        moments[corner + stride + one] += lower * across
    gram.counter.work[0] += 3.0 * len(rows.weights)


@inlined
def _located(gram: Gram, variable: int, scratch: int) -> Positions:
    rows = gram.counter.rows
    if rows.numbers[variable] >= 0:
        return rows.positions[rows.numbers[variable]]
    out, codes = gram.located[scratch], rows.codes[variable]
    for row in range(len(codes)):
        out[row] = codes[row]
    return out


@subroutine
def _hint(gram: Gram, parent: int, child: int, at: int, step: int, child_step: int) -> int:
    """The length of curve that best predicts the child's main feature, or for a category all of them."""
    bases, store = gram.bases, gram.store
    responses = bases.features[child] - 1 if bases.sorts[child] == CATEGORY else 1
    cases, left, gain, best, chosen = store[at] + 1e-9, 1.0, 0.0, 0.0, 1
    for count in range(1, bases.features[parent] - bases.mains[parent] + 1):
        row, explained = at + (bases.mains[parent] + count - 1) * step, 0.0
        for response in range(bases.mains[child], bases.mains[child] + responses):
            mean = store[at + response * child_step] / cases
            covariance = (store[row + response * child_step] - store[row] * mean) / cases
            explained += covariance**2 / _variance(bases, child, response)
        before, left = left, max(left - explained / responses, 1e-6)
        gain += cases * responses * math.log(before / left) / 2 - _HINT_PRICE * responses if count > 1 else 0.0
        if gain > best:
            best, chosen = gain, count
    return chosen


@subroutine
def _variance(bases: Bases, variable: int, feature: int) -> float:
    """An indicator's is the product of its two values, less its sign. Any other feature's is 1."""
    low = high = 0.0
    for height in curve(bases, variable, feature):
        low, high = min(low, height), max(high, height)
    return -low * high if bases.sorts[variable] == CATEGORY else 1.0
