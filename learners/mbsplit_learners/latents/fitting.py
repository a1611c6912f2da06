"""The message length of a draft with latents, and EM outside the search (Zhang 2021, §5.1.2).

    length = structure + Σ family costs on soft counts − Σ over rows of entropy(q) − Σ ln(states!)

The last term credits the relabellings of each latent. Models with any number of latents and states compare directly.
"""

import math

import numpy as np

from mbsplit_learners.em.group import GroupFit, Patience
from mbsplit_learners.latents.prices import latent_price
from mbsplit_learners.latents.workspace import Draft, Hidden, Workspace, crossed
from mbsplit_learners.limits import MAX_JOINT_STATES
from mbsplit_learners.local.fitted import Kind
from mbsplit_learners.local.models import Family, Form
from mbsplit_learners.model import LatentNode
from mbsplit_learners.stopping import check_stop
from mbsplit_learners.structure.order_search import Limits
from mbsplit_learners.structure.tom import rescore

ROUGH = Patience(2, 4, 0.5)
"""Enough to rank the starts of a latent."""
NORMAL = Patience(1, 10, 0.1)
"""Enough to tell a gain of a nit."""
FINE = Patience(0, 30, 0.02)
"""For a draft that others must beat, so that none does so only by running longer."""

_LOCAL_LIMIT = 20_000  # for each row, beyond that, for choosing parents: only the widest families reach it
_LOCAL_WORK = 1500  # for each row, a search near a latent may take about as long as a fit of it


def as_node(draft: Draft, latent: int) -> LatentNode:
    hidden = draft.hidden[latent]
    return LatentNode(hidden.states, hidden.trait, hidden.trigger if shows_trigger(draft, latent) else None)


def price_of(space: Workspace, draft: Draft, latent: int) -> float:
    """Without what its observed parents add, which the rules count with their arcs."""
    return latent_price(space.problem, as_node(draft, latent), bool(draft.tom.degrees[latent]))


def shows_trigger(draft: Draft, latent: int) -> bool:
    """Whether a latent has a trigger, and the arcs that the trigger stands for."""
    if (trigger := draft.hidden[latent].trigger) is None:
        return False
    w, x, y, z = trigger
    into_x, into_y = set(draft.tom.parents_of(x)), set(draft.tom.parents_of(y))
    return {w, latent} <= into_x and {z, latent} <= into_y and not into_x & {y, z} and not into_y & {x, w}


def focus_families(draft: Draft) -> list[Family]:
    return [draft.family(child) for child in sorted([*draft.focus, *draft.tom.joined_to(draft.focus, upwards=False)])]


def form_of(space: Workspace, draft: Draft, family: Family, table: bool = True) -> Form | None:
    """The form of a family of an installed draft. If it has none yet, the best for a draw of the latents is chosen."""
    models, child = space.models, family[-1]
    if models.is_table(family):
        return models.table_form(family)
    if child not in draft.forms or draft.forms[child][0] != family:
        space.draw(draft)
        space.install(draft)
        form = models.form(family, table)
        unused = {family[place] for place in range(len(family) - 1) if form is not None and place not in form.splits}
        if form is not None and form.kind is Kind.TREE and unused & {*draft.focus} and not models.is_number(child):
            form = models.table_form(family) or form  # EM could never make a latent matter to a tree that ignores it
        if form is None:
            return None
        draft.forms[child] = family, form
    return draft.forms[child][1]


def start_em(space: Workspace, draft: Draft, families: list[Family]) -> GroupFit | None:
    """For some families of an installed draft's focus. None if the focus or a family is too large."""
    forms = [form for family in families if (form := form_of(space, draft, family)) is not None]
    if len(forms) < len(families) or math.prod(draft.hidden[each].states for each in draft.focus) > MAX_JOINT_STATES:
        return None
    parts = [space.fitter.part(family, form, draft.focus) for family, form in zip(families, forms, strict=True)]
    return GroupFit(space.fitter, parts, {latent: draft.hidden[latent].belief for latent in draft.focus})


def adopt_beliefs(draft: Draft, group: GroupFit) -> None:
    """Give the focus the beliefs that EM has left."""
    draft.joint, beliefs = group.beliefs()
    for latent, belief in zip(draft.focus, beliefs, strict=True):
        draft.hidden[latent] = Hidden(belief, draft.hidden[latent].trigger)


def fit(space: Workspace, draft: Draft, patience: Patience = NORMAL, bar: float = math.inf) -> Draft:
    """Run EM on the draft's focus and set its length, in place. EM gives up once `bar` is out of reach."""
    check_stop()
    if any(hidden.column is None for latent, hidden in draft.hidden.items() if latent not in draft.focus):
        space.draw(draft)
    space.install(draft)
    draft.length = rescore(space.walk(draft), np.array(draft.focus, np.int64))
    draft.length += sum(price_of(space, draft, latent) for latent in draft.hidden)
    if draft.focus and draft.length < math.inf:
        group = start_em(space, draft, focus_families(draft))
        draft.length += math.inf if group is None else group.run(patience, bar - draft.length)
        if group is not None and draft.length < math.inf:
            adopt_beliefs(draft, group)
    return draft


def choose_forms(space: Workspace, draft: Draft) -> bool:
    """Choose the focus's forms afresh, in place. True if any is now notably different."""
    before, draft.forms, changed = draft.forms, {}, False
    space.install(draft)
    for family in focus_families(draft):
        earlier, form = before.pop(family[-1], None), form_of(space, draft, family)
        if earlier is not None and form is not None and earlier[0] == family:
            if form.resembles(earlier[1]) and form.kind is not Kind.TREE:
                draft.forms[family[-1]] = earlier
            else:
                changed |= not form.resembles(earlier[1])
    draft.forms |= before
    return changed


def search_near(space: Workspace, draft: Draft, spot: list[int], shakes: int = 0) -> Draft:
    """A copy of `draft` whose arcs near `spot` and the focus suit a fresh draw of the focus. It is not fitted."""
    found = draft.copy()
    space.complete(found)
    zone = sorted({*spot, *found.focus, *found.neighbours(found.focus)})
    everyone = np.flatnonzero(space.arities > 1)
    reach = crossed(everyone, list(found.focus))
    tried = np.concatenate([reach, reach[::-1], crossed(zone, zone + found.neighbours(zone))], axis=1)
    pairs = np.concatenate([crossed(list(found.focus), zone), space.useful(found, tried)], axis=1)
    budget = space.models.work + _LOCAL_WORK * (1 + shakes / 4) * space.rows_to_read
    space.search(
        found,
        np.array(sorted({*zone, *pairs[0].tolist()}), np.int64),
        pairs,
        shakes,
        Limits(budget, budget + _LOCAL_LIMIT * space.rows_to_read),
    )
    return found


def alternate(space: Workspace, draft: Draft, spot: list[int], rounds: int, patience: Patience = NORMAL) -> Draft:
    """Search and EM in turn, from a fitted draft, for as long as the message gets shorter."""
    for _ in range(rounds):
        if draft.length == math.inf:
            break
        found = search_near(space, draft, spot)
        same = not choose_forms(space, found) and found.shape() == draft.shape()
        if same or fit(space, found, patience, draft.length).length >= draft.length:
            break
        draft = found
    return draft
