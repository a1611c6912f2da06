"""A totally ordered model, the rules that it obeys, and changes to it that can be undone.

The order is held as a real position for each variable, so moving one never touches the others. Arcs run from
lower positions to higher, which rules out cycles; a tier is an interval of positions, which rules out any path
back to an earlier tier, through latents or otherwise.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from mbsplit_learners.compiled.arrays import Flags, Floats, Ints, Words, scramble
from mbsplit_learners.compiled.kernel import brief_inner_kernel, brief_kernel, inlined, subroutine
from mbsplit_learners.compiled.reference import by_reference, call
from mbsplit_learners.limits import MAX_PARENTS
from mbsplit_learners.local.families import ADDED, EXACT, REMOVED, Scorer, cache_slot, child_key

NONE = -1
REQUIRED = -math.inf
FORBIDDEN = math.inf


class Lists(NamedTuple):
    """A list of variables for each variable: v's is items[starts[v] : starts[v + 1]]."""

    starts: Ints
    items: Ints


def make_lists(size: int, owners: Ints, items: Ints) -> Lists:
    """From pairs, in any order and with repeats."""
    codes = np.sort(owners * size + items)
    codes = codes[np.diff(codes, prepend=-1) > 0]
    return Lists(np.searchsorted(codes, np.arange(size + 1) * size), codes % size)


@brief_kernel
def both_ends(pairs: Ints, arities: Ints) -> Lists:
    """From [2, pair]: for each variable, in order, the others that it is paired with. A vacant slot has none."""
    size = len(arities)
    words = (size + 63) >> 6
    paired = np.zeros(size * words, np.uint64)
    for pair in range(pairs.shape[1]):
        first, second = pairs[0, pair], pairs[1, pair]
        if first != second and arities[first] > 1 and arities[second] > 1:
            paired[first * words + (second >> 6)] |= np.uint64(1) << np.uint64(second & 63)
            paired[second * words + (first >> 6)] |= np.uint64(1) << np.uint64(first & 63)
    starts, items, found = np.zeros(size + 1, np.int64), np.zeros(pairs.size, np.int64), 0
    for owner in range(size):
        for word in range(words):
            bits = paired[owner * words + word]
            while bits:
                items[found] = word * 64 + np.int64(trailing_zeros(bits))
                bits &= bits - np.uint64(1)
                found += 1
        starts[owner + 1] = found
    return Lists(starts, items[:found])


class Rules(NamedTuple):
    """The structure prior."""

    arc_cost: float  # of any arc without a prior of its own
    special_arcs: Ints  # sorted, as parent × size + child
    special_costs: Floats  # of each of those, or REQUIRED or FORBIDDEN
    closed_tiers: Ints  # [variable]: its tier, if arcs within that are forbidden, else NONE
    bounds: Floats  # [variable, 2]: the interval that its position must lie in
    earlier: Lists  # the variables that must precede it
    later: Lists
    frozen: Flags  # [variable]: its parents may not change
    tie_costs: Floats  # [variable]: a trifle on each of its arcs, so that of two equal columns one takes them all
    observed: int  # how many of the variables are
    seen_cause_costs: Floats  # [variable]: what each observed parent adds, which for a trait is part of its price


class Tom(NamedTuple):
    """`hashes` and `costs` follow from the rest; see `rescore`."""

    parents: Ints  # [variable, place]
    degrees: Ints  # [variable]: how many parents
    positions: Floats  # [variable]
    hashes: Words  # [variable]: of its family
    costs: Floats  # [variable]: of its local model

    def copy(self) -> "Tom":
        return Tom._make(array.copy() for array in self)

    def parents_of(self, child: int) -> tuple[int, ...]:
        return tuple(sorted(self.parents[child, : self.degrees[child]].tolist()))

    def set_parents(self, child: int, parents: tuple[int, ...] | list[int]) -> None:
        if len(parents) > MAX_PARENTS:
            raise ValueError(f"a variable may have at most {MAX_PARENTS} parents")
        self.parents[child, : len(parents)] = parents
        self.degrees[child] = len(parents)

    def arcs(self) -> tuple[Ints, Ints]:
        """All parents, and beside each its child."""
        return _list_arcs(self.parents, self.degrees)

    def joined_to(self, variables: Iterable[int], upwards: bool = True) -> list[int]:
        """The children of any of `variables`, and with `upwards` their parents; themselves apart, and in order."""
        return list(_joined_to(self.parents, self.degrees, np.fromiter(variables, np.int64), upwards).tolist())


