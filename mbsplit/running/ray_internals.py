"""All that mbsplit needs of Ray and that Ray has no public call for. tests/service/oldest_ray.sh tries the oldest."""

import json
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from time import monotonic
from unittest.mock import patch

import ray
from ray._private import ray_constants, services
from ray._raylet import AuthenticationTokenLoader, Config  # type: ignore[attr-defined]
from ray.experimental import internal_kv

_FRESH_SECONDS = 0.25


def put_key(key: str, value: bytes) -> None:
    """Keep a value in the head's memory, where every process of the cluster can see it."""
    internal_kv._internal_kv_put(key, value)


def get_key(key: str) -> bytes | None:
    return internal_kv._internal_kv_get(key)


def delete_key(key: str) -> None:
    internal_kv._internal_kv_del(key)


def has_key(key: str) -> bool:
    """The head is asked four times a second at most, however often this is called."""
    return _has_key(key, monotonic() // _FRESH_SECONDS)


@lru_cache(maxsize=4)
def _has_key(key: str, tick: float) -> bool:
    return bool(internal_kv._internal_kv_exists(key))


def is_launching_nodes() -> bool:
    """Whether either version of the autoscaler is starting a node, or is trying to and finds none for sale."""
    from ray.autoscaler.v2.sdk import get_cluster_status

    newer = get_cluster_status(ray.get_runtime_context().gcs_address)
    if newer.pending_nodes or newer.pending_launches or newer.failed_launches:
        return True
    older = json.loads(get_key(ray_constants.DEBUG_AUTOSCALING_STATUS) or "{}").get("autoscaler_report", {})
    tried = older.get("node_availability_summary", {}).get("node_availabilities", {}).values()
    is_sold_out = any(not node_type["is_available"] for node_type in tried)
    return bool(older.get("pending_nodes") or older.get("pending_launches") or is_sold_out)


def find_head() -> str:
    """The HOST:PORT that "auto" stands for."""
    return str(services.get_ray_address_from_environment("auto", None))


def admits(head: str, token: str | None, seconds: float) -> bool | None:
    """Whether a head answers a call that bears this token, or none. None if that cannot be told, as under TLS."""
    import grpc

    with grpc.insecure_channel(head, [("grpc.enable_http_proxy", 0)]) as channel:
        call = channel.unary_unary("/ray.rpc.NodeInfoGcsService/GetClusterId")
        try:
            call(b"", timeout=seconds, metadata=[("authorization", f"Bearer {token}")] if token else [])
        except grpc.RpcError as error:
            return False if error.code() == grpc.StatusCode.UNAUTHENTICATED else None
    return True


def on_loopback() -> AbstractContextManager[object]:
    """Ray would put the machine's outer address in place of 127.0.0.1. It read this switch when it was imported."""
    return patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False)


def without_uv() -> AbstractContextManager[object]:
    """Under `uv run`, `ray.init` would upload the current folder. It read this switch when it was imported."""
    return patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False)


@contextmanager
def authenticating(**settings: str) -> Iterator[None]:
    """Set Ray's variables for authentication within the block. Ray remembers them, so it is made to read again."""

    def reread() -> None:
        Config.initialize("")
        AuthenticationTokenLoader.instance().reset_cache()

    try:
        with patch.dict(os.environ, settings):
            reread()
            yield
    finally:
        reread()
