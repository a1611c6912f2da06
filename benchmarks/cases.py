"""Tables whose true causal graph is known, in tiers. The same name, seed and rows always give the same table.

python -m benchmarks.cases                                 # lists them
python -m benchmarks.cases thousand thousand.parquet       # writes one
"""

import argparse
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from numpy.random import Generator

import mbsplit
from benchmarks import graphs, mechanisms, public
from benchmarks.mechanisms import Mechanism
from mbsplit.simulation import hidden as with_hidden

ROWS = 5000
EXAMPLE = Path(__file__).parents[1] / "examples" / "twenty.bif"


@dataclass(frozen=True, eq=False)
class Case:
    """A variable of `graph` that is not a column of `rows` is hidden."""

    graph: nx.DiGraph
    rows: pd.DataFrame
    network: mbsplit.Network | None = None
    """The true tables, if the case has any."""

    @property
    def hidden(self) -> list[str]:
        return [name for name in self.graph if name not in self.rows]


Recipe = Callable[[int, Generator], Case]
"""Draws that many rows."""


def _seed(rng: Generator) -> int:
    return int(rng.integers(2**31))


def _simulated(network: mbsplit.Network, rows: int, rng: Generator) -> Case:
    """A learner is told only the states that occur, as it would be by a file."""
    table = mbsplit.simulate(network, rows, seed=_seed(rng))
    return Case(network.graph, table.apply(lambda column: column.cat.remove_unused_categories()), network)


def shape(arcs: str, states: int = 2) -> Recipe:
    """These arcs with random tables. H, if it is among them, is hidden."""

    def recipe(rows: int, rng: Generator) -> Case:
        network = mbsplit.random_network(arcs, states=states, hide=["H"] * ("H" in arcs), seed=_seed(rng))
        return _simulated(network, rows, rng)

    return recipe


def tiled(copies: int) -> Recipe:
    """Unconnected copies of the bundled example's graph, which has 20 variables and hides two, with random tables."""

    def recipe(rows: int, rng: Generator) -> Case:
        example = mbsplit.load(EXAMPLE)
        arcs = [(f"{parent}{copy}", f"{child}{copy}") for copy in range(copies) for parent, child in example.arcs]
        hide = [f"{name}{copy}" for copy in range(copies) for name in example.variables if example[name].latent]
        return _simulated(mbsplit.random_network(arcs, hide=hide, seed=_seed(rng)), rows, rng)

    return recipe


def published(name: str, hide: int = 0) -> Recipe:
    def recipe(rows: int, rng: Generator) -> Case:
        network = public.discrete_network(name)
        return _simulated(with_hidden(network, graphs.common_causes(network.graph, hide, rng)), rows, rng)

    return recipe


def published_gaussian(name: str, hide: int = 0) -> Recipe:
    def recipe(rows: int, rng: Generator) -> Case:
        hiding, drawing = rng.spawn(2)
        graph, table = public.gaussian_rows(name, rows, drawing)
        return Case(graph, table.drop(columns=graphs.common_causes(graph, hide, hiding)))

    return recipe


def _drawn(graph: nx.DiGraph, shown: Mechanism, hidden: Mechanism, rows: int, rng: Generator) -> Case:
    """Neither the columns' names nor their places say anything of the causal order."""
    observed = rng.permutation([node for node in graph if isinstance(node, int)]).tolist()
    names = {node: f"V{place + 1}" for place, node in enumerate(observed)}
    values = mechanisms.draw(graph, {node: shown if node in names else hidden for node in graph}, rows, rng)
    table = pd.DataFrame({name: values[node] for node, name in names.items()})
    return Case(nx.relabel_nodes(graph, names), table.round(5))


def form(
    mechanism: Mechanism,
    layout: Callable[[int, Generator], nx.DiGraph] = graphs.even,
    size: int = 20,
    hide: int = 0,
    hidden: Mechanism | None = None,
) -> Recipe:
    """`size` columns, and `hide` hidden causes. These follow the columns' mechanism unless `hidden` gives another."""

    def recipe(rows: int, rng: Generator) -> Case:
        graph = graphs.with_hidden_causes(layout(size, rng), hide, rng)
        return _drawn(graph, mechanism, hidden or mechanism, rows, rng)

    return recipe


def indicators(shown: Mechanism, hidden: Mechanism, causes: int, each: int, crossed: float = 0) -> Recipe:
    """Every column measures a hidden cause, as the items of a questionnaire do."""
    return lambda rows, rng: _drawn(graphs.measured(causes, each, crossed, rng), shown, hidden, rows, rng)


_sparse = partial(graphs.even, degree=2)
_MEDIUM = {"child": 1, "insurance": 2, "alarm": 3, "hailfinder": 2, "hepar2": 3, "win95pts": 3}
_GAUSSIAN = {"ecoli70": 3, "magic-niab": 2, "magic-irri": 3, "arth150": 5}
"""How many variables the `-hidden` case of each network hides."""