@brief_kernel
def _list_arcs(parents: Ints, degrees: Ints) -> tuple[Ints, Ints]:
    tails, heads, found = np.empty(parents.size, np.int64), np.empty(parents.size, np.int64), 0
    for child, degree in enumerate(degrees):
        for place in range(degree):
            tails[found], heads[found] = parents[child, place], child
            found += 1
    return tails[:found], heads[:found]


@brief_kernel
def _joined_to(parents: Ints, degrees: Ints, variables: Ints, upwards: bool) -> Ints:
    inside, near = np.zeros(len(degrees), np.int64), np.zeros(len(degrees), np.int64)
    for variable in variables:
        inside[variable] = 1
    for child, degree in enumerate(degrees):
        for parent in parents[child, :degree]:
            near[child] |= inside[parent]
            near[parent] |= inside[child] * upwards
    found = 0
    for variable in range(len(near)):
        if near[variable] > inside[variable]:
            near[found] = variable
            found += 1
    return near[:found]


def empty_tom(size: int) -> Tom:
    """No arcs, and no order yet."""
    parents = np.zeros((size, MAX_PARENTS + 1), np.int64)
    return Tom(parents, np.zeros(size, np.int64), np.zeros(size), np.zeros(size, np.uint64), np.zeros(size))


class Walk(NamedTuple):
    """A model being changed, step by step, by the search or the sampler."""

    tom: Tom
    scorer: Scorer
    rules: Rules
    candidates: Lists  # the variables that each may be joined to; symmetric, and covering every arc
    random: Words
    journal: Ints  # [step, 2]: a variable, and the parent toggled or NONE if it moved
    replaced: Floats  # [step]: its cost or position before
    steps: Ints  # [1]: how much of the journal is filled


@subroutine
def arc_cost(rules: Rules, parent: int, child: int) -> float:
    """What an arc adds to the structure's cost, or REQUIRED or FORBIDDEN."""
    if rules.closed_tiers[child] != NONE and rules.closed_tiers[child] == rules.closed_tiers[parent]:
        return FORBIDDEN
    arcs, code = rules.special_arcs, parent * len(rules.frozen) + child
    low, high = 0, len(arcs)
    while low < high:
        middle = (low + high) >> 1
        if arcs[middle] == code:
            return rules.special_costs[middle]
        low, high = (middle + 1, high) if arcs[middle] < code else (low, middle)
    extra = rules.seen_cause_costs[child] if parent < rules.observed else 0.0
    return rules.arc_cost + rules.tie_costs[parent] + rules.tie_costs[child] + extra


@subroutine
def has_arc(tom: Tom, parent: int, child: int) -> bool:
    found = False
    for place in range(tom.degrees[child]):
        found |= tom.parents[child, place] == parent
    return found


@subroutine
def is_fixed(rules: Rules, parent: int, child: int) -> bool:
    """Whether an arc that is there must stay."""
    return bool(rules.frozen[child]) or arc_cost(rules, parent, child) == REQUIRED


@subroutine
def cost_toggling(walk: Walk, child: int, first: int, second: int) -> float:
    """The cost of `child`'s family if up to two variables joined or left its parents."""
    scorer = walk.scorer
    family_hash = walk.tom.hashes[child] ^ scorer.keys[first] ^ scorer.keys[second]
    slot = cache_slot(scorer, family_hash)
    if scorer.cached_hashes[slot] != family_hash:
        scorer.cached_costs[slot] = _ask_toggling(walk, child, first, second, EXACT, 0.0)
        scorer.cached_hashes[slot] = family_hash
    return scorer.cached_costs[slot]


