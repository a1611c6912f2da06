"""The same fitted model, with the states of one of its members in another order."""

from dataclasses import replace

import numpy as np

from mbsplit_learners.compiled.arrays import Ints
from mbsplit_learners.local.fitted import Fitted, Kind


def with_parent_relabelled(model: Fitted, place: int, order: Ints, arities: list[int]) -> Fitted:
    """The parent's new state s is its old `order[s]`. `arities` are all the parents'."""
    if model.kind is Kind.TABLE:
        return replace(model, table=model.table.take(order, place), support=model.support.take(order, place))
    if model.kind is not Kind.TREE:
        return replace(
            model, effects=tuple(each[order] if at == place else each for at, each in enumerate(model.effects))
        )
    tree, at = model.tree.copy(), 0
    while at < len(tree):
        if tree[at] == place:
            tree[at + 1 : at + 1 + len(order)] = model.tree[at + 1 + order]
        at += 1 + (arities[tree[at]] if tree[at] >= 0 else 0)
    return replace(model, tree=tree)


def with_child_relabelled(model: Fitted, order: Ints) -> Fitted:
    """As for a parent. A trait's states may only be kept or reversed."""
    if model.kind in (Kind.TABLE, Kind.TREE):
        return replace(model, table=np.ascontiguousarray(model.table[..., order]))
    if (order == np.arange(len(order))).all():
        return model
    if model.kind is Kind.REGRESSION:
        return replace(
            model,
            effects=tuple(-each for each in model.effects),
            intercepts=-model.intercepts,
            response=-model.response[order],
        )
    if model.kind is not Kind.LOGIT:
        return replace(model, kind=Kind.NOISY_AND if model.kind is Kind.NOISY_OR else Kind.NOISY_OR)
    odds = [np.insert(each, 0, 0, axis=-1)[..., order] for each in (model.intercepts, *model.effects)]
    intercepts, *effects = (np.ascontiguousarray(each[..., 1:] - each[..., :1]) for each in odds)
    return replace(model, effects=tuple(effects), intercepts=intercepts)
