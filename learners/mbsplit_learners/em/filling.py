"""Making a table with missing cells ready for the search, before there is a network to draw them from."""

import math

import numpy as np

from mbsplit_learners.compiled.arrays import aligned_zeros
from mbsplit_learners.compiled.lanes import LANES
from mbsplit_learners.data.rows import WORD, Rows, index_column, pack
from mbsplit_learners.limits import MISSING

_MOST_COPIES, _MOST_COPIED_CELLS = 1 << 20, 20_000_000
_LITTLE = 0.03  # of a column


def lacks_little(rows: Rows) -> bool:
    """Whether so few cells are missing that one round of draws is as good as any number, and misleads no search."""
    return bool(max(rows.weights[column == MISSING].sum() for column in rows.codes) < _LITTLE * rows.weights.sum())


def one_case_each(rows: Rows) -> Rows:
    """With each heavy row that has a missing cell replaced by light copies, which follow the other rows.

    A row gets one draw, so one that stands for many cases would pass its chance values off as all of theirs. The
    original stays in its place with no weight. Only where there would be too many copies does one hold several cases.
    """
    gappy, room = (rows.codes == MISSING).any(0), min(_MOST_COPIES, _MOST_COPIED_CELLS / len(rows.arities))
    piece = 2.0 ** math.ceil(math.log2(max(rows.weights[gappy & (rows.weights >= 2)].sum() / room, 1)))
    heavy = np.flatnonzero(gappy & (rows.weights >= 2 * piece))
    if not len(heavy):
        return rows
    counts = (rows.weights[heavy] // piece).astype(np.int64)
    padding = np.zeros(-counts.sum() % (WORD * LANES), np.int64)
    sources = np.concatenate([np.arange(len(gappy)), heavy.repeat(counts), padding])
    weights = np.concatenate([rows.weights, (rows.weights[heavy] / counts).repeat(counts), padding])
    weights[heavy], words = 0, len(sources) // WORD
    added = np.full(words - len(rows.word_weights) if len(rows.word_weights) else 0, piece)
    split = rows._replace(
        codes=rows.codes.take(sources, axis=1),
        weights=weights,
        bits=aligned_zeros((len(rows.bits), words), np.uint64),
        word_weights=np.concatenate([rows.word_weights, added]),
        positions=rows.positions.take(sources, axis=1),
    )
    for variable, natural in enumerate(rows.first + rows.arities):
        index_column(split, variable, False)
        split.bits[natural] = pack(rows.sent(variable)[sources])
    return split


def first_filling(incomplete: Rows, rng: np.random.Generator) -> Rows:
    """Each missing cell takes the value of its column in a random row that has one."""
    rows = incomplete.select(range(len(incomplete.arities)))
    for variable, column in enumerate(rows.codes):
        if (missing := column == MISSING).any():
            chances = (rows.weights + 1e-12) * ~missing
            donors = rng.choice(len(column), missing.sum(), p=chances / chances.sum()) if chances.any() else None
            column[missing] = 0 if donors is None else column[donors]
            if rows.numbers[variable] >= 0:
                rows.located(variable)[missing] = 0.5 if donors is None else rows.located(variable)[donors]
            index_column(rows, variable, False)
    return rows
