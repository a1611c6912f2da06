"""What a row with drawn cells is worth: the draws repeat the chance features of the few complete rows."""

from dataclasses import replace

import numpy as np

from mbsplit_learners.missing.patterns import Pattern
from mbsplit_learners.model import Model
from mbsplit_learners.problem import Problem

_LEAST_WORTH = 0.05


def typical_worth(pattern: Pattern, model: Model) -> float:
    """The median share of the rows that are complete for a family with several parents."""
    families = [(*parents, child) for child, parents in model.parents.items() if len(parents) > 1]
    shares = [pattern.weight_of(pattern.complete(family)) / pattern.cases for family in families]
    return max(float(np.median(shares or [1])), _LEAST_WORTH)


def discounted(problem: Problem, worth: float) -> Problem:
    """With each row counting for only that much. `cases` stays, so that latents are not priced as in a short table."""
    rows = problem.rows._replace(weights=problem.rows.weights * worth, word_weights=problem.rows.word_weights * worth)
    bases = tuple(
        basis
        if basis.piece_counts is None
        else replace(basis, piece_counts=basis.piece_counts * worth, within_bins=basis.within_bins * worth)
        for basis in problem.bases
    )
    return replace(problem, rows=rows, bases=bases)
