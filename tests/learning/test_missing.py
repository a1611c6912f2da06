"""Missing cells cost little accuracy, and the cells that are drawn for them count as no evidence."""

import math
from itertools import count, pairwise

import numpy as np
import pandas as pd
import pytest

import mbsplit
from mbsplit.running.setup import is_asked_to_stop
from tests.learning.helpers import neighbours, noisy


def links(result):
    return {frozenset(arc) for arc in result.network.arcs}


def chain(rng, names, rows, numbers=False):
    columns = [rng.normal(size=rows) if numbers else rng.integers(3, size=rows)]
    for _ in names[1:]:
        if numbers:
            columns.append(0.7 * columns[-1] + 0.7 * rng.normal(size=rows))
        else:
            columns.append(np.where(rng.random(rows) < 0.6, columns[-1], rng.integers(3, size=rows)))
    return pd.DataFrame(dict(zip(names, columns, strict=True)))


def chained(*chains):
    return {frozenset(pair) for names in chains for pair in pairwise(names)}


def blanked(rng, rows, share):
    return rows.mask(rng.random(rows.shape) < share)


def test_a_tenth_of_alarms_cells_blanked(shared):
    truth = mbsplit.load(shared / "networks" / "alarm.bif.gz")
    rows = mbsplit.simulate(truth, 5000, seed=1)
    gappy = rows.mask(np.random.default_rng(1).random(rows.shape) < 0.1)
    full, lacking = (mbsplit.compare(truth, mbsplit.learn(each, posterior=False)).edits for each in (rows, gappy))
    assert lacking <= 1.5 * full + 3


@pytest.mark.parametrize("seen", [60, 600, 3000])
def test_a_column_that_is_mostly_missing_keeps_its_dependence(seen):
    rows = pd.DataFrame(np.random.default_rng(0).integers(0, 3, (6000, 5)), columns=[*"abcde"])
    result = mbsplit.learn(rows.assign(z=rows.a.where(rows.index < seen)), latents=False)
    assert [{*arc} for arc in result.network.arcs] == [{"a", "z"}]
    assert result.query("z", given={"a": 0}).probabilities["0"] > 0.9


@pytest.mark.parametrize(
    ("name", "chains"),
    [
        ("chain-60-percent-missing", [[f"v{index}" for index in range(20)]]),
        ("skip-patterns", [[f"{block}{index}" for index in range(1, 10)] for block in "ab"]),
        ("split-questionnaire", []),
    ],
)
def test_the_shared_files(shared, name, chains):
    result = mbsplit.learn(shared / "failing" / "learning" / f"{name}.parquet", posterior=False)
    assert len(links(result) ^ chained(*chains)) <= 1


@pytest.mark.parametrize("numbers", [False, True])
def test_a_chain_with_most_cells_missing(numbers):
    rng = np.random.default_rng(0)
    result = mbsplit.learn(blanked(rng, chain(rng, "abcdefgh", 3000, numbers), 0.6))
    assert len(links(result) ^ chained("abcdefgh")) <= 1
    sure = {frozenset(arc) for arc in result.arc_probabilities if result.belief(*arc)["adjacency"] >= 0.99}
    assert sure <= chained("abcdefgh")
    assert len(sure) >= 5


def test_rows_that_skip_the_same_questions_do_not_share_one_draw():
    rng = np.random.default_rng(0)
    asked = rng.random((2, 4000)) < 0.5
    blocks = [chain(rng, names, 4000)[rows] for names, rows in zip(["abcde", "vwxyz"], asked, strict=True)]
    result = mbsplit.learn(pd.DataFrame({"first": asked[0], "second": asked[1]}).join(blocks), posterior=False)
    assert links(result) == chained("abcde", "vwxyz")


def test_columns_that_no_row_holds_together_are_named_and_not_joined():
    rng = np.random.default_rng(0)
    result = mbsplit.learn(pd.concat([chain(rng, "abc", 1000), chain(rng, "xyz", 1000)], ignore_index=True))
    assert links(result) == chained("abc", "xyz")
    assert result.unseen_pairs == tuple((first, second) for first in "abc" for second in "xyz")
    assert all(result.belief(*pair)["adjacency"] < 0.5 for pair in result.unseen_pairs)


def test_causes_that_go_missing_by_their_common_effect_are_not_joined():
    rng = np.random.default_rng(0)
    a, b = rng.integers(2, size=(2, 6000))
    rows = pd.DataFrame({"a": a, "b": b, "effect": a + b + rng.integers(2, size=6000)})
    rows[["a", "b"]] = rows[["a", "b"]].mask(rng.random((6000, 2)) < np.where(rows[["effect"]] > 1, 0.6, 0.05))
    assert {*mbsplit.learn(rows, posterior=False).network.arcs} == {("a", "effect"), ("b", "effect")}


def test_a_latent_is_found_behind_missing_cells():
    rng = np.random.default_rng(0)
    hidden = rng.random(5000) < 0.5
    rows = pd.DataFrame({name: noisy(rng, hidden).astype(int) for name in "abcde"})
    result = mbsplit.learn(blanked(rng, rows, 0.4), posterior=False)
    assert [*neighbours(result).values()] == [{*"abcde"}]
    assert len(result.latent_posteriors) == 5000


def test_arcs_that_the_seen_cells_want_still_obey_the_knowledge():
    rng = np.random.default_rng(0)
    knowledge = mbsplit.Knowledge(tiers=[[*"de"], [*"abc"]], forbidden=[("a", "b"), ("b", "a")], required=[("e", "a")])
    arcs = {*mbsplit.learn(blanked(rng, chain(rng, "abcde", 2000), 0.4), knowledge=knowledge).network.arcs}
    assert {("e", "a"), ("d", "c")} <= arcs
    assert not any({*arc} == {*"ab"} or (arc[0] in "abc" and arc[1] in "de") for arc in arcs)


@pytest.mark.parametrize("share", [0.01, 0.3])
def test_the_message_holds_only_the_seen_cells(share):
    rng = np.random.default_rng(0)
    rows = blanked(rng, pd.DataFrame(rng.integers(2, size=(4000, 6)), columns=[*"abcdef"]), share)
    beyond = mbsplit.learn(rows, posterior=False).message_length - rows.count().sum() * math.log(2)
    assert 0 < beyond < 80


def test_a_stop_at_any_moment_gives_a_network():
    rng = np.random.default_rng(0)
    rows = blanked(rng, chain(rng, "abcd", 600), 0.4)

    def learn(looks_allowed):
        looks = count()
        token = is_asked_to_stop.set(lambda: next(looks) >= looks_allowed)
        try:
            return mbsplit.learn(rows, workers=1), next(looks)
        finally:
            is_asked_to_stop.reset(token)

    whole, looks = learn(math.inf)
    assert whole.finished
    for looks_allowed in np.linspace(0, looks - 5, 16):
        result, _ = learn(looks_allowed)
        assert not result.finished
        assert {*"abcd"} <= result.network.variables.keys()
        assert math.isfinite(result.message_length)
