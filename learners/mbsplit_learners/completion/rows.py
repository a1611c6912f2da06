"""Each row's probability, with draws and marginals of whatever it leaves unknown."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mbsplit_learners.compiled.arrays import Flags, Floats, scramble, summed_by, uniform
from mbsplit_learners.compiled.kernel import inner_kernel, subroutine
from mbsplit_learners.compiled.reference import by_reference
from mbsplit_learners.completion.factors import add_effect, chance, place, position_at, sum_unknown_parents
from mbsplit_learners.completion.lattice import add_marginals, draw_backwards, forward
from mbsplit_learners.completion.nodes import FARTHEST, check_positions
from mbsplit_learners.completion.nodes import Node as Node
from mbsplit_learners.completion.packing import NONE, pack
from mbsplit_learners.completion.planning import plan
from mbsplit_learners.completion.state import BARREN, KNOWN, NEEDED, SET, Work, workspace
from mbsplit_learners.completion.sweeps import sweep
from mbsplit_learners.stopping import check_stop

Positions = NDArray[np.float32]

MAX_EDGES = 2**24
"""The beam is narrowed until one row's lattice has room in this many edges."""
_SWEEPS = 2
_EFFORT_BETWEEN_CHECKS = 1_000_000


class Completion(NamedTuple):
    log_probabilities: Floats
    """[row], of its sent cells: −inf if they cannot happen. Where it is not exact, the log of an unbiased estimate."""
    draws: Positions
    """[draw, variable, row]. In a row that cannot happen, each unknown is drawn given its parents alone."""
    marginals: dict[int, Floats]
    """[row, state or bin] for each variable asked for: NaN in a row that cannot happen."""
    exact: bool
    """Whether the probabilities and marginals of all rows were summed, with nothing sampled."""
    points: dict[int, tuple[Floats, Floats]]
    """For each number asked for, [row, point] positions and their weights, which stand for its posterior."""


class _Rows(NamedTuple):
    positions: Positions
    sent: Flags
    """Empty if all cells are."""
    log_probabilities: Floats
    draws: Positions
    marginals: Floats


