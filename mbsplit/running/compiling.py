"""The wait for kernels to compile: saying that it has begun, and sparing a node a second one."""

import logging
from contextlib import AbstractContextManager
from pathlib import Path

from numba.core import caching, config, event


class AnyCopyLocator(caching.UserProvidedCacheLocator):
    """Uses the kernels that any copy of the same source has compiled.

    numba keeps a subfolder for each path that a source has had, and Ray unpacks shipped code at a new path in every
    session. `mbsplit_learners.compiled.kernel` has already named the folder above after the source itself.
    """

    @classmethod
    def get_suitable_cache_subpath(cls, py_file: str) -> str:
        copies = Path(config.CACHE_DIR).glob("*/")
        return max(copies, key=lambda copy: len(list(copy.iterdir())), default=Path("shipped")).name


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
