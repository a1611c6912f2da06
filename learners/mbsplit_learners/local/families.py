"""The cost of a family, remembered by a hash of its variables.

A variable's hash key stands for the contents of its column. When a latent is drawn afresh it gets a new key, so
the families that hold it go stale and no others do. The cache has a fixed size: a new entry evicts an old one.
"""

import math
from typing import NamedTuple

import numpy as np

from mbsplit_learners.compiled.arrays import Floats, Words, random_words
from mbsplit_learners.compiled.kernel import subroutine
from mbsplit_learners.data.counting import Counter, count_family, make_counter
from mbsplit_learners.data.rows import Rows
from mbsplit_learners.local.table import Score, TablePriors, make_priors, set_pseudo_counts, table_cost

MAX_CACHE_ENTRIES = 1 << 21


class Scorer(NamedTuple):
    """Everything needed to price a family."""

    counter: Counter
    priors: TablePriors
    keys: Words  # [variable], and a final 0 so that variable −1 means none
    cached_hashes: Words
    cached_costs: Floats  # the same memory: each cost follows its hash, in one cache line


def make_scorer(rows: Rows, score: Score, frequencies: Floats, rng: np.random.Generator) -> Scorer:
    """`frequencies` has an entry for each line of the observed variables' bitsets."""
    priors = make_priors(score, len(rows.bits), float(rows.weights.sum()))
    flat, centred = np.array([score.flat, score.centred], np.float64)
    for line, arity in zip(rows.first.tolist(), rows.arities.tolist(), strict=True):
        if line < len(frequencies):
            set_pseudo_counts(priors, flat, centred, line, frequencies[line : line + arity])
    keys = random_words(rng, len(rows.arities) + 1)
    keys[-1] = 0
    entries = min(1 << (min(len(keys), 32) * len(keys) * 32).bit_length(), MAX_CACHE_ENTRIES)
    cache = np.zeros(2 * entries, np.uint64)
    return Scorer(make_counter(rows), priors, keys, cache, cache.view(np.float64)[1:])


@subroutine
def child_key(scorer: Scorer, child: int) -> np.uint64:
    """The hash of a family without parents; each parent's key is XORed into it."""
    return scorer.keys[child] * np.uint64(0x9E3779B97F4A7C15)


@subroutine
def cache_slot(scorer: Scorer, family_hash: np.uint64) -> int:
    """Where a family's cost is, if it is cached."""
    return int(np.int64(family_hash >> np.uint64(8))) & (len(scorer.cached_hashes) - 2)


@subroutine
def count_and_cost(scorer: Scorer, size: int, base_key: np.uint64) -> float:
    """The cost of the family in `scorer.counter.family[:size]`, without the cache. See `count_family`."""
    counter = scorer.counter
    cells, child = count_family(counter, size, base_key), counter.family[size - 1]
    if not cells:
        return math.inf
    return table_cost(scorer.priors, counter.rows.first[child], counter.rows.arities[child], counter.counts[:cells])
