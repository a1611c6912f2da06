"""Undoing a latent that has swallowed one of its children's other causes.

EM readily fits H × X in place of H, or relabels H within each state of X; either way no single change helps. But a
child that X does not affect sees only H. Grouping the combinations of the fitted latent and X by what they say
about that child gives H back.
"""

from collections.abc import Iterator

import numpy as np

from mbsplit_learners.compiled.arrays import Floats, Ints
from mbsplit_learners.em.beliefs import Belief
from mbsplit_learners.latents.workspace import Draft, Workspace
from mbsplit_learners.limits import MAX_CELLS, MAX_LATENT_STATES

_NITS_PER_PARAMETER = 2.0
_MAX_COMBINATIONS = 48
_BLUR = 0.02


def projections(space: Workspace, draft: Draft, latent: int) -> Iterator[Belief]:
    """Distinct regroupings of a latent in a completed draft, those from its most telling children first."""
    children, arities, parents_of = draft.children(latent), space.arities, draft.tom.parents_of
    shares = {other: sum(other in parents_of(each) for each in [latent, *children]) for other in range(space.observed)}
    partner = max(shares, key=shares.__getitem__)
    sources: list[tuple[int, ...]] = [(latent,)]
    if shares[partner] >= 2 and arities[latent] * arities[partner] <= _MAX_COMBINATIONS:
        sources.append((latent, partner))
    found: dict[bytes, tuple[float, Belief]] = {}
    for source in sources:
        combination = np.ravel_multi_index(tuple(space.codes[list(source)]), arities[list(source)])
        for child in children:
            family = (*source, *(parent for parent in parents_of(child) if parent not in source), child)
            if child in source or arities[list(family)].prod(dtype=float) > MAX_CELLS / 16:
                continue
            table = space.models.counts(family)
            assert table is not None
            counts = table.reshape(arities[list(source)].prod(), -1, arities[child])
            groups, information = _group(counts)
            states = groups.max() + 1
            if 2 <= states <= min(arities[latent] + 1, MAX_LATENT_STATES) and states < len(groups):
                belief = Belief(combination.astype(np.uint32), np.eye(states)[groups] * (1 - _BLUR) + _BLUR / states)
                found[groups.tobytes()] = information, belief
    return (belief for _, belief in sorted(found.values(), key=lambda entry: -entry[0]))


def _group(counts: Floats) -> tuple[Ints, float]:
    """Merge the first axis of [combination, other parents, child] while that loses little. Also gives what is kept."""
    groups, price = np.arange(len(counts)), _NITS_PER_PARAMETER * (counts.shape[2] - 1)
    while len(counts) > 1:
        alone = _cost(counts, price)
        change = _cost(counts[:, None] + counts, price) - alone[:, None] - alone
        change[np.tril_indices(len(counts))] = np.inf
        kept, gone = np.unravel_index(change.argmin(), change.shape)
        if change[kept, gone] > 0:
            break
        counts[kept] += counts[gone]
        counts = np.delete(counts, gone, axis=0)
        groups = np.where(groups == gone, kept, groups - (groups > gone))
    return groups, float(_cost(counts.sum(0), price) - _cost(counts, price).sum())


def _cost(counts: Floats, price: float) -> Floats:
    totals = counts.sum(-1)
    data = totals * np.log(totals + 1e-12) - (counts * np.log(counts + 1e-12)).sum(-1)
    return np.asarray((data + price * np.minimum(totals, 10) / 10).sum(-1))
