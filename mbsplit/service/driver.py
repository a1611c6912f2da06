"""The program that a job runs on the head node. Its one argument is the job's id."""

import logging
import os
import sys
import time
import traceback
from contextlib import suppress
from dataclasses import replace

import msgspec

from mbsplit.errors import MbsplitError
from mbsplit.files import PRIVATE, replacing
from mbsplit.formats import archive
from mbsplit.learning.api import learn_table
from mbsplit.model.table import Table
from mbsplit.reading.encode import read_table
from mbsplit.running import ray_internals
from mbsplit.running.connection import join
from mbsplit.running.locations import Location
from mbsplit.running.setup import is_asked_to_stop
from mbsplit.running.shipping import PACKAGES
from mbsplit.service import head
from mbsplit.service.job import request_key, stop_key
from mbsplit.service.journal import tell, tell_progress, tell_result
from mbsplit.service.kept import Record
from mbsplit.service.request import Request, unpack


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell("note", record.getMessage())


class Driver:
    def __init__(self, job: str) -> None:
        self._job, self._folder = job, head.jobs_folder() / job
        self._record, self._is_stopping = Record(submitted=time.time()), False

    def run(self) -> bool:
        """Do the job, and record how it ended. True if it succeeded."""
        try:
            request = self._take_request()
            self._record.name = request.name
            self._open_folder()
            self._serve(request)
            self._record.status, self._record.cause = "succeeded", ""
        except SystemExit:  # What Ray makes of the signal that cancels a job.
            self._record.status, self._record.cause = "cancelled", ""
        except Exception as error:
            self._record.cause = str(error) if isinstance(error, MbsplitError) else f"{type(error).__name__}: {error}"
            with suppress(OSError):
                traceback.print_exc()
            tell("failure", self._record.cause)
        with suppress(MbsplitError):
            self._keep(head.RECORD, msgspec.json.encode(self._record))
        return self._record.status == "succeeded"

    def _take_request(self) -> Request:
        os.chdir(PACKAGES[0].parent)  # Ray has the workers import from this folder first.
        join("auto")  # The job's runtime environment already ships the code.
        content = ray_internals.get_key(request_key(self._job))
        ray_internals.delete_key(request_key(self._job))
        if not content:
            raise MbsplitError("it took over ten minutes to start, and Ray has dropped its request: submit it again")
        return unpack(content)

    def _open_folder(self) -> None:
        try:
            head.link_jobs_folder()
            self._folder.mkdir(mode=0o700)
            (self._folder / head.LOG).symlink_to(head.own_log())
            self._keep(head.RECORD, msgspec.json.encode(self._record))
        except (OSError, MbsplitError) as error:
            tell("note", f"the head cannot keep this job past a restart: {error}")

    def _serve(self, request: Request) -> None:
        destination = None if request.result_uri is None else Location(request.result_uri)
        if destination is not None:
            destination.check_writable()
        is_asked_to_stop.set(self._should_stop)
        running = replace(request.running, ray="auto")
        result = learn_table(_table(request), request.knowledge, request.options, running, tell_progress)
        self._deposit(archive.dumps(result), destination)

    def _should_stop(self) -> bool:
        """Ray drops the key after a time, and a stop is for good."""
        self._is_stopping = self._is_stopping or ray_internals.has_key(stop_key(self._job))
        return self._is_stopping

    def _deposit(self, content: bytes, destination: Location | None) -> None:
        """Each place is tried, whatever became of the others."""
        try:
            self._keep(head.RESULT, content)
        except MbsplitError as error:
            tell("note", f"{error}; the job's log holds the result instead, so fetch it before the head restarts")
            tell_result(content)
        try:
            if destination is not None:
                destination.write(content)
        except MbsplitError as error:
            tell("note", f"{error}; the head node keeps the result, and it can be fetched")

    def _keep(self, name: str, content: bytes) -> None:
        with replacing(self._folder / name, PRIVATE) as draft:
            draft.write_bytes(content)


def _table(request: Request) -> Table:
    if request.table is not None:
        return request.table
    with Location(str(request.data_uri)).as_local_path() as path:
        return read_table(path, request.reading)


def main(job: str) -> None:
    os.fchmod(sys.stdout.fileno(), PRIVATE)  # Ray lets every user read a job's log.
    logger = logging.getLogger("mbsplit")
    logger.setLevel(logging.INFO)
    logger.addHandler(_Notes())
    sys.exit(0 if Driver(job).run() else 1)


if __name__ == "__main__":
    main(*sys.argv[1:])
