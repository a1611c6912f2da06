"""mbsplit and its peers in turn on the same rows: processor seconds on one core, with accuracy beside them.

python -m benchmarks.speed medium forms --seeds 1
"""

import argparse
import sys
from collections.abc import Iterator

import networkx as nx
import pandas as pd

from benchmarks import cases, measures, peers, timing
from mbsplit.model.mixed_graph import Edge, MixedGraph

PLAIN, WHOLE = "mbsplit, no latents or posterior", "mbsplit"
OURS = {PLAIN: {"latents": False, "posterior": False}, WHOLE: {}}
TOTALS = dict.fromkeys(["seconds", "hidden", "found", "invented"], "sum") | {"edits": "mean"}


def peer_figures(case: cases.Case, peer: str, limit: float) -> dict[str, float]:
    seconds, edges = peers.run(peer, case.rows, limit)
    if edges is None:
        return {"seconds": seconds}
    if peer in peers.HILL_CLIMBERS:
        graph = nx.DiGraph([(parent, child) for parent, child, *_ in edges])
    else:
        graph = MixedGraph(tuple(case.rows), tuple(Edge(*edge) for edge in edges))
    return measures.verdict(case, graph, lenient=peer == "miic").figures() | {"seconds": seconds}


def measure(case: cases.Case, rivals: list[str], limit: float) -> Iterator[tuple[str, dict[str, float]]]:
    for name, options in OURS.items():
        result, seconds = timing.timed_learning(case.rows, **options)
        yield name, measures.verdict(case, result.graph).figures() | {"seconds": seconds}
    for peer in rivals:
        yield peer, peer_figures(case, peer, limit)


def beside(runs: pd.DataFrame, peer: str) -> pd.DataFrame:
    """The peer and mbsplit on the runs that the peer finished, so that both rows cover the same tables."""
    finished = runs.run[(runs.learner == peer) & runs.edits.notna()]
    shared = runs[runs.run.isin(finished) & runs.learner.isin([*OURS, peer])]
    return shared.groupby("learner", sort=False).agg(TOTALS)


def report(runs: pd.DataFrame, rivals: list[str]) -> None:
    unfinished = runs[runs.edits.isna()]
    print(runs[~runs.learner.isin(unfinished.learner)].groupby("learner", sort=False).agg(TOTALS).round(2).to_string())
    for peer, left in unfinished.groupby("learner"):
        print(f"\n{peer} was stopped or failed on {', '.join(left.run)}. On the rest:")
        print(beside(runs, peer).round(2).to_string())
    print()
    seconds = runs.pivot(index="run", columns="learner", values="seconds")
    for peer in rivals:
        sums = seconds[seconds[peer].notna()].sum()
        ratios = ", ".join(f"{sums[ours] / sums[peer]:.3g} ({ours})" for ours in OURS if sums[peer])
        print(f"time as a multiple of {peer}'s, which counts the limit where it was stopped: {ratios}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    cases.add_arguments(parser)
    parser.add_argument("--peers", nargs="+", choices=peers.INSTALLED, default=peers.INSTALLED)
    parser.add_argument("--limit", type=float, default=600, help="wall-clock seconds after which a peer is stopped")
    arguments = parser.parse_args()
    timing.warm_up()
    for which in cases.groups(arguments.which):
        runs = []
        for name, seed, case in cases.draw_all(which, arguments.seeds, arguments.rows):
            for learner, figures in measure(case, arguments.peers, arguments.limit):
                runs.append(figures | {"learner": learner, "run": f"{name} {seed}"})
                print(name, seed, learner, *(f"{k}={v:.4g}" for k, v in figures.items()), file=sys.stderr)
        print(f"\n{' '.join(which)}")
        report(pd.DataFrame(runs), arguments.peers)


if __name__ == "__main__":
    main()
