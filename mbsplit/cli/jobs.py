"""`mbsplit jobs`"""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mbsplit.cli.display import print_lines, showing_progress
from mbsplit.cli.learn import Outputs, Report, checked_outputs, deliver
from mbsplit.errors import MbsplitError

if TYPE_CHECKING:
    from mbsplit.service.client import Client
    from mbsplit.service.job import Job

commands = typer.Typer()
_jobs = typer.Typer(help="List, follow, fetch, end and delete the jobs on a cluster.", no_args_is_help=True)
commands.add_typer(_jobs, name="jobs")

LOCAL = "http://127.0.0.1:8265"
Address = Annotated[str, typer.Option(metavar="URL", envvar="MBSPLIT_ADDRESS", help="The cluster's dashboard.")]
Id = Annotated[str, typer.Argument(metavar="ID", help="As `mbsplit submit` printed it.")]


def connect(address: str) -> Client:
    from mbsplit.service.client import Client

    return Client(address)


def follow_job(job: Job, paths: list[Path]) -> None:
    """Show progress until the job ends, then save and summarize as `mbsplit learn` does."""
    try:
        with showing_progress() as progress:
            result = job.result(progress=progress)
    except KeyboardInterrupt:
        print(
            f"The job goes on. Use `mbsplit jobs follow {job.id}` or `mbsplit jobs cancel {job.id}`.", file=sys.stderr
        )
        raise
    deliver(result, paths)


@_jobs.command("list")
def list_jobs(address: Address = LOCAL) -> None:
    """Show each job's id, start, status and name, oldest first."""
    jobs = connect(address).jobs()
    print_lines(f"{job.id}  {job.submitted.astimezone():%Y-%m-%d %H:%M}  {job.status():9}  {job.name}" for job in jobs)


@_jobs.command()
def follow(id: Id, out: Outputs = None, report: Report = None, address: Address = LOCAL) -> None:
    """Show a job's progress until it ends, then its result."""
    paths = checked_outputs(out, report)
    follow_job(connect(address).job(id), paths)


@_jobs.command()
def fetch(id: Id, out: Outputs = None, report: Report = None, address: Address = LOCAL) -> None:
    """Get the result of a job that has ended."""
    paths = checked_outputs(out, report)
    try:
        deliver(connect(address).job(id).result(timeout=0), paths)
    except TimeoutError as error:
        raise MbsplitError(f"{error}: `mbsplit jobs follow` waits for it") from None


@_jobs.command()
def logs(id: Id, address: Address = LOCAL) -> None:
    """Show what a job has printed."""
    print_lines(connect(address).job(id).logs().splitlines())


@_jobs.command()
def stop(id: Id, address: Address = LOCAL) -> None:
    """Have a job end soon, with the best network so far as its result."""
    connect(address).job(id).stop()
    print(f"{id} was asked to stop: `mbsplit jobs follow {id}` waits for its result.")


@_jobs.command()
def cancel(id: Id, address: Address = LOCAL) -> None:
    """End a job and its tasks, with no result. Its checkpoint is kept."""
    job = connect(address).job(id)
    job.cancel()
    print(f"{job.id}  {job.status()}")


@_jobs.command()
def delete(id: Id, address: Address = LOCAL) -> None:
    """Remove an ended job from the cluster, with its result and log."""
    connect(address).job(id).delete()
    print(f"{id}  deleted")
