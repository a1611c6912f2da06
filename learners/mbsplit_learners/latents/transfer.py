"""Between a model, which has soft counts, and a draft, which has a belief for each row."""

import math

import numpy as np

from mbsplit_learners.compiled.arrays import Floats
from mbsplit_learners.data.counting import table_of
from mbsplit_learners.em.beliefs import Belief
from mbsplit_learners.em.exact import make_em, run_em
from mbsplit_learners.em.mean_field import MAX_BLOCK_STATES, Inference, infer
from mbsplit_learners.latents.edits import clustered
from mbsplit_learners.latents.fitting import (
    FINE,
    adopt_beliefs,
    families_holding,
    latent_price,
    shows_trigger,
    start_em,
)
from mbsplit_learners.latents.workspace import Draft, Hidden, Workspace
from mbsplit_learners.model import LatentNode, Model, Trigger

_STEPS = 8


def outline(space: Workspace) -> Draft:
    """The region's model as an installed draft, whose latents have states but no beliefs yet."""
    slots, draft = space.slots, space.skeleton()
    for variable, latent in space.region.model.latents.items():
        trigger = _renumbered(latent.trigger, slots)
        draft.hidden[slots[variable]] = Hidden(Belief(np.zeros(0, np.uint32), np.zeros((0, latent.states))), trigger)
    if not space.arrange(draft):
        raise ValueError("the model breaks the prior knowledge")
    space.install(draft)
    return draft


def open_region(space: Workspace) -> Draft:
    """The region's model as a completed draft. A latent without soft counts starts from its children."""
    model, slots, draft = space.region.model, space.slots, outline(space)
    for variables, children in model.latent_groups():
        draft.focus = tuple(slots[variable] for variable in variables)
        space.install(draft)
        if children[0] in model.counts:
            _load_group(space, draft, [_sorted_axes(model, child) for child in children])
        else:
            _guess_group(space, draft)
        space.draw_focus(draft)
    draft.focus = ()
    space.complete(draft)
    return draft


def _sorted_axes(model: Model, child: int) -> Floats:
    return model.counts[child].transpose(*np.argsort(model.parents[child]), -1)


def _renumbered(trigger: Trigger | None, numbers: dict[int, int]) -> Trigger | None:
    if trigger is None or not numbers.keys() >= {*trigger}:
        return None
    w, x, y, z = (numbers[variable] for variable in trigger)
    return w, x, y, z


def _load_group(space: Workspace, draft: Draft, counts: list[Floats]) -> None:
    states, focus = [draft.hidden[latent].states for latent in draft.focus], np.array(draft.focus)
    if math.prod(states) > MAX_BLOCK_STATES:
        _adopt(space, draft, _infer_group(space, draft, counts, 1))
        return
    group = make_em(space.rows, space.scorer.keys, *families_holding(draft.tom, space.rows.arities, focus)[:2], focus)
    group.counts[0, : group.tables.starts[-1]] = np.concatenate([table.ravel() for table in counts])
    run_em(group, space.scorer.priors, 0, 0, 0.0, math.inf)
    adopt_beliefs(draft, group, states)


def _guess_group(space: Workspace, draft: Draft) -> None:
    for latent in draft.focus:
        signs = [child for child in draft.children(latent) if child < space.observed] or [0]
        belief = clustered(space, signs, draft.hidden[latent].states)
        single = Draft(draft.tom, {latent: Hidden(belief)}, (latent,), joint=belief)
        space.draw_focus(single)
        draft.hidden |= single.hidden


def _families(space: Workspace, draft: Draft) -> list[tuple[int, ...]]:
    families, sizes, _ = families_holding(draft.tom, space.rows.arities, np.array(draft.focus))
    return [tuple(family[:size]) for family, size in zip(families.tolist(), sizes.tolist(), strict=True)]


def _infer_group(space: Workspace, draft: Draft, counts: list[Floats], steps: int) -> Inference:
    return infer(space.rows, space.scorer.priors, _families(space, draft), [*draft.focus], counts, space.random, steps)


def _adopt(space: Workspace, draft: Draft, inference: Inference) -> None:
    each_row = np.arange(len(space.rows.weights), dtype=np.uint32)
    for latent, q in inference.marginals.items():
        column, key = inference.drawn[latent].copy(), space.rng.bit_generator.random_raw()
        draft.hidden[latent] = Hidden(Belief(each_row, q), draft.hidden[latent].trigger, column, key)


def _fit_group(space: Workspace, draft: Draft) -> tuple[float, list[Floats]]:
    """The length and the soft counts of the families that hold the focus, which is a whole group."""
    families = _families(space, draft)
    if math.prod(draft.hidden[latent].states for latent in draft.focus) > MAX_BLOCK_STATES:
        inference = _infer_group(space, draft, [table_of(space.scorer.counter, family) for family in families], _STEPS)
        return inference.length, inference.counts
    group = start_em(space, draft)
    assert group is not None
    length = run_em(group, space.scorer.priors, *FINE, math.inf)
    tables = np.split(group.counts[0].copy(), group.tables.starts[1:])
    return length, [
        table.reshape(space.rows.arities[list(each)]) for table, each in zip(tables, families, strict=False)
    ]


def close_region(space: Workspace, draft: Draft, savings: dict[int, float]) -> Model:
    """A draft as a model with costs. It leaves out context, bar what belongs to a group.

    New latents are numbered −1, −2 and so on, for the merge to name.
    """
    draft = draft.copy()
    space.complete(draft)
    old = space.region.model
    numbers = dict(enumerate(space.variables))
    numbers |= {slot: len(space.variables) - 1 - slot for slot in draft.hidden if slot not in numbers}
    local = Model(
        {slot: draft.tom.parents_of(slot) for slot in [*range(space.observed), *draft.hidden]},
        {slot: LatentNode(hidden.states) for slot, hidden in draft.hidden.items()},
    )
    costs = {slot: float(draft.tom.costs[slot]) for slot in local.parents if not space.rules.frozen[slot]}
    counts: dict[int, Floats] = {}
    latents = {}
    for focus, children in local.latent_groups():
        draft.focus = tuple(focus)
        length, tables = _fit_group(space, draft)
        costs |= dict.fromkeys(children, 0.0) | {latent: latent_price(space, draft, latent) for latent in focus}
        costs[focus[0]] += length
        counts |= {numbers[child]: table for child, table in zip(children, tables, strict=True)}
    for slot, hidden in draft.hidden.items():
        trigger = _renumbered(hidden.trigger, numbers) if shows_trigger(draft, slot) else None
        before = old.latents[numbers[slot]].saving if numbers[slot] in old.latents else 0.0
        latents[numbers[slot]] = LatentNode(hidden.states, trigger, savings.get(slot, before))
    parents = {numbers[slot]: tuple(numbers[parent] for parent in local.parents[slot]) for slot in costs}
    priced = {numbers[slot]: cost for slot, cost in costs.items()}
    for child, chosen in parents.items():
        priced[child] += sum(space.problem.arc_cost(parent, child) for parent in chosen)
    return Model(parents, latents, counts, priced)
