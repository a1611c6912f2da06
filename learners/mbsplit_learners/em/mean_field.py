"""EM over whatever each row leaves unknown: missing cells, and groups of latents too large for `exact`.

A row's unknowns are gathered into *blocks*, small groups that share a family. q is exact within a block and
factorised between blocks. Each step updates the blocks in turn from where the last step left them, so the length
never rises.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mbsplit_learners.compiled.arrays import Codes, Flags, Floats, Ints, Words, uniform
from mbsplit_learners.compiled.kernel import inner_kernel, subroutine
from mbsplit_learners.compiled.reference import by_reference
from mbsplit_learners.data.rows import Rows, is_set
from mbsplit_learners.limits import MAX_CELLS, MISSING
from mbsplit_learners.local.soft_tables import Tables, cost_tables, make_tables, weigh_cells
from mbsplit_learners.local.table import TablePriors
from mbsplit_learners.structure.tom import NONE, Lists, listed, make_lists

MAX_BLOCK_STATES = 64
_NEGLIGIBLE = 1e-4  # nits a row
_SIZE, _COUNT, _UPDATE, _DRAW = range(4)


class _Blocks(NamedTuple):
    """One row's unknowns. A block is named after its first member."""

    block: Ints  # [variable]: its block, or NONE if it is known
    following: Ints  # [variable]: the next member of its block
    period: Ints  # [variable]: its state is (joint state // period) % arity
    states: Ints  # [block]: how many joint states
    start: Ints  # [block]: where its distribution is in q
    version: Ints  # [1]: rises whenever a row's unknowns differ from the last row's


class _Field(NamedTuple):
    rows: Rows
    latent: Flags  # [variable]
    variables: Ints  # those in the families, latents first
    families: Lists  # [family]: its variables, the child last
    holding: Lists  # [variable]: the families that hold it
    tables: Tables
    counts: Floats
    q: Floats  # every row's blocks, end to end
    blocks: _Blocks
    cells: Ints  # [2, entry]: scratch, a distribution over a table's cells; the second half is for one block
    chances: Floats  # [2, entry]
    offsets: NDArray[np.uint16]  # [place in `families`, joint state]: see `_find_offsets`
    versions: Ints  # [place in `families`]: of the blocks that its offsets are for
    option_at: Ints  # [offset]: scratch
    logs: Floats  # [joint state]: scratch
    first_marginal: Ints  # [variable]: where a latent's states start in `marginals`
    marginals: Floats  # [row, state]
    drawn: Codes  # [variable, row]
    random: Words


class Inference(NamedTuple):
    length: float
    counts: list[Floats]
    """For each family, with an axis a variable."""
    marginals: dict[int, Floats]
    """For each latent, [row, state]."""
    drawn: Codes
    """The rows' codes, with every unknown drawn from q."""


def infer(
    rows: Rows,
    priors: TablePriors,
    families: list[tuple[int, ...]],
    latents: list[int],
    counts: list[Floats],
    random: Words,
    steps: int,
    tolerance: float | None = None,
) -> Inference:
    """Run EM from `counts`, for the latents and for cells whose code is MISSING."""
    field = _make_field(rows, families, latents, random)
    field = field._replace(q=np.zeros(int(_sweep(field, _SIZE))))
    field.counts[: field.tables.starts[-1]] = np.concatenate([table.ravel() for table in counts])
    cost_tables(field.tables, priors, field.counts)
    length, tolerance = math.inf, max(_NEGLIGIBLE * rows.weights.sum(), 0.1) if tolerance is None else tolerance
    for step in range(steps):
        weigh_cells(field.tables, priors, field.counts, 0.0)
        for _ in range(1 if step else 3):
            _sweep(field, _UPDATE)
        field.counts[:] = 0
        entropy = _sweep(field, _COUNT)
        before, length = length, cost_tables(field.tables, priors, field.counts) - entropy
        if before - length < tolerance:
            break
    _sweep(field, _DRAW)
    tables = np.split(field.counts, field.tables.starts[1:])
    fitted = [table.reshape(start.shape) for table, start in zip(tables, counts, strict=False)]
    ends = field.first_marginal + rows.arities
    marginals = {each: field.marginals[:, field.first_marginal[each] : ends[each]].copy() for each in latents}
    return Inference(length, fitted, marginals, field.drawn)


