"""What the commands show: progress on standard error, and a summary on standard output."""

from __future__ import annotations

import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from mbsplit.model.text import escaped

if TYPE_CHECKING:
    from mbsplit.model.result import Result
    from mbsplit.running.stages import Progress


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """A bar for each stage on a terminal; elsewhere a line as each stage starts."""
    if not sys.stderr.isatty():
        shown = [""]

        def line(stage: str, done: int, total: int) -> None:
            if stage != shown[-1]:
                shown.append(stage)
                print(f"{stage}: {total:,} task{'s' * (total != 1)}", file=sys.stderr, flush=True)

        yield line
        return
    from rich import console, progress

    columns = progress.SpinnerColumn(), "{task.description}", progress.BarColumn(), progress.MofNCompleteColumn()
    with progress.Progress(*columns, progress.TimeElapsedColumn(), console=console.Console(stderr=True)) as bars:

        def bar(stage: str, done: int, total: int) -> None:
            if not bars.tasks or bars.tasks[-1].description != stage or done < bars.tasks[-1].completed:
                bars.add_task(stage, total=total)
            bars.update(bars.task_ids[-1], completed=done, total=total)

        yield bar


def show_summary(result: Result) -> None:
    print_lines(result.summary().splitlines())


def print_lines(lines: Iterable[str]) -> None:
    """Users' text is shown, and never obeyed by the terminal."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    for line in lines:
        print(escaped(line))
