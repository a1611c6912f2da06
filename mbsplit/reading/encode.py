"""A user's table as the numbers of states."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mbsplit.errors import MbsplitError
from mbsplit.model.table import MISSING, Column, Data, Table
from mbsplit.reading.cells import Unusable
from mbsplit.reading.design import read_interventions, read_weights
from mbsplit.reading.matching import match_column
from mbsplit.reading.options import ReadOptions
from mbsplit.reading.sources import open_table
from mbsplit.reading.states import encode_column
from mbsplit.reading.text import quote, tidy
from mbsplit.reading.values import Interpreter


def read_table(data: Data, options: ReadOptions) -> Table:
    """Read a path, a DataFrame or an Arrow table, choosing each column's states."""
    with open_table(data, options) as source:
        source.check_for_learning(options)
        interpret = Interpreter(options)
        weights = None if options.weights is None else read_weights(source[options.weights], interpret)
        set_aside = {"(first column)": "row labels"} if source.row_labels else {}
        names = [name for name in source.names if name not in (options.weights, options.interventions)]
        codes = np.empty((len(names), source.rows), np.uint8)
        columns: list[Column] = []
        numbers = {}
        for name in names:
            try:
                if name in options.ignore:
                    raise Unusable("ignored on request")
                cells = source[name]
                values = interpret(cells._replace(declared=False) if name in options.cuts else cells)
                column, codes[len(columns)] = encode_column(cells, values, weights, options)
                columns.append(column)
                if column.numeric:
                    numbers[name] = np.where(codes[len(columns) - 1] == MISSING, np.nan, values.numbers[cells.indices])
            except Unusable as reason:
                set_aside[name] = str(reason)
        if len(columns) < 2:
            reasons = "".join(f"; {name!r} is set aside ({why})" for name, why in list(set_aside.items())[:3])
            raise MbsplitError(f"learning needs two usable columns, and the table has {len(columns)}{reasons}")

        codes = codes[: len(columns)]
        interventions = None
        if options.interventions is not None:
            variables = [column.name for column in columns]
            lists = source[options.interventions]
            interventions = read_interventions(lists, interpret, source.names, variables, codes, weights)
        return Table(tuple(columns), codes, weights, interventions, set_aside, numbers)


def read_like(data: Data, columns: Sequence[Column], options: ReadOptions) -> Table:
    """New rows, read as the rows that gave `columns` were. An absent or ignored column is missing throughout."""
    with open_table(data, options) as source:
        names = [tidy(column.name) for column in columns]
        if not any(name in source.names for name in names):
            raise MbsplitError(f"none of the columns ({quote(source.names)}) is in the model ({quote(names)})")
        interpret = Interpreter(options)
        codes = np.full((len(columns), source.rows), MISSING, np.uint8)
        numbers = {column.name: np.full(source.rows, np.nan) for column in columns if column.numeric}
        for number, (name, column) in enumerate(zip(names, columns, strict=True)):
            if name in source.names and name not in options.ignore:
                try:
                    cells = source[name]
                    codes[number] = match_column(cells, column, interpret)
                    if column.numeric:
                        values = interpret(cells._replace(declared=False)).as_numbers()
                        numbers[column.name] = values.numbers[cells.indices]
                except Unusable as reason:
                    raise MbsplitError(f"column {name!r} does not hold the model's states ({reason})") from None
        return Table(tuple(columns), codes, numbers=numbers)


def encode_like(data: Data, columns: Sequence[Column], options: ReadOptions) -> NDArray[np.uint8]:
    """The codes of `read_like` alone."""
    return read_like(data, columns, options).codes
