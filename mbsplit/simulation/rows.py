"""Rows drawn from a network, as a table."""

from collections.abc import Iterable

import pandas as pd

from mbsplit.errors import MbsplitError
from mbsplit.formats import Model, as_network
from mbsplit.inference.sampling import sample_codes
from mbsplit.simulation.structure import hidden


def simulate(network: Model, rows: int, *, hide: int | str | Iterable[str] = (), seed: int = 0) -> pd.DataFrame:
    """Rows drawn from a network, a result or a file: a categorical column for each variable that is not latent.

    `hide` leaves out more: the variables named, or that many common causes. With the same seed, more
    rows extend fewer, and hiding a variable changes no other column.
    """
    network = as_network(network)
    shown = [variable for variable in hidden(network, hide, seed).variables.values() if not variable.latent]
    if not shown:
        raise MbsplitError("every variable is hidden, so there is nothing to draw")
    codes = sample_codes(network, rows, seed)
    return pd.DataFrame({v.name: pd.Categorical.from_codes(codes.pop(v.name), v.states) for v in shown}, copy=False)
