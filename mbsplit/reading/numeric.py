"""A user's table as real numbers, for the learners of continuous data."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mbsplit.errors import MbsplitError
from mbsplit.model.table import Data
from mbsplit.reading.cells import Unusable
from mbsplit.reading.matrix import as_matrix
from mbsplit.reading.options import FOR_TABLES, ReadOptions
from mbsplit.reading.sources import open_table
from mbsplit.reading.states import missing_codes
from mbsplit.reading.text import quote
from mbsplit.reading.values import Interpreter


class Numbers(NamedTuple):
    """A table of cases, or a covariance matrix."""

    names: list[str]
    numbers: NDArray[np.float64]
    """[row, column]"""
    sample_size: int | None = None
    """For a file that says it is a covariance matrix, the number of cases behind it."""


def read_numeric(data: Data, options: ReadOptions) -> Numbers:
    """A cell holds a finite number, or is missing and becomes NaN. A covariance matrix may give only one triangle."""
    if unusable := FOR_TABLES.intersection(options.keywords()):
        raise MbsplitError(f"--{min(unusable).replace('_', '-')} does not apply to continuous data")
    with open_table(data, options) as source:
        source.check_for_learning(options)
        names = [name for name in source.names if name not in options.ignore]
        if len(names) < 2:
            raise MbsplitError(f"learning needs two columns, and --ignore leaves {len(names)}")
        interpret = Interpreter(source, options)
        if matrix := as_matrix(source, interpret):
            kept = [at for at, name in enumerate(matrix[0]) if name not in options.ignore]
            return Numbers([matrix[0][at] for at in kept], matrix[1][np.ix_(kept, kept)], source.sample_size)
        numbers = np.empty((source.rows, len(names)))
        wordy, infinite = {}, []
        for position, name in enumerate(names):
            try:
                cells = source[name]
                if cells.declared:
                    raise Unusable("categories")
                values = interpret.measured(name, interpret(cells).as_numbers())
                if strays := values.strays():
                    raise Unusable(f"such as {quote(strays[:1])}")
            except Unusable as reason:
                wordy[name] = reason
                continue
            if name not in options.numeric:
                values = values.without(
                    missing_codes(
                        name, values.unit, *values.distinct(np.bincount(cells.indices, None, len(cells.values)))
                    )
                )
            numbers[:, position] = values.numbers[cells.indices]
            if np.isinf(numbers[:, position]).any():
                infinite.append(name)
        if wordy:
            name, example = next(iter(wordy.items()))
            raise MbsplitError(
                f"there are values that are not numbers in {quote(wordy, 10)} (in {name!r}, {example}): "
                "leave such columns out with --ignore"
            )
        if infinite:
            raise MbsplitError(
                f"there are infinite cells in {quote(infinite, 10)}: "
                "empty those cells, or leave the columns out with --ignore"
            )
        return Numbers(names, numbers, source.sample_size)
