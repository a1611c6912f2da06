"""One family with its form settled, ready to be fitted while some of its members are summed out.

A *slice* is a combination of the states of the family's seen members. A table or a tree gives each slice and joint
state of the unseen members a cell. An additive model has a design instead, whose entries are the slices or, where
those would be nearly as many, the rows themselves.
"""

import math
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from mbsplit_learners.compiled.arrays import Floats, Indices, Ints, Words, aligned_zeros, summed_by
from mbsplit_learners.compiled.kernel import brief_kernel
from mbsplit_learners.compiled.lanes import padded
from mbsplit_learners.compiled.reference import Pinned, address_of
from mbsplit_learners.completion.rows import Node, complete_rows
from mbsplit_learners.data.rows import WORD, Rows, add_to_hashes, distinct, is_set
from mbsplit_learners.limits import MAX_JOINT_STATES
from mbsplit_learners.local import additive
from mbsplit_learners.local import design as layout
from mbsplit_learners.local.bases import curves_of, interpolate
from mbsplit_learners.local.censored import fill_censored
from mbsplit_learners.local.design import Design, make_design, pin_design, set_sizes
from mbsplit_learners.local.families import ask
from mbsplit_learners.local.fitted import Fitted, Kind, Scale
from mbsplit_learners.local.form import CENSORED
from mbsplit_learners.local.models import Family, Form, LocalModels
from mbsplit_learners.local.soft_tables import cost_tables, make_tables

NOT_SENT = np.iinfo(np.uint32).max
"""The cell of a slice in which an experiment set the child."""
_KEPT_ROWS = 1 << 22  # over all the parts that are kept for reuse
_ROWS_PER_SLICE = 4  # with fewer, a design reads the rows


@dataclass(eq=False)
class Part:
    family: Family
    form: Form
    size: int = 0
    """How many cells it has."""
    slice_of: Indices | None = None
    """[row]. None if its design's entries are the rows."""
    cells: Indices | None = None
    """[slice, joint state]"""
    design: Pinned[Design] | None = None
    features: tuple[tuple[int, int], ...] = ()
    """For each of the design's features after the constant: its parent's place, and which of that parent's it is."""
    started: bool = False
    """Whether the design holds weights from an earlier fit."""


