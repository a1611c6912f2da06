"""Where the commands that learn a mixed graph put it."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from mbsplit.model.mixed_graph import MixedGraph

GraphFiles = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="Where to write the graph: .txt (Tetrad), .dot, .svg or .png. Repeat for more."),
]


def graph_writer(out: list[Path] | None, data: Path) -> Callable[["MixedGraph"], None]:
    """Check the files now, and give the function that later writes them, or prints the graph if there are none."""
    from mbsplit.formats.mixed_graphs import check_output

    for path in out or ():
        check_output(path, data)

    def write(graph: "MixedGraph") -> None:
        for path in out or ():
            graph.save(path)
            typer.echo(f"{path}: {len(graph.edges):,} edges among {len(graph.variables):,} variables")
        if not out:
            typer.echo(graph, nl=False)

    return write
