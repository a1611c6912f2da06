"""A start made for many latents at once, as on a questionnaire.

There no one latent gains much alone: its children stay joined to the other latents' children by a web of weak arcs.
So the columns are grouped as factor analysis would group them, and each group is given a latent in one step.
"""

import math

import numpy as np

from mbsplit_learners.compiled.arrays import Floats
from mbsplit_learners.em.beliefs import Belief
from mbsplit_learners.latents.arcs import adapt_kinds
from mbsplit_learners.latents.edits import with_latent
from mbsplit_learners.latents.fitting import FINE, NORMAL, choose_forms, fit
from mbsplit_learners.latents.racing import shortest
from mbsplit_learners.latents.refining import fewer_states
from mbsplit_learners.latents.seeds import clustered, graded
from mbsplit_learners.latents.workspace import Draft, Workspace, crossed
from mbsplit_learners.local.bases import TRAIT_GRID

MAX_FACTORS = 20
_MOST_ROWS = 10_000  # which fix a correlation to 0.01
_LEAST_LOADING = 0.2  # a column that shares under 4% of its variance with a factor is left to the search
_LEAST_ARCS = 0.95  # for each member, within a group: with fewer it is a tree, which needs no latent
_BY_GROUPS, _BY_ONE = (
    0.65,
    0.8,
)  # shares of the dependence; a sparse network of causes seldom lets factors explain so much
_MOST_COMMON = 0.9  # of a column's variance
_CLASS_DIMENSIONS = 3  # in which a few classes lie apart
_DENSE = 4  # arcs for each variable; published networks of causes have under 2
_ROTATIONS = 30
_FEW = 8  # columns: a study of so few is often one of latent classes, whose reader will want to see how those do
_FEW_CLASSES, _CLASSES = (2, 3, 3, 3, 4), (3, 8, 24)  # to start from; the latter then lose the states that no row needs
_STYLES = 3  # of answering: towards the middle, towards the ends, and neither


