"""Networks of numbers, ratings, traits and wide families, made by hand so that their truth is known."""

import numpy as np
import pandas as pd

from mbsplit.model.network import Network, Variable
from mbsplit.model.result import LatentEvidence, Result, RunnerUp
from mbsplit.model.table import Column
from mbsplit_learners.local.fitted import Fitted, Kind, Scale

TRAIT = np.linspace(-3.5, 3.5, 16)
YES_NO = ("no", "yes")


def number(name, mean, spread, noise=None, terms=(), accuracy=0.001):
    """Normal overall. Each term is (parent, effect at its knots or states) in the number's own units, centred."""
    scores, noise = np.linspace(-4, 4, 9), noise or spread
    scale = Scale(mean + spread * scores - accuracy / 2, accuracy, scores, np.array([3.5, 4.5]))
    effects = tuple(np.c_[effect] / noise for _, effect in terms)
    model = Fitted(Kind.REGRESSION, effects=effects, intercepts=np.zeros(1), response=(scale.knots - mean) / noise)
    low, high = cuts = mean - spread / 2 - accuracy / 2, mean + spread / 2 - accuracy / 2
    states = f"<={low:.0f}", f"({low:.0f},{high:.0f}]", f">{high:.0f}"
    return Variable(name, states, tuple(parent.name for parent, _ in terms), cuts=cuts, model=model, scale=scale)


def straight(parent, slope):
    return parent, slope * (parent.scale.knots - parent.scale.knots[4] - parent.scale.accuracy / 2)


def trait(name):
    model = Fitted(Kind.REGRESSION, intercepts=np.zeros(1), response=TRAIT)
    return Variable(name, tuple(f"s{i}" for i in range(16)), (), latent=True, model=model, trait=tuple(TRAIT.tolist()))


def additive(name, kind, states, intercepts, terms, ordered=False):
    effects = tuple(np.c_[effect].astype(float) for _, effect in terms)
    model = Fitted(kind, effects=effects, intercepts=np.array(intercepts, float))
    return Variable(name, states, tuple(parent.name for parent, _ in terms), model=model, ordered=ordered)


def chain():
    """x ~ N(50, 10²); y = 100 + 2 (x − 50) + N(0, 15²); z = −0.8 (y − 100) + N(0, 15²)."""
    x = number("x", 50, 10)
    y = number("y", 100, 25, 15, [straight(x, 2)])
    return Network([x, y, number("z", 0, 25, 15, [straight(y, -0.8)])])


def survey():
    """A Result with every kind of model, and every field that tells of one."""
    hidden, age = trait("H1"), number("age", 40, 10, accuracy=1)
    tree = Fitted(Kind.TREE, np.array([[0.8, 0.2], [0.3, 0.7]]), np.array([0, 4, 5, 5, -1, -2]), support=np.ones(2))
    smoker = Variable("smoker", YES_NO, ("age",), model=tree)
    income = number("income", 300, 50, 40, [straight(age, 2.5), (smoker, [10, -10])], accuracy=0.01)
    items = [
        additive(name, Kind.ORDINAL, ("low", "mid", "high"), [-1, 1], [(hidden, loading * TRAIT)], ordered=True)
        for name, loading in [("q1", 2.5), ("q2", 0.8), ("q3", -1.5)]
    ]
    sick = additive("sick", Kind.NOISY_OR, YES_NO, [0.1], [(smoker, [0, 0.7]), (items[0], [0, 0, 1.2])])
    region = additive("region", Kind.LOGIT, ("N", "E", "S"), [0, 0], [(age, np.outer(range(-4, 5), [0.5, -0.5]))])
    network = Network([age, smoker, income, *items, sick, region, hidden])
    labels = pd.MultiIndex.from_product([["H1"], hidden.states], names=["latent", "state"])
    return Result(
        network=network,
        message_length=100.0,
        rows=2,
        latents=(LatentEvidence("H1", 25.0),),
        latent_posteriors=pd.DataFrame([np.eye(16)[15], np.eye(16)[[7, 8]].mean(0)], columns=labels),
        arc_probabilities={},
        rankings=(),
        blankets={},
        partitions=(),
        subnets=(),
        columns=tuple(
            Column(each.name, each.states, each.cuts, ordered=each.ordered, numeric=each.scale is not None)
            for each in network.variables.values()
            if not each.latent
        ),
        form_arcs=(("age", "region"),),
        runners_up=(RunnerUp(2, (), ("q1", "q2", "q3"), 3.5, "H1", (0.6, 0.4)), RunnerUp(0, (), ("age", "sick"), 1.2)),
        cases=40.0,
        weighted_by="n",
        unseen_pairs=(("q1", "sick"), ("q1", "region"), ("sick", "q2"), ("q2", "region")),
        notes=("Half the rows came late.",),
        tiers=(("age",), ("sick",)),
    )


def wide_logit(observed, latents, states=2, children=1):
    """Each y has every x and every latent as a parent."""
    rng = np.random.default_rng(0)
    roots = [Variable(f"x{i}", YES_NO, (), np.array([0.5, 0.5])) for i in range(observed)]
    roots += [Variable(f"H{i}", YES_NO, (), np.array([0.7, 0.3]), latent=True) for i in range(latents)]
    for child in range(children):
        terms = [(root, np.outer([0, 1], rng.normal(0, 0.8, states - 1))) for root in roots[: observed + latents]]
        roots.append(additive(f"y{child}", Kind.LOGIT, tuple("abcd"[:states]), np.zeros(states - 1), terms))
    return Network(roots)
