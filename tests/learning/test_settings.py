"""Friedman's SEM, and EM-CaMML with a chosen start and fixed states."""

import math

import numpy as np
import pytest

import mbsplit
from mbsplit import Knowledge, MbsplitError

BOOKBAGS = "H>A H>B H>C H>D H>E"
BIG_W = "W>X H>X H>Y Z>Y"
HUB = "A>H B>H H>D H>E H>F H>G"
METHODS = ["em-camml", "sem"]
STARTS = ["all", "causes", "random"]


def case(shape, rows=5000, states=2, seed=0, strength="strong"):
    hide = ["H"] * ("H" in shape)
    truth = mbsplit.random_network(shape, states=states, strength=strength, hide=hide, seed=seed)
    return truth, mbsplit.simulate(truth, rows, seed=seed)


def learn(rows, **options):
    return mbsplit.learn(rows, **{"posterior": False, "workers": 1} | options)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("shape", "start"), [(BOOKBAGS, "all"), (BOOKBAGS, "causes"), (HUB, "causes")])
def test_a_start_like_the_truth_leads_to_it(shape, start, method):
    truth, rows = case(shape)
    result = learn(rows, method=method, start=start)
    assert mbsplit.compare(truth, result).class_edits == 0
    assert result.latents[0].nits_saved > 0


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("states", [2, 3, 4])
def test_the_latent_has_the_states_asked_for(states, method):
    result = learn(case(f"{BOOKBAGS} H>F", 20_000, states=3)[1], method=method, states=states)
    assert [len(result.network[latent.name].states) for latent in result.latents] == [states]


@pytest.mark.parametrize("start", STARTS)
def test_em_camml_starts_from_a_trigger_if_there_is_one(start):
    truth, rows = case(BIG_W)
    result = learn(rows, start=start)
    assert mbsplit.compare(truth, result).edits == 0
    assert {*result.latents[0].trigger} == {"W", "X", "Y", "Z"}


def test_a_trigger_has_the_states_asked_for_too():
    result = learn(case(BIG_W, 20_000, states=3, strength=0.4)[1], states=3)
    assert [len(result.network[latent.name].states) for latent in result.latents if latent.trigger] == [3]


def test_only_sem_keeps_a_latent_that_lengthens_the_message():
    tables = [case("P>C Q>C P>A Q>B", seed=seed)[1] for seed in range(3)]
    assert not any(learn(rows, start=start).latents for rows in tables for start in STARTS)
    kept = [latent for rows in tables for latent in learn(rows, method="sem").latents]
    assert min(latent.nits_saved for latent in kept) < 0
    assert not any(latent.trigger for latent in kept)


def test_sems_length_is_bic():
    _, rows = case(BOOKBAGS)
    result = learn(rows, method="sem")
    parameters = sum(each.table.size - each.table[..., 0].size for each in result.network.variables.values())
    bic = parameters * math.log(len(rows)) / 2 - result.network.log_likelihood(rows).sum()
    assert result.message_length == pytest.approx(bic, abs=0.2)


def test_the_random_start_follows_the_seed():
    _, rows = case(HUB, 1000)
    lengths = [learn(rows, method="sem", start="random", seed=seed).message_length for seed in [0, 0, 1, 2, 3]]
    assert lengths[0] == lengths[1]
    assert np.ptp(lengths) > 1


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize(("shape", "rows", "states"), [("A>B", 50, 2), ("A>B>C", 30, 32), (HUB, 500, 5)])
def test_awkward_tables_still_give_a_network_and_a_posterior(shape, rows, states, start, method, tmp_path):
    table = case(shape, rows)[1]
    table.iloc[::7, 0] = None
    result = learn(table, method=method, start=start, states=states, posterior=True, effort=0.05)
    assert math.isfinite(result.message_length)
    assert all(len(result.network[latent.name].states) == states for latent in result.latents)
    result.save(tmp_path / "model.xmlbif")
    assert mbsplit.load(tmp_path / "model.xmlbif").arcs == result.network.arcs


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("start", STARTS)
def test_prior_knowledge_holds(start, method):
    known = Knowledge(required=[("A", "B")], tiers=[["A", "E"], ["B", "C", "D"]])
    graph = learn(case(BOOKBAGS)[1], method=method, start=start, knowledge=known).network
    assert ("A", "B") in graph.arcs
    assert not {*graph.ancestors(["A", "E"])} & {"B", "C", "D"}


@pytest.mark.parametrize(
    "options", [{"start": "best"}, {"states": 1}, {"states": 33}, {"method": "sem", "latents": False}]
)
def test_bad_settings_are_refused(options):
    with pytest.raises(MbsplitError, match=next(iter(options))):
        learn(case("A>B", 50)[1], **options)
