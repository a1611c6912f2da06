"""`mbsplit.effect`: a table and a question in, an estimate with its interval out."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from mbsplit.comparison.graphs import observed_names, opened
from mbsplit.effects.answers import Effect
from mbsplit.effects.cases import experiment_rows
from mbsplit.effects.plans import experiment_plan, forward_plan, make_plans
from mbsplit.effects.question import pose
from mbsplit.effects.readings import Order, readings
from mbsplit.effects.study import Study
from mbsplit.effects.verdict import verdict
from mbsplit.effects.wording import listed
from mbsplit.errors import MbsplitError
from mbsplit.formats import Model, network_of
from mbsplit.knowledge import Knowledge, as_knowledge, to_priors
from mbsplit.learning.options import sort_options
from mbsplit.model.mixed_graph import MixedGraph
from mbsplit.model.network import Network
from mbsplit.model.result import Result
from mbsplit.model.table import Data
from mbsplit.reading.encode import read_table
from mbsplit.reading.options import ReadOptions
from mbsplit.reading.text import suggest, tidy_all
from mbsplit.reading.visits import with_copies
from mbsplit.running.stages import Progress


def effect(
    data: Data,
    *,
    treatment: str,
    outcome: str,
    model: Model | MixedGraph | None = None,
    values: Sequence[object] | None = None,
    state: object = None,
    given: Mapping[str, object] | None = None,
    knowledge: Knowledge | str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Effect:
    """Estimate how much setting the treatment changes the outcome, with a 95% interval.

    Args:
        data: a path, a pandas DataFrame or an Arrow table.
        treatment: the column that would be set.
        outcome: the column that may change.
        model: a result, a network, a graph or a file of one. If None, a network is learned from `data`.
        values: the treatment's two values, as (from, to). By default its first and last state, or its quartiles.
        state: the state of the outcome whose probability is wanted. By default the last, or for a number its mean.
        given: a subgroup, as a value or a range (low, high) for each of some columns. None leaves an end open.
        knowledge: as for `learn`. Whatever it puts before the treatment is adjusted for.
        progress: as for `learn`.
        **options: any other option of `learn`. With a model, only `seed` and those that read the table matter.

    Raises:
        MbsplitError: the data, the model, the knowledge or the question is at fault.
    """
    learning, running, reading = sort_options(options)
    known = as_knowledge(knowledge)
    model = None if model is None else opened(model)
    unbinned = _unbinned(reading, tidy_all([treatment, outcome, *(given or ())]))
    as_read = read_table(data, unbinned)
    table = with_copies(as_read)
    question = pose(table, treatment, outcome, values, state, given)
    if known is not None:
        known = replace(known, direct_tiers=False)  # an effect takes tiers as an order in time
        to_priors(known, table)  # refuses names that the table lacks, and contradictions
    order = Order(known or Knowledge(tiers=model.tiers if isinstance(model, Result) else ()))
    if late := sorted(order.after(question.treatment.name).intersection(question.given)):
        raise MbsplitError(f"{late[0]!r} comes after the treatment, so it cannot choose a subgroup")

    if (rows := experiment_rows(table, question)) is not None:
        study = Study(table, question, learning.seed, {}, rows)
        plan = experiment_plan(order, question, [column.name for column in table.columns])
        return verdict(study, study.answers([plan], progress), True, ())
    if model is None:
        from mbsplit.learning.api import learn_table

        as_asked = as_read if unbinned == reading else read_table(data, reading)
        model = learn_table(as_asked, known, learning, running, progress)
    study = Study(table, question, learning.seed, _dimensions(model), learned=isinstance(model, Result))
    return _by_model(model, study, order, progress)


def _unbinned(reading: ReadOptions, asked: Collection[str]) -> ReadOptions:
    """Adjusting for a number by its bin would leave some confounding, so only the question's own cuts are kept."""
    cuts = {name: cuts for name, cuts in reading.cuts.items() if name in asked}
    return replace(reading, bins=None, cuts=cuts, numeric=(*reading.numeric, *sorted(reading.cuts.keys() - cuts)))


def _dimensions(model: Network | Result | MixedGraph) -> dict[str, int]:
    """A trait or a number acts through one number, and k classes through k − 1."""
    variables = {} if isinstance(model, MixedGraph) else network_of(model).variables
    return {name: max(len(each.states) - 1, 1) for name, each in variables.items() if not (each.trait or each.scale)}


def _by_model(model: Network | Result | MixedGraph, study: Study, order: Order, progress: Progress | None) -> Effect:
    question, shown = study.question, observed_names(model)
    treatment, outcome = question.treatment.name, question.outcome.name
    for name in treatment, outcome:
        if name not in shown:
            raise MbsplitError(f"the model has no observed variable {name!r}{suggest(name, shown)}")
    found = readings(model, order, treatment, outcome)
    columns = {column.name for column in study.table.columns}
    observed = columns - (set(found[0].dag) - set(shown))
    plans, ordered = make_plans(found, order, question, observed), outcome in order.after(treatment)
    if not study.learned:
        ordered = plans[0].ordered
    elif [plan.routes[0].method for plan in plans] == ["outcome first"] and outcome not in order.before(treatment):
        # A learned direction can be wrong however probable it is, so it cannot rule out an effect by itself.
        plans.append(forward_plan(found[0], order, question, observed))
    notes = []
    if absent := [name for name in shown if name not in columns]:
        notes.append(f"The table gives no values of {listed(absent)}, which is taken to be hidden.")
    if study.table.visits and study.table.visits.series.lags:
        notes.append("This is the effect within one step, with all earlier steps as they were.")
    if not isinstance(model, MixedGraph) and not model.finished:
        notes.append("The search for the network was cut short.")
    return verdict(study, study.answers(plans, progress), ordered, notes)
