"""How many cases each row counts for."""

import numpy as np
import pandas as pd
import pytest

from mbsplit.errors import MbsplitError
from tests.reading.helpers import labels, read

RANDOM = np.random.default_rng(0)
SURVEY = pd.DataFrame(RANDOM.integers(3, size=(500, 4)), columns=list("abcd"))
WIDE = pd.DataFrame(RANDOM.integers(3, size=(500, 30))).add_prefix("q")
WEIGHTS = RANDOM.lognormal(7, 0.5, 500)
TABULATED = SURVEY.value_counts().reset_index(name="k")


@pytest.mark.parametrize("scale", [1e-300, 1e-6, 1, 1e200])
def test_sampling_weights_count_for_their_effective_rows_at_any_scale(scale):
    table = read(SURVEY.assign(w=WEIGHTS * scale), **{"weights" if scale <= 1 else "sampling_weights": "w"})
    assert table.weights.sum() == pytest.approx(WEIGHTS.sum() ** 2 / (WEIGHTS**2).sum())
    assert table.weights / table.weights[0] == pytest.approx(WEIGHTS / WEIGHTS[0])
    assert table.weighted_by == "w"


@pytest.mark.parametrize("rows", [SURVEY, WIDE, SURVEY.assign(id=range(500))], ids=["narrow", "wide", "numbered"])
def test_whole_numbers_that_could_be_either_stop(rows):
    frame = rows.assign(w=WEIGHTS.round())
    with pytest.raises(MbsplitError, match=r"--counts 'w'.*--sampling-weights 'w'"):
        read(frame, weights="w")
    assert read(frame, counts="w").weights.tolist() == frame["w"].tolist()
    assert 300 < read(frame, sampling_weights="w").weights.sum() < 500


def test_a_plain_table_of_counts_needs_no_more_words():
    sparse = pd.concat([WIDE, WIDE[:50]]).value_counts().reset_index(name="k")
    for frame in (TABULATED, sparse):
        assert read(frame, weights="k").weights.tolist() == frame["k"].tolist()


def test_fractions_in_a_table_of_counts_could_be_either():
    with pytest.raises(MbsplitError, match="--counts 'k'"):
        read(TABULATED.assign(k=TABULATED["k"] / 3), weights="k")
    assert read(TABULATED.assign(k=TABULATED["k"] / 3), counts="k").weights.sum() == pytest.approx(500 / 3)


@pytest.mark.parametrize("name", ["Freq", "NumCases", "count", "n"])
def test_counts_that_no_option_names_stop(name):
    frame = TABULATED.rename(columns={"k": name})
    with pytest.raises(MbsplitError, match=f"--counts '{name}'.*--numeric '{name}'"):
        read(frame)
    assert read(frame, counts=name).weights.sum() == 500
    assert name in labels(read(frame, numeric=name))


@pytest.mark.parametrize("rows", [SURVEY, WIDE], ids=["narrow", "wide"])
def test_a_variable_that_happens_to_be_called_count_is_one(rows):
    assert "count" in labels(read(rows.assign(count=np.random.default_rng(1).poisson(20, 500))))


def test_only_one_kind_of_weight():
    with pytest.raises(MbsplitError, match="only one of"):
        read(SURVEY, counts="a", weights="b")
