"""The choices that a user can make about how a table is read."""

import codecs
import io
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from mbsplit.errors import MbsplitError
from mbsplit.model.series import MAX_LAGS
from mbsplit.reading.limits import MAX_STATES
from mbsplit.reading.text import tidy, tidy_all

WEIGHTINGS = ("weights", "counts", "sampling_weights")
"""The options that name a column of row weights."""
_ROLES = (*WEIGHTINGS, "interventions", "subject", "time")
REPEATS = frozenset({"subject", "time", "lags"})
"""The options for repeated measures and time series."""
DESIGN = REPEATS | {*_ROLES}
"""The options that say how the rows were gathered."""
FOR_TABLES = DESIGN | {"bins", "cuts", "categorical", "order"}
"""Those and the options that choose a column's states. None applies where every column is taken as real numbers."""
FOR_LEARNING = FOR_TABLES | {"numeric"}
"""The options that do not apply to a model's new rows."""

_COMPATIBLE = [{"cuts", "numeric"}, {"time", "order"}, {"time", "numeric"}, {"time", "ignore"}]
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


def _about(metavar: str, help: str) -> dict[str, str]:
    return {"metavar": metavar, "help": help}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Each field is a keyword of `mbsplit.learn` and an option of the command line."""

    separator: str | None = field(
        default=None,
        metadata=_about("CHAR", "What parts the cells: a character, 'tab' or 'space'. Found if not given."),
    )
    decimal: str | None = field(
        default=None, metadata=_about("MARK", "The decimal mark, '.' or ','. Needed only where 1,200 could be either.")
    )
    encoding: str | None = field(
        default=None, metadata=_about("NAME", "A text file's encoding, if not UTF-8, UTF-16 or cp1252.")
    )
    header: int | None = field(
        default=None,
        metadata=_about("ROW", "The row of column names, from 1. With 0 they are X1, X2... Found if not given."),
    )
    skip: int | None = field(
        default=None, metadata=_about("N", "Rows of units or labels below the column names. With 0, all are cases.")
    )
    sheet: str | None = field(default=None, metadata=_about("NAME", "The sheet to read from a workbook."))
    dates: str | None = field(
        default=None, metadata=_about("ORDER", "How to read 03/04/2024: dmy, mdy or ymd. Found if not given.")
    )
    missing: tuple[str, ...] = field(
        default=(), metadata=_about("TEXT", "A value that means missing: in every column, or in one as in score=99.")
    )
    bins: int | None = field(
        default=None, metadata=_about("N", "Learn every column of many numbers as this many bins, not as a number.")
    )
    cuts: dict[str, tuple[float, ...]] = field(
        default_factory=dict, metadata=_about("COLUMN=X,Y", "Bin a column at these points, as in age=30,50.")
    )
    order: dict[str, tuple[str, ...]] = field(
        default_factory=dict,
        metadata=_about(
            "COLUMN=A,B", "A column's states from least to most, as in size=S,M,L. Quote one that has a comma."
        ),
    )
    categorical: tuple[str, ...] = field(
        default=(), metadata=_about("COLUMN", "A column whose values are all states, as written and in no order.")
    )
    numeric: tuple[str, ...] = field(
        default=(), metadata=_about("COLUMN", "A column of measurements, though it looks like codes or counts.")
    )
    ignore: tuple[str, ...] = field(default=(), metadata=_about("COLUMN", "A column to leave out."))
    weights: str | None = field(
        default=None, metadata=_about("COLUMN", "A column of counts or of sampling weights, where it is plain which.")
    )
    counts: str | None = field(
        default=None, metadata=_about("COLUMN", "The column that says how many cases each row stands for.")
    )
    sampling_weights: str | None = field(
        default=None, metadata=_about("COLUMN", "A survey's weights: each row is one case, whatever their scale.")
    )
    interventions: str | None = field(
        default=None, metadata=_about("COLUMN", "The column that lists the variables set by experiment in each row.")
    )
    subject: str | None = field(
        default=None, metadata=_about("COLUMN", "The column that says whose each row is, if subjects have several.")
    )
    time: str | None = field(
        default=None, metadata=_about("COLUMN", "The column that says when, in repeated measures or a time series.")
    )
    lags: int | None = field(
        default=None, metadata=_about("N", "How many steps back an arc may come from: 1 if there is a time, else 0.")
    )

    def __post_init__(self) -> None:
        settled = {
            "separator": _separator(self.separator),
            "missing": _missing(self.missing),
            "cuts": _cuts(self.cuts),
            "order": _order(self.order),
        }
        vars(self).update(settled)
        vars(self).update({name: tidy_all(getattr(self, name)) for name in ("categorical", "numeric", "ignore")})
        vars(self).update({name: tidy(str(given)) for name in _ROLES if (given := getattr(self, name)) is not None})
        if sum(getattr(self, name) is not None for name in WEIGHTINGS) > 1:
            raise MbsplitError("give only one of --weights, --counts and --sampling-weights")
        if self.dates not in (None, "dmy", "mdy", "ymd"):
            raise MbsplitError(f"--dates must be dmy, mdy or ymd, not {self.dates!r}")
        if self.decimal not in (None, ".", ","):
            raise MbsplitError(f"--decimal must be '.' or ',', not {self.decimal!r}")
        if self.header is not None and (type(self.header) is not int or self.header < 0):
            raise MbsplitError(f"--header must be a row number from 1, or 0 for no header, not {self.header!r}")
        if self.skip is not None and (type(self.skip) is not int or self.skip < 0):
            raise MbsplitError(f"--skip must be a number of rows, zero or more, not {self.skip!r}")
        if self.bins is not None and (type(self.bins) is not int or not 2 <= self.bins <= MAX_STATES):
            raise MbsplitError(f"--bins must be a whole number from 2 to {MAX_STATES}, not {self.bins!r}")
        if self.lags is not None and (type(self.lags) is not int or not 0 <= self.lags <= MAX_LAGS):
            raise MbsplitError(f"--lags must be a whole number from 0 to {MAX_LAGS}, not {self.lags!r}")
        try:
            io.TextIOWrapper(io.BytesIO(), self.codec)
        except LookupError:
            raise MbsplitError(f"--encoding {self.encoding!r} is not a text encoding") from None
        roles: dict[str, str] = {}
        for option, name in self.named_columns():
            if roles.setdefault(name, option) != option and {roles[name], option} not in _COMPATIBLE:
                raise MbsplitError(f"column {name!r} is given to both --{roles[name]} and --{option}")

    @property
    def codec(self) -> str:
        """The codec for text files. That of UTF-8 drops a byte-order mark."""
        name = codecs.lookup(self.encoding or "utf-8").name
        return "utf-8-sig" if name == "utf-8" else name

    def keywords(self) -> dict[str, Any]:
        """The options that were given, as the Python functions take them."""
        return {name: value for name, value in vars(self).items() if value not in (None, (), {})}

    def named_columns(self) -> list[tuple[str, str]]:
        """Each option that names a column, with that name."""
        options = ("cuts", "order", "categorical", "numeric", "ignore", *_ROLES)
        return [(option.replace("_", "-"), name) for option in options for name in tidy_all(getattr(self, option))]


def _separator(given: str | None) -> str | None:
    if given is None:
        return None
    separator = _SEPARATOR_NAMES.get(given, given)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise MbsplitError(f"--separator must be one ASCII character, 'tab' or 'space', not {given!r}")
    return separator


def _missing(given: object) -> tuple[str, ...]:
    """A mapping from columns to their codes becomes texts such as "score=99", as the command line gives them."""
    if isinstance(given, Mapping):
        return tuple(f"{tidy(str(name))}={code}" for name, codes in given.items() for code in tidy_all(codes))
    return tidy_all(given)


def _order(given: Mapping[str, Any] | None) -> dict[str, tuple[str, ...]]:
    if not isinstance(given, Mapping | None):
        raise MbsplitError(f"order must map column names to states, as in {{'size': ['S', 'M', 'L']}}, not {given!r}")
    orders = {tidy(str(name)): tidy_all(states) for name, states in (given or {}).items()}
    for name, states in orders.items():
        if not 2 <= len(states) <= MAX_STATES or len(set(states)) < len(states) or "" in states:
            raise MbsplitError(f"--order for {name!r} must be 2 to {MAX_STATES} different states, not {states!r}")
    return orders


def _cuts(given: Mapping[str, Any] | None) -> dict[str, tuple[float, ...]]:
    if not isinstance(given, Mapping | None):
        raise MbsplitError(f"cuts must map column names to cut points, as in {{'age': [30, 50]}}, not {given!r}")
    cuts = {}
    for name, points in (given or {}).items():
        try:
            numbers = tuple(sorted({_cut_point(point) for point in tidy_all(points)}))
        except ValueError:
            numbers = ()
        if not 0 < len(numbers) < MAX_STATES or not all(map(math.isfinite, numbers)):
            raise MbsplitError(
                f"--cuts for {name!r} must be 1 to {MAX_STATES - 1} numbers or dates such as 2024-03-31, not {points!r}"
            )
        cuts[tidy(str(name))] = numbers
    return cuts


def _cut_point(text: str) -> float:
    """A number, or the number of a date that starts with its year, or of a time."""
    from mbsplit.reading.dates import is_date, parse_dates, parse_time

    if is_date(text) and text[:4].isdecimal():
        return float(parse_dates([text], None)[0])
    hours = parse_time(text)
    return float(text) if hours is None else hours
