"""Tasks on Ray. Ray schedules them, shares the table, and runs again those whose worker or node dies."""

import math
import pickle
import secrets
from collections.abc import Callable, Generator, Sequence
from functools import lru_cache
from itertools import islice
from time import monotonic
from typing import Any

import ray
from ray.experimental.internal_kv import _internal_kv_del, _internal_kv_exists, _internal_kv_put

from mbsplit.errors import MbsplitError, one_line
from mbsplit.running.runner import Done, Task, perform
from mbsplit_learners.problem import Problem

_RETRIES = 10
_POLL_SECONDS = 0.25
_GRACE_SECONDS = 20
"""After a stop, how long tasks have to hand in their best. Some may never get a core."""


class RayTasks:
    def __init__(self, workers: int | None) -> None:
        self.workers = workers
        self._shared: tuple[Problem, ray.ObjectRef] | None = None

    def run(
        self, problem: Problem, tasks: Sequence[Task[Any]], stop: Callable[[], bool]
    ) -> Generator[tuple[int, Done[Any]]]:
        if not tasks:
            return
        # Ray keeps the order only among tasks that ask for the same resources, so a stage's all do.
        remote = _perform.options(name=type(tasks[0]).__name__, memory=_memory(problem, tasks))
        shared, permit = self._share(problem), _Permit()
        waiting, running, last_call = enumerate(tasks), dict[ray.ObjectRef, int](), math.inf
        permit.grant()
        try:
            while monotonic() < last_call:
                if last_call == math.inf and stop():
                    permit.withdraw()
                    waiting, last_call = enumerate(()), monotonic() + _GRACE_SECONDS
                for index, task in islice(waiting, (self.workers or len(tasks)) - len(running)):
                    running[remote.remote(_pack(task), shared, permit)] = index
                if not running:
                    return
                for ready in ray.wait(list(running), timeout=_POLL_SECONDS)[0]:
                    yield running.pop(ready), _fetch(ready)
        finally:
            permit.withdraw()
            for abandoned in running:
                ray.cancel(abandoned, force=True)

    def _share(self, problem: Problem) -> ray.ObjectRef:
        if self._shared is None or self._shared[0] is not problem:
            self._shared = problem, ray.put(problem)
        return self._shared[1]


class _Permit:
    """A stage's tasks go on while its key is in the cluster's store. `ray.cancel` would lose their best so far."""

    def __init__(self) -> None:
        self._key = f"mbsplit-{secrets.token_hex(16)}"

    def grant(self) -> None:
        _internal_kv_put(self._key, b"go on")

    def withdraw(self) -> None:
        _internal_kv_del(self._key)

    def is_withdrawn(self) -> bool:
        return not _is_stored(self._key, monotonic() // _POLL_SECONDS)


@lru_cache(maxsize=1)
def _is_stored(key: str, tick: float) -> bool:
    """A worker asks the head once a tick, however many short tasks it runs in that time."""
    return _internal_kv_exists(key)


@ray.remote(num_cpus=1, max_retries=_RETRIES)
def _perform(task: bytes, problem: Problem, permit: _Permit) -> bytes:
    return _pack(perform(pickle.loads(task), problem, permit.is_withdrawn))


def _pack(value: object) -> bytes:
    """Ray's own pickling would make arrays read-only, and numba would compile each kernel again for those."""
    return pickle.dumps(value, protocol=4)


def _fetch(ready: ray.ObjectRef) -> Done[Any]:
    try:
        return pickle.loads(ray.get(ready))
    except ray.exceptions.RayTaskError as error:
        raise error.cause from error
    except ray.exceptions.RayError as error:
        raise MbsplitError(f"Ray could not run a task: {one_line(error)}") from error


def _memory(problem: Problem, tasks: Sequence[Task[Any]]) -> int:
    """The bytes that the widest task needs, but no more than a node has, or it would wait for ever."""
    need = 300 * 2**20 + len(problem.rows.weights) * (200 + 3 * max(task.columns for task in tasks))
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    return int(min(need, max((node.get("memory", 0) for node in nodes if node.get("CPU")), default=need)))
