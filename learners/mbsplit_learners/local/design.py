"""One family's cases, laid out for fitting a model that adds up its parents' effects.

A case is an *entry*, which fixes the seen members, together with a joint state of the unseen ones. Each has a mass. So
the same layout serves a family of columns, which has a single joint state, and one with latents inside EM.

The parameters are a few leading ones (an ordinal's thresholds, a regression's spread), then a weight for each feature
and output. The constant is the first feature, the seen ones follow, and the unseen ones come last.
"""

from typing import NamedTuple

import numpy as np

from mbsplit_learners.compiled.arrays import Floats, Ints, aligned_zeros
from mbsplit_learners.compiled.kernel import brief_inner_kernel, inlined, subroutine
from mbsplit_learners.compiled.lanes import LANES, load, splat, store, total
from mbsplit_learners.compiled.reference import store_state
from mbsplit_learners.limits import MAX_WEIGHTS
from mbsplit_learners.local.fitted import NOISE_NODES
from mbsplit_learners.local.form import LOGIT, ORDINAL, REGRESSION
from mbsplit_learners.local.noise import SCRATCH

TILE = 256
"""Entries are taken this many at a time, so that their columns stay in the processor's cache."""
MAX_OUTPUTS = 15
"""A logit's cost grows as the square of its outputs, so a child with more states than this plus one has none."""

KIND, SHAPED, CLASSES, ENTRIES, STATES, SEEN, UNSEEN, OUTPUTS, LEADING, SIZE = range(10)
PRIOR_SPREAD, PRICE, ACCURACY, LEAST_NOISE, SQUARES, CASES, INFORMATION, WORK = range(8)


class Design(NamedTuple):
    sizes: Ints  # indexed by KIND to SIZE
    figures: Floats  # indexed by PRIOR_SPREAD to WORK
    columns: Floats  # [seen feature, entry], flat. The constant is 0 in an entry that does not count
    levels: Floats  # [joint state, unseen feature]
    outcomes: Floats  # [entry]: the child's state or response if it is seen, else 0
    unseen_outcomes: Floats  # [joint state]: the same if it is unseen
    masses: Floats  # [joint state, entry], flat
    logs: Floats  # [joint state, entry], flat: each case's log probability is added to this
    weights: Floats  # the parameters
    noise: Floats  # as `Fitted.noise`
    gradient: Floats  # of the log likelihood
    hessian: Floats  # of its negative, in the lower triangle
    steps: Floats  # scratch, [2, parameter]
    drives: Floats  # scratch, [output, entry of a tile]: η without the unseen features
    slopes: Floats  # scratch, as `drives`: mass × the derivative by η; then its sum over the joint states
    bends: Floats  # scratch, as `slopes` but for each pair of outputs: mass × minus the second derivative
    spare: Floats  # scratch, [·, entry of a tile]
    tallies: Floats  # scratch, [2, ·]: the mass in each class or at each node of the noise, and room for `fit_noise`


def make_design(
    entries: int,
    seen: int,
    states: int,
    unseen: int,
    outputs: int,
    size: int,
    shared: tuple[Floats, Floats] | None = None,
) -> Design:
    """With room for these sizes. `shared` are masses and logs that other designs use too."""

    def scratch(*shape: int) -> Floats:
        return aligned_zeros(shape, np.float64, np.empty)

    masses, logs = shared or (scratch(states * entries), scratch(states * entries))
    return Design(
        np.zeros(SIZE + 1, np.int64),
        np.zeros(WORK + 1),
        scratch(seen * entries),
        np.zeros((states, unseen)),
        np.zeros(entries),
        np.zeros(states),
        masses,
        logs,
        np.zeros(size),
        np.zeros(NOISE_NODES),
        np.empty(size),
        np.empty((size, size)),
        np.empty((2, size)),
        scratch(outputs, TILE),
        scratch(2 * outputs, TILE),
        scratch(outputs * (outputs + 1), TILE),
        scratch(max(outputs, 7) + 1, TILE),
        np.empty((2, SCRATCH)),
    )


EXAMPLE = make_design(LANES, 1, 1, 0, 1, 1)
"""Stands for the type of every design."""


@brief_inner_kernel
def pin_design(memory: Floats, design: Design) -> None:
    store_state(memory, design)


@brief_inner_kernel
def set_sizes(sizes: Ints, kind: int, classes: int, seen: int, unseen: int) -> bool:
    """False if the model would be too large."""
    sizes[KIND], sizes[CLASSES], sizes[SEEN], sizes[UNSEEN] = kind, classes, seen, unseen
    sizes[OUTPUTS] = classes - 1 if kind == LOGIT else 1
    sizes[LEADING] = classes - 2 if kind == ORDINAL else 1 if kind == REGRESSION else 0
    sizes[SIZE] = sizes[LEADING] + sizes[OUTPUTS] * (seen + unseen)
    return bool(sizes[SIZE] <= MAX_WEIGHTS and sizes[OUTPUTS] <= MAX_OUTPUTS)


