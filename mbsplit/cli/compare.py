"""`mbsplit compare`"""

from pathlib import Path
from typing import Annotated

import typer

commands = typer.Typer()


@commands.command()
def compare(
    true: Annotated[Path, typer.Argument(help="The truth: BIF, XMLBIF, .mbsplit, or a graph in Tetrad's .txt format.")],
    learned: Annotated[Path, typer.Argument(help="The learned network or graph, in any of those formats.")],
    rows: Annotated[int, typer.Option(help="Rows on which to estimate a large network's divergences.")] = 10_000,
    seed: Annotated[int, typer.Option(help="The seed of those rows.")] = 0,
) -> None:
    """Measure a learned network against the true one: edit distance, KL and causal KL."""
    from mbsplit import comparison

    typer.echo(comparison.compare(true, learned, rows=rows, seed=seed))
