"""Simulated annealing over ancestral graphs.

A DAG imitates a hidden cause with extra arcs, so no single edit leads to the better graph. A move here is
three: give an edge's ends the same parents and spouses, so that turning it loses nothing; turn it; and drop
every edge nearby that no longer pays. Where the first and last do nothing, it walks the equivalence class.
"""

import numpy as np

from mbsplit_learners.ancestral.ancestry import is_ancestral
from mbsplit_learners.ancestral.marks import ARROW, NONE, Marks, edits
from mbsplit_learners.ancestral.ricf import Fit, fit_graph, keep, set_edge, settle, strain, undo
from mbsplit_learners.ancestral.score import TIE, Floats, GaussianScore, Integers, break_even
from mbsplit_learners.compiled.kernel import inner_kernel, kernel

# The cost is −2 ln(posterior), so this temperature wanders about as far as the posterior does.
_HOTTEST = 2.0


def anneal(score: GaussianScore, start: Marks, sweeps: int, random: np.random.Generator) -> Marks:
    """The best graph met while cooling from `start`."""
    best = start
    fit, least = fit_graph(score, start)
    for temperature in np.linspace(_HOTTEST, -_HOTTEST / 8, sweeps).clip(min=0):
        moves = random.permutation(edits(_pairs_to_try(fit)))
        _try_each(fit, moves, TIE + temperature * random.exponential(size=len(moves)))
        fit, cost = fit_graph(score, fit.marks)
        if cost < least - TIE:
            best, least = fit.marks.copy(), cost
    return best


def _pairs_to_try(fit: Fit) -> Integers:
    """Every edge, and as many as there are variables of the other pairs, those that the graph fits worst."""
    absent = np.triu(fit.marks == NONE, 1)
    worst = np.argsort(-strain(fit)[absent].round(2), kind="stable")[: len(absent)]
    return np.vstack([np.argwhere(np.triu(fit.marks)), np.argwhere(absent)[worst]])


@kernel
def _try_each(fit: Fit, moves: Integers, allowances: Floats) -> None:
    """Keep each move that leaves the graph ancestral, and raises its cost by less than the allowance."""
    for move in range(len(moves)):
        a, b, at_a, at_b = moves[move]
        if fit.marks[b, a] != at_a or fit.marks[a, b] != at_b:
            if _move(fit, a, b, at_a, at_b) < allowances[move] and is_ancestral(fit.marks):
                keep(fit)
            else:
                undo(fit)


@inner_kernel
def _move(fit: Fit, a: int, b: int, at_a: int, at_b: int) -> float:
    """Cover, edit and prune. Returns the change in cost."""
    change = 0.0
    if fit.marks[a, b] != NONE and at_b != NONE:
        if fit.marks[b, a] != at_a:
            change += _cover(fit, a, b)
        if fit.marks[a, b] != at_b:
            change += _cover(fit, b, a)
    change += set_edge(fit, a, b, at_a, at_b)
    change += settle(fit, 1, 0.0)
    fit.pending[a] = fit.pending[b] = True
    return change + settle(fit, 5, break_even(fit.score))


@inner_kernel
def _cover(fit: Fit, a: int, b: int) -> float:
    """Give b the parents and spouses of a that it is not joined to."""
    change = 0.0
    for other in range(len(fit.marks)):
        if other != b and fit.marks[other, a] == ARROW and fit.marks[other, b] == NONE:
            change += set_edge(fit, other, b, fit.marks[a, other], ARROW)
    return change
