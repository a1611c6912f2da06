"""Running `head` on the head node, as a short job that Ray then forgets."""

import json
import shlex
import time
from pathlib import Path
from typing import Any, Literal

from mbsplit.errors import MbsplitError, one_line
from mbsplit.service import head
from mbsplit.service.api import Dashboard

_POLL_SECONDS = 0.1


def run_errand(
    api: Dashboard,
    errand: Literal["survey", "delete", "link"],
    *arguments: str,
    environment: dict[str, Any] | None = None,
    seconds: float = 180,
) -> Any:
    """The errand's answer. It runs in the root folder, so that no file of the user's is imported."""
    command = shlex.join(["python", "-c", Path(head.__file__).read_text(), errand, *arguments])
    job, deadline = api.submit_job(f"cd / && {command}", runtime_env=environment or {}), time.monotonic() + seconds
    while (about := api.job(job)) is not None and not about.has_ended:
        if time.monotonic() > deadline:
            api.stop_job(job)
            raise MbsplitError(f"{api.address} has started no job in {seconds:.0f} s: {one_line(about.message)}")
        time.sleep(_POLL_SECONDS)
    if about is None:
        raise MbsplitError(f"the head at {api.address} has restarted: try again")
    answers = [line for line in api.job_log(job).splitlines() if line.startswith(head.ANSWER)]
    api.delete_job(job)
    if not answers:
        raise MbsplitError(f"a short Python job failed on the head at {api.address}: {one_line(about.message)[-400:]}")
    return json.loads(answers[-1].removeprefix(head.ANSWER))
