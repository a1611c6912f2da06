"""`mbsplit ancestral`"""

from pathlib import Path
from typing import Annotated

import typer

from mbsplit.cli.display import showing_progress
from mbsplit.cli.graphs import GraphFiles, graph_writer
from mbsplit.cli.learn import KnowledgeFile
from mbsplit.cli.options import with_options
from mbsplit.reading.options import FOR_TABLES, ReadOptions

commands = typer.Typer()


@commands.command()
@with_options
def ancestral(
    data: Annotated[Path, typer.Argument(help="A table of numbers, or a covariance matrix under its column names.")],
    reading: Annotated[ReadOptions, FOR_TABLES],
    out: GraphFiles = None,
    mag: Annotated[bool, typer.Option("--mag", help="Give one maximal ancestral graph, not its PAG.")] = False,
    sample_size: Annotated[int | None, typer.Option(help="DATA is the covariance matrix of this many rows.")] = None,
    method: Annotated[str, typer.Option(help="anneal, m3hc or gsmag.")] = "anneal",
    penalty: Annotated[
        float | None, typer.Option(help="The cost of an edge, in ln(rows).", show_default="1.5 for anneal, else 1")
    ] = None,
    alpha: Annotated[float, typer.Option(help="The level of the independence tests of m3hc.")] = 0.05,
    seed: Annotated[int, typer.Option(help="The same seed gives the same graph.")] = 0,
    knowledge: KnowledgeFile = None,
    time_limit: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Then stop, and keep the best graph so far.")
    ] = None,
) -> None:
    """Learn an ancestral graph from continuous data."""
    from mbsplit.methods.ancestral import learn_ancestral

    write = graph_writer(out, data)
    with showing_progress() as progress:
        result = learn_ancestral(
            data,
            sample_size=sample_size,
            method=method,
            penalty=penalty,
            alpha=alpha,
            seed=seed,
            knowledge=knowledge,
            time_limit=time_limit,
            progress=progress,
            **reading.keywords(),
        )
    write(result.mag if mag else result.pag)
    if not result.finished:
        typer.echo("Unfinished: this is the best graph found before the stop.", err=True)
