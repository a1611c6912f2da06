"""Simulated annealing over graphs of arcs, bidirected edges and factors.

A DAG imitates a hidden cause with extra arcs, so no single edit leads to the better graph. A move here is
three: give an edge's ends the same parents and spouses, so that turning it loses nothing; turn it; and drop
every edge nearby that no longer pays. Where the first and last do nothing, it walks the equivalence class.
"""

from typing import NamedTuple

import numpy as np

from mbsplit_learners.ancestral.ancestry import has_order
from mbsplit_learners.ancestral.marks import ARROW, NONE, TAIL, edits
from mbsplit_learners.ancestral.ricf import (
    Fit,
    keep,
    rouse_children,
    set_cause,
    set_edge,
    set_loading,
    settle,
    strain,
    undo,
)
from mbsplit_learners.ancestral.score import TIE, Flags, Floats, Integers
from mbsplit_learners.ancestral.watch import Watch
from mbsplit_learners.compiled.kernel import inlined, inner_kernel, kernel

# The cost is −2 ln(posterior), so this temperature wanders about as far as the posterior does.
_HOTTEST = 2.0
# A move that is kept is fitted only so far. Later steps go on with the rest.
ROUGHLY = 0.05
# A move gets this many rounds of steps, and is given up only if it lags by more than this many prices of an edge.
_ROUNDS, _SLACK = 6, 2
# A first guess at a loading that is too small to mislead.
_FAINT = 1e-3
_LEAVE, _JOIN, _BE_CHILD, _BE_CAUSE = -1, -2, -3, -4
"""Moves of a variable and a factor, as (variable, factor, kind, kind). The last two cut its edges to the children."""


class Scope(NamedTuple):
    """Where a search may move."""

    focus: Flags
    """A move concerns a pair of free variables with one of these among them."""
    before: Flags
    """[a, b]: whether a must come before b, whatever the edges."""


def anneal(fit: Fit, scope: Scope, sweeps: int, random: np.random.Generator, watch: Watch) -> tuple[Fit, float]:
    """The best graph met while cooling, and the change in cost. The fit that was given is used up."""
    best, least, change, memory = fit.copy(), 0.0, 0.0, new_memory(fit)
    for temperature in np.linspace(_HOTTEST, -_HOTTEST / 8, sweeps).clip(min=0):
        if watch.stopped():
            break
        change += sweep(fit, scope, memory, temperature, random)
        if change < least - TIE:
            best, least = fit.copy(), change
    return best, least


def new_memory(fit: Fit) -> Floats:
    """[variable, variable or factor, kind of move]: what the move would cost. −∞ if that is not known."""
    return np.full((len(fit.marks), len(fit.marks) + len(fit.stale), 4), -np.inf)


def sweep(fit: Fit, scope: Scope, memory: Floats, temperature: float, random: np.random.Generator) -> float:
    """Try each move once, and return the change in cost."""
    pairs = _pairs_to_try(fit, scope.focus, random)
    moves = random.permutation(np.vstack([edits(pairs), _factor_moves(fit, pairs, scope.focus)]))
    return _try_each(fit, scope.before, memory, moves, TIE + temperature * random.exponential(size=len(moves)))


def _pairs_to_try(fit: Fit, focus: Flags, random: np.random.Generator) -> Integers:
    """Every edge, and for each variable in focus two more pairs.

    One is from those that the graph fits worst. The other shares a factor, which may be imitating an arc between them.
    """
    within = np.triu((focus[:, None] | focus) & fit.free[:, None] & fit.free, 1)
    absent = within & (fit.marks == NONE)
    worst = np.argsort(-strain(fit)[absent].round(2), kind="stable")[: focus.sum()]
    children = (fit.loadings != 0).astype(np.float32)
    siblings = random.permutation(np.argwhere(absent & (children @ children.T > 0)))[: focus.sum()]
    return np.vstack([np.argwhere(within & (fit.marks != NONE)), np.argwhere(absent)[worst], siblings])


def led_from(fit: Fit, focus: Flags) -> Flags:
    """[factor]: whether its strongest child is in focus. So a factor is the business of one region."""
    return fit.loadings.any(axis=0) & focus[np.abs(fit.loadings).argmax(axis=0)]


def _factor_moves(fit: Fit, pairs: Integers, focus: Flags) -> Integers:
    """The moves of each factor's children and causes, and of the variables that are paired with its children."""
    children, causes = fit.loadings != 0, fit.causes != 0
    near = np.zeros_like(children)
    np.logical_or.at(near, pairs.ravel(), children[pairs[:, ::-1].ravel()])
    concerned = (focus[:, None] | led_from(fit, focus)) & fit.free[:, None] & children[fit.free].any(axis=0)
    near, related = near & concerned, (children | causes) & concerned
    kinds = {
        _LEAVE: related,
        _JOIN: near & ~children & ~causes,
        _BE_CHILD: (near | related) & ~children,
        _BE_CAUSE: (near | related) & ~causes,
    }
    return np.vstack([np.insert(np.argwhere(chosen), [2, 2], kind, axis=1) for kind, chosen in kinds.items()])


