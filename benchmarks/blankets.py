"""The three MBMML methods against the true Markov blankets: the table of docs/blankets.md.

python -m benchmarks.blankets
"""

import argparse

import networkx as nx
import numpy as np
import pandas as pd

import mbsplit
from benchmarks import public
from benchmarks.timing import timed

METHODS = "cpt", "nb", "mbp"
NETWORKS = [
    *("cancer", "earthquake", "survey", "asia", "sachs", "child", "insurance", "alarm"),
    *("hailfinder", "hepar2", "win95pts", "andes", "pigs"),
]


def measure(moral: nx.Graph, rows: pd.DataFrame, method: str) -> tuple[float, float, float]:
    """Precision and recall over all (target, member) pairs, and processor seconds."""
    blankets, seconds = timed(mbsplit.find_blankets, rows, method, workers=1)
    found = [moral.has_edge(target, member) for target, members in blankets.items() for member in members]
    return sum(found) / max(len(found), 1), sum(found) / (2 * moral.number_of_edges()), seconds


def cells(figures: np.ndarray) -> str:
    return " | ".join(f"{precision:.2f} | {recall:.2f} | {seconds:.2f}" for precision, recall, seconds in figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", default=NETWORKS, help="names in the Bayesian Network Repository")
    parser.add_argument("--rows", type=int, default=5000)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    for method in METHODS:  # so that no timing includes loading the kernels
        mbsplit.find_blankets(mbsplit.simulate(mbsplit.random_network(4), 100), method)

    headings = [f"{method.upper()} precision | recall | s" for method in METHODS]
    print(f"| Network | Variables | {' | '.join(headings)} |\n{'|---' * (2 + 3 * len(METHODS))}|")
    networks = {name: public.discrete_network(name) for name in arguments.networks}
    means = []
    for name, network in sorted(networks.items(), key=lambda item: len(item[1].variables)):
        moral = nx.moral_graph(network.graph)
        tables = [mbsplit.simulate(network, arguments.rows, seed=seed) for seed in range(arguments.seeds)]
        means.append(np.mean([[measure(moral, rows, method) for method in METHODS] for rows in tables], axis=0))
        print(f"| {name} | {len(moral)} | {cells(means[-1])} |", flush=True)
    print(f"| Mean | | {cells(np.mean(means, axis=0))} |")


if __name__ == "__main__":
    main()
