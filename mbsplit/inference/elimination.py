"""Variable elimination, row by row, in logarithms.

What a row leaves unknown falls into small groups that share no table, and with missing cells they
differ in every row. One contraction for all rows would have to treat each column as unknown, at the
whole network's treewidth. So this kernel finds each row's own groups and sums them out.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mbsplit.model.table import MISSING
from mbsplit_learners.compiled.kernel import inlined, inner_kernel, subroutine

MAX_CELLS = 2**24
"""The most cells that the tables made for one group may hold."""
NONE = -1

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Row = NDArray[np.uint8]


class TooLargeError(Exception):
    """A row's unknowns are too entangled to sum out within MAX_CELLS."""


class FlatNetwork(NamedTuple):
    """A network in flat arrays, parents numbered before their children."""

    sizes: Ints
    family_starts: Ints
    """Variable v's family, itself included, is members[family_starts[v] : family_starts[v + 1]]."""
    members: Ints
    strides: Ints
    """For each entry of `members`, its step in the family's table."""
    mention_starts: Ints
    mentions: Ints
    """Likewise, the variables in whose families v is."""
    offsets: Ints
    """Where each table starts in `logs`."""
    logs: Floats


_COUNTS = np.dtype([(name, np.int64) for name in ("group", "factors", "axes", "cells", "scope")])
_VARIABLE = np.dtype(
    [("needed", bool), ("reached", bool), ("used", bool), ("axis", np.int64), ("stride", np.int64), ("cost", float)],
    align=True,
)
_FACTOR = np.dtype([("offset", np.int64), ("first", np.int64), ("end", np.int64), ("live", bool)], align=True)
_AXIS = np.dtype([(name, np.int64) for name in ("variable", "stride", "factor", "next")])


class Work(NamedTuple):
    """Scratch space for one thread."""

    counts: np.ndarray
    """One record: how much of `group`, `factors`, `axes`, `logs` and `scope` is in use."""
    variables: np.ndarray
    """Whether it is an ancestor of something seen, is in a group, and has had its table used; its latest axis."""
    group: Ints
    factors: np.ndarray
    """Each is a view into `logs`, along axes[first:end]."""
    axes: np.ndarray
    """Those of one variable are chained by `next`."""
    scope: Ints
    logs: Floats
    """The network's tables, then those that elimination makes."""
    places: Ints


def workspace(tables: FlatNetwork) -> Work:
    """The two large arrays take up memory only as far as they are written."""
    count = len(tables.sizes)
    logs = np.empty(len(tables.logs) + MAX_CELLS)
    logs[: len(tables.logs)] = tables.logs
    return Work(
        counts=np.zeros(1, _COUNTS),
        variables=np.zeros(count, _VARIABLE),
        group=np.zeros(count, np.int64),
        factors=np.zeros(2 * count, _FACTOR),
        axes=np.zeros(len(tables.members) + count * MAX_CELLS.bit_length(), _AXIS),
        scope=np.zeros(count, np.int64),
        logs=logs,
        places=np.empty(MAX_CELLS, np.int64),
    )


@inner_kernel
def log_probabilities(tables: FlatNetwork, work: Work, rows: Row, target: int, out: Floats) -> None:
    """Fill out[row, 0] with ln P(row) or, given a target, out[row, state] with ln P(state | the rest of the row)."""
    for r in range(len(rows)):
        row = rows[r]
        _begin_row(tables, work, row, target)
        if target != NONE:
            start = _marginal(tables, work, row, target)
            total = _log_sum(work.logs, start, tables.sizes[target])
            for state in range(tables.sizes[target]):
                out[r, state] = work.logs[start + state] - total
            continue
        total = 0.0
        for v in range(len(row)):  # Parents come first, so a table that no group has used is fully seen.
            if work.variables[v].needed and not work.variables[v].used:
                if row[v] == MISSING:
                    total += _log_sum(work.logs, _marginal(tables, work, row, v), tables.sizes[v])
                else:
                    total += work.logs[_offset(tables, row, v)]
        out[r, 0] = total


@inlined
def _begin_row(tables: FlatNetwork, work: Work, row: Row, target: int) -> None:
    """Mark the ancestors of what is seen or asked. Every other table sums to one."""
    for v in range(len(row) - 1, -1, -1):
        variable = work.variables[v]
        variable.reached = variable.used = False
        variable.needed = row[v] != MISSING or v == target
        if not variable.needed:
            for i in range(tables.mention_starts[v], tables.mention_starts[v + 1]):
                variable.needed |= work.variables[tables.mentions[i]].needed


@inlined
def _offset(tables: FlatNetwork, row: Row, v: int) -> int:
    """Where v's table starts, once the states that the row gives are fixed."""
    offset = tables.offsets[v]
    for i in range(tables.family_starts[v], tables.family_starts[v + 1]):
        if row[tables.members[i]] != MISSING:
            offset += tables.strides[i] * row[tables.members[i]]
    return offset


@subroutine
def _marginal(tables: FlatNetwork, work: Work, row: Row, kept: int) -> int:
    """Sum out the rest of `kept`'s group, cheapest first. Gives the place in `logs` of the table over `kept`."""
    _collect(tables, work, row, kept)
    group, variables = work.group, work.variables
    for i in range(1, work.counts[0].group):
        variables[group[i]].cost = _find_scope(tables, work, group[i])
    for last in range(work.counts[0].group - 1, 0, -1):
        best = last
        for i in range(1, last):
            if variables[group[i]].cost < variables[group[best]].cost:
                best = i
        v, group[best] = group[best], group[last]
        made = work.factors[_eliminate(tables, work, v)]
        for i in range(made.first, made.end):
            variables[work.axes[i].variable].cost = _find_scope(tables, work, work.axes[i].variable)
    _multiply(tables, work, kept)
    return work.counts[0].cells


