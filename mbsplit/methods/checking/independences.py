"""For each two variables that no arc joins, the independence that a graph implies, and its test."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from itertools import combinations

import networkx as nx
import numpy as np
from threadpoolctl import threadpool_limits

from mbsplit.inference.sampling import sample_codes
from mbsplit.methods.checking.dependence import normal_scores, partial_dependence, tested_terms, unexplained_dependence
from mbsplit.methods.checking.findings import Independence
from mbsplit.methods.regressors import Floats, Regressor, cells, residuals, side_by_side, whitened
from mbsplit.model.network import Network
from mbsplit.model.table import MISSING, Table

MOST_TESTS = 2000
MOST_ROWS = 50_000

_MOST_SCREENED_ROWS = 5000
_MOST_DRAWN_ROWS, _MOST_DRAWN_CELLS = 100_000, 2**25


def implied_independences(
    dag: nx.DiGraph, table: Table, network: Network | None, codes: Mapping[str, np.ndarray], learned_from: int | None
) -> tuple[list[Independence], int]:
    """The tests, the worst first, and how many pairs no arc joins.

    A pair that only latents separate is tested against the `network`, if there is one, with the table's `codes` in the
    network's own states. `learned_from` is the number of rows behind its parameters.
    """
    tester = _Tester(dag, table, network, codes, learned_from)
    names = tester.names
    implied = len(names) * (len(names) - 1) // 2 - dag.subgraph(names).number_of_edges()
    with threadpool_limits(1):
        pairs = combinations(names, 2) if implied <= MOST_TESTS else tester.suspects()
        found = [each for a, b in pairs if not dag.has_edge(a, b) and (each := tester.test(a, b))]
    # Pairs that were screened out had their chance to look bad, so they count in the correction too.
    chances = len(found) if implied <= MOST_TESTS else implied
    tests, p_value = [], 0.0
    for rank, test in enumerate(sorted(found, key=lambda test: (test.p_value, -test.strength))):
        p_value = min(max(p_value, test.p_value * (chances - rank)), 1.0)  # Holm's method
        tests.append(replace(test, p_value=p_value))
    return sorted(tests, key=lambda test: (not test.fails, -test.strength if test.fails else 0)), implied


class _Tester:
    def __init__(
        self,
        dag: nx.DiGraph,
        table: Table,
        network: Network | None,
        codes: Mapping[str, np.ndarray],
        learned_from: int | None,
    ) -> None:
        self.dag, self.network, self.learned_from = dag, network, learned_from
        self.columns = {column.name: column for column in table.columns}
        self.names = [name for name in nx.lexicographical_topological_sort(dag) if name in self.columns]
        weights = np.ones(table.codes.shape[1]) if table.weights is None else table.weights
        rows = np.flatnonzero(weights)
        rows = np.random.default_rng(0).choice(rows, MOST_ROWS, replace=False) if len(rows) > MOST_ROWS else rows
        self.weights, self.codes = weights[rows], {name: each[rows] for name, each in codes.items()}
        self.values = {name: cells(table, name)[rows] for name in self.names}
        for name in table.numbers:
            self.values[name] = normal_scores(self.values[name], self.weights)
        forced = (
            np.zeros((len(self.columns), len(rows)), bool)
            if table.interventions is None
            else table.interventions[:, rows]
        )
        self.free = dict(zip(self.columns, ~forced, strict=True))
        """Where each variable followed its causes, and was not set by experiment."""
        self.untouched = ~forced.any(axis=0)

    @cached_property
    def drawn(self) -> dict[str, np.ndarray]:
        """Rows from the network, which show how closely it expects any two variables to go together."""
        assert self.network is not None
        return sample_codes(self.network, min(_MOST_DRAWN_ROWS, _MOST_DRAWN_CELLS // len(self.dag)), 0)

    def test(self, first: str, second: str) -> Independence | None:
        """`second` is the later in causal order."""
        given, rows = set(self.dag.pred[second]), self.free[second]
        if not given <= self.columns.keys():
            given, rows = (
                nx.find_minimal_d_separator(self.dag, first, second, restricted=set(self.names)),
                self.untouched,
            )
        if given is None:
            return self._test_through_latents(first, second)
        names = [first, second, *sorted(given)]
        values = np.array([self.values[name] for name in names])
        rows = rows & ~np.isnan(values).any(axis=0)
        if not rows.any():
            return None
        found = partial_dependence([self.columns[name] for name in names], values[:, rows], self.weights[rows])
        return found and Independence(first, second, tuple(names[2:]), float(self.weights[rows].sum()), *found)

    def _test_through_latents(self, first: str, second: str) -> Independence | None:
        if self.network is None:
            return None
        rows = self.untouched & (self.codes[first] != MISSING) & (self.codes[second] != MISSING)
        shape = len(self.network[first].states), len(self.network[second].states)
        seen = _counted(shape, self.codes[first][rows], self.codes[second][rows], self.weights[rows])
        expected = _counted(shape, self.drawn[first], self.drawn[second], None)
        # The draws and the parameters have sampling errors of their own, which are no fault of the arcs.
        worth = 1 / (1 + seen.sum() / expected.sum() + seen.sum() / (self.learned_from or np.inf))
        found = unexplained_dependence(seen, expected, worth)
        given = sorted(nx.find_minimal_d_separator(self.dag, first, second))
        return found and Independence(first, second, tuple(given), float(seen.sum()), *found)

    def suspects(self) -> list[tuple[str, str]]:
        """The unjoined pairs that correlate most once the later one's observed parents are allowed for."""
        weights = self.weights[:_MOST_SCREENED_ROWS]
        terms = {name: self._screening_terms(name, weights) for name in self.names}
        parents = {name: [terms[each] for each in self.dag.pred[name] if each in terms] for name in self.names}
        left = [
            whitened(residuals(side_by_side(parents[name], len(weights)), terms[name], weights), weights)
            for name in terms
        ]
        owners = np.repeat(np.arange(len(terms)), [each.shape[1] for each in terms.values()])
        everyone = np.hstack(list(terms.values())).T * weights
        place = {name: number for number, name in enumerate(self.names)}
        scores = np.full((len(place), len(place)), -1.0, np.float32)
        for later, name in enumerate(self.names):
            scores[later, :later] = np.bincount(owners, ((everyone @ left[later]) ** 2).sum(axis=1), len(place))[:later]
            scores[later, [place[each] for each in self.dag.pred[name] if each in place]] = -1
        chosen = np.unravel_index(np.argpartition(-scores, MOST_TESTS, axis=None)[:MOST_TESTS], scores.shape)
        return [(self.names[earlier], self.names[later]) for later, earlier in zip(*chosen, strict=True)]

    def _screening_terms(self, name: str, weights: Floats) -> Floats:
        """A few uncorrelated terms, which are at their mean where the cell is missing."""
        values = self.values[name][: len(weights)]
        known = ~np.isnan(values)
        if not known.any():
            return np.zeros((len(weights), 0))
        seen = tested_terms(Regressor(self.columns[name], values[known], weights[known]), values[known], weights[known])
        terms = np.zeros((len(weights), seen.shape[1]))
        terms[known] = seen - np.average(seen, axis=0, weights=weights[known])
        return whitened(terms, weights)


def _counted(shape: tuple[int, int], first: np.ndarray, second: np.ndarray, weights: Floats | None) -> Floats:
    pairs = np.ravel_multi_index((first, second), shape)
    return np.bincount(pairs, weights, shape[0] * shape[1]).reshape(shape).astype(np.float64)
