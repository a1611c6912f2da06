"""Choosing among the additive kinds for a discrete child, and the term by which each of its parents enters."""

import math
from typing import NamedTuple

import numpy as np

from mbsplit_learners.compiled.arrays import Floats, Ints
from mbsplit_learners.compiled.kernel import subroutine
from mbsplit_learners.compiled.lanes import LANES, load, splat, store
from mbsplit_learners.compiled.reference import address_of, call
from mbsplit_learners.limits import MAX_WEIGHTS
from mbsplit_learners.local.additive import FIT, TEST, perform
from mbsplit_learners.local.bases import CATEGORY, RATING, VALUE, curve, interpolate
from mbsplit_learners.local.design import (
    ENTRIES,
    MAX_OUTPUTS,
    OUTPUTS,
    SEEN,
    SIZE,
    STATES,
    WORK,
    Design,
    make_design,
    set_sizes,
)
from mbsplit_learners.local.form import (
    CURVE_COST,
    KIND_COST,
    LOGIT,
    NOISY_AND,
    NOISY_OR,
    ORDINAL,
    Choice,
    bend_price,
    offer,
)
from mbsplit_learners.local.gram import Gram, append_term, begin_factor, hinted_features
from mbsplit_learners.local.tree import Cases

_TESTED = 5  # features of a curve that are tested for at once
_NOTABLE = 1.5  # nits that a test must promise before another form is fitted in earnest
_WITHIN_REACH = 40.0  # nits behind the best form; a fit that is further off is not worth refining


class Linker(NamedTuple):
    gram: Gram
    choice: Choice
    cases: Cases
    design: Design
    perform: int  # its address
    gains: Floats  # scratch, [feature]


def make_linker(gram: Gram, choice: Choice, cases: Cases) -> Linker:
    design = make_design(len(cases.weights), MAX_WEIGHTS, 1, 0, MAX_OUTPUTS, MAX_WEIGHTS, (cases.weights, np.zeros(0)))
    design.sizes[STATES] = 1
    return Linker(gram, choice, cases, design, address_of(perform, design), np.zeros(_TESTED))


@subroutine
def offer_links(linker: Linker, family: Ints) -> None:
    """`cases` holds the family, and is its rows if any parent is a number."""
    bases, design, child, count = linker.gram.bases, linker.design, family[-1], linker.cases.size[0]
    design.sizes[ENTRIES], categories = count, True
    for entry in range(count):
        design.columns[entry], design.outcomes[entry] = 1.0, linker.cases.codes[len(family) - 1, entry]
    for parent in family[:-1]:
        categories &= bases.sorts[parent] == CATEGORY
    if bases.sorts[child] == RATING:
        _select_terms(linker, family, ORDINAL)
    if (len(family) > 2 or not categories) and (bases.sorts[child] != RATING or _ignores_order(linker, family)):
        fitted = _select_terms(linker, family, LOGIT)
        if fitted and categories and bases.nodes[child] == 2:
            bend = _test_link(linker)
            if bend * bend / 2 > _NOTABLE:
                _fit(linker, family, NOISY_OR if bend < 0 else NOISY_AND)
    linker.gram.counter.work[0] += design.figures[WORK]
    design.figures[WORK] = 0.0


@subroutine
def _ignores_order(linker: Linker, family: Ints) -> bool:
    """Whether the parents tell enough of a rating, beyond its level, to pay for half of a logit's further weights."""
    gram, child = linker.gram, family[-1]
    begin_factor(gram, child)
    for place, parent in enumerate(family[:-1]):
        if not append_term(gram, parent, linker.choice.trial[place, 0], linker.choice.trial[place, 1]):
            return False
    main, weights = gram.bases.mains[child], gram.filled[1]
    others = gram.bases.features[child] - main - 1
    if not append_term(gram, child, main, others + 1):
        return False
    gain = 0.0
    for row in range(weights + 1, weights + 1 + others):
        for column in range(1, weights):
            gain += gram.lower[row, column] ** 2 / 2
    return gain > others * (weights - 1) * bend_price(gram.cases[child])


@subroutine
def _select_terms(linker: Linker, family: Ints, kind: int) -> bool:
    """Every parent starts by its value. Its score or a curve is fitted only if a score test speaks for it."""
    gram, trial, bases, child = linker.gram, linker.choice.trial, linker.gram.bases, family[-1]
    for place, parent in enumerate(family[:-1]):
        trial[place, 0], trial[place, 1] = VALUE, bases.features[parent] - 1 if bases.sorts[parent] == CATEGORY else 1
    cost, current = _fit(linker, family, kind), True
    for place, parent in enumerate(family[:-1] if cost < math.inf else family[:0]):
        main, most = bases.mains[parent], bases.features[parent] - bases.mains[parent]
        if bases.sorts[parent] == CATEGORY or (main == VALUE and hinted_features(gram, parent, child) == 1):
            continue
        if not current:
            _fit(linker, family, kind)
        length, gain = _test_curve(linker, family, place)
        current, first, count = True, VALUE, 1
        scoring = main != VALUE and linker.gains[0] > _NOTABLE
        for option in (1 if scoring else 0, length, min(2 * _TESTED - 1, most) if length == _TESTED < most else 0):
            if option and cost - 2 * gain < linker.choice.figures[0] + _WITHIN_REACH:
                trial[place, 0], trial[place, 1] = main, option
                other = _fit(linker, family, kind)
                current = other < cost
                if current:
                    cost, first, count = other, main, option
        trial[place, 0], trial[place, 1] = first, count
    return cost < math.inf


