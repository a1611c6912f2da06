"""`mbsplit describe`, `mbsplit query` and `mbsplit predict`."""

import json
from collections.abc import Collection
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from mbsplit.cli.convert import Model
from mbsplit.cli.display import print_lines
from mbsplit.cli.options import with_options
from mbsplit.errors import MbsplitError
from mbsplit.model.answer import COVERAGE, Answer
from mbsplit.reading.options import FOR_LEARNING, ReadOptions

commands = typer.Typer()

_BAR_WIDTH = 30


@commands.command()
def describe(
    model: Model,
    names: Annotated[list[str] | None, typer.Argument(metavar="[NAME]...", help="Only these variables.")] = None,
) -> None:
    """Print a saved result's summary, and each variable's model in words."""
    from mbsplit.formats import load, network_of
    from mbsplit.model.result import Result

    loaded = load(model)
    network = network_of(loaded)
    sentences = [f"{name}: {network.describe(name)}" for name in names or network.variables]
    summary = [*loaded.summary().splitlines(), ""] if isinstance(loaded, Result) and not names else []
    print_lines([*summary, *sentences])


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
    from mbsplit.inference.questions import setting, setting_label
    from mbsplit.inference.unrolling import plain_name, unrolled

    network = as_network(model)
    seen, forced = _values("--given", given or [], network.variables), _values("--do", do or [], network.variables)
    answers = [network.query(name, given=seen, do=forced) for name in target]
    seen, forced = ({plain_name(network, name): value for name, value in each.items()} for each in (seen, forced))
    network = unrolled(network, [*seen, *forced, *(answer.target for answer in answers)])
    for answer in answers:
        if as_json:
            typer.echo(json.dumps(asdict(answer)))
            continue
        conditions = [
            form.format(setting_label(network, name, setting(network, name, value)))
            for form, values in [("do({})", forced), ("{}", seen)]
            for name, value in values.items()
        ]
        width = max(map(len, answer.probabilities))
        lines = [
            f"P({answer.target}{' | ' if conditions else ''}{', '.join(conditions)})",
            *_numbers(answer, network.column(answer.target).unit),
            *(
                f"  {state:<{width}}  {_digits(p)}  {'█' * round(_BAR_WIDTH * p)}"
                for state, p in answer.probabilities.items()
            ),
            *([f"Sampled: no probability's standard error is over {answer.error:.1g}."] if answer.error else []),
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


def _numbers(answer: Answer, unit: str) -> list[str]:
    from mbsplit.inference.units import spell_number

    if answer.mean is None or answer.interval is None:
        return []
    mean, low, high = (spell_number(number, unit) for number in (answer.mean, *answer.interval))
    error = f" (sampling error {answer.mean_error:.1g})" if answer.mean_error else ""
    return [f"  mean {mean}{error}; {COVERAGE:.0%} of cases from {low} to {high}"]


def _digits(probability: float) -> str:
    return f"{probability:.1e}" if 0 < probability < 1e-4 else f"{probability:.4f}"
