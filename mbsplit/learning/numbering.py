"""Between the user's names and the engine's numbers.

The engine numbers columns in the order of their names and sorts rows by their contents, so the network is the same
however the table was arranged.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import count

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mbsplit.knowledge import Knowledge, to_priors
from mbsplit.learning.context import without_explaining
from mbsplit.learning.findings import Evidence, Findings
from mbsplit.learning.options import Options
from mbsplit.learning.repeats import Repeats
from mbsplit.learning.runners_up import runners_up
from mbsplit.learning.skips import skip_notes
from mbsplit.model.network import Network, Variable
from mbsplit.model.result import EquivalenceClass, LatentEvidence, Ranking, Result, Subnet
from mbsplit.model.table import Column, Table
from mbsplit_learners.data.rows import gather_rows
from mbsplit_learners.local.bases import TRAIT_GRID
from mbsplit_learners.local.fitted import Scale
from mbsplit_learners.local.scales import make_scale
from mbsplit_learners.local.table import SCORES
from mbsplit_learners.model import Model
from mbsplit_learners.parameters import Parameters
from mbsplit_learners.priors import Arc, Priors
from mbsplit_learners.structure.equivalence import compelled_arcs

_CLEARLY = 0.999  # the probability of an arc whose other direction is longer by 7 nits


def _noted(column: Column, twins: tuple[str, ...]) -> Column:
    if len(twins) == 1:
        return column
    other = next(name for name in twins if name != column.name)
    more = f" and {len(twins) - 2} more" if len(twins) > 2 else ""
    note = f"says the same as {other}{more}, so which of them has the arcs is arbitrary"
    return replace(column, note="; ".join(filter(None, [column.note, note])))


def _levels(column: Column) -> NDArray[np.float64]:
    """The values of an ordered column's states: the numbers that they name, or else their ranks."""
    values = pd.to_numeric(pd.Series(column.states), errors="coerce").to_numpy(np.float64)
    rising = np.isfinite(values).all() and (np.diff(values) > 1e-6 * np.ptp(values)).all()
    return values if rising else np.arange(len(values), dtype=np.float64)


