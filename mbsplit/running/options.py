"""The choices that a user can make about where and how long a job runs."""

import math
from dataclasses import dataclass

from mbsplit.errors import MbsplitError
from mbsplit.options import check_whole, option


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """Where the work is done, and for how long. A job that finishes gives the same bytes under any of these."""

    workers: int | None = option(None, "N", "How many tasks run at once. By default one for each core.")
    ray: str | None = option(None, "ADDRESS", "Run the tasks on Ray: 'auto', 'local' or a cluster's address.")
    checkpoint: str | None = option(None, "DIR_OR_URI", "Keep finished tasks here, and resume from them.")
    time_limit: float | None = option(None, "SECONDS", "Then stop, and keep the best network so far.")

    def __post_init__(self) -> None:
        if self.workers is not None:
            check_whole("workers", self.workers, 1, 2**20)
        limit = self.time_limit
        if limit is not None and not (isinstance(limit, int | float) and 0 < limit < math.inf):
            raise MbsplitError(f"--time-limit must be a positive number of seconds, not {limit!r}")
        if self.checkpoint is not None:
            vars(self).update(checkpoint=str(self.checkpoint))
