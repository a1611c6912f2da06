"""The few pairs that the order search may join next, chosen from all pairs in the light of the DAG so far."""

import numpy as np
from scipy import sparse

from mbsplit_learners.ancestral.score import Floats, GaussianScore

# Each variable names this many others by correlation with it, and as many by correlation with its residual.
_NAMED = 6
# Variables are scanned this many at a time, to save memory.
_BLOCK = 256


def candidates(score: GaussianScore, arcs: sparse.csr_array) -> sparse.csr_array:
    """A symmetric matrix of flags. `arcs` is [child, parent].

    Beside the arcs and the strongest correlations, it has the pairs that turning an arc would need: each variable
    with its children's other parents, and with its grandparents.
    """
    size = len(score.correlation)
    named = min(_NAMED, size - 1)
    chosen = []
    for first in range(0, size, _BLOCK):
        children = np.arange(first, min(first + _BLOCK, size))
        residuals = np.array([_with_residual(score.correlation, child, arcs) for child in children.tolist()])
        prices = score.arc_prices[:, children].T
        for correlations in (score.correlation[children], residuals):
            gains = (score.rows * correlations**2 - prices).round(3)
            gains[children - first, children] = -np.inf
            best = np.argpartition(-gains, named - 1)[:, :named]
            chosen.append(np.stack([children.repeat(named), best.ravel()]))
    ends = np.hstack(chosen)
    ends = ends[:, ends[0] != ends[1]]
    pairs = sparse.csr_array((np.ones(ends.shape[1], np.bool_), ends), arcs.shape) + arcs + arcs @ arcs + arcs.T @ arcs
    pairs = sparse.triu(pairs + pairs.T, 1, "csr")
    return pairs + pairs.T


def _with_residual(correlation: Floats, child: int, arcs: sparse.csr_array) -> Floats:
    """Each variable's partial correlation with the child, given the child's parents. That of a parent is 0."""
    parents = arcs.indices[arcs.indptr[child] : arcs.indptr[child + 1]]
    explained = np.linalg.inv(np.linalg.cholesky(correlation[parents[:, None], parents])) @ correlation[parents]
    variances = 1 - np.einsum("ij,ij->j", explained, explained)
    variances[parents] = np.inf
    return (correlation[child] - explained[:, child] @ explained) / np.sqrt(variances * variances[child])
