"""A user's new rows, read as the model's own were, and what the model says of them."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mbsplit.errors import MbsplitError
from mbsplit.formats.tables import distribution_table
from mbsplit.inference.cells import is_known
from mbsplit.inference.rows import forecast, log_likelihood
from mbsplit.inference.units import as_column, as_numbers, spell_number
from mbsplit.model.answer import COVERAGE
from mbsplit.model.network import Network
from mbsplit.model.table import Data
from mbsplit.reading.encode import read_like
from mbsplit.reading.options import FOR_LEARNING, ReadOptions
from mbsplit.reading.text import quote


class NewRows:
    """Answers come in the order of the rows, under a DataFrame's own index if there is one."""

    def __init__(self, network: Network, data: Data, reading: Mapping[str, Any]) -> None:
        if unusable := FOR_LEARNING.intersection(reading):
            raise MbsplitError(f"{min(unusable)!r} is an option of learning, and does not apply to new rows")
        columns = [network.column(name) for name, variable in network.variables.items() if not variable.latent]
        table = read_like(data, columns, ReadOptions(**reading), network.series)
        self.network = network
        self.codes = {column.name: codes for column, codes in zip(table.columns, table.codes, strict=True)}
        """Each cell's state or bin."""
        self.cells: dict[str, NDArray] = {**self.codes, **table.numbers}
        """The same, with numbers as their values."""
        self.index = data.index if isinstance(data, pd.DataFrame) else pd.RangeIndex(table.codes.shape[1])

    def log_likelihood(self) -> pd.Series:
        """In a series, given the row's time and the rows before it."""
        scores, series = log_likelihood(self.network, self.cells), self.network.series
        if series and (context := series.context(self.cells)):
            scores -= log_likelihood(self.network, {name: self.cells[name] for name in context})
        return pd.Series(scores, self.index, name="log_likelihood")

    def predict(self, target: str) -> pd.DataFrame:
        variable = self.network.find(target)
        found = forecast(self.network, self.cells, target)
        table = distribution_table(target, list(variable.states), found.probabilities)
        if found.numbers is not None:
            numbers = [as_column(each, self.network.column(target).unit) for each in found.numbers.T]
            headings = [target, f"{target}_low", f"{target}_high"]
            table = pd.DataFrame(dict(zip(headings, numbers, strict=True))).join(table.iloc[:, 1:])
        return table.set_axis(self.index)

    def summary(self, scores: pd.Series, predictions: Mapping[str, pd.DataFrame]) -> Iterator[str]:
        """A few lines on how well the model does on these rows."""
        yield f"Log-likelihood: {scores.sum():,.2f} nits over {len(scores):,} rows, {scores.mean():.4f} a row"
        if impossible := np.isinf(scores).sum():
            yield f"{impossible:,} of the rows cannot happen in this model"
        if absent := [name for name, cells in self.cells.items() if not is_known(cells).any()]:
            yield f"Not in the data, and so summed out: {quote(absent, 8)}"
        for name, table in predictions.items():
            yield f"{name}: {self._verdict(name, table)}"

    def _verdict(self, name: str, table: pd.DataFrame) -> str:
        known = is_known(self.cells[name]) if name in self.cells else np.zeros(len(table), bool)
        rows = f"of the {known.sum():,} rows that give it"
        if isinstance(table[name].dtype, pd.CategoricalDtype):
            if known.any():
                return f"predicted rightly in {(table[name].cat.codes == self.cells[name])[known].mean():.1%} {rows}"
            counts = table[name].value_counts(sort=False).items()
            return f"predicted {', '.join(f'{state} in {count:,} rows' for state, count in counts)}"
        unit = self.network.column(name).unit
        mean, low, high = (as_numbers(table.iloc[:, place], unit) for place in range(3))
        if not known.any():
            return f"predicted from {spell_number(mean.min(), unit)} to {spell_number(mean.max(), unit)}"
        error = np.sqrt(np.square(mean - self.cells[name])[known].mean())
        inside = ((low <= self.cells[name]) & (self.cells[name] <= high))[known].mean()
        return f"root mean square error {error:.4g}; the {COVERAGE:.0%} interval holds it in {inside:.1%} {rows}"
