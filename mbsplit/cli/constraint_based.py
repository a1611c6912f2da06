"""`mbsplit constraint-based`"""

from pathlib import Path
from typing import Annotated

import typer

from mbsplit.cli.graphs import GraphFiles, graph_writer
from mbsplit.cli.options import with_options
from mbsplit.reading.options import DESIGN, ReadOptions

commands = typer.Typer()


@commands.command()
@with_options
def constraint_based(
    data: Annotated[Path, typer.Argument(help="The table, with no missing cells.")],
    reading: Annotated[ReadOptions, DESIGN],
    method: Annotated[str, typer.Option(help="pc, fci or trigger-pc.")] = "pc",
    alpha: Annotated[float, typer.Option(help="The significance level of each test.")] = 0.05,
    out: GraphFiles = None,
) -> None:
    """Learn a graph with PC, FCI or Trigger-PC. Needs the extra `baselines`."""
    from mbsplit.methods.constraint_based import learn_constraint_based

    write = graph_writer(out, data)
    write(learn_constraint_based(data, method, alpha=alpha, **reading.keywords()))
