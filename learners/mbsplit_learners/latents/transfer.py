"""Between a model, which has fitted local models, and a draft, which has a belief for each row."""

import math
from dataclasses import replace

import numpy as np

from mbsplit_learners.em.beliefs import Belief
from mbsplit_learners.em.sampled import SampledEm
from mbsplit_learners.latents.arcs import adapt_kinds
from mbsplit_learners.latents.fitting import FINE, NORMAL, adopt_beliefs, as_node, focus_families, start_em
from mbsplit_learners.latents.prices import whole_price
from mbsplit_learners.latents.seeds import clustered
from mbsplit_learners.latents.workspace import Draft, Hidden, Workspace
from mbsplit_learners.local.families import EVERY_KIND
from mbsplit_learners.local.fitted import Fitted
from mbsplit_learners.model import Model, Trigger
from mbsplit_learners.stopping import uninterrupted

MAX_EXACT_STATES = 64
"""A group of latents with more joint states is priced by sampling, which is then the quicker."""
_DRAWS = 4  # of each row, which leaves a sampled group's parameters about as accurate as the data makes them


def open_region(space: Workspace) -> Draft:
    """The region's model as a completed draft. A latent that has not been fitted starts from its children."""
    model, slots, draft = space.region.model, space.slots, space.skeleton()
    if not space.arrange(draft):
        raise ValueError("the model breaks the prior knowledge")
    for latents, children in model.latent_groups():
        if children[0] in model.fitted:
            _load_group(space, draft, latents, children)
        for latent in latents if children[0] not in model.fitted else ():
            signs = [child for child in draft.children(slots[latent]) if child < space.observed] or [0]
            belief = clustered(space, signs, model.latents[latent].states)
            draft.hidden[slots[latent]] = Hidden(belief)
    space.draw(draft)
    for latents, _ in model.latent_groups():
        draft.focus = tuple(slots[latent] for latent in latents)
        space.install(draft)
        if (
            _is_small(draft)
            and (group := start_em(space, draft, focus_families(draft)))
            and group.run(NORMAL) < math.inf
        ):
            adopt_beliefs(draft, group)  # whose draws are spread evenly, and so add less noise
            space.draw(draft)
    draft.focus = ()
    adapt_kinds(space, draft)
    return draft


def _is_small(draft: Draft) -> bool:
    return math.prod(draft.hidden[latent].states for latent in draft.focus) <= MAX_EXACT_STATES


def _load_group(space: Workspace, draft: Draft, latents: list[int], children: list[int]) -> None:
    model = space.region.model
    em = SampledEm(space.problem, space.problem.rows, model, children)
    completion, each_row = (
        em.complete(model.fitted, space.rng, 1, beliefs=True),
        np.arange(len(space.weights), dtype=np.uint32),
    )
    for latent in latents:
        node, place, slot = model.latents[latent], em.places[latent], space.slots[latent]
        belief = Belief(each_row, np.ascontiguousarray(completion.marginals[place], np.float64), node.trait)
        draft.hidden[slot] = Hidden(belief, _renumbered(node.trigger, space.slots))
        space.give_column(draft, slot, completion.draws[0, place])


def _renumbered(trigger: Trigger | None, numbers: dict[int, int]) -> Trigger | None:
    if trigger is None or not numbers.keys() >= {*trigger}:
        return None
    w, x, y, z = (numbers[variable] for variable in trigger)
    return w, x, y, z


@uninterrupted()
def close_region(space: Workspace, draft: Draft, savings: dict[int, float]) -> Model:
    """A draft as a model with costs. It leaves out context, bar what belongs to a group of latents.

    New latents are numbered −1, −2 and so on, for the merge to name.
    """
    draft = draft.copy()
    space.models.kinds[:] = EVERY_KIND * space.problem.score.every_kind
    space.complete(draft)
    numbers = dict(enumerate(space.variables))
    numbers |= {slot: len(space.variables) - 1 - slot for slot in draft.hidden if slot not in numbers}
    slots = {numbers[slot]: slot for slot in [*range(space.observed), *draft.hidden]}
    latents, old = {}, space.region.model.latents
    for slot in draft.hidden:
        node, before = as_node(draft, slot), old[numbers[slot]].saving if numbers[slot] in old else 0.0
        latents[numbers[slot]] = replace(
            node, trigger=_renumbered(node.trigger, numbers), saving=savings.get(slot, before)
        )
    whole = Model(
        {child: tuple(numbers[each] for each in draft.tom.parents_of(slot)) for child, slot in slots.items()}, latents
    )

    costs = {child: float(draft.tom.costs[slot]) for child, slot in slots.items() if not space.frozen[slot]}
    fitted: dict[int, Fitted] = {}
    for group, children in whole.latent_groups():
        draft.focus = tuple(sorted(slots[latent] for latent in group))
        if (
            _is_small(draft)
            and (exact := start_em(space, draft, focus_families(draft)))
            and (length := exact.run(FINE)) < math.inf
        ):
            fitted |= {numbers[child]: model for child, model in exact.fitted().items()}
        else:
            columns = {latent: space.codes[slots[latent]] for latent in group}
            length, models = _sample_group(
                space, SampledEm(space.problem, space.problem.rows, whole, children), columns
            )
            fitted |= models
        costs |= dict.fromkeys(children, 0.0) | {latent: whole_price(space.problem, whole, latent) for latent in group}
        costs[group[0]] += length
    parents = {child: whole.parents[child] for child in costs}
    for child, chosen in parents.items():
        costs[child] += sum(space.problem.arc_cost(parent, child) for parent in chosen)
    return Model(parents, latents, fitted, costs)


def _sample_group(space: Workspace, em: SampledEm, columns: dict[int, np.ndarray]) -> tuple[float, dict[int, Fitted]]:
    """A group's length and models, by one step of sampled EM from its drawn columns."""
    draws = em.known[None].copy()
    for latent, column in columns.items():
        draws[0, em.places[latent]] = column
    draws = em.complete(em.refit(draws).fitted, space.rng, em.affordable(_DRAWS)).draws
    refit = em.refit(draws)
    return em.length(refit, draws, em.complete(refit.fitted, space.rng, 0)), refit.fitted
