"""Progress and stopping, for searches that always hold a graph that they could give."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")


@dataclass
class Watch:
    stop: Callable[[], bool] = lambda: False
    progress: Callable[[str, int, int], None] = lambda stage, done, total: None
    finished: bool = True
    """False once any work has been left undone."""

    def stopped(self) -> bool:
        """Ask only when there is more to do."""
        self.finished = self.finished and not self.stop()
        return not self.finished

    def each(self, stage: str, items: Sequence[Item]) -> Iterator[Item]:
        """The items, until the stop."""
        for done, item in enumerate(items):
            if self.stopped():
                return
            self.progress(stage, done, len(items))
            yield item
        self.progress(stage, len(items), len(items))
