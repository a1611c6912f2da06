"""Improving one latent: its number of states, and its arcs with EM inside (Zhang 2021, §5.1.2)."""

import math
from collections.abc import Iterator

import numpy as np

from mbsplit_learners.compiled.arrays import Floats, summed_by
from mbsplit_learners.em.group import Patience
from mbsplit_learners.latents.arcs import sweep
from mbsplit_learners.latents.edits import rewired, with_q
from mbsplit_learners.latents.fitting import FINE, NORMAL, alternate, choose_forms, fit, focus_families, search_near
from mbsplit_learners.latents.workspace import Draft, Workspace, crossed

MIN_GAIN = 0.1
"""A smaller gain may be only EM running longer."""
_POLISH_WORK = 150_000  # for each row: a hundred fits among numbers, which only a latent with many children needs
_REORDER_WORK = 20_000  # for each row: a few fits' worth
_NEW_ARC_SLACK = (
    1.0  # nits by which a family with one more parent may cost more on the draws, and still be tried with EM
)
_SLACK = 25.0  # the same for any other change, whose misfit to the draws also grows with the cases
_TRY = Patience(1, 6, 0.1)


def masses(space: Workspace, draft: Draft, latent: int) -> tuple[Floats, Floats, Floats]:
    """A latent's q, each pattern's weight and each state's. Sums avoid BLAS, whose order depends on its threads."""
    belief = draft.hidden[latent].belief
    weights = summed_by(belief.pattern_of, space.weights, len(belief.q))
    return belief.q, weights, np.einsum("p,ps->s", weights, belief.q)


def fewer_states(space: Workspace, draft: Draft, latent: int) -> Draft:
    """Drop states that no row has, and merge those that the rows confuse, while the message gets shorter."""
    if draft.hidden[latent].trait or space.declared_states(latent):
        return draft
    while draft.hidden[latent].states > 2 and draft.length < math.inf:
        q, weights, totals = masses(space, draft, latent)
        if totals.min() < 1:
            kept = np.sort(np.argsort(-totals, kind="stable")[: max((totals >= 1).sum(), 2)])
            draft = fit(space, with_q(draft, latent, q.take(kept, axis=1) + 1e-9), NORMAL)
            continue
        overlaps = np.einsum("ps,pt->st", q * weights[:, None], q)
        likeness = np.triu(overlaps / np.sqrt(np.outer(overlaps.diagonal(), overlaps.diagonal())), 1)
        first, second = np.unravel_index(likeness.argmax(), likeness.shape)
        merged = q.copy()
        merged[:, first] += merged[:, second]
        for trial_q in (np.delete(merged, second, axis=1), np.delete(q, totals.argmin(), axis=1)):
            trial = fit(space, with_q(draft, latent, trial_q + 1e-6), NORMAL, draft.length)
            if trial.length < draft.length:
                draft = trial
                break
        else:
            break
    return draft


def arc_changes(space: Workspace, draft: Draft, latent: int) -> Iterator[dict[int, set[int]]]:
    """New parents for one or two variables next to a latent."""

    def of(child: int) -> set[int]:
        return {*draft.tom.parents_of(child)}

    children, parents = draft.children(latent), of(latent)
    for parent in sorted(parents):
        yield {latent: parents - {parent}}
        yield {latent: parents - {parent}, parent: of(parent) | {latent}}
        yield {latent: parents - {parent} | of(parent), parent: {latent}}
    for child in children:
        for other in sorted(of(child)):
            yield {child: of(child) - {other}}
            if other != latent and other not in parents:
                yield {child: of(child) - {other}, latent: parents | {other}}
                if other not in children:
                    yield {child: of(child) - {other}, other: of(other) | {latent}}
        yield {child: of(child) - {latent}, latent: parents | {child}}
        for parent in sorted(parents - of(child)):
            yield {child: of(child) | {parent}, latent: parents - {parent}}
        for other in draft.children(child):
            if other != latent and other not in children:
                yield {other: of(other) - {child} | {latent}}
    for other in draft.neighbours([latent, *children, *parents]):
        yield {other: of(other) | {latent}}


def polish(space: Workspace, draft: Draft, latent: int) -> Draft:
    """Try each arc change after a few EM steps, not on frozen counts, until none helps."""
    draft, tried = fit(space, draft, FINE), set()
    shaken = search_near(space, draft, [], 2 * len(draft.neighbours([latent])))
    if (choose_forms(space, shaken) or shaken.shape() != draft.shape()) and fit(
        space, shaken, FINE
    ).length < draft.length:
        draft = shaken
    improving, limit = True, space.models.work + _POLISH_WORK * space.rows_to_read
    while improving:
        improving = False
        space.complete(draft)  # once, for all the trials to choose their new families' forms on
        costly = not all(map(space.models.is_table, focus_families(draft)))
        for families in arc_changes(space, draft, latent):
            key = tuple((child, *sorted(parents)) for child, parents in families.items())
            if key in tried or space.models.work > limit:
                continue
            tried.add(key)
            trial = rewired(space, draft, families)
            if trial is None or (costly and not _is_promising(space, draft, trial)):
                continue
            if fit(space, trial, _TRY, draft.length).length < draft.length - MIN_GAIN:
                draft, improving = fit(space, trial, FINE), True
                break
    return draft


def reordered(space: Workspace, draft: Draft, latent: int) -> Draft:
    """A fitted draft, after a thorough search of the arcs around a latent if that is shorter.

    While a hidden cause is missing, the arcs that stand in for it turn their neighbours round. Where arcs are strong,
    no single change turns those back.
    """
    found = draft.copy()
    space.complete(found)
    zone = {latent, *found.neighbours([latent])}
    for _ in range(2):
        zone |= {*found.neighbours(zone)}
    variables, everyone = (
        np.array([each for each in sorted(zone) if not space.frozen[each]]),
        np.flatnonzero(space.arities > 1),
    )
    sweep(
        space, found, variables, crossed(variables, everyone), 2, space.models.work + _REORDER_WORK * space.rows_to_read
    )
    if found.shape() == draft.shape() or fit(space, found, NORMAL).length >= draft.length:
        return draft
    return found


def _is_promising(space: Workspace, draft: Draft, trial: Draft) -> bool:
    """By the drawn columns, which understate what a new arc would gain and overstate what an old one does."""
    space.complete(trial)
    change, arcs = trial.tom.costs.sum() - draft.tom.costs.sum(), trial.tom.degrees.sum() - draft.tom.degrees.sum()
    return bool(change < (_NEW_ARC_SLACK if arcs > 0 else _SLACK * (1 + space.problem.cases / 5000)))


def settle(space: Workspace, draft: Draft, latent: int, spot: list[int]) -> Draft:
    """Arcs and states in turn, from a fitted draft."""
    for _ in range(4):
        before = draft.length
        draft = alternate(space, fewer_states(space, draft, latent), spot, 3)
        if not draft.length < before - 1:
            break
    return draft
