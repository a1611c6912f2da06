"""Joining a Ray cluster, or starting a private one, for the length of a job."""

import logging
import os
import secrets
import shutil
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

import ray

from mbsplit.errors import MbsplitError, one_line
from mbsplit.running import ray_internals
from mbsplit.running.private import private_environment, private_folder
from mbsplit.running.shipping import shipped_code
from mbsplit.running.tokens import OPEN_CLUSTER, TOKEN_ADVICE, find_token

_CONNECT_SECONDS = 5


@contextmanager
def connected(address: str, cores: int | None) -> Iterator[None]:
    """If the caller has already connected to Ray, "auto" uses that connection and leaves it open."""
    if ray.is_initialized():
        if address != "auto":
            raise MbsplitError(f"this process is already connected to Ray: pass ray='auto', not {address!r}")
        yield
        return
    with ExitStack() as stack:
        try:
            if address == "local":
                _start_private(stack, cores)
            else:
                _join_cluster(stack, address)
        except ray.exceptions.AuthenticationError as error:
            raise MbsplitError(f"Ray at {address} did not get the token that it asks for: {TOKEN_ADVICE}") from error
        except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            raise MbsplitError(f"cannot use Ray at {address}: {one_line(error)}") from error
        yield


def join(address: str, **settings: Any) -> None:
    """`ray.init`, quietly."""
    with ray_internals.without_uv():
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **settings)


def _start_private(stack: ExitStack, cores: int | None) -> None:
    token, folder = secrets.token_hex(32), private_folder()
    stack.callback(shutil.rmtree, folder, ignore_errors=True)
    stack.enter_context(ray_internals.authenticating(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=token))
    stack.enter_context(ray_internals.on_loopback())
    stack.callback(ray.shutdown)
    with patch.dict(os.environ, private_environment(token, folder)):
        join("local", num_cpus=cores, include_dashboard=False)


def _join_cluster(stack: ExitStack, address: str) -> None:
    head = ray_internals.find_head() if address == "auto" else address
    if "://" in head:
        raise MbsplitError("--ray takes a head's HOST:PORT; to reach a cluster by its URL, use `mbsplit submit`")
    parts = urlsplit(f"//{head}")
    if parts.hostname is None or parts.port is None:
        raise MbsplitError(f"--ray must be 'auto', 'local' or HOST:PORT, not {head!r}")
    socket.create_connection((parts.hostname, parts.port), _CONNECT_SECONDS).close()  # Ray would try for minutes.
    if parts.hostname in ("localhost", "127.0.0.1", "::1"):
        stack.enter_context(ray_internals.on_loopback())
    # Ray must be told which kind of cluster this is. Some versions join the wrong kind, and fail only later.
    admits_anyone = ray_internals.admits(head, None, _CONNECT_SECONDS)
    if admits_anyone:
        logging.getLogger(__name__).warning(OPEN_CLUSTER, head)
    elif (token := find_token()) and ray_internals.admits(head, token, _CONNECT_SECONDS) is False:
        raise MbsplitError(f"Ray at {head} refused the token: {TOKEN_ADVICE}")
    if admits_anyone is not None:
        stack.enter_context(ray_internals.authenticating(RAY_AUTH_MODE="disabled" if admits_anyone else "token"))
    stack.callback(ray.shutdown)
    join(head, runtime_env=shipped_code())
