"""From η to the child's probability, for each additive kind, over one tile of entries in one joint state.

With `deriving`, each function returns the log likelihood and fills the design's slopes and bends. Without it, each adds
every case's log probability to the design's logs.
"""

import math

import numpy as np

from mbsplit_learners.compiled.kernel import inlined, subroutine
from mbsplit_learners.compiled.lanes import LANES, Lanes, at_least, at_most, equal, load, splat, store, total
from mbsplit_learners.compiled.special import exp, log, normal_below
from mbsplit_learners.local.design import (
    CASES,
    CLASSES,
    ENTRIES,
    INFORMATION,
    KIND,
    OUTPUTS,
    SEEN,
    SQUARES,
    TILE,
    UNSEEN,
    Design,
    parameter,
    unseen_drive,
)
from mbsplit_learners.local.fitted import LEAST_LEAK
from mbsplit_learners.local.form import NOISY_OR
from mbsplit_learners.local.noise import STEP, locate, tally

_HUGE = 300.0  # exp of this, squared, is still finite
_HALF_LN_2PI = math.log(2 * math.pi) / 2
_LOW, _HIGH, _GAP, _LOW_SLOPE, _HIGH_SLOPE, _LOW_BEND, _HIGH_BEND = range(1, 8)  # an ordinal's lines of `spare`


@inlined
def _mass(design: Design, state: int, entry: int) -> Lanes:
    return load(design.masses, state * design.sizes[ENTRIES] + entry) * load(design.columns, entry)


@inlined
def _add_logs(design: Design, state: int, entry: int, logs: Lanes) -> None:
    at = state * design.sizes[ENTRIES] + entry
    store(design.logs, at, load(design.logs, at) + logs * load(design.columns, entry))


@subroutine
def logit(design: Design, state: int, tile: int, count: int, deriving: bool) -> float:
    outputs, odds, shifts, likelihood = design.sizes[OUTPUTS], design.spare, design.steps[1], splat(0.0)
    for output in range(outputs):
        shifts[output] = unseen_drive(design, state, output)
    for entry in range(0, count, LANES):
        outcome, summed, logs = (
            load(design.outcomes, tile + entry) + design.unseen_outcomes[state],
            splat(1.0),
            splat(0.0),
        )
        for output in range(outputs):
            drive = at_most(load(design.drives, output * TILE + entry) + shifts[output], _HUGE)
            odd = exp(drive)
            store(odds, output * TILE + entry, odd)
            summed, logs = summed + odd, logs + drive * equal(outcome, output + 1.0)
        logs -= log(summed)
        if not deriving:
            _add_logs(design, state, tile + entry, logs)
            continue
        mass, inverse, pair = _mass(design, state, tile + entry), 1.0 / summed, 0
        likelihood += mass * logs
        for output in range(outputs):
            expected = load(odds, output * TILE + entry) * inverse * mass
            store(design.slopes, output * TILE + entry, mass * equal(outcome, output + 1.0) - expected)
            for other in range(output + 1):
                chance = load(odds, other * TILE + entry) * inverse
                store(design.bends, pair * TILE + entry, expected * ((1.0 if other == output else 0.0) - chance))
                pair += 1
    return float(total(likelihood))


@subroutine
def noisy_or(design: Design, state: int, tile: int, count: int, deriving: bool) -> float:
    """Also the noisy-and, which is the same with the child's states swapped."""
    shift, likelihood = unseen_drive(design, state, 0), splat(0.0)
    for entry in range(0, count, LANES):
        outcome = load(design.outcomes, tile + entry) + design.unseen_outcomes[state]
        on, drive = outcome if design.sizes[KIND] == NOISY_OR else 1.0 - outcome, load(design.drives, entry) + shift
        above, short = at_most(at_least(drive, LEAST_LEAK), 30.0), at_most(drive * (1 / LEAST_LEAK) - 1.0, 0.0)
        quiet = exp(0.0 - above)
        chance = (1.0 - quiet) * exp(short)
        logs = log(on * (1.0 - quiet) + (1.0 - on) * (1.0 - chance)) + on * short
        if not deriving:
            _add_logs(design, state, tile + entry, logs)
            continue
        mass, rate = _mass(design, state, tile + entry), quiet / (1.0 - quiet)  # of the log of the chance
        likelihood += mass * logs
        slope = rate * (on - (1.0 - on) * chance / (1.0 - chance))
        store(design.slopes, entry, mass * slope)
        store(design.bends, entry, mass * rate)  # Fisher's scoring, whose step never takes a drive below zero
    return float(total(likelihood))


