"""The one interface between the pipeline and whatever runs its tasks."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any, Generic, Protocol, TypeVar

from mbsplit_learners.problem import Problem
from mbsplit_learners.stopping import Stopped, stopping_when

Outcome = TypeVar("Outcome")
_Made = TypeVar("_Made", covariant=True)


class Task(Protocol[_Made]):
    """See `mbsplit_learners.tasks`."""

    @property
    def work(self) -> float: ...

    @property
    def columns(self) -> int: ...

    def run(self, problem: Problem) -> _Made: ...


@dataclass(frozen=True)
class Done(Generic[Outcome]):
    outcome: Outcome | None
    """None if the task was stopped with nothing to show."""
    seconds: float
    whole: bool
    """False if it was told to stop."""


def perform(task: Task[Outcome], problem: Problem, stop: Callable[[], bool]) -> Done[Outcome]:
    """Run a task here and now, cutting it short once `stop` is true."""
    start, outcome = perf_counter(), None
    try:
        with stopping_when(stop):
            outcome = None if stop() else task.run(problem)
    except Stopped:
        pass
    return Done(outcome, perf_counter() - start, not stop())


class Runner(Protocol):
    def run(
        self, problem: Problem, tasks: Sequence[Task[Any]], stop: Callable[[], bool]
    ) -> Generator[tuple[int, Done[Any]]]:
        """Start the tasks in the order given, and yield each one's index as it ends.

        Once `stop` is true, those running end soon, and the rest may be left out. So they do if the iterator is closed.
        """
