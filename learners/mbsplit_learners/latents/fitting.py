"""The message length of a draft with latents, and EM outside the search (Zhang 2021, §5.1.2).

    length = structure + Σ table costs on soft counts − Σ over rows of entropy(q) − Σ ln(states!)

The last term credits the relabellings of each latent. Models with any number of latents and states compare directly.
"""

import math
from typing import NamedTuple

import numpy as np

from mbsplit_learners.compiled.arrays import Ints
from mbsplit_learners.compiled.kernel import brief_kernel
from mbsplit_learners.em.beliefs import Belief, regroup
from mbsplit_learners.em.exact import ExactEm, count_from_q, make_em, run_em
from mbsplit_learners.latents.workspace import Draft, Hidden, Workspace, crossed
from mbsplit_learners.limits import MAX_CELLS, MAX_PARENTS
from mbsplit_learners.structure.tom import Tom, has_arc, rescore, touches

PLACE_COST = 2.0
"""Of a latent with parents. A root needs no place in the order, so of equivalent networks it is the one shown."""
STATE_COST = 4.0
TRIGGER_CREDIT = 14.0
"""Beyond the cost of one arc, which grows with the network."""


class Patience(NamedTuple):
    """How long EM runs; see `run_em`."""

    smoothed_steps: int
    cycles: int
    tolerance: float


ROUGH = Patience(2, 4, 0.5)
NORMAL = Patience(1, 10, 0.1)
FINE = Patience(0, 30, 0.02)


def latent_price(space: Workspace, draft: Draft, latent: int) -> float:
    """What a latent adds to the structure's cost, its arcs apart."""
    if space.problem.score.plain:
        return 0.0
    states = draft.hidden[latent].states
    price = STATE_COST * (states - 2) - math.lgamma(states + 1)
    if shows_trigger(draft, latent):
        return price - TRIGGER_CREDIT - space.rules.arc_cost
    return price + PLACE_COST * bool(draft.tom.degrees[latent])


def shows_trigger(draft: Draft, latent: int) -> bool:
    """Whether a latent has a trigger, and the arcs that the trigger stands for."""
    if (trigger := draft.hidden[latent].trigger) is None:
        return False
    w, x, y, z = trigger
    into_x, into_y = set(draft.tom.parents_of(x)), set(draft.tom.parents_of(y))
    return {w, latent} <= into_x and {z, latent} <= into_y and not into_x & {y, z} and not into_y & {x, w}


@brief_kernel
def families_holding(tom: Tom, arities: Ints, latents: Ints) -> tuple[Ints, Ints, bool]:
    """As `make_em` takes them, parents sorted; and whether all are small enough."""
    families, sizes = np.zeros((len(arities), MAX_PARENTS + 1), np.int64), np.zeros(len(arities), np.int64)
    found, small = 0, True
    for child in range(len(arities)):
        if touches(tom, child, latents):
            cells = float(arities[child])
            for parent in range(len(arities)):
                if has_arc(tom, parent, child):
                    families[found, sizes[found]] = parent
                    sizes[found] += 1
                    cells *= arities[parent]
            families[found, sizes[found]] = child
            sizes[found] += 1
            found, small = found + 1, small and cells <= MAX_CELLS
    return families[:found], sizes[:found], small


def start_em(space: Workspace, draft: Draft) -> ExactEm | None:
    """The em of an installed draft's focus, with the soft counts that its beliefs give."""
    focus = np.array(draft.focus, np.int64)
    families, sizes, small = families_holding(draft.tom, space.rows.arities, focus)
    if not small:
        return None
    em = make_em(space.rows, space.scorer.keys, families, sizes, focus)
    patterns, q = len(em.q), None
    for latent in draft.focus:
        marginal = regroup(draft.hidden[latent].belief, space.rows.weights, em.pattern_of, patterns)
        q = marginal if q is None else (q[:, :, None] * marginal[:, None]).reshape(patterns, -1)
    assert q is not None
    em.q[:, : q.shape[1]] = q
    count_from_q(em)
    return em


def adopt_beliefs(draft: Draft, em: ExactEm, states: list[int]) -> None:
    """Give the focus the beliefs that EM left in `em`."""
    joint = np.ascontiguousarray(em.q[:, : math.prod(states)])
    draft.joint = Belief(em.pattern_of, joint)
    for axis, latent in enumerate(draft.focus):
        q = (
            joint
            if len(states) == 1
            else np.einsum("pbsa->ps", joint.reshape(len(joint), math.prod(states[:axis]), states[axis], -1))
        )
        trigger = draft.hidden[latent].trigger if latent in draft.hidden else None
        draft.hidden[latent] = Hidden(Belief(em.pattern_of, q), trigger)


def fit(space: Workspace, draft: Draft, patience: Patience = NORMAL, bar: float = math.inf) -> Draft:
    """Run EM on the draft's focus and set its length, in place. EM gives up once `bar` is out of reach."""
    space.install(draft)
    draft.length = rescore(space.walk(draft), np.array(draft.focus, np.int64))
    draft.length += sum(latent_price(space, draft, latent) for latent in draft.hidden)
    if draft.focus and draft.length < math.inf:
        if (em := start_em(space, draft)) is None:
            draft.length = math.inf
        else:
            draft.length += run_em(em, space.scorer.priors, *patience, bar - draft.length)
            space.scorer.counter.work[0] += em.work[0]
            adopt_beliefs(draft, em, [draft.hidden[latent].states for latent in draft.focus])
    return draft


def search_near(space: Workspace, draft: Draft, spot: list[int], shakes: int = 0) -> Draft:
    """A copy of `draft` whose arcs near `spot` and the focus suit a fresh draw of the focus. It is not fitted."""
    found = draft.copy()
    space.complete(found)
    zone = sorted({*spot, *found.focus, *found.neighbours(found.focus)})
    everyone = np.flatnonzero(space.rows.arities > 1)
    reach = crossed(everyone, list(found.focus))
    tried = np.concatenate([reach, reach[::-1], crossed(zone, zone + found.neighbours(zone))], axis=1)
    pairs = np.concatenate([crossed(list(found.focus), zone), space.useful(found, tried)], axis=1)
    space.search(found, np.array(sorted({*zone, *pairs[0].tolist()}), np.int64), pairs, shakes)
    return found


def alternate(space: Workspace, draft: Draft, spot: list[int], rounds: int, patience: Patience = NORMAL) -> Draft:
    """Search and EM in turn, from a fitted draft, for as long as the message gets shorter."""
    for _ in range(rounds):
        if draft.length == math.inf:
            break
        found = search_near(space, draft, spot)
        if found.shape() == draft.shape() or fit(space, found, patience, draft.length).length >= draft.length:
            break
        draft = found
    return draft
