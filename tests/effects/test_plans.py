"""The plans against linear models, in which every effect and every regression can be worked out exactly."""

from collections import Counter
from dataclasses import replace
from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pytest

from mbsplit import Knowledge, MbsplitError
from mbsplit.effects.plans import make_plans
from mbsplit.effects.question import Question
from mbsplit.effects.readings import Order, readings
from mbsplit.model.result import EquivalenceClass, Ranking
from mbsplit.model.table import Column
from tests.effects.helpers import graph
from tests.models import clinic, from_arcs


def plans(model, hidden="", treatment="T", outcome="Y", given=(), **known):
    order, names = Order(Knowledge(**known)), getattr(model, "network", model).variables
    question = Question(Column(treatment, ()), Column(outcome, ()), (0, 1), None, dict.fromkeys(given, ""), None)
    return make_plans(readings(model, order, treatment, outcome), order, question, set(names) - set(hidden))


class Linear:
    def __init__(self, rng, letters, density):
        self.names = rng.permutation(list(letters)).tolist()
        size = len(letters)
        self.weights = np.triu(rng.uniform(0.5, 1.5, (size, size)) * (rng.random((size, size)) < density), 1)
        self.total = np.linalg.inv(np.eye(size) - self.weights)
        self.covariance = self.total.T @ np.diag(rng.uniform(0.5, 2, size)) @ self.total
        self.arcs = [self.names[a] + self.names[b] for a, b in np.argwhere(self.weights)]

    def between(self, rows, columns, given=()):
        rows, columns, given = ([self.names.index(name) for name in each] for each in (rows, columns, given))
        block = lambda a, b: self.covariance[np.ix_(a, b)]  # noqa: E731
        return block(rows, columns) - block(rows, given) @ np.linalg.solve(block(given, given), block(given, columns))

    def slopes(self, causes, effects, given):
        return np.linalg.solve(self.between(causes, causes, given), self.between(causes, effects, given))

    def by(self, route):
        """What the route's estimator tends to with endless rows."""
        given = route.adjusted
        if route.method == "outcome first":
            return 0.0
        if route.method == "front door":
            (middle,) = route.through
            return (self.slopes("T", middle, given) @ self.slopes(middle, "Y", ["T", *given])).item()
        if route.method in ("instrument", "indicators"):
            terms, levers = (
                (["T", *side] for side in route.through) if len(route.through) == 2 else ("T", *route.through)
            )
            return (np.linalg.pinv(self.between(levers, terms, given), 1e-9) @ self.between(levers, "Y", given))[0, 0]
        return self.slopes("T", "Y", given).item()


def test_every_route_gives_the_true_effect_and_only_a_confounded_question_lacks_an_adjustment():
    rng, methods = np.random.default_rng(0), Counter()
    for _ in range(700):
        truth = Linear(rng, "ABCDEHKTY", 0.35)
        drawn = graph(" ".join([*truth.names, *map(">".join, truth.arcs)]))
        effect = truth.total[truth.names.index("T"), truth.names.index("Y")]
        earlier = [name for name in truth.names[: truth.names.index("T")] if name not in "HK"]
        (plan,) = plans(drawn, "HK", tiers=[earlier, "T"] if rng.random() < 0.5 else [])
        for route in plan.routes:
            assert not set(route.adjusted) & set("HKTY")
            if route.method != "association" and (route.method != "indicators" or len(plan.latents) == 1):
                assert truth.by(route) == pytest.approx(effect, abs=1e-6), (truth.arcs, route)
                methods[route.method] += 1
        if plan.routes[-1].method == "association" and effect:
            sets = [names for size in range(6) for names in combinations("ABCDE", size)]
            assert all(abs(truth.slopes("T", "Y", names).item() - effect) > 1e-9 for names in sets), truth.arcs
    assert methods.keys() == {"adjustment", "outcome first", "front door", "instrument", "indicators"}


