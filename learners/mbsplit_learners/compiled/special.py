"""ln, exp, ln Γ, ψ and Φ of eight numbers at once, to about twelve digits."""

import math

import numpy as np

from mbsplit_learners.compiled.kernel import inlined, subroutine
from mbsplit_learners.compiled.lanes import Lanes, at_least, at_most, binary_exponent, equal, power_of_two, splat

LN2 = math.log(2)
_ROOT2 = math.sqrt(2)
_HALF_LN_2PI = math.log(2 * math.pi) / 2
_ROUNDER = 1.5 * 2.0**52  # adding and subtracting this rounds to a whole number


@subroutine
def log(x: Lanes) -> Lanes:
    """With x = m·2^e and m near 1, ln x = e·ln 2 + 2·artanh((m − 1)/(m + 1))."""
    exponent = binary_exponent(x * _ROOT2)
    scale = power_of_two(exponent)
    ratio = (x - scale) / (x + scale)
    square = ratio * ratio
    fourth = square * square
    even = 2.0 + fourth * (2 / 5 + fourth * (2 / 9 + fourth * (2 / 13 + fourth * (2 / 17))))
    odd = 2 / 3 + fourth * (2 / 7 + fourth * (2 / 11 + fourth * (2 / 15)))
    return exponent * LN2 + ratio * (even + square * odd)


@inlined
def rounded(x: Lanes) -> Lanes:
    """To the nearest whole number."""
    return (x + _ROUNDER) - _ROUNDER


@subroutine
def exp(x: Lanes) -> Lanes:
    """With x = e·ln 2 + r and r near 0, exp x = 2^e·exp r. Lanes under −700 count as −700."""
    x = at_least(x, -700.0)
    exponent = rounded(x * (1 / LN2))
    rest = x - exponent * LN2
    series = splat(1.0)
    for order in range(11, 0, -1):
        series = series * (rest * (1.0 / order)) + 1.0
    return series * power_of_two(exponent)


@subroutine
def stirling(x: Lanes) -> Lanes:
    """ln Γ(x) by Stirling's series, for x of 6 or more."""
    inverse = 1.0 / x
    square = inverse * inverse
    series = 1 / 12 - square * (1 / 360 - square * (1 / 1260 - square * (1 / 1680 - square * (1 / 1188))))
    return (x - 0.5) * log(x) - x + (_HALF_LN_2PI + inverse * series)


@subroutine
def log_gamma(x: Lanes) -> Lanes:
    """Stirling's series at x + 6, brought back by Γ(x + 1) = x·Γ(x)."""
    pair = x * (x + 5.0)
    return stirling(x + 6.0) - log(pair * (pair + 4.0) * (pair + 6.0))  # x(x + 1)…(x + 5)


@subroutine
def digamma(x: Lanes) -> Lanes:
    """The derivative of `log_gamma`, term by term."""
    pair = x * (x + 5.0)
    reciprocals = (x + x + 5.0) * (1.0 / pair + 1.0 / (pair + 4.0) + 1.0 / (pair + 6.0))
    z = x + 6.0
    inverse = 1.0 / z
    square = inverse * inverse
    series = 1 / 12 - square * (1 / 120 - square * (1 / 252 - square * (1 / 240 - square * (1 / 132))))
    return log(z) - 0.5 * inverse - square * series - reciprocals


def _tail_polynomial() -> tuple[float, ...]:
    """P for which erfc(z) = t·exp(P(t) − z²), with t = 2/(2 + z); the highest power first."""

    def exact(points: np.ndarray) -> np.ndarray:
        return np.array([math.log(math.erfc(2 / t - 2) / t) + (2 / t - 2) ** 2 for t in points])

    series = np.polynomial.Chebyshev.interpolate(exact, 14, [0.08, 1]).convert(kind=np.polynomial.Polynomial)
    return tuple(series.coef[::-1].round(10).tolist())


_TAIL = _tail_polynomial()


@subroutine
def normal_below(x: Lanes) -> Lanes:
    """Φ(x), to nine digits, for lanes within ±30."""
    size = at_least(x, 0.0 - x)
    t, series = 2.0 / (size * (1 / _ROOT2) + 2.0), splat(0.0)
    for coefficient in _TAIL:
        series = series * t + coefficient
    tail = t * exp(series - size * size * 0.5) * 0.5
    return tail + equal(at_most(x, 0.0), 0.0) * (1.0 - tail - tail)
