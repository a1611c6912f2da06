"""Hidden causes with three children or more, tried in place of the cliques by which a graph imitates them.

Such a cause joins k children by k(k − 1)/2 bidirected edges, and their parents by more. Priced edge by edge, most of
those would not pay. As a factor it has k parameters, and implies them all.
"""

from collections.abc import Callable
from functools import partial
from itertools import combinations

import numpy as np

from mbsplit_learners.ancestral.annealing import ROUGHLY, Scope, cut, led_from, new_memory, sweep
from mbsplit_learners.ancestral.marks import NONE, TAIL
from mbsplit_learners.ancestral.ricf import Fit, keep, set_cause, set_loading, settle
from mbsplit_learners.ancestral.score import TIE, Integers
from mbsplit_learners.ancestral.watch import Watch

Edit = tuple[float, Integers]
"""The change in cost so far, and the variables concerned."""
_NOTHING: Edit = 0.0, np.zeros(0, np.int64)

# A trial goes on from each sweep only while it lags by no more than this many prices of a loading.
_PATIENCE = (10, 4, 2, 0)


def try_factors(
    fit: Fit, scope: Scope, is_new: Callable[[Integers], bool], random: np.random.Generator, watch: Watch
) -> tuple[Fit, float]:
    """Try to do without each factor, and to start it afresh; then try a factor for each clique that `is_new`.

    Gives the new fit, and the change in cost.
    """
    total = 0.0
    old = np.flatnonzero(led_from(fit, scope.focus)).tolist()
    proposals = [partial(_dissolve, factor=factor) for factor in old]
    proposals += [partial(_refound, factor=factor) for factor in old]
    proposals += [partial(_of_clique, members=members) for members in _cliques(fit, scope) if is_new(members)]
    for propose in proposals:
        if watch.stopped():
            break
        trial = fit.copy()
        change, members = propose(trial)
        if len(members) and (change := change + _mend(trial, scope, members, change, random)) < -TIE:
            fit, total = trial, total + change
    return fit, total


def _mend(fit: Fit, scope: Scope, members: Integers, lag: float, random: np.random.Generator) -> float:
    """Fit the edit, and improve the graph around its members. Gives the change in cost."""
    change = settle(fit, 10, False, np.inf)
    fit.pending[members] = True
    change += settle(fit, 5, True, np.inf) + keep(fit, ROUGHLY)
    nearby = scope._replace(focus=np.isin(np.arange(len(fit.marks)), members))
    memory = new_memory(fit)
    for patience in _PATIENCE:
        gain = sweep(fit, nearby, memory, 0.0, random)
        change += gain
        if not lag + change < patience * fit.score.loading_prices[members].mean() or gain > -1:
            break
    return change


def _cliques(fit: Fit, scope: Scope) -> list[Integers]:
    """For each variable in focus, a clique that is grown greedily around it. The largest come first."""
    joined = (fit.marks != NONE) & fit.free & fit.free[:, None]
    found = set()
    for variable in np.flatnonzero(scope.focus).tolist():
        members, common = [variable], joined[variable]
        while common.any():
            members.append(int(np.argmax(common * (1 + joined[common].sum(axis=0)))))
            common = common & joined[members[-1]]
        if len(members) >= 3:
            found.add(tuple(sorted(members)))
    return [np.array(members) for members in sorted(found, key=lambda members: (-len(members), members))]


def _of_clique(fit: Fit, members: Integers) -> Edit:
    """Earlier trials may have taken most of the clique's edges, or the last spare factor."""
    edges = np.count_nonzero(fit.marks[np.ix_(members, members)]) // 2
    if edges < len(members) or fit.loadings.any(axis=0).all():
        return _NOTHING
    return _found(fit, members), members


def _refound(fit: Fit, factor: int) -> Edit:
    change, members = _dissolve(fit, factor)
    return (change + _found(fit, members), members) if len(members) >= 3 else _NOTHING


def _found(fit: Fit, members: Integers) -> float:
    """Replace the edges among the members by a factor, whose loadings start from the principal component."""
    change, correlation = 0.0, fit.score.correlation
    for a, b in combinations(members.tolist(), 2):
        change += cut(fit, a, b)
    residuals = np.eye(len(correlation))[members]
    for residual, member in zip(residuals, members, strict=True):
        parents = np.flatnonzero(fit.marks[member] == TAIL)
        residual[parents] = -np.linalg.solve(correlation[np.ix_(parents, parents)], correlation[parents, member])
    covariance = residuals @ correlation @ residuals.T
    values, vectors = np.linalg.eigh(covariance - np.diag(covariance.diagonal()))
    factor = int(fit.loadings.any(axis=0).argmin())
    loadings = np.sqrt(abs(values[-1])) * vectors[:, -1]
    return change + sum(set_loading(fit, member, factor, each) for member, each in zip(members, loadings, strict=True))


def _dissolve(fit: Fit, factor: int) -> Edit:
    children, causes = np.flatnonzero(fit.loadings[:, factor]), np.flatnonzero(fit.causes[:, factor])
    if not fit.free[children].all():
        return _NOTHING
    change = sum(set_cause(fit, cause, factor, 0.0) for cause in causes.tolist())
    change += sum(set_loading(fit, child, factor, 0.0) for child in children.tolist())
    return change, np.union1d(children, causes[fit.free[causes]])
