"""Tasks on Ray. Ray schedules them, shares the table, and runs again those whose worker or node dies."""

import math
import pickle
import secrets
from collections.abc import Callable, Generator, Sequence
from itertools import islice
from time import monotonic
from typing import Any

import ray

from mbsplit.errors import MbsplitError, one_line
from mbsplit.running import ray_internals
from mbsplit.running.capacity import Capacity, demand
from mbsplit.running.runner import Done, Task, perform
from mbsplit_learners.problem import Problem

_RETRIES = 10
_POLL_SECONDS = 0.25
_GRACE_SECONDS = 20
"""After a stop, how long tasks have to hand in their best. Some may never get a core."""


class RayTasks:
    def __init__(self, workers: int | None, can_grow: bool) -> None:
        self.workers, self._capacity = workers, Capacity(can_grow)
        self._shared: tuple[Problem, ray.ObjectRef] | None = None

    def run(
        self, problem: Problem, tasks: Sequence[Task[Any]], stop: Callable[[], bool]
    ) -> Generator[tuple[int, Done[Any]]]:
        if not tasks:
            return
        # Ray keeps the order only among tasks that ask for the same resources, so a stage's all do.
        needs = demand(len(problem.rows.weights), max(task.columns for task in tasks))
        remote = _perform.options(name=type(tasks[0]).__name__, num_cpus=needs["CPU"], memory=needs["memory"])
        shared, permit = self._share(problem), _Permit()
        waiting, running, last_call = enumerate(tasks), dict[ray.ObjectRef, int](), math.inf
        permit.grant()
        try:
            while monotonic() < last_call:
                if last_call == math.inf and stop():
                    permit.withdraw()
                    waiting, last_call = enumerate(()), monotonic() + _GRACE_SECONDS
                if last_call == math.inf:
                    self._capacity.check(needs)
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
        ray_internals.put_key(self._key, b"go on")

    def withdraw(self) -> None:
        ray_internals.delete_key(self._key)

    def is_withdrawn(self) -> bool:
        return not ray_internals.has_key(self._key)


@ray.remote(max_retries=_RETRIES)
def _perform(task: bytes, problem: Problem, permit: _Permit) -> bytes:
    return _pack(perform(pickle.loads(task), problem, permit.is_withdrawn))


def _pack(value: object) -> bytes:
    """Ray's own pickling would make arrays read-only, and numba would compile each kernel again for those."""
    return pickle.dumps(value, protocol=4)


def _fetch(ready: ray.ObjectRef) -> Done[Any]:
    try:
        return pickle.loads(ray.get(ready))
    except ray.exceptions.RayError as error:
        cause = error.cause if isinstance(error, ray.exceptions.RayTaskError) else error
        if isinstance(cause, ray.exceptions.RayError):
            raise MbsplitError(f"Ray could not run a task: {one_line(cause)}") from error
        raise cause from error
