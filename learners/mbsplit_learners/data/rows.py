"""The data as kernels count it: each column as small integers, and as one bitset a state.

A numeric column has its bins as its states, and also each cell's position along its scale.

Equal rows are gathered, then cut into pieces of equal weight. A piece weighs at most half the square root of
its row's count, so giving each piece one value of a latent adds less noise than the sample already has.
Only where the total weight is huge are pieces heavier than that.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mbsplit_learners.compiled.arrays import (
    Codes,
    Flags,
    Floats,
    Indices,
    Ints,
    Positions,
    Words,
    aligned_zeros,
    random_words,
    summed_by,
)
from mbsplit_learners.compiled.kernel import brief_inner_kernel, inner_kernel, kernel, subroutine
from mbsplit_learners.compiled.lanes import LANES
from mbsplit_learners.limits import MAX_LATENT_STATES, MISSING

WORD = 64
_MOST_HALVINGS = 18  # of the total weight, so that huge counts do not make millions of pieces


class Rows(NamedTuple):
    """Rows of weight zero pad the table to a whole number of eight-word blocks."""

    arities: Ints  # [variable]
    codes: Codes  # [variable, row]
    weights: Floats  # [row]
    first: Ints  # [variable]: where its lines start in `bits`
    bits: Words  # [line, word]: a line for each state, then one for the rows where no experiment set it
    word_weights: Floats  # [word]: the weight that its 64 rows share; empty if weights are not whole numbers
    numbers: Ints  # [variable]: its line of `positions`, or −1 if it is not numeric
    positions: Positions  # [number, row]

    def select(self, variables: Sequence[int], spare: int = 0) -> "Rows":
        """A writable copy of some columns, and `spare` more with room for a latent."""
        chosen = np.asarray(variables, np.int64)
        sizes = self.arities[chosen] + 1
        first = np.cumsum(np.concatenate([[0], sizes, np.full(spare, MAX_LATENT_STATES + 1)]))
        lines = self.lines(variables)
        codes = np.zeros((len(chosen) + spare, len(self.weights)), np.uint8)
        bits = aligned_zeros((first[-1], self.bits.shape[1]), np.uint64)
        self.codes.take(chosen, axis=0, out=codes[: len(chosen)], mode="clip")
        self.bits.take(lines, axis=0, out=bits[: len(lines)], mode="clip")
        arities = np.concatenate([sizes - 1, np.ones(spare, np.int64)])
        numbers = np.concatenate([self.numbers[chosen], np.full(spare, -1)])
        positions = self.positions[numbers[numbers >= 0]]
        numbers[numbers >= 0] = np.arange(len(positions))
        weights = self.weights.copy(), self.word_weights.copy()
        return Rows(arities, codes, weights[0], first[:-1], bits, weights[1], numbers, positions)

    def located(self, variable: int) -> Positions:
        """Each cell's position, which for a discrete variable is its code. A missing cell's is NaN."""
        if self.numbers[variable] >= 0:
            return np.asarray(self.positions[self.numbers[variable]])
        return np.where(self.codes[variable] == MISSING, np.float32("nan"), self.codes[variable])

    def sent(self, variable: int) -> Flags:
        """The rows in which a variable's own family counts, as no experiment set it."""
        line = self.bits[self.first[variable] + self.arities[variable]]
        return np.unpackbits(line.view(np.uint8), bitorder="little").view(np.bool_)

    def lines(self, variables: Sequence[int]) -> Ints:
        """The lines of `bits` that belong to these variables."""
        chosen = np.asarray(variables, np.int64)
        sizes = self.arities[chosen] + 1
        return np.repeat(self.first[chosen] - sizes.cumsum() + sizes, sizes) + np.arange(sizes.sum())

    def frequencies(self, variable: int) -> Floats:
        """The weight in each state, missing cells apart."""
        return summed_by(self.codes[variable], self.weights, MISSING)[: self.arities[variable]]


