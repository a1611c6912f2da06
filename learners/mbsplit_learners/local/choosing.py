"""The cost of a family: that of the shortest of its local models.

This is the one interface to the kinds. The search and the sampler reach it by its address, and never ask which kind
won. A new kind is a function that `offer`s its forms, and is called from `_choose`.
"""

import math
from typing import NamedTuple

import numpy as np

from mbsplit_learners.compiled.arrays import Codes, Flags, Floats, Ints, Words
from mbsplit_learners.compiled.kernel import brief_inner_kernel, inlined, subroutine
from mbsplit_learners.compiled.lanes import LANES
from mbsplit_learners.compiled.reference import store_state
from mbsplit_learners.data.counting import NO_KEY, Counter, count_family
from mbsplit_learners.data.dependence import chi_square_tail
from mbsplit_learners.local.bases import CATEGORY, NUMBER, RATING, TRAIT, VALUE, Bases
from mbsplit_learners.local.censored import offer_censored
from mbsplit_learners.local.families import ADDED, EVERY_KIND, INDEPENDENCE, LINKS, REMOVED, TREES, WITHOUT_TABLE
from mbsplit_learners.local.form import COST, KIND_COST, TABLE, TREE, Choice, make_choice, offer, weight_price
from mbsplit_learners.local.gram import Gram, append_term, begin_factor, hinted_features, make_gram, sent_weights
from mbsplit_learners.local.logits import Linker, make_linker, offer_links
from mbsplit_learners.local.regression import Regressor, make_regressor, offer_regressions
from mbsplit_learners.local.table import TablePriors, fixed_cost, table_cost
from mbsplit_learners.local.tree import Grower, grow_tree, make_grower

_CELLS_PER_ROW = 2  # a table with more cells than this is too sparse to win, or to be worth counting for other kinds
_MOST_ROW_TREE_PARENTS = 4  # a tree that must read the rows is for parents with many states, not for many parents
_CHANCE_GAIN = 1.5  # with df/2 + √df, what a parent's straight fit must gain to be fitted in earnest: about p < 0.015
_PLAIN_LOSS = 20.0  # nits beyond its weights' price that a parent's straight fit gains, if it plainly cannot go
_MISFIT = 0.005  # nits a case that a needless parent may gain in a straight fit of what is not straight


class Chooser(NamedTuple):
    counter: Counter
    priors: TablePriors
    bases: Bases
    gram: Gram
    choice: Choice
    regressor: Regressor
    grower: Grower
    linker: Linker
    kinds: Codes  # as in `Scorer`
    exact: Flags  # as in `Scorer`
    factored: Words  # [3]: the key of the family that is in the Gram factor, and its numbers of terms and of features


def make_chooser(counter: Counter, priors: TablePriors, bases: Bases, keys: Words) -> Chooser:
    gram, choice, grower = make_gram(counter, bases, keys), make_choice(), make_grower(counter, priors, bases)
    regressor, linker = make_regressor(gram, choice), make_linker(gram, choice, grower.cases)
    flags = np.zeros(len(bases.sorts), np.uint8), np.zeros(1, np.bool_)
    return Chooser(counter, priors, bases, gram, choice, regressor, grower, linker, *flags, np.zeros(3, np.uint64))


@brief_inner_kernel
def pin_chooser(memory: Floats, chooser: Chooser) -> None:
    store_state(memory, chooser)


