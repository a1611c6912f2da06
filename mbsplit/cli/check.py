"""`mbsplit check`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from mbsplit.cli.display import print_lines
from mbsplit.cli.learn import Data
from mbsplit.cli.options import with_options
from mbsplit.reading.options import REPEATS, ReadOptions

commands = typer.Typer()


@commands.command()
@with_options
def check(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A network, or a graph in Tetrad's .txt format.")],
    data: Data,
    reading: Annotated[ReadOptions, REPEATS],
    fit: Annotated[bool, typer.Option(help="Measure the fit to held-out rows too.")] = True,
    seed: Annotated[int, typer.Option(metavar="N", help="Decides the folds of a cross-validated fit.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON, with every test.")] = False,
) -> None:
    """List the model's independences that fail in a table, worst first, and measure its held-out fit."""
    from mbsplit.methods import checking

    found = checking.check(model, data, fit=fit, seed=seed, **reading.keywords())
    print_lines([json.dumps(found.to_dict())] if as_json else found.lines())
