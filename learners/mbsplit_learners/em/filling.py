"""The first draws for missing cells, before there is a network to draw them from.

Each round of EM recovers only the seen share of a dependence, so draws from a column's own frequencies would bury
the few cells of a column that is mostly missing. Such a column is drawn given those that predict its seen cells.
"""

import math

import numpy as np

from mbsplit_learners.blankets.by_table import blanket_by_table
from mbsplit_learners.compiled.arrays import Codes
from mbsplit_learners.data.counting import table_of
from mbsplit_learners.data.rows import Rows, index_column, pack
from mbsplit_learners.limits import MISSING
from mbsplit_learners.local.families import make_scorer
from mbsplit_learners.local.table import SCORES
from mbsplit_learners.problem import state_shares

_OFTEN_MISSING = 0.25


def filled(rows: Rows, codes: Codes) -> Rows:
    """`rows` with other codes."""
    copy = rows.select(range(len(rows.arities)))
    copy.codes[:] = codes
    for variable in range(len(codes)):
        index_column(copy, variable, False)
    return copy


def first_filling(incomplete: Rows, rng: np.random.Generator) -> Rows:
    """Columns are filled in turn, the most complete first."""
    rows = incomplete.select(range(len(incomplete.arities)))
    scorer = make_scorer(rows, SCORES["adaptive"], state_shares(incomplete), np.random.default_rng(0))
    shares = np.array([rows.weights[column == MISSING].sum() for column in rows.codes]) / rows.weights.sum()
    order = np.argsort(shares, kind="stable")
    for done, variable in enumerate(order.tolist()):
        column, natural = rows.codes[variable], rows.bits[rows.first[variable] + rows.arities[variable]]
        missing, table = column == MISSING, incomplete.frequencies(variable) + 1e-9
        table, predictors = table / table.sum(), tuple[int, ...]()
        if shares[variable] > _OFTEN_MISSING:
            before, column[missing] = natural.copy(), 0
            natural &= pack(~missing)  # so that only the seen cells are counted
            predictors = blanket_by_table(scorer, variable, order[:done], math.log(len(order)))
            table = table + table_of(scorer.counter, (*predictors, variable))
            natural[:] = before
        cumulative = table.cumsum(-1)[tuple(rows.codes[each, missing] for each in predictors)]
        levels = rng.random((missing.sum(), 1)) * cumulative[..., -1:]
        column[missing] = (levels > cumulative[..., :-1]).sum(-1)
        index_column(rows, variable, False)
    return rows
