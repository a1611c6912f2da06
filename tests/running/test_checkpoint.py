import json

import pandas as pd
import pytest

import mbsplit
from mbsplit.formats import archive
from mbsplit.running import threads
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


def test_a_torn_file_is_done_again(twenty_bytes, tmp_path, performed):
    mbsplit.learn(TWENTY, checkpoint=tmp_path)
    torn = min(tmp_path.glob("tasks-*/*partitions*"))
    torn.write_bytes(torn.read_bytes()[:40])
    performed.clear()
    assert archive.dumps(mbsplit.learn(TWENTY, checkpoint=tmp_path)) == twenty_bytes
    assert len(performed) == 1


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
