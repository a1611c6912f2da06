"""Noise that is not normal: a smoothed histogram of the residuals, in units of their standard deviation."""

import math

import numpy as np

from mbsplit_learners.compiled.arrays import Floats
from mbsplit_learners.compiled.kernel import inlined, subroutine
from mbsplit_learners.compiled.lanes import LANES, Lanes, at_least, at_most, load, splat, store, total
from mbsplit_learners.compiled.special import exp, log, rounded
from mbsplit_learners.local.fitted import NOISE_NODES, NOISE_REACH, NOISE_TAIL

STEP = 2 * NOISE_REACH / (NOISE_NODES - 1)
SCRATCH = 3 * NOISE_NODES + LANES
"""The room that `fit_noise` needs."""
_BANDWIDTH = 0.9  # times n to the −1/5, as in Silverman's rule
_OVER_ROUNDING = 0.7  # the least bandwidth in steps of the values' accuracy: any less would see the steps themselves
_STRAYS = 2.0  # cases spread over the tails, so that no residual is impossible


@inlined
def noise_price(cases: float) -> float:
    """As for eight parameters. In a normal sample the histogram gains under half of this by chance."""
    return 4 * math.log(cases + 2)


@inlined
def locate(residuals: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """Each residual's node, its fraction of the way to the next, and its cost for lying beyond the reach."""
    inside = at_most(at_least(residuals, -NOISE_REACH + 1e-6), NOISE_REACH - 1e-6)
    position = (inside + NOISE_REACH) * (1 / STEP)
    node = rounded(position - 0.5)
    return node, position - node, at_least(residuals - inside, inside - residuals) * NOISE_TAIL


@subroutine
def tally(nodes: Floats, across: Floats, weights: Floats, counts: Floats) -> None:
    """Share each weight between the two nodes around its residual."""
    for entry in range(len(nodes)):
        node, further = np.uint64(np.int64(nodes[entry])), weights[entry] * across[entry]
        counts[node] += weights[entry] - further
        counts[node + np.uint64(1)] += further


@subroutine
def fit_noise(counts: Floats, accuracy: float, logs: Floats, scratch: Floats) -> float:
    """From the weight at each node, set `logs` to the log density there. Returns the residuals' cost under it."""
    cases = 0.0
    for index in range(SCRATCH):
        scratch[index] = 0.0
    for node in range(NOISE_NODES):
        scratch[NOISE_NODES + node], cases = counts[node], cases + counts[node]
    width = max(_BANDWIDTH * (cases + 1) ** -0.2, _OVER_ROUNDING * accuracy, 0.7 * STEP) / STEP
    reach = min(int(4 * width) + 1, NOISE_NODES - 1)
    for node in range(NOISE_NODES):
        logs[node] = _STRAYS * STEP / math.pi / (1 + (node * STEP - NOISE_REACH) ** 2) ** 1.5
    for shift in range(-reach, reach + 1):
        share = math.exp(-((shift / width) ** 2) / 2) / (width * math.sqrt(2 * math.pi))
        for node in range(0, NOISE_NODES, LANES):
            store(logs, node, load(logs, node) + load(scratch, NOISE_NODES + node + shift) * share)
    for node in range(0, NOISE_NODES, LANES):
        store(scratch, node, log(load(logs, node)))
    scratch[NOISE_NODES] = scratch[NOISE_NODES - 1]
    area = cost = splat(0.0)
    for node in range(0, NOISE_NODES, LANES):  # Simpson's rule
        area += load(logs, node) + exp((load(scratch, node) + load(scratch, node + 1)) * 0.5) * 2.0
    whole = math.log(total(area) * STEP / 3 + (logs[0] + logs[NOISE_NODES - 1]) / NOISE_TAIL)
    for node in range(0, NOISE_NODES, LANES):
        store(logs, node, load(scratch, node) - whole)
        cost -= load(counts, node) * load(logs, node)
    return float(total(cost))


@subroutine
def information(logs: Floats) -> float:
    """Fisher's, about the noise's centre: 1 for the normal, and more for any other shape."""
    summed = 0.0
    for node in range(NOISE_NODES - 1):
        summed += math.exp((logs[node] + logs[node + 1]) / 2) * (logs[node + 1] - logs[node]) ** 2 / STEP
    return summed
