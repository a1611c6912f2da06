"""`mbsplit learn`"""

import secrets
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mbsplit.cli.display import show_summary, showing_progress
from mbsplit.cli.options import with_options
from mbsplit.errors import MbsplitError, one_line
from mbsplit.learning.options import Options
from mbsplit.reading.options import ReadOptions
from mbsplit.running.options import RunOptions

if TYPE_CHECKING:
    from mbsplit.model.result import Result

commands = typer.Typer()

Data = Annotated[str, typer.Argument(metavar="DATA", help="A CSV, TSV, Parquet, Excel or ARFF file.")]
Outputs = Annotated[
    list[Path] | None,
    typer.Option("--out", metavar="FILE", help="Save the result in the format that the suffix names. May be repeated."),
]
Report = Annotated[Path | None, typer.Option(metavar="FILE.html", help="Save a page that shows the result.")]
KnowledgeFile = Annotated[Path | None, typer.Option(metavar="FILE", help="Prior knowledge, as Tetrad or CaMML has it.")]


def checked_outputs(out: list[Path] | None, report: Path | None, data: str | None = None) -> list[Path]:
    """The files to write, refused now if they could not be written later."""
    from mbsplit.formats import check_output

    if report is not None and report.suffix.lower() != ".html":
        raise MbsplitError(f"--report needs a name that ends in .html, not {report}")
    paths = [*(out or []), *([report] if report else [])]
    for path in paths:
        if data is not None and path.resolve() == Path(data).resolve():
            raise MbsplitError(f"cannot write {path}: it is the data")
        check_output(path)
    return paths


def deliver(result: "Result", paths: list[Path]) -> None:
    """Save to every path that will take the result, then summarize it. If any will not, keep it whole elsewhere."""
    faults = {path: fault for path in paths if (fault := _fault_in_saving(result, path))}
    if faults:
        whole = [path for path in paths if path not in faults and path.suffix.lower() == ".mbsplit"]
        kept = whole[0] if whole else _rescue(result)
        outcome = (
            f"The result is safe in {kept}: `mbsplit convert` makes the rest" if kept else "No other folder took it"
        )
        with suppress(OSError):  # Standard output may be on the full disk too.
            show_summary(result)
        raise MbsplitError(f"{'; '.join(faults.values())}. {outcome}")
    show_summary(result)
    if not paths:
        print("Nothing was saved: name a file with --out.")


def _fault_in_saving(result: "Result", path: Path) -> str | None:
    try:
        result.save(path)
    except MbsplitError as error:
        return str(error)
    except Exception as error:  # Even a fault of ours in one format must not cost hours of learning.
        return f"cannot write {path}: {type(error).__name__}: {one_line(error)}"
    return None


def _rescue(result: "Result") -> Path | None:
    """Save the whole result, for the user's eyes only, in the first of three folders that has room."""
    from mbsplit.files import PRIVATE, replacing
    from mbsplit.formats import archive

    folders: list[Callable[[], str | Path]] = [Path.cwd, Path.home, tempfile.gettempdir]
    for find_folder in folders:
        with suppress(MbsplitError, OSError, RuntimeError):
            path = Path(find_folder(), f"rescued-{secrets.token_hex(4)}.mbsplit")
            with replacing(path, PRIVATE) as draft:
                draft.write_bytes(archive.dumps(result))
            return path
    return None


@commands.command()
@with_options
def learn(
    data: Data,
    options: Options,
    running: RunOptions,
    reading: ReadOptions,
    out: Outputs = None,
    report: Report = None,
    knowledge: KnowledgeFile = None,
) -> None:
    """Learn a causal network, with its hidden causes, from a table."""
    from mbsplit.knowledge import read_knowledge
    from mbsplit.reading.encode import read_table

    paths = checked_outputs(out, report, data)
    known = None if knowledge is None else read_knowledge(knowledge)
    table = read_table(data, reading)

    from mbsplit.learning.api import learn_table

    with showing_progress() as progress:
        result = learn_table(table, known, options, running, progress)
    deliver(result, paths)