@subroutine
def _fit(linker: Linker, family: Ints, kind: int) -> float:
    """Offer the terms on trial, and return their cost."""
    trial, bases, seen, naming = linker.choice.trial, linker.gram.bases, 1, KIND_COST
    for place, parent in enumerate(family[:-1]):
        seen += trial[place, 1]
        naming += CURVE_COST * (trial[place, 1] > 1 and bases.sorts[parent] != CATEGORY)
    if not set_sizes(linker.design.sizes, kind, bases.nodes[family[-1]], seen, 0):
        return math.inf
    seen = 1
    for place in range(len(family) - 1):
        for feature in range(trial[place, 0], trial[place, 0] + trial[place, 1]):
            fill_column(linker, family, place, feature, seen)
            seen += 1
    cost = call(linker.perform, linker.design, FIT, 0, np.uint64(0), 0.0, 0.0) + naming
    offer(linker.choice, kind, cost, naming)
    return float(cost)


@subroutine
def fill_column(linker: Linker, family: Ints, place: int, feature: int, column: int) -> None:
    gram, count, parent = linker.gram, linker.cases.size[0], family[place]
    out, heights = linker.design.columns[column * count : (column + 1) * count], curve(gram.bases, parent, feature)
    number = gram.counter.rows.numbers[parent]
    if number < 0:
        codes = linker.cases.codes[place]
        for entry in range(count):
            out[entry] = heights[codes[entry]]
    elif feature == VALUE:
        for entry in range(0, count, LANES):
            store(out, entry, load(gram.values, number * count + entry))
    else:
        interpolate(heights, gram.counter.rows.positions[number], out)
    gram.counter.work[0] += 0.5 * count


@subroutine
def _test_columns(linker: Linker, added: int) -> None:
    """Set `gains` to what each column after the last fit's would add, given those before it."""
    design, sizes = linker.design, linker.design.sizes
    size, outputs = sizes[SIZE], sizes[OUTPUTS]
    sizes[SEEN], sizes[SIZE] = sizes[SEEN] + added, size + added * outputs
    for index in range(size, sizes[SIZE]):
        design.weights[index] = 0.0
    call(linker.perform, design, TEST, 0, np.uint64(0), 0.0, 0.0)
    for column in range(added):
        linker.gains[column] = 0.0
        for score in design.gradient[size + column * outputs : size + (column + 1) * outputs]:
            linker.gains[column] += score * score / 2
    sizes[SEEN], sizes[SIZE] = sizes[SEEN] - added, size


@subroutine
def _test_curve(linker: Linker, family: Ints, place: int) -> tuple[int, float]:
    """The length of curve that promises most in place of a parent's value, or 0; and the gain of the longest."""
    bases, sizes, parent = linker.gram.bases, linker.design.sizes, family[place]
    skipped = int(bases.mains[parent] == VALUE)  # the value is in the fit already
    added = min(_TESTED - skipped, bases.features[parent] - VALUE - 1, (MAX_WEIGHTS - sizes[SIZE]) // sizes[OUTPUTS])
    linker.gains[0] = 0.0
    for column in range(added):
        fill_column(linker, family, place, VALUE + 1 + column, sizes[SEEN] + column)
    _test_columns(linker, added)
    price = 0.6 * bend_price(linker.gram.cases[family[-1]]) * sizes[OUTPUTS]  # a fit often gains more than its test
    gain, best, chosen = 0.0, CURVE_COST, 0
    for column in range(added):
        gain, length = gain + linker.gains[column], column + 1 + skipped
        if length > 1 and gain - price * (length - 1) > best:
            best, chosen = gain - price * (length - 1), length
    return chosen, gain


@subroutine
def _test_link(linker: Linker) -> float:
    """The z-score of η² in the last logit, as in Pregibon's test: negative for a noisy-or, positive for an and."""
    design, count, seen = linker.design, linker.cases.size[0], linker.design.sizes[SEEN]
    if seen == MAX_WEIGHTS:
        return 0.0
    for entry in range(0, count, LANES):
        drive = splat(0.0)
        for feature in range(1, seen):
            drive += load(design.columns, feature * count + entry) * design.weights[feature]
        store(design.columns, seen * count + entry, drive * drive)
    _test_columns(linker, 1)
    return float(design.gradient[seen])
