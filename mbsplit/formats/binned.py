"""A network as tables alone, for the tools that know nothing else.

A family whose table would be too large takes its parents a few at a time, through a chain of latent *helpers*. For a
tree, a helper's state is the branch reached so far, which is exact. For the other kinds it is the sum of the effects
so far, rounded to the nearest of a few typical sums.
"""

import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from math import prod

import numpy as np
from numpy.typing import NDArray

from mbsplit.model.network import Network, Variable
from mbsplit_learners.completion.nodes import along
from mbsplit_learners.local.fitted import Kind

Floats = NDArray[np.float64]

MAX_EXPORTED_CELLS = 2**17
HELPER_STATES = 64
_ROWS = 4000
"""The typical sums are found in this many rows drawn from the network, and as many with the parents shuffled."""
_POINTS = 32


def as_tables(network: Network) -> Network:
    variables: list[Variable] = []
    taken = {name.casefold() for name in network.variables}
    for name, variable in network.variables.items():
        if variable.model.kind == Kind.TABLE or variable.table_size <= MAX_EXPORTED_CELLS:
            variables.append(variable if variable.is_table else variable.with_table(variable.table, scale=None))
        else:
            names = (text for number in count(1) if (text := f"{name}_part{number}").casefold() not in taken)
            variables += (_tree_chain if variable.model.kind == Kind.TREE else _sum_chain)(network, variable, names)
    return network.with_variables(variables)


def _helper(name: str, parents: list[str], table: Floats) -> Variable:
    return Variable(name, tuple(f"s{state + 1}" for state in range(table.shape[-1])), tuple(parents), table, True)


def _tree_chain(network: Network, variable: Variable, names: Iterator[str]) -> Iterator[Variable]:
    """Each helper follows, for one parent, every branch that now splits on it."""
    tree, reached, last = variable.model.tree.tolist(), [0], list[str]()
    while waiting := Counter(tree[at] for at in reached if tree[at] >= 0):
        place = waiting.most_common(1)[0][0]
        parent = network[variable.parents[place]]
        states = range(len(parent.states))
        leads = [[tree[at + 1 + state] if tree[at] == place else at for state in states] for at in reached]
        found, which = np.unique(leads, return_inverse=True)
        table = np.eye(len(found))[which.reshape(len(reached), -1)]
        yield (helper := _helper(next(names), [*last, parent.name], table if last else table[0]))
        reached, last = found.tolist(), [helper.name]
    table = variable.model.table[[-1 - tree[at] for at in reached]]
    yield variable.with_table(table if last else table[0], parents=tuple(last), scale=None)


def _sum_chain(network: Network, variable: Variable, names: Iterator[str]) -> Iterator[Variable]:
    """The strongest parents come last, so that least is lost to rounding."""
    effects = dict(zip(variable.parents, variable.model.effects, strict=True))
    left = sorted(map(network.find, variable.parents), key=lambda parent: np.ptp(effects[parent.name]))
    drawn = _drawn_effects(network, effects)
    sums, typical, last = np.zeros(1), np.zeros((1, len(effects[left[0].name][0]))), list[Variable]()
    while left and _cells([*last, *left, variable]) > MAX_EXPORTED_CELLS:
        group = [left.pop(0)]
        while left and _cells([*last, *group, left[0]]) * HELPER_STATES <= MAX_EXPORTED_CELLS:
            group.append(left.pop(0))
        sums = sums + sum(drawn[parent.name] for parent in group)
        before, typical = typical, _typical(sums)
        table = _rounding_table(before, group, effects, typical)
        last = [_helper(next(names), [each.name for each in [*last, *group]], table if last else table[0])]
        yield last[0]
    model = replace(variable.model, effects=(typical, *(effects[parent.name] for parent in left)))
    child = replace(variable, parents=tuple(each.name for each in [*last, *left]), model=model).among([*last, *left])
    yield child.with_table(child.table, scale=None)


def _cells(family: list[Variable]) -> int:
    return prod(len(member.states) for member in family)


def _effect_at(effect: Floats, positions: NDArray) -> Floats:
    return np.stack([along(output, positions) for output in effect.T], -1)


def _drawn_effects(network: Network, effects: dict[str, Floats]) -> dict[str, Floats]:
    """[row, output] for each parent. The shuffled rows stand for what an intervention could bring together."""
    from mbsplit_learners.completion.rows import complete_rows

    names, rng = sorted(network.ancestors(effects)), np.random.default_rng(0)
    rows = complete_rows(network.nodes(names), np.full((len(names), _ROWS), np.nan, np.float32), None, 0).draws[0]
    drawn = {name: rows[names.index(name)] for name in sorted(effects)}
    return {name: _effect_at(effects[name], np.r_[row, rng.permutation(row)]) for name, row in drawn.items()}


def _typical(sums: Floats) -> Floats:
    """[state, output], by k-means, in rising order of the first output."""
    from scipy.cluster.vq import kmeans2

    if len(distinct := np.unique(sums, axis=0)) <= HELPER_STATES:
        return distinct
    with warnings.catch_warnings(action="ignore"):  # that a cluster is empty, which does no harm
        return np.unique(kmeans2(sums, HELPER_STATES, minit="++", seed=0)[0], axis=0)


def _rounding_table(before: Floats, group: list[Variable], effects: dict[str, Floats], typical: Floats) -> Floats:
    """[sum before, each parent's state, sum after]: the share of the points within those bins that round to each."""
    from scipy.cluster.vq import vq

    from mbsplit_learners.completion.tables import points_within_states

    points = _POINTS if any(parent.scale for parent in group) else 1
    sums = before[:, None, :]
    for place, parent in enumerate(group):
        sums = sums[..., None, :, :] + _effect_at(
            effects[parent.name], points_within_states(parent.node(), points, place)
        )
    nearest = vq(sums.reshape(-1, sums.shape[-1]), typical)[0].reshape(-1, points)
    cells = (nearest + len(typical) * np.c_[: len(nearest)]).ravel()
    return np.bincount(cells, minlength=len(nearest) * len(typical)).reshape(*sums.shape[:-2], -1) / points