@inlined
def threshold(design: Design, index: int) -> float:
    """Between an ordinal's states `index` and `index + 1`. The first is fixed at 0, as η has a constant."""
    if index < 0 or index > design.sizes[CLASSES] - 2:
        return math.copysign(_HUGE / 4, index)
    return float(design.weights[index - 1]) if index else 0.0


@subroutine
def ordinal(design: Design, state: int, tile: int, count: int, deriving: bool) -> float:
    """σ(high − η) − σ(low − η) = σ(high − η)·σ(η − low)·(1 − exp(low − high)): two logits, and a constant for each gap.

    The gaps' own derivatives are left to the caller, with each state's mass in `tallies`.
    """
    spare, shift, likelihood = design.spare, unseen_drive(design, state, 0), splat(0.0)
    for entry in range(count if state == 0 else 0):
        outcome = int(design.outcomes[tile + entry])
        spare[_LOW, entry], spare[_HIGH, entry] = threshold(design, outcome - 1), threshold(design, outcome)
    for entry in range(0, count, LANES):
        drive = at_most(at_least(load(design.drives, entry) + shift, -_HUGE / 5), _HUGE / 5)
        low, high = load(spare, _LOW * TILE + entry), load(spare, _HIGH * TILE + entry)
        if state == 0:
            store(spare, _GAP * TILE + entry, 1.0 - exp(low - high))
        under, over = 1.0 / (1.0 + exp(low - drive)), 1.0 / (1.0 + exp(drive - high))
        logs = log(under * over * load(spare, _GAP * TILE + entry))
        if not deriving:
            _add_logs(design, state, tile + entry, logs)
            continue
        mass = _mass(design, state, tile + entry)
        likelihood += mass * logs
        low_slope, high_slope = mass * (1.0 - under), mass * (1.0 - over)
        store(spare, _LOW_SLOPE * TILE + entry, low_slope)
        store(spare, _HIGH_SLOPE * TILE + entry, high_slope)
        store(spare, _LOW_BEND * TILE + entry, low_slope * under)
        store(spare, _HIGH_BEND * TILE + entry, high_slope * over)
        store(design.slopes, entry, low_slope - high_slope)
        store(design.bends, entry, low_slope * under + high_slope * over)
    if deriving:
        _derive_thresholds(design, state, tile, count)
    return float(total(likelihood))


@subroutine
def _derive_thresholds(design: Design, state: int, tile: int, count: int) -> None:
    spare, hessian, entries, seen = design.spare, design.hessian, design.sizes[ENTRIES], design.sizes[SEEN]
    first = parameter(design, 0, 0)
    for entry in range(count):
        outcome, at = int(design.outcomes[tile + entry]), tile + entry
        mass = design.masses[state * entries + at] * design.columns[at]
        design.tallies[0, outcome] += mass
        for side in range(2 if mass > 1e-6 else 0):
            index = outcome - 2 + side
            if 0 <= index < first:
                bend = spare[_LOW_BEND + side, entry]
                design.gradient[index] += spare[_LOW_SLOPE + side, entry] * (2 * side - 1)
                hessian[index, index] += bend
                for feature in range(seen):
                    hessian[np.uint64(first + feature), np.uint64(index)] -= (
                        bend * design.columns[np.uint64(feature * entries + at)]
                    )
                for feature in range(design.sizes[UNSEEN]):
                    hessian[first + seen + feature, index] -= bend * design.levels[state, feature]


