"""Repeated measures and time series: each row's subject and step, and the lagged copies of what varies."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mbsplit.errors import MbsplitError
from mbsplit.model.series import Series, split_step
from mbsplit.model.table import MISSING, Column, Table, Visits
from mbsplit.reading.cells import Unusable
from mbsplit.reading.limits import MAX_CELLS, MAX_COLUMNS
from mbsplit.reading.matching import match_column
from mbsplit.reading.options import ReadOptions
from mbsplit.reading.sources import Columns
from mbsplit.reading.states import encode_column
from mbsplit.reading.subjects import Ints, find_subject, find_time, one_for_each, subjects_of
from mbsplit.reading.values import Interpreter

_LONGEST_GAP = 1000
"""In steps. Any longer gap is as good as this one, since no lag reaches across it."""


def with_visits(table: Table, source: Columns, interpret: Interpreter, options: ReadOptions) -> Table:
    """The table as it is if its rows are independent cases, and otherwise with its visits."""
    is_tally = table.weights is not None and not options.sampling_weights and (table.weights % 1 == 0).all()
    subject = options.subject or ("" if is_tally else find_subject(table, source, interpret, options))
    if not subject and not options.time and not options.lags:
        return table
    subjects = _subjects(source, interpret, subject)
    if subject:
        table = _without_labels(table, subject, subjects)
    time = options.time or (find_time(table, subjects) if subject else "")
    times, clock = None, Column(time, ())
    if time:
        table, times, clock = _with_clock(table, time, source, interpret, options)
    lags = int(bool(time)) if options.lags is None else options.lags
    if times is None:
        times = _in_file_order(subjects) if lags else _in_no_order(table, subjects)
    step = _usual_gap(subjects, times)
    table, constant = _with_constants_filled(table, subjects, time)
    varying = tuple(column.name for column in table.columns if column.name not in {time, *constant})
    sizes = np.bincount(subjects)
    if sizes.max() < 2:
        raise MbsplitError(f"no two rows have the same {subject!r}, so there are no repeats: leave out --subject")
    history = round(float((sizes * (sizes - 1) / 2).sum() / len(subjects)))
    words = () if clock.numeric else clock.states
    series = Series(subject, time, words, step, lags, varying, constant, history, clock.unit, clock.date_order)
    visits = Visits(series, subjects, _steps(subjects, times, series))
    _check_copies(table, series)
    if not (visits.earlier_rows() >= 0).all(0).any():
        raise MbsplitError(f"no row has visits at each of the {lags} steps before it: give a smaller --lags")
    return replace(table, visits=visits)


def with_visits_like(table: Table, series: Series, source: Columns, interpret: Interpreter) -> Table:
    """New rows, with the lagged copies that a model of `series` has. Without a subject column they are one series."""
    if series.subject not in source.names:
        series = replace(series, subject="")
    subjects = _subjects(source, interpret, series.subject)
    if series.time not in source.names:
        times, series = _in_file_order(subjects), replace(series, step=1.0)
    elif series.time_states:
        clock = Column(series.time, series.time_states)
        codes = match_column(source[series.time], clock, interpret)[0]
        times = np.where(codes == MISSING, np.nan, codes)
    else:
        clock = Column(series.time, ("",), (), numeric=True, unit=series.time_unit, date_order=series.date_order)
        times = np.asarray(match_column(source[series.time], clock, interpret)[1])
    return with_copies(replace(table, visits=Visits(series, subjects, _steps(subjects, times, series))))


def _subjects(source: Columns, interpret: Interpreter, name: str) -> Ints:
    if not name:
        return np.zeros(source.rows, np.int64)
    try:
        subjects = subjects_of(source[name], interpret)
    except Unusable as reason:
        raise MbsplitError(f"column {name!r} cannot mark subjects ({reason})") from None
    if subjects.min() < 0:
        raise MbsplitError(f"data row {subjects.argmin() + 1} has no subject in column {name!r}")
    return subjects


def _without(table: Table, reasons: dict[str, str]) -> Table:
    kept = [place for place, column in enumerate(table.columns) if column.name not in reasons]
    return replace(
        table,
        columns=tuple(table.columns[place] for place in kept),
        codes=table.codes[kept],
        interventions=None if table.interventions is None else table.interventions[kept],
        numbers={name: values for name, values in table.numbers.items() if name not in reasons},
        set_aside=table.set_aside | reasons,
    )


def _without_labels(table: Table, subject: str, subjects: Ints) -> Table:
    """Without the subject's column, or any other whose words only name the subjects again."""
    count = subjects.max() + 1
    reasons = {subject: f"it marks {count:,} subjects"}
    for column in table.columns:
        one_each = not column.ordered and len(column.states) == count and column.name != subject
        if one_each and one_for_each(table.values(column.name), subjects) is not None:
            reasons[column.name] = f"another name for {subject}"
    return _without(table, reasons)


def _with_clock(
    table: Table, name: str, source: Columns, interpret: Interpreter, options: ReadOptions
) -> tuple[Table, NDArray[np.float64], Column]:
    """The table with its time as a number, so that a trend can be learned; each row's time; and how it was read."""
    try:
        as_read = encode_column(source[name], interpret, None, replace(options, time=None)).column
    except Unusable:
        as_read = None
    table = _without(table, {name: "it orders the visits"})
    if as_read and as_read.ordered and not as_read.cuts and not as_read.unit and interpret(source[name]).strays():
        codes = match_column(source[name], as_read, interpret)[0]
        return table, np.where(codes == MISSING, np.nan, codes), as_read
    try:
        column, codes, times = encode_column(source[name], interpret, None, ReadOptions(numeric=(name,)))
    except Unusable as reason:
        raise MbsplitError(f"column {name!r} cannot give the time ({reason})") from None
    except MbsplitError as error:
        raise MbsplitError(
            f"column {name!r} must hold numbers or dates to give the time, or else have its order given by --order"
        ) from error
    assert times is not None
    if name in options.ignore:
        return table, times, column
    set_aside = {other: why for other, why in table.set_aside.items() if other != name}
    return _with_columns(replace(table, set_aside=set_aside), [column], codes[None], {name: times}), times, column


