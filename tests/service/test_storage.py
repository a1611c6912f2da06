"""What is stored and sent: values, places, requests and the job's log."""

import math
import re
import tempfile
import traceback
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from moto.s3.exceptions import AccessForbidden
from moto.s3.models import S3Backend

import mbsplit
from mbsplit.learning.options import sort_options
from mbsplit.reading.encode import read_table
from mbsplit.running.codec import decode, encode
from mbsplit.running.locations import Location, shown
from mbsplit.service import journal, request
from mbsplit_learners.compiled.arrays import Floats
from mbsplit_learners.local.fitted import Fitted, Kind
from tests.service.helpers import ROOT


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


def test_fitted_models_come_back_with_their_kind_and_their_empty_arrays():
    effects = np.ones((3, 2)), np.zeros((0, 2))
    fitted = {0: Fitted(Kind.TABLE, np.eye(2)), 4: Fitted(Kind.LOGIT, effects=effects)}
    back = decode(encode(fitted), dict[int, Fitted])
    assert repr(back) == repr(fitted)
    assert back[4].kind is Kind.LOGIT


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


def test_a_key_may_hold_a_colon_and_an_at_sign(s3):
    place = Location(s3("runs/12:30@site/data.csv"))
    place.write(b"cells")
    assert (place.shown, place.read()) == ("s3://bucket/runs/12:30@site/data.csv", b"cells")


@pytest.mark.parametrize(
    "uri", ["hdfs://name.invalid:8020/a:b@c", "abfs://box@account.invalid/a:b", "file:///a:b@c", "hdfs://[::1]:80/a@b"]
)
def test_ports_and_user_names_are_no_passwords(uri):
    assert shown(f"{uri}?token=a:b@c") == uri


@pytest.mark.parametrize("start", ["s3://key:", "s3://key:se/", "s3://key:12/", "s3://key:a?", "hdfs://key:a/"])
def test_a_password_in_a_uri_is_refused_and_not_shown(start):
    with pytest.raises(mbsplit.MbsplitError, match="no password") as refusal:
        shown(f"{start}hush@bucket/data.csv")
    assert "hush" not in str(refusal.value)


@pytest.mark.parametrize("start", ["unknown://bucket/data.csv?", "file:///a b%/data.csv?", "file://?"])
def test_a_refused_uri_leaves_its_query_out_of_the_traceback(start):
    uri = f"{start}token=hush"
    with pytest.raises(mbsplit.MbsplitError) as refusal:
        Location(uri).read()
    assert "hush" not in "".join(traceback.format_exception(refusal.value))


def test_the_manuals_query_reaches_a_plain_http_server(s3):
    query = re.search(r"`(\?endpoint_override=HOST:PORT&[^`]+)`", (ROOT / "docs" / "cluster.md").read_text())[1]
    Location(s3("plain")).write(b"cells")
    assert Location("s3://bucket/plain" + query.replace("HOST:PORT", s3("").rpartition("=")[2])).read() == b"cells"


def test_a_result_needs_no_permission_to_delete(s3, monkeypatch):
    def refuse(*arguments, **settings):
        raise AccessForbidden("no deleting")

    monkeypatch.setattr(S3Backend, "delete_object", refuse)
    for name in ("first", "second"):
        place = Location(s3(f"undeletable/{name}"))
        place.check_writable()
        place.write(b"result")
    assert Location(s3("undeletable")).names() == {"first", "second", ".mbsplit-trial"}


def test_trying_a_place_leaves_it_as_it_was(location):
    Location(location).write(b"old", "model")
    Location(re.sub(r"(\?|$)", r"/model\1", location, count=1)).check_writable()
    assert (Location(location).names(), Location(location).read("model")) == ({"model"}, b"old")


def test_a_missing_bucket_is_found_out_before_the_work(s3):
    with pytest.raises(mbsplit.MbsplitError, match="cannot write s3://absent/model"):
        Location(s3("model").replace("bucket", "absent")).check_writable()


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_a_download_is_read_like_the_file_and_has_no_name_on_the_disk(s3, suffix, tmp_path, monkeypatch):
    frame, original = pd.DataFrame({"a": list("xyxy"), "b": list("ppqq")}), tmp_path / f"data.{suffix}"
    getattr(frame, f"to_{suffix.replace('xlsx', 'excel')}")(original, index=False)
    Location(s3(original.name)).write(original.read_bytes())
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    reading = sort_options({})[2]
    with Location(s3(original.name)).as_local_path() as copy:
        np.testing.assert_equal(vars(read_table(copy, reading)), vars(read_table(original, reading)))
        assert copy.stat().st_nlink == 0


def test_a_folder_of_parquet_files_is_read_from_a_store(s3, tmp_path):
    frame = pd.DataFrame({"a": list("xyxyxx"), "b": list("ppqqpq"), "site": list("uuuvvv")})
    frame.to_parquet(tmp_path / "parts", partition_cols=["site"])
    for part in tmp_path.rglob("*.parquet"):
        Location(s3(str(part.relative_to(tmp_path)))).write(part.read_bytes())
    reading = sort_options({})[2]
    with Location(s3("parts")).as_local_path() as copy:
        np.testing.assert_equal(vars(read_table(copy, reading)), vars(read_table(tmp_path / "parts", reading)))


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
    given = {"seed": 5, "time_limit": 3, "cuts": {"âge": [30]}, "sampling_weights": "cases", "interventions": "set"}
    options, running, reading = sort_options(given)
    knowledge = mbsplit.Knowledge(tiers=["âge", "a 'b' $(c)"], latents=[mbsplit.Latent("h", ["âge"], states=3)])
    table = replace(read_table(frame, reading), numbers={"âge": np.array([1.5, math.nan, 70, 20])})
    return request.Request("label", options, running, reading, knowledge, table, None, None)


def test_a_request_arrives_whole(asked):
    arrived = request.unpack(request.pack(asked))
    assert replace(arrived, table=None) == replace(asked, table=None)
    np.testing.assert_equal(vars(arrived.table), vars(asked.table))


@pytest.mark.parametrize("limit", ["MAX_UPLOAD", "_MAX_CELLS"])
def test_a_table_too_large_to_upload_is_sent_to_a_uri(asked, limit, monkeypatch):
    monkeypatch.setattr(request, limit, 3)
    with pytest.raises(mbsplit.MbsplitError, match="submit its URI"):
        request.pack(asked)


def test_a_file_name_that_is_not_text_is_refused(asked):
    with pytest.raises(mbsplit.MbsplitError, match="must be Unicode"):
        request.pack(replace(asked, name="caf\udce9.csv"))


def test_a_result_in_the_log_is_checked_and_not_shown(capsys):
    journal.tell_progress("missing cells", 1, 2)
    journal.tell_result(b"the archive")
    log = capsys.readouterr().out
    assert journal.steps(log) == [("missing cells", 1, 2)]
    assert journal.result_in(log) == b"the archive"
    assert journal.result_in(log[:-3]) is None
    assert log.split()[-1] not in journal.without_result(log)
    with pytest.raises(mbsplit.MbsplitError, match="checksum"):
        journal.result_in(log[:-5] + "\n")
