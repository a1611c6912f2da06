"""A user's table as the learner takes it: to learn from, or as new rows for a model."""

import os
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mbsplit.errors import MbsplitError
from mbsplit.model.series import Series
from mbsplit.model.table import MISSING, Column, Data, Table
from mbsplit.reading.cells import Unusable
from mbsplit.reading.interventions import read_interventions
from mbsplit.reading.matching import match_column
from mbsplit.reading.matrix import as_matrix
from mbsplit.reading.one_hot import find_groups, group_codes, is_flag
from mbsplit.reading.options import REPEATS, ReadOptions
from mbsplit.reading.sources import Columns, open_table
from mbsplit.reading.states import encode_column
from mbsplit.reading.text import quote, tidy
from mbsplit.reading.values import Interpreter
from mbsplit.reading.visits import with_visits, with_visits_like
from mbsplit.reading.weights import read_weights


def read_table(data: Data, options: ReadOptions, repeats: bool = True) -> Table:
    """Read a path, a DataFrame, an array or an Arrow table, choosing what kind of variable each column is.

    Without `repeats`, the rows are taken as independent cases, whatever they look like.
    """
    if not repeats and REPEATS.intersection(options.keywords()):
        raise MbsplitError("--subject, --time and --lags apply only to learning a network and to effects")
    with open_table(data, options) as source:
        source.check_for_learning(options)
        interpret = Interpreter(source, options)
        if source.sample_size is not None or as_matrix(source, interpret):
            raise MbsplitError(
                "it is a covariance or correlation matrix, not a table of cases: "
                "learn from the cases, or give the matrix to `mbsplit ancestral`"
            )
        weighted_by, weights = read_weights(source, interpret, options)
        set_aside = {"(first column)": "row labels"} if source.row_labels else {}
        names = [name for name in source.names if name not in (weighted_by, options.interventions, options.subject)]
        codes = np.empty((len(names), source.rows), np.uint8)
        columns: list[Column] = []
        numbers = {}
        for name in names:
            try:
                if name in options.ignore:
                    raise Unusable("ignored on request")
                column, codes[len(columns)], values = encode_column(source[name], interpret, weights, options)
                columns.append(column)
                if values is not None:
                    numbers[name] = values
            except Unusable as reason:
                set_aside[name] = str(reason)
        columns = _join_one_hot(columns, codes, weights, source, options)
        if len(columns) < (1 if options.time or options.lags else 2):
            reasons = "".join(f"; {name!r} is set aside ({why})" for name, why in list(set_aside.items())[:3])
            reasons += "".join(f"; {column.name!r} is {column.note}" for column in columns if column.one_hot)
            raise MbsplitError(f"learning needs two usable columns, and the table has {len(columns)}{reasons}")

        codes = codes[: len(columns)]
        interventions = None
        if options.interventions is not None:
            lists = source[options.interventions]
            interventions = read_interventions(lists, interpret, source.names, columns, codes, weights)
        file = os.path.basename(os.path.normpath(data)) if isinstance(data, str | os.PathLike) else ""
        table = Table(tuple(columns), codes, weights, interventions, set_aside, numbers, file, weighted_by)
        return with_visits(table, source, interpret, options) if repeats else table


def _join_one_hot(
    columns: list[Column],
    codes: NDArray[np.uint8],
    weights: NDArray[np.float64] | None,
    source: Columns,
    options: ReadOptions,
) -> list[Column]:
    """The columns, with each one-hot group as one variable where its first column was. Moves `codes` to match."""
    spoken_for = {name for _, name in options.named_columns()}
    place = {column.name: at for at, column in enumerate(columns)}
    flags = {c.name: codes[place[c.name]] for c in columns if is_flag(c) and c.name not in spoken_for}
    kept = dict(enumerate(columns))
    for group in list(find_groups(flags, weights, source.names)):
        first, *others = sorted(place[name] for name in group.one_hot if name)
        codes[first] = group_codes(group, flags, source.rows)
        missing = int(np.count_nonzero(codes[first] == MISSING))
        member_codes = sorted({code for at in (first, *others) for code in columns[at].missing_codes})
        kept[first] = replace(group, missing=missing, missing_codes=tuple(member_codes))
        for at in others:
            del kept[at]
    for new, old in enumerate(kept):
        if new != old:
            codes[new] = codes[old]
    return list(kept.values())


def read_like(data: Data, columns: Sequence[Column], options: ReadOptions, series: Series | None = None) -> Table:
    """New rows, read as the rows that gave `columns` were. An absent or ignored column is missing throughout.

    The lagged copies of a `series` are made from the rows, and come last.
    """
    copies = series.copies if series else {}
    columns = [column for column in columns if column.name not in copies]
    with open_table(data, options) as source:
        names = [tidy(column.name) for column in columns]
        if not source.names & {*names, *(name for column in columns for name in column.one_hot)}:
            raise MbsplitError(f"none of the columns ({quote(source.names)}) is in the model ({quote(names)})")
        interpret, given = Interpreter(source, options), source.names - set(options.ignore)
        codes = np.full((len(columns), source.rows), MISSING, np.uint8)
        numbers = {column.name: np.full(source.rows, np.nan) for column in columns if column.numeric}
        for number, (name, column) in enumerate(zip(names, columns, strict=True)):
            try:
                if name in given:
                    codes[number], values = match_column(source[name], column, interpret)
                    if values is not None:
                        numbers[column.name] = values
                elif members := given.intersection(column.one_hot):
                    flag = Column(name, ("0", "1", "false", "true"), missing_codes=column.missing_codes)
                    cells = {member: match_column(source[member], flag, interpret)[0] for member in members}
                    flags = {member: np.where(each == MISSING, each, each & 1) for member, each in cells.items()}
                    codes[number] = group_codes(column, flags, source.rows)
            except Unusable as reason:
                raise MbsplitError(f"column {name!r} does not hold the model's states ({reason})") from None
        table = Table(tuple(columns), codes, numbers=numbers)
        return with_visits_like(table, series, source, interpret) if series and copies else table