@subroutine
def cost_family(chooser: Chooser, job: int, size: int, base_key: np.uint64, base_cost: float, _unused: float) -> float:
    """Of `counter.family[:size]`. The jobs are described in `families`."""
    family, bases, choice = chooser.counter.family[:size], chooser.bases, chooser.choice
    child, discrete = family[-1], True
    if job == INDEPENDENCE:
        gain, freedom = _straight_gain(chooser, family[0], family[1:], NO_KEY)
        return chi_square_tail(2 * gain, freedom)
    first = family[0]
    if job == REMOVED:
        for place in range(size - 1):
            family[place] = family[place + 1]
        family = family[:-1]
    for member in family:
        discrete &= bases.sorts[member] < NUMBER
    chooser.exact[0], choice.figures[COST] = True, math.inf
    only_tables = discrete and not chooser.kinds[child]
    cells = _offer_table(chooser, family, base_key, only_tables)
    if only_tables:
        return float(choice.figures[COST])
    if job in (ADDED, REMOVED):
        chooser.exact[0] = False
        gain, freedom = _straight_gain(chooser, first, family[1:] if job == ADDED else family, base_key)
        guess = (
            base_cost - _added_saving(chooser, family, gain, freedom)
            if job == ADDED
            else base_cost + _removed_loss(chooser, child, gain, freedom)
        )
        return float(min(choice.figures[COST], guess))
    if job == WITHOUT_TABLE and size > 2:
        choice.figures[COST] = math.inf
    _choose(chooser, family, cells, chooser.kinds[child] if discrete else EVERY_KIND)
    return float(choice.figures[COST])


@subroutine
def _added_saving(chooser: Chooser, family: Ints, gain: float, freedom: int) -> float:
    """The most that a new parent is likely to save, from its gain in a straight fit. Among bell-shaped numbers with no
    sign of a curve that fit is the model itself. Any other model may gain twice as much beyond chance.
    """
    bases, straight = chooser.bases, freedom == 1
    for member in family:
        straight &= bases.sorts[member] == NUMBER and bases.mains[member] == VALUE
    if straight and chooser.gram.filled[1] == len(family) + 1:
        return gain - weight_price(chooser.gram.cases[family[-1]])
    return 2 * (gain - freedom / 2 - math.sqrt(freedom) - _CHANCE_GAIN)


@subroutine
def _removed_loss(chooser: Chooser, child: int, gain: float, freedom: int) -> float:
    """The least that dropping a parent is likely to cost. Those that might go are ranked by their straight gain."""
    cases = chooser.gram.cases[child]
    return gain if gain > _PLAIN_LOSS + freedom * weight_price(cases) + _MISFIT * cases else -1 / (1 + gain)


@subroutine
def _offer_table(chooser: Chooser, family: Ints, base_key: np.uint64, alone: bool) -> int:
    """Returns the number of cells counted, or 0. A table of bins catches what a regression cannot: parents that
    interact, or that change a number's spread. Both leave the number no longer bell-shaped.
    """
    counter, bases, child = chooser.counter, chooser.bases, family[-1]
    arities, cells, extra = counter.rows.arities, 1.0, 0.0
    for member in family:
        cells *= arities[member]
    if bases.sorts[child] == NUMBER:
        if bases.mains[child] == VALUE or len(family) == 1:
            return 0
        extra = bases.within_bins[child] + KIND_COST
    if not alone and len(family) > 2 and cells > _CELLS_PER_ROW * len(counter.rows.weights):
        return 0
    counted = count_family(counter, len(family), base_key)
    if counted:
        cost = table_cost(chooser.priors, counter.rows.first[child], arities[child], counter.counts[:counted])
        offer(chooser.choice, TABLE, cost + extra, fixed_cost(chooser.priors, arities[child], counted) + extra)
    return counted


@subroutine
def _choose(chooser: Chooser, family: Ints, cells: int, kinds: int) -> None:
    """Offer the kinds beyond the table, whose `cells` are counted already if it has any."""
    bases, choice, child = chooser.bases, chooser.choice, family[-1]
    chooser.factored[0], numbers, pooling = NO_KEY, False, len(family) > 2
    for parent in family[:-1]:
        numbers |= bases.sorts[parent] == NUMBER
        pooling |= chooser.counter.rows.arities[parent] > 2
    if bases.sorts[child] in (NUMBER, TRAIT):
        if bases.closed[child, 0] or bases.closed[child, 1]:
            _gather_rows(chooser, family)
            offer_censored(chooser.regressor, chooser.linker, family)
        else:
            offer_regressions(chooser.regressor, family)
        pooling = choice.figures[COST] == math.inf
        for parent in family[:-1]:
            pooling |= bases.nodes[parent] > bases.features[parent] and bases.sorts[parent] == CATEGORY
        if pooling and bases.sorts[child] == NUMBER:
            _gather_rows(chooser, family)
            _offer_tree(chooser, family)
        return
    counted = cells > 0
    if counted:
        _gather_cells(chooser, family, cells)
    if counted and pooling and kinds & TREES:
        _offer_tree(chooser, family)
    ordered = len(family) == 2 and max(bases.sorts[family[0]], bases.sorts[child]) >= RATING
    if kinds & LINKS and (len(family) > 2 or ordered):
        if numbers or not counted:
            _gather_rows(chooser, family)
        offer_links(chooser.linker, family)
    few = len(family) <= _MOST_ROW_TREE_PARENTS + 1 and not numbers and kinds & TREES
    if pooling and not counted and (few or choice.figures[COST] == math.inf):
        _gather_rows(chooser, family)
        _offer_tree(chooser, family)


