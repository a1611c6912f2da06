"""The comparisons of Zhang 2021 (Table 4.12, §5.2 and §6.1): the tables and plots of docs/thesis.md.

python -m benchmarks.thesis
"""

import argparse
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations, product
from pathlib import Path
from typing import Any

import matplotlib
import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import mbsplit
from mbsplit.comparison.edits import with_latents
from mbsplit.model.mixed_graph import MixedGraph
from mbsplit.model.network import Network
from mbsplit.simulation.structure import STRENGTHS
from mbsplit.simulation.tables import draw_tables
from mbsplit_learners.triggers.search import all_dags

Record = dict[str, Any]

SIZES = 100, 500, 1000, 2000, 5000
STARTS = {"all": "-", "causes": "--", "random": ":"}
"""The thesis's ini1, ini2 and ini3, each with its line in the plots."""
CONSTRAINT_BASED = "PC", "FCI", "Trigger-PC"
COLOURS = dict(zip(["mbsplit", "EM-CaMML", "SEM", *CONSTRAINT_BASED], ["k", "C0", "C3", "C2", "C1", "C4"], strict=True))
LEARNERS = ["mbsplit", *(f"{name} ({start})" for name in ("EM-CaMML", "SEM") for start in STARTS), *CONSTRAINT_BASED]

BIG_W = "W>X H>X H>Y Z>Y"
SHAPES = {
    "Big-W": [(BIG_W, 2), (BIG_W, 3)],
    "Covered Big-W": [(f"{BIG_W} W>Z", 2)],
    "Other latent": [("H>A H>B H>C H>D H>E", 2), ("A>H B>H C>H H>D H>E H>F", 2), ("C>H>B H>K H>S L>B E>S", 3)],
    "No latent": [
        ("P>C Q>C P>A Q>B", 2),
        ("W>X>Y W>Y Z>Y", 2),
        ("A>B>D>F A>C>D B>E C>E", 2),
        ("A>M B>M M>D M>E M>F", 3),
        ("A>C B>C C>D C>E", 2),
        ("A>E S>E E>O>T E>R>T", 2),
    ],
}
"""For each of the four types of §5.2, arcs and states. H is hidden."""

TABLE_4_12 = {
    "PC": (20.523, 0.772, 0.113, 0.192, 0.252, 0.218),
    "FCI": (21.106, 0.752, 0.137, 0.192, 0.217, 0.204),
    "Trigger-PC": (20.592, 0.841, 0.006, 0.073, 0.691, 0.132),
}
"""As printed, in the order of `detection`."""
MEASURES = {"edits": "Edit distance", "latent": "Reports a latent", "kl": "KL, observed only", "ckl": "CKL3"}


def learn(learner: str, rows: pd.DataFrame, states: int, seed: int) -> Network | MixedGraph:
    """SEM and EM-CaMML are told the latent's number of states, as in the thesis. mbsplit is told nothing."""
    if learner in CONSTRAINT_BASED:
        return mbsplit.learn_constraint_based(rows, learner.lower())
    method, _, start = learner.lower().partition(" ")
    settings = {"method": method, "start": start.strip("()"), "states": states} if start else {}
    return mbsplit.learn(rows, seed=seed, workers=1, posterior=False, **settings).network


def trials(truth: Network, size: int, seed: int, learners: Iterable[str], **labels: str) -> Iterator[Record]:
    """How each learner does on one table drawn from `truth`."""
    rows = mbsplit.simulate(truth, size, seed=seed)
    wanted = tuple(sorted(truth.graph["H"])) if "H" in truth.variables else None
    for learner in learners:
        found = learn(learner, rows, len(rows.dtypes.iloc[0].categories), seed)
        graph = with_latents(found) if isinstance(found, MixedGraph) else found.graph
        latents, comparison = [name for name in graph if name not in rows], mbsplit.compare(truth, found)
        pairs = {pair for latent in latents for pair in combinations(sorted(graph[latent]), 2)}
        divergences = comparison.divergences
        yield labels | {
            "learner": learner,
            "rows": size,
            "edits": comparison.edits,
            "most edits": comparison.edits + len(comparison.arcs.undirected),
            "marks": comparison.mark_distance,
            "hidden": wanted is not None,
            "latent": bool(latents),
            "positive": wanted in pairs if wanted else bool(pairs),
            "kl": divergences.observed_kl.value if divergences else np.nan,
            "ckl": divergences.ckl.value if divergences else np.nan,
        }


def all_structures(draws: int) -> Iterator[Record]:
    """§4.4: every trigger and connected DAG on four and five variables, in some of the 18 settings each."""
    triggers = [each.arcs for size in (4, 5) for each in mbsplit.find_triggers(size).triggers]
    dags = [nx.DiGraph(dag) for size in (4, 5) for dag in all_dags(size)]
    observed = [[(f"V{a}", f"V{b}") for a, b in dag.edges] for dag in dags if nx.is_weakly_connected(dag)]
    settings = np.random.default_rng(0).permutation(
        np.array([*product((2, 3), STRENGTHS, (100, 1000, 10_000))], object)
    )
    for seed, (arcs, _) in enumerate(product([*triggers, *observed], range(draws))):
        states, strength, size = settings[seed % len(settings)]
        truth = mbsplit.random_network(
            arcs, states=states, strength=strength, hide=["H"] * (arcs in triggers), seed=seed
        )
        yield from trials(truth, size, seed, ["mbsplit", "SEM (all)", *CONSTRAINT_BASED])


