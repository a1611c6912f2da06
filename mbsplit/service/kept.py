"""What jobs have left in their folder on the `head`, as the client reads it."""

from contextlib import suppress
from pathlib import PurePosixPath
from typing import Literal

import msgspec

from mbsplit.errors import MbsplitError
from mbsplit.service import head
from mbsplit.service.api import Dashboard
from mbsplit.service.errands import run_errand

Status = Literal["pending", "running", "succeeded", "failed", "cancelled"]


class Record(msgspec.Struct):
    """A job's `job.json`. Until the driver says otherwise, the job was cut off."""

    name: str = ""
    submitted: float = 0
    """In seconds since 1970."""
    status: Status = "failed"
    cause: str = "its driver or the head node ended while it ran"


class Kept:
    """Make one for each use, as the head may have restarted since the last."""

    def __init__(self, api: Dashboard) -> None:
        self._api, self._node = api, api.head_node()
        with suppress(MbsplitError):  # A head that has just started serves no files yet. A job waits until it does.
            if api.log_files(self._node, head.LINK):
                return
        run_errand(api, "link")

    def jobs(self) -> list[str]:
        paths = self._api.log_files(self._node, f"{head.LINK}/*/{head.RECORD}")
        return [PurePosixPath(path).parent.name for path in paths]

    def read(self, job: str, name: str) -> bytes | None:
        path = f"{head.LINK}/{job}/{name}"
        return self._api.log_file(self._node, path) if self._api.log_files(self._node, path) else None

    def record(self, job: str) -> Record | None:
        if (content := self.read(job, head.RECORD)) is None:
            return None
        try:
            return msgspec.json.decode(content, type=Record)
        except msgspec.MsgspecError:
            return Record(cause=f"its {head.RECORD} on the head node is damaged")