@inlined
def parameter(design: Design, feature: int, output: int) -> int:
    return int(design.sizes[LEADING] + feature * design.sizes[OUTPUTS] + output)


@subroutine
def find_drives(design: Design, tile: int, count: int) -> None:
    for output in range(design.sizes[OUTPUTS]):
        for entry in range(0, count, LANES):
            drive, at = splat(0.0), tile + entry
            for feature in range(design.sizes[SEEN]):
                drive += load(design.columns, at) * design.weights[np.uint64(parameter(design, feature, output))]
                at += design.sizes[ENTRIES]
            store(design.drives, output * TILE + entry, drive)


@subroutine
def unseen_drive(design: Design, state: int, output: int) -> float:
    drive = 0.0
    for feature in range(design.sizes[UNSEEN]):
        drive += design.levels[state, feature] * design.weights[parameter(design, design.sizes[SEEN] + feature, output)]
    return drive


@subroutine
def add_state(design: Design, state: int, tile: int, count: int) -> None:
    """Credit one joint state's slopes and bends to its unseen features, and add them to the sums over states."""
    outputs, seen, unseen, levels = (
        design.sizes[OUTPUTS],
        design.sizes[SEEN],
        design.sizes[UNSEEN],
        design.levels[state],
    )
    products, pair = design.steps[1], 0
    for output in range(outputs):
        slope = _add_to_sum(design.slopes, output, outputs, state, count)
        for feature in range(unseen):
            design.gradient[parameter(design, seen + feature, output)] += levels[feature] * slope
        for other in range(output + 1):
            products[0] = _add_to_sum(design.bends, pair, outputs * (outputs + 1) // 2, state, count)
            _multiply(design, design.bends[pair], tile, count, 1, seen, products)
            for feature in range(unseen):
                for earlier in range(seen + feature + 1):
                    product = products[earlier] if earlier < seen else products[0] * levels[earlier - seen]
                    _add_bend(design, seen + feature, earlier, output, other, levels[feature] * product)
            pair += 1


@subroutine
def _add_to_sum(lines: Floats, line: int, sums: int, state: int, count: int) -> float:
    """Add a line to the one `sums` further on, which the first state starts afresh. Returns its total."""
    summed = splat(0.0)
    for entry in range(line * TILE, line * TILE + count, LANES):
        value = load(lines, entry)
        store(lines, entry + sums * TILE, value + load(lines, entry + sums * TILE) if state else value)
        summed += value
    return float(total(summed))


@subroutine
def add_seen(design: Design, tile: int, count: int) -> None:
    """Credit the slopes and bends, summed over the joint states if there are several, to the seen features."""
    outputs, seen, several = design.sizes[OUTPUTS], design.sizes[SEEN], design.sizes[STATES] > 1
    products, weighted, pair = design.steps[1], design.spare[0], outputs * (outputs + 1) // 2 * several
    for output in range(outputs):
        _multiply(design, design.slopes[outputs * several + output], tile, count, 0, seen, products)
        for feature in range(seen):
            design.gradient[parameter(design, feature, output)] += products[feature]
        for other in range(output + 1):
            for feature in range(seen):
                column = feature * design.sizes[ENTRIES] + tile
                for entry in range(0, count, LANES):
                    store(
                        weighted, entry, load(design.bends, pair * TILE + entry) * load(design.columns, column + entry)
                    )
                _multiply(design, weighted, tile, count, 0, feature + 1, products)
                for earlier in range(feature + 1):
                    _add_bend(design, feature, earlier, output, other, products[earlier])
            pair += 1


@inlined
def _add_bend(design: Design, feature: int, earlier: int, output: int, other: int, bend: float) -> None:
    design.hessian[np.uint64(parameter(design, feature, output)), np.uint64(parameter(design, earlier, other))] += bend
    if other != output and earlier != feature:
        design.hessian[parameter(design, feature, other), parameter(design, earlier, output)] += bend


@subroutine
def _multiply(design: Design, line: Floats, tile: int, count: int, first: int, end: int, out: Floats) -> None:
    """The product of a line with each of some columns, four at a time."""
    columns, stride, last = design.columns, design.sizes[ENTRIES], end - 1
    for feature in range(first, end, 4):
        a, b, c, d = feature, min(feature + 1, last), min(feature + 2, last), min(feature + 3, last)
        sum_a = sum_b = sum_c = sum_d = splat(0.0)
        for entry in range(0, count, LANES):
            value, at = load(line, entry), tile + entry
            sum_a, sum_b = (
                sum_a + value * load(columns, a * stride + at),
                sum_b + value * load(columns, b * stride + at),
            )
            sum_c, sum_d = (
                sum_c + value * load(columns, c * stride + at),
                sum_d + value * load(columns, d * stride + at),
            )
        out[a], out[b], out[c], out[d] = total(sum_a), total(sum_b), total(sum_c), total(sum_d)
