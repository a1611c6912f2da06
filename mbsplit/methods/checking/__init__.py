"""`mbsplit.check`: where a table contradicts a model, and how well the model predicts rows that it has not seen."""

from dataclasses import replace
from typing import Any

from mbsplit.comparison.graphs import drawn, observed_names, opened
from mbsplit.errors import MbsplitError
from mbsplit.formats import Model, network_of
from mbsplit.inference.prediction import NewRows
from mbsplit.methods.checking.findings import Check
from mbsplit.methods.checking.fit import cross_validated_fit, for_new_rows, own_fit
from mbsplit.methods.checking.independences import implied_independences
from mbsplit.model.mixed_graph import MixedGraph
from mbsplit.model.result import Result
from mbsplit.model.table import Data, Table
from mbsplit.options import check_whole
from mbsplit.reading.encode import read_table
from mbsplit.reading.options import ReadOptions
from mbsplit.reading.text import quote


def check(model: Model | MixedGraph, data: Data, *, fit: bool = True, seed: int = 0, **reading: Any) -> Check:
    """Test each independence that the model implies, and measure its fit.

    Args:
        model: a result, a network, a graph, or a file of one. A `.txt` file is a graph in Tetrad's format.
        data: a path, a pandas DataFrame or an Arrow table. A variable that it lacks is taken to be hidden.
        fit: whether to measure the fit too.
        seed: decides the folds of a cross-validated fit.
        **reading: the options of `learn` that say how the table is read.

    Raises:
        MbsplitError: the model, the data or an option is at fault.
    """
    check_whole("seed", seed, 0, 2**63 - 1)
    model, options = opened(model), ReadOptions(**reading)
    if isinstance(model, MixedGraph):
        network, dag = None, drawn(model)[1]
    else:
        network = network_of(model)
        dag = network.graph
        if network.series:
            raise MbsplitError(
                "the model was learned from repeated measures or a time series, and a check needs independent rows: "
                "`mbsplit predict` scores it on new ones"
            )
    shown = observed_names(model)
    table = read_table(data, options, repeats=False)
    columns = [column.name for column in table.columns]
    if len(set(shown).intersection(columns)) < 2:
        raise MbsplitError(
            f"a check needs two variables that both the model ({quote(shown)}) and the table ({quote(columns)}) have"
        )
    table = _only(table, set(shown))

    notes = []
    if absent := [name for name in shown if name not in columns]:
        notes.append(f"The table gives no values of {quote(absent, 8)}, which is taken to be hidden.")
    learned_from = model.rows if isinstance(model, Result) else None
    rows = None if network is None else NewRows(network, data, for_new_rows(options))
    tests, implied = implied_independences(dag, table, network, rows.codes if rows else {}, learned_from)
    own = refitted = None
    if fit and rows:
        own = own_fit(rows.log_likelihood().to_numpy(), table)
    if fit and (network is None or learned_from == table.codes.shape[1]):
        if network is not None:
            notes.append(
                "The model was learned from just as many rows. If they are these, its own fit is not held out."
            )
        try:
            refitted = cross_validated_fit(dag, network, table, data, options, seed)
        except MbsplitError as reason:
            notes.append(f"There is no cross-validated fit: {reason}.")
    return Check(tuple(tests), implied, own, refitted, tuple(notes))


def _only(table: Table, names: set[str]) -> Table:
    kept = [place for place, column in enumerate(table.columns) if column.name in names]
    return replace(
        table,
        columns=tuple(table.columns[place] for place in kept),
        codes=table.codes[kept],
        interventions=None if table.interventions is None else table.interventions[kept],
        numbers={name: values for name, values in table.numbers.items() if name in names},
        set_aside={},
    )
