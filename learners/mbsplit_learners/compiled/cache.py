"""Compiled kernels on disk.

numba's own cache keeps a caller's machine code when a callee in another file changes, trusts a damaged file, and
starts afresh when the source moves, as it does in every Ray session. Here a module's kernels are kept in a folder
named by its `fingerprint`, one file with a checksum for each signature. The cache only ever saves time: whatever
cannot be read is compiled, and whatever cannot be written is compiled again by the next process.
"""

import hashlib
import logging
import os
import pickle
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
from filelock import FileLock
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from platformdirs import user_cache_path

from mbsplit_learners.compiled.fingerprint import fingerprint

KEPT_UNUSED_SECONDS = 60 * 24 * 3600
"""Sixty days: several versions may share a cache, and one that is run once a month should keep its kernels."""
_CHECKSUM_BYTES = hashlib.sha256().digest_size


class KernelCache(NullCache):
    """One function's machine code, behind the interface that numba's dispatcher asks of a cache."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._folder = cache_folder() / fingerprint(function.__module__)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other processes out of this folder, if a lock can be had: without one, work is merely done twice."""
        with ExitStack() as held:
            with suppress(OSError, NotImplementedError):
                self._folder.mkdir(parents=True, exist_ok=True)
                held.enter_context(_lock(self._folder))
                os.utime(self._folder)
            yield

    def load_overload(self, signature: Any, context: Any) -> Any:
        """The compiled function, or None if no sound copy is kept."""
        try:
            kept = self._file(signature, context).read_bytes()
        except OSError:
            return None
        checksum, content = kept[:_CHECKSUM_BYTES], kept[_CHECKSUM_BYTES:]
        if hashlib.sha256(content).digest() != checksum:
            return None
        # numba's own loader first imports all of its compiler, which takes longer than a small job.
        rtsys.initialize(context)
        return CompileResult._rebuild(context, *pickle.loads(content))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # it holds addresses that are good in this process only
            return
        _prune(self._folder.parent)
        content = dumps(compiled._reduce())
        try:
            self._file(signature, compiled.target_context).write_bytes(hashlib.sha256(content).digest() + content)
        except OSError as error:
            _warn_once(f"cannot keep compiled kernels in {self._folder.parent}: {error.strerror}")

    def _file(self, signature: Any, context: Any) -> Path:
        """The file is named by all that decides the machine code, apart from the source."""
        function = self._function
        closure = [cell.cell_contents for cell in function.__closure__ or ()]
        decided_by = (
            (function.__module__, function.__code__.co_firstlineno, dumps(closure)),
            [_describe(kind) for kind in signature],
            (sys.implementation.cache_tag, numba.__version__, llvmlite.__version__),
            (context.codegen().magic_tuple(), bool(numba.config.BOUNDSCHECK)),
        )
        return self._folder / f"{function.__name__}-{hashlib.sha256(repr(decided_by).encode()).hexdigest()[:16]}"


@cache
def cache_folder() -> Path:
    """Where compiled kernels are kept: under NUMBA_CACHE_DIR, or else in the user's cache."""
    return Path(numba.config.CACHE_DIR or user_cache_path()).absolute() / "mbsplit"


def _describe(kind: Any) -> Any:
    """A type's name leaves out a named tuple's home and fields, which may be in a module that the kernel never sees."""
    if not isinstance(kind, numba.types.BaseTuple):
        return kind.name
    named = (kind.instance_class.__module__, kind.fields) if isinstance(kind, numba.types.BaseNamedTuple) else ()
    return kind.name, named, [_describe(member) for member in kind]


@cache
def _lock(folder: Path) -> FileLock:
    return FileLock(folder / "lock")


@cache
def _warn_once(message: str) -> None:
    logging.getLogger(__name__).warning(message)


@cache
def _prune(caches: Path) -> None:
    """Once in a process that compiles, remove the folders of kernels that nothing has used for a long time."""
    for folder in caches.glob("[0-9a-f]" * 16):
        with suppress(OSError):
            if time.time() - _last_used(folder) > KEPT_UNUSED_SECONDS:
                shutil.rmtree(folder)  # which refuses a link or a file


def _last_used(folder: Path) -> float:
    """`KernelCache.locked` stamps the folder. A process that could not do so has still read the files."""
    files = [path.stat() for path in folder.rglob("*") if path.is_file()]
    return max([folder.stat().st_mtime, *(max(file.st_atime, file.st_mtime) for file in files)])
