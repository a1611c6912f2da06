"""The rows that an estimate reads, dealt at random into parts."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mbsplit.effects.question import LEAST_CASES, Question
from mbsplit.errors import MbsplitError
from mbsplit.methods.regressors import Floats, Regressor, cells, counts_and_weights
from mbsplit.model.table import Column, Table, Visits

PARTS = 50
"""The jackknife leaves out one part at a time, and a fold of the cross-fitting is several parts."""

_FEWEST_CLUSTERS = 10
_LEAST_FOR_A_CURVE = 20
_LEAST_IN_AN_EXPERIMENT = 20

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Cases:
    """Each array has an entry for a case, or for several that are alike and fell in the same part."""

    columns: dict[str, Column]
    values: dict[str, Floats]
    """As `cells` gives them."""
    weights: Floats
    """Their mean over the cases is 1."""
    copies: Floats
    """How many cases the entry holds."""
    parts: NDArray[np.int64]
    outcomes: Floats
    """What the question measures."""
    usable: Mask
    """Whether the treatment and the outcome are both known. The others still count in the population."""
    clusters: NDArray[np.int64] | None = None
    """In repeated measures or a series, entries err together unless they differ in this."""

    def mean(self, values: Floats) -> float:
        return float(np.average(values, weights=self.weights))

    def variance(self, influence: Floats) -> float:
        """That of an estimate whose error is the mean of each case's `influence`."""
        return float(np.sum(self.independent_shares(influence - self.mean(influence)) ** 2))

    def shares(self, influence: Floats) -> Floats:
        """The parts of the error of such an estimate, one for each entry, along the last axis."""
        return np.asarray(influence * self.weights / np.sqrt(self.copies) / self.weights.sum())

    def independent_shares(self, influence: Floats) -> Floats:
        """The same, summed within any clusters."""
        if self.clusters is None:
            return self.shares(influence)
        return np.apply_along_axis(
            partial(np.bincount, self.clusters), -1, self.shares(influence) * np.sqrt(self.copies)
        )

    def regressor(self, name: str) -> Regressor:
        known = ~np.isnan(self.values[name])
        return Regressor(self.columns[name], self.values[name][known], self.weights[known])

    def with_values(self, changed: dict[str, Floats]) -> Self:
        return replace(self, values=self.values | changed)

    def only_usable(self) -> Self:
        kept = self.usable
        arrays: dict[str, Any] = {name: each[kept] for name, each in vars(self).items() if isinstance(each, np.ndarray)}
        return replace(self, values={name: values[kept] for name, values in self.values.items()}, **arrays)


def experiment_rows(table: Table, question: Question) -> Mask | None:
    """The rows in which the treatment alone was set, if they are enough to answer the question by themselves."""
    name, doses = question.treatment.name, cells(table, question.treatment.name)
    rows = untouched_rows(table, question, [name]) & _set_in(table).get(name, False)
    known = rows & ~np.isnan(cells(table, question.outcome.name))
    counts = counts_and_weights(table)[0]
    if question.treatment.numeric:
        groups = [doses <= min(question.values), doses >= max(question.values)]
    else:
        groups = [doses == value for value in question.values]
    return rows if all(counts[known & group].sum() >= _LEAST_IN_AN_EXPERIMENT for group in groups) else None


def untouched_rows(table: Table, question: Question, harmless: Collection[str]) -> Mask:
    """The subgroup's rows in which no experiment set any variable but the `harmless` ones."""
    rows = question.inside.copy()
    for name, chosen in _set_in(table).items():
        if name not in harmless:
            rows &= ~chosen
    return rows


def gather(table: Table, question: Question, rows: Mask, names: Sequence[str], seed: int) -> Cases:
    """The `rows` of the treatment, the outcome and `names`, in an order that depends on their contents alone."""
    columns = {column.name: column for column in table.columns}
    names = sorted({question.treatment.name, question.outcome.name, *names})
    counts, weights = counts_and_weights(table)
    # Infinity stands for a missing cell, since no two NaNs are equal.
    keys = np.nan_to_num([weights[rows], *(cells(table, name)[rows] for name in names)], nan=np.inf)
    if table.visits:
        keys = np.vstack([keys, _clusters(table.visits)[rows]])
    distinct, kind = np.unique(keys, axis=1, return_inverse=True)
    kinds, copies, parts = _deal(np.bincount(kind, counts[rows]).astype(np.int64), np.random.default_rng(seed))
    weights, *entries = np.where(np.isinf(distinct), np.nan, distinct)[:, kinds]
    clusters = entries.pop().astype(np.int64) if table.visits else None
    if clusters is not None:
        parts = np.random.default_rng(seed).permutation(clusters.max() + 1)[clusters] % PARTS
    values = dict(zip(names, entries, strict=True))
    outcomes, doses = question.measured(values[question.outcome.name]), values[question.treatment.name]
    usable = ~np.isnan(outcomes) & ~np.isnan(doses)
    _check_enough(question, doses[usable], copies[usable])
    weights = weights * copies / np.average(weights, weights=copies)
    return Cases({name: columns[name] for name in names}, values, weights, copies, parts, outcomes, usable, clusters)


def _clusters(visits: Visits) -> NDArray[np.int64]:
    """[row]: its subject, or if there are too few of them, its stretch of time."""
    if visits.subjects.max() + 1 >= _FEWEST_CLUSTERS:
        return visits.subjects
    return np.argsort(np.argsort(visits.steps)) * PARTS // len(visits.steps)


def _set_in(table: Table) -> dict[str, Mask]:
    if table.interventions is None:
        return {}
    return {column.name: rows for column, rows in zip(table.columns, table.interventions, strict=True) if rows.any()}


def _deal(counts: NDArray[np.int64], rng: np.random.Generator) -> tuple[NDArray[np.int64], Floats, NDArray[np.int64]]:
    """For each entry, which kind of row it is, its copies and its part. Each case falls in a part by itself."""
    rare, common = np.flatnonzero(counts <= PARTS), np.flatnonzero(counts > PARTS)
    singles = np.repeat(rare, counts[rare])
    dealt = rng.multinomial(counts[common], np.full(PARTS, 1 / PARTS))
    kinds, parts = np.nonzero(dealt)
    return (
        np.concatenate([singles, common[kinds]]),
        np.concatenate([np.ones(len(singles)), dealt[kinds, parts]]),
        np.concatenate([rng.permutation(len(singles)) % PARTS, parts]),
    )


def _check_enough(question: Question, doses: Floats, copies: Floats) -> None:
    treatment, outcome = question.treatment, question.outcome.name
    if treatment.numeric:
        if copies.sum() < _LEAST_FOR_A_CURVE or np.ptp(doses) == 0:
            raise MbsplitError(
                f"the effect of a number needs {_LEAST_FOR_A_CURVE} cases that give {outcome!r} and differ in "
                f"{treatment.name!r}, and {copies.sum():.0f} can be used"
            )
        return
    for value, label in zip(question.values, question.labels, strict=True):
        if (count := copies[doses == value].sum()) < LEAST_CASES:
            raise MbsplitError(
                f"an effect needs {LEAST_CASES} cases that give {outcome!r} at each value of {treatment.name!r}, "
                f"and {count:.0f} can be used at {label!r}"
            )
