"""What is stored and sent: values, places, requests and the job's log."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mbsplit
from mbsplit.learning.options import sort_options
from mbsplit.reading.encode import read_table
from mbsplit.running.codec import decode, encode
from mbsplit.running.locations import Location
from mbsplit.service import journal, request
from mbsplit_learners.compiled.arrays import Floats


class Pair(NamedTuple):
    label: str | int
    members: frozenset[int]


@dataclass
class Sample:
    numbers: dict[tuple[int, int], float]
    table: Floats
    pair: Pair | None


@given(st.dictionaries(st.tuples(st.integers(0, 9), st.integers(0, 9)), st.floats(allow_nan=False)), st.text())
def test_values_come_back_bit_for_bit(numbers, label):
    sample = Sample(numbers, np.array([[*numbers.values(), math.nan]] * 2).T, Pair(label, frozenset({1, 9})))
    back = decode(encode(sample), Sample)
    assert repr(back.numbers) == repr(numbers)
    assert (back.table.shape, back.table.tobytes()) == (sample.table.shape, sample.table.tobytes())
    assert back.pair == sample.pair
    assert isinstance(back.pair, Pair)


@pytest.mark.parametrize("content", [b"", b"{", b"[1]", b'{"dtype": "O", "shape": [1], "content": "AAAAAAAAAAA="}'])
def test_a_damaged_array_is_refused(content):
    with pytest.raises(ValueError, match=r"not a|OBJECT"):
        decode(content, Floats)


@pytest.fixture(params=["path", "file", "s3"])
def location(request, tmp_path):
    if request.param == "s3":
        return request.getfixturevalue("s3")(tmp_path.name)
    folder = tmp_path / "a 'b' $(c)"
    return folder.as_uri() if request.param == "file" else str(folder)


def test_a_place_keeps_bytes_as_they_are(location):
    place = Location(location)
    assert place.names() == set()
    place.write(b"old", "inner/one.gz")
    place.write(b"new", "inner/one.gz")
    assert (place.names("inner"), place.read("inner/one.gz")) == ({"one.gz"}, b"new")
    with pytest.raises(mbsplit.MbsplitError, match=r"^cannot read") as refusal:
        place.read("absent")
    assert "endpoint_override" not in str(refusal.value)


def test_a_password_in_a_uri_is_refused_and_not_shown():
    with pytest.raises(mbsplit.MbsplitError, match="no password") as refusal:
        Location("s3://key:se/cret@bucket/data.csv")
    assert "cret" not in str(refusal.value)


@pytest.fixture
def asked():
    frame = pd.DataFrame(
        {
            "a 'b' $(c)": ["x", None, "y", "x"],
            "âge": [1.5, 40, 70, 20],
            "same": ["k"] * 4,
            "cases": [1, 2.5, 4, 1],
            "set": ["", "âge", "", ""],
        }
    )
    given = {"seed": 5, "time_limit": 3, "cuts": {"âge": [30]}, "weights": "cases", "interventions": "set"}
    options, running, reading = sort_options(given)
    knowledge = mbsplit.Knowledge(tiers=["âge", "a 'b' $(c)"], latents=[mbsplit.Latent("h", ["âge"], states=3)])
    return request.Request(options, running, reading, knowledge, None, None), read_table(frame, reading)


def test_a_request_arrives_whole(asked, tmp_path):
    request.write_request(tmp_path, *asked)
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".parquet"}
    arrived, table = request.read_request(tmp_path)
    assert arrived == asked[0]
    np.testing.assert_equal(vars(table), vars(asked[1]))


def test_a_table_too_large_to_upload_is_sent_to_a_uri(asked, tmp_path, monkeypatch):
    monkeypatch.setattr(request, "MAX_UPLOAD", 100)
    with pytest.raises(mbsplit.MbsplitError, match="submit its URI"):
        request.write_request(tmp_path, *asked)


def test_a_result_in_the_log_is_checked_and_not_shown(capsys):
    journal.tell_progress("missing cells", 1, 2)
    journal.tell_result(b"the archive", inline=True)
    log = capsys.readouterr().out
    assert journal.steps(log) == [("missing cells", 1, 2)]
    assert journal.result_in(log, bytes) == b"the archive"
    assert journal.result_in(log[:-3], bytes) is None
    assert log.split()[-1] not in journal.without_result(log)
    with pytest.raises(mbsplit.MbsplitError, match="checksum"):
        journal.result_in(log[:-5] + "\n", bytes)