def complete_rows(
    nodes: Sequence[Node],
    positions: Positions,
    sent: Flags | None,
    seed: int,
    beam: int = 64,
    draws: int = 1,
    marginals: Sequence[int] = (),
    by_content: bool = False,
) -> Completion:
    """`positions` is [variable, row], with NaN for what is unknown. A known cell that is not `sent` has no factor.

    The answer is exact if no unknown number bears on it, and the unknowns in play at any one time have at most `beam`
    joint states. A row's random numbers follow from the seed and its place, or `by_content` its cells.
    A ValueError says that the arguments do not fit together.
    """
    model, positions = pack(nodes), np.ascontiguousarray(positions.clip(-FARTHEST, FARTHEST), np.float32)
    check_positions(nodes, positions)
    if sent is not None and sent.shape != positions.shape:
        raise ValueError("`sent` must have the shape of the positions")
    if beam < 1 or draws < 0 or not all(0 <= variable < len(nodes) for variable in marginals):
        raise ValueError("the beam, the number of draws or a variable asked for is out of range")
    count, ever_unknown = positions.shape[1], np.isnan(positions).any(1)
    edges_a_particle = int(np.where(model.variables["knots"] == NONE, model.variables["states"], 2)[ever_unknown].sum())
    beam = max(min(beam, MAX_EDGES // max(edges_a_particle, len(nodes), 1)), 1)
    work = workspace(model, beam, (beam + 1) * edges_a_particle)
    asked = sorted(set(marginals))
    starts = np.cumsum([0, *(nodes[each].states if nodes[each].scale is None else 4 * beam for each in asked)])
    work.cells["marginal"], work.cells["role"] = NONE, NONE
    work.cells["marginal"][asked] = starts[:-1]
    rows = _Rows(
        positions,
        np.ones((0, 0), np.bool_) if sent is None else np.array(sent, np.bool_, order="C"),
        np.zeros(count),
        np.repeat(positions[None], draws, 0),
        np.zeros((count, starts[-1])),
    )
    done, exact, key = 0, True, np.random.SeedSequence(seed).generate_state(1, np.uint64)[0]
    while done < count:
        check_stop()
        done, all_exact = _complete(work, rows, done, key, bool(by_content))
        exact &= all_exact
    found, points = {}, {}
    for variable, block in zip(asked, np.split(rows.marginals, starts[1:-1], 1), strict=False):
        if (scale := nodes[variable].scale) is not None:
            points[variable] = at, weights = block[:, ::2], block[:, 1::2]
            cells = np.searchsorted(scale.cuts.astype(np.float32), at) + nodes[variable].states * np.c_[:count]
            block = summed_by(cells.ravel(), weights.ravel(), count * nodes[variable].states)
        found[variable] = block.reshape(count, nodes[variable].states)
        found[variable][np.isinf(rows.log_probabilities)] = np.nan
    return Completion(rows.log_probabilities, rows.draws, found, exact, points)


@inner_kernel
def _complete(whole_work: Work, rows: _Rows, first: int, key: np.uint64, by_content: bool) -> tuple[int, bool]:
    """Do rows from `first` for a fraction of a second. Returns the next row, and whether these were exact."""
    work, row, effort, steps, exact = by_reference(whole_work), first, 0, NONE, True
    while row < len(rows.log_probabilities) and effort < _EFFORT_BETWEEN_CHECKS:
        work.random[0] = scramble(key + np.uint64(0 if by_content else row))
        for variable in range(len(work.cells) if by_content else 0):
            position = rows.positions[variable, row]
            work.random[0] = scramble(
                work.random[0] + np.uint64(1 if math.isnan(position) else int(position * 2.0**30))
            )
        if _assign_roles(work, rows.positions, rows.sent, row) or steps == NONE:
            steps = plan(work)
        known = _take_in_known(work, rows.positions, row, rows.marginals[row])
        unknown, summed = forward(work, steps)
        possible = known + unknown > -math.inf
        rows.log_probabilities[row], exact = known + unknown if possible else -math.inf, exact and summed
        if possible and rows.marginals.shape[1]:
            add_marginals(work, steps, rows.marginals[row])
        for draw in range(len(rows.draws)):
            _draw(work, steps, possible, summed)
            for variable in range(len(work.cells)):
                if work.cells[variable].role >= NEEDED:
                    rows.draws[draw, variable, row] = work.cells[variable].position
        effort += (1 + len(rows.draws)) * (len(work.cells) + len(work.model.links) + 4 * work.edge_starts[steps])
        row += 1
    return row, exact


@subroutine
def _assign_roles(work: Work, positions: Positions, sent: Flags, row: int) -> bool:
    """Whether they differ from the last row's, whose plan otherwise serves again."""
    changed = False
    for variable in range(len(work.cells)):
        cell = work.cells[variable]
        if math.isnan(positions[variable, row]):
            role = max(cell.role, NEEDED)
        else:
            role = (
                SET if work.model.variables[variable].kind == NONE or (len(sent) and not sent[variable, row]) else KNOWN
            )
        changed, cell.role = changed or role != cell.role, role
    return changed


@subroutine
def _take_in_known(work: Work, positions: Positions, row: int, marginals: Floats) -> float:
    """Sum the known parents' effects. Returns the log probability of all that mentions no unknown."""
    model, total, product = work.model, 0.0, 1.0
    for variable in model.order:
        own, cell = model.variables[variable], work.cells[variable]
        if cell.role < NEEDED:
            constant = place(work, variable, float(positions[variable, row]))
            if cell.marginal != NONE and own.knots == NONE:
                marginals[cell.marginal + cell.state] = 1.0
            elif cell.marginal != NONE:
                marginals[cell.marginal], marginals[cell.marginal + 1] = cell.position, 1.0
            if cell.role == SET:
                continue
            total += constant
        for output in range(own.outputs):
            work.drive[output] = model.values[own.intercepts + output]
        for link in range(own.first_link, own.end_link):
            if work.cells[model.links[link].parent].role < NEEDED:
                add_effect(work, link, work.cells[model.links[link].parent].position)
        for output in range(own.outputs):
            work.known_sums[own.sums + output] = work.drive[output]
        if cell.role == KNOWN and cell.unknowns == 0:
            share, log = chance(work, variable, cell.state)
            total += log
            if not product * share > 1e-200:
                total, product, share = total + math.log(product) + math.log(share), 1.0, 1.0
            product *= share
    return total + math.log(product)


@subroutine
def _draw(work: Work, steps: int, possible: bool, exact: bool) -> None:
    if possible:
        draw_backwards(work, steps)
        if not exact:
            sweep(work, steps, _SWEEPS)
    for variable in work.model.order:
        if work.cells[variable].role >= (BARREN if possible else NEEDED):
            sum_unknown_parents(work, variable, NONE, variable)
            work.cells[variable].position = position_at(work, variable, uniform(work.random))
