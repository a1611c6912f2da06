import numpy as np
import pandas as pd

from mbsplit.model.table import MISSING
from mbsplit.reading.encode import read_like, read_table
from mbsplit.reading.options import ReadOptions


def read(data, **options):
    return read_table(data, ReadOptions(**options))


def beside_another(values):
    """A frame with the values as column x, and a second column that is always usable."""
    return pd.DataFrame({"x": values, "other": np.resize(["a", "b"], len(values))})


def column_of(values, **options):
    """Column x as read, and its cells as the names of their states."""
    table = read(beside_another(values), **options)
    return table.columns[0], labels(table)["x"]


def labels(table):
    return {
        column.name: [None if code == MISSING else column.states[code] for code in codes]
        for column, codes in zip(table.columns, table.codes, strict=True)
    }


def patients(rows=60):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "town": random.choice(["Köln", "New York", "Oslo"], rows),
            "dose": random.integers(1, 4, rows),
            "income": random.uniform(100, 5000, rows).round(2),
            "smoker": random.choice(["yes", "no"], rows),
        }
    )
    frame.loc[3, "income"] = frame.loc[5, "smoker"] = None
    return frame


def assert_same(table, other):
    assert table.columns == other.columns
    assert table.set_aside == other.set_aside
    np.testing.assert_array_equal(table.codes, other.codes)
    np.testing.assert_equal(table.numbers, other.numbers)


def numbers_of(values, **options):
    """Column x as read, and its numbers."""
    table = read(beside_another(values), **options)
    return table.columns[0], table.numbers["x"]


def read_again(table, data, **options):
    """New rows, read like a table's."""
    return read_like(data, table.columns, ReadOptions(**options))
