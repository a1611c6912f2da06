"""A user's new rows, read as the model's own were, and what the model says of them."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from mbsplit.errors import MbsplitError
from mbsplit.formats.tables import distribution_table
from mbsplit.inference.rows import log_likelihood, posterior
from mbsplit.model.network import Network
from mbsplit.model.table import MISSING, Column, Data
from mbsplit.reading.encode import encode_like
from mbsplit.reading.options import FOR_LEARNING, ReadOptions
from mbsplit.reading.text import quote


class NewRows:
    """Answers come in the order of the rows, under a DataFrame's own index if there is one."""

    def __init__(self, network: Network, data: Data, reading: Mapping[str, Any]) -> None:
        if unusable := FOR_LEARNING.intersection(reading):
            raise MbsplitError(f"{min(unusable)!r} is an option of learning, and does not apply to new rows")
        columns = [Column(v.name, v.states, v.cuts) for v in network.variables.values() if not v.latent]
        codes = encode_like(data, columns, ReadOptions(**reading))
        self.network = network
        self.codes = {column.name: cells for column, cells in zip(columns, codes, strict=True)}
        self.index = data.index if isinstance(data, pd.DataFrame) else pd.RangeIndex(codes.shape[1])

    def log_likelihood(self) -> pd.Series:
        return pd.Series(log_likelihood(self.network, self.codes), self.index, name="log_likelihood")

    def predict(self, target: str) -> pd.DataFrame:
        states = list(self.network.find(target).states)
        return distribution_table(target, states, posterior(self.network, self.codes, target)).set_axis(self.index)

    def summary(self, scores: pd.Series, predictions: Mapping[str, pd.DataFrame]) -> Iterator[str]:
        """A few lines on how well the model does on these rows."""
        yield f"Log-likelihood: {scores.sum():,.2f} nits over {len(scores):,} rows, {scores.mean():.4f} a row"
        if impossible := np.isinf(scores).sum():
            yield f"{impossible:,} of the rows cannot happen in this model"
        if absent := [name for name, cells in self.codes.items() if (cells == MISSING).all()]:
            yield f"Not in the data, and so summed out: {quote(absent, 8)}"
        for name, table in predictions.items():
            if name in self.codes and (known := self.codes[name] != MISSING).any():
                right = (table[name].cat.codes.to_numpy() == self.codes[name])[known]
                yield f"{name}: predicted rightly in {right.mean():.1%} of the {len(right):,} rows that give it"
            else:
                counts = table[name].value_counts(sort=False).items()
                yield f"{name}: predicted {', '.join(f'{state} in {count:,} rows' for state, count in counts)}"
