"""Declaring and checking the fields that are also options of the command line."""

from dataclasses import field
from typing import Any

from mbsplit.errors import MbsplitError


def option(default: Any, metavar: str | None, help: str) -> Any:
    """A field that is also an option of the command line."""
    return field(default=default, metadata={"metavar": metavar, "help": help})


def check_whole(name: str, value: Any, low: int, high: int) -> None:
    if not hasattr(value, "__index__") or not low <= value <= high:
        raise MbsplitError(f"--{name} must be a whole number from {low} to {high}, not {value!r}")
