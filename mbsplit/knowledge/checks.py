"""Refusing knowledge that no network could obey."""

import math
from collections import Counter, defaultdict
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from mbsplit.errors import MbsplitError
from mbsplit.knowledge.claims import Claims, contradiction

_Node = str | int
"""A variable, or the boundary just before the tier of that number."""


def check_consistent(claims: Claims) -> None:
    """The hard claims must fit one causal order, and must not rule out an arc that is given some probability."""
    _check_order(claims)
    check_arcs(claims)


def check_arcs(claims: Claims) -> None:
    """No arc that is given some probability may be ruled out by another claim."""
    for (parent, child), (probability, source) in claims.arcs.items():
        if not probability:
            continue
        arc = f"{parent!r} -> {child!r}"
        if parent == child:
            raise contradiction(f"{parent!r} cannot be its own parent", source)
        reverse, reverse_source = claims.arcs.get((child, parent), (0.0, ""))
        if probability + reverse > 1 + 1e-9:
            raise contradiction(
                f"the probabilities of {arc} and its reverse sum to more than 1", source, reverse_source
            )
        if (child, parent) in claims.precedences:
            raise contradiction(f"{arc} runs against a precedence", source, claims.precedences[child, parent])
        if parent in claims.tiers and child in claims.tiers:
            (start, start_source), (end, end_source) = claims.tiers[parent], claims.tiers[child]
            if start > end:
                raise contradiction(f"{arc} runs against the tiers", source, start_source, end_source)
            if start == end and start in claims.closed:
                raise contradiction(f"{arc} lies within a closed tier", source, claims.closed[start])


def _check_order(claims: Claims) -> None:
    """Tiers, precedences and required arcs each put one thing before another, so a contradiction is a cycle."""
    before: dict[tuple[_Node, _Node], str] = {}
    for (first, second), source in (claims.precedences | claims.required()).items():
        before[first, second] = source
    for name, (tier, source) in claims.tiers.items():
        before[tier, name] = before[name, tier + 1] = source
    order: TopologicalSorter[_Node] = TopologicalSorter()
    for earlier, later in before:
        order.add(later, earlier)
    try:
        order.prepare()
    except CycleError as error:
        cycle = error.args[1]
        names = [repr(node) for node in cycle[:-1] if isinstance(node, str)]
        problem = f"no causal order has {' before '.join([*names, names[0]])}"
        raise contradiction(problem, *(before[step] for step in pairwise(cycle))) from None


def check_families(claims: Claims, states: dict[str, int], latents: dict[str, str], only_tables: bool) -> None:
    """Each latent, given with its source, needs two children, and no variable may have too many required parents.

    With `only_tables`, as under CaMML's score and BIC, those parents must also fit in a table.
    """
    from mbsplit_learners.limits import MAX_CELLS, MAX_PARENTS

    required = claims.required()
    children = Counter(parent for parent, _ in required)
    for name, source in latents.items():
        if children[name] < 2:
            raise MbsplitError(f"{source}: a latent needs at least two children, and {name!r} has {children[name]}")
    families: dict[str, dict[str, str]] = defaultdict(dict)
    for (parent, child), source in required.items():
        families[child][parent] = source
    for child, parents in families.items():
        if len(parents) > MAX_PARENTS:
            problem = f"{child!r} has {len(parents)} required parents, and the limit is {MAX_PARENTS}"
            raise contradiction(problem, *parents.values())
        if only_tables and (cells := math.prod(states[name] for name in (child, *parents))) > MAX_CELLS:
            problem = f"the required parents of {child!r} make a table of {cells:,} cells"
            limit = f"the limit under --score camml and --method sem is {MAX_CELLS:,}"
            raise contradiction(f"{problem}, and {limit}", *parents.values())
