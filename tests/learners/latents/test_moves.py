"""The moves of the search for latents, one at a time, each from a draft that needs it."""

import math
from functools import cache

import numpy as np
import pytest

from mbsplit_learners.em.beliefs import Belief
from mbsplit_learners.latents import revisions, spots, starts
from mbsplit_learners.latents.edits import rewired, with_latent, without
from mbsplit_learners.latents.evidence import is_real
from mbsplit_learners.latents.factors import find_groups, with_factors
from mbsplit_learners.latents.fitting import FINE, fit
from mbsplit_learners.latents.racing import best_without, is_useless, race, shortest
from mbsplit_learners.latents.refining import fewer_states, polish
from mbsplit_learners.latents.restarts import restarted
from mbsplit_learners.latents.seeds import AS_TRAIT, seeded
from mbsplit_learners.latents.transfer import open_region
from mbsplit_learners.latents.workspace import Hidden
from mbsplit_learners.limits import MAX_LATENT_STATES
from mbsplit_learners.priors import Priors
from tests.learners.families import Columns

ROWS = 2000
FIVE = [0, 1, 2, 3, 4]


def copies(rng, cause, count, noise=0.3):
    """Each is the cause, except in a share of the rows, where it is any state."""
    strays = rng.integers(cause.max() + 1, size=(count, ROWS))
    return list(np.where(rng.random((count, ROWS)) < noise, strays, cause))


@cache
def table(name):
    rng = np.random.default_rng(0)
    three, (p, q, h), (t, u) = rng.integers(3, size=ROWS), rng.integers(2, size=(3, ROWS)), rng.normal(size=(2, ROWS))
    noise = rng.normal(size=(8, ROWS))
    return {
        "three classes": [*copies(rng, three, 5), p],
        "mediator": [p, q, *copies(rng, copies(rng, p ^ q, 1)[0], 3)],
        "trigger": [p, *copies(rng, p + 2 * h, 1, 0.1), *copies(rng, q + 2 * h, 1, 0.1), q],
        "two causes": [*copies(rng, h, 3), *copies(rng, p + 2 * h, 2), p],
        "trait": list(t + noise[:5]),
        "two clusters": list(3.0 * h + noise[:5]),
        "two traits": [*(t + noise[:4]), *(u + noise[4:])],
        "hub": [three, *copies(rng, three, 4)],
    }[name]


class Search:
    """A workspace with a draft of the given arcs, and room for latents in `latent` and the slots after it."""

    def __init__(self, name, families=None, priors=None, vacancies=2):
        self.space = Columns(table(name), vacancies=vacancies, priors=priors).space
        self.draft = fit(self.space, rewired(self.space, open_region(self.space), families or {}))
        self.latent = self.space.observed

    def over(self, children, states, draft=None, latent=None, families=None):
        """The draft with a fitted latent as the only parent of `children`, unless `families` says otherwise."""
        latent, belief = latent or self.latent, seeded(self.space, children, states)
        families = {child: {latent} for child in children} | (families or {})
        return fit(self.space, with_latent(self.space, draft or self.draft, latent, belief, families), FINE)

    def winner(self, contest, spot=FIVE):
        return race(self.space, contest, self.latent, spot, math.inf)

    def found(self, draft):
        """The latent's states or AS_TRAIT, its neighbours, and the number of arcs that do not touch it."""
        hidden, near = draft.hidden[self.latent], draft.neighbours([self.latent])
        return AS_TRAIT if hidden.trait else hidden.states, near, draft.tom.degrees.sum() - len(near)


def arcs_of(draft):
    return {*zip(*(side.tolist() for side in draft.tom.arcs()), strict=True)}


CLIQUE = {child: set(range(child)) for child in FIVE}
MEDIATED = {2: {0, 1}, 3: {0, 1, 2}, 4: {0, 1, 2}}


def test_a_clique_is_a_spot_and_a_chain_is_none():
    clique, chain = Search("three classes", CLIQUE), Search("three classes", {1: {0}, 2: {1}, 3: {2}})
    assert spots.dense_spots(clique.space, clique.draft, FIVE) == [FIVE]
    assert spots.dense_spots(chain.space, chain.draft, FIVE) == []


