"""A job on a cluster. It holds nothing but its id and label, so it outlives the process that submitted it."""

from __future__ import annotations

import logging
import math
import time
from datetime import UTC, datetime
from typing import TYPE_CHECKING, cast

from mbsplit.errors import MbsplitError, one_line
from mbsplit.service import head, journal
from mbsplit.service.api import Dashboard, JobDetails
from mbsplit.service.errands import run_errand
from mbsplit.service.kept import Kept, Record, Status

if TYPE_CHECKING:
    from mbsplit.model.result import Result
    from mbsplit.running.stages import Progress

_POLL_SECONDS = 0.25


def request_key(job: str) -> str:
    """Where in the head's memory a job's request waits for its driver."""
    return f"gcs://_ray_pkg_{job}-request.zip"


def stop_key(job: str) -> str:
    """Anything under this name tells the driver to stop."""
    return f"gcs://_ray_pkg_{job}-stop.zip"


class Job:
    """Made by `Client.submit`, `Client.job` and `Client.jobs`.

    Ray is asked about the job first. Once the head has restarted, only the job's folder there knows of it.
    """

    def __init__(self, api: Dashboard, id: str, record: Record) -> None:
        self._api, self.id = api, id
        self.name = record.name
        """That of the data's file, unless the job was given one."""
        self.submitted = datetime.fromtimestamp(record.submitted, UTC)

    def status(self) -> Status:
        if (details := self._api.job(self.id)) is None:
            return self._record().status
        return cast(Status, details.status.lower().replace("stopped", "cancelled"))

    def progress(self) -> journal.Step | None:
        """The latest `stage`, with its tasks `done` and in `total`. None before the first."""
        return next(reversed(journal.steps(self._log())), None)

    def logs(self) -> str:
        """What the job has printed so far."""
        return journal.without_result(self._log())

    def stop(self) -> None:
        """Ask the job to end soon, as a time limit would. `result` then gives the best network so far."""
        self._api.put_package(stop_key(self.id), b"stop")

    def cancel(self) -> None:
        """End the job and its tasks with no result, and wait until it has ended. Its checkpoint is kept."""
        self._api.stop_job(self.id)
        self._wait(math.inf, None)
        self._drop_request()

    def delete(self) -> None:
        """Remove an ended job from the cluster, with its result and log. Its checkpoint and `result_uri` are kept."""
        if (status := self.status()) in ("pending", "running"):
            raise MbsplitError(f"job {self.id} is still {status}: cancel it first")
        self._drop_request()
        run_errand(self._api, "delete", self.id)
        self._api.delete_job(self.id)

    def result(self, timeout: float | None = None, *, progress: Progress | None = None) -> Result:
        """Wait for the job, and return what `mbsplit.learn` would. `progress` is as for `learn`.

        Raises:
            TimeoutError: it has not ended within `timeout` seconds. It goes on.
            MbsplitError: it failed or was cancelled, or the cluster cannot be reached.
        """
        from mbsplit.formats import archive

        details = self._wait(time.monotonic() + (math.inf if timeout is None else timeout), progress)
        log = self._log()
        if content := journal.result_in(log) or Kept(self._api).read(self.id, head.RESULT):
            return archive.loads(content)
        status = self.status()
        if status == "cancelled":
            raise MbsplitError(f"job {self.id} was cancelled")
        if status == "succeeded":
            raise MbsplitError(f"job {self.id} succeeded, but the head node no longer has its result")
        told = journal.told(log, "failure")
        cause = told[-1] if told else _ray_cause(details) if details else self._record().cause
        raise MbsplitError(f"job {self.id} failed: {cause}")

    def _wait(self, deadline: float, progress: Progress | None) -> JobDetails | None:
        notes_seen = steps_seen = 0
        while True:
            details = self._api.job(self.id)
            if progress and details:
                log = self._api.job_log(self.id)
                notes, steps = journal.told(log, "note"), journal.steps(log)
                for note in notes[notes_seen:]:
                    logging.getLogger(__name__).info("on the cluster: %s", note)
                for step in steps[steps_seen:]:
                    progress(*step)
                notes_seen, steps_seen = len(notes), len(steps)
            if details is None or details.has_ended:
                return details
            if time.monotonic() >= deadline:
                raise TimeoutError(f"job {self.id} is still {details.status.lower()}")
            time.sleep(_POLL_SECONDS)

    def _log(self) -> str:
        if self._api.job(self.id) is not None:
            return self._api.job_log(self.id)
        return (Kept(self._api).read(self.id, head.LOG) or b"").decode(errors="replace")

    def _record(self) -> Record:
        if (record := Kept(self._api).record(self.id)) is None:
            raise MbsplitError(f"job {self.id} does not exist at {self._api.address}")
        return record

    def _drop_request(self) -> None:
        """A job that ended before its driver began has not taken its request. The dashboard can only overwrite it."""
        if self._api.has_package(request_key(self.id)):
            self._api.put_package(request_key(self.id), b"")

    def __repr__(self) -> str:
        return f"Job({self.id!r}, name={self.name!r})"


def _ray_cause(details: JobDetails) -> str:
    """Why a job ended whose driver had no last word."""
    if (code := details.driver_exit_code) is not None:
        return f"its driver was killed by signal {-code}" if code < 0 else f"its driver exited with {code}: see its log"
    return one_line(details.message)[-600:]
