"""Forward sampling: each variable is drawn given its parents, for all rows at once."""

import numpy as np
from numpy.typing import NDArray

from mbsplit.errors import MbsplitError
from mbsplit.model.network import Network, Variable

Codes = dict[str, NDArray[np.uint8]]

_BLOCK = 2**15
"""Rows drawn at a time, so that the working arrays stay in the processor's cache."""


def generator(seed: int, purpose: str) -> np.random.Generator:
    """One seed gives unrelated streams to unrelated purposes."""
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise MbsplitError(f"the seed must be a whole number, zero or more, not {seed!r}")
    return np.random.default_rng([seed, *purpose.encode()])


def sample_codes(network: Network, rows: int, seed: int) -> Codes:
    """The number of every variable's state in each row, latents included."""
    if not isinstance(rows, int | np.integer) or rows < 1:
        raise MbsplitError(f"the number of rows must be a whole number, one or more, not {rows!r}")
    streams = dict(zip(network.variables, generator(seed, "rows").spawn(len(network.variables)), strict=True))
    codes: Codes = {}
    for name in network.causal_order():
        codes[name] = _draw(network[name], codes, rows, streams[name])
    return codes


def _draw(variable: Variable, codes: Codes, rows: int, rng: np.random.Generator) -> NDArray[np.uint8]:
    """A row's state is the number of its cumulative probabilities that a uniform draw reaches."""
    cumulative = variable.table.reshape(-1, len(variable.states)).cumsum(-1)
    thresholds = np.ascontiguousarray((cumulative[:, :-1] / cumulative[:, -1:]).T)
    try:
        column = np.zeros(rows, np.uint8)
    except (MemoryError, ValueError):
        raise MbsplitError(f"{rows:,} rows do not fit in memory") from None
    for start in range(0, rows, _BLOCK):
        block = slice(start, start + _BLOCK)
        configuration = np.ravel_multi_index([codes[p][block] for p in variable.parents], variable.table.shape[:-1])
        uniform = rng.random(len(column[block]))
        for threshold in thresholds:
            column[block] += uniform >= threshold[configuration]
    return column
