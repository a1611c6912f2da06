"""`mbsplit triggers`"""

from pathlib import Path
from typing import Annotated

import typer

commands = typer.Typer()


@commands.command()
def triggers(
    variables: Annotated[int, typer.Argument(help="How many observed variables, from 2 to 6.")],
    out: Annotated[Path | None, typer.Option(help="Also draw the triggers: .svg, .png or .dot.")] = None,
) -> None:
    """List the structures whose dependencies only a hidden cause explains."""
    from mbsplit.files import check_writable
    from mbsplit.methods.triggers import find_triggers

    if out:
        check_writable(out)
    search = find_triggers(variables)
    if out:
        search.draw(out)
    typer.echo(search)
