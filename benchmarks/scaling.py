"""The whole default job against itself: more variables, more rows and a second thread; and its peak memory.

python -m benchmarks.scaling variables rows threads memory
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import mbsplit
from benchmarks import cases, measures, timing

SEED = 1


def growth(heading: str, sizes: list[int], draw: Callable[[int], cases.Case]) -> None:
    print(f"{heading} | seconds | times the first's size | times its seconds | found | invented | edits")
    times = []
    for size in sizes:
        case = draw(size)
        result, seconds = timing.timed_learning(case.rows)
        times.append(seconds)
        accuracy = "{found} of {hidden} | {invented} | {edits}".format_map(vars(measures.verdict(case, result.graph)))
        print(f"{size} | {seconds:.2f} | {size / sizes[0]:g} | {seconds / times[0]:.1f} | {accuracy}", flush=True)


def variables(short: bool) -> None:
    sizes = [100, 1000] if short else [100, 500, 1000, 5000, 10_000]
    growth("variables", sizes, lambda size: cases.tiled(size // 20)(cases.ROWS, np.random.default_rng(SEED)))


def rows(short: bool) -> None:
    sizes = [5000, 50_000] if short else [5000, 50_000, 500_000, 5_000_000]
    growth("rows", sizes, lambda size: cases.draw("alarm-hidden", SEED, size))


def threads(short: bool) -> None:
    print("case | one thread, s | two threads, s")
    totals = {1: 0.0, 2: 0.0}
    for name, _, case in cases.draw_all(["alarm-hidden", "hepar2-hidden"] if short else ["large"], [SEED]):
        seconds = {}
        for workers in totals:
            start = time.perf_counter()
            mbsplit.learn(case.rows, workers=workers)
            seconds[workers] = time.perf_counter() - start
            totals[workers] += seconds[workers]
        print(f"{name} | {seconds[1]:.2f} | {seconds[2]:.2f}", flush=True)
    print(f"two threads are {totals[1] / totals[2]:.2f} times as fast")


# A child's peak starts from its parent's size, so the command is measured by a small process of its own.
_MEASURE = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))"""


def memory(short: bool) -> None:
    print(f"`mbsplit learn` on Parquet, with {os.cpu_count()} threads | peak GB | seconds")
    for name, size in [("thousand", cases.ROWS)] + [("alarm-hidden", 5_000_000)] * (not short):
        with tempfile.TemporaryDirectory() as folder:
            data = Path(folder, "rows.parquet")
            cases.draw(name, SEED, size).rows.to_parquet(data)
            command = [sys.executable, "-m", "mbsplit", "learn", data, "--out", data.with_suffix(".xmlbif")]
            start = time.perf_counter()
            peak = int(subprocess.check_output([sys.executable, "-c", _MEASURE, *command]))
            print(f"{name}, {size} rows | {peak / 1e9:.2f} | {time.perf_counter() - start:.1f}", flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (variables, rows, threads, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--short", action="store_true", help="only the smaller tables")
    arguments = parser.parse_args()
    timing.warm_up()
    for part in arguments.parts:
        parts[part](arguments.short)


if __name__ == "__main__":
    main()
