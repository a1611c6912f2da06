import numpy as np
import pandas as pd
import pytest

from mbsplit.errors import MbsplitError
from tests.reading.helpers import labels, read, read_again

RANDOM = np.random.default_rng(0)
PLOTS = pd.DataFrame(
    {
        "soil": RANDOM.choice(["clay", "sandy_loam", "sandy_peat"], 200),
        "fed": RANDOM.integers(2, size=200),
        "size": RANDOM.choice(["low", "medium", "high"], 200),
    }
)


@pytest.mark.parametrize("style", [{}, {"dtype": int}, {"dtype": float, "prefix_sep": "="}, {"prefix_sep": ""}])
def test_one_hot_columns_are_the_variable_that_they_came_from(style):
    frame = pd.get_dummies(PLOTS, columns=["soil", "size"], **style)
    for data in (frame, frame.iloc[:, ::-1]):
        table = read(data)
        assert labels(table) == labels(read(PLOTS))
        assert {c.name: c.states for c in table.columns} == {c.name: c.states for c in read(PLOTS).columns}
        assert labels(read_again(table, data)) == labels(read_again(table, PLOTS)) == labels(table)


def test_columns_with_no_shared_name():
    table = read(pd.get_dummies(PLOTS["soil"]).assign(fed=PLOTS["fed"]))
    assert labels(table)["clay/sandy_loam/sandy_peat"] == PLOTS["soil"].tolist()


def test_a_dropped_first_state_is_the_other():
    table = read(pd.get_dummies(PLOTS, columns=["size"], drop_first=True))
    assert labels(table)["size"] == PLOTS["size"].replace("high", "other").tolist()


def test_missing_cells_and_new_rows_that_say_too_little_or_too_much():
    frame = pd.get_dummies(PLOTS, columns=["size"], dtype=float)
    frame.loc[0, ["size_low", "size_medium", "size_high"]] = None
    table = read(frame)
    assert (labels(table)["size"][:2], table.columns[2].missing) == ([None, PLOTS["size"][1]], 1)
    assert labels(read_again(table, pd.DataFrame({"size_low": [1, 0]})))["size"] == ["low", None]
    with pytest.raises(MbsplitError, match="row 1 has 1 in both 'size_low', 'size_high'"):
        read_again(table, pd.DataFrame({"size_low": [1], "size_high": [1]}))


@pytest.mark.parametrize("share", [0.02, 0.3])
def test_boxes_that_can_be_ticked_together_stay_apart(share):
    frame = pd.DataFrame(np.random.default_rng(1).random((200, 3)) < share, columns=["has_a", "has_b", "has_c"])
    assert list(labels(read(frame))) == list(frame)


def test_categorical_keeps_them_apart():
    frame = pd.get_dummies(PLOTS, columns=["size"])
    assert list(labels(read(frame, categorical=["size_low", "size_high"]))) == list(frame)
