"""`mbsplit submit`"""

from typing import Annotated

import typer

from mbsplit.cli.jobs import LOCAL, Address, connect, follow_job
from mbsplit.cli.learn import KnowledgeFile, Outputs, Report, checked_outputs
from mbsplit.cli.options import with_options
from mbsplit.errors import MbsplitError
from mbsplit.learning.options import Options
from mbsplit.reading.options import ReadOptions
from mbsplit.running.options import RunOptions

commands = typer.Typer()


@commands.command()
@with_options
def submit(
    data: Annotated[str, typer.Argument(metavar="DATA", help="A file to upload, or a URI for the cluster to read.")],
    options: Options,
    running: Annotated[RunOptions, {"ray"}],
    reading: ReadOptions,
    out: Outputs = None,
    report: Report = None,
    knowledge: KnowledgeFile = None,
    address: Address = LOCAL,
    name: Annotated[str | None, typer.Option(metavar="TEXT", help="A label for the job.")] = None,
    result_uri: Annotated[
        str | None, typer.Option(metavar="URI", help="Have the cluster put a copy of the result here.")
    ] = None,
    detach: Annotated[bool, typer.Option("--detach", help="Print the job's id, and do not wait.")] = False,
) -> None:
    """Learn on a Ray cluster: submit a job, print its id, and follow it."""
    paths = checked_outputs(out, report, data)
    if detach and paths:
        raise MbsplitError("--detach leaves before there is anything to save: give --out to `mbsplit jobs fetch`")
    chosen = vars(options) | vars(running) | vars(reading)
    job = connect(address).submit(data, knowledge=knowledge, name=name, result_uri=result_uri, **chosen)
    print(job.id, flush=True)
    if not detach:
        follow_job(job, paths)