def gather_rows(
    arities: Ints,
    codes: Codes,
    weights: Floats | None,
    forced: Flags | None,
    positions: Mapping[int, Positions] | None = None,
) -> tuple[Rows, Indices]:
    """Rows in an order that depends only on their contents, and for each row given, one that stands for it.

    `codes` and `forced`, which marks the cells set by experiment, are [variable, row]. `positions` are the numbers'.
    """
    if arities.max() > MISSING or ((codes >= arities[:, None].astype(np.uint8)) & (codes != MISSING)).any():
        raise ValueError("a code is not one of its variable's states")
    positions = dict(sorted((positions or {}).items()))
    keys = random_words(np.random.default_rng(0), 2 * len(arities)).reshape(2, -1)
    hashes = np.zeros(codes.shape[1], np.uint64)
    for variable in range(len(arities)):
        if variable in positions:
            hashes += positions[variable].view(np.uint32) * (keys[0, variable] | np.uint64(1))
        else:
            add_to_hashes(hashes, codes[variable], keys[0, variable])
        if forced is not None:
            add_to_hashes(hashes, forced[variable].view(np.uint8), keys[1, variable])
    pattern_of, examples = distinct(hashes)
    order = np.argsort(hashes[examples])
    by_weight = slice(None) if weights is None else np.argsort(weights)  # so that sums ignore the order of rows
    totals = summed_by(pattern_of[by_weight], None if weights is None else weights[by_weight])[order]
    whole = bool(np.all(totals == np.floor(totals)))
    sources, piece_weights = _pieces(totals, whole)
    sources = order[sources]
    source_rows = examples[sources]

    first = np.cumsum(np.concatenate([[0], arities + 1]))
    bits = aligned_zeros((first[-1], len(sources) // WORD), np.uint64)
    word_weights = piece_weights[::WORD].copy() if whole else np.zeros(0)
    numbers, located = np.full(len(arities), -1), np.empty((len(positions), len(sources)), np.float32)
    for number, (variable, column) in enumerate(positions.items()):
        numbers[variable], located[number] = number, column.take(source_rows)
    rows = Rows(
        arities, codes.take(source_rows, axis=1), piece_weights, first[:-1], bits, word_weights, numbers, located
    )
    for variable in range(len(arities)):
        index_column(rows, variable, True)
        if forced is not None:
            bits[first[variable + 1] - 1] &= pack(~forced[variable, source_rows])
    row_of_pattern = np.zeros(len(examples), np.uint32)
    row_of_pattern[sources] = np.arange(len(sources))
    return rows, row_of_pattern[pattern_of]


def rows_of(arities: Ints, draws: Positions, sent: Flags, like: Rows, cuts: Mapping[int, Floats]) -> Rows:
    """Completions of the rows of `like`, given as [draw, variable, row], which share each row's weight among them.

    `cuts` are the positions at which each number's bins meet.
    """
    count, numeric = len(draws), sorted(cuts)
    located = draws[0] if count == 1 else np.concatenate(list(draws), axis=1)
    first, numbers = np.cumsum(np.concatenate([[0], arities + 1])), np.full(len(arities), -1)
    numbers[numeric] = np.arange(len(numeric))
    bits = aligned_zeros((first[-1], located.shape[1] // WORD), np.uint64)
    weights, word_weights = (np.tile(each / count, count) for each in (like.weights, like.word_weights))
    codes = np.empty(located.shape, np.uint8)
    rows = Rows(arities, codes, weights, first[:-1], bits, word_weights, numbers, located[numeric])
    for variable, column in enumerate(located):
        codes[variable] = np.searchsorted(cuts[variable], column) if variable in cuts else column
        index_column(rows, variable, False)
        bits[first[variable + 1] - 1] = np.tile(pack(sent[variable]), count)
    return rows


def thinned(rows: Rows, size: float, rng: np.random.Generator) -> Rows:
    """A random sample of about `size` cases. A row of fractional weight counts as the next whole number of them."""
    cases = np.ceil(rows.weights).astype(np.int64)
    drawn = rng.binomial(cases, min(size / cases.sum(), 1))
    kept = np.flatnonzero(drawn)
    natural = rows.bits[rows.first + rows.arities][:, kept // WORD] >> (kept % WORD).astype(np.uint64)
    weights = rows.weights[kept] * drawn[kept] / cases[kept]
    positions = {each: rows.located(each)[kept] for each in np.flatnonzero(rows.numbers >= 0).tolist()}
    forced = np.ascontiguousarray(natural & 1 == 0)
    return gather_rows(rows.arities, rows.codes.take(kept, axis=1), weights, forced, positions)[0]


def _pieces(totals: Floats, whole: bool) -> tuple[Ints, Floats]:
    """Each piece's pattern and weight. Whole weights become powers of two, and a word holds only one power."""
    largest = np.floor(np.log2(np.maximum(np.sqrt(totals) / 2, 1))).astype(np.int64)
    coarsest = np.minimum(np.log2(np.maximum(totals, 1)) - 6, np.log2(max(totals.sum(), 1)) - _MOST_HALVINGS)
    largest, patterns = np.maximum(largest, coarsest.astype(np.int64)), np.arange(len(totals))
    if whole:
        runs = []
        for power in range(largest.max() + 1):
            fitting = totals.astype(np.int64) >> power
            repeats = np.where(power == largest, fitting, (fitting & 1) * (power < largest))
            runs.append(_padded(np.repeat(patterns, repeats), np.full(repeats.sum(), 2.0**power), WORD))
    else:
        repeats = np.ceil(totals / 2.0**largest).astype(np.int64)
        shares = totals / np.maximum(repeats, 1)
        by_share = np.argsort(shares, kind="stable")
        runs = [(np.repeat(by_share, repeats[by_share]), np.repeat(shares[by_share], repeats[by_share]))]
    weightless = patterns[totals == 0]
    runs.append((weightless, np.zeros(len(weightless))))
    sources, weights = (np.concatenate(part) for part in zip(*runs, strict=True))
    return _padded(sources, weights, WORD * LANES)


def _padded(sources: Ints, weights: Floats, multiple: int) -> tuple[Ints, Floats]:
    extra = -len(sources) % multiple
    return np.concatenate([sources, np.zeros(extra, np.int64)]), np.concatenate([weights, np.zeros(extra)])


def pack(flags: Flags) -> Words:
    """One bit a row."""
    return np.packbits(flags, bitorder="little").view(np.uint64)


@brief_inner_kernel
def index_column(rows: Rows, variable: int, natural: bool) -> None:
    """Rewrite a variable's bitsets from its codes; with `natural`, also note that no experiment set it."""
    codes, weights, first, arity = rows.codes[variable], rows.weights, rows.first[variable], rows.arities[variable]
    for word in range(rows.bits.shape[1]):
        real = np.uint64(0)
        for bit in range(WORD):
            real |= np.uint64(weights[word * WORD + bit] > 0) << np.uint64(bit)
        for state in range(arity):
            members = np.uint64(0)
            for bit in range(WORD):
                members |= np.uint64(codes[word * WORD + bit] == state) << np.uint64(bit)
            rows.bits[first + state, word] = members & real
        if natural:
            rows.bits[first + arity, word] = ~np.uint64(0)


@subroutine
def is_set(bits: Words, line: int, row: int) -> bool:
    """One row's bit."""
    return bool((bits[line, row >> 6] >> np.uint64(row & 63)) & np.uint64(1))


@inner_kernel
def add_to_hashes(hashes: Words, column: Codes, key: np.uint64) -> None:
    """Fold one more column into each row's hash."""
    for row in range(len(hashes)):
        hashes[row] += np.uint64(column[row]) * key


@kernel
def distinct(hashes: Words) -> tuple[Indices, Indices]:
    """Number the distinct hashes as they first appear: each row's number, and each number's first row."""
    shift = 63
    while 1 << (64 - shift) < 2 * len(hashes):
        shift -= 1
    slots = np.zeros(1 << (64 - shift), np.uint32)  # a pattern's number plus one
    pattern_of, examples = np.empty(len(hashes), np.uint32), np.empty(len(hashes), np.uint32)
    found = 0
    for row in range(len(hashes)):
        slot = np.int64((hashes[row] * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(shift))
        while slots[slot] and hashes[examples[slots[slot] - 1]] != hashes[row]:
            slot = (slot + 1) & (len(slots) - 1)
        if not slots[slot]:
            examples[found] = row
            found += 1
            slots[slot] = found
        pattern_of[row] = slots[slot] - 1
    return pattern_of, examples[:found]