def _make_field(rows: Rows, families: list[tuple[int, ...]], latents: list[int], random: Words) -> _Field:
    size, sizes = len(rows.arities), [len(family) for family in families]
    members, children = np.concatenate(families), np.array([family[-1] for family in families])
    latent = np.isin(np.arange(size), latents)
    involved = np.unique(members)
    cells = np.array([rows.arities[list(family)].prod() for family in families])
    tables = make_tables(cells, rows.first[children], rows.arities[children])
    ends = np.cumsum(rows.arities * latent)
    return _Field(
        rows,
        latent,
        involved[np.argsort(~latent[involved], kind="stable")],
        Lists(np.cumsum([0, *sizes]), members),
        make_lists(size, members, np.repeat(np.arange(len(families)), sizes)),
        tables,
        np.zeros_like(tables.log_weights),
        np.zeros(0),
        _Blocks._make(np.zeros(length, np.int64) for length in [size] * 5 + [1]),
        np.zeros((2, MAX_CELLS), np.int64),
        np.zeros((2, MAX_CELLS)),
        np.zeros((len(members), MISSING), np.uint16),
        np.zeros(len(members), np.int64),
        np.zeros(MAX_CELLS, np.int64),
        np.zeros(MISSING),
        ends - rows.arities * latent,
        np.zeros((len(rows.weights), ends[-1])),
        rows.codes.copy(),
        random,
    )


@inner_kernel
def _sweep(state: _Field, job: int) -> float:
    """Do one job for every row. _SIZE returns the size of q, and _COUNT its entropy."""
    field = by_reference(state)
    blocks, used, entropy = field.blocks, 0, 0.0
    for row in range(len(field.rows.weights)):
        start, used = used, _gather(field, row, used)
        if job == _COUNT:
            for chance in field.q[start:used]:
                entropy -= field.rows.weights[row] * chance * math.log(chance) if chance > 0 else 0.0
            _count(field, row)
        elif job != _SIZE:
            if used > start and job == _UPDATE and field.q[start] == 0:
                _spread_evenly(field)
            for block in field.variables:
                if blocks.block[block] == block and job == _UPDATE:
                    _update(field, row, block)
                elif blocks.block[block] == block:
                    _draw(field, row, block)
    return float(used) if job == _SIZE else entropy


@subroutine
def _gather(field: _Field, row: int, used: int) -> int:
    """Form a row's blocks, and place them in q from `used` on. Returns where they end."""
    blocks, same = field.blocks, row > 0
    for variable in field.variables:
        same &= _is_unknown(field, variable, row) == (blocks.block[variable] != NONE)
    if not same:
        _form_blocks(field, row)
    for block in field.variables:
        if blocks.block[block] == block:
            blocks.start[block] = used
            used += blocks.states[block]
    return used


@subroutine
def _is_unknown(field: _Field, variable: int, row: int) -> bool:
    return bool(field.latent[variable] or field.rows.codes[variable, row] == MISSING)


@subroutine
def _form_blocks(field: _Field, row: int) -> None:
    blocks = field.blocks
    blocks.version[0] += 1
    for variable in field.variables:
        unknown = _is_unknown(field, variable, row)
        blocks.block[variable], blocks.following[variable] = variable if unknown else NONE, NONE
        blocks.period[variable], blocks.states[variable] = 1, field.rows.arities[variable]
    for variable in field.variables:
        if blocks.block[variable] != NONE:
            for family in listed(field.holding, variable):
                for other in listed(field.families, family):
                    _join(blocks, blocks.block[variable], blocks.block[other])


@subroutine
def _join(blocks: _Blocks, kept: int, gone: int) -> None:
    if gone != NONE and gone != kept and blocks.states[kept] * blocks.states[gone] <= MAX_BLOCK_STATES:
        member = last = gone
        while member != NONE:
            blocks.block[member], blocks.period[member] = kept, blocks.period[member] * blocks.states[kept]
            last, member = member, blocks.following[member]
        blocks.following[last], blocks.following[kept] = blocks.following[kept], gone
        blocks.states[kept] *= blocks.states[gone]


@subroutine
def _spread_evenly(field: _Field) -> None:
    blocks = field.blocks
    for block in field.variables:
        if blocks.block[block] == block:
            for state in range(blocks.states[block]):
                field.q[blocks.start[block] + state] = 1 / blocks.states[block]