@pytest.mark.parametrize(("name", "states"), [("three classes", 3), ("trait", AS_TRAIT)])
def test_a_new_latent_replaces_a_clique(name, states):
    search = Search(name, CLIQUE)
    best = search.winner(starts.starts(search.space, FIVE, search.draft, search.latent))
    assert search.found(best) == (states, FIVE, 0)
    assert best.length < search.draft.length
    assert is_real(search.space, best, search.latent, search.draft.length - best.length)


def test_a_mediator_comes_between_shared_parents_and_their_children():
    search = Search("mediator", MEDIATED)
    causes, effects = spots.shared_parents(search.space, search.draft, FIVE)[0]
    assert (causes, effects) == ([0, 1], [2, 3, 4])
    best = search.winner(starts.mediators(search.space, causes, effects, search.draft, search.latent))
    assert arcs_of(best) == {(0, 5), (1, 5), (5, 2), (5, 3), (5, 4)}
    assert best.length < search.draft.length


def test_a_latent_behind_a_proxy_takes_over_its_arcs():
    search = Search("three classes", {0: {5}, 1: {0}, 2: {0, 5}})
    assert arcs_of(starts.behind(search.space, search.draft, 0, 6)) == {(5, 6), (6, 0), (6, 1), (6, 2)}


def test_a_bridge_replaces_an_arc_out_of_a_wide_table():
    search = Search("three classes", {3: {0, 1, 2}, 4: {3}})
    assert spots.wide_sources(search.space, search.draft, FIVE) == [(3, 4)]
    expected = [{(kept, 3), (6, 3), (6, 4), *((other, 6) for other in {0, 1, 2} - {kept})} for kept in (0, 1, 2)]
    assert [arcs_of(each) for each in starts.bridges(search.space, 3, 4, search.draft, 6)] == expected


def test_a_trigger_gives_a_root_with_two_children():
    search = Search("trigger", {1: {0}, 2: {0, 1, 3}})
    best = search.winner(starts.from_trigger(search.space, (0, 1, 2, 3), search.draft, 4), FIVE[:4])
    assert arcs_of(best) == {(0, 1), (4, 1), (4, 2), (3, 2)}
    assert best.length < search.draft.length
    assert not is_useless(search.space, best, 4)


@pytest.mark.parametrize(("children", "useless"), [([0], True), ([0, 1], True), ([0, 1, 2], False)])
def test_without_a_trigger_a_root_needs_three_children(children, useless):
    search = Search("three classes")
    assert is_useless(search.space, search.over(children, 2), search.latent) == useless


def test_a_latent_of_too_few_states_gains_one():
    search = Search("three classes")
    best = search.winner(revisions.more_states(search.space, search.over(FIVE, 2), search.latent))
    assert search.found(best) == (3, FIVE, 0)


def test_no_revision_passes_the_most_states():
    search = Search("three classes")
    draft = search.over(FIVE, MAX_LATENT_STATES)
    assert not list(revisions.more_states(search.space, draft, search.latent))
    reseeded = revisions.reseedings(search.space, draft, search.latent)
    assert max(each.hidden[search.latent].states for each in reseeded) == MAX_LATENT_STATES


def test_a_latent_of_too_many_states_loses_them():
    search = Search("three classes")
    assert search.found(fewer_states(search.space, search.over(FIVE, 8), search.latent)) == (3, FIVE, 0)


@pytest.mark.parametrize(("name", "wrong", "right"), [("trait", 2, AS_TRAIT), ("two clusters", AS_TRAIT, 2)])
def test_classes_and_a_trait_replace_each_other(name, wrong, right):
    search = Search(name)
    draft = search.over(FIVE, wrong)
    best = search.winner(revisions.other_sort(search.space, draft, search.latent))
    assert search.found(best) == (right, FIVE, 0)
    assert best.length < draft.length


def test_a_trait_becomes_the_common_cause_of_its_neighbours():
    search = Search("trait")
    draft = search.over([1, 2, 3, 4], AS_TRAIT, families={5: {0}, 2: {1, 5}})
    (start,) = revisions.as_common_cause(search.space, draft, 5)
    assert arcs_of(start) == {(5, child) for child in FIVE}
    assert fit(search.space, start).length < draft.length
    assert not list(revisions.as_common_cause(search.space, start, 5))


