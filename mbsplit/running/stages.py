"""A stage is a batch of tasks. This runs one, with progress, and keeps the time that each task took."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Protocol

from mbsplit.running.runner import Outcome, Runner, Task
from mbsplit_learners.problem import Problem

Progress = Callable[[str, int, int], None]
"""Told a stage's name, how many of its tasks are done, and how many it has."""


class Store(Protocol):
    """Finished tasks, kept so that a job can resume."""

    def recall(self, key: str, task: Task[Outcome]) -> Outcome | None: ...

    def keep(self, key: str, task: Task[Outcome], outcome: Outcome) -> None: ...


@dataclass
class Stages:
    runner: Runner
    stop: Callable[[], bool] = lambda: False
    progress: Progress = lambda stage, done, total: None
    store: Store | None = None
    seconds: list[tuple[str, list[float]]] = field(default_factory=list)
    """Each stage's name and its tasks' times."""
    finished: bool = True
    """False once any task has been cut short."""

    def run(self, name: str, problem: Problem, tasks: Sequence[Task[Outcome]]) -> list[Outcome | None]:
        """The outcomes in the order of the tasks, with None for any that was stopped with nothing to show."""
        if not self.finished:
            return [None] * len(tasks)
        keys = [f"{len(self.seconds):03}-{name}-{index:05}" for index in range(len(tasks))]
        outcomes = [self.store.recall(keys[index], task) if self.store else None for index, task in enumerate(tasks)]
        waiting = sorted((i for i, outcome in enumerate(outcomes) if outcome is None), key=lambda i: -tasks[i].work)
        seconds, whole = [0.0] * len(tasks), len(tasks) - len(waiting)
        self.seconds.append((name, seconds))
        self.progress(name, whole, len(tasks))
        with closing(self.runner.run(problem, [tasks[index] for index in waiting], self.stop)) as endings:
            for place, done in endings:
                index = waiting[place]
                outcomes[index], seconds[index] = done.outcome, done.seconds
                if done.whole:
                    if self.store:
                        self.store.keep(keys[index], tasks[index], done.outcome)
                    whole += 1
                    self.progress(name, whole, len(tasks))
        self.finished = whole == len(tasks)
        return outcomes