@subroutine
def _update(field: _Field, row: int, block: int) -> None:
    """ln q(block) = Σ over its families of the log weight expected under the other blocks, plus a constant."""
    blocks, logs = field.blocks, field.logs[: field.blocks.states[block]]
    for state in range(len(logs)):
        logs[state] = 0.0
    member, log_weights = block, field.tables.log_weights
    while member != NONE:
        for family in listed(field.holding, member):
            if _first_of(field, family, block) == member:
                entries = _spread(field, row, family, block)
                offsets = field.offsets[_find_offsets(field, family, block)]
                for entry in range(entries):
                    cell, chance = field.cells[0, entry], field.chances[0, entry]
                    for state in range(len(logs)):
                        logs[state] += chance * log_weights[np.uint64(cell + offsets[state])]
        member = blocks.following[member]
    highest, summed = -math.inf, 0.0
    for value in logs:
        highest = max(highest, value)
    for state in range(len(logs)):
        logs[state] = math.exp(max(logs[state] - highest, -600.0))
        summed += logs[state]
    for state in range(len(logs)):
        field.q[blocks.start[block] + state] = logs[state] / summed


@subroutine
def _count(field: _Field, row: int) -> None:
    for family in range(len(field.tables.lines)):
        for entry in range(_spread(field, row, family, NONE)):
            field.counts[field.cells[0, entry]] += field.rows.weights[row] * field.chances[0, entry]


@subroutine
def _draw(field: _Field, row: int, block: int) -> None:
    """Draw a block's members, and note the marginals of its latents."""
    blocks, level = field.blocks, uniform(field.random)
    for state in range(blocks.states[block]):
        chance, member = field.q[blocks.start[block] + state], block
        while member != NONE:
            value = state // blocks.period[member] % field.rows.arities[member]
            if level >= 0:
                field.drawn[member, row] = value
            if field.latent[member]:
                field.marginals[row, field.first_marginal[member] + value] += chance
            member = blocks.following[member]
        level -= chance


@subroutine
def _spread(field: _Field, row: int, family: int, skipped: int) -> int:
    """List the cells of a family that a row may be in, with one block's members left at state 0."""
    rows, blocks, cells, chances = field.rows, field.blocks, field.cells, field.chances
    if not is_set(rows.bits, field.tables.lines[family] + field.tables.arities[family], row):
        return 0
    base = 0
    for variable in listed(field.families, family):
        base = base * rows.arities[variable] + (rows.codes[variable, row] if blocks.block[variable] == NONE else 0)
    cells[0, 0], chances[0, 0], entries = field.tables.starts[family] + base, 1.0, 1
    for variable in listed(field.families, family):
        block = blocks.block[variable]
        if block != NONE and block != skipped and _first_of(field, family, block) == variable:
            options = _marginalise(field, family, block)
            for option in range(options - 1, -1, -1):
                for entry in range(entries):
                    cells[0, option * entries + entry] = cells[0, entry] + cells[1, option]
                    chances[0, option * entries + entry] = chances[0, entry] * chances[1, option]
            entries *= options
    return entries


@subroutine
def _marginalise(field: _Field, family: int, block: int) -> int:
    """A block's distribution over the offsets that it gives in a family, into the second half of the scratch."""
    offsets, q = field.offsets[_find_offsets(field, family, block)], field.q[field.blocks.start[block] :]
    options, option_at, cells, chances = 0, field.option_at, field.cells[1], field.chances[1]
    for state in range(field.blocks.states[block]):
        if q[state] > 1e-14:
            option = np.uint64(option_at[offsets[state]])
            if option >= options or cells[option] != offsets[state]:
                option = option_at[offsets[state]] = np.uint64(options)
                cells[option], chances[option] = offsets[state], 0.0
                options += 1
            chances[option] += q[state]
    return options


@subroutine
def _find_offsets(field: _Field, family: int, block: int) -> int:
    """The row of `field.offsets` that says what each joint state of a block adds to the number of a family's cell."""
    blocks, place = field.blocks, field.families.starts[family]
    while blocks.block[field.families.items[place]] != block:
        place += 1
    if field.versions[place] != blocks.version[0]:
        field.versions[place] = blocks.version[0]
        for state in range(blocks.states[block]):
            offset = 0
            for variable in listed(field.families, family):
                arity, inside = field.rows.arities[variable], blocks.block[variable] == block
                offset = offset * arity + (state // blocks.period[variable] % arity if inside else 0)
            field.offsets[place, state] = offset
    return int(place)


@subroutine
def _first_of(field: _Field, family: int, block: int) -> int:
    for variable in listed(field.families, family):
        if field.blocks.block[variable] == block:
            return int(variable)
    return NONE
