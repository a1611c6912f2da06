"""Many rows under any mix of local models, by elimination with a beam as wide as the rows turn out to need.

Equal rows get equal answers, wherever they stand in the table.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mbsplit.inference.cells import Cells, Floats, is_known, stacked_positions, values_at
from mbsplit.model.answer import COVERAGE
from mbsplit.model.network import Network, Variable
from mbsplit_learners.completion.nodes import along
from mbsplit_learners.local.fitted import Scale

if TYPE_CHECKING:
    from mbsplit_learners.completion.rows import Completion

_BEAMS = (256, 1024, 4096)
_TRIAL_ROWS = 64
_SHORTFALL = 0.002
"""The nits a row that sampling may take from the log-likelihood, on average, before a wider beam is tried."""
_CHUNK_CELLS = 2**22
_TAILS = ((1 - COVERAGE) / 2, (1 + COVERAGE) / 2)


class Forecast(NamedTuple):
    probabilities: Floats
    """[row, state or bin]"""
    numbers: Floats | None
    """Of a number or a trait, [row, (mean, low, high)]."""


def log_likelihood(network: Network, names: Sequence[str], cells: Cells) -> Floats:
    logs = np.concatenate([np.zeros(0), *(each.log_probabilities for each in _completed(network, names, cells, None))])
    for name, column in cells.items():
        if (scale := network[name].scale) is not None:
            logs -= np.log(scale.accuracy) * (is_known(column) & ~_is_piled(scale, column))
    return logs


def forecast(network: Network, names: Sequence[str], cells: Cells, target: str) -> Forecast:
    variable, index = network[target], names.index(target)
    probabilities, numbers = [np.zeros((0, len(variable.states)))], [np.zeros((0, 3))]
    for found in _completed(network, names, cells, index):
        probabilities.append(found.marginals[index])
        if variable.scale is not None:
            numbers.append(mean_and_interval(variable.scale, *found.points[index]))
    if variable.scale is None:
        return of_states(variable, np.concatenate(probabilities))
    return Forecast(np.concatenate(probabilities), np.concatenate(numbers))


def of_states(variable: Variable, probabilities: Floats) -> Forecast:
    """For a trait, each state's probability is spread evenly up to half way to its neighbours."""
    if variable.trait is None:
        return Forecast(probabilities, None)
    values, below, rows = np.array(variable.trait), probabilities.cumsum(1), np.arange(len(probabilities))
    numbers = [probabilities @ values]
    for tail in _TAILS:
        state = (below >= tail).argmax(1)
        numbers.append(along(values, state + 0.5 - (below[rows, state] - tail) / probabilities[rows, state]))
    return Forecast(probabilities, np.stack(numbers, 1))


def mean_and_interval(scale: Scale, positions: Floats, weights: Floats) -> Floats:
    """[row, (mean, low, high)] from weighted points [row, point]. NaN where they have no weight."""
    order, rows = positions.argsort(1), np.arange(len(positions))
    below = np.take_along_axis(weights, order, 1).cumsum(1)
    ends = [values_at(scale, positions[rows, order[rows, (below >= tail).argmax(1)]]) for tail in _TAILS]
    numbers = np.stack([(along(scale.knots, positions) * weights).sum(1), *ends], 1)
    return np.where(below[:, -1:] > 0, numbers, np.nan)


def _is_piled(scale: Scale, values: Floats) -> NDArray[np.bool_]:
    """A value that many rows share has a probability rather than a density: a closed end, or a piece to itself."""
    knots, accuracy = scale.knots, scale.accuracy
    alone = (np.diff(knots) < 1.5 * accuracy) & (accuracy < 1e-3 * (knots[-1] - knots[0]))
    piled = np.r_[False, alone, False][np.searchsorted(knots, values)]
    low, high = scale.closed
    return np.asarray(piled | (low & (values < knots[0] + accuracy)) | (high & (values > knots[-1] - accuracy)))


def _completed(network: Network, names: Sequence[str], cells: Cells, target: int | None) -> Iterator[Completion]:
    """A chunk of rows at a time. Two trials on a few rows differ by four times what sampling takes from each."""
    from mbsplit_learners.completion.rows import complete_rows

    nodes, count = network.nodes(names), len(next(iter(cells.values())))
    asked = [] if target is None else [target]

    def complete(rows: slice, beam: int, seed: int) -> Completion:
        positions = stacked_positions(network, names, cells, rows)
        positions[asked] = np.nan
        return complete_rows(nodes, positions, None, seed, beam, 0, asked, by_content=True)

    few = slice(None, None, max(count // _TRIAL_ROWS, 1))
    for beam in _BEAMS:
        if beam == _BEAMS[-1] or (first := complete(few, beam, 1)).exact:
            break
        logs = np.array([first.log_probabilities, complete(few, beam, 2).log_probabilities]).clip(-1e100)
        if np.square(logs[0] - logs[1]).mean() / 4 < _SHORTFALL:
            break
    step = max(_CHUNK_CELLS // (len(names) + 4 * beam * sum(nodes[each].scale is not None for each in asked)), 1)
    for start in range(0, count, step):
        yield complete(slice(start, start + step), beam, 0)
