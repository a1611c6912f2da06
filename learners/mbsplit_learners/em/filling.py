"""The first draws for missing cells, before there is a network to draw them from.

Each round of EM recovers only the seen share of a dependence, so draws from a column's own frequencies would bury
the few cells of a column that is mostly missing. Such a column is drawn given those that predict its seen cells.
"""

import math

import numpy as np

from mbsplit_learners.blankets.by_table import blanket_by_table
from mbsplit_learners.data.rows import Rows, index_column, pack
from mbsplit_learners.limits import MISSING
from mbsplit_learners.local.models import table_models
from mbsplit_learners.local.table import SCORES
from mbsplit_learners.problem import state_shares

_OFTEN_MISSING = 0.25


def first_filling(incomplete: Rows, rng: np.random.Generator) -> Rows:
    """Columns are filled in turn, the most complete first."""
    rows = incomplete.select(range(len(incomplete.arities)))
    models = table_models(rows, SCORES["adaptive"], state_shares(incomplete))
    shares = np.array([rows.weights[column == MISSING].sum() for column in rows.codes]) / rows.weights.sum()
    order = np.argsort(shares, kind="stable")
    for done, variable in enumerate(order.tolist()):
        column, natural = rows.codes[variable], rows.bits[rows.first[variable] + rows.arities[variable]]
        missing, table = column == MISSING, incomplete.frequencies(variable) + 1e-9
        table, predictors = table / table.sum(), tuple[int, ...]()
        if shares[variable] > _OFTEN_MISSING:
            before, column[missing] = natural.copy(), 0
            natural &= pack(~missing)  # so that only the seen cells are counted
            predictors = blanket_by_table(models, variable, order[:done], math.log(len(order)))
            table = table + models.counts((*predictors, variable))
            natural[:] = before
        cumulative = table.cumsum(-1)[tuple(rows.codes[each, missing] for each in predictors)]
        levels = rng.random((missing.sum(), 1)) * cumulative[..., -1:]
        column[missing] = (levels > cumulative[..., :-1]).sum(-1)
        index_column(rows, variable, False)
        for state in range(rows.arities[variable] if rows.numbers[variable] >= 0 else 0):
            positions, wanted = rows.located(variable), missing & (column == state)
            donors = positions[~missing & (column == state)]  # a number takes the value of another row in its bin
            positions[wanted] = rng.choice(donors if len(donors) else positions[~missing], wanted.sum())
    return rows
