"""Saying that the wait for kernels to compile has begun."""

import logging
from contextlib import AbstractContextManager

from numba.core import event


class _Announcer(event.Listener):
    announced = False

    def on_start(self, event: event.Event) -> None:
        if not self.announced and str(event.data["dispatcher"].py_func.__module__).startswith("mbsplit_learners."):
            self.announced = True
            logging.getLogger(__name__).warning("compiling for this machine: about a minute, and kept for later runs")

    def on_end(self, event: event.Event) -> None:
        """numba asks for this method."""


def announcing_compilation() -> AbstractContextManager[None]:
    """Log one line if a kernel is compiled within the block. Loading one from the cache is no compilation."""
    return event.install_listener("numba:compile", _Announcer())
