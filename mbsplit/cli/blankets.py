"""`mbsplit blankets`"""

import json
from typing import Annotated

import typer

from mbsplit.cli.learn import Data
from mbsplit.cli.options import with_options
from mbsplit.reading.options import REPEATS, ReadOptions

commands = typer.Typer()


@commands.command()
@with_options
def blankets(
    data: Data,
    reading: Annotated[ReadOptions, REPEATS],
    method: Annotated[str, typer.Option(help="cpt (a full table), nb (naive Bayes) or mbp (polytrees).")] = "cpt",
    workers: Annotated[int | None, typer.Option(metavar="N", help="By default one for each core.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """List each column's Markov blanket: its parents, its children and their other parents."""
    from mbsplit.formats.spelling import printable
    from mbsplit.methods.blankets import find_blankets

    found = find_blankets(data, method, workers=workers, **reading.keywords())
    lines = (printable(f"{target}: {', '.join(members)}").rstrip() for target, members in found.items())
    typer.echo(json.dumps(found) if as_json else "\n".join(lines))
