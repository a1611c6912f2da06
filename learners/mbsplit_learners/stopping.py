"""Asking a running task to stop. A thread cannot be killed, so long loops look for the request."""

from collections.abc import Callable, Iterator
from contextlib import _GeneratorContextManager, contextmanager
from contextvars import ContextVar

_wanted: ContextVar[Callable[[], bool]] = ContextVar("stop wanted", default=lambda: False)


class Stopped(Exception):
    """The job's time is up, or the user has interrupted it."""


@contextmanager
def stopping_when(wanted: Callable[[], bool]) -> Iterator[None]:
    """Within the block, and on this thread, `check_stop` consults `wanted`."""
    token = _wanted.set(wanted)
    try:
        yield
    finally:
        _wanted.reset(token)


def check_stop() -> None:
    if _wanted.get()():
        raise Stopped


def uninterrupted() -> "_GeneratorContextManager[None]":
    """For the work that hands in a stopped task's best."""
    return stopping_when(lambda: False)
