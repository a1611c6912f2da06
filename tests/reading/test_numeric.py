import numpy as np
import pandas as pd
import pytest

from mbsplit.errors import MbsplitError
from mbsplit.reading.numeric import read_numeric
from mbsplit.reading.options import ReadOptions
from tests.reading.helpers import patients


@pytest.mark.parametrize("rows", [5, 2000])
@pytest.mark.parametrize("dialect", [{}, {"sep": ";", "decimal": ","}])
def test_numbers_come_back_exactly(tmp_path, rows, dialect):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 3)) * [1e-9, 1, 1e9], columns=["a", "b", "c"])
    frame.to_csv(tmp_path / "a.csv", index=False, **dialect)
    for data in (frame, tmp_path / "a.csv"):
        names, numbers, _ = read_numeric(data, ReadOptions())
        assert names == ["a", "b", "c"]
        np.testing.assert_array_equal(numbers, frame)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "not numbers in 'town', 'smoker'"),
        ({"ignore": ["town", "smoker", "income"]}, "needs two columns"),
        ({"weights": "dose"}, "--weights does not apply"),
    ],
)
def test_what_is_not_a_table_of_numbers_is_refused(options, message):
    with pytest.raises(MbsplitError, match=message):
        read_numeric(patients(), ReadOptions(**options))


def test_a_missing_cell_is_nan(tmp_path):
    (tmp_path / "a.csv").write_text("a,b\n1.5,\n?,2.5\n3.5,4.5\n")
    numbers = read_numeric(tmp_path / "a.csv", ReadOptions()).numbers
    np.testing.assert_array_equal(numbers, [[1.5, np.nan], [np.nan, 2.5], [3.5, 4.5]])