@subroutine
def _estimate_toggling(walk: Walk, child: int, first: int, leaving: int) -> float:
    """As `cost_toggling`, but a hopeful estimate will do. `leaving` is NONE, unless `first` joins in its place."""
    scorer = walk.scorer
    family_hash = walk.tom.hashes[child] ^ scorer.keys[first] ^ scorer.keys[leaving]
    slot = cache_slot(scorer, family_hash)
    if scorer.cached_hashes[slot] == family_hash:
        return scorer.cached_costs[slot]
    estimate_hash = scramble(family_hash + walk.tom.hashes[child])
    estimate_slot = cache_slot(scorer, estimate_hash)
    if scorer.cached_hashes[estimate_slot] == estimate_hash:
        return scorer.cached_costs[estimate_slot]
    base_cost = walk.tom.costs[child] if leaving == NONE else cost_toggling(walk, child, leaving, NONE)
    cost = _ask_toggling(walk, child, first, leaving, REMOVED if has_arc(walk.tom, first, child) else ADDED, base_cost)
    if not scorer.exact[0]:
        slot, family_hash = estimate_slot, estimate_hash
    scorer.cached_hashes[slot], scorer.cached_costs[slot] = family_hash, cost
    return cost


@subroutine
def _ask_toggling(walk: Walk, child: int, first: int, second: int, job: int, base_cost: float) -> float:
    tom, scorer, size = walk.tom, walk.scorer, 0
    family, base_key = scorer.family, tom.hashes[child] ^ scorer.keys[first] ^ scorer.keys[second]
    for toggled in (first, second):
        if toggled != NONE and not has_arc(tom, toggled, child):
            family[size] = toggled
            size += 1
    base_key = base_key ^ scorer.keys[family[0]] if size else np.uint64(0)
    if job == REMOVED:
        family[0], size = first, 1
    for parent in tom.parents[child, : tom.degrees[child]]:
        if parent != first and parent != second:
            family[size] = parent
            size += 1
    if size > MAX_PARENTS:
        return math.inf
    family[size] = child
    return float(call(scorer.cost_family, scorer.chooser, job, size + 1, base_key, base_cost, 0.0))


@subroutine
def change_of(walk: Walk, child: int, first: int, second: int, bar: float) -> float:
    """How much longer the message gets if up to two variables join or leave `child`'s parents.

    An answer of `bar` or more may be only a hopeful estimate. So a bar of minus infinity asks for no more than that.
    """
    if walk.rules.frozen[child]:
        return math.inf
    change = -walk.tom.costs[child]
    for parent in (first, second):
        if parent != NONE:
            cost = arc_cost(walk.rules, parent, child)
            change += -cost if has_arc(walk.tom, parent, child) else cost
    if not abs(change) < math.inf:
        return math.inf
    swapping = second != NONE and has_arc(walk.tom, second, child) and not has_arc(walk.tom, first, child)
    if bar < math.inf and (second == NONE or swapping):
        estimate = change + _estimate_toggling(walk, child, first, second)
        if estimate >= bar:
            return estimate
    return change + cost_toggling(walk, child, first, second)


@subroutine
def toggle(walk: Walk, child: int, parent: int) -> None:
    """Add or remove an arc, and note it in the journal."""
    _note(walk, child, parent, walk.tom.costs[child])
    walk.tom.costs[child] = cost_toggling(walk, child, parent, NONE)
    _flip(walk, child, parent)


@subroutine
def move(walk: Walk, variable: int, position: float) -> None:
    """Change a position, and note it in the journal. The caller sees to the arcs that then point backwards."""
    _note(walk, variable, NONE, walk.tom.positions[variable])
    walk.tom.positions[variable] = position


@subroutine
def undo(walk: Walk, steps: int) -> None:
    """Go back to when the journal had this many steps."""
    for step in range(walk.steps[0] - 1, steps - 1, -1):
        variable, parent = walk.journal[step, 0], walk.journal[step, 1]
        if parent == NONE:
            walk.tom.positions[variable] = walk.replaced[step]
        else:
            walk.tom.costs[variable] = walk.replaced[step]
            _flip(walk, variable, parent)
    walk.steps[0] = steps


