"""Accuracy, honesty and speed with missing cells.

python -m benchmarks.missing child hubs twenty --ways random decided blocks --shares 0.1 0.4 0.7
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray

from benchmarks import cases, measures, timing

SURE = 0.99
_DECIDERS, _BLOCKS = 3, 5

Blanks = NDArray[np.bool_]


def at_random(rows: pd.DataFrame, share: float, rng: Generator) -> Blanks:
    return rng.random(rows.shape) < share


def decided(rows: pd.DataFrame, share: float, rng: Generator) -> Blanks:
    """A few columns stay whole. Each other goes missing more often, the higher the value of one of those."""
    whole = rng.choice(rows.shape[1], _DECIDERS, replace=False)
    codes = (pd.Series(pd.factorize(rows.iloc[:, column], sort=True)[0]) for column in whole)
    ranks = np.column_stack([(each.rank() - 0.5) / len(rows) for each in codes])
    chances = share + 1.8 * min(share, 1 - share) * (ranks[:, rng.integers(_DECIDERS, size=rows.shape[1])] - 0.5)
    chances[:, whole] = 0
    return np.asarray(rng.random(rows.shape) < chances)


def in_blocks(rows: pd.DataFrame, share: float, rng: Generator) -> Blanks:
    """The columns fall into a few blocks, each of which a row has or lacks as a whole."""
    return (rng.random((len(rows), _BLOCKS)) < share)[:, rng.permutation(rows.shape[1]) % _BLOCKS]


WAYS: dict[str, Callable[[pd.DataFrame, float, Generator], Blanks]] = {
    "random": at_random,
    "decided": decided,
    "blocks": in_blocks,
}


def measure(case: cases.Case) -> dict[str, float]:
    result, seconds = timing.timed_learning(case.rows)
    verdict = measures.verdict(case, result.graph)
    claims = measures.claims(case, result, verdict.true_names)
    sure = [is_true for kind, chance, is_true in claims if kind == "link" and chance >= SURE]
    return verdict.figures() | {"sure": len(sure), "sure_but_false": sure.count(False), "seconds": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cases.add_arguments(parser)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=[*WAYS])
    parser.add_argument("--shares", nargs="+", type=float, default=[0.1, 0.4, 0.7], help="0 is the full table")
    arguments = parser.parse_args()
    timing.warm_up()
    runs = []
    for name, seed, case in cases.draw_all(arguments.which, arguments.seeds, arguments.rows):
        for way, share in product(arguments.ways, arguments.shares):
            if share or way == arguments.ways[0]:
                blanks = WAYS[way](case.rows, share, np.random.default_rng(seed))
                figures = measure(replace(case, rows=case.rows.mask(blanks)))
                print(name, seed, way, share, *(f"{key}={value:.3g}" for key, value in figures.items()), flush=True)
                runs.append({"way": way, "share": share, "runs": 1} | figures)
    print(pd.DataFrame(runs).groupby(["share", "way"]).sum().round(1).to_string())


if __name__ == "__main__":
    main()