def find_groups(space: Workspace, single: bool) -> list[list[int]]:
    """Observed variables by the rotated principal component that each loads on most; or with `single`, by the first.

    A component counts if it stands above the largest that independent columns would give.
    """
    step = max(len(space.weights) // _MOST_ROWS, 1)
    features = [space.models.features(variable)[:, ::step] for variable in range(space.observed)]
    owners, shares = (
        np.repeat(np.arange(space.observed), list(map(len, features))),
        space.weights[::step] / space.weights[::step].sum(),
    )
    columns = np.concatenate([_whitened(each, shares) for each in features])
    values = np.linalg.eigvalsh(correlations := columns @ columns.T)
    edge = (1 + np.sqrt(len(columns) / min(space.problem.cases, int(np.count_nonzero(shares)) * step))) ** 2
    count = min(int((values > (1 + edge) / 2).sum()), MAX_FACTORS)
    if count < (1 if single else 2):
        return []
    chance = len(columns) ** 2 / 4 / space.problem.cases
    if single:
        loadings = _principal_axes(correlations, min(count, _CLASS_DIMENSIONS))
        members = np.flatnonzero(np.bincount(owners, (loadings**2).sum(1)).round(6) > _LEAST_LOADING**2).tolist()
        return (
            [members] if len(members) >= 3 and _explains(correlations, loadings @ loadings.T, chance, _BY_ONE) else []
        )
    loadings = _varimax(_principal_axes(correlations, count))
    strengths = np.zeros((space.observed, count))
    np.add.at(strengths, owners, loadings**2)
    strengths = strengths.round(6)  # so that the groups do not depend on the BLAS's rounding
    best = np.where(strengths.max(1) > _LEAST_LOADING**2, strengths.argmax(1), -1)
    groups = sorted(np.flatnonzero(best == factor).tolist() for factor in range(count))
    groups = [group for group in groups if len(group) >= 3]
    own = np.zeros((len(columns), len(groups)))
    for factor, group in enumerate(groups):
        inside = np.isin(owners, group)
        own[inside, factor] = _principal_axes(correlations[np.ix_(inside, inside)], 1)[:, 0]
    sizes = (own**2).sum(0) + 1e-9
    between = (own.T @ correlations @ own / np.outer(sizes, sizes)).clip(-1, 1)
    np.fill_diagonal(between, 1)
    return groups if _explains(correlations, own @ between @ own.T, chance, _BY_GROUPS) else []


def _principal_axes(correlations: Floats, count: int) -> Floats:
    """[column, factor]: loadings that account for the correlations, but not for each column's own variance."""
    reduced = correlations.copy()
    for _ in range(4):
        values, vectors = np.linalg.eigh(reduced)
        loadings = vectors[:, -count:] * np.sqrt(values[-count:].clip(0))
        np.fill_diagonal(reduced, (loadings**2).sum(1).clip(max=_MOST_COMMON))
    return np.asarray(loadings)


def _explains(correlations: Floats, common: Floats, chance: float, share: float) -> bool:
    """Whether normal variables with these common parts would hold most of the information that the columns share."""
    seen = correlations + np.eye(len(common)) * 0.02  # so that copied columns do not outweigh all else
    implied = common + np.diag((seen.diagonal() - common.diagonal()).clip(1 - _MOST_COMMON))
    whole = (np.log(seen.diagonal()).sum() - np.linalg.slogdet(seen)[1]) / 2 - chance
    lost = (
        np.linalg.slogdet(implied)[1]
        - np.linalg.slogdet(seen)[1]
        + np.trace(np.linalg.solve(implied, seen))
        - len(seen)
    ) / 2
    return bool(lost - chance < (1 - share) * whole)


def is_dense(space: Workspace, draft: Draft) -> bool:
    """Whether a network has so many arcs that it may be standing in for a mixture, whatever its correlations say."""
    return bool(draft.tom.degrees.sum() >= _DENSE * space.observed)


def is_tangled(draft: Draft, groups: list[list[int]]) -> bool:
    """Whether the groups' members have more arcs among them than a forest would. A few columns are always tried."""
    members = {member for group in groups for member in group}
    inside = sum(len({*group}.intersection(draft.tom.parents_of(member))) for group in groups for member in group)
    small = len(members) <= _FEW and len(groups) == 1
    return small or inside >= _LEAST_ARCS * len(members) - len(groups) / 2


def _whitened(features: Floats, shares: Floats) -> Floats:
    """Orthonormal, with each row scaled by the root of its share."""
    centred = (features - (features * shares).sum(1, keepdims=True)) * np.sqrt(shares)
    values, vectors = np.linalg.eigh(centred @ centred.T)
    return np.asarray((vectors / np.sqrt(values.clip(1e-9))).T @ centred)


def _varimax(loadings: Floats) -> Floats:
    rotated = loadings
    for _ in range(_ROTATIONS):
        left, _, right = np.linalg.svd(loadings.T @ (rotated**3 - rotated * (rotated**2).mean(0)))
        rotated = loadings @ left @ right
    return rotated


def over_group(space: Workspace, draft: Draft, latent: int, group: list[int], members: set[int]) -> list[Draft]:
    """Fitted drafts with a latent over `group` in place of its arcs from `members`: a trait, and sets of classes."""
    families = {member: {*draft.tom.parents_of(member)} - members | {latent} for member in group}
    beliefs, alone = [graded(space, group)] if space.problem.score.every_kind else [], len(group) == len(members)
    many = is_dense(space, draft) and not any(map(space.models.is_number, group))
    few = alone and len(group) <= _FEW
    if alone or not beliefs or not all(map(space.models.is_ordered, group)):
        counts = _FEW_CLASSES if few else _CLASSES[: 1 if not alone else 3 if many else 2]
        beliefs += [clustered(space, group, states) for states in counts]
    draft.focus = ()
    starts = (with_latent(space, draft, latent, belief, families) for belief in beliefs)
    fitted = (
        fit(space, fit(space, start), FINE) if few else fewer_states(space, fit(space, start), latent)
        for start in starts
        if start is not None
    )
    return [each for each in fitted if each.length < math.inf]


def with_style(space: Workspace, draft: Draft, latent: int, ratings: list[int]) -> Draft:
    """With classes for how far to the ends of a scale a person answers, if they pay. Else the draft as it is."""
    draft.focus = ()
    trait = graded(space, ratings, squares=True)
    classes = np.eye(_STYLES)[np.searchsorted(np.linspace(-1, 1, _STYLES + 1)[1:-1] * 1.5, TRAIT_GRID)]
    belief = Belief(trait.pattern_of, np.einsum("ps,sc->pc", trait.q, classes))
    space.models.kinds[ratings] = space.models.allowed
    bar = fit(space, draft.copy()).length
    start = with_latent(space, draft, latent, belief, {each: {*draft.tom.parents_of(each), latent} for each in ratings})
    if start is None or not choose_forms(space, fit(space, start)) | (start.length < bar):
        return draft
    if fit(space, start).length >= bar:
        return draft
    space.complete(start)
    return start


def with_factors(space: Workspace, draft: Draft, groups: list[list[int]]) -> Draft | None:
    """A completed draft with a fitted latent over each group, and arcs among the latents in place of all others."""
    members, first = {member for group in groups for member in group}, len(space.variables)
    latents = list(range(first, first + len(groups)))
    for latent, group in zip(latents, groups, strict=True):
        if (best := shortest(over_group(space, draft, latent, group, members))) is None:
            return None
        space.complete(draft := best)
    for _ in range(3):  # each round's draws show more of the latents' dependence
        space.models.kinds[latents] = space.models.allowed
        space.complete(draft)
        with space.holding(range(space.observed)):
            space.search(draft, np.array(latents), crossed(latents, latents), 3 * len(latents))
        refit_each(space, draft, latents)
    ratings = [
        member for member in sorted(members) if space.models.is_ordered(member) and not space.models.is_number(member)
    ]
    if len(ratings) > _FEW:
        draft = with_style(space, draft, first + len(groups), ratings)
    adapt_kinds(space, draft)
    return draft


def refit_each(space: Workspace, draft: Draft, latents: list[int]) -> None:
    """In place, fit each latent in turn given the others' draws, and draw it afresh."""
    for latent in latents:
        draft.focus = (latent,)
        choose_forms(space, draft)
        space.complete(fit(space, draft, NORMAL))
