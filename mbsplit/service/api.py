"""The HTTP interface of Ray's dashboard, with time-outs and one-line errors.

Ray's own client lets RAY_ADDRESS override the address, waits for ever, and must guess whether to send a token.
"""

import logging
from http import HTTPStatus
from typing import Any

import msgspec
import requests
from packaging.version import Version

from mbsplit.errors import MbsplitError, one_line
from mbsplit.running.locations import shown
from mbsplit.running.tokens import OPEN_CLUSTER, TOKEN_ADVICE, find_token

OLDEST_RAY = "2.53"
CONNECT_SECONDS = 5
_ANSWER_SECONDS = 300
_STILL_STARTING, _STARTING_TRIES = "No available agent", 9
"""A head that has just started gives this answer after waiting ten seconds."""
_REFUSALS = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
_ON_THE_HEAD = {"node:__internal_head__": 0.001}


class JobDetails(msgspec.Struct):
    """What Ray knows of a job, until the head restarts."""

    status: str
    submission_id: str | None = None
    message: str | None = None
    start_time: int | None = None
    """In milliseconds."""
    metadata: dict[str, str] | None = None
    driver_exit_code: int | None = None

    @property
    def has_ended(self) -> bool:
        return self.status not in ("PENDING", "RUNNING")


class Dashboard:
    def __init__(self, address: str, token: str | None) -> None:
        self.address = shown(address).rstrip("/")
        if not address.startswith(("http://", "https://")):
            raise MbsplitError(f"a cluster's address is like http://127.0.0.1:8265, not {self.address!r}")
        self._headers: dict[str, str] = {}
        answer = self._send("GET", "version", timeout=CONNECT_SECONDS)
        is_open = answer.status_code not in _REFUSALS
        if not is_open:
            self._headers = {"Authorization": f"Bearer {self._fit_to_send(token or find_token())}"}
            answer = self._ask("GET", "version", timeout=CONNECT_SECONDS)
        try:
            found = Version(answer.json()["ray_version"])
        except (ValueError, LookupError, TypeError):
            raise MbsplitError(f"{self.address} answers, but not as Ray's dashboard does") from None
        if found < Version(OLDEST_RAY):
            raise MbsplitError(f"{self.address} runs Ray {found}, and mbsplit needs {OLDEST_RAY} or later")
        if is_open:
            logging.getLogger(__name__).warning(OPEN_CLUSTER, self.address)

    def submit_job(self, entrypoint: str, **settings: Any) -> str:
        """Run a shell command on the head node, and give the job's id."""
        job = {"entrypoint": entrypoint, "entrypoint_resources": _ON_THE_HEAD, **settings}
        for _ in range(_STARTING_TRIES):
            answer = self._send("POST", "jobs/", json=job)
            if not answer.text.startswith(_STILL_STARTING):
                break
        return str(self._accepted(answer).json()["submission_id"])

    def job(self, id: str) -> JobDetails | None:
        answer = self._ask("GET", f"jobs/{id}", may_be_absent=True)
        return msgspec.json.decode(answer.content, type=JobDetails) if answer.ok else None

    def jobs(self) -> list[JobDetails]:
        return msgspec.json.decode(self._ask("GET", "jobs/").content, type=list[JobDetails])

    def job_log(self, id: str) -> str:
        return str(self._ask("GET", f"jobs/{id}/logs").json()["logs"])

    def stop_job(self, id: str) -> None:
        self._ask("POST", f"jobs/{id}/stop", may_be_absent=True)

    def delete_job(self, id: str) -> None:
        """Ray forgets the job, but leaves its log on the disk."""
        self._ask("DELETE", f"jobs/{id}", may_be_absent=True)

    def has_package(self, uri: str) -> bool:
        """Asking also sets the package's time: Ray drops it ten minutes later, unless a job's environment names it."""
        return self._ask("GET", _package(uri), may_be_absent=True).ok

    def put_package(self, uri: str, content: bytes) -> None:
        """Put bytes in the head's memory under a gcs:// name, for ten minutes."""
        self.has_package(uri)  # In case this process dies before the last line.
        self._ask("PUT", _package(uri), data=content)
        self.has_package(uri)

    def head_node(self) -> str:
        """The id of the head, which changes when it restarts."""
        query = {"filter_keys": ["is_head_node", "state"], "filter_predicates": ["=", "="]}
        answer = self._ask("GET", "v0/nodes", params=query | {"filter_values": ["True", "ALIVE"]})
        if not (heads := answer.json()["data"]["result"]["result"]):
            raise MbsplitError(f"{self.address} has no head node that is alive")
        return str(heads[0]["node_id"])

    def log_files(self, node: str, pattern: str) -> list[str]:
        """The paths in a node's folder of logs that match a pattern."""
        kinds = self._ask("GET", "v0/logs", params={"node_id": node, "glob": pattern}).json()["data"]["result"]
        return [path for paths in kinds.values() for path in paths]

    def log_file(self, node: str, path: str) -> bytes:
        return self._ask("GET", "v0/logs/file", params={"node_id": node, "filename": path, "lines": -1}).content

    def _fit_to_send(self, token: str | None) -> str:
        token = "".join((token or "").split())
        if not (token and token.isascii() and token.isprintable()):
            raise MbsplitError(f"there is no token for {self.address}: {TOKEN_ADVICE}")
        return token

    def _ask(self, method: str, endpoint: str, may_be_absent: bool = False, **settings: Any) -> requests.Response:
        return self._accepted(self._send(method, endpoint, **settings), may_be_absent)

    def _accepted(self, answer: requests.Response, may_be_absent: bool = False) -> requests.Response:
        if answer.status_code in _REFUSALS:
            raise MbsplitError(f"{self.address} refused the token: {TOKEN_ADVICE}")
        if answer.ok or (may_be_absent and answer.status_code == HTTPStatus.NOT_FOUND):
            return answer
        text = one_line(answer.text.strip().rpartition("\n")[2])[:300]  # The last line of a traceback.
        raise MbsplitError(f"{self.address} answered {answer.status_code}: {text}")

    def _send(self, method: str, endpoint: str, **settings: Any) -> requests.Response:
        settings.setdefault("timeout", (CONNECT_SECONDS, _ANSWER_SECONDS))
        try:
            return requests.request(method, f"{self.address}/api/{endpoint}", headers=self._headers, **settings)
        except requests.RequestException as error:
            raise MbsplitError(f"cannot reach a Ray cluster at {self.address}: {_first_cause(error)}") from error


def _package(uri: str) -> str:
    return f"packages/{uri.replace('://', '/')}"


def _first_cause(error: BaseException) -> str:
    return one_line(error) if error.__context__ is None else _first_cause(error.__context__)
