"""A regression's noise: its density, the probability of an interval, and its quantiles.

`noise` is NORMAL, or says where in `values` the result of `packed_noise` starts.
"""

import math

import numpy as np
from scipy.special import exprel

from mbsplit_learners.compiled.arrays import Floats
from mbsplit_learners.compiled.kernel import subroutine
from mbsplit_learners.local.fitted import NOISE_NODES, NOISE_REACH, NOISE_TAIL

NORMAL = -1
HALF_LN_2PI = math.log(2 * math.pi) / 2
_STEP = 2 * NOISE_REACH / (NOISE_NODES - 1)
_MIRROR = 2 * NOISE_NODES
_MEDIAN = 2 * _MIRROR


def packed_noise(logs: Floats) -> Floats:
    """The log density and the mass below each node; the same for the mirror image; then the median."""
    logs = (logs - logs.max()).clip(-600)
    pieces = _STEP * np.exp(logs[:-1]) * exprel(np.diff(logs))
    masses = np.concatenate([np.exp(logs[:1]) / NOISE_TAIL, pieces, np.exp(logs[-1:]) / NOISE_TAIL])
    logs, masses = logs - np.log(masses.sum()), masses / masses.sum()
    below, above = masses.cumsum()[:-1], masses[::-1].cumsum()[:-1]
    median = np.interp(0.5, below, np.linspace(-NOISE_REACH, NOISE_REACH, NOISE_NODES))
    return np.concatenate([logs, below, logs[::-1], above, [median]])


@subroutine
def log_density(values: Floats, noise: int, z: float) -> float:
    if noise == NORMAL:
        return -0.5 * z * z - HALF_LN_2PI
    if not abs(z) < NOISE_REACH:
        return values[noise + (NOISE_NODES - 1 if z > 0 else 0)] - NOISE_TAIL * (abs(z) - NOISE_REACH)
    steps = (z + NOISE_REACH) / _STEP
    node = min(int(steps), NOISE_NODES - 2)
    return values[noise + node] + (steps - node) * (values[noise + node + 1] - values[noise + node])


@subroutine
def _log_below(values: Floats, noise: int, z: float) -> float:
    if noise == NORMAL:
        if z > -30.0:
            return math.log(0.5 * math.erfc(-z / math.sqrt(2.0)))
        return -0.5 * z * z - HALF_LN_2PI - math.log(-z - 1.0 / z)
    height = log_density(values, noise, z)
    if not z > -NOISE_REACH:
        return height - math.log(NOISE_TAIL)
    if z >= NOISE_REACH:
        return math.log1p(-math.exp(height) / NOISE_TAIL)
    node = min(int((z + NOISE_REACH) / _STEP), NOISE_NODES - 2)
    rise = height - values[noise + node]
    mean_height = math.exp(values[noise + node]) * (math.expm1(rise) / rise if rise != 0.0 else 1.0)
    return math.log(values[noise + NOISE_NODES + node] + mean_height * (z + NOISE_REACH - node * _STEP))


@subroutine
def interval(values: Floats, noise: int, low: float, high: float, width: float) -> tuple[float, float]:
    """P(low < noise < high), as (p, l) for p·exp(l). The width is given too, as a subtraction may lose it."""
    middle = 0.5 * (low + high)
    if noise == NORMAL and width * (1.0 + abs(middle)) < 0.25:
        return width * (1.0 + width * width * (middle * middle - 1.0) / 24.0), -0.5 * middle * middle - HALF_LN_2PI
    if noise == NORMAL or width > 0.01:
        # Measure from the nearer tail, where small probabilities keep their digits.
        side, start, end = noise, low, high
        if middle > (0.0 if noise == NORMAL else values[noise + _MEDIAN]):
            side, start, end = (NORMAL if noise == NORMAL else noise + _MIRROR), -high, -low
        upper = _log_below(values, side, end)
        share = -math.expm1(_log_below(values, side, start) - upper)
        if share > 1e-9:
            return share, upper
    return min(width, 1.0), log_density(values, noise, max(low, min(high, 0.0)) if width > 1.0 else middle)


@subroutine
def normal_quantile(share: float) -> float:
    """Acklam's rational approximation, good to nine digits."""
    tail = max(min(share, 1.0 - share), 1e-300)
    if tail < 0.02425:
        q = math.sqrt(-2.0 * math.log(tail))
        top = ((-7.784894002430293e-3 * q - 0.3223964580411365) * q - 2.400758277161838) * q - 2.549732539343734
        top = (top * q + 4.374664141464968) * q + 2.938163982698783
        bottom = ((7.784695709041462e-3 * q + 0.3224671290700398) * q + 2.445134137142996) * q + 3.754408661907416
        return math.copysign(top / (bottom * q + 1.0), share - 0.5)
    r = (share - 0.5) ** 2
    top = ((-39.69683028665376 * r + 220.9460984245205) * r - 275.9285104469687) * r + 138.357751867269
    top = (top * r - 30.66479806614716) * r + 2.506628277459239
    bottom = ((-54.47609879822406 * r + 161.5858368580409) * r - 155.6989798598866) * r + 66.80131188771972
    return top * (share - 0.5) / ((bottom * r - 13.28068155288572) * r + 1.0)


@subroutine
def quantile(values: Floats, noise: int, share: float) -> float:
    if noise == NORMAL:
        return normal_quantile(share)
    side, sign = (noise + _MIRROR, -1.0) if share > 0.5 else (noise, 1.0)
    share, below = max(min(share, 1.0 - share), 1e-300), side + NOISE_NODES
    if share <= values[below]:
        return sign * (math.log(share / values[below]) / NOISE_TAIL - NOISE_REACH)
    if share >= values[below + NOISE_NODES - 1]:
        return sign * (NOISE_REACH - math.log((1.0 - share) / (1.0 - values[below + NOISE_NODES - 1])) / NOISE_TAIL)
    node, end = 0, NOISE_NODES - 1
    while end - node > 1:
        half = (node + end) // 2
        node, end = (half, end) if values[below + half] <= share else (node, half)
    slope = (values[side + node + 1] - values[side + node]) / _STEP
    flat = (share - values[below + node]) * math.exp(-values[side + node])
    across = math.log1p(max(slope * flat, -1.0)) / slope if slope != 0.0 else flat
    return sign * (node * _STEP + min(across, _STEP) - NOISE_REACH)
