"""The program that a job runs on the head node, in the folder that the client uploaded."""

import logging
import sys
import traceback
from dataclasses import replace
from pathlib import Path

from mbsplit.errors import MbsplitError
from mbsplit.formats import archive
from mbsplit.learning.api import learn_table
from mbsplit.running.connection import join
from mbsplit.running.locations import Location
from mbsplit.service.journal import tell, tell_progress, tell_result
from mbsplit.service.request import read_request


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell("note", record.getMessage())


def serve(folder: Path) -> None:
    request, table = read_request(folder)
    destination = None if request.result_uri is None else Location(request.result_uri)
    if destination is not None:
        destination.check_writable()
    join("auto")  # The job's runtime environment already ships the code.
    running = replace(request.running, ray="auto")
    content = archive.dumps(learn_table(table, request.knowledge, request.options, running, tell_progress))
    tell_result(content, inline=destination is None or not _deposit(content, destination))


def _deposit(content: bytes, destination: Location) -> bool:
    """A store that has failed since the job began must not cost the job its result."""
    try:
        destination.write(content)
    except MbsplitError as error:
        tell("note", f"{error}; the head node keeps the result instead")
        return False
    return True


def main() -> None:
    logger = logging.getLogger("mbsplit")
    logger.setLevel(logging.INFO)
    logger.addHandler(_Notes())
    try:
        serve(Path.cwd())
    except Exception as error:
        traceback.print_exc()
        tell("failure", error if isinstance(error, MbsplitError) else f"{type(error).__name__}: {error}")
        sys.exit(1)


if __name__ == "__main__":
    main()
