"""Random linear Gaussian models and their true graphs, straight from the definitions. The benchmark shares them."""

from itertools import combinations

import networkx as nx
import numpy as np

from mbsplit_learners.ancestral.marks import ARROW, CIRCLE, NONE, TAIL


def random_model(random, variables, parents, hidden):
    """weights[child, parent] of a DAG in which each variable has 0 to `parents` parents, and the observed variables."""
    weights = np.zeros((variables, variables))
    for child in range(1, variables):
        chosen = random.choice(child, min(child, random.integers(parents + 1)), replace=False)
        weights[child, chosen] = random.uniform(0.1, 0.9, len(chosen)) * random.choice([-1, 1], len(chosen))
    return weights, random.permutation(variables)[hidden:]


def confounded_model(random, variables, hidden, children=(4, 8), weakest=0.1):
    """A `random_model` with up to two parents a variable, under hidden roots that each have so many children."""
    links = np.zeros((hidden + variables,) * 2, bool)
    links[hidden:, hidden:] = random_model(random, variables, 2, 0)[0] != 0
    for root in range(hidden):
        links[hidden + random.choice(variables, random.integers(*children, endpoint=True), replace=False), root] = True
    weights = links * random.uniform(weakest, 0.9, links.shape) * random.choice([-1, 1], links.shape)
    return weights, hidden + random.permutation(variables)


def hidden_hubs(random, variables, hidden):
    """A `random_model` with up to three parents a variable, in which those with the most children are hidden."""
    weights, _ = random_model(random, variables, 3, 0)
    return weights, random.permutation(np.argsort(-np.count_nonzero(weights, axis=0), kind="stable")[hidden:])


def sample(random, weights, observed, rows):
    errors = random.normal(size=(len(weights), rows))
    return np.linalg.solve(np.eye(len(weights)) - weights, errors)[observed].T


def true_mag(weights, observed):
    """Two variables are adjacent unless their observed ancestors separate them; a tail marks an ancestor."""
    dag = nx.DiGraph(weights.T != 0)
    shown = set(observed.tolist())
    above = {v: nx.ancestors(dag, v) for v in shown}
    marks = np.zeros((len(observed), len(observed)), np.int8)
    for (i, a), (j, b) in combinations(enumerate(observed.tolist()), 2):
        if not nx.is_d_separator(dag, a, b, (above[a] | above[b]) & shown - {a, b}):
            marks[j, i] = TAIL if a in above[b] else ARROW
            marks[i, j] = TAIL if b in above[a] else ARROW
    return marks


def from_causal_learn(graph):
    """Its matrix holds at [a, b] the mark at a: −1 for a tail, 1 for an arrowhead, 2 for a circle."""
    return np.array([TAIL, NONE, ARROW, CIRCLE], np.int8)[graph.graph.T.astype(int) + 1]


def random_mag(random, variables=9, parents=3, hidden=2):
    return true_mag(*random_model(random, variables, parents, hidden))


def random_marks(random, variables, density, kinds=((TAIL, ARROW), (ARROW, TAIL), (ARROW, ARROW))):
    """Edges of any kind, so not always ancestral."""
    marks = np.zeros((variables, variables), np.int8)
    for a, b in combinations(range(variables), 2):
        if random.random() < density:
            marks[b, a], marks[a, b] = random.choice(kinds)
    return marks


def canonical_model(marks):
    """A DAG with one hidden parent for each bidirected edge, in the form of `random_model`."""
    size = len(marks)
    pairs = np.argwhere(np.triu((marks == ARROW) & (marks.T == ARROW)))
    weights = np.zeros((size + len(pairs),) * 2)
    weights[:size, :size] = marks == TAIL
    for hidden, pair in enumerate(pairs, size):
        weights[pair, hidden] = 1
    return weights, np.arange(size)


def ancestral_by_definition(marks):
    dag = nx.DiGraph(marks.T == TAIL)
    return not any(nx.has_path(dag, b, a) for a, b in np.argwhere(marks == ARROW))


def exact_correlation(weights, observed):
    effects = np.linalg.inv(np.eye(len(weights)) - weights)[observed]
    effects /= np.linalg.norm(effects, axis=1, keepdims=True)
    return effects @ effects.T
