"""From the readings of a model to ways of estimating the effect.

A sparse network leaves out weak confounders, so a plan adjusts generously: for all that is known to come before the
treatment, and for every probable cause of the treatment or the outcome. It leaves out whatever the treatment or the
outcome may change, and whatever would open a path between them through a collider.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import networkx as nx

from mbsplit.comparison.graphs import fixed_part
from mbsplit.effects.answers import Method
from mbsplit.effects.question import Question
from mbsplit.effects.readings import Order, Reading
from mbsplit.errors import MbsplitError

MOST_ADJUSTED = 60
"""Beyond what the network needs, a plan adjusts for this many variables at most, the nearest first."""

_PROBABLE = 0.05
_KNOWN_EARLIER = "known to come before the treatment"


@dataclass(frozen=True)
class Route:
    """One way to estimate the effect."""

    method: Method
    adjusted: tuple[str, ...] = ()
    through: tuple[tuple[str, ...], ...] = ()
    """The mediators, the instruments, or the two sides into which a latent's indicators are split."""


@dataclass(eq=False)
class Plan:
    """The routes to try in turn, and the probability of the readings in which they are sound."""

    probability: float
    routes: tuple[Route, ...]
    reasons: dict[str, str] = field(default_factory=dict)
    """Why each variable is adjusted for."""
    left_out: dict[str, str] = field(default_factory=dict)
    latents: tuple[str, ...] = ()
    """Those that confound."""
    ordered: bool = True
    """Whether the readings or the knowledge put the treatment before the outcome."""
    harmless: frozenset[str] = frozenset()
    """The variables that neither of those can change. An experiment that sets one leaves the effect as it is."""


def make_plans(readings: list[Reading], order: Order, question: Question, observed: Collection[str]) -> list[Plan]:
    """The most probable first. Readings share a plan wherever it is sound in all of them."""
    views = [_View(reading, order, question, observed) for reading in readings]
    for name in question.given:
        if sum(view.probability for view in views if name in view.changed and not view.reversed) > 0.5:
            raise MbsplitError(
                f"{name!r} may be changed by the treatment or the outcome, so it cannot choose a subgroup: "
                "if it comes before them, say so in tiers"
            )
    support: dict[str, float] = {}
    for view in views:
        for name in view.causes | view.signs:
            support[name] = support.get(name, 0) + view.probability
    wanted = {name for name, probability in support.items() if probability >= _PROBABLE} | order.before(
        question.treatment.name
    )
    plans: list[Plan] = []
    for view in views:
        plan = next((plan for plan in plans if view.accepts(plan)), None)
        if plan is None:
            plan = view.plan(wanted)
            plan = next((old for old in plans if (old.routes, old.latents) == (plan.routes, plan.latents)), plan)
            plans += [] if plan in plans else [plan]
        plan.probability += view.probability
    return sorted(plans, key=lambda plan: -round(plan.probability, 9))


def forward_plan(reading: Reading, order: Order, question: Question, observed: Collection[str]) -> Plan:
    """The plan, of no probability, for a reading that has the outcome first, should it be wrong about that."""
    dag = _without_arcs_from(reading.dag, [question.outcome.name])
    (plan,) = make_plans([Reading(1.0, dag, dag)], order, question, observed)
    return replace(plan, probability=0.0)


def experiment_plan(order: Order, question: Question, observed: Collection[str]) -> Plan:
    """Nothing confounds a treatment that was set. What is known to come before it only narrows the interval."""
    treatment, outcome = question.treatment.name, question.outcome.name
    earlier = sorted(order.before(treatment).intersection(observed) - {outcome, *question.given})[:MOST_ADJUSTED]
    return Plan(1.0, (Route("experiment", tuple(earlier)),), dict.fromkeys(earlier, _KNOWN_EARLIER))


