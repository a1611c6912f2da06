"""The real decorator, in a package of two tiny kernels, each time in a new process."""

import os
import shutil
import subprocess
import sys

import pytest

from mbsplit_learners.compiled import kernel

CALLEE = "from mbsplit_learners.kernel import subroutine\n@subroutine\ndef number():\n    return {}\n"
RELAY = "from mbsplit_learners.callee import number\n"
CALLER = (
    "from mbsplit_learners.kernel import kernel\nfrom mbsplit_learners.relay import number\n"
    "@kernel\ndef call():\n    return number()\n"
)


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "mbsplit_learners"
    folder.mkdir()
    (tmp_path / "temporary").mkdir()
    shutil.copy(kernel.__file__, folder)
    for name, source in {"__init__": "", "callee": CALLEE.format(1), "relay": RELAY, "caller": CALLER}.items():
        (folder / f"{name}.py").write_text(source)
    return folder


def run(package, cache):
    """The caller's value, and how many times it was loaded from the cache."""
    script = "from mbsplit_learners.caller import call; print(call(), len(call.stats.cache_hits))"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache), "TMPDIR": str(package.parent / "temporary")}
    printed = subprocess.check_output([sys.executable, "-Bc", script], cwd=package.parent, env=environment)
    return tuple(map(int, printed.split()))


def test_a_caller_is_cached_until_a_callee_in_another_file_changes(package, tmp_path):
    assert run(package, tmp_path / "cache") == (1, 0)
    assert run(package, tmp_path / "cache") == (1, 1)
    (package / "callee.py").write_text(CALLEE.format(2))
    assert run(package, tmp_path / "cache") == (2, 0)


def test_kernels_run_when_the_cache_is_unwritable_and_leave_nothing_behind(package, tmp_path):
    (tmp_path / "file").touch()  # no folder can be made under a file, even by root
    assert run(package, tmp_path / "file" / "cache") == (1, 0)
    assert not [*(tmp_path / "temporary").iterdir(), *package.glob("__pycache__")]
