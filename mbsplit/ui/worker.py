"""One run, as a process of its own, so that it can be stopped and cannot take the server with it.

The server writes one line to its standard input, with the cluster's token if there is one, and then holds that open.
When it closes the server has gone: a local run then stops with its best network, and a cluster's job is left to go on.
"""

import logging
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import mbsplit
from mbsplit.errors import MbsplitError, one_line
from mbsplit.ui.state import lock_of, publish, request_file, state_of
from mbsplit.ui.store import Run, Upload

if TYPE_CHECKING:
    from mbsplit.model.result import Result
    from mbsplit.service.job import Job

_POLL_SECONDS = 0.1


class Worker(logging.Handler):
    """It handles the library's log, whose notes the page shows."""

    def __init__(self, run: Run, token: str | None, orphaned: Callable[[], bool]) -> None:
        super().__init__()
        self.run, self.settings, self.token, self.orphaned = run, run.settings, token, orphaned
        self.state = state_of(run)
        self.state.stages, self.state.notes, self.state.error = [], [], ""
        self.job: Job | None = None
        self._published = 0.0

    def work(self) -> None:
        publish(self.run, self.state)
        threading.Thread(target=self._obey, daemon=True).start()
        try:
            result = self._on_cluster() if self.settings.on_cluster else self._here()
            self.state.summary = _summary(result)
            publish(self.run, self.state)
            result.save(self.run.model_file)
            if self.job:
                with suppress(MbsplitError):  # The result is safe here, whatever becomes of the cluster's copy.
                    self.job.delete()
        except MbsplitError as error:
            self.state.error = str(error)
        except Exception as error:
            traceback.print_exc()
            self.state.error = f"{type(error).__name__}: {one_line(error)}"
        publish(self.run, self.state)

    def _here(self) -> "Result":
        options = self.settings.keywords()
        return mbsplit.learn(self.run.upload.file, knowledge=self.settings.known(), progress=self._step, **options)

    def _on_cluster(self) -> "Result":
        client = mbsplit.Client(self.settings.address, token=self.token)
        if not self.state.job:
            job = client.submit(self.run.upload.file, knowledge=self.settings.known(), **self.settings.keywords())
            self.state.job = job.id
            publish(self.run, self.state)
        self.job = job = client.job(self.state.job)
        return job.result(progress=self._step)

    def _step(self, stage: str, done: int, total: int) -> None:
        stages = self.state.stages
        if continues := bool(stages) and stages[-1][0] == stage:
            stages.pop()
        stages.append((stage, done, total))
        if not continues or time.monotonic() > self._published + _POLL_SECONDS:
            self._tell()

    def emit(self, record: logging.LogRecord) -> None:
        if "Ctrl-C" not in (note := record.getMessage()):  # Advice for a terminal.
            self.state.notes.append(note)
            self._tell()

    def _tell(self) -> None:
        self._published = time.monotonic()
        with suppress(MbsplitError):  # A disk that is full for a moment must not end the search.
            publish(self.run, self.state)

    def _obey(self) -> None:
        """Carry out the server's requests, each as soon as there is something to carry it out on."""
        stopped = False
        while True:
            time.sleep(_POLL_SECONDS)
            if request_file(self.run, "abandon").exists():
                if self.job:
                    with suppress(MbsplitError):
                        self.job.cancel()
                os._exit(1)
            if self.job and self.orphaned():
                os._exit(0)
            if not stopped and request_file(self.run, "stop").exists() and self.job:
                with suppress(MbsplitError):  # It is tried again.
                    self.job.stop()
                    stopped = True
            wanted = self.orphaned() or request_file(self.run, "stop").exists()
            if not stopped and wanted and self.state.stages and not self.settings.on_cluster:
                _press_ctrl_c()
                stopped = True


def _press_ctrl_c() -> None:
    if os.name == "posix":
        os.kill(os.getpid(), signal.SIGINT)  # Unlike raise_signal, this wakes the main thread.
    else:
        signal.raise_signal(signal.SIGINT)


def _summary(result: "Result") -> str:
    counts = {"arc": len(result.network.arcs), "latent": len(result.latents)}
    words = [f"{number:,} {noun}{'s' * (number != 1)}" for noun, number in counts.items()]
    return ", ".join([*words, f"{result.message_length:,.0f} nits", *["cut short"] * (not result.finished)])


def main(folder: str, number: str) -> None:
    # `learn` takes Ctrl-C as a request for its best network. Before and after it, a stop must lose nothing.
    signal.signal(signal.SIGINT, lambda *_: None)
    run, token = Run(Upload(Path(folder)), int(number)), sys.stdin.readline().strip()
    listener = threading.Thread(target=os.read, args=(sys.stdin.fileno(), 1), daemon=True)
    listener.start()
    with lock_of(run):
        worker = Worker(run, token or None, lambda: not listener.is_alive())
        logging.getLogger("mbsplit").setLevel(logging.INFO)
        logging.getLogger("mbsplit").addHandler(worker)
        worker.work()


if __name__ == "__main__":
    main(*sys.argv[1:])