@kernel
def _try_each(fit: Fit, before: Flags, memory: Floats, moves: Integers, allowances: Floats) -> float:
    """Keep each move that is lawful, and raises the cost by less than its allowance.

    A move that was too dear is not worked out again until the edges at one of its ends change.
    """
    total = 0.0
    for move in range(len(moves)):
        a, b, at_a, at_b = moves[move]
        place = (a, len(before) + b, -1 - at_a) if at_a < 0 else (a, b, at_a - (at_b == TAIL))
        if memory[place] >= allowances[move]:
            continue
        if at_a < 0:
            change = _move_relative(fit, a, b, at_a, allowances[move])
        elif (at_a == TAIL and before[b, a]) or (at_b == TAIL and before[a, b]):
            continue
        elif fit.marks[b, a] != at_a or fit.marks[a, b] != at_b:
            change = _move_edge(fit, a, b, at_a, at_b, allowances[move])
        else:
            continue
        if change < allowances[move] and _any_changed(fit) and _is_lawful(fit, before):
            _forget_changed(fit, memory)
            total += change + keep(fit, ROUGHLY)
        else:
            memory[place] = change if change >= allowances[move] else np.inf
            undo(fit)
    return total


@inner_kernel
def _any_changed(fit: Fit) -> bool:
    """Pruning often takes back just what a move added."""
    changed = False
    for variable in range(len(fit.marks)):
        changed = changed or (fit.touched[variable] and _has_changed(fit, variable))
    return changed


@inner_kernel
def _has_changed(fit: Fit, variable: int) -> bool:
    changed = False
    for other in range(len(fit.marks)):
        changed |= fit.marks[variable, other] != fit.kept.marks[variable, other]
    for factor in range(len(fit.stale)):
        changed |= _role_has_changed(fit, variable, factor)
    return changed


@inlined
def _role_has_changed(fit: Fit, variable: int, factor: int) -> bool:
    as_child = (fit.loadings[variable, factor] == 0) != (fit.kept.loadings[variable, factor] == 0)
    return as_child or (fit.causes[variable, factor] == 0) != (fit.kept.causes[variable, factor] == 0)


@inner_kernel
def _forget_changed(fit: Fit, memory: Floats) -> None:
    count = len(fit.marks)
    for variable in range(count):
        if fit.touched[variable] and _has_changed(fit, variable):
            memory[variable] = memory[:, variable] = -np.inf
            for factor in range(len(fit.stale)):
                if _role_has_changed(fit, variable, factor):
                    memory[:, count + factor] = -np.inf


@inner_kernel
def _move_edge(fit: Fit, a: int, b: int, at_a: int, at_b: int, goal: float) -> float:
    """Cover, edit and prune. Returns the change in cost."""
    change = 0.0
    if fit.marks[a, b] != NONE and at_b != NONE:
        if fit.marks[b, a] != at_a:
            change += _cover(fit, a, b)
        if fit.marks[a, b] != at_b:
            change += _cover(fit, b, a)
    change += set_edge(fit, a, b, at_a, at_b)
    if not change < np.inf:
        return np.inf
    change += settle(fit, 1, False, np.inf)
    fit.pending[a] = fit.pending[b] = True
    return change + settle(fit, _ROUNDS, True, goal + _SLACK * fit.score.loading_prices[a] - change)


@inner_kernel
def _cover(fit: Fit, a: int, b: int) -> float:
    """Give b the parents, spouses and factors of a that it lacks, as far as it may have them."""
    change = 0.0
    for other in range(len(fit.marks)):
        if other != b and fit.marks[other, a] == ARROW and fit.marks[other, b] == NONE:
            prices = fit.score.arc_prices if fit.marks[a, other] == TAIL else fit.score.pair_prices
            if prices[other, b] < np.inf:
                change += set_edge(fit, other, b, fit.marks[a, other], ARROW)
    for factor in range(fit.loadings.shape[1]):
        if fit.loadings[a, factor] != 0 and fit.loadings[b, factor] == 0 and fit.causes[b, factor] == 0:
            change += set_loading(fit, b, factor, _FAINT)
    return change


@inner_kernel
def _move_relative(fit: Fit, variable: int, factor: int, kind: int, goal: float) -> float:
    is_child, is_cause = fit.loadings[variable, factor] != 0, fit.causes[variable, factor] != 0
    if (not (is_child or is_cause)) if kind == _LEAVE else (is_cause if kind == _BE_CAUSE else is_child):
        return np.inf
    change = set_cause(fit, variable, factor, 0.0) if is_cause else 0.0
    change += set_loading(fit, variable, factor, _FAINT if kind in (_JOIN, _BE_CHILD) else 0.0)
    if kind in (_BE_CHILD, _BE_CAUSE):
        for other in range(len(fit.marks)):
            if fit.loadings[other, factor] != 0 and fit.free[other]:
                change += cut(fit, variable, other)
    if kind == _BE_CAUSE:
        change += settle(fit, 1, False, np.inf)
        change += set_cause(fit, variable, factor, _FAINT)
    change += settle(fit, 2, False, np.inf)
    rouse_children(fit, factor)
    for other in range(len(fit.marks)):
        fit.pending[other] |= other == variable or fit.causes[other, factor] != 0
    return change + settle(fit, _ROUNDS, True, goal + _SLACK * fit.score.loading_prices[variable] - change)


@inner_kernel
def cut(fit: Fit, a: int, b: int) -> float:
    """Remove the edge between a and b, unless it is required."""
    required = min(fit.score.arc_prices[a, b], fit.score.arc_prices[b, a]) == -np.inf
    return 0.0 if required else set_edge(fit, a, b, NONE, NONE)


@kernel
def _is_lawful(fit: Fit, before: Flags) -> bool:
    """Whether there is a causal order, and no factor stands in for a forbidden arc."""
    before = before.copy()
    for cause in range(len(before)):
        for factor in range(len(fit.stale)):
            if fit.causes[cause, factor] != 0:
                for child in range(len(before)):
                    if fit.loadings[child, factor] != 0:
                        if child == cause or fit.score.arc_prices[cause, child] == np.inf:
                            return False
                        before[cause, child] = True
    return has_order(fit.marks, before)
