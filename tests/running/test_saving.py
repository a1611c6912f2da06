"""A finished result, when a place will not take it or the process is told to end."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

import mbsplit
from mbsplit.cli.learn import deliver
from mbsplit.files import replacing
from mbsplit.formats import archive

ENDED_WHILE_WRITING = """
import signal, sys
from mbsplit.files import replacing

signal.signal(int(sys.argv[1]), signal.SIG_DFL)
with replacing("model") as outer, replacing("other") as inner:
    outer.write_text("half")
    signal.raise_signal(int(sys.argv[1]))
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_during_a_write_leaves_the_old_file_and_no_draft(number, tmp_path):
    (tmp_path / "model").write_text("old")
    assert subprocess.run([sys.executable, "-c", ENDED_WHILE_WRITING, str(number)], cwd=tmp_path).returncode == -number
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"model": "old"}


@pytest.mark.parametrize("handler", [signal.SIG_DFL, print])
def test_a_programs_own_handler_is_left_in_place(handler, tmp_path):
    usual = signal.signal(signal.SIGTERM, handler)
    with replacing(tmp_path / "model"):
        during = signal.getsignal(signal.SIGTERM)
    assert signal.signal(signal.SIGTERM, usual) is handler
    assert (during is handler) == (handler is print)


@pytest.fixture
def disks(tmp_path, monkeypatch):
    """Folders to write in. The current one and `full` have no room."""
    for name in ("full", "roomy", "home"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "full")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    write = Path.write_bytes
    monkeypatch.setattr(
        Path,
        "write_bytes",
        lambda path, content: write(Path("/dev/full") if path.parent.name == "full" else path, content),
    )
    return tmp_path


def test_a_full_disk_for_the_first_file_does_not_cost_the_second(disks, twenty_bytes, capsys):
    with pytest.raises(mbsplit.MbsplitError, match=r"model.bif: No space left.*safe in .*roomy/model.mbsplit"):
        deliver(archive.loads(twenty_bytes), [disks / "full/model.bif", disks / "roomy/model.mbsplit"])
    assert [(path.parent.name, path.read_bytes()) for path in disks.glob("*/*")] == [("roomy", twenty_bytes)]
    assert "Message length" in capsys.readouterr().out


def test_a_result_that_no_named_file_holds_whole_is_kept_elsewhere(disks, twenty_bytes):
    with pytest.raises(mbsplit.MbsplitError) as refusal:
        deliver(archive.loads(twenty_bytes), [disks / "full/model.mbsplit", disks / "roomy/model.dot"])
    [rescued] = (disks / "home").iterdir()
    assert str(rescued) in str(refusal.value)
    assert (rescued.read_bytes(), rescued.stat().st_mode & 0o777) == (twenty_bytes, 0o600)
    assert (disks / "roomy/model.dot").exists()