@subroutine
def _offer_tree(chooser: Chooser, family: Ints) -> None:
    cost, fixed = grow_tree(chooser.grower, family)
    extra = KIND_COST + chooser.bases.within_bins[family[-1]]
    offer(chooser.choice, TREE, cost + extra, fixed + extra)


@subroutine
def _gather_cells(chooser: Chooser, family: Ints, cells: int) -> None:
    """List the table's cells that hold any cases. There are never more than there are rows."""
    cases, counts, arities, count = chooser.grower.cases, chooser.counter.counts, chooser.counter.rows.arities, 0
    numbers = chooser.grower.order[0]
    for cell in range(cells):
        if counts[cell] > 0:
            numbers[count], cases.weights[count] = cell, counts[cell]
            count += 1
    while count % LANES:
        numbers[count], cases.weights[count] = 0, 0.0
        count += 1
    for place in range(len(family) - 1, -1, -1):
        codes, arity = cases.codes[place], np.uint32(arities[family[place]])
        for entry in range(count):
            rest = np.uint32(np.float32(numbers[entry] + 0.5) / np.float32(arity))  # exact for 16 bits, and vectorised
            codes[entry], numbers[entry] = numbers[entry] - rest * arity, rest
    cases.size[0] = count


@subroutine
def _gather_rows(chooser: Chooser, family: Ints) -> None:
    cases, rows, child = chooser.grower.cases, chooser.counter.rows, family[-1]
    cases.size[0] = len(rows.weights)
    for place, member in enumerate(family):
        codes, column = cases.codes[place], rows.codes[member]
        for row in range(len(column)):
            codes[row] = column[row]
    for row, weight in enumerate(sent_weights(chooser.gram, child)):
        cases.weights[row] = weight


@subroutine
def _straight_gain(chooser: Chooser, added: int, family: Ints, base_key: np.uint64) -> tuple[float, int]:
    """What one more parent adds to a least-squares fit of a family, and its degrees of freedom.

    The family's factor is kept, as the search tries one parent after another beside it.
    """
    gram, bases, factored, child = chooser.gram, chooser.bases, chooser.factored, family[-1]
    responses = bases.features[child] - 1 if bases.sorts[child] == CATEGORY else 1
    if base_key == NO_KEY or factored[0] != base_key:
        begin_factor(gram, child)
        for parent in family[:-1]:
            _append_hinted(gram, parent, child)
        factored[0] = NO_KEY
        if not append_term(gram, child, bases.mains[child], responses):
            return 0.0, 1
        factored[0], factored[1], factored[2] = base_key, gram.filled[0], gram.filled[1]
    start = np.int64(factored[2])
    gram.filled[0], gram.filled[1] = factored[1], start
    if not _append_hinted(gram, added, child):
        return 0.0, 1
    lower, solved, squares = gram.lower, chooser.regressor.weights, 0.0
    for response in range(start - responses, start):
        for row in range(start, gram.filled[1]):
            solved[row] = lower[row, response]
            for column in range(start, row):
                solved[row] -= lower[row, column] * solved[column]
            solved[row] /= lower[row, row]
            squares += solved[row] ** 2
    return gram.cases[child] * math.log1p(squares) / 2, responses * (gram.filled[1] - start)


@inlined
def _append_hinted(gram: Gram, parent: int, child: int) -> bool:
    return append_term(gram, parent, gram.bases.mains[parent], hinted_features(gram, parent, child))
