"""How probable a model finds rows that its parameters were not fitted to."""

from dataclasses import replace
from itertools import permutations
from typing import Any

import networkx as nx
import numpy as np

from mbsplit.errors import MbsplitError
from mbsplit.knowledge import Knowledge, Latent
from mbsplit.learning.options import Options
from mbsplit.methods.checking.findings import Fit
from mbsplit.methods.regressors import Floats, counts_and_weights
from mbsplit.model.network import Network
from mbsplit.model.table import Data, Table
from mbsplit.reading.options import FOR_LEARNING, ReadOptions
from mbsplit.running.options import RunOptions

FOLDS = 5
MOST_REFITTED = 200


def for_new_rows(options: ReadOptions) -> dict[str, Any]:
    """The reading options that still apply once a model has fixed the states."""
    return {name: value for name, value in options.keywords().items() if name not in FOR_LEARNING}


def own_fit(scores: Floats, table: Table) -> Fit | None:
    """From each row's log probability under a model."""
    counts, weights = counts_and_weights(table)
    return _fit(scores, counts * weights * _observational(table))


def cross_validated_fit(
    dag: nx.DiGraph, network: Network | None, table: Table, data: Data, options: ReadOptions, seed: int
) -> Fit | None:
    """Score each fifth of the cases by the graph's parameters as learned from the rest."""
    from mbsplit.learning.api import learn_table

    if len(dag) > MOST_REFITTED:
        raise MbsplitError(f"it takes up to {MOST_REFITTED} variables, so check the model on rows that it has not seen")
    observed = {column.name for column in table.columns}
    latents = [Latent(name, states=_states(network, name)) for name in dag if name not in observed]
    forbidden = [pair for pair in permutations(dag, 2) if not dag.has_edge(*pair)]
    exactly = Knowledge(required=list(dag.edges), forbidden=forbidden, latents=latents)
    counts, weights = counts_and_weights(table)
    folds = np.random.default_rng(seed).multinomial(counts.astype(np.int64), np.full(FOLDS, 1 / FOLDS)).T
    learning, scores = Options(seed=seed, latents=False, posterior=False), []
    for left_out in folds:
        rest = replace(table, weights=(counts - left_out) * weights)
        fitted = learn_table(rest, exactly, learning, RunOptions(), None)
        scores.append(fitted.log_likelihood(data, **for_new_rows(options)).to_numpy())
    return _fit(np.ravel(scores), np.ravel(folds * weights * _observational(table)))


def _states(network: Network | None, name: str) -> int | None:
    """None leaves the choice to the message length, as a trait needs."""
    return None if network is None or network[name].trait or network[name].scale else len(network[name].states)


def _observational(table: Table) -> Floats:
    if table.interventions is None:
        return np.ones(table.codes.shape[1])
    return np.where(table.interventions.any(axis=0), 0.0, 1.0)


def _fit(scores: Floats, weights: Floats) -> Fit | None:
    possible = np.isfinite(scores)
    impossible, scores, weights = float(weights[~possible].sum()), scores[possible], weights[possible]
    if not (cases := float(weights.sum())):
        return None
    mean = float(np.average(scores, weights=weights))
    return Fit(mean, float(np.sqrt(np.average((scores - mean) ** 2, weights=weights) / cases)), cases, impossible)
