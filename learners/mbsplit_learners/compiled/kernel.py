"""The one decorator that compiles kernels, and the disk cache behind it.

numba's own cache keeps a caller's machine code when a callee in another file changes. Here each
module's kernels are cached in a folder named after its source and that of all it imports.
"""

import atexit
import hashlib
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import cache, partial, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from filelock import FileLock
from numba.core.runtime import rtsys
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_OWN_IMPORT = re.compile(rb"^from (mbsplit\w*\.[\w.]+) import", re.MULTILINE)


def kernel(function: Function) -> Function:
    """Compile `function` on first use. It runs without the GIL."""
    return _compile(function)


def brief_kernel(function: Function) -> Function:
    """A `kernel` that keeps the GIL, as getting it back would take longer than the work."""
    return _compile(function, nogil=False)


def inner_kernel(function: Function) -> Function:
    """A kernel that makes no arrays and returns none, and so need not count references to them."""
    return _compile(function, _nrt=False)


def brief_inner_kernel(function: Function) -> Function:
    """An `inner_kernel` that keeps the GIL."""
    return _compile(function, nogil=False, _nrt=False)


def subroutine(function: Function) -> Function:
    """An `inner_kernel` that only other kernels call, which saves compiling a way in from Python."""
    return _compile(function, _nrt=False, no_cpython_wrapper=True)


def inlined(function: Function) -> Function:
    """A `subroutine` that is pasted into its callers, and so may return a view of an array."""
    return cast(Function, numba.njit(inline="always")(function))


@cache
def cache_folder() -> Path:
    """Where compiled kernels are kept: NUMBA_CACHE_DIR, the user's cache, or failing both a temporary folder."""
    folder = Path(numba.config.CACHE_DIR or user_cache_path()) / "mbsplit"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        folder = Path(tempfile.mkdtemp(prefix="mbsplit-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


@cache
def fingerprint(module: str) -> str:
    """A hash of a module's source and of every module of ours that it imports from."""
    source = Path(str(sys.modules[module].__file__)).read_bytes()
    imported = "".join(fingerprint(name.decode()) for name in _OWN_IMPORT.findall(source))
    return hashlib.sha256(source + imported.encode()).hexdigest()[:16]


@cache
def _lock(folder: Path) -> FileLock:
    return FileLock(folder / "lock")


def _compile(function: Function, nogil: bool = True, **options: bool) -> Function:
    folder = cache_folder() / fingerprint(function.__module__)
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        dispatcher = numba.njit(cache=True, nogil=nogil, error_model="numpy", no_cfunc_wrapper=True, **options)(
            function
        )
    finally:
        numba.config.CACHE_DIR = users_folder
    if not numba.config.DISABLE_JIT:
        dispatcher._cache.load_overload = partial(_load, dispatcher._cache)
        dispatcher.compile = _one_at_a_time(dispatcher.compile, _lock(folder))
    return cast(Function, dispatcher)


def _load(kept: Any, signature: Any, context: Any) -> Any:
    """numba's own loader first imports all of its compiler, which takes longer than a small job."""
    rtsys.initialize(context)
    return kept._load_overload(signature, context)


def _one_at_a_time(compile_or_load: Callable[[Any], Any], lock: FileLock) -> Callable[[Any], Any]:
    """The first process to need a kernel compiles it; the others wait, then load it."""

    @wraps(compile_or_load)
    def locked(signature: Any) -> Any:
        with numba.core.compiler_lock.global_compiler_lock, lock:
            # A constant argument would otherwise get a copy of the kernel to itself.
            return compile_or_load(tuple(numba.types.unliteral(kind) for kind in signature))

    return locked
