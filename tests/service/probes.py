"""Tasks that tell how they were run. Ray's workers import them from here."""

import os
import signal
import time
from contextlib import suppress
from dataclasses import dataclass

import ray

from mbsplit_learners.stopping import Stopped, check_stop


@dataclass
class Resources:
    columns: int
    work: float = 1

    def run(self, problem):
        return ray.get_runtime_context().get_assigned_resources()


@dataclass
class Endless:
    """Goes on until it is told to stop, and first sends Ctrl-C to the process `driver`, if there is one."""

    driver: int | None = None
    columns: int = 1
    work: float = 1

    def run(self, problem):
        if self.driver is not None:
            os.kill(self.driver, signal.SIGINT)
        with suppress(Stopped):
            while True:
                check_stop()
                time.sleep(0.01)
        return "its best so far"
