"""The working arrays for one row, which every row reuses."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mbsplit_learners.compiled.arrays import Floats, Ints, Words
from mbsplit_learners.completion.packing import Packed

KNOWN, SET, NEEDED, BARREN = range(4)
"""What a cell is: scored; given but not scored; unknown; or unknown, with nothing scored or asked for below it."""

CELL = np.dtype(
    [
        # The cell's position and its state or bin. A regression's cell is an interval of its response.
        *((name, np.float64) for name in ["position", "low", "high", "width"]),
        *((name, np.int64) for name in ["state", "role", "marginal"]),
        # Its unknown parents, those of them not yet assigned, and the families below it that still await their factor.
        *((name, np.int64) for name in ["unknowns", "waiting", "pending"]),
        # The step that takes in its factor, and the last step that needs its value.
        *((name, np.int64) for name in ["step", "last_step"]),
    ]
)
EDGE = np.dtype([("source", np.int32), ("target", np.int32), ("position", np.float64), ("weight", np.float64)])
"""An edge of the lattice extends a particle by one unknown's position, and leads to a particle of the next step."""


class Work(NamedTuple):
    model: Packed
    cells: NDArray[np.void]
    """[variable]"""
    unknown_links: Ints
    """From a family's `first_link`, the links from its unknown parents."""
    known_sums: Floats
    """From a family's `sums`, its intercepts plus the effects of its known parents."""
    drive: Floats
    """[output]: the sum over all parents, for the family in hand. `partial` leaves one parent out."""
    partial: Floats
    chances: Floats
    """[state]"""
    steps: Ints
    """The needed unknowns, in the order of their assignment."""
    frontier: Ints
    """The assigned unknowns that a later factor needs."""
    held: Floats
    """[variable of the frontier, particle]: its position."""
    weights: Floats
    """[particle]"""
    spare: Floats
    groups: Ints
    """[particle]: particles of one group agree on all that the next step needs."""
    keys: Words
    buckets: Ints
    edges: NDArray[np.void]
    edge_starts: Ints
    """[step]"""
    products: Floats
    """[candidate]: its weight is products × exp(logs), which spares most logarithms and cannot underflow."""
    logs: Floats
    merged: Floats
    """[candidate, after merging]: its weight, and in `survivors` the particle that it becomes."""
    survivors: Ints
    random: Words


def workspace(model: Packed, beam: int, edges: int) -> Work:
    """Room for `beam` particles, and a lattice of so many edges."""
    variables, count = model.variables, len(model.variables)
    states = int(variables["states"].max(initial=2))
    candidates = (beam + 1) * max(states, 2)
    return Work(
        model=model,
        cells=np.zeros(count, CELL),
        unknown_links=np.zeros(len(model.links), np.int64),
        known_sums=np.zeros(variables["outputs"].sum()),
        drive=np.zeros(states),
        partial=np.zeros(states),
        chances=np.zeros(states),
        steps=np.zeros(count, np.int64),
        frontier=np.zeros(count, np.int64),
        held=np.empty((count, beam)),
        weights=np.zeros(beam),
        spare=np.zeros(beam),
        groups=np.zeros(beam, np.int64),
        keys=np.zeros(beam, np.uint64),
        buckets=np.zeros(2 * beam, np.int64),
        edges=np.empty(edges, EDGE),
        edge_starts=np.zeros(count + 1, np.int64),
        products=np.empty(candidates),
        logs=np.empty(candidates),
        merged=np.empty(candidates),
        survivors=np.empty(candidates, np.int64),
        random=np.zeros(1, np.uint64),
    )