def test_the_plans_for_a_class_give_just_the_effects_of_its_members():
    def colliders(dag):
        pairs = ((a, b, child) for child in dag for a, b in permutations(dag.pred[child], 2))
        return {(a, b, child) for a, b, child in pairs if not dag.has_edge(a, b) and not dag.has_edge(b, a)}

    rng, disputed = np.random.default_rng(1), 0
    for _ in range(60):
        truth = Linear(rng, "ABCTY", 0.55)
        wanted, possible = colliders(nx.DiGraph(map(tuple, truth.arcs))), set()
        for order in permutations(truth.names):
            dag = nx.DiGraph(tuple(sorted(arc, key=order.index)) for arc in truth.arcs)
            if colliders(dag) == wanted:
                parents = list(dag.pred["T"]) if "T" in dag else []
                possible.add(0.0 if "Y" in parents else round(truth.slopes("T", "Y", parents).item(), 7))
        found = plans(from_arcs(" ".join(truth.names + truth.arcs)))
        assert {round(truth.by(plan.routes[0]), 7) for plan in found} == possible, truth.arcs
        assert sum(plan.probability for plan in found) == pytest.approx(1)
        disputed += len(possible) > 1
    assert disputed > 15


def test_what_is_known_to_come_first_is_adjusted_for_unless_it_is_a_collider():
    (plan,) = plans(graph("H>T H>C K>C K>Y T>M M>Y A"), "HK", tiers=[["A", "C"], "T"])
    assert plan.routes[0].adjusted == ("A",)
    assert "collider" in plan.left_out["C"]
    assert "changed by the treatment" in plan.left_out["M"]


def test_a_cause_of_the_outcome_is_adjusted_for_unless_it_is_known_to_come_after_the_treatment():
    assert plans(graph("T>Y A>Y"))[0].routes[0].adjusted == ("A",)
    assert plans(graph("T>Y A>Y"), tiers=["T", "A"])[0].routes[0].adjusted == ()


def test_knowledge_directs_open_arcs():
    network = from_arcs("TA YA YT")
    assert len(plans(network)) == 3
    (plan,) = plans(network, tiers=["A", "T", "Y"])
    assert plan.routes[0].adjusted == ("A",)


def test_knowledge_that_a_graph_contradicts_is_refused():
    with pytest.raises(MbsplitError, match="contradict the knowledge"):
        plans(graph("T>A A>Y"), tiers=["A", "T"])
    with pytest.raises(MbsplitError, match="requires 'A' -> 'Y'"):
        plans(graph("A>T T>Y"), required=[("A", "Y")])


def test_a_latent_behind_earlier_variables_cannot_be_an_effect_of_the_treatment():
    network = from_arcs("HA HB HT HY TY", latents="H")
    assert "adjustment" in [plan.routes[0].method for plan in plans(network, "H", tiers=["T", "Y"])]
    (plan,) = plans(network, "H", tiers=[["A", "B"], "T", "Y"])
    assert plan.routes[0].method == "indicators"


def test_each_plan_has_the_probability_of_its_classes_and_directions():
    result = clinic()
    arcs = tuple(result.network.arcs)
    turned = tuple(arc[::-1] if arc == ("smoker", "cough") else arc for arc in arcs)
    classes = EquivalenceClass(0.6, arcs), EquivalenceClass(0.2, turned)
    result = replace(result, rankings=(Ranking(tuple(result.network.variables), classes),))
    found = plans(result, ["H1"], "smoker", "cough")
    reverse = sum(plan.probability for plan in found if plan.routes[0].method == "outcome first")
    assert reverse == pytest.approx(0.25)

    found = plans(clinic(), ["H1"], "age", "smoker")
    assert [plan.routes[0].method for plan in found] == ["adjustment", "outcome first"]
    assert found[0].probability / found[1].probability > 1.4  # the arc's two ways have 0.375 and 0.25


def test_a_subgroup_that_is_a_collider_confounds():
    (plan,) = plans(graph("H>T H>C K>C K>Y T>Y"), "HK", given="C")
    assert plan.routes[-1].method == "association"