def four_types(draws: int) -> Iterator[Record]:
    """§5.2. A type's draws take its shapes in turn."""
    for (kind, shapes), seed in product(SHAPES.items(), range(draws)):
        arcs, states = shapes[seed % len(shapes)]
        truth = mbsplit.random_network(arcs, states=states, strength="strong", hide=["H"] * ("H" in arcs), seed=seed)
        for size in SIZES:
            yield from trials(truth, size, seed, LEARNERS, kind=kind)


def partial_triggers(draws: int) -> Iterator[Record]:
    """§6.1: Big-W, with an observed T that is also a parent of X and Y."""
    for of_h, of_t, seed in product(["strong", "weak"], ["strong", "weak"], range(draws)):
        even = mbsplit.random_network(f"{BIG_W} T>X T>Y", hide=["H"], seed=seed)
        variables, rng = dict(even.variables), np.random.default_rng(seed)
        for child in even["X"], even["Y"]:
            bits = np.array([STRENGTHS[{"H": of_h, "T": of_t}.get(parent, "medium")] for parent in child.parents])
            marginals = np.array([[even[parent].table for parent in child.parents]])
            table = draw_tables(np.full((1, 2), 0.5), marginals, bits[:, None, None], rng)[0]
            variables[child.name] = replace(child, table=table)
        for size in SIZES:
            yield from trials(Network(variables.values()), size, seed, LEARNERS, kind=f"H {of_h}, T {of_t}")


def detection(results: pd.DataFrame) -> dict[str, float]:
    hidden, positive = results["hidden"], results["positive"]
    hits = (hidden & positive).sum()
    return {
        "Edit distance": results["marks"].mean(),
        "Accuracy": (hidden == positive).mean(),
        "False-positive rate": positive[~hidden].mean(),
        "Recall": hits / hidden.sum(),
        "Precision": hits / max(positive.sum(), 1),
        "F-score": 2 * hits / (hidden.sum() + positive.sum()),
    }


def print_table(title: str, rows: dict[str, dict[str, str]]) -> None:
    headings = list(next(iter(rows.values())))
    print(f"\n{title}\n\n| Learner | {' | '.join(headings)} |\n{'|---' * (1 + len(headings))}|")
    for learner, cells in rows.items():
        print(f"| {learner} | {' | '.join(cells.values())} |", flush=True)


def print_detection(results: pd.DataFrame) -> None:
    rows = {}
    for learner, own in results.groupby("learner", sort=False):
        figures = detection(own)
        rows[learner] = {name: f"{figure:.3f}" for name, figure in figures.items()}
        if printed := TABLE_4_12.get(learner):
            rows[f"{learner}, in the thesis"] = {
                name: f"{each:.3f}" for name, each in zip(figures, printed, strict=True)
            }
    hidden = own["hidden"].sum()
    print_table(f"Table 4.12, on {hidden} tables with a latent and {len(own) - hidden} without", rows)


def print_means(title: str, results: pd.DataFrame) -> None:
    edits: dict[str, dict[str, str]] = {learner: {} for learner in LEARNERS}
    reported: dict[str, dict[str, str]] = {learner: {} for learner in LEARNERS}
    for (kind, learner), own in results.groupby(["kind", "learner"], sort=False):
        edits[learner][kind] = " to ".join(dict.fromkeys(f"{own[end].mean():.1f}" for end in ("edits", "most edits")))
        reported[learner][kind] = f"{own['latent'].mean():.0%}"
    print_table(f"{title}, on {len(own)} tables a column: mean edit distance", edits)
    print_table(f"{title}: the share of tables in which a latent is reported", reported)


def plot(results: pd.DataFrame, path: Path) -> None:
    """A row for each measure and a column for each kind of network, against the sample size."""
    figure = Figure((10, 8.5), layout="constrained")
    panels = figure.subplots(len(MEASURES), results["kind"].nunique(), sharex=True, sharey="row")
    for column, (kind, of_kind) in zip(panels.T, results.groupby("kind", sort=False), strict=True):
        for learner, own in of_kind.groupby("learner", sort=False):
            name, _, start = learner.partition(" ")
            style = {"color": COLOURS[name], "linestyle": STARTS.get(start.strip("()"), "-")}
            style |= {"linewidth": 2.2, "zorder": 3} if name == "mbsplit" else {"linewidth": 1.1}
            for panel, measure in zip(column, MEASURES, strict=True):
                panel.semilogx(own.groupby("rows")[measure].mean(), label=learner, **style)
        column[0].set_title(kind)
        column[-1].set_xticks([100, 500, 2000, 5000], ["100", "500", "2000", "5000"])
        column[-1].set_xlabel("Rows")
    for panel, (measure, label) in zip(panels[:, 0], MEASURES.items(), strict=True):
        panel.set(ylabel=label, yscale="log" if measure.endswith("kl") else "linear")
        panel.minorticks_off()
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=5, frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}):
        figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=18, help="networks of each kind; for Table 4.12, a ninth as many")
    parser.add_argument(
        "--plots", type=Path, default=Path(__file__).parents[1] / "docs", help="the folder for the plots"
    )
    arguments = parser.parse_args()
    print_detection(pd.DataFrame(all_structures(max(arguments.draws // 9, 1))))
    for title, name, records in [("§5.2", "types", four_types), ("§6.1", "partial", partial_triggers)]:
        results = pd.DataFrame(records(arguments.draws))
        print_means(title, results)
        plot(results, arguments.plots / f"thesis-{name}.svg")
    print(f"\n{time.process_time():.0f} processor seconds")


if __name__ == "__main__":
    main()
