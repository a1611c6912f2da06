"""`mbsplit ui`"""

from pathlib import Path
from typing import Annotated

import typer

from mbsplit.cli.jobs import LOCAL, Address

commands = typer.Typer()


@commands.command()
def ui(
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="A table or a saved model to open.")] = None,
    folder: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where files and runs are kept. By default in your user data.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=65535, help="By default 8642, or any free one if it is taken.")
    ] = None,
    address: Address = LOCAL,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Work in the browser: open a table, learn its network, explore it and ask for effects."""
    from platformdirs import user_data_path

    from mbsplit.ui.server import serve

    serve(folder or user_data_path("mbsplit") / "page", port, address, file, browser)
