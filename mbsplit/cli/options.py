"""Command-line options from the fields of an options dataclass, so that each is declared once."""

import csv
import inspect
import re
from collections.abc import Callable
from dataclasses import MISSING, Field, fields, is_dataclass
from functools import wraps
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import typer

from mbsplit.errors import MbsplitError

_PANELS = {"Options": "Learning", "RunOptions": "Running", "ReadOptions": "Reading the table"}
_NAMED_LIST = re.compile(r"(.*[^<>])=(.*)")  # The name ends at the last "=" that is no part of "<=" or ">=".


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command an option for each field of each dataclass among its parameters, and pass it the dataclasses.

    `Annotated[Group, names]` leaves out the fields so named.
    """
    signature = inspect.signature(command, eval_str=True)
    groups: dict[str, tuple[Any, list[Field[Any]]]] = {}
    for name, each in signature.parameters.items():
        hint = each.annotation
        group, omitted = get_args(hint) if get_origin(hint) is Annotated else (hint, ())
        if is_dataclass(group):
            groups[name] = group, [field for field in fields(group) if field.name not in omitted]

    @wraps(command)
    def run(**given: Any) -> None:
        for name, (group, offered) in groups.items():
            given[name] = group(**{each.name: _value(each, given.pop(each.name)) for each in offered})
        command(**given)

    parameters = [each for name, each in signature.parameters.items() if name not in groups]
    parameters += [_parameter(group, each) for group, offered in groups.values() for each in offered]
    parameters = [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in parameters]
    vars(run)["__signature__"] = signature.replace(parameters=parameters)
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def _is_repeated(field: Field[Any]) -> bool:
    return get_origin(field.type) in (tuple, dict)


def _parameter(group: Any, field: Field[Any]) -> inspect.Parameter:
    hint, default = (
        (list[str] | None, None) if _is_repeated(field) else (get_type_hints(group)[field.name], field.default)
    )
    option = typer.Option(
        *([] if hint is bool else [f"--{field.name.replace('_', '-')}"]),
        metavar=field.metadata["metavar"],
        help=field.metadata["help"],
        rich_help_panel=_PANELS[group.__name__],
    )
    return inspect.Parameter(
        field.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[hint, option]
    )


def _value(field: Field[Any], given: Any) -> Any:
    if not _is_repeated(field):
        return given
    if field.default is not MISSING:
        return tuple(given or ())
    lists = {}
    for text in given or ():
        if not (found := _NAMED_LIST.fullmatch(text)):
            raise MbsplitError(f"--{field.name} takes {field.metadata['metavar']}")
        lists[found[1]] = next(csv.reader([found[2]]))  # A state that holds a comma goes in double quotes.
    return lists
