"""Threads and a private Ray."""

import os
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

import mbsplit
from mbsplit.formats import archive
from mbsplit.running.stages import Stages
from mbsplit.running.threads import Threads
from tests.service.helpers import (
    TWENTY,
    background,
    command,
    family,
    is_gone,
    listening_hosts,
    wait_for,
    words,
)


@dataclass
class Noting:
    work: float
    started: list

    def run(self, problem):
        self.started.append(self.work)
        return self.work * 10


def test_the_longest_start_first_and_outcomes_keep_their_order():
    started = []
    assert Stages(Threads(1)).run("stage", None, [Noting(work, started) for work in (2, 3, 1)]) == [20, 30, 10]
    assert started == [3, 2, 1]


def test_two_threads_give_the_bytes_of_one(wide, wide_bytes):
    assert archive.dumps(mbsplit.learn(wide, workers=2)) == wide_bytes


def test_a_local_ray_gives_the_same_bytes_and_is_private(wide, wide_bytes, tmp_path):
    wide.to_parquet(tmp_path / "wide.parquet")
    out = tmp_path / "model.mbsplit"
    arguments = command("learn", tmp_path / "wide.parquet", "--ray", "local", "--workers", 2, "--out", out)
    folders_before = set(Path(os.environ["RAY_TMPDIR"]).glob("ray*"))
    with background(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as learner:
        assert any(line.startswith("blankets") for line in learner.stderr)
        processes = family(learner.pid)
        assert any(word.endswith("/raylet") for process in processes for word in words(process))
        assert listening_hosts(processes) == {"127.0.0.1"}
        [folder] = set(Path(os.environ["RAY_TMPDIR"]).glob("ray*")) - folders_before
        assert folder.stat().st_mode & 0o077 == 0
        assert any(folder.glob("ray/session_latest/logs/raylet.out"))
        said = learner.stderr.read()
        assert learner.wait() == 0, said
    assert out.read_bytes() == wide_bytes
    wait_for(lambda: all(map(is_gone, processes)))
    assert not folder.exists()


INTERRUPTING = """
import os, signal, sys, mbsplit

def press_ctrl_c(stage, done, total):
    if (stage, done) == ("partitions", 1):
        os.killpg(0, signal.SIGINT)  # As a terminal does: Ray's processes get it too.

mbsplit.learn(sys.argv[1], ray="local", workers=1, progress=press_ctrl_c).save(sys.argv[2])
"""


def test_ctrl_c_on_ray_keeps_the_best_so_far(tmp_path):
    with background([sys.executable, "-c", INTERRUPTING, TWENTY, tmp_path / "model.mbsplit"]) as learner:
        assert learner.wait() == 0
    result = mbsplit.load(tmp_path / "model.mbsplit")
    assert not result.finished
    assert result.network.arcs


def test_ctrl_c_on_threads_keeps_the_best_so_far_and_marks_its_files(tmp_path):
    def press_ctrl_c(stage, done, total):
        if (stage, done) == ("partitions", 1):
            signal.raise_signal(signal.SIGINT)

    usual = signal.getsignal(signal.SIGINT)
    result = mbsplit.learn(TWENTY, workers=1, progress=press_ctrl_c)
    assert signal.getsignal(signal.SIGINT) is usual
    assert not result.finished
    assert result.network.arcs
    for suffix in ("mbsplit", "xmlbif", "bif"):
        result.save(tmp_path / f"model.{suffix}")
        assert not mbsplit.load(tmp_path / f"model.{suffix}").finished


def test_a_second_ctrl_c_abandons_the_job():
    with pytest.raises(KeyboardInterrupt):
        mbsplit.learn(TWENTY, progress=lambda *_: [signal.raise_signal(signal.SIGINT) for _ in range(2)])


def test_a_time_limit_saves_a_model_and_says_that_it_is_unfinished(tmp_path):
    done = subprocess.run(
        command("learn", TWENTY, "--time-limit", "1e-9", "--out", tmp_path / "model.xmlbif"), capture_output=True
    )
    assert done.returncode == 0
    assert b"Unfinished" in done.stdout
    network = mbsplit.load(tmp_path / "model.xmlbif")
    assert not network.finished
    assert len(network.variables) >= 18


def test_a_limit_that_is_not_reached_changes_nothing(twenty_bytes):
    assert archive.dumps(mbsplit.learn(TWENTY, time_limit=1e6)) == twenty_bytes


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("127.0.0.1:{port}", "cannot use Ray at 127.0.0.1:.*refused"),
        ("http://127.0.0.1:{port}", "use `mbsplit submit`"),
        ("lokal", "must be 'auto', 'local' or HOST:PORT"),
        ("127.0.0.1:port", "cannot use Ray at"),
    ],
)
def test_a_bad_address_is_refused(address, cause, closed_port):
    with pytest.raises(mbsplit.MbsplitError, match=cause):
        mbsplit.learn(TWENTY, ray=address.format(port=closed_port))
