"""The array types that kernels take, and random numbers inside them."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from mbsplit_learners.compiled.kernel import subroutine

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Words = NDArray[np.uint64]
Codes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Indices = NDArray[np.uint32]
Positions = NDArray[np.float32]

_CACHE_LINE = 64


def aligned_zeros(shape: tuple[int, ...], dtype: type, make: Callable[..., NDArray] = np.zeros) -> NDArray:
    """Zeros, or what `make` gives, starting on a cache line, so that no load of eight lanes straddles two."""
    size = np.dtype(dtype).itemsize * math.prod(shape)
    raw = make(size + _CACHE_LINE, np.uint8)
    start = -raw.__array_interface__["data"][0] % _CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)


def summed_by(groups: NDArray[np.integer], weights: Floats | None, count: int = 0) -> Floats:
    """The total weight in each of at least `count` groups."""
    return np.bincount(groups, weights, count).astype(np.float64, copy=False)


def random_words(rng: np.random.Generator, count: int) -> Words:
    """Random hash keys; or, with a count of one, the state for `uniform`."""
    return rng.bit_generator.random_raw(count)


@subroutine
def scramble(word: np.uint64) -> np.uint64:
    """SplitMix64's mixing function."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@subroutine
def uniform(state: Words) -> float:
    """A draw from [0, 1). Advances `state`."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    return float(np.int64(scramble(state[0]) >> np.uint64(11))) * 2.0**-53


@subroutine
def below(state: Words, limit: int) -> int:
    """A draw from range(limit). Advances `state`."""
    return int(uniform(state) * limit)
