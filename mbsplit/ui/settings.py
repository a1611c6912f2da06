"""What the user has chosen for a table, and the controls by which they choose it."""

import csv
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, Literal, get_args, get_origin, get_type_hints

import msgspec

from mbsplit.errors import MbsplitError
from mbsplit.knowledge import Knowledge
from mbsplit.learning.options import Options
from mbsplit.reading.options import ReadOptions
from mbsplit.running.options import RunOptions

_RUNNING = ("time_limit", "workers")
"""The other options of running name paths and hosts, which a request may not."""
_FIRST_RANK = ("latents", "posterior", "effort", "seed", "time_limit")

_LABELS = {
    "header": "Header row",
    "skip": "Rows to skip",
    "decimal": "Decimal mark",
    "missing": "Missing codes",
    "cuts": "Cut points",
    "ignore": "Leave out",
    "categorical": "Categories",
    "numeric": "A number",
    "dates": "Order of dates",
    "posterior": "Arc probabilities",
    "time_limit": "Time limit in seconds",
}
_HELP = {
    "cuts": "Make bins that meet at these values, such as 30, 50.",
    "order": "Its states from least to most, such as small, medium, large.",
    "missing": "Values that mean missing in every column.",
    "categorical": "Take each value as a category, even if it is a number.",
    "ignore": "Learn without this column.",
    "posterior": "Work out how sure each arc is.",
    "effort": "More takes longer, and may find a better network.",
    "seed": "The same seed gives the same result.",
}
"""Where the command line's help does not suit a page."""


@dataclass(frozen=True)
class Control:
    """One option of `mbsplit.learn`, as the page offers it."""

    name: str
    label: str
    help: str
    place: Literal["file", "column", "learning", "advanced"]
    kind: Literal["flag", "choice", "single", "list", "role"]
    """A `list` is typed with commas between its items. A `role` is a flag that only one column may have."""
    hint: Any = field(repr=False)
    default: Any = None
    choices: tuple[str, ...] = ()


_OWN_MISSING = Control("missing", "Missing codes", "Values that mean missing here, such as 99.", "column", "list", str)
"""The one option that is offered both for the whole file and for a column."""


@cache
def controls() -> tuple[Control, ...]:
    """A control for each field of the options, so that a new option needs nothing here."""
    offered: list[tuple[type, Any]] = [(group, each) for group in (ReadOptions, Options) for each in fields(group)]
    offered += [(RunOptions, each) for each in fields(RunOptions) if each.name in _RUNNING]
    return (*(_control(group, each) for group, each in offered), _OWN_MISSING)


def _control(group: type, option: Any) -> Control:
    name, hint, about = option.name, get_type_hints(group)[option.name], option.metadata
    label, repeated = _LABELS.get(name, name.replace("_", " ").capitalize()), get_origin(hint) in (tuple, dict)
    help = _HELP.get(name, about["help"])
    if about["metavar"] == "COLUMN":
        return Control(name, label, help, "column", "flag" if repeated else "role", hint)
    if get_origin(hint) is dict:
        return Control(name, label, help, "column", "list", hint)
    choices = next((get_args(each) for each in (hint, *get_args(hint)) if get_origin(each) is Literal), ())
    kind: Any = "flag" if hint is bool else "choice" if choices else "list" if repeated else "single"
    place: Any = "file" if group is ReadOptions else "learning" if name in _FIRST_RANK else "advanced"
    return Control(name, label, help, place, kind, hint, None if repeated else option.default, choices)


class Settings(msgspec.Struct, forbid_unknown_fields=True):
    """As they were typed, so that a fault in one loses none of them."""

    options: dict[str, str | bool] = {}
    columns: dict[str, dict[str, str | bool]] = {}
    """For each column's name, the options that apply to it alone."""
    knowledge: dict[str, Any] = {}
    """The fields of `Knowledge`."""
    on_cluster: bool = False
    address: str = ""

    def keywords(self, reading_only: bool = False) -> dict[str, Any]:
        """The options that differ from their defaults, as `mbsplit.learn` takes them."""
        found: dict[str, Any] = {}
        for control in controls():
            if control.place == "column":
                value = self._of_columns(control)
            elif control.place == "file" or not reading_only:
                value = _parsed(control, self.options.get(control.name, ""))
            else:
                continue
            if control is _OWN_MISSING:
                value = found.get("missing", []) + [f"{name}={code}" for name in value for code in value[name]]
            if value not in (None, [], {}, control.default):
                found[control.name] = value
        return found

    def known(self) -> Knowledge | None:
        try:
            knowledge = msgspec.convert(self.knowledge, Knowledge, strict=False)
        except msgspec.ValidationError as error:
            raise MbsplitError(f"the prior knowledge is at fault: {error}") from error
        return None if knowledge == Knowledge() else knowledge

    def _of_columns(self, control: Control) -> Any:
        given = {name: chosen[control.name] for name, chosen in self.columns.items() if chosen.get(control.name)}
        if control.kind == "list":
            lists = {name: _items(str(text)) for name, text in given.items()}
            with suppress(msgspec.ValidationError):  # What is not a plain number, such as a date, stays as typed.
                return msgspec.convert(lists, control.hint, strict=False)
            return lists
        return list(given) if control.kind == "flag" else next(iter(given), None)


def _parsed(control: Control, typed: str | bool) -> Any:
    if typed == "":
        return None
    if control.kind == "list":
        return _items(str(typed))
    try:
        return msgspec.convert(typed, control.hint, strict=False)
    except msgspec.ValidationError:
        whole = int in (control.hint, *get_args(control.hint))
        wanted = f"one of {', '.join(control.choices)}" if control.choices else f"a {'whole ' * whole}number"
        raise MbsplitError(f"--{control.name.replace('_', '-')} must be {wanted}, not {typed!r}") from None


def _items(text: str) -> list[str]:
    """Commas part the items, and double quotes keep one whole."""
    return [
        item.strip() for row in csv.reader(text.splitlines(), skipinitialspace=True) for item in row if item.strip()
    ]
