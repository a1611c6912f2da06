"""Each arc's strength and sign, measured in the same way for every kind of model.

In rows drawn from the network, swap the parent's cell for another row's and see how far the child's expected value
moves. Half the mean square of that, over the child's variance, is Sobol's total index; the strength is its root.
"""

from collections.abc import Callable

import numpy as np

from mbsplit.inference.cells import Floats, positions_of
from mbsplit.inference.sampling import in_name_order, sample_cells
from mbsplit.model.answer import Strength
from mbsplit.model.network import Arc, Network, Variable
from mbsplit_learners.completion.nodes import along
from mbsplit_learners.local.fitted import Kind

_MOST_ROWS, _FEWEST_ROWS, _EFFORT = 20_000, 1000, 10_000_000
_ONE_WAY = 0.9
"""An arc has a sign if at least this share of the movement goes one way."""


def strengths(network: Network) -> dict[Arc, Strength]:
    widths = sum(len(variable.parents) * (len(variable.states) + 1) for variable in network.variables.values())
    rows = min(max(_EFFORT // max(widths, 1), _FEWEST_ROWS), _MOST_ROWS)
    cells = sample_cells(in_name_order(network, network.variables), rows, seed=0) if widths else {}
    found = {}
    for name, child in network.variables.items():
        if child.parents:
            parents = [network[parent] for parent in child.parents]
            positions = np.array([positions_of(parent, cells[parent.name]) for parent in parents])
            moves, variance = _measure(child, parents, positions, positions_of(child, cells[name]))
            for place, parent in enumerate(parents):
                swapped = np.roll(positions[place], 1)
                change = moves(place, swapped)
                strength = np.sqrt(np.square(change).sum(1).mean() / 2 / variance) if variance > 0 else 0.0
                rising = change[:, 0] * np.sign(swapped - positions[place])
                sign = _sign(rising) if has_order(parent) and has_order(child) else ""
                found[parent.name, name] = Strength(round(float(strength), 3), sign)
    return found


def has_order(variable: Variable) -> bool:
    """Of two states, the second counts as more."""
    return variable.ordered or len(variable.states) == 2 or any([variable.cuts, variable.scale, variable.trait])


def _sign(rising: Floats) -> str:
    up, down = rising.clip(0).sum(), -rising.clip(max=0).sum()
    if not up + down > 0:
        return ""
    return "+" if up >= _ONE_WAY * (up + down) else "-" if down >= _ONE_WAY * (up + down) else "mixed"


def _measure(
    child: Variable, parents: list[Variable], positions: Floats, own: Floats
) -> tuple[Callable[[int, Floats], Floats], float]:
    """How the child's expected value [row, part] moves when one parent takes other positions, and its variance.

    A regressed number is measured on its response. Unordered states count as one indicator each.
    """
    model = child.model
    if model.kind == Kind.REGRESSION and child.scale is not None:

        def shift(place: int, swapped: Floats) -> Floats:
            effect = model.effects[place][:, 0]
            return (along(effect, swapped) - along(effect, positions[place]))[:, None]

        return shift, float(along(model.response, own).var())
    states = len(child.states)
    values = np.array(child.trait or range(states), np.float64)[:, None] if has_order(child) else np.eye(states)
    chances = _conditionals(child, parents, positions)
    expected, overall = chances @ values, chances.mean(0)

    def move(place: int, swapped: Floats) -> Floats:
        changed = positions.copy()
        changed[place] = swapped
        return _conditionals(child, parents, changed) @ values - expected

    return move, float((overall @ values**2 - (overall @ values) ** 2).sum())


def _conditionals(child: Variable, parents: list[Variable], positions: Floats) -> Floats:
    if child.is_table and all(parent.scale is None for parent in parents):
        return np.asarray(child.table[tuple(positions.astype(np.int64))])
    from mbsplit_learners.completion.tables import conditionals

    return conditionals(child.node(), [parent.node() for parent in parents], positions)
