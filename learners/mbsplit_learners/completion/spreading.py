"""Points that cover several dimensions more evenly than random ones do (Richtmyer's sequence)."""

import numpy as np

from mbsplit_learners.compiled.arrays import Floats


def _strides() -> Floats:
    """The square roots of primes, modulo one, but for those so near a simple fraction that their multiples bunch."""
    roots = np.sqrt([n for n in range(2, 1000) if all(n % d for d in range(2, int(n**0.5) + 1))]) % 1
    multiples = np.arange(1, 257)[:, None]
    return roots[(multiples * np.abs(multiples * roots - np.round(multiples * roots))).min(0) > 0.1]


STRIDES = _strides()
"""The multiples of each, modulo one, spread evenly. Each dimension takes its own, or two would move in step."""
