"""Small positive definite systems, solved in a fixed order so that results do not depend on a BLAS."""

import math

from mbsplit_learners.compiled.arrays import Floats
from mbsplit_learners.compiled.kernel import subroutine

_LEAST_PIVOT = 1e-12  # of its diagonal entry: anything less is rounding error


@subroutine
def factorise(matrix: Floats, start: int, end: int) -> None:
    """Replace rows `start` to `end` of a symmetric matrix's lower triangle by L's. The earlier rows are L's already."""
    for row in range(start, end):
        line = matrix[row]
        for column in range(row + 1):
            other, rest = matrix[column], line[column]
            for inner in range(column):
                rest -= line[inner] * other[inner]
            if column < row:
                line[column] = rest / other[column]
            else:
                line[row] = math.sqrt(max(rest, _LEAST_PIVOT * line[row], 1e-100))


@subroutine
def solve_lower(lower: Floats, vector: Floats, size: int) -> float:
    """Replace `vector` by L⁻¹·vector, and return the sum of its squares."""
    squares = 0.0
    for row in range(size):
        rest = vector[row]
        for column in range(row):
            rest -= lower[row, column] * vector[column]
        vector[row] = rest / lower[row, row]
        squares += vector[row] ** 2
    return squares


@subroutine
def solve_upper(lower: Floats, vector: Floats, size: int) -> None:
    """Replace `vector` by L⁻ᵀ·vector."""
    for row in range(size - 1, -1, -1):
        vector[row] /= lower[row, row]
        for column in range(row):
            vector[column] -= lower[row, column] * vector[row]
