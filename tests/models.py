"""Networks and results made by hand, and inference by brute force."""

from itertools import pairwise

import numpy as np
import pandas as pd

from mbsplit.model.network import Network, Variable
from mbsplit.model.result import EquivalenceClass, LatentEvidence, Ranking, Result, Subnet
from mbsplit.model.table import Column

AWKWARD = [
    *("blood pressure", "blood_pressure", "blood-pressure", "01", "<5", ">=5", "-1", "Größe", "年龄", "table", "node"),
    *('say "hi"', "back\\slash\\", "\\N", "a;b,c|{d}", "// 100%", "%41", "&amp;", "=1+1", " padded ", "padded"),
    *("two\nlines", "bell\x07", "x" * 40, "x" * 41, "</script><img src=x onerror=alert(1)>", "--> ]]>", "{{ 7*7 }}"),
]


def with_tables(parents, states, rng, latents=(), zeros=0.0):
    """A network of the given structure with random tables, about `zeros` of whose cells are zero."""
    variables = []
    for name, given in parents.items():
        table = rng.dirichlet(np.ones(len(states[name])), [len(states[parent]) for parent in given])
        table *= (rng.random(table.shape) >= zeros) | (table == table.max(-1, keepdims=True))
        table /= table.sum(-1, keepdims=True)
        variables.append(Variable(name, tuple(states[name]), tuple(given), table, name in latents))
    return Network(variables)


def from_arcs(text, latents="", seed=0):
    """`from_arcs("AB BC")` is A → B → C, with states "0" and "1"."""
    names = sorted(set(text) - {" "})
    parents = {name: [arc[0] for arc in text.split() if arc[1:] == name] for name in names}
    return with_tables(parents, dict.fromkeys(names, "01"), np.random.default_rng(seed), latents)


def small_network(rng, zeros=0.0, sizes=(1, 2, 2, 3)):
    """Three to seven variables, declared in no particular order."""
    names = [f"V{i}" for i in range(rng.integers(3, 8))]
    parents = {
        name: [p for p in rng.permutation(names[:i]).tolist() if rng.random() < 0.5] for i, name in enumerate(names)
    }
    states = {name: "abc"[: rng.choice(sizes)] for name in names}
    return with_tables({name: parents[name] for name in rng.permutation(names).tolist()}, states, rng, zeros=zeros)


def awkward_network():
    """Each awkward name is a variable, and among the states of others."""
    states = {name: (AWKWARD * 2)[i : i + 2 + i % 3] for i, name in enumerate(AWKWARD)}
    parents = {name: AWKWARD[i + 1 : i + 3] for i, name in enumerate(AWKWARD)}
    return with_tables(parents, states, np.random.default_rng(0), latents=[AWKWARD[-3]])


def enumerated(network, names, given=None, do=None):
    """P(names, given | do), from the whole joint table."""
    axes = {name: i for i, name in enumerate(network.variables)}
    operands = []
    for name, variable in network.variables.items():
        if name not in (do or {}):
            operands += [variable.table, [axes[member] for member in (*variable.parents, name)]]
    for name, state in {**(given or {}), **(do or {})}.items():
        operands += [np.eye(len(network[name].states))[state], [axes[name]]]
    return np.einsum(*operands, [axes[name] for name in names])


def clinic():
    """A Result with every field in use."""
    yes = lambda p: np.stack([1 - np.array(p), np.array(p)], -1)  # noqa: E731
    both = ("no", "yes")
    network = Network(
        [
            Variable("age", ("≤30", "30–50", ">50"), (), np.array([0.3, 0.45, 0.25]), cuts=(30.0, 50.0)),
            Variable("smoker", both, ("age",), yes([0.35, 0.25, 0.1])),
            Variable("vaccinated", both, (), yes(0.6)),
            Variable("H1", ("s1", "s2"), (), yes(0.25), latent=True),
            Variable("cough", both, ("smoker", "H1"), yes([[0.05, 0.7], [0.4, 0.9]])),
            Variable("fever", both, ("H1", "vaccinated"), yes([[0.04, 0.02], [0.9, 0.4]])),
            Variable("off work", both, ("fever",), yes([0.05, 0.8])),
        ]
    )
    observed = tuple(name for name in network.variables if name != "H1")
    arcs = tuple(network.arcs)
    return Result(
        network=network,
        message_length=12345.678,
        rows=3,
        latents=(LatentEvidence("H1", 41.5, ("smoker", "cough", "fever", "vaccinated")),),
        latent_posteriors=pd.DataFrame(
            yes([0.125, 0.75, 0.25]),
            columns=pd.MultiIndex.from_product([["H1"], ["s1", "s2"]], names=["latent", "state"]),
        ),
        arc_probabilities=dict.fromkeys(arcs, 0.95)
        | {("age", "smoker"): 0.375, ("smoker", "age"): 0.25, ("cough", "off work"): 0.125},
        rankings=(
            Ranking(
                tuple(network.variables),
                (EquivalenceClass(0.625, arcs), EquivalenceClass(0.25, (*arcs[1:], ("cough", "off work")))),
            ),
        ),
        blankets={a: (b,) for a, b in pairwise(observed)},
        partitions=(observed[:5], observed[4:]),
        subnets=(Subnet(observed[:5], ("H1",), arcs[:5], 9876.5),),
        columns=tuple(Column(n, network[n].states, network[n].cuts, 1, "binned" * (n == "age")) for n in observed),
        set_aside={"patient": "an identifier"},
        settled_arcs=(("fever", "off work"),),
    )
