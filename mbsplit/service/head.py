"""The folder on the head node where jobs keep what must outlive Ray.

    ID/job.json          the job's name, its start and how it ended
    ID/result.mbsplit
    ID/log               a link to Ray's log of the job

The dashboard serves the files in Ray's folder of logs, and follows links there, so one link makes all this fetchable.
The client also sends this file as the program of a short job, an *errand*. That may run before anything is installed,
and under a Python that is too old, so it imports only the standard library.
"""

from __future__ import annotations

import importlib.metadata
import json
import os
import platform
import shutil
import sys
from contextlib import suppress
from pathlib import Path

LINK = "mbsplit-jobs"
RECORD, RESULT, LOG = "job.json", "result.mbsplit", "log"
ANSWER = "mbsplit answer: "


def jobs_folder() -> Path:
    return Path(os.path.expanduser(os.environ.get("MBSPLIT_JOBS_DIR") or "~/.local/state/mbsplit/jobs")).absolute()


def own_log() -> Path:
    """The file that Ray gave this job as its standard output."""
    if sys.platform == "darwin":
        import fcntl

        return Path(os.fsdecode(fcntl.fcntl(1, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0")))
    return Path(os.readlink("/proc/self/fd/1"))


def link_jobs_folder() -> None:
    """Each start of Ray has a new folder of logs, which needs the link again."""
    jobs_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(FileExistsError):
        (own_log().parent / LINK).symlink_to(jobs_folder())


def survey() -> tuple[str, dict[str, str]]:
    """The versions of Python and of every package."""
    found = reversed(list(importlib.metadata.distributions()))  # The first on the path is the one that is imported.
    return platform.python_version(), {each.metadata["Name"] or "": each.version for each in found}


def delete(job: str) -> None:
    folder, log = jobs_folder() / job, f"job-driver-{job}.log"
    for path in (own_log().with_name(log), (folder / LOG).resolve().with_name(log)):
        path.unlink(missing_ok=True)
    with suppress(FileNotFoundError):
        shutil.rmtree(folder)


def main(errand: str, *arguments: str) -> None:
    """Every errand makes the link. A head that has nowhere to keep results can still run jobs."""
    with suppress(OSError):
        link_jobs_folder()
    if errand == "delete":
        delete(*arguments)
    print(ANSWER + json.dumps(survey() if errand == "survey" else None))


if __name__ == "__main__":
    main(*sys.argv[1:])
