"""`mbsplit effect`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from mbsplit.cli.display import print_lines, showing_progress
from mbsplit.cli.learn import Data, KnowledgeFile
from mbsplit.cli.options import with_options
from mbsplit.errors import MbsplitError
from mbsplit.learning.options import Options
from mbsplit.reading.options import ReadOptions
from mbsplit.running.options import RunOptions

commands = typer.Typer()


@commands.command()
@with_options
def effect(
    data: Data,
    treatment: Annotated[str, typer.Option(metavar="NAME", help="The column that would be set.")],
    outcome: Annotated[str, typer.Option(metavar="NAME", help="The column that may change.")],
    options: Options,
    running: RunOptions,
    reading: ReadOptions,
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A network, or a Tetrad .txt graph. By default one is learned.")
    ] = None,
    knowledge: KnowledgeFile = None,
    before: Annotated[
        str | None, typer.Option("--from", metavar="VALUE", help="By default the first state, or the lower quartile.")
    ] = None,
    after: Annotated[
        str | None, typer.Option("--to", metavar="VALUE", help="By default the last state, or the upper quartile.")
    ] = None,
    state: Annotated[
        str | None, typer.Option(metavar="VALUE", help="The outcome's state. By default the last, or a number's mean.")
    ] = None,
    given: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="A subgroup, such as sex=f or age=30..50.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON.")] = False,
) -> None:
    """Estimate how much setting a treatment changes an outcome, with a 95% interval."""
    from mbsplit.effects import api

    with showing_progress() as progress:
        found = api.effect(
            data,
            treatment=treatment,
            outcome=outcome,
            model=model,
            values=(before, after),
            state=state,
            given=_subgroup(given or []),
            knowledge=knowledge,
            progress=progress,
            **(vars(options) | vars(running) | reading.keywords()),
        )
    print_lines([json.dumps(found.to_dict())] if as_json else found.lines())


def _subgroup(assignments: list[str]) -> dict[str, str]:
    """Each is split at its first `=`, since a bin's name may hold another."""
    values: dict[str, str] = {}
    for text in assignments:
        name, sign, value = (part.strip() for part in text.partition("="))
        if not sign or values.setdefault(name, value) != value:
            raise MbsplitError(f"--given takes one NAME=VALUE or NAME=LOW..HIGH for each column, not {text!r}")
    return values
