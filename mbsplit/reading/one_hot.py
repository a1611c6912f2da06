"""Variables that come as a column of 0 and 1 for each state, as `pandas.get_dummies` writes them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, repeat, takewhile

import numpy as np
from numpy.typing import NDArray

from mbsplit.errors import MbsplitError
from mbsplit.model.table import MISSING, Column
from mbsplit.reading.labels import natural_order
from mbsplit.reading.limits import MAX_STATES
from mbsplit.reading.text import quote

Flags = Mapping[str, NDArray[np.uint8]]
"""By a column's name, its cells: 0, 1 or MISSING."""

_SEPARATORS = "_.=: -[/"
_FEWEST_CASES = 10
_EXPECTED_CLASHES = 8
"""Columns exclude each other if they are never 1 together, though chance would have so many rows in which they are."""


def is_flag(column: Column) -> bool:
    """Whether a column's states are 0 and 1, or false and true."""
    return tuple(map(str.lower, column.states)) in (("0", "1"), ("false", "true"))


def find_groups(flags: Flags, weights: NDArray[np.float64] | None, taken: Collection[str]) -> Iterator[Column]:
    """The variables that some of these columns are between them. None gets a name that is `taken`."""
    left, names = dict(flags), set(taken)
    # Whole groups come first, since a part of one also looks like a group that lacks a state.
    for members, complete in chain(
        zip(_by_prefix(flags), repeat(True)), zip(_by_cells(left), repeat(True)), zip(_by_prefix(flags), repeat(False))
    ):
        if not (1 < len(members) < MAX_STATES and all(name in left for name in members)):
            continue
        if _is_complete([left[name] for name in members], weights) is complete:
            column = _variable(members, complete, names)
            names.add(column.name)
            for name in members:
                del left[name]
            yield column


def group_codes(column: Column, flags: Flags, rows: int) -> NDArray[np.uint8]:
    """[row]: the state whose column is 1. A column that is absent from `flags` is missing throughout."""
    codes, all_zero = np.full(rows, MISSING, np.uint8), np.ones(rows, np.bool_)
    for state, name in enumerate(column.one_hot):
        if name:
            cells = flags.get(name, np.full(rows, MISSING, np.uint8))
            if len(clashes := np.flatnonzero((cells == 1) & (codes != MISSING))):
                both = quote([column.one_hot[codes[clashes[0]]], name])
                raise MbsplitError(f"data row {clashes[0] + 1} has 1 in both {both}, which are states of one variable")
            codes[cells == 1] = state
            all_zero &= cells == 0
    if "" in column.one_hot:
        codes[all_zero] = column.one_hot.index("")
    return codes


def _by_prefix(flags: Flags) -> list[list[str]]:
    """The sets of columns whose names start alike up to a separator, the shortest start first."""
    named = defaultdict(list)
    for name in sorted(flags):
        for separator in re.finditer(f"(?<=.)[{re.escape(_SEPARATORS)}](?=.)", name):
            named[name[: separator.end()]].append(name)
    return [named[prefix] for prefix in sorted(named, key=lambda prefix: (len(prefix), prefix))]


def _by_cells(flags: Flags) -> Iterator[list[str]]:
    """Each column with the others that are never 1 when it is, for names such as R's "soilclay" or a bare "clay"."""
    names = sorted(name for name in flags if not re.fullmatch(r"[A-Za-z]?\d+", name))
    if len(names) > MAX_STATES:
        return
    ones = {name: np.packbits(flags[name] == 1) for name in names}
    for name in names:
        if len(apart := [other for other in names if not (ones[name] & ones[other]).any()]) > 1:
            yield sorted([name, *apart])


def _is_complete(members: Sequence[NDArray[np.uint8]], weights: NDArray[np.float64] | None) -> bool | None:
    """True if each row has one 1, False if some have none, and None if the columns need not exclude each other."""
    ones, known = np.zeros(len(members[0]), np.uint8), np.ones(len(members[0]), np.bool_)
    for cells in members:
        ones += cells == 1
        known &= cells != MISSING
        if ones.max() > 1:
            return None
    mass = known * (1.0 if weights is None else weights)
    if mass.sum() < _FEWEST_CASES:
        return None
    if not mass[ones == 0].any():
        return True
    cases = np.array([mass[cells == 1].sum() for cells in members])
    return False if (cases.sum() ** 2 - cases @ cases) / 2 / mass.sum() >= _EXPECTED_CLASHES else None


def _variable(members: list[str], complete: bool, taken: Collection[str]) -> Column:
    prefix = "".join(same[0] for same in takewhile(lambda letters: len(set(letters)) == 1, zip(*members, strict=False)))
    if (end := max(map(prefix.rfind, _SEPARATORS))) > 0:
        prefix = prefix[: end + 1]
    if len(prefix) < 2 or prefix in members:
        prefix = ""
    name = prefix.rstrip(_SEPARATORS) or "/".join(members)
    while name in taken:
        name += "_"
    source = {member.removeprefix(prefix): member for member in members}
    states, ordered = natural_order(frozenset(source)) or (tuple(source), False)
    if all(map(str.isdecimal, states)):
        states = tuple(sorted(states, key=int))
    if not complete:  # The state that was dropped, as regressions need, has no column to name it.
        rest = next(word for word in ("other", "(other)", "/".join(members) + " all 0") if word not in source)
        states, ordered = (*states, rest), False
    one_hot = tuple(source.get(state, "") for state in states)
    return Column(name, states, note=f"one variable from {quote(members)}", ordered=ordered, one_hot=one_hot)