@subroutine
def _note(walk: Walk, variable: int, parent: int, replaced: float) -> None:
    step = walk.steps[0]
    walk.journal[step, 0], walk.journal[step, 1], walk.replaced[step] = variable, parent, replaced
    walk.steps[0] = step + 1


@subroutine
def _flip(walk: Walk, child: int, parent: int) -> None:
    tom = walk.tom
    tom.hashes[child] ^= walk.scorer.keys[parent]
    degree = tom.degrees[child]
    for place in range(degree):
        if tom.parents[child, place] == parent:
            tom.parents[child, place] = tom.parents[child, degree - 1]
            tom.degrees[child] = degree - 1
            return
    tom.parents[child, degree] = parent
    tom.degrees[child] = degree + 1


@subroutine
def position_limits(walk: Walk, variable: int) -> tuple[float, float]:
    """The interval that tiers and precedences leave a variable."""
    rules, positions = walk.rules, walk.tom.positions
    low, high = rules.bounds[variable, 0], rules.bounds[variable, 1]
    for other in listed(rules.earlier, variable):
        low = max(low, positions[other])
    for other in listed(rules.later, variable):
        high = min(high, positions[other])
    return low, high


@inlined
def listed(lists: Lists, variable: int) -> Ints:
    return lists.items[lists.starts[variable] : lists.starts[variable + 1]]


@subroutine
def touches(tom: Tom, child: int, variables: Ints) -> bool:
    """Whether `child`'s family holds any of `variables`."""
    found = False
    for variable in variables:
        found |= variable == child or has_arc(tom, variable, child)
    return found


@brief_inner_kernel
def rescore(state: Walk, unseen: Ints) -> float:
    """Bring hashes and costs up to date. Returns the cost of the arcs, and of the families with none of `unseen`."""
    walk = by_reference(state)
    tom, length = walk.tom, 0.0
    for child in range(len(tom.costs)):
        tom.hashes[child] = child_key(walk.scorer, child)
        for parent in tom.parents[child, : tom.degrees[child]]:
            tom.hashes[child] ^= walk.scorer.keys[parent]
            cost = arc_cost(walk.rules, parent, child)
            length += 0.0 if cost == REQUIRED or walk.rules.frozen[child] else cost
        skipped = walk.scorer.arities[child] == 1 or touches(tom, child, unseen)
        tom.costs[child] = 0.0 if skipped else cost_toggling(walk, child, NONE, NONE)
        length += tom.costs[child]
    return length


@brief_inner_kernel
def arrange(state: Walk, visits: Ints, stack: Ints) -> bool:
    """Find positions that suit the arcs and the rules, if there are any, taking variables in the order of `visits`.

    `stack` is scratch space.
    """
    walk = by_reference(state)
    tom, rules, size, placed = walk.tom, walk.rules, len(visits), 0
    for code, cost in zip(rules.special_arcs, rules.special_costs):  # noqa: B905
        if cost == REQUIRED and not has_arc(tom, code // size, code % size):
            return False
    unvisited, waiting = -2.0, -1.0
    for variable in range(size):
        tom.positions[variable] = unvisited
    for start in visits:
        stack[0], depth = start, 0 if tom.positions[start] == unvisited else -1
        while depth >= 0:
            variable, blocker = stack[depth], NONE
            tom.positions[variable], tier = waiting, rules.bounds[variable, 0]
            for others in (tom.parents[variable, : tom.degrees[variable]], listed(rules.earlier, variable)):
                for other in others:
                    blocker = other if tom.positions[other] < 0 else blocker
                    tier = max(tier, np.floor(tom.positions[other]))
            if tier >= rules.bounds[variable, 1] or (blocker != NONE and tom.positions[blocker] == waiting):
                return False
            if blocker == NONE:
                tom.positions[variable] = tier + (placed + 0.5) / size
                placed += 1
                depth -= 1
            else:
                depth += 1
                stack[depth] = blocker
    return True
