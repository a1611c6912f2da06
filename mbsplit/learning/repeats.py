"""Repeated measures and time series, put in the terms that the engine knows: weights, unsent cells and priors.

A cell that is not *sent* is left out of its own variable's family, as one set by experiment is. The time and the
lagged copies are never sent, a subject's constants are sent in one of its rows, and what varies is sent in the rows
whose earlier visits are all there.

If a lagged copy has missing cells, filling them in from its own distribution would let any other copy that resembles it
stand in for it as a parent. The copies are then sent after all, and the arcs into them are dropped afterwards.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, permutations, product

import numpy as np

from mbsplit.errors import MbsplitError
from mbsplit.knowledge import Knowledge
from mbsplit.learning.design_effects import Floats, design_effects
from mbsplit.model.network import Variable
from mbsplit.model.table import MISSING, Table, Visits
from mbsplit.reading.visits import with_copies
from mbsplit_learners.local.fitted import Fitted, Kind
from mbsplit_learners.priors import Priors

_NOTABLE = 1.2
"""A design effect below this is within the noise of its own estimate."""
_COVERED = 0.9
"""The share of the pairs of varying columns for which the rows' weights alone are cautious enough."""
_DEAREST = 600
"""In nits: a prior probability cannot be much smaller."""


class Repeats:
    """`table` is the one given, as the engine should see it, and `read` is the one given with its lagged copies."""

    def __init__(self, table: Table, visits: Visits) -> None:
        self.series = visits.series
        self.read = table = with_copies(table)
        self._places = {column.name: place for place, column in enumerate(table.columns)}
        self.context = self.series.context(self._places)
        weights = np.ones(len(visits.steps)) if table.weights is None else table.weights
        self._whole = (visits.earlier_rows() >= 0).all(0) & (weights > 0)
        copies = [self._places[copy] for copy in self.series.copies]
        self._has_gaps = bool((table.codes[copies][:, self._whole] == MISSING).any())
        self._first = np.zeros(len(weights), np.bool_)
        if self.series.constant:
            order = np.lexsort([visits.steps, weights == 0, visits.subjects])
            self._first[order[np.unique(visits.subjects[order], return_index=True)[1]]] = True
        self._effects = design_effects(table, visits, self._whole)
        among_varying = self._effects[[self._places[name] for name in self.series.varying]]
        pairs = among_varying[~np.eye(len(among_varying), dtype=np.bool_)]
        self._shared = shared if len(pairs) and (shared := float(np.quantile(pairs, _COVERED))) > _NOTABLE else 1.0
        self.table = self._as_sent(weights * self._worth())

    def _worth(self) -> Floats:
        """[row]: its share of a case. A row that sends its subject's constants is a whole one."""
        rest = self._whole & ~self._first
        left = self._whole.sum() / self._shared - (self._whole & self._first).sum()
        return np.where(self._first, 1.0, rest * max(left, 0) / max(rest.sum(), 1))

    def _as_sent(self, weights: Floats) -> Table:
        table, places = self.read, self._places
        unsent = np.zeros(table.codes.shape, np.bool_) if table.interventions is None else table.interventions.copy()
        unsent[[places[name] for name in self.context]] = True
        unsent[[places[name] for name in self.series.copies if self._has_gaps]] = ~self._whole & (weights > 0)
        unsent[[places[name] for name in self.series.constant]] |= ~self._first
        unsent[[places[name] for name in self.series.varying]] |= ~self._whole & (weights > 0)
        codes, numbers = table.codes.copy(), dict(table.numbers)
        for copy, (name, _) in self.series.copies.items():  # No family reads these cells, so they need no filling in.
            codes[places[copy], ~self._whole] = codes[places[name], ~self._whole]
            if name in numbers:
                numbers[copy] = np.where(self._whole, numbers[copy], numbers[name])
        return replace(table, codes=codes, numbers=numbers, weights=weights, interventions=unsent)

    def knowledge(self, known: Knowledge | None) -> Knowledge:
        """The user's knowledge, whose tiers hold within a step, and the order of time."""
        known, series, context = known or Knowledge(), self.series, set(self.context)
        tiers = [[name for name in tier if name not in context] for tier in known.tiers]
        ranked = [pair for earlier, later in combinations(tiers, 2) for pair in product(earlier, later)]
        copies = list(series.copies) if self._has_gaps else []
        first = [name for name in self.context if not self._has_gaps or name == series.time]
        constant, varying = set(series.constant), set(series.varying)
        for earlier, later in [*ranked, *known.precedences, *known.required]:
            if earlier in varying and later in constant:
                raise MbsplitError(
                    f"the knowledge puts {earlier!r} before {later!r}, but a column that never changes within a "
                    f"subject comes before all that do: if {later!r} is an outcome, learn from one row for each subject"
                )
        forbidden = [*known.forbidden, *product(first, series.constant), *product(series.constant, copies)]
        forbidden += [pair for tier in known.closed_tiers for pair in permutations(tiers[tier], 2)]
        forbidden += [(later, earlier) for earlier, later in ranked if known.direct_tiers]
        precedences = [*known.precedences, *([] if known.direct_tiers else ranked)]
        own = [first, series.constant, copies, series.varying]
        return replace(
            known, tiers=own, closed_tiers=[0], direct_tiers=False, forbidden=forbidden, precedences=precedences
        )

    def priced(self, priors: Priors, names: Sequence[str]) -> Priors:
        """With a dearer prior for each arc whose evidence the weights still overstate, as that from a constant is.

        If its saving is overstated r times, it must save r times what an arc and its parameters usually cost.
        """
        number, columns, arcs = {name: at for at, name in enumerate(names)}, self.read.columns, dict(priors.arcs)
        ratios, copies = self._effects / self._shared, self.series.copies
        usual, each_parameter = math.log(len(names)), math.log(max(self._whole.sum(), 2)) / 2
        for place, varying in np.argwhere(ratios > _NOTABLE).tolist():
            parent, child = columns[place], columns[self._places[self.series.varying[varying]]]
            arc = number[parent.name], number[child.name]
            stated = arc in priors.arcs or priors.arcs.get(arc[::-1], 0) > 0 or arc[::-1] in priors.precedences
            if stated or copies.get(parent.name, [parent.name])[0] == child.name:
                continue
            parameters = math.prod(1 if each.ordered else len(each.states) - 1 for each in (parent, child))
            cost = usual + (ratios[place, varying] - 1) * (usual + parameters * each_parameter)
            arcs[arc] = math.exp(-min(cost, _DEAREST)) / 2
        return replace(priors, arcs=arcs)

    def as_given(self, variable: Variable) -> Variable:
        """The time or a lagged copy, which the engine never models, with its column's own distribution."""
        if variable.scale is not None:
            model = Fitted(Kind.REGRESSION, intercepts=np.zeros(1), response=variable.scale.scores)
        else:
            name = self.series.copies.get(variable.name, [variable.name])[0]
            seen = np.bincount(self.read.codes[self._places[name]], self.read.weights, MISSING)
            counts = seen[: len(variable.states)] + 0.5
            model = Fitted(Kind.TABLE, counts / counts.sum(), support=counts.sum(keepdims=True))
        return replace(variable, parents=(), model=model)

    def notes(self) -> tuple[str, ...]:
        """For the summary."""
        series, rows, notes = self.series, len(self._whole), []
        if series.constant:
            notes.append(f"counted once for each {series.subject}: {', '.join(series.constant)}")
        if series.lags:
            order = f"in order of {series.time}" if series.time else "in the file's order"
            notes.append(
                f"{order}, with arcs from up to {series.lags} step{'s' * (series.lags > 1)} before (see --lags); "
                f"{self._whole.sum():,} of the {rows:,} rows have those earlier visits"
            )
        if self._shared > 1:
            notes.append(f"rows resemble their neighbours more than arcs explain: {self._shared:.1f} count as one case")
        return tuple(notes)
