"""Starting runs, and telling how each stands."""

import subprocess
import sys
from typing import Literal

from filelock import Timeout

from mbsplit.errors import MbsplitError
from mbsplit.ui.state import Request, lock_of, request_file, state_of
from mbsplit.ui.store import Run

Status = Literal["running", "stopping", "done", "failed", "abandoned", "on the cluster"]
"""A job that is "on the cluster" was submitted, and nothing here is following it."""


class Runner:
    def __init__(self) -> None:
        self._processes: dict[Run, subprocess.Popen[str]] = {}

    def start(self, run: Run, token: str = "") -> None:
        """Start a run, or follow again a job that was submitted. The token is never written down."""
        if self.is_alive(run):
            return
        # -P keeps a user's own files in the current folder from standing in for modules.
        command = [sys.executable, "-P", "-m", "mbsplit.ui.worker", str(run.upload.folder), str(run.number)]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, text=True, start_new_session=True)
        self._processes[run] = process
        print("".join(token.split()), file=process.stdin, flush=True)

    def ask(self, run: Run, request: Request) -> None:
        request_file(run, request).touch()

    def is_alive(self, run: Run) -> bool:
        """The lock tells of a process that an earlier server started."""
        if run in self._processes and self._processes[run].poll() is None:
            return True
        try:
            with lock_of(run).acquire(blocking=False):
                return False
        except Timeout:
            return True

    def status(self, run: Run) -> Status:
        alive = self.is_alive(run)  # Asked first, since a process saves its result before it ends.
        if run.model_file.exists():
            return "done"
        if alive:
            return "stopping" if request_file(run, "stop").exists() else "running"
        if request_file(run, "abandon").exists():
            return "abandoned"
        state = state_of(run)
        return "on the cluster" if state.job and not state.error else "failed"

    def check_ended(self, run: Run) -> None:
        """Refuse to forget a run that may still be using this computer or a cluster."""
        if self.is_alive(run) or self.status(run) == "on the cluster":
            raise MbsplitError(f"run {run.number} of {run.upload.file.name} is in progress: open it, and stop it first")

    def close(self) -> None:
        """Tell each process that the server has gone."""
        for process in self._processes.values():
            if process.stdin:
                process.stdin.close()
