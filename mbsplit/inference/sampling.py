"""Forward sampling: each variable is drawn given its parents, for all rows at once."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from mbsplit.errors import MbsplitError
from mbsplit.inference.cells import bins_of, values_at
from mbsplit.model.network import Network, Variable

_BLOCK = 2**15
"""Rows drawn at a time, so that the working arrays stay in the processor's cache."""
_BLOCK_CELLS = 2**23


def generator(seed: int, purpose: str) -> np.random.Generator:
    """One seed gives unrelated streams to unrelated purposes."""
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise MbsplitError(f"the seed must be a whole number, zero or more, not {seed!r}")
    return np.random.default_rng([seed, *purpose.encode()])


def sample_cells(network: Network, rows: int, seed: int) -> dict[str, NDArray]:
    """Rows of every variable, latents included: a number's values, and the numbers of any other's states."""
    if not isinstance(rows, int | np.integer) or rows < 1:
        raise MbsplitError(f"the number of rows must be a whole number, one or more, not {rows!r}")
    rng, variables = generator(seed, "rows"), network.variables
    try:
        cells: dict[str, NDArray] = {
            name: np.zeros(rows, float if v.scale else np.uint8) for name, v in variables.items()
        }
    except (MemoryError, ValueError):
        raise MbsplitError(f"{rows:,} rows do not fit in memory") from None
    if all(variable.is_table for variable in variables.values()):
        streams = dict(zip(variables, rng.spawn(len(variables)), strict=True))
        for name in network.causal_order():
            _draw_from_table(network[name], cells, streams[name])
    else:
        _draw_from_models(network, cells, rows, rng)
    return cells


def sample_codes(network: Network, rows: int, seed: int) -> dict[str, NDArray[np.uint8]]:
    """The same, with each number in its bins."""
    return {name: bins_of(network[name], column) for name, column in sample_cells(network, rows, seed).items()}


def in_name_order(network: Network, names: Iterable[str]) -> Network:
    """A part whose rows do not depend on how the variables were arranged. It must hold its own parents."""
    return Network(network[name] for name in sorted(names))


def _draw_from_models(network: Network, cells: dict[str, NDArray], rows: int, rng: np.random.Generator) -> None:
    from mbsplit_learners.completion.rows import complete_rows

    names = list(network.variables)
    nodes, step = network.nodes(names), max(_BLOCK_CELLS // len(names), 1)
    for start in range(0, rows, step):
        unknown = np.full((len(names), min(step, rows - start)), np.nan, np.float32)
        drawn = complete_rows(nodes, unknown, None, int(rng.integers(2**63)), beam=1).draws[0]
        for name, node, positions in zip(names, nodes, drawn, strict=True):
            cells[name][start : start + step] = positions if node.scale is None else values_at(node.scale, positions)


def _draw_from_table(variable: Variable, codes: dict[str, NDArray], rng: np.random.Generator) -> None:
    """A row's state is the number of its cumulative probabilities that a uniform draw reaches."""
    cumulative = variable.table.reshape(-1, len(variable.states)).cumsum(-1)
    thresholds = np.ascontiguousarray((cumulative[:, :-1] / cumulative[:, -1:]).T)
    column = codes[variable.name]
    for start in range(0, len(column), _BLOCK):
        block = slice(start, start + _BLOCK)
        configuration = np.ravel_multi_index([codes[p][block] for p in variable.parents], variable.table.shape[:-1])
        uniform = rng.random(len(column[block]))
        for threshold in thresholds:
            column[block] += uniform >= threshold[configuration]
