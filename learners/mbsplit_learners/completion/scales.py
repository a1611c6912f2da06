"""Moving between a number's position, its value and its bin. No position, even NaN, leads outside an array."""

import math

import numpy as np

from mbsplit_learners.compiled.arrays import Floats
from mbsplit_learners.compiled.kernel import subroutine
from mbsplit_learners.completion.nodes import FARTHEST
from mbsplit_learners.completion.packing import FINEST, NONE, Packed


@subroutine
def piece_of(position: float, points: int) -> int:
    return int(min(position, points - 2.0)) if position > 0.0 else 0


@subroutine
def along(values: Floats, start: int, points: int, position: float) -> float:
    """The function whose values at the points begin at `start`."""
    piece = piece_of(position, points)
    return values[start + piece] + (position - piece) * (values[start + piece + 1] - values[start + piece])


@subroutine
def inverse(values: Floats, start: int, points: int, level: float) -> float:
    """The position at which a rising function reaches `level`."""
    piece = 0
    while piece < points - 2 and values[start + piece + 1] < level:
        piece += 1
    position = piece + (level - values[start + piece]) / (values[start + piece + 1] - values[start + piece])
    return min(position, FARTHEST) if position > -FARTHEST else -FARTHEST


@subroutine
def state_at(model: Packed, variable: int, position: float) -> int:
    """The state, or for a number the bin."""
    own = model.variables[variable]
    if own.knots == NONE:
        return int(position)
    state = 0
    while state < own.states - 1 and model.values[own.cuts + state] < position:
        state += 1
    return state


@subroutine
def as_recorded(model: Packed, variable: int, position: float) -> float:
    """The position of a number once it has been rounded to its accuracy, and held to its closed ends."""
    own, values = model.variables[variable], model.values
    if own.accuracy > FINEST:
        value = along(values, own.knots, own.points, position)
        first = values[own.knots + piece_of(position, own.points)]  # Values are counted from the nearest knot below.
        if own.highest < math.inf and value > values[own.knots + own.points - 1] - own.accuracy:
            return own.highest
        value = first + own.accuracy * (np.floor((value - first) / own.accuracy) + 0.5)
        position = inverse(values, own.knots, own.points, value)
    return float(np.float32(min(max(position, own.lowest), own.highest)))
