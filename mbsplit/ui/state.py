"""What a run's process and the server tell each other, through files in the run's folder."""

from pathlib import Path
from typing import Literal

import msgspec
from filelock import FileLock

from mbsplit.ui.store import Run, keep, recall

Request = Literal["stop", "abandon"]


class State(msgspec.Struct):
    """Written by the run's process alone."""

    stages: list[tuple[str, int, int]] = []
    """Each stage so far, with its tasks done and its tasks in all."""
    notes: list[str] = []
    job: str = ""
    """Its id on the cluster."""
    error: str = ""
    summary: str = ""
    """The result in a few words."""


def state_of(run: Run) -> State:
    return recall(run.folder / "state.json", State)


def publish(run: Run, state: State) -> None:
    keep(run.folder / "state.json", state)


def lock_of(run: Run) -> FileLock:
    """The run's process holds this for as long as it lives."""
    return FileLock(run.folder / "lock")


def request_file(run: Run, request: Request) -> Path:
    """The server makes a request by creating this."""
    return run.folder / request
