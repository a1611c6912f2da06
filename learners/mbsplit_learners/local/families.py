"""The cost of a family, remembered by a hash of its variables.

A variable's hash key stands for the contents of its column. When a latent is drawn afresh it gets a new key, so
the families that hold it go stale and no others do. The cache has a fixed size: a new entry evicts an old one.
"""

from typing import NamedTuple

import numpy as np

from mbsplit_learners.compiled.arrays import Codes, Flags, Floats, Ints, Words
from mbsplit_learners.compiled.kernel import inner_kernel, subroutine
from mbsplit_learners.compiled.reference import call

EXACT, ADDED, REMOVED, WITHOUT_TABLE, INDEPENDENCE = range(5)
"""What may be asked of a family.

EXACT is its cost. ADDED may be a quick and hopeful estimate of that, from the cost without the first parent, and
REMOVED one of the cost without the first parent, from the cost with it. WITHOUT_TABLE is the cost of the best other
kind. INDEPENDENCE is the p-value of the first parent in a least-squares fit.
"""
TREES, LINKS = 1, 2
"""Bits for the kinds beyond the table. The links are the logit, the ordinal and the noisy-or."""
EVERY_KIND = TREES | LINKS


class Scorer(NamedTuple):
    """All that the search knows of local models."""

    cost_family: int  # the address of `choosing.cost_family`
    chooser: int  # that of its state
    family: Ints  # the variables to cost, the child last
    arities: Ints
    kinds: Codes  # [child]: TREES and LINKS, which are tried beside the table for a family with no number or trait
    exact: Flags  # [1]: whether the last answer was no estimate
    work: Floats  # as `Counter.work`
    keys: Words  # [variable], and a final 0 so that variable −1 means none
    cached_hashes: Words
    cached_costs: Floats  # the same memory: each cost follows its hash, in one cache line


@subroutine
def child_key(scorer: Scorer, child: int) -> np.uint64:
    """The hash of a family without parents; each parent's key is XORed into it."""
    return (scorer.keys[child] + np.uint64(scorer.kinds[child])) * np.uint64(0x9E3779B97F4A7C15)


@subroutine
def cache_slot(scorer: Scorer, family_hash: np.uint64) -> int:
    """Where a family's cost is, if it is cached."""
    return int(np.int64(family_hash >> np.uint64(8))) & (len(scorer.cached_hashes) - 2)


@inner_kernel
def ask(subroutine: int, state: int, job: int, size: int) -> float:
    """One `call` from Python, by the addresses of a subroutine and its state."""
    return float(call(subroutine, state, job, size, np.uint64(0), 0.0, 0.0))
