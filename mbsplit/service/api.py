"""Ray's client for its Jobs API, with time-outs and one-line errors."""

import logging
from http import HTTPStatus
from typing import Any

import ray
import requests
from ray.dashboard.modules.dashboard_sdk import SubmissionClient
from ray.exceptions import AuthenticationError
from ray.job_submission import JobSubmissionClient

from mbsplit.errors import MbsplitError, one_line
from mbsplit.running.connection import CONNECT_SECONDS, TOKEN_ADVICE
from mbsplit.running.locations import shown

_ANSWER_SECONDS = 300

for _module in (SubmissionClient.__module__, "ray._private.runtime_env.packaging"):
    logging.getLogger(_module).setLevel(logging.WARNING)  # They would print each upload.


class JobsApi(JobSubmissionClient):
    def __init__(self, address: str, token: str | None) -> None:
        """Ray's own constructor would let RAY_ADDRESS override `address`, and would wait for ever."""
        self.address = shown(address)
        if not address.startswith(("http://", "https://")):
            raise MbsplitError(f"a cluster's address is like http://127.0.0.1:8265, not {self.address!r}")
        headers = None if token is None else {"Authorization": f"Bearer {''.join(token.split())}"}
        try:
            SubmissionClient.__init__(self, address, headers=headers)
        except AuthenticationError:
            raise MbsplitError(f"there is no token for {self.address}: {TOKEN_ADVICE}") from None
        try:
            answer = self._do_request("GET", "/api/version", timeout=CONNECT_SECONDS)
            self.ray_version: str = answer.json()["ray_version"]
        except (ValueError, LookupError, TypeError):
            raise MbsplitError(f"{self.address} answers, but not as Ray's dashboard does") from None
        self._client_ray_version = ray.__version__

    def _do_request(self, method: str, endpoint: str, **settings: Any) -> requests.Response:
        try:
            return super()._do_request(method, endpoint, **{"timeout": (CONNECT_SECONDS, _ANSWER_SECONDS), **settings})
        except AuthenticationError:
            raise MbsplitError(f"{self.address} refused the token: {TOKEN_ADVICE}") from None
        except requests.RequestException as error:
            raise MbsplitError(f"cannot reach a Ray cluster at {self.address}: {_first_cause(error)}") from error

    def _raise_error(self, answer: requests.Response) -> None:
        text = one_line(answer.text.strip().rpartition("\n")[2])[:300]  # The last line of a traceback.
        hint = " (a head forgets its jobs when it restarts)" if answer.status_code == HTTPStatus.NOT_FOUND else ""
        raise MbsplitError(f"{self.address} answered {answer.status_code}: {text}{hint}")


def _first_cause(error: BaseException) -> str:
    return one_line(error) if error.__context__ is None else _first_cause(error.__context__)
