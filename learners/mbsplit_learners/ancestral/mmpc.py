"""Max-Min Parents and Children (Tsamardinos, Brown and Aliferis, 2006), with Fisher's z test."""

from itertools import combinations
from statistics import NormalDist

import numpy as np

from mbsplit_learners.ancestral.moments import Moments
from mbsplit_learners.ancestral.score import Flags, Floats
from mbsplit_learners.ancestral.watch import Watch

_MOST_GIVEN = 3


def skeleton(moments: Moments, alpha: float, watch: Watch) -> Flags:
    """The pairs that each count the other among their neighbours."""
    critical = -NormalDist().inv_cdf(alpha / 2)
    found = np.zeros(moments.correlation.shape, np.bool_)
    for target in watch.each("neighbours", range(len(found))):
        found[target, _neighbours(moments, target, critical)] = True
    return found & found.T


def _neighbours(moments: Moments, target: int, critical: float) -> list[int]:
    """Admit the variable whose weakest association with the target is strongest; then test each given the rest."""
    members: list[int] = []
    candidates = np.delete(np.arange(len(moments.correlation)), target)
    weakest = _weakest(moments, target, candidates.tolist(), [], [])
    while (alive := weakest > critical).any():
        best = weakest.argmax()
        newest, alive[best] = int(candidates[best]), False
        candidates = candidates[alive]
        weakest = np.minimum(weakest[alive], _weakest(moments, target, candidates.tolist(), members, [newest]))
        members.append(newest)
    for member in members.copy():
        rest = [other for other in members if other != member]
        if _weakest(moments, target, [member], rest, [])[0] <= critical:
            members = rest
    return members


def _weakest(moments: Moments, target: int, others: list[int], pool: list[int], always: list[int]) -> Floats:
    """For each of the others, the least |z| with the target, given `always` and any few of the pool."""
    ends = [target, *others]
    rows = moments.rows if moments.together is None else moments.together[target, others]
    least = np.full(len(others), np.inf)
    for size in range(len(always), min(_MOST_GIVEN, len(always) + len(pool)) + 1):
        given = np.array([(*always, *some) for some in combinations(pool, size - len(always))], np.int64)
        factor = np.linalg.cholesky(moments.correlation[given[:, :, None], given[:, None, :]])
        explained = np.linalg.solve(factor, moments.correlation[:, ends][given])  # [set, member, end]
        variance = 1 - (explained**2).sum(axis=1)
        covariance = moments.correlation[target, others] - (explained[:, :, :1] * explained[:, :, 1:]).sum(axis=1)
        partial = np.abs(covariance / np.sqrt(variance[:, :1] * variance[:, 1:])).min(axis=0)
        least = np.minimum(least, np.arctanh(partial) * np.sqrt(np.maximum(rows - size - 3, 0)))
    return least
