"""A user's table as real numbers, for the learners of continuous data."""

import numpy as np
from numpy.typing import NDArray

from mbsplit.errors import MbsplitError
from mbsplit.model.table import Data
from mbsplit.reading.cells import Unusable
from mbsplit.reading.options import FOR_LEARNING, ReadOptions
from mbsplit.reading.sources import open_table
from mbsplit.reading.text import quote
from mbsplit.reading.values import Interpreter


def read_numeric(data: Data, options: ReadOptions) -> tuple[list[str], NDArray[np.float64]]:
    """The column names and the numbers, [row, column]. Every cell must hold a finite number."""
    if unusable := FOR_LEARNING.intersection(options.keywords()):
        raise MbsplitError(f"--{min(unusable)} does not apply to continuous data")
    with open_table(data, options) as source:
        source.check_for_learning(options)
        names = [name for name in source.names if name not in options.ignore]
        if len(names) < 2:
            raise MbsplitError(f"learning needs two columns, and --ignore leaves {len(names)}")
        interpret = Interpreter(options)
        numbers = np.empty((source.rows, len(names)))
        wordy, incomplete = {}, []
        for position, name in enumerate(names):
            try:
                cells = source[name]
                if cells.declared:
                    raise Unusable("categories")
                values = interpret(cells).as_numbers()
                if strays := values.strays():
                    raise Unusable(f"such as {quote(strays[:1])}")
            except Unusable as reason:
                wordy[name] = reason
                continue
            numbers[:, position] = values.numbers[cells.indices]
            if not np.isfinite(numbers[:, position]).all():
                incomplete.append(name)
        if wordy:
            name, example = next(iter(wordy.items()))
            raise MbsplitError(
                f"there are values that are not numbers in {quote(wordy, 10)} (in {name!r}, {example}): "
                "leave such columns out with --ignore"
            )
        if incomplete:
            raise MbsplitError(
                f"there are missing or infinite cells in {quote(incomplete, 10)}: "
                "drop those rows, or leave the columns out with --ignore"
            )
        return names, numbers
