"""The likelihood-ratio (G) test of conditional independence."""

import math

from mbsplit_learners.compiled.arrays import Ints
from mbsplit_learners.compiled.kernel import brief_inner_kernel, inner_kernel, subroutine
from mbsplit_learners.compiled.reference import by_reference
from mbsplit_learners.data.counting import NO_KEY, Counter, count_family


@brief_inner_kernel
def independence_p(state: Counter, variables: Ints) -> float:
    """The p-value of the last two `variables` being independent given the others. NaN if the table is too large."""
    counter = by_reference(state)
    if len(variables) > len(counter.family):
        return math.nan
    for place, variable in enumerate(variables):
        counter.family[place] = variable
    cells = count_family(counter, len(variables), NO_KEY)
    if not cells:
        return math.nan
    height, width = counter.rows.arities[variables[-2]], counter.rows.arities[variables[-1]]
    counts, statistic, freedom = counter.counts, 0.0, 0
    for start in range(0, cells, height * width):
        seen, full_rows, full_columns = 0.0, 0, 0
        for row in range(height):
            summed = 0.0
            for column in range(width):
                summed += counts[start + row * width + column]
                statistic += _x_log_x(counts[start + row * width + column])
            seen, full_rows, statistic = seen + summed, full_rows + (summed > 0), statistic - _x_log_x(summed)
        for column in range(width):
            summed = 0.0
            for row in range(height):
                summed += counts[start + row * width + column]
            full_columns, statistic = full_columns + (summed > 0), statistic - _x_log_x(summed)
        statistic += _x_log_x(seen)
        freedom += max(full_rows - 1, 0) * max(full_columns - 1, 0)
    return chi_square_tail(2 * statistic, freedom)


@subroutine
def _x_log_x(x: float) -> float:
    return x * math.log(x) if x > 0 else 0.0


@inner_kernel
def chi_square_tail(statistic: float, freedom: int) -> float:
    """By Q(a + 1, x) = Q(a, x) + xᵃe⁻ˣ/Γ(a + 1), with a half the degrees of freedom and x half the statistic."""
    if freedom == 0 or statistic <= 0:
        return 1.0
    half = statistic / 2
    tail = math.erfc(math.sqrt(half)) if freedom % 2 else 0.0
    for degrees in range(freedom % 2, freedom, 2):
        tail += math.exp(degrees / 2 * math.log(half) - half - math.lgamma(degrees / 2 + 1))
    return tail