class _View:
    """One reading, seen from the question."""

    def __init__(self, reading: Reading, order: Order, question: Question, observed: Collection[str]) -> None:
        self.probability, self.observed = reading.probability, set(observed)
        self.treatment, self.outcome = treatment, outcome = question.treatment.name, question.outcome.name
        self.given, self.dag = set(question.given), reading.dag.copy()
        self.dag.add_nodes_from(observed)
        self.earlier = order.before(treatment)
        self.later = order.after(treatment) | order.after(outcome)

        self.graph = graph = reading.graph
        above = nx.ancestors(fixed_part(graph), treatment) | self.earlier
        self.reversed = outcome in above
        below = nx.restricted_view(graph, above, [])
        self.changed = {treatment, outcome} | nx.descendants(below, treatment)
        """What the treatment or the outcome may change."""
        self.ordered = outcome in self.later or nx.has_path(self.dag, treatment, outcome)
        if not self.reversed:
            self.changed |= nx.descendants(below, outcome)
        self.causes = (nx.ancestors(self.dag, treatment) | nx.ancestors(self.dag, outcome)) - self.changed
        self.allowed = self.observed - self.changed
        self.signs = {child for name in self.causes - self.observed for child in self.dag.succ[name]} & self.allowed
        """The indicators of the hidden causes, which stand in for them in part."""

    @cached_property
    def back(self) -> nx.DiGraph:
        """The graph without the arcs out of the treatment, in which only confounding joins it to the outcome."""
        return _without_arcs_from(self.dag, [self.treatment])

    def accepts(self, plan: Plan) -> bool:
        route = plan.routes[0]
        if self.reversed or route.method != "adjustment":
            return False
        return self.allowed.issuperset(route.adjusted) and self._closes_back_doors(route.adjusted)

    def plan(self, wanted: set[str]) -> Plan:
        """A plan of no probability as yet, which adjusts for as much of `wanted` as is safe."""
        if self.reversed:
            return Plan(0, (Route("outcome first"),))
        extras = self._nearest((wanted & self.allowed) - self.later - self.given)
        needed = self._separator(self.allowed)
        if needed is not None:
            adjusted = self._widened(needed, extras)
            left_out = {name: "would open a path through a collider" for name in extras if name not in adjusted}
            routes, latents = [Route("adjustment", self._listed(adjusted))], set[str]()
        else:
            needed = self._separator(set(self.dag) - self.changed) or set(self.dag.pred[self.treatment])
            adjusted, latents, left_out = self._widened(needed, extras), needed - self.observed, {}
            detours = [self._front_door(adjusted), self._instrument(adjusted), self._indicators(adjusted, needed)]
            routes = [*filter(None, detours), Route("association", self._listed(adjusted))]
        near = {*self.dag.pred[self.outcome], *self.dag.succ[self.treatment]} & self.observed
        for name in sorted((near & self.changed) - adjusted - {self.treatment, self.outcome}):
            left_out[name] = "may be changed by the treatment or the outcome"
        reasons = {name: self._reason(name, needed) for route in routes for name in route.adjusted}
        return Plan(0, tuple(routes), reasons, left_out, tuple(sorted(latents)), self.ordered, frozenset(self.allowed))

    def _separator(self, among: set[str]) -> set[str] | None:
        """A least set that closes every back door, with the subgroup's variables in it."""
        if not among >= self.given:
            return None
        return nx.find_minimal_d_separator(
            self.back, self.treatment, self.outcome, included=self.given, restricted=among
        )

    def _closes_back_doors(self, names: Iterable[str]) -> bool:
        return bool(nx.is_d_separator(self.back, self.treatment, self.outcome, {*names, *self.given}))

    def _widened(self, needed: set[str], extras: list[str]) -> set[str]:
        if self._closes_back_doors([*needed, *extras]):
            return {*needed, *extras}
        adjusted = set(needed)
        for name in extras * 2:  # a later one may close the path that an earlier one would open
            if self._closes_back_doors([*adjusted, name]):
                adjusted.add(name)
        return adjusted

    def _nearest(self, names: set[str]) -> list[str]:
        layers = nx.bfs_layers(self.dag.to_undirected(as_view=True), [self.treatment, self.outcome])
        distance = {name: steps for steps, layer in enumerate(layers) for name in layer}
        return sorted(names, key=lambda name: (distance.get(name, len(self.dag)), name))[:MOST_ADJUSTED]

    def _listed(self, names: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted(self.observed.intersection(names)))

    def _reason(self, name: str, needed: set[str]) -> str:
        if name in self.given:
            return "chooses the subgroup"
        if name in needed:
            return "confounds, or closes a confounding path"
        if name in self.earlier:
            return _KNOWN_EARLIER
        if name in self.signs - self.causes:
            return "an indicator of a hidden cause"
        return "a probable cause of the treatment or the outcome"

    def _front_door(self, adjusted: set[str]) -> Route | None:
        """Pearl's criterion, with the last or else the first steps of the causal paths as the mediators."""
        treatment, outcome, dag = self.treatment, self.outcome, self.dag
        between = nx.descendants(dag, treatment) & nx.ancestors(dag, outcome) & self.observed
        for mediators in between.intersection(dag.pred[outcome]), between.intersection(dag.succ[treatment]):
            cut = _without_arcs_from(dag, mediators)
            if not mediators or nx.has_path(cut, treatment, outcome):
                continue
            for others in self._conditions(adjusted):
                if nx.is_d_separator(self.back, treatment, mediators, others) and nx.is_d_separator(
                    cut, mediators, outcome, others | {treatment}
                ):
                    return Route("front door", self._listed(others), (self._listed(mediators),))
        return None

    def _instrument(self, adjusted: set[str]) -> Route | None:
        """The treatment's parents that reach the outcome only through it."""
        parents = self.allowed.intersection(self.dag.pred[self.treatment]) - self.given
        for others in self._conditions(adjusted):
            found = {name for name in parents if nx.is_d_separator(self.back, name, self.outcome, others - {name})}
            if found and nx.is_d_separator(self.back, found, self.outcome, others - found):
                return Route("instrument", self._listed(others - found), (self._listed(found),))
        return None

    def _indicators(self, adjusted: set[str], needed: set[str]) -> Route | None:
        """Split the latents' other children into two sides that are independent given the latents.

        The near side must have no other tie to the treatment, and the far side none to the outcome.
        """
        latents = needed - self.observed
        children = {name: sorted(self.allowed.intersection(self.graph.succ[name]) - needed) for name in sorted(latents)}
        others = adjusted.difference(*children.values())
        if not latents or not self._closes_back_doors(others):
            return None
        near, far = set[str](), set[str]()

        def fits(near: set[str], far: set[str]) -> bool:
            apart = nx.is_d_separator(self.dag, near, far | {self.treatment}, others) if near else True
            return bool(
                apart and (not far or nx.is_d_separator(self.back, far | {self.treatment}, self.outcome, others))
            )

        for own in children.values():
            for name in sorted(set(own) - near - far, key=lambda name: (-self.dag.degree[name], name))[:MOST_ADJUSTED]:
                trials = [(near | {name}, far), (near, far | {name})]
                trials = trials[::-1] if len(near.intersection(own)) > len(far.intersection(own)) else trials
                near, far = next((trial for trial in trials if fits(*trial)), (near, far))
        if not near or not far:
            return None
        return Route("indicators", self._listed(others), (self._listed(near), self._listed(far)))

    def _conditions(self, adjusted: set[str]) -> Iterator[set[str]]:
        """What to adjust for beside a front door or an instrument: all that is safe, or failing that the least."""
        yield adjusted & self.observed
        yield self.given


def _without_arcs_from(dag: nx.DiGraph, names: Iterable[str]) -> nx.DiGraph:
    cut = dag.copy()
    cut.remove_edges_from(list(dag.out_edges(names)))
    return cut
