"""The decorators that compile kernels. What they compile is kept on disk by `cache`."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numba

from mbsplit_learners.compiled.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])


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


def _compile(function: Function, nogil: bool = True, **options: bool) -> Function:
    dispatcher = numba.njit(nogil=nogil, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    if not numba.config.DISABLE_JIT:
        dispatcher._cache = KernelCache(function)
        dispatcher.compile = _one_at_a_time(dispatcher.compile, dispatcher._cache)
    return cast(Function, dispatcher)


def _one_at_a_time(compile_or_load: Callable[[Any], Any], kept: KernelCache) -> Callable[[Any], Any]:
    """The first process to need a kernel compiles it; the others wait, then load it."""

    @wraps(compile_or_load)
    def locked(signature: Any) -> Any:
        with numba.core.compiler_lock.global_compiler_lock, kept.locked():
            # A constant argument would otherwise get a copy of the kernel to itself.
            return compile_or_load(tuple(numba.types.unliteral(kind) for kind in signature))

    return locked
