"""The search of M3HC and GSMAG: from the empty graph, the best single edit that is not tabu, again and again."""

from collections import deque
from collections.abc import Container

import numpy as np

from mbsplit_learners.ancestral.ancestry import has_order, is_ancestral
from mbsplit_learners.ancestral.marks import Marks, edits, of_arcs
from mbsplit_learners.ancestral.ricf import CONVERGED, Fit, fit_graph, keep, set_edge, settle, undo
from mbsplit_learners.ancestral.score import TIE, Flags, Floats, GaussianScore, Integers
from mbsplit_learners.ancestral.watch import Watch
from mbsplit_learners.compiled.kernel import inner_kernel

_TABU_GRAPHS = 100
_PATIENCE = 15


def tabu_search(score: GaussianScore, allowed: Flags, before: Flags, watch: Watch) -> Marks:
    """The best ancestral graph met among those with edges only where `allowed`, and an order that obeys `before`."""
    best = of_arcs(score.arc_prices == -np.inf)
    fit, cost = fit_graph(score, best)
    moves = edits(np.argwhere(np.triu(allowed, 1)))
    changes, stale = np.zeros(len(moves)), np.ones(len(allowed), np.bool_)
    tabu: deque[bytes] = deque(maxlen=_TABU_GRAPHS)
    least, idle = cost, 0
    watch.progress("edges", 0, 1)
    while idle < _PATIENCE and not watch.stopped():
        tabu.append(fit.marks.tobytes())
        _rescore(fit, moves, stale, changes)
        ranks = np.argsort(np.round(changes / TIE), kind="stable")
        move = _first_legal(fit.marks, moves[ranks[changes[ranks] < np.inf]], before, tabu)
        if move is None:
            break
        cost += _edit(fit, move)
        stale = fit.touched.copy()
        cost += keep(fit, CONVERGED)
        idle += 1
        if cost < least - TIE:
            best, least, idle = fit.marks.copy(), cost, 0
    watch.progress("edges", int(watch.finished), 1)
    return best


def _first_legal(marks: Marks, moves: Integers, before: Flags, tabu: Container[bytes]) -> Integers | None:
    for move in moves:
        a, b, at_a, at_b = move.tolist()
        if marks[b, a] != at_a or marks[a, b] != at_b:
            edited = marks.copy()
            edited[b, a], edited[a, b] = at_a, at_b
            if is_ancestral(edited) and has_order(edited, before) and edited.tobytes() not in tabu:
                return move
    return None


@inner_kernel
def _rescore(fit: Fit, moves: Integers, stale: Flags, changes: Floats) -> None:
    """Bring `changes` up to date for the moves with an end in a district that has changed."""
    for move in range(len(moves)):
        if stale[moves[move, 0]] or stale[moves[move, 1]]:
            changes[move] = _edit(fit, moves[move])
            undo(fit)


@inner_kernel
def _edit(fit: Fit, move: Integers) -> float:
    return set_edge(fit, move[0], move[1], move[2], move[3]) + settle(fit, 10, False, np.inf)
