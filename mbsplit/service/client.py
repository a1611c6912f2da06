"""`mbsplit.Client`: `learn`, on a Ray cluster."""

import os
import secrets
from functools import cached_property
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

from ray.job_submission import JobDetails

from mbsplit.errors import MbsplitError
from mbsplit.knowledge import Knowledge, as_knowledge, to_priors
from mbsplit.learning.options import sort_options
from mbsplit.model.table import Data
from mbsplit.reading.encode import read_table
from mbsplit.running.locations import is_uri, shown
from mbsplit.service.api import JobsApi
from mbsplit.service.environment import runtime_environment, survey
from mbsplit.service.job import Job
from mbsplit.service.request import Request, write_request

_ENTRY_POINT = "exec python -m mbsplit.service.driver"
_PREFIX = "mbsplit-"
_MAX_NAME = 200


class Client:
    """A Ray cluster, reached through its dashboard's address. It needs neither mbsplit nor this machine's files.

    >>> job = Client("http://127.0.0.1:8265").submit("data.csv", seed=1)
    >>> job.result().save("model.xmlbif")

    Without `token`, Ray looks in RAY_AUTH_TOKEN, then the file RAY_AUTH_TOKEN_PATH, then ~/.ray/auth_token.
    """

    def __init__(self, address: str, *, token: str | None = None) -> None:
        self._api = JobsApi(address, token)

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
            result_uri: where the cluster is to keep the result, as a .mbsplit file. By default the head node
                keeps it, until it restarts.
            **options: those of `learn`, bar `ray` and `progress`. A `checkpoint` is a URI or a path on the head node.
        """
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
        request = Request(learning, running, reading, known, str(data) if table is None else None, result_uri)
        metadata = {"job_name": (name or PurePosixPath(source).name)[:_MAX_NAME], "result_uri": result_uri or ""}
        with TemporaryDirectory() as folder:
            write_request(Path(folder), request, table)
            submitted = self._api.submit_job(
                entrypoint=_ENTRY_POINT,
                submission_id=_PREFIX + secrets.token_hex(6),
                runtime_env=self._environment | {"working_dir": folder},
                metadata=metadata,
            )
        return self.job(submitted)

    def job(self, id: str) -> Job:
        """A job that any process has submitted."""
        if not id.startswith(_PREFIX):
            raise MbsplitError(f"a job's id starts with {_PREFIX!r}, and {id!r} does not")
        return Job(self._api, self._api.get_job_info(quote(id, safe="")))

    def jobs(self) -> list[Job]:
        """The cluster's mbsplit jobs, oldest first."""
        ours: list[JobDetails] = [job for job in self._api.list_jobs() if str(job.submission_id).startswith(_PREFIX)]
        return sorted((Job(self._api, details) for details in ours), key=lambda job: job.submitted)

    @cached_property
    def _environment(self) -> dict[str, Any]:
        return runtime_environment(survey(self._api))

    def __repr__(self) -> str:
        return f"Client({self._api.address!r})"
