"""`learn_ancestral` beside causal-learn's FCI on linear Gaussian data: the table of docs/ancestral.md.

OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 python -m benchmarks.ancestral
"""

import argparse
import contextlib
import io
import signal
import time
from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from causallearn.search.ConstraintBased.FCI import fci

from mbsplit import learn_ancestral
from mbsplit.model.mixed_graph import MixedGraph
from mbsplit_learners.ancestral.pag import pag_of
from mbsplit_learners.ancestral.score import Floats
from tests.learners.ancestral.reference import from_causal_learn, random_model, sample, true_mag

Learner = Callable[[pd.DataFrame], MixedGraph]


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


def draw(seed: int, variables: int, parents: int, rows: int, model: int) -> tuple[pd.DataFrame, MixedGraph]:
    """A table with a tenth of its variables hidden, and the true PAG."""
    random = np.random.default_rng([seed, variables, parents, model])
    weights, observed = random_model(random, variables, parents, variables // 10)
    names = [f"X{column}" for column in range(len(observed))]
    table = pd.DataFrame(sample(random, weights, observed, rows), columns=names)
    return table, MixedGraph.from_marks(names, pag_of(true_mag(weights, observed)))


def measure(learner: Learner, table: pd.DataFrame, truth: MixedGraph, cap: float) -> tuple[float, float]:
    """Wrong marks and CPU seconds; both NaN if the learner runs past the cap."""
    start = time.process_time()
    signal.setitimer(signal.ITIMER_PROF, cap)
    try:
        found = learner(table).marks()
    except TimeoutError:
        return np.nan, np.nan
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    seconds, true = time.process_time() - start, truth.marks()
    return sum(found.get(end) != true.get(end) for end in found | true), seconds


def summary(runs: Floats) -> str:
    """The means of the runs that finished, and how many those were, if not all."""
    finished = runs[~np.isnan(runs[:, 0])]
    if not len(finished):
        return "capped"
    wrong, seconds = finished.mean(axis=0)
    return f"{wrong:.0f} in {seconds:.2f} s" + (
        f" ({len(finished)} of {len(runs)})" if len(finished) < len(runs) else ""
    )


def ratios(default: Floats, rival: Floats, cap: float) -> list[str]:
    """Of wrong marks, where the rival finished; and of time, counting the cap where it did not."""
    finished = ~np.isnan(rival[:, 0])
    wrong = f"{default[finished, 0].sum() / rival[finished, 0].sum():.2f}" if finished.any() else "–"
    seconds = default[:, 1].sum() / np.nan_to_num(rival[:, 1], nan=cap).sum()
    return [wrong, f"{'' if finished.all() else '< '}{seconds:.3f}"]


def give_up(*_: object) -> None:
    raise TimeoutError


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--cap", type=float, default=30, help="CPU seconds for one run")
    parser.add_argument("--effort", type=int, default=400, help="models a line, times their variables")
    options = parser.parse_args()
    signal.signal(signal.SIGPROF, give_up)
    for learner in LEARNERS.values():  # Compile, or load from the cache, off the clock.
        learner(draw(0, 10, 2, 100, 0)[0])

    header = ["Variables", "Parents", "Rows", "Models", "True marks", *LEARNERS, "Marks ÷ FCI", "Time ÷ FCI"]
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    for variables, parents, rows in product((20, 50, 100), (3, 5), (1_000, 10_000)):
        cases = [draw(options.seed, variables, parents, rows, model) for model in range(options.effort // variables)]
        runs = {name: np.array([measure(run, *case, options.cap) for case in cases]) for name, run in LEARNERS.items()}
        marks = np.mean([len(truth.marks()) for _, truth in cases])
        cells = [f"{number:,.0f}" for number in (variables, parents, rows, len(cases), marks)]
        cells += [*map(summary, runs.values()), *ratios(runs["Default"], runs["FCI"], options.cap)]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