@subroutine
def normal(design: Design, state: int, tile: int, count: int, deriving: bool) -> float:
    """The first parameter is the log of the noise's spread. Adds up the mass and the squared residuals."""
    shift, inverse = design.unseen_outcomes[state] - unseen_drive(design, state, 0), math.exp(-2 * design.weights[0])
    constant, squares, cases = design.weights[0] + _HALF_LN_2PI, splat(0.0), splat(0.0)
    for entry in range(0, count, LANES):
        residual = load(design.outcomes, tile + entry) - load(design.drives, entry) + shift
        if not deriving:
            _add_logs(design, state, tile + entry, residual * residual * (-inverse / 2) - constant)
            continue
        mass = _mass(design, state, tile + entry)
        squares, cases = squares + mass * residual * residual, cases + mass
        store(design.slopes, entry, mass * residual * inverse)
        store(design.bends, entry, mass * inverse)
    design.figures[SQUARES] += total(squares)
    design.figures[CASES] += total(cases)
    return float(-total(squares) * inverse / 2 - total(cases) * constant)


@subroutine
def censored(design: Design, state: int, tile: int, count: int, deriving: bool) -> float:
    """Tobin's model in Olsen's form, which is concave: the response is the first feature, so η is the residual over σ.

    An outcome is 1 for a pile at the low end, −1 at the high end, and 0 for a value. The values' mass is added up.
    """
    shift, likelihood, cases = unseen_drive(design, state, 0), splat(0.0), splat(0.0)
    constant = math.log(max(design.weights[1], 1e-100)) - _HALF_LN_2PI
    for entry in range(0, count, LANES):
        side, residual = load(design.outcomes, tile + entry), load(design.drives, entry) + shift
        edge, value = at_most(at_least(side * residual, -30.0), 30.0), equal(side, 0.0)
        beyond = normal_below(edge)
        logs = value * (constant - residual * residual * 0.5) + (1.0 - value) * log(beyond)
        if not deriving:
            _add_logs(design, state, tile + entry, logs)
            continue
        mass, hazard = _mass(design, state, tile + entry), exp(edge * edge * -0.5 - _HALF_LN_2PI) / beyond
        likelihood, cases = likelihood + mass * logs, cases + mass * value
        store(design.slopes, entry, mass * (side * hazard - value * residual))
        store(design.bends, entry, mass * (value + (1.0 - value) * hazard * (edge + hazard)))
    design.figures[CASES] += total(cases)
    return float(total(likelihood))


@subroutine
def shaped(design: Design, state: int, tile: int, count: int, deriving: bool) -> float:
    """As `normal`, with the noise's own density. Adds the residuals to the histogram in `tallies`."""
    shift, inverse, noise = -unseen_drive(design, state, 0), math.exp(-design.weights[0]), design.noise
    nodes, across, logs, rises = design.spare[1], design.spare[2], design.spare[3], design.spare[4]
    for entry in range(0, count, LANES):
        residual = (load(design.outcomes, tile + entry) - load(design.drives, entry) + shift) * inverse
        node, fraction, tail = locate(residual)
        store(nodes, entry, node)
        store(across, entry, fraction)
        store(logs, entry, 0.0 - tail - design.weights[0])
    for entry in range(count):
        index = np.uint64(np.int64(nodes[entry]))
        rises[entry] = noise[index + np.uint64(1)] - noise[index]
        logs[entry] += noise[index] + across[entry] * rises[entry]
    likelihood, masses = splat(0.0), design.spare[5]
    for entry in range(0, count, LANES):
        if not deriving:
            _add_logs(design, state, tile + entry, load(logs, entry))
            continue
        mass = _mass(design, state, tile + entry)
        likelihood += mass * load(logs, entry)
        store(masses, entry, mass)
        store(design.slopes, entry, mass * load(rises, entry) * (-inverse / STEP))
        store(design.bends, entry, mass * (design.figures[INFORMATION] * inverse * inverse))
    if deriving:
        tally(nodes[:count], across, masses, design.tallies[0])
    return float(total(likelihood))
