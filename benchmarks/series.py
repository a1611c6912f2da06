"""Wrong links and processor time on simulated time series, beside tigramite's PCMCI+.

    python -m benchmarks.series --tigramite PYTHON

PYTHON is an interpreter that has tigramite. A link is a pair of variables at a lag. It is wrong if it is false or
missed; a link within a step counts whichever way it points. Any arc from a latent is wrong.
"""

import argparse
import json
import subprocess
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import timed_learning, warm_up
from mbsplit.model.series import split_step

Link = tuple[int, int, int]
"""The parent, the child and the lag."""

LAGS, STATES, SETTLING_STEPS = 2, 3, 100
LEVELS = (0.01, 0.001)
"""PCMCI+ is run at each of these levels of its tests. The first is its default."""


def random_links(size: int, rng: np.random.Generator) -> list[Link]:
    """Each variable's own last value, and 1.5 more links a variable, of which about three in ten lie within a step."""
    links = {(each, each, 1) for each in range(size)}
    while len(links) < 2.5 * size:
        parent, child = rng.choice(size, 2, replace=False).tolist()
        lag = 0 if rng.random() < 0.3 else int(rng.integers(1, LAGS + 1))
        links.add(undirected((parent, child, lag)))
    return sorted(links)


def undirected(link: Link) -> Link:
    return link if link[2] else (min(link[:2]), max(link[:2]), 0)


def linear_series(links: list[Link], size: int, steps: int, rng: np.random.Generator) -> np.ndarray:
    """Own weights from 0.3 to 0.8, others of size 0.1 to 0.5 and normal noise, drawn again until it is stable."""
    while True:
        weights = np.zeros((LAGS + 1, size, size))
        for parent, child, lag in links:
            own = parent == child
            weights[lag, child, parent] = rng.uniform(0.3, 0.8) if own else rng.uniform(0.1, 0.5) * rng.choice([-1, 1])
        within = np.linalg.inv(np.eye(size) - weights[0])
        companion = np.vstack([np.hstack(list(within @ weights[1:])), np.eye(size * (LAGS - 1), size * LAGS)])
        if np.abs(np.linalg.eigvals(companion)).max() < 0.98:
            break
    values = np.zeros((steps, size))
    for step in range(LAGS, steps):
        values[step] = companion[:size] @ values[step - LAGS : step][::-1].ravel() + within @ rng.normal(size=size)
    return values


def discrete_series(links: list[Link], size: int, steps: int, rng: np.random.Generator) -> np.ndarray:
    """Three unordered states, by a full table whose rows are uniformly random distributions."""
    families = [[(parent, lag) for parent, child, lag in links if child == each] for each in range(size)]
    tables = [rng.dirichlet(np.ones(STATES), [STATES] * len(family)).cumsum(-1) for family in families]
    values = np.zeros((steps, size), np.int64)
    for step, child in product(range(LAGS, steps), range(size)):
        row = tables[child][tuple(values[step - lag, parent] for parent, lag in families[child])]
        values[step, child] = np.searchsorted(row[:-1], rng.random())
    return values


KINDS = {"linear": linear_series, "discrete": discrete_series}


def by_mbsplit(values: np.ndarray, kind: str, links: set[Link]) -> tuple[int, int, float]:
    rows = pd.DataFrame(values if kind == "linear" else np.array(list("abc"))[values]).add_prefix("v")
    result, seconds = timed_learning(rows, lags=LAGS)
    latents, found, stray = {latent.name for latent in result.latents}, set(), 0
    for parent, child in result.network.arcs:
        if latents & {parent, child}:
            stray += 1
        else:
            name, step = split_step(parent)
            found.add(undirected((int(name[1:]), int(child[1:]), -step)))
    return len(found - links) + stray, len(links - found), seconds


def by_pcmci(values: np.ndarray, kind: str, links: set[Link], python: str, level: float) -> tuple[int, int, float]:
    request = json.dumps({"values": values.tolist(), "kind": kind, "lags": LAGS, "level": level})
    script = Path(__file__).with_name("tigramite_pcmci.py")
    done = subprocess.run([python, "-P", script], input=request, stdout=subprocess.PIPE, text=True, check=True)
    answer = json.loads(done.stdout.splitlines()[-1])
    found = {undirected(tuple(link)) for link in answer["links"]}
    return len(found - links), len(links - found), answer["seconds"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tigramite", metavar="PYTHON")
    parser.add_argument("--kinds", nargs="+", default=list(KINDS), choices=KINDS)
    parser.add_argument("--sizes", nargs="+", type=int, default=[10, 30])
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--levels", nargs="+", type=float, default=LEVELS)
    parser.add_argument("--steps", type=int, default=1000)
    arguments = parser.parse_args()
    warm_up()
    print("| Series | Variables | Links | Method | False | Missed | Seconds |\n|---|---|---|---|---|---|---|")
    for kind, size in product(arguments.kinds, arguments.sizes):
        scores: dict[str, list[tuple[int, int, float]]] = {}
        for seed in arguments.seeds:
            rng = np.random.default_rng([list(KINDS).index(kind), size, seed])
            links = random_links(size, rng)
            values = KINDS[kind](links, size, arguments.steps + SETTLING_STEPS, rng)[SETTLING_STEPS:]
            order = rng.permutation(size)  # so that the columns' order is not the causal one
            truth = {undirected((int(order[parent]), int(order[child]), lag)) for parent, child, lag in links}
            values = values[:, np.argsort(order)]
            scores.setdefault("mbsplit", []).append(by_mbsplit(values, kind, truth))
            for level in arguments.levels if arguments.tigramite else ():
                score = by_pcmci(values, kind, truth, arguments.tigramite, level)
                scores.setdefault(f"PCMCI+ at {level:g}", []).append(score)
        for method, each in scores.items():
            means = " | ".join(f"{mean:.1f}" for mean in np.mean(each, axis=0))
            print(f"| {kind} | {size} | {len(links)} | {method} | {means} |", flush=True)


if __name__ == "__main__":
    main()