def test_a_chain_into_a_latent_is_turned_round_but_a_collider_is_not():
    search = Search("three classes")
    chain, collider = (search.over([2, 3, 4], 3, families=each) for each in ({6: {1}, 1: {0}}, {6: {0, 1}}))
    assert arcs_of(revisions.as_root(search.space, chain, 6)) == {(1, 0), (6, 1), (6, 2), (6, 3), (6, 4)}
    assert revisions.as_root(search.space, collider, 6) is None


def test_one_cause_found_twice_is_fused():
    search = Search("three classes")
    both = search.over([3, 4], 3, search.over([0, 1, 2], 3), 7, families={7: {6}})
    search.space.complete(both)
    best = search.winner(revisions.fusions(search.space, both, 6, 7))
    assert (list(best.hidden), search.found(best)) == ([6], (3, FIVE, 0))
    assert best.length < both.length


def test_each_group_of_columns_gets_a_trait_and_unlike_traits_are_not_fused():
    search = Search("two traits", vacancies=3)
    groups = find_groups(search.space, single=False)
    assert groups == [[0, 1, 2, 3], [4, 5, 6, 7]]
    draft = with_factors(search.space, search.draft.copy(), groups)
    assert [(bool(each.trait), draft.neighbours([slot])) for slot, each in draft.hidden.items()] == [
        (True, group) for group in groups
    ]
    assert not revisions.may_be_one(search.space, draft, 8, 9)


def test_polishing_adds_a_missing_child_and_drops_a_needless_one():
    search = Search("three classes")
    assert search.found(polish(search.space, search.over([0, 1, 2, 3, 5], 3), search.latent)) == (3, FIVE, 0)


@pytest.mark.parametrize("move", ["reseeding", "restart"])
def test_a_latent_that_tells_nothing_is_started_afresh(move):
    """EM cannot leave a belief that is the same in every row."""
    search = Search("three classes")
    space, stuck = search.space, search.over(FIVE, 3)
    stuck.redefine(6, Hidden(Belief(np.zeros(len(space.weights), np.uint32), np.full((1, 3), 1 / 3))))
    assert fit(space, stuck).length > search.draft.length
    if move == "restart":
        best = restarted(space, stuck, search.draft, 6)
    else:
        best = search.winner(revisions.reseedings(space, stuck, 6))
    assert search.found(best) == (3, FIVE, 0)


def test_a_latent_that_has_swallowed_a_fellow_parent_gives_it_up():
    search = Search("two causes")
    space, swollen = search.space, search.over([*FIVE, 5], 4)
    best = search.winner(revisions.regroupings(space, swollen, 6))
    assert (best.hidden[6].states, best.neighbours([6]), best.children(5)) == (2, FIVE, [3, 4])
    assert best.length < swollen.length


def test_a_latent_that_copies_a_column_loses_to_that_column():
    search = Search("hub")
    draft = search.over(FIVE, 3)
    assert arcs_of(without(search.space, draft, 5, heir=0)) == {(0, child) for child in FIVE[1:]}
    rival = best_without(search.space, draft, 5)
    assert (rival.hidden, rival.neighbours([0]), len(arcs_of(rival))) == ({}, FIVE[1:], 4)
    assert shortest([draft, rival]) is rival
    assert not is_real(search.space, draft, 5, 100.0)


def test_no_edit_closes_a_cycle_or_breaks_a_rule():
    search = Search("three classes", {1: {0}, 2: {1}}, Priors(tiers={3: 0, 4: 1}, arcs={(0, 1): 1.0, (0, 2): 0.0}))
    space, draft = search.space, search.draft
    assert rewired(space, draft, {0: {2}}) is None
    assert rewired(space, draft, {3: {4}}) is None
    assert arcs_of(rewired(space, draft, {1: set(), 2: {0}})) == {(0, 1)}
    bridged = search.over([2, 3, 4], 3, families={6: {0, 5}})
    assert bridged.tom.parents_of(6) == (5,), "a latent is no way round a forbidden arc"