def _with_columns(
    table: Table, columns: list[Column], codes: NDArray[np.uint8], numbers: dict[str, NDArray[np.float64]]
) -> Table:
    forced = table.interventions
    return replace(
        table,
        columns=(*table.columns, *columns),
        codes=np.concatenate([table.codes, codes]),
        numbers=table.numbers | numbers,
        interventions=None if forced is None else np.concatenate([forced, np.zeros(codes.shape, np.bool_)]),
    )


def _in_file_order(subjects: Ints) -> NDArray[np.float64]:
    return np.argsort(np.argsort(subjects, kind="stable")).astype(np.float64)


def _in_no_order(table: Table, subjects: Ints) -> NDArray[np.float64]:
    """Times that shuffle each subject's rows, in a way that the order of the file's rows and columns cannot change."""
    by_content = np.lexsort([*(table.values(name) for name in sorted(c.name for c in table.columns)), subjects])
    shuffled = by_content[np.lexsort([np.random.default_rng(0).random(len(subjects)), subjects[by_content]])]
    return np.argsort(shuffled).astype(np.float64)


def _usual_gap(subjects: Ints, times: NDArray[np.float64]) -> float:
    order = np.lexsort([times, subjects])
    gaps = np.diff(times[order])[np.diff(subjects[order]) == 0]
    return float(np.quantile(gaps[gaps > 0], 0.5, method="lower")) if (gaps > 0).any() else 1.0


def _steps(subjects: Ints, times: NDArray[np.float64], series: Series) -> Ints:
    """[row]: as `Table.steps`. Each gap between visits is rounded to whole steps, and is at least one."""
    if not np.isfinite(times).all():
        raise MbsplitError(f"data row {np.isfinite(times).argmin() + 1} has no time in column {series.time!r}")
    order = np.lexsort([times, subjects])
    gaps, same = np.diff(times[order]), np.diff(subjects[order]) == 0
    if len(ties := np.flatnonzero(same & (gaps == 0))):
        first, second = sorted(order[ties[0] : ties[0] + 2] + 1)
        whose = f" and the same {series.subject!r}" if series.subject else ": if they are two subjects', give --subject"
        raise MbsplitError(f"data rows {first} and {second} have the same {series.time!r}{whose}")
    strides = np.where(same, np.clip(np.floor(gaps / series.step + 0.5), 1, _LONGEST_GAP), _LONGEST_GAP)
    steps = np.zeros(len(order), np.int64)
    steps[order[1:]] = strides.astype(np.int64).cumsum()
    return steps


def _with_constants_filled(table: Table, subjects: Ints, time: str) -> tuple[Table, tuple[str, ...]]:
    """The columns that never change within a subject, and the table with each subject's value in all its rows."""
    columns, codes, numbers, constant = list(table.columns), table.codes.copy(), dict(table.numbers), []
    for place, column in enumerate(table.columns):
        known = codes[place] != MISSING
        if column.name == time or one_for_each(table.values(column.name), subjects) is None:
            continue
        constant.append(column.name)
        holder = np.zeros(subjects.max() + 1, np.int64)
        holder[subjects] = np.arange(len(subjects))
        holder[subjects[known]] = np.flatnonzero(known)
        codes[place] = codes[place, holder[subjects]]
        if column.numeric:
            numbers[column.name] = numbers[column.name][holder[subjects]]
        columns[place] = replace(column, missing=int(np.count_nonzero(codes[place] == MISSING)))
    return replace(table, columns=tuple(columns), codes=codes, numbers=numbers), tuple(constant)


def _check_copies(table: Table, series: Series) -> None:
    width, rows = len(table.columns) + series.lags * len(series.varying), table.codes.shape[1]
    if width < 2 or not (series.varying or series.constant):
        raise MbsplitError(f"learning needs two usable columns, and the table has {len(table.columns)}")
    if width > MAX_COLUMNS or width * rows > MAX_CELLS:
        raise MbsplitError(
            f"with --lags {series.lags} the table would have {width:,} columns and {width * rows:,} cells, "
            f"and the limits are {MAX_COLUMNS:,} and {MAX_CELLS:,}"
        )
    for column in table.columns if series.lags else ():
        if split_step(column.name)[0] != column.name:
            raise MbsplitError(
                f"column {column.name!r} is named as a lagged copy is: rename it, or pass it to --ignore"
            )


def with_copies(table: Table) -> Table:
    """With the lagged copies of its visits, if it has any, as its last columns."""
    if table.visits is None:
        return table
    places = {column.name: place for place, column in enumerate(table.columns)}
    copies, earlier = table.visits.series.copies, table.visits.earlier_rows()
    columns, codes, numbers = [], np.empty((len(copies), table.codes.shape[1]), np.uint8), {}
    for out, (copy, (name, lag)) in zip(codes, copies.items(), strict=True):
        before = earlier[lag - 1]
        out[:] = np.where(before < 0, MISSING, table.codes[places[name], before])
        if name in table.numbers:
            numbers[copy] = np.where(before < 0, np.nan, table.numbers[name][before])
        missing = int(np.count_nonzero(out == MISSING))
        columns.append(replace(table.columns[places[name]], name=copy, note="", missing=missing, one_hot=()))
    return _with_columns(table, columns, codes, numbers)
