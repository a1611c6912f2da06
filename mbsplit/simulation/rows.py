"""Rows drawn from a network, as a table."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mbsplit.errors import MbsplitError
from mbsplit.formats import Model, as_network
from mbsplit.inference.sampling import sample_cells
from mbsplit.inference.units import as_column
from mbsplit.model.network import Network
from mbsplit.simulation.structure import hidden


def simulate(network: Model, rows: int, *, hide: int | str | Iterable[str] = (), seed: int = 0) -> pd.DataFrame:
    """Rows drawn from a network, a result or a file: a column for each variable that is not latent.

    A number comes out as numbers, dates or times, and any other variable as a categorical column of its labels.
    `hide` leaves out more: the variables named, or that many common causes. With the same seed, more
    rows extend fewer, and hiding a variable changes no other column.
    """
    network = as_network(network)
    shown = [variable for variable in hidden(network, hide, seed).variables.values() if not variable.latent]
    if not shown:
        raise MbsplitError("every variable is hidden, so there is nothing to draw")
    cells = sample_cells(network, rows, seed)
    return pd.DataFrame({each.name: _column(network, each.name, cells.pop(each.name)) for each in shown}, copy=False)


def _column(network: Network, name: str, cells: NDArray) -> NDArray | pd.Categorical:
    variable = network[name]
    if variable.scale is None:
        return pd.Categorical.from_codes(cells, variable.states, ordered=variable.ordered)
    unit = network.column(name).unit
    if not unit and ((cells == cells.round()) & (abs(cells) < 2**53)).all():
        return cells.astype(np.int64)
    return as_column(cells, unit)
