"""From a correlation matrix to a maximal ancestral graph, by one of three searches."""

import numpy as np

from mbsplit_learners.ancestral.ancestry import maximal
from mbsplit_learners.ancestral.annealing import anneal
from mbsplit_learners.ancestral.marks import Marks
from mbsplit_learners.ancestral.mmpc import skeleton
from mbsplit_learners.ancestral.order import best_dag
from mbsplit_learners.ancestral.score import Floats, GaussianScore
from mbsplit_learners.ancestral.tabu import tabu_search

# Each search with its default multiple of BIC's ln(rows) an edge.
PENALTIES = {"anneal": 1.5, "m3hc": 1.0, "gsmag": 1.0}

_RESTARTS, _SWEEPS = 30, 24
# Prior odds of about 1 to 4.5 that an edge is bidirected rather than directed.
_SURCHARGE = 3.0


def learn_mag(correlation: Floats, rows: int, method: str, penalty: float, alpha: float, seed: int) -> Marks:
    """Search with the variables in an order that the data fix, so that their given order breaks only exact ties."""
    order = np.argsort((correlation**2).sum(axis=1).round(9), kind="stable")
    score = GaussianScore(np.ascontiguousarray(correlation[np.ix_(order, order)]), float(rows), penalty * np.log(rows))
    if method == "anneal":
        random = np.random.default_rng(seed)
        graph = anneal(score._replace(surcharge=_SURCHARGE), best_dag(score, _RESTARTS, random), _SWEEPS, random)
    else:
        graph = tabu_search(score, skeleton(score, alpha) if method == "m3hc" else np.ones(correlation.shape, np.bool_))
    return maximal(graph)[np.ix_(order.argsort(), order.argsort())]
