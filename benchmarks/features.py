"""Each feature through Python and through the command line, on tables of several shapes: processor seconds.

python -m benchmarks.features [--short] [FILE ...]
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np

import mbsplit
from benchmarks.timing import timed

SHAPES = {
    "small: 1,000 by 10": (1000, 10, 2, 0),
    "wide: 500 by 2,000": (500, 2000, 2, 0),
    "tall: 1,000,000 by 20": (1_000_000, 20, 3, 0),
    "20 states: 20,000 by 20": (20_000, 20, 20, 0),
    "40% missing: 5,000 by 40": (5000, 40, 3, 0.4),
}
"""Rows, columns, states and the share of cells missing."""


def tables(folder: Path, short: bool) -> Iterator[tuple[str, Path]]:
    for name, (rows, columns, states, missing) in SHAPES.items():
        if short and rows * columns >= 1_000_000:
            continue
        network = mbsplit.random_network(columns, states=states, max_parents=2, seed=5)
        table = mbsplit.simulate(network, rows, hide=columns // 20, seed=5)
        table.mask(np.random.default_rng(5).random(table.shape) < missing).to_csv(folder / "rows.csv", index=False)
        yield name, folder / "rows.csv"


def both(call: Callable[[], object], *words: object) -> str:
    _, in_python = timed(call)
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, "-m", "mbsplit", *map(str, words)], check=True, capture_output=True)
    return f"{in_python:.2f} / {sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before:.1f}"


def measure(data: Path, folder: Path) -> Iterator[str]:
    model, page, bif, out = (folder / name for name in ["model.mbsplit", "page.html", "model.bif", "out.parquet"])
    yield both(lambda: mbsplit.learn(data, workers=1).save(model), "learn", data, "--workers", 1, "--out", model)
    result = mbsplit.load(model)
    cause, effect = next(arc for arc in result.network.arcs if not any(result.network[end].latent for end in arc))
    state = result.network[cause].states[0]
    yield both(lambda: mbsplit.find_blankets(data, workers=1), "blankets", data, "--workers", 1)
    yield both(lambda: result.save(page), "convert", model, page)
    yield both(lambda: result.save(bif), "convert", model, bif)
    question = ["--target", effect, "--do", f"{cause}={state}"]
    yield both(lambda: result.query(effect, do={cause: state}), "query", model, *question)
    yield both(lambda: result.predict(data, effect), "predict", model, data, "--target", effect, "--out", out)
    yield both(lambda: mbsplit.simulate(result, 10_000), "simulate", model, "--rows", 10_000, "--out", out)
    yield both(lambda: mbsplit.compare(result, result), "compare", model, model)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="more tables to time")
    parser.add_argument("--short", action="store_true", help="leave out the shapes of a million cells or more")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        list(measure(Path(__file__).parents[1] / "examples" / "twenty.csv", Path(folder)))  # loads the code
        print("Python / command | learn | blankets | report | BIF | query | predict | simulate | compare")
        for name, data in chain(tables(Path(folder), arguments.short), ((path.name, path) for path in arguments.files)):
            print(name, *measure(data, Path(folder)), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
