"""`learn_ancestral` on linear Gaussian data: the tables of docs/ancestral.md.

OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 python -m benchmarks.ancestral accuracy growth missing
"""

import argparse
import contextlib
import io
import signal
from collections.abc import Callable
from functools import partial
from itertools import compress, product

import numpy as np
import pandas as pd
from causallearn.search.ConstraintBased.FCI import fci

from benchmarks.timing import timed
from mbsplit import learn_ancestral
from mbsplit.model.mixed_graph import MixedGraph
from mbsplit_learners.ancestral.ancestry import implied_mag
from mbsplit_learners.ancestral.marks import Marks
from mbsplit_learners.ancestral.pag import pag_of
from mbsplit_learners.ancestral.score import Floats, Integers
from tests.learners.ancestral.reference import confounded_model, from_causal_learn, hidden_hubs, random_model, sample

Learner = Callable[[pd.DataFrame], MixedGraph]
Models = Callable[[np.random.Generator], tuple[Floats, Integers]]
"""Draws the weights [child, parent] of a DAG whose parents come first, and the variables that are observed."""


def scattered(variables: int, parents: int) -> Models:
    return partial(random_model, variables=variables, parents=parents, hidden=variables // 10)


MODELS: dict[str, Models] = {
    "20 variables, up to 3 parents": scattered(20, 3),
    "50 variables, up to 3 parents": scattered(50, 3),
    "50 variables, up to 5 parents": scattered(50, 5),
    "hidden roots": partial(confounded_model, variables=30, hidden=3),
    "strong hidden roots": partial(confounded_model, variables=30, hidden=3, weakest=0.4),
    "hidden hubs": partial(hidden_hubs, variables=30, hidden=3),
}


def ours(table: pd.DataFrame, method: str) -> MixedGraph:
    return learn_ancestral(table, method=method).pag


def peer(table: pd.DataFrame) -> MixedGraph:
    with contextlib.redirect_stdout(io.StringIO()):
        graph, _ = fci(table.to_numpy(), alpha=0.01, show_progress=False)
    return MixedGraph.from_marks(list(table), from_causal_learn(graph))


LEARNERS: dict[str, Learner] = {
    "Default": partial(ours, method="anneal"),
    "M3HC": partial(ours, method="m3hc"),
    "GSMAG": partial(ours, method="gsmag"),
    "FCI": peer,
}


def true_pag(weights: Floats, observed: Integers) -> Marks:
    """A path that runs through hidden variables alone counts as an arc."""
    reached = weights != 0
    hidden = np.setdiff1d(np.arange(len(weights)), observed)
    for variable in hidden:
        reached[reached[:, variable]] |= reached[variable]
    children = reached[np.ix_(observed, hidden)].astype(float)
    shared = (children @ children.T > 0) & ~np.eye(len(observed), dtype=bool)
    return pag_of(implied_mag(reached[np.ix_(observed, observed)].T, shared))


def draw(models: Models, rows: int, seed: int, count: int) -> list[tuple[pd.DataFrame, MixedGraph]]:
    """Tables, each with its true PAG."""
    cases = []
    for random in np.random.default_rng(seed).spawn(count):
        weights, observed = models(random)
        table = pd.DataFrame(sample(random, weights, observed, rows)).add_prefix("X")
        cases.append((table, MixedGraph.from_marks(list(table), true_pag(weights, observed))))
    return cases


def measure(learner: Learner, table: pd.DataFrame, truth: MixedGraph, cap: float = 0) -> tuple[float, float]:
    """Wrong marks and processor seconds; both NaN if the learner runs past the cap, where there is one."""
    signal.setitimer(signal.ITIMER_PROF, cap)
    try:
        graph, seconds = timed(learner, table)
    except TimeoutError:
        return np.nan, np.nan
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    found, true = graph.marks(), truth.marks()
    return sum(found.get(end) != true.get(end) for end in found | true), seconds


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def true_marks(cases: list[tuple[pd.DataFrame, MixedGraph]]) -> str:
    return f"{np.mean([len(truth.marks()) for _, truth in cases]):,.0f}"


def accuracy(options: argparse.Namespace) -> None:
    """Every figure of a line is over the tables on which FCI finished."""
    print_row("Model", "Rows", "Tables", "True marks", *LEARNERS, "Default ÷ FCI", "Default, seconds", "FCI, seconds")
    for (name, models), rows in product(MODELS.items(), (1000, 10_000)):
        cases = draw(models, rows, options.seed, options.tables)
        rival = np.array([measure(peer, *case, options.cap) for case in cases])
        finished = ~np.isnan(rival[:, 0])
        if not (cases := list(compress(cases, finished))):
            print_row(name, f"{rows:,}", "FCI finished none")
            continue
        means = [
            np.mean([measure(run, *case) for case in cases], axis=0) for run in LEARNERS.values() if run is not peer
        ]
        marks, seconds = np.array([*means, rival[finished].mean(axis=0)]).T
        ratio, times = f"{marks[0] / marks[-1]:.2f}", (f"{each:.2f}" for each in seconds[[0, -1]])
        print_row(name, f"{rows:,}", len(cases), true_marks(cases), *(f"{each:.0f}" for each in marks), ratio, *times)


def growth(options: argparse.Namespace) -> None:
    print_row("Variables", "Tables", "True marks", "Wrong marks", "Seconds")
    for variables in options.sizes:
        cases = draw(scattered(variables, 3), 5000, options.seed, max(1000 // variables, 1))
        marks, seconds = np.mean([measure(LEARNERS["Default"], *case) for case in cases], axis=0)
        print_row(f"{variables:,}", len(cases), true_marks(cases), f"{marks:,.0f}", f"{seconds:.2f}")


def missing(options: argparse.Namespace) -> None:
    cases, random = draw(scattered(50, 3), 5000, options.seed, options.tables), np.random.default_rng(options.seed)
    print_row("Cells missing", "True marks", "Wrong marks", "Seconds")
    for share in (0, 0.1, 0.3, 0.5):
        gappy = [(table.mask(random.random(table.shape) < share), truth) for table, truth in cases]
        marks, seconds = np.mean([measure(LEARNERS["Default"], *case) for case in gappy], axis=0)
        print_row(f"{share:.0%}", true_marks(cases), f"{marks:.0f}", f"{seconds:.1f}")


def give_up(*_: object) -> None:
    raise TimeoutError


def main() -> None:
    parts = {part.__name__: part for part in (accuracy, growth, missing)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--tables", type=int, default=6, help="for each line of `accuracy` and `missing`")
    parser.add_argument("--cap", type=float, default=4, help="processor seconds for one run of FCI")
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 300, 1000], help="variables, for `growth`")
    options = parser.parse_args()
    signal.signal(signal.SIGPROF, give_up)
    for learner in LEARNERS.values():  # Compile, or load from the cache, off the clock.
        learner(draw(MODELS["strong hidden roots"], 300, 0, 1)[0][0])
    for part in options.parts:
        parts[part](options)


if __name__ == "__main__":
    main()