@inlined
def _collect(tables: FlatNetwork, work: Work, row: Row, seed: int) -> None:
    """Gather the unknowns that tables join to `seed`, and those tables as factors."""
    counts = work.counts[0]
    counts.group = counts.factors = counts.axes = 0
    counts.cells = len(tables.logs)
    _reach(work, seed)
    done = 0
    while done < counts.group:
        v = work.group[done]
        done += 1
        for i in range(tables.mention_starts[v], tables.mention_starts[v + 1]):
            owner = tables.mentions[i]
            if work.variables[owner].needed and not work.variables[owner].used:
                work.variables[owner].used = True
                _add_factor(work, _offset(tables, row, owner))
                for j in range(tables.family_starts[owner], tables.family_starts[owner + 1]):
                    if row[tables.members[j]] == MISSING:
                        _reach(work, tables.members[j])
                        _add_axis(work, tables.members[j], tables.strides[j])


@inlined
def _reach(work: Work, v: int) -> None:
    if not work.variables[v].reached:
        work.variables[v].reached, work.variables[v].axis = True, NONE
        work.group[work.counts[0].group] = v
        work.counts[0].group += 1


@inlined
def _add_factor(work: Work, offset: int) -> None:
    counts = work.counts[0]
    factor = work.factors[counts.factors]
    factor.offset, factor.first, factor.end, factor.live = offset, counts.axes, counts.axes, True
    counts.factors += 1


@inlined
def _add_axis(work: Work, v: int, stride: int) -> None:
    """Give the latest factor an axis for v."""
    counts = work.counts[0]
    if counts.axes == len(work.axes):
        raise TooLargeError
    axis = work.axes[counts.axes]
    axis.variable, axis.stride, axis.factor, axis.next = v, stride, counts.factors - 1, work.variables[v].axis
    work.variables[v].axis = counts.axes
    counts.axes += 1
    work.factors[axis.factor].end = counts.axes


@subroutine
def _find_scope(tables: FlatNetwork, work: Work, v: int) -> float:
    """Put v in `scope`, then all that shares a live factor with it. Gives the cells of a table over them."""
    work.scope[0], width, cells = v, 1, float(tables.sizes[v])
    work.variables[v].stride = 1  # Here a stride only marks membership.
    link = work.variables[v].axis
    while link != NONE:
        factor, link = work.factors[work.axes[link].factor], work.axes[link].next
        for i in range(factor.first, factor.end if factor.live else 0):
            u = work.axes[i].variable
            if not work.variables[u].stride:
                work.variables[u].stride, work.scope[width] = 1, u
                width, cells = width + 1, cells * tables.sizes[u]
    for i in range(width):
        work.variables[work.scope[i]].stride = 0
    work.counts[0].scope = width
    return cells


@subroutine
def _multiply(tables: FlatNetwork, work: Work, v: int) -> int:
    """Use up v's factors in one table over its scope, v fastest, at the free end of `logs`. Gives its cells."""
    start, size = work.counts[0].cells, _find_scope(tables, work, v)
    if start + size > len(work.logs):
        raise TooLargeError
    for cell in range(int(size)):
        work.logs[start + cell] = 0.0
    link = work.variables[v].axis
    while link != NONE:
        factor, link = work.factors[work.axes[link].factor], work.axes[link].next
        if factor.live:
            factor.live = False
            _find_places(tables, work, factor)
            for cell in range(int(size)):
                work.logs[start + cell] += work.logs[work.places[cell]]
    return int(size)


@inlined
def _find_places(tables: FlatNetwork, work: Work, factor: np.record) -> None:
    """For each cell of a table over `scope`, the place in `logs` of the factor's matching cell."""
    for i in range(factor.first, factor.end):
        work.variables[work.axes[i].variable].stride = work.axes[i].stride
    work.places[0], cells = factor.offset, 1
    for i in range(work.counts[0].scope):
        variable, size = work.variables[work.scope[i]], tables.sizes[work.scope[i]]
        for cell in range(cells, cells * size):
            work.places[cell] = work.places[cell - cells] + variable.stride
        variable.stride, cells = 0, cells * size


@inlined
def _eliminate(tables: FlatNetwork, work: Work, v: int) -> int:
    """Replace v's factors by their product, summed over v. Gives the new factor's number."""
    counts, size = work.counts[0], tables.sizes[v]
    start, cells = counts.cells, _multiply(tables, work, v) // size
    for cell in range(cells):
        work.logs[start + cell] = _log_sum(work.logs, start + cell * size, size)
    counts.cells += cells
    _add_factor(work, start)
    stride = 1
    for i in range(1, counts.scope):
        _add_axis(work, work.scope[i], stride)
        stride *= tables.sizes[work.scope[i]]
    return counts.factors - 1


@subroutine
def _log_sum(logs: Floats, start: int, count: int) -> float:
    largest, total = -np.inf, 0.0
    for i in range(start, start + count):
        largest = max(largest, logs[i])
    if largest == -np.inf:
        return largest
    for i in range(start, start + count):
        total += np.exp(logs[i] - largest)
    return largest + np.log(total)
