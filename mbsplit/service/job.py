"""A job on a cluster. It holds nothing but its id, so it outlives the process that submitted it."""

import logging
import math
import time
from datetime import UTC, datetime
from typing import Literal, cast

from ray.job_submission import JobDetails

from mbsplit.errors import MbsplitError, one_line
from mbsplit.formats import archive
from mbsplit.model.result import Result
from mbsplit.running.locations import Location
from mbsplit.running.stages import Progress
from mbsplit.service import journal
from mbsplit.service.api import JobsApi

Status = Literal["pending", "running", "succeeded", "failed", "cancelled"]

_POLL_SECONDS = 0.5


class Job:
    """Made by `Client.submit`, `Client.job` and `Client.jobs`."""

    def __init__(self, api: JobsApi, details: JobDetails) -> None:
        self._api, metadata = api, details.metadata or {}
        self._result_uri = metadata.get("result_uri", "")
        self.id = str(details.submission_id)
        self.name = metadata.get("job_name", "")
        """That of the data's file, unless the job was given one."""
        self.submitted = datetime.fromtimestamp((details.start_time or 0) / 1000, UTC)

    def status(self) -> Status:
        return cast(Status, self._api.get_job_status(self.id).value.lower().replace("stopped", "cancelled"))

    def progress(self) -> journal.Step | None:
        """The latest `stage`, with its tasks `done` and in `total`. None before the first."""
        return next(reversed(journal.steps(self._api.get_job_logs(self.id))), None)

    def logs(self) -> str:
        """What the job has printed so far."""
        return journal.without_result(self._api.get_job_logs(self.id))

    def cancel(self) -> None:
        """End the job and its tasks, and wait until it has ended. Its checkpoint is kept."""
        self._api.stop_job(self.id)
        while not self._api.get_job_status(self.id).is_terminal():
            time.sleep(_POLL_SECONDS)

    def result(self, timeout: float | None = None, *, progress: Progress | None = None) -> Result:
        """Wait for the job, and return what `mbsplit.learn` would. `progress` is as for `learn`.

        Raises:
            TimeoutError: it has not ended within `timeout` seconds. It goes on.
            MbsplitError: it failed or was cancelled, or the cluster cannot be reached.
        """
        details, log = self._wait(time.monotonic() + (math.inf if timeout is None else timeout), progress)
        if (content := journal.result_in(log, lambda: Location(self._result_uri).read())) is not None:
            return archive.loads(content)
        status = self.status()
        if status == "cancelled":
            raise MbsplitError(f"job {self.id} was cancelled")
        if status == "succeeded":
            raise MbsplitError(f"job {self.id} succeeded, but the head node has lost the log that held its result")
        raise MbsplitError(f"job {self.id} failed: {(journal.told(log, 'failure') or [_ray_cause(details)])[-1]}")

    def _wait(self, deadline: float, progress: Progress | None) -> tuple[JobDetails, str]:
        notes_seen = steps_seen = 0
        while True:
            details = self._api.get_job_info(self.id)
            ended = details.status.is_terminal()
            log = self._api.get_job_logs(self.id) if ended or progress else ""
            if progress:
                notes, steps = journal.told(log, "note"), journal.steps(log)
                for note in notes[notes_seen:]:
                    logging.getLogger(__name__).info("on the cluster: %s", note)
                for step in steps[steps_seen:]:
                    progress(*step)
                notes_seen, steps_seen = len(notes), len(steps)
            if ended:
                return details, log
            if time.monotonic() >= deadline:
                raise TimeoutError(f"job {self.id} is still {details.status.value.lower()}")
            time.sleep(_POLL_SECONDS)

    def __repr__(self) -> str:
        return f"Job({self.id!r}, name={self.name!r})"


def _ray_cause(details: JobDetails) -> str:
    """Why a job ended whose driver had no last word."""
    if (code := details.driver_exit_code) is not None:
        return f"its driver was killed by signal {-code}" if code < 0 else f"its driver exited with {code}: see its log"
    return one_line(details.message)[-600:]
