"""From the run options to the stages that obey them."""

import logging
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from mbsplit.running.options import RunOptions
from mbsplit.running.runner import Runner
from mbsplit.running.stages import Progress, Stages, Store
from mbsplit.running.threads import Threads
from mbsplit_learners.data.rows import Rows
from mbsplit_learners.priors import Priors

is_asked_to_stop: ContextVar[Callable[[], bool]] = ContextVar("is_asked_to_stop", default=lambda: False)
"""A further reason to stop with the best so far, for a program that has no keyboard to hear Ctrl-C from."""


@contextmanager
def open_stages(options: RunOptions, progress: Progress | None, store: Store | None = None) -> Iterator[Stages]:
    deadline, asked = time.monotonic() + (options.time_limit or math.inf), is_asked_to_stop.get()
    with _open_runner(options) as runner, _catching_interrupt() as interrupted:
        stages = Stages(runner, lambda: interrupted() or asked() or time.monotonic() > deadline, store=store)
        stages.progress = progress or stages.progress
        yield stages


def open_store(running: RunOptions, rows: Rows, priors: Priors, options: Mapping[str, Any]) -> Store | None:
    if running.checkpoint is None:
        return None
    from mbsplit.running.checkpoint import Checkpoint

    return Checkpoint(running.checkpoint, rows, priors, options)


@contextmanager
def _open_runner(options: RunOptions) -> Iterator[Runner]:
    if options.ray is None:
        yield Threads(options.workers)
        return
    from mbsplit.running.connection import connected
    from mbsplit.running.ray_tasks import RayTasks

    with connected(options.ray, options.workers):
        # A private Ray has only that many cores, and keeps them busier when it is given all tasks at once.
        is_private = options.ray == "local"
        yield RayTasks(None if is_private else options.workers, can_grow=not is_private)


@contextmanager
def _catching_interrupt() -> Iterator[Callable[[], bool]]:
    """The first Ctrl-C is only noted; a second raises as usual."""
    noted = threading.Event()
    if threading.current_thread() is not threading.main_thread() or not callable(signal.getsignal(signal.SIGINT)):
        yield noted.is_set
        return

    def note(*_: object) -> None:
        noted.set()
        signal.signal(signal.SIGINT, usual)
        logging.getLogger(__name__).warning("stopping with the best network so far; Ctrl-C again abandons it")

    usual = signal.signal(signal.SIGINT, note)
    try:
        yield noted.is_set
    finally:
        signal.signal(signal.SIGINT, usual)