class Fitter:
    """Makes the parts of one task's families, and turns fitted parts into models."""

    def __init__(self, models: LocalModels, scales: dict[int, Scale]) -> None:
        self.models, self.rows, self.scales = models, models.rows, scales
        self.perform = address_of(additive.perform, layout.EXAMPLE)
        self._kept: OrderedDict[Hashable, Part] = OrderedDict()
        self._shared: tuple[Floats, Floats] | None = None

    def shared(self) -> tuple[Floats, Floats]:
        """The masses and logs, as [joint state, row], of all designs that read the rows."""
        if self._shared is None:
            masses, logs = aligned_zeros((2, MAX_JOINT_STATES * len(self.rows.weights)), np.float64, np.empty)
            self._shared = masses, logs
        return self._shared

    def part(self, family: Family, form: Form, unseen: tuple[int, ...]) -> Part:
        """The joint states of `unseen` count with the last varying fastest."""
        arities, keys = self.rows.arities, self.models.keys
        seen = [member for member in family if member not in unseen]
        key = family, form if form.kind else form.fixed_cost, unseen, arities[[*unseen]].tobytes(), keys[seen].tobytes()
        if key not in self._kept:
            self._kept[key] = self._make(family, form, seen, unseen)
            if len(self._kept) > max(_KEPT_ROWS // len(self.rows.weights), 1):
                self._kept.popitem(last=False)
        self._kept.move_to_end(key)
        return self._kept[key]

    def _make(self, family: Family, form: Form, seen: list[int], unseen: tuple[int, ...]) -> Part:
        rows, part, members = self.rows, Part(family, form), np.array(family)
        counted = form.kind in (Kind.TABLE, Kind.TREE)
        if not counted and (rows.numbers[seen] >= 0).any():
            return self._with_design(part, unseen, None)
        slice_of, examples = _find_slices(rows, self.models.keys, np.array(seen, np.int64), family[-1])
        if counted:
            tree = np.zeros(0, np.int64) if form.tree is None else form.tree
            part.slice_of, part.cells = slice_of, _find_cells(rows, members, np.array(unseen, np.int64), examples, tree)
            part.size = int(form.leaves * rows.arities[family[-1]] or rows.arities[members].prod())
        elif len(examples) * _ROWS_PER_SLICE > len(rows.weights):
            self._with_design(part, unseen, None)
        else:
            joint, entries = math.prod(rows.arities[[*unseen]].tolist()), padded(len(examples))
            part.slice_of, part.size = slice_of, joint * entries
            part.cells = np.add.outer(np.arange(len(examples)), np.arange(joint) * entries).astype(np.uint32)
            self._with_design(part, unseen, examples)
        return part

    def _with_design(self, part: Part, unseen: tuple[int, ...], examples: Indices | None) -> Part:
        rows, bases, form, family, child = self.rows, self.models.bases, part.form, part.family, part.family[-1]
        features = [(place, first + each) for place, (first, count) in enumerate(form.terms) for each in range(count)]
        part.features = tuple(sorted(features, key=lambda feature: family[feature[0]] in unseen))
        hidden = sum(family[place] in unseen for place, _ in features)
        first = 1 + form.censored  # a censored response is a column, before the parents' own
        seen, sizes = first + len(features) - hidden, np.zeros(layout.SIZE + 1, np.int64)
        if not set_sizes(sizes, CENSORED if form.censored else int(form.kind), rows.arities[child], seen, hidden):
            raise ValueError("a form is too large for a design")
        states = np.indices(rows.arities[[*unseen]].tolist()).reshape(len(unseen), -1 if unseen else 1)
        count = len(rows.weights) if examples is None else len(examples)
        entries, joint, chosen = padded(count), states.shape[1], slice(None) if examples is None else examples
        shared = self.shared() if examples is None else None
        design = make_design(entries, seen, joint, hidden, int(sizes[layout.OUTPUTS]), int(sizes[layout.SIZE]), shared)
        sizes[[layout.SHAPED, layout.ENTRIES, layout.STATES]] = form.shaped, entries, joint
        design.sizes[:] = sizes
        design.figures[[layout.ACCURACY, layout.LEAST_NOISE]] = form.accuracy, form.least_noise

        def fill(variable: int, heights: Floats, if_seen: Floats, if_unseen: Floats) -> None:
            if variable in unseen:
                if_unseen[:] = heights[states[unseen.index(variable)]]
            elif rows.numbers[variable] >= 0:
                interpolate(heights, rows.located(variable), if_seen)
            else:
                heights.take(rows.codes[variable, chosen], out=if_seen[:count], mode="clip")

        columns = design.columns.reshape(seen, entries)
        columns[:, count:], columns[0, :count] = 0, rows.sent(child)[chosen] if bases.masks[child] else 1
        for index, (place, feature) in enumerate(part.features, first):
            out = columns[index] if index < seen else design.levels[:, index - seen]
            fill(family[place], curves_of(bases, family[place])[feature], out, out)
        outcomes = np.arange(rows.arities[child], dtype=np.float64) if form.response is None else form.response
        if form.censored:
            low, high = bases.closed[child].tolist()
            fill_censored(outcomes, rows.located(child), low, high, columns[1], design.outcomes)
        else:
            fill(child, outcomes, design.outcomes, design.unseen_outcomes)
        part.design = Pinned(design, pin_design)
        return part

    def row_logs(self, part: Part) -> Floats:
        """[joint state, row], for a fitted part whose design reads the rows."""
        assert part.design is not None
        logs = self.shared()[1][: part.design.state.sizes[layout.STATES] * len(self.rows.weights)]
        logs[:] = 0
        ask(self.perform, part.design.address, additive.ADD_LOGS, 0)
        return logs.reshape(-1, len(self.rows.weights)).copy()

    def fit_columns(self, family: Family, form: Form) -> Fitted:
        """The model of a family whose members are all seen."""
        if form.kind is Kind.TABLE and (counts := self.models.counts(family)) is not None:
            return self.fitted(Part(family, form), counts.ravel())
        part, masses = self.part(family, form, ()), self.rows.weights
        if part.slice_of is not None and part.cells is not None:
            sent = part.cells[:, 0] != NOT_SENT
            masses = summed_by(part.cells[sent, 0], summed_by(part.slice_of, masses)[sent], part.size)
        if part.design is not None:
            part.design.state.masses[: len(masses)] = masses
            ask(self.perform, part.design.address, additive.FIT, 0)
            for _ in range(3 * form.shaped):
                ask(self.perform, part.design.address, additive.REFIT, 1)
        return self.fitted(part, masses)

    def column_logs(self, family: Family, picked: Ints) -> Floats:
        """Some rows' log probabilities under a family whose members are all seen, up to a constant."""
        form, rows = self.models.form(family), self.rows
        if form is None:
            return np.zeros(len(picked))
        model = self.fit_columns(family, form)
        if form.kind is Kind.TABLE and not self.models.is_number(family[-1]):
            return np.log(model.table[tuple(rows.codes[member, picked] for member in family)])
        nodes = [Node((), None, int(rows.arities[member]), self.scales.get(member)) for member in family]
        nodes[-1] = Node(tuple(range(len(family) - 1)), model, nodes[-1].states, nodes[-1].scale)
        return complete_rows(
            nodes, np.array([rows.located(member)[picked] for member in family]), None, 0
        ).log_probabilities

    def fitted(self, part: Part, counts: Floats) -> Fitted:
        """From a part's design as it stands, or from its soft counts: their posterior mean under the best prior."""
        if part.design is not None:
            return self._additive(part, part.design.state)
        rows, priors, child = self.rows, self.models.priors, part.family[-1]
        tables = make_tables(np.array([counts.size]), rows.first[[child]], rows.arities[[child]])
        cost_tables(tables, priors, counts)
        pseudo_counts = priors.pseudo_counts[rows.first[child] :][: rows.arities[child], tables.lanes[0]]
        shape = rows.arities[[*part.family]] if part.form.tree is None else (-1, rows.arities[child])
        smoothed = counts.reshape(shape) + pseudo_counts
        table, support = smoothed / smoothed.sum(-1, keepdims=True), np.asarray(smoothed.sum(-1))
        if part.form.tree is None:
            return Fitted(Kind.TABLE, table, support=support)
        return Fitted(Kind.TREE, table, part.form.tree, support=support)

    def _additive(self, part: Part, design: Design) -> Fitted:
        form, leading = part.form, design.weights[: design.sizes[layout.LEADING]]
        weights = design.weights[len(leading) :].reshape(-1, design.sizes[layout.OUTPUTS])
        if form.censored:
            spread, weights = 1 / weights[1, 0], -np.delete(weights, 1, axis=0) / weights[1, 0]
        else:
            spread = math.exp(leading[0]) if form.kind is Kind.REGRESSION else 1.0
        curves = [curves_of(self.models.bases, parent) for parent in part.family[:-1]]
        effects = tuple(np.zeros((each.shape[1], weights.shape[1])) for each in curves)
        for (place, feature), weight in zip(part.features, weights[1:] / spread, strict=True):
            effects[place][:] += curves[place][feature][:, None] * weight
        intercepts = np.append(0, leading) - weights[0] if form.kind is Kind.ORDINAL else weights[0] / spread
        if form.response is None:
            return Fitted(form.kind, effects=effects, intercepts=intercepts)
        noise = design.noise.copy() if form.shaped else np.zeros(0)
        return Fitted(form.kind, effects=effects, intercepts=intercepts, response=form.response / spread, noise=noise)


@brief_kernel
def _find_slices(rows: Rows, keys: Words, seen: Ints, child: int) -> tuple[Indices, Indices]:
    """Each row's slice, and each slice's first row. The rows in which the child is not sent share one."""
    hashes, natural = np.zeros(len(rows.weights), np.uint64), rows.first[child] + rows.arities[child]
    for variable in seen:
        add_to_hashes(hashes, rows.codes[variable], keys[variable])
    for word in range(rows.bits.shape[1]):
        if ~rows.bits[natural, word]:
            for row in range(word * WORD, (word + 1) * WORD):
                hashes[row] = hashes[row] if is_set(rows.bits, natural, row) else np.uint64(1)
    return distinct(hashes)


@brief_kernel
def _find_cells(rows: Rows, family: Ints, unseen: Ints, examples: Indices, tree: Ints) -> Indices:
    """[slice, joint state]: its cell of a tree's leaves, or with no tree of the table."""
    joint, child, periods = 1, family[-1], np.zeros(len(family), np.int64)
    for latent in unseen[::-1]:
        for place, member in enumerate(family):
            periods[place] = joint if member == latent else periods[place]
        joint *= rows.arities[latent]
    states = np.zeros((joint, len(family)), np.int64)
    for state in range(joint):
        for place, member in enumerate(family):
            states[state, place] = state // periods[place] % rows.arities[member] if periods[place] else 0
    cells, codes = np.empty((len(examples), joint), np.uint32), np.zeros(len(family), np.int64)
    for entry, row in enumerate(examples):
        sent = is_set(rows.bits, rows.first[child] + rows.arities[child], row)
        for place, member in enumerate(family):
            codes[place] = 0 if periods[place] else rows.codes[member, row]
        for state in range(joint):
            cell = at = 0
            if len(tree):
                while tree[at] >= 0:
                    at = tree[at + 1 + codes[tree[at]] + states[state, tree[at]]]
                cell = (-1 - tree[at]) * rows.arities[child] + codes[-1] + states[state, -1]
            else:
                for place, member in enumerate(family):
                    cell = cell * rows.arities[member] + codes[place] + states[state, place]
            cells[entry, state] = cell if sent else NOT_SENT
    return cells
