"""The real decorators and cache, with tiny kernels in packages that have our names."""

import os
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numba
import numpy as np
import pytest

from mbsplit_learners.compiled import cache, fingerprint, kernel

DECORATORS = "from mbsplit_learners.compiled.kernel import kernel, subroutine\n"
SOURCES = {
    "mbsplit/__init__.py": "",
    "mbsplit/callee.py": DECORATORS + "@subroutine\ndef number():\n    return 1\n",
    "mbsplit_merge/__init__.py": "",
    "mbsplit_merge/relay.py": "from mbsplit.callee import number\n",
    "mbsplit_learners/__init__.py": "",
    "mbsplit_learners/compiled/__init__.py": "",
    "mbsplit_learners/caller.py": DECORATORS
    + "from mbsplit_merge import relay\n@kernel\ndef call():\n    return relay.number()\n",
}
DAY = 24 * 3600


@pytest.fixture
def source(tmp_path):
    for name, text in SOURCES.items():
        (tmp_path / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "source" / name).write_text(text)
    for module in (cache, fingerprint, kernel):
        shutil.copy(module.__file__, tmp_path / "source/mbsplit_learners/compiled")
    return tmp_path / "source"


def python(script, source, **options):
    done = subprocess.run([sys.executable, "-Bc", script], cwd=source, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done


def call(source, folder, **options):
    """The caller's value, how many times it was loaded from the cache, and what the process said."""
    script = "from mbsplit_learners.caller import call; print(call(), len(call.stats.cache_hits))"
    done = python(script, source, env=os.environ | {"NUMBA_CACHE_DIR": str(folder)}, **options)
    return *map(int, done.stdout.split()), done.stderr


def test_a_caller_is_cached_wherever_its_source_moves_until_a_callee_in_another_package_changes(source, tmp_path):
    assert call(source, tmp_path / "cache") == (1, 0, "")
    moved = source.rename(tmp_path / "moved")
    assert call(moved, tmp_path / "cache") == (1, 1, "")
    (moved / "mbsplit/callee.py").write_text(SOURCES["mbsplit/callee.py"].replace("1", "2"))
    assert call(moved, tmp_path / "cache") == (2, 0, "")


def test_kernels_run_when_the_disk_takes_only_part_of_a_file(source, tmp_path):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    value, _, said = call(source, tmp_path / "cache", preexec_fn=little_room)
    assert (value, said) == (1, f"cannot keep compiled kernels in {tmp_path}/cache/mbsplit: File too large\n")


def test_every_form_of_import_is_in_the_fingerprint(source):
    forms = [
        "from mbsplit_merge.inner.deep import VALUE",
        "from mbsplit_merge.inner.deep import *",
        "from mbsplit_merge.inner import deep",
        "from mbsplit_merge.inner import (  # (two)\n    other,\n    deep as renamed,\n)",
        "import os, mbsplit_merge.inner.deep",
        "import mbsplit_merge.inner.deep as deep",
        "from .inner import deep",
        "from . import circle",
        "try:\n    pass\nexcept OSError:\n    from .inner.deep import VALUE",
        "def late():\n    from mbsplit_merge.inner import deep",
        "from mbsplit_merge.inner import other",
    ]
    inner = source / "mbsplit_merge/inner"
    inner.mkdir()
    (inner / "__init__.py").touch()
    (inner / "other.py").touch()
    (inner.parent / "circle.py").write_text("from . import form7\nfrom .inner import deep")
    for number, form in enumerate(forms):
        (inner.parent / f"form{number}.py").write_text(form)

    def fingerprints(value):
        (inner / "deep.py").write_text(f"VALUE = {value}")
        script = "from mbsplit_learners.compiled.fingerprint import fingerprint\n"
        script += f"for number in range({len(forms)}): print(fingerprint(f'mbsplit_merge.form{{number}}'))"
        return python(script, source).stdout.split()

    unchanged = [form for form, old, new in zip(forms, fingerprints(1), fingerprints(2), strict=True) if old == new]
    assert unchanged == ["from mbsplit_merge.inner import other"]


@pytest.fixture
def caches(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path / "caches")
    return tmp_path / "caches"


def second(values):
    return values[1]


def times_loaded():
    """Decorate and call `second` as a new process would."""
    compiled = kernel.kernel(second)
    assert compiled((3, 4)) == 4
    return len(compiled.stats.cache_hits)


@pytest.mark.parametrize(
    "damage",
    [lambda kept: b"", lambda kept: kept[:-9], lambda kept: kept[:900] + bytes([kept[900] ^ 1]) + kept[901:]],
    ids=["empty", "cut short", "one bit"],
)
def test_a_damaged_kernel_is_compiled_and_kept_again(caches, damage):
    assert times_loaded() == 0
    (file,) = caches.glob("*/second-*")
    file.write_bytes(damage(file.read_bytes()))
    assert [times_loaded(), times_loaded()] == [0, 1]


def test_kernels_run_when_no_cache_can_be_made(caches, caplog):
    caches.touch()  # no folder can be made under a file, even by root
    assert [times_loaded(), times_loaded()] == [0, 0]
    assert caplog.messages == [f"cannot keep compiled kernels in {caches}: Not a directory"]


def test_bounds_checks_are_made_although_the_cache_is_warm(caches, monkeypatch):
    for checks in (0, 1):
        monkeypatch.setenv("NUMBA_BOUNDSCHECK", str(checks))
        numba.config.reload_config()
        compiled = kernel.kernel(second)
        assert compiled(np.arange(2)) == 1
    monkeypatch.undo()
    numba.config.reload_config()
    with pytest.raises(IndexError):
        compiled(np.arange(2)[:1])


def age(path, read, written):
    os.utime(path, (time.time() - read * DAY, time.time() - written * DAY))


def test_only_folders_of_kernels_that_are_long_unused_are_pruned(caches, tmp_path):
    def folder(path, stamped, read):
        path.mkdir(parents=True)
        (path / "kernel").touch()
        age(path / "kernel", read, 400)
        age(path, 400, stamped)
        return path

    unused = folder(caches / ("a" * 16), stamped=61, read=61)
    kept = [
        folder(caches / ("b" * 16), stamped=59, read=400),
        folder(caches / ("c" * 16), stamped=400, read=59),
        folder(caches / "something else", stamped=400, read=400),
        folder(tmp_path / "linked", stamped=400, read=400),
    ]
    (caches / ("d" * 16)).symlink_to(tmp_path / "linked")
    times_loaded()
    assert not unused.exists()
    assert all(Path(path, "kernel").exists() for path in kept)


def test_loading_a_kernel_counts_as_use(caches):
    times_loaded()
    (folder,) = caches.iterdir()
    age(folder, 400, 400)
    assert times_loaded() == 1
    assert folder.stat().st_mtime > time.time() - DAY
