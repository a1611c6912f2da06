import numpy as np
import pandas as pd
import pytest

from mbsplit.errors import MbsplitError
from mbsplit.model.table import MISSING, Column
from mbsplit.reading.encode import read_like
from mbsplit.reading.options import ReadOptions
from tests.reading.helpers import labels, patients, read

AGE = Column("x", ("<=30", "(30,50]", ">50"), (30, 50))


def like(column, values):
    return read_like(pd.DataFrame({"x": values}), [column], ReadOptions()).codes[0].tolist()


@pytest.mark.parametrize("rows", [60, 3000])
def test_the_training_rows_are_coded_as_they_were(tmp_path, rows):
    frame = patients(rows)
    table = read(frame)
    frame.to_csv(tmp_path / "a.csv", index=False, sep=";", decimal=",")
    for data in (frame, frame.iloc[:, ::-1], tmp_path / "a.csv"):
        again = read_like(data, table.columns, ReadOptions())
        np.testing.assert_array_equal(again.codes, table.codes)
        np.testing.assert_equal(again.numbers, {"income": frame["income"].to_numpy()})
    binned = read(frame, bins=3)
    again = read_like(pd.DataFrame(labels(binned)), binned.columns, ReadOptions())
    np.testing.assert_array_equal(again.codes, binned.codes)


def test_one_cell_is_enough_and_absent_columns_are_missing(tmp_path):
    (tmp_path / "a.csv").write_text("dose\n2.0000\n")
    table = read_like(tmp_path / "a.csv", read(patients()).columns, ReadOptions())
    assert table.codes.tolist() == [[MISSING], [1], [MISSING], [MISSING]]
    np.testing.assert_equal(table.numbers, {"income": [np.nan]})


@pytest.mark.parametrize(
    ("column", "values", "codes"),
    [
        (Column("x", ("1", "2")), ["2.0", "1e0", "NA", "?"], [1, 0, MISSING, MISSING]),
        (Column("x", ("1.0", "2.0")), [2, 1], [1, 0]),
        (Column("x", ("01", "02")), [2, 1], [1, 0]),
        (Column("x", ("01", "1")), ["1", "01"], [1, 0]),
        (Column("x", ("FALSE", "TRUE")), [True, False], [1, 0]),
        (Column("x", ("EU", "NA")), ["NA", None], [1, MISSING]),
        (Column("x", ("a", "b")), pd.Categorical(["b"], ["unused", "b"]), [1]),
        (AGE, [30, 30.01, 999, None], [0, 1, 2, MISSING]),
        (AGE, [">50", "07", "NA"], [2, 0, MISSING]),
    ],
)
def test_values_find_their_states(column, values, codes):
    assert like(column, values) == codes


def test_an_unseen_state_is_named():
    with pytest.raises(MbsplitError, match="'x' holds 'c', but the model knows only 'a', 'b'"):
        like(Column("x", ("a", "b")), ["a", "c"])
    with pytest.raises(MbsplitError, match="holds 'old', but the model knows only numbers"):
        like(AGE, ["old"])


def test_a_table_with_no_column_of_the_model_is_refused():
    with pytest.raises(MbsplitError, match="none of the columns"):
        like(Column("y", ("a", "b")), ["a"])
