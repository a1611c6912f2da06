"""From a correlation matrix to a maximal ancestral graph and its PAG, by one of three searches."""

from dataclasses import dataclass

import numpy as np

from mbsplit_learners.ancestral.ancestry import maximal
from mbsplit_learners.ancestral.marks import NONE, TAIL, Marks
from mbsplit_learners.ancestral.mmpc import skeleton
from mbsplit_learners.ancestral.moments import Moments
from mbsplit_learners.ancestral.order import best_dag
from mbsplit_learners.ancestral.pag import pag_of
from mbsplit_learners.ancestral.regions import Model
from mbsplit_learners.ancestral.rules import precedence_graph, priced, reach, renumbered
from mbsplit_learners.ancestral.score import GaussianScore, Integers, even_score
from mbsplit_learners.ancestral.tabu import tabu_search
from mbsplit_learners.ancestral.watch import Watch
from mbsplit_learners.priors import Priors

# Each search with its default multiple of BIC's ln(rows) an edge.
PENALTIES = {"anneal": 1.5, "m3hc": 1.0, "gsmag": 1.0}

# Prior odds of about 1 to 4.5 that an edge is bidirected rather than directed.
_SURCHARGE = 3.0


@dataclass(frozen=True)
class Settings:
    method: str = "anneal"
    penalty: float = PENALTIES["anneal"]
    alpha: float = 0.05
    seed: int = 0


def learn_graphs(
    moments: Moments, priors: Priors, ties: Integers, settings: Settings, watch: Watch
) -> tuple[Marks, Marks]:
    """A MAG and its PAG.

    The search has the variables in an order that the data fix, with exact ties in the order of `ties`.
    """
    strengths = np.einsum("ij,ij->i", moments.correlation, moments.correlation).round(9)
    order = ties[np.argsort(strengths[ties], kind="stable")]
    moments, priors = moments.among(order), renumbered(priors, order.argsort())
    score = priced(_score(moments, settings), priors)
    everyone, precedence = np.arange(len(order)), precedence_graph(priors, len(order))
    if settings.method == "anneal":
        random = np.random.default_rng(settings.seed)
        model = Model(score, best_dag(score, precedence, random, watch), precedence)
        model.improve(random, watch)
        mag = model.mag()
    else:
        allowed = np.ones(score.correlation.shape, np.bool_)
        if settings.method == "m3hc":
            allowed = skeleton(moments, settings.alpha, watch)
            for (a, b), probability in priors.arcs.items():
                allowed[a, b] = allowed[b, a] = allowed[a, b] or probability > 0
        mag = maximal(tabu_search(score.among(everyone), allowed, reach(precedence, everyone), watch))

    # A hidden cause can make a forbidden arc's ends inseparable. That edge informs the other marks, but is not shown.
    ruled_out = (score.arc_prices == np.inf) & (score.pair_prices < np.inf)
    pag = pag_of(mag, ruled_out, score.arc_prices == -np.inf)
    unwanted = ruled_out & (mag.T == TAIL)
    mag[unwanted | unwanted.T] = pag[unwanted | unwanted.T] = NONE
    back = np.ix_(order.argsort(), order.argsort())
    return mag[back], pag[back]


def _score(moments: Moments, settings: Settings) -> GaussianScore:
    """A pair that is seen together in a tenth of the rows gains ten times as much by chance, and pays accordingly."""
    surcharge = _SURCHARGE * (settings.method == "anneal")
    score = even_score(moments.correlation, moments.rows, settings.penalty * np.log(moments.rows), surcharge)
    if moments.together is None:
        return score
    with np.errstate(divide="ignore"):
        scarcity = moments.rows / moments.together
    typical = moments.rows / moments.together.mean(axis=1)  # Or a loading would undercut the arcs that it can imitate.
    prices = score.arc_prices * scarcity, score.pair_prices * scarcity, score.loading_prices * typical
    return GaussianScore(score.correlation, score.rows, *prices)
