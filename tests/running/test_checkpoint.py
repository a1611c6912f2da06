import json
import re
import resource
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import mbsplit
from mbsplit.formats import archive
from mbsplit.running import threads
from mbsplit.running.checkpoint import Checkpoint
from mbsplit.running.stages import Stages
from mbsplit_learners.priors import Priors
from tests.service.helpers import TWENTY


class Killed(Exception):
    pass


@pytest.fixture
def performed(monkeypatch):
    """The tasks that have run."""
    jobs, perform = [], threads.perform
    monkeypatch.setattr(threads, "perform", lambda job, *rest: jobs.append(job) or perform(job, *rest))
    return jobs


def test_every_kind_of_task_is_recalled_exactly(wide, wide_bytes, tmp_path, performed):
    mbsplit.learn(wide, checkpoint=tmp_path)
    performed.clear()
    assert archive.dumps(mbsplit.learn(wide, checkpoint=tmp_path)) == wide_bytes
    assert performed == []
    assert all(json.loads(path.read_bytes()) is not None for path in tmp_path.rglob("*") if path.is_file())


def test_a_job_killed_after_each_task_runs_none_twice(twenty_bytes, tmp_path, performed):
    def die_after_a_task(*_):
        if len(performed) > before:
            raise Killed

    result = None
    while result is None:
        before = len(performed)
        try:
            result = mbsplit.learn(TWENTY, workers=1, checkpoint=tmp_path, progress=die_after_a_task)
        except Killed:
            continue
    assert archive.dumps(result) == twenty_bytes
    assert len(performed) == len(list(tmp_path.glob("tasks-*/*.json"))) > 5


def test_a_task_that_was_cut_short_is_not_kept(twenty_bytes, tmp_path, monkeypatch):
    perform = threads.perform

    def stop_soon(job, problem, stop):
        looks = iter(range(3))
        return perform(job, problem, lambda: next(looks, None) is None)

    with monkeypatch.context() as patch:
        patch.setattr(threads, "perform", stop_soon)
        assert not mbsplit.learn(TWENTY, checkpoint=tmp_path).finished
    assert archive.dumps(mbsplit.learn(TWENTY, checkpoint=tmp_path)) == twenty_bytes


class Inner(NamedTuple):
    values: np.ndarray
    absent: np.ndarray | None = None


class Outer(NamedTuple):
    codes: np.ndarray
    inner: Inner


ROWS = Outer(np.zeros((2, 3), np.uint8), Inner(np.arange(6.0)))


@dataclass
class Repeating:
    number: int
    times: int = 1
    work: float = 1

    def run(self, problem) -> list[int]:
        return [self.number] * self.times


def run_stage(folder, tasks):
    store = Checkpoint(str(folder), ROWS, Priors(), {"pair": (1, 2)})
    return Stages(threads.Threads(1), store=store).run("stage", None, tasks)


def test_an_entry_with_any_byte_changed_or_cut_off_or_from_another_task_is_done_again(tmp_path, performed):
    tasks = [Repeating(1234), Repeating(5678)]
    run_stage(tmp_path, tasks)
    first, second = sorted(tmp_path.glob("tasks-*/*.json"))
    sound = first.read_bytes()
    changed = [sound[:place] + bytes([sound[place] ^ 1]) + sound[place + 1 :] for place in range(len(sound))]
    for damaged in [*changed, b"", sound[:-1], second.read_bytes()]:
        first.write_bytes(damaged)
        performed.clear()
        assert run_stage(tmp_path, tasks) == [[1234], [5678]]
        assert (performed, first.read_bytes()) == (tasks[:1], sound)


def test_a_full_disk_costs_only_the_entries_that_do_not_fit(tmp_path, caplog):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10**7, usual[1]))  # Enough for pytest's own files.
    try:
        outcomes = run_stage(tmp_path, [Repeating(10**18, 600_000), Repeating(10**18, 600_000), Repeating(3)])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert list(map(len, outcomes)) == [600_000, 600_000, 1]
    assert [path.name for path in tmp_path.glob("tasks-*/*")] == ["000-stage-00002.json"]
    [warning] = caplog.messages
    assert re.search("File too large.*the job goes on", warning)


def test_a_checkpoint_is_for_its_owners_eyes_only(tmp_path):
    run_stage(tmp_path, [Repeating(1)])
    assert [path.stat().st_mode & 0o777 for path in tmp_path.rglob("*.json")] == [0o600, 0o600]


@pytest.mark.parametrize(
    "other",
    [
        ROWS._replace(codes=ROWS.codes.reshape(3, 2)),
        ROWS._replace(inner=Inner(np.arange(6.0) + 1e-12)),
        ROWS._replace(inner=Inner(np.arange(6.0), np.zeros((2, 0)))),
    ],
)
def test_every_array_of_the_rows_is_in_the_digest(tmp_path, other):
    Checkpoint(str(tmp_path), ROWS, Priors(), {})
    with pytest.raises(mbsplit.MbsplitError, match="from other data"):
        Checkpoint(str(tmp_path), other, Priors(), {})


def test_a_checkpoint_of_another_problem_is_refused_by_name(tmp_path):
    frame = pd.read_csv(TWENTY)
    mbsplit.learn(frame, checkpoint=tmp_path, time_limit=1e-9)
    knowledge = mbsplit.Knowledge(forbidden=[tuple(frame.columns[:2])])
    for data, options, cause in [
        (frame[1:], {}, "from other data"),
        (frame, {"seed": 3}, "with seed=0, not 3"),
        (frame, {"latents": False}, "with latents=True, not False"),
        (frame, {"knowledge": knowledge}, "with other prior knowledge"),
    ]:
        with pytest.raises(mbsplit.MbsplitError, match=cause) as refusal:
            mbsplit.learn(data, checkpoint=tmp_path, **options)
        assert str(tmp_path) in str(refusal.value)


@pytest.mark.parametrize(("content", "cause"), [("[1]", "damaged"), ('{"version": 99}', "in another format")])
def test_a_foreign_manifest_is_left_alone(tmp_path, content, cause):
    (tmp_path / "checkpoint.json").write_text(content)
    with pytest.raises(mbsplit.MbsplitError, match=cause):
        mbsplit.learn(TWENTY, checkpoint=tmp_path)
    assert (tmp_path / "checkpoint.json").read_text() == content


def test_a_file_cannot_be_a_checkpoint(tmp_path):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(mbsplit.MbsplitError, match=r"^cannot .*file"):
        mbsplit.learn(TWENTY, checkpoint=tmp_path / "file")