class Numbering:
    """A table and what is known of it, ready for the engine."""

    def __init__(self, table: Table, knowledge: Knowledge | None, options: Options) -> None:
        self.repeats = Repeats(table, table.visits) if table.visits else None
        self.notes = *(self.repeats.notes() if self.repeats else ()), *skip_notes(table)
        self.series = self.repeats.series if self.repeats else None
        self.table, self.options = self.repeats.read if self.repeats else table, options
        self.tiers = () if knowledge is None else tuple(map(tuple, knowledge.tiers))
        if self.repeats:
            table, knowledge = self.repeats.table, self.repeats.knowledge(knowledge)
            self.tiers = self.tiers or tuple(tuple(tier) for tier in knowledge.tiers if tier)
        order = sorted(range(len(table.columns)), key=lambda index: table.columns[index].name)
        self.columns = tuple(table.columns[index] for index in order)
        self.priors, self.declared = Priors(), tuple[str, ...]()
        if knowledge is not None:
            self.priors, self.declared = to_priors(
                knowledge,
                Table(self.columns, table.codes, set_aside=table.set_aside),
                not SCORES[options.score_name].every_kind,
            )
        if self.repeats:
            self.priors = self.repeats.priced(self.priors, [column.name for column in self.columns])
        forced = None if table.interventions is None else table.interventions[order]
        experiments = self.table.interventions
        self._experimental = set() if experiments is None else {*np.flatnonzero(experiments[order].any(1)).tolist()}
        self._copies = self.series.copies if self.series else {}
        arities = np.array([len(column.states) for column in self.columns])
        scales, levels, positions = {}, {}, {}
        for variable, column in enumerate(self.columns if SCORES[options.score_name].every_kind else ()):
            if column.numeric:
                scales[variable] = self._scale(column)
                positions[variable] = scales[variable].positions(table.numbers[column.name]).astype(np.float32)
            elif column.ordered:
                levels[variable] = _levels(column)
        rows, self._row_of = gather_rows(arities, table.codes[order], table.weights, forced, positions)
        self.evidence = Evidence(rows, self.priors, scales, levels)

    def _scale(self, column: Column) -> Scale:
        """A lagged copy has the scale of its column. Time has no ends for its values to pile up at."""
        table, name = self.table, self._copies.get(column.name, [column.name])[0]
        scale = make_scale(table.numbers[name], table.weights, column.cuts or ())
        return replace(scale, closed=(False, False)) if self.series and name == self.series.time else scale

    def names(self, model: Model) -> dict[int, str]:
        """Discovered latents are H1, H2 and so on, in the order of their children, passing over names in use."""
        names = dict(enumerate([*(column.name for column in self.columns), *self.declared]))
        found = [latent for latent in model.latents if latent not in names]
        if found:
            taken = {name.casefold() for name in [*names.values(), *self.table.set_aside]}
            free = (f"H{number}" for number in count(1) if f"h{number}" not in taken)
            children = model.children()
            names |= zip(sorted(found, key=lambda latent: sorted(children[latent])), free, strict=False)
        return names

    def result(self, found: Findings, parameters: Parameters, finished: bool) -> Result:
        if self.repeats:
            context = {*self.repeats.context}
            found = without_explaining(found, {at for at, each in enumerate(self.columns) if each.name in context})
        model, names = found.model, self.names(found.model)

        def named(variables: Iterable[int]) -> tuple[str, ...]:
            return tuple(names[variable] for variable in variables)

        def named_arcs(arcs: Iterable[Arc]) -> tuple[tuple[str, str], ...]:
            return tuple((names[parent], names[child]) for parent, child in sorted(arcs))

        latents = [variable for variable in names if variable in model.latents]
        number = {name: variable for variable, name in names.items()}
        shown = [*(number[column.name] for column in self.table.columns), *latents]
        variables = {names[variable]: self._variable(variable, model, parameters, names) for variable in shown}
        if self.repeats:
            variables |= {name: self.repeats.as_given(variables[name]) for name in self.repeats.context}
        network = Network(variables.values())
        columns = [column for column in self.table.columns if column.name not in self._copies]
        return Result(
            network=network,
            message_length=parameters.length,
            rows=self.table.codes.shape[1],
            latents=tuple(self._evidence(latent, model, names) for latent in latents),
            latent_posteriors=self._posteriors({names[each]: each for each in latents}, parameters, network),
            arc_probabilities={(names[a], names[b]): p for (a, b), p in sorted(found.arc_probabilities.items())},
            rankings=tuple(
                Ranking(named(group), tuple(EquivalenceClass(one.probability, named_arcs(one.arcs)) for one in classes))
                for group, classes in found.rankings
            ),
            blankets={names[target]: named(sorted(blanket)) for target, blanket in enumerate(found.blankets)},
            partitions=tuple(map(named, found.partitions)),
            subnets=tuple(self._subnet(index, subnet, names) for index, subnet in enumerate(found.subnets, 1)),
            columns=tuple(_noted(each, named(found.twins[number[each.name]])) for each in columns),
            set_aside=self.table.set_aside,
            settled_arcs=named_arcs(arc for arc in model.arcs() if self._is_settled(*arc)),
            finished=finished,
            runners_up=runners_up(found.near_misses, model, names),
            form_arcs=named_arcs(self._settled_by_form(found)),
            cases=None if self.table.weights is None and not self.repeats else float(self.evidence.rows.weights.sum()),
            unseen_pairs=named_arcs(found.unseen_pairs),
            notes=self.notes,
            series=self.series,
            tiers=self.tiers,
            source=self.table.source,
            weighted_by=self.table.weighted_by,
            latents_sought=self.options.latents,
        )

    def _variable(self, variable: int, model: Model, parameters: Parameters, names: dict[int, str]) -> Variable:
        parents, fitted = tuple(names[parent] for parent in model.parents[variable]), parameters.fitted[variable]
        if variable not in model.latents:
            column, scale = self.columns[variable], self.evidence.scales.get(variable)
            return Variable(
                column.name, column.states, parents, cuts=column.cuts, model=fitted, scale=scale, ordered=column.ordered
            )
        latent, values = model.latents[variable], None
        states = tuple(f"s{state}" for state in range(1, latent.states + 1))
        if latent.trait:
            shares = np.average(parameters.beliefs[variable], axis=0, weights=self.evidence.rows.weights)
            centred = TRAIT_GRID - (shares * TRAIT_GRID).sum()
            values = tuple((centred / np.sqrt((shares * centred**2).sum() + 1e-9)).tolist())
        return Variable(
            names[variable], states, parents, latent=True, model=fitted, ordered=bool(latent.trait), trait=values
        )

    def _evidence(self, variable: int, model: Model, names: dict[int, str]) -> LatentEvidence:
        latent, trigger = model.latents[variable], None
        if latent.trigger is not None:
            w, x, y, z = (names[each] for each in latent.trigger)
            trigger = w, x, y, z
        return LatentEvidence(names[variable], float(latent.saving), trigger, names[variable] in self.declared)

    def _posteriors(self, latents: dict[str, int], parameters: Parameters, network: Network) -> pd.DataFrame:
        labels = [(name, state) for name in latents for state in network[name].states]
        values = np.zeros((len(labels), len(self._row_of)), np.float32)
        beliefs = (q for latent in latents.values() for q in parameters.beliefs[latent].T.astype(np.float32))
        for q, out in zip(beliefs, values, strict=True):
            q.take(self._row_of, out=out, mode="clip")
        columns = pd.MultiIndex.from_tuples(labels, names=["latent", "state"])
        return pd.DataFrame(values.T, columns=columns, copy=False)

    def _subnet(self, index: int, subnet: Model, names: dict[int, str]) -> Subnet:
        own = {latent: f"H{-latent} of subnet {index}" for latent in subnet.latents}
        variables = tuple(names[variable] for variable in sorted(subnet.parents) if variable not in own)
        arcs = tuple(sorted((own.get(a) or names[a], own.get(b) or names[b]) for a, b in subnet.arcs()))
        return Subnet(variables, tuple(own.values()), arcs, sum(subnet.costs.values()))

    def _settled_by_form(self, found: Findings) -> list[Arc]:
        """The arcs at a number that nothing else directs, but that the posterior all but never turns round."""
        model, chances, scales = found.model, found.arc_probabilities, self.evidence.scales
        order = {variable: place for place, variable in enumerate(model.parents)}
        settled = [(order[a], order[b]) for a, b in model.arcs() if self._is_settled(a, b)]
        compelled = compelled_arcs(
            [[order[parent] for parent in parents] for parents in model.parents.values()], settled
        )
        return [
            (parent, child)
            for parent, child in model.arcs()
            if scales.keys() & {parent, child}
            and (order[parent], order[child]) not in compelled
            and chances.get((parent, child), 0) > _CLEARLY
            and not model.latents.keys() & {parent, child}
        ]

    def _is_settled(self, parent: int, child: int) -> bool:
        priors = self.priors
        tiered = priors.tiers.get(parent, np.inf) < priors.tiers.get(child, -1)
        stated = priors.arcs.get((parent, child)) == 1 or priors.arcs.get((child, parent)) == 0
        return tiered or stated or (parent, child) in priors.precedences or bool({parent, child} & self._experimental)
