"""Tasks on threads of the calling process. The kernels release the GIL, and the table is not copied."""

import os
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from threading import Event
from typing import Any

from mbsplit.running.runner import Done, Task, perform
from mbsplit_learners.problem import Problem


class Threads:
    def __init__(self, workers: int | None) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.workers = workers or cores or 1

    def run(
        self, problem: Problem, tasks: Sequence[Task[Any]], stop: Callable[[], bool]
    ) -> Generator[tuple[int, Done[Any]]]:
        if self.workers == 1 or len(tasks) == 1:
            yield from ((index, perform(task, problem, stop)) for index, task in enumerate(tasks))
            return
        abandoned = Event()
        with ThreadPoolExecutor(self.workers, "mbsplit") as pool:
            try:
                futures = {
                    pool.submit(perform, task, problem, lambda: abandoned.is_set() or stop()): index
                    for index, task in enumerate(tasks)
                }
                yield from ((futures[future], future.result()) for future in as_completed(futures))
            finally:
                abandoned.set()
