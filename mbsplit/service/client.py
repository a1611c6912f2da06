"""`mbsplit.Client`: `learn`, on a Ray cluster."""

from __future__ import annotations

import os
import re
import secrets
from functools import cached_property
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from mbsplit.errors import MbsplitError
from mbsplit.running.locations import is_uri, shown
from mbsplit.service.api import Dashboard, JobDetails
from mbsplit.service.environment import prepare_dependencies, upload_code
from mbsplit.service.job import Job, request_key
from mbsplit.service.kept import Kept, Record

if TYPE_CHECKING:
    from mbsplit.knowledge import Knowledge
    from mbsplit.model.table import Data

_ENTRY_POINT = "exec python -P -m mbsplit.service.driver"
_ID = re.compile("mbsplit-[0-9a-f]{1,32}")
_MAX_NAME = 200


class Client:
    """A Ray cluster, reached through its dashboard's address. It needs neither mbsplit nor this machine's files.

    >>> job = Client("http://127.0.0.1:8265").submit("data.csv", seed=1)
    >>> job.result().save("model.xmlbif")

    If the cluster asks for a token and `token` is not given, it is taken from RAY_AUTH_TOKEN, or else from the file
    RAY_AUTH_TOKEN_PATH, or else from ~/.ray/auth_token.
    """

    def __init__(self, address: str, *, token: str | None = None) -> None:
        self._api = Dashboard(address, token)

    def submit(
        self,
        data: Data,
        *,
        knowledge: Knowledge | str | os.PathLike[str] | None = None,
        name: str | None = None,
        result_uri: str | None = None,
        **options: Any,
    ) -> Job:
        """Start a job, and return without waiting for it.

        Args:
            data: what `learn` takes, which is read here and uploaded; or a URI, which the cluster reads.
            knowledge: as for `learn`.
            name: a label for the job; by default the name of the data's file.
            result_uri: where the cluster is to put a copy of the result, as a .mbsplit file. The head node keeps one
                in any case, until `Job.delete`.
            **options: those of `learn`, bar `ray` and `progress`. A `checkpoint` is a URI or a path on the head node.
        """
        from mbsplit.knowledge import as_knowledge, to_priors
        from mbsplit.learning.options import sort_options
        from mbsplit.reading.encode import read_table
        from mbsplit.service.request import Request, pack

        learning, running, reading = sort_options(options)
        if running.ray is not None:
            raise MbsplitError("a submitted job runs on the cluster at the address given, so it takes no --ray")
        if (kept := running.checkpoint) is not None and not (is_uri(shown(kept)) or kept.startswith("/")):
            raise MbsplitError(f"--checkpoint must be a URI or an absolute path on the head node, not {kept!r}")
        if result_uri is not None and not is_uri(shown(str(result_uri))):
            raise MbsplitError(f"--result-uri must be a URI such as s3://bucket/model.mbsplit, not {result_uri!r}")
        source = shown(os.fspath(data)) if isinstance(data, str | os.PathLike) else "table"
        known = as_knowledge(knowledge)
        table = None if is_uri(data) else read_table(data, reading)
        if table is not None and known is not None:
            to_priors(known, table)  # So that a fault in it is found now.
        name, data_uri = (name or PurePath(source).name)[:_MAX_NAME], str(data) if table is None else None
        content = pack(Request(name, learning, running, reading, known, table, data_uri, result_uri))
        environment, id = self._dependencies | upload_code(self._api), f"mbsplit-{secrets.token_hex(6)}"
        self._api.put_package(request_key(id), content)
        self._api.submit_job(
            f"{_ENTRY_POINT} {id}", submission_id=id, runtime_env=environment, metadata={"job_name": name}
        )
        return self.job(id)

    def job(self, id: str) -> Job:
        """A job that any process has submitted, even before the head last restarted."""
        if not _ID.fullmatch(id):
            raise MbsplitError(f"a job's id is like mbsplit-0123456789ab, and {id!r} is not")
        details = self._api.job(id)
        if (record := _record(details) if details else Kept(self._api).record(id)) is None:
            raise MbsplitError(f"job {id} does not exist at {self._api.address}")
        return Job(self._api, id, record)

    def jobs(self) -> list[Job]:
        """The cluster's mbsplit jobs, oldest first."""
        kept = Kept(self._api)
        known = {str(details.submission_id): _record(details) for details in self._api.jobs()}
        records = {id: known.get(id) or kept.record(id) for id in {*known, *kept.jobs()} if _ID.fullmatch(id)}
        jobs = [Job(self._api, id, record) for id, record in records.items() if record is not None]
        return sorted(jobs, key=lambda job: job.submitted)

    @cached_property
    def _dependencies(self) -> dict[str, Any]:
        return prepare_dependencies(self._api)

    def __repr__(self) -> str:
        return f"Client({self._api.address!r})"


def _record(details: JobDetails) -> Record:
    return Record((details.metadata or {}).get("job_name", ""), (details.start_time or 0) / 1000)