TIERS: dict[str, dict[str, Recipe]] = {
    "small": {
        "big-w": shape("W>X H>X H>Y Z>Y"),
        "big-w-ternary": shape("W>X H>X H>Y Z>Y", states=3),
        "covered-big-w": shape("W>X H>X H>Y Z>Y W>Z"),
        "four-signs": shape("H>A H>B H>C H>D"),
        "linked-signs": shape("H>A H>B H>C H>D H>E A>B", states=3),
        "bottleneck": shape("A>H B>H H>C H>D H>E"),
        "chain": shape("A>B>C>D>E"),
        "near-w": shape("W>X>Y W>Y Z>Y"),
        "ladder": shape("A>B>C D>E>F A>D B>E C>F"),
        "seen-bottleneck": shape("A>M B>M M>C M>D M>E", states=3),
        **{name: published(name) for name in ("cancer", "earthquake", "survey")},
    },
    "medium": {
        "twenty": tiled(1),
        **{f"{name}-hidden": published(name, hide) for name, hide in _MEDIUM.items()},
        **{name: published(name) for name in ("asia", "sachs", *_MEDIUM)},
    },
    "large": {
        "andes": published("andes"),
        "andes-hidden": published("andes", 10),
        "pigs-hidden": published("pigs", 20),
        "thousand": tiled(50),
    },
    "forms": {
        "hubs": form(mechanisms.gaussian, graphs.scale_free),
        "dense": form(mechanisms.gaussian, graphs.dense),
        "noises": form(mechanisms.odd_noise),
        "spreads": form(mechanisms.uneven_spread),
        "curves": form(mechanisms.curved),
        "interactions": form(mechanisms.interacting),
        "counts": form(mechanisms.count),
        "spending": form(mechanisms.spending),
        "rounded": form(mechanisms.rounded),
        "opinions": form(mechanisms.rating),
        "probit": form(mechanisms.probit, graphs.wide),
        "noisy-or": form(mechanisms.noisy_or, graphs.wide),
        "any-kind": form(mechanisms.any_kind),
        "hubs-hidden": form(mechanisms.gaussian, graphs.scale_free, hide=2),
        "noises-hidden": form(mechanisms.odd_noise, _sparse, hide=2),
        "curves-hidden": form(mechanisms.curved, _sparse, hide=2),
        "counts-hidden": form(mechanisms.count, _sparse, hide=2, hidden=mechanisms.gaussian),
        "spending-hidden": form(mechanisms.spending, _sparse, hide=2, hidden=mechanisms.category),
        "probit-hidden": form(mechanisms.probit, graphs.wide, hide=2, hidden=mechanisms.gaussian),
        "noisy-or-hidden": form(mechanisms.noisy_or, graphs.wide, hide=2),
        "any-kind-hidden": form(mechanisms.any_kind, _sparse, hide=2),
        "questionnaire": indicators(mechanisms.rating, mechanisms.gaussian, causes=4, each=6, crossed=0.2),
        "profiles": indicators(mechanisms.profile, mechanisms.category, causes=2, each=6),
    },
    "forms-large": {
        "hubs-large": form(mechanisms.gaussian, graphs.scale_free, size=400),
        "any-kind-large": form(mechanisms.any_kind, _sparse, size=400, hide=12),
        "questionnaire-large": indicators(mechanisms.rating, mechanisms.gaussian, causes=15, each=8, crossed=0.15),
    },
    "gaussian": {
        **{name: published_gaussian(name) for name in _GAUSSIAN},
        **{f"{name}-hidden": published_gaussian(name, hide) for name, hide in _GAUSSIAN.items()},
    },
}
RECIPES = {name: recipe for tier in TIERS.values() for name, recipe in tier.items()}


def draw(name: str, seed: int, rows: int = ROWS) -> Case:
    return RECIPES[name](rows, np.random.default_rng([seed, zlib.crc32(name.encode())]))


def draw_all(which: Iterable[str], seeds: Iterable[int], rows: int = ROWS) -> Iterator[tuple[str, int, Case]]:
    """Each name, seed and case. `which` names tiers and cases."""
    for name in (name for each in which for name in TIERS.get(each, [each])):
        yield from ((name, seed, draw(name, seed, rows)) for seed in seeds)


def groups(which: list[str]) -> list[list[str]]:
    """What is reported together: each tier alone, and then the cases that were named one by one."""
    named = [name for name in which if name not in TIERS]
    return [[name] for name in which if name in TIERS] + [named] * bool(named)


def blanked(case: Case, share: float, seed: int) -> Case:
    """The case with that share of its cells missing, completely at random."""
    if not share:
        return case
    return replace(case, rows=case.rows.mask(np.random.default_rng(seed).random(case.rows.shape) < share))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The arguments of `draw_all`."""
    help = f"tiers ({', '.join(TIERS)}) or cases, which `python -m benchmarks.cases` lists"
    parser.add_argument("which", nargs="+", choices=[*TIERS, *RECIPES], metavar="NAME", help=help)
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--rows", type=int, default=ROWS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("case", nargs="?", choices=RECIPES, metavar="CASE")
    parser.add_argument("file", nargs="?", help="a Parquet file; by default the case's name")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rows", type=int, default=ROWS)
    arguments = parser.parse_args()
    if arguments.case:
        table = draw(arguments.case, arguments.seed, arguments.rows).rows
        table.to_parquet(arguments.file or f"{arguments.case}.parquet")
    else:
        print(*(f"{tier}: {' '.join(names)}" for tier, names in TIERS.items()), sep="\n")


if __name__ == "__main__":
    main()
