"""What the commands show: progress on standard error, and a summary on standard output."""

from __future__ import annotations

import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mbsplit.model.result import Arc, Result
    from mbsplit.running.stages import Progress

_MAX_LINES = 40
_MAX_LATENTS = 10
_MAX_LISTED = 12
_SURE = 0.9
"""An arrow is doubted if less than this share of its link's probability goes its way."""


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """A bar for each stage on a terminal; elsewhere a line as each stage starts."""
    if not sys.stderr.isatty():
        shown = [""]

        def line(stage: str, done: int, total: int) -> None:
            if stage != shown[-1]:
                shown.append(stage)
                print(f"{stage}: {_count(total, 'task')}", file=sys.stderr, flush=True)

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
    print_lines(summary(result))


def print_lines(lines: Iterable[str]) -> None:
    """Users' text is shown, and never obeyed by the terminal."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    for line in lines:
        print("".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in line))


def summary(result: Result) -> Iterator[str]:
    """How the table was read, the latents, the arcs and the message length."""
    determined = result.network.determined_arcs
    yield from _reading(result)
    yield from _latents(result, determined)
    yield from _arcs(result, determined)
    yield f"Message length: {result.message_length:,.1f} nits"
    if not result.finished:
        yield "Unfinished: this is the best network found before the stop."


def _reading(result: Result) -> Iterator[str]:
    columns = result.columns
    yield f"Read {_count(result.rows, 'row')} of {_count(len(columns), 'variable')}."
    yield from _at_most([f"  {name}: set aside ({why})" for name, why in result.set_aside.items()])
    yield from _at_most([f"  {column.name}: {column.note}" for column in columns if column.note])
    if binned := [column.name for column in columns if column.cuts]:
        yield f"  binned (see --cuts): {_listed(binned)}"
    if gaps := sorted((column for column in columns if column.missing), key=lambda column: -column.missing):
        yield f"  missing cells: {_listed([f'{column.missing:,} in {column.name}' for column in gaps])}"


def _latents(result: Result, determined: set[Arc]) -> Iterator[str]:
    from mbsplit.inference.description import describe_latent, evidence

    network = result.network
    yield _count(len(result.latents), "latent")
    for latent in sorted(result.latents, key=lambda latent: -latent.nits_saved)[:_MAX_LATENTS]:
        name, variable = latent.name, network[latent.name]
        parents = [each if (each, name) in determined else f"{each} (or a child)" for each in variable.parents]
        yield f"  {name}: {len(variable.states)} states, {evidence(latent)}"
        yield f"    parents: {', '.join(parents) or 'none'}"
        yield f"    children: {', '.join(child for parent, child in network.arcs if parent == name)}"
        if latent.trigger:
            yield "    trigger: {0} -> {1} <- {4} -> {2} <- {3}".format(*latent.trigger, name)
        yield from (f"    {line}" for line in describe_latent(network, name))
    if len(result.latents) > _MAX_LATENTS:
        yield f"  and {len(result.latents) - _MAX_LATENTS} more"


def _arcs(result: Result, determined: set[Arc]) -> Iterator[str]:
    arcs = result.network.arcs
    links = [f"{parent} {'->' if (parent, child) in determined else '--'} {child}" for parent, child in arcs]
    width = max(map(len, links[:_MAX_LINES]), default=0)
    lines = []
    for arc, link in zip(arcs, links, strict=True):
        belief = result.belief(*arc)
        line = f"  {link:<{width}}  {belief['adjacency']:.2f}" if belief else f"  {link}"
        doubted = belief and arc in determined and belief["probability"] < _SURE * belief["adjacency"]
        lines.append(f"{line}  (this way {belief['probability']:.2f})" if doubted else line)
    chances = ", each with the probability of a link" if arcs and result.arc_probabilities else ""
    legend = "; -- leaves the direction open" if len(determined) < len(arcs) else ""
    yield _count(len(arcs), "arc") + chances + legend
    yield from _at_most(lines)


def _listed(items: list[str]) -> str:
    rest = len(items) - _MAX_LISTED
    return ", ".join(items[:_MAX_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")


def _at_most(lines: list[str]) -> list[str]:
    return lines if len(lines) <= _MAX_LINES else [*lines[:_MAX_LINES], f"  and {len(lines) - _MAX_LINES} more"]


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
