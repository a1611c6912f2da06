"""`mbsplit query` and `mbsplit predict`."""

import json
from collections.abc import Collection
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from mbsplit.cli.convert import Model
from mbsplit.cli.options import with_options
from mbsplit.errors import MbsplitError
from mbsplit.reading.options import FOR_LEARNING, ReadOptions

commands = typer.Typer()

_BAR_WIDTH = 30


@commands.command()
def query(
    model: Model,
    target: Annotated[list[str], typer.Option(metavar="NAME", help="A variable whose distribution you want.")],
    given: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="Something seen.")] = None,
    do: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="Something set by intervention.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON for each target.")] = False,
) -> None:
    """Ask what is probable given what is seen, or what an intervention would do. Repeat an option for more."""
    from mbsplit.formats import as_network
    from mbsplit.formats.spelling import printable
    from mbsplit.inference.description import state_label
    from mbsplit.inference.questions import state_number

    network = as_network(model)
    seen, forced = _values("--given", given or [], network.variables), _values("--do", do or [], network.variables)
    for answer in [network.query(name, given=seen, do=forced) for name in target]:
        if as_json:
            typer.echo(json.dumps(asdict(answer)))
            continue
        conditions = [
            form.format(state_label(network[name], state_number(network[name], value)))
            for form, values in [("do({})", forced), ("{}", seen)]
            for name, value in values.items()
        ]
        width = max(map(len, answer.probabilities))
        lines = [
            f"P({answer.target}{' | ' if conditions else ''}{', '.join(conditions)})",
            *(
                f"  {state:<{width}}  {_digits(p)}  {'█' * round(_BAR_WIDTH * p)}"
                for state, p in answer.probabilities.items()
            ),
            *(f"Note: {caveat}" for caveat in answer.caveats),
        ]
        typer.echo("\n".join(printable(line).rstrip() for line in lines))


@commands.command()
@with_options
def predict(
    model: Model,
    data: Annotated[Path, typer.Argument(metavar="DATA", help="New rows, with any of the model's columns.")],
    reading: Annotated[ReadOptions, FOR_LEARNING],
    target: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A variable to predict from the rest of each row.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write each row's answers, as .csv or .parquet.")
    ] = None,
) -> None:
    """Score new rows, and predict variables in them. Latents and missing cells are summed out."""
    from mbsplit.formats import as_network
    from mbsplit.formats.spelling import printable
    from mbsplit.formats.tables import numbered, table_saver
    from mbsplit.inference.prediction import NewRows

    if out and out.exists() and data.exists() and out.samefile(data):
        raise MbsplitError(f"--out {out} would replace the data")
    save = table_saver(out) if out else None
    network = as_network(model)
    names = [network.find(name).name for name in dict.fromkeys(target or [])]
    rows = NewRows(network, data, reading.keywords())
    scores, predictions = rows.log_likelihood(), {name: rows.predict(name) for name in names}
    if save:
        save(numbered(len(scores), [*predictions.values(), scores.to_frame()]))
    typer.echo("\n".join(map(printable, rows.summary(scores, predictions))))


def _values(option: str, assignments: list[str], names: Collection[str]) -> dict[str, str]:
    """A name or a state may itself hold `=`, so each is split where the left side is a variable."""
    values: dict[str, str] = {}
    for text in assignments:
        splits = [(text[:i].strip(), text[i + 1 :].strip()) for i, character in enumerate(text) if character == "="]
        if not splits:
            raise MbsplitError(f"{option} takes NAME=VALUE, not {text!r}")
        name, value = next((split for split in splits if split[0] in names), splits[0])
        if values.setdefault(name, value) != value:
            raise MbsplitError(f"{option} has two values for {name!r}")
    return values


def _digits(probability: float) -> str:
    return f"{probability:.1e}" if 0 < probability < 1e-4 else f"{probability:.4f}"
