"""Choosing a family's rows gives the cost that it has when an experiment set its child in all the others."""

import numpy as np
import pandas as pd
import pytest

from mbsplit.learning.numbering import Numbering
from mbsplit.learning.options import sort_options
from mbsplit.reading.encode import read_table
from mbsplit_learners.em.sampled import SampledEm
from mbsplit_learners.local.models import LocalModels
from mbsplit_learners.local.table import SCORES
from mbsplit_learners.missing.evidence import ChosenRows
from mbsplit_learners.model import Model
from mbsplit_learners.priors import Priors
from mbsplit_learners.problem import make_problem


@pytest.mark.parametrize("child", range(2, 7), ids=["line", "spread", "pile", "logit", "table"])
def test_chosen_rows_cost_the_same_as_sent_rows(child):
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=2000), rng.integers(3, size=2000), rng.normal(size=(4, 2000))
    columns = [a, np.array([*"xyz"])[b], a + noise[0], noise[1] * 6.0**b, (a + noise[2]).clip(0), a > noise[3]]
    frame = pd.DataFrame(dict(zip("abcdefg", [*columns, (b == 1) ^ (noise[0] > 1)], strict=True)))
    options, _, reading = sort_options({})
    given = Numbering(read_table(frame, reading), None, options).evidence
    problem = make_problem(given.rows, SCORES["adaptive"], Priors(), 0, given.scales, given.levels)
    em = SampledEm(problem, problem.rows, Model(dict.fromkeys(range(7), ())), list(range(7)))
    models = em.local_models(em.known[None], ChosenRows)
    for share in (0.5, 0.2):
        sent = np.ones_like(em.sent)
        sent[child] = rng.random(sent.shape[1]) < share
        models.send(child, sent[child], problem.scales.get(child))
        reference = em.local_models(em.known[None], LocalModels, sent)
        for parents in [(), (0,), (1,), (0, 1)]:
            assert models.cost((*parents, child)) == pytest.approx(reference.cost((*parents, child)), abs=0.5)
