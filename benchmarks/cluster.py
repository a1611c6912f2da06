"""Time one job on threads and on a local Ray, with one worker and with two, and project it to more cores.

Each way is run once untimed, so that starting Ray and loading kernels are left out. So is reading the file.
"""

import argparse
import heapq
import time
from dataclasses import dataclass

from mbsplit.formats import archive
from mbsplit.learning.api import learn_in_stages
from mbsplit.learning.numbering import Numbering
from mbsplit.learning.options import Options
from mbsplit.model.table import Table
from mbsplit.reading.encode import read_table
from mbsplit.reading.options import ReadOptions
from mbsplit.running.options import RunOptions
from mbsplit.running.setup import open_stages
from mbsplit.running.stages import Stages

PROJECTED_CORES = (2, 16, 64, 256)


@dataclass(frozen=True)
class Run:
    seconds: float
    stages: list[tuple[str, list[float]]]
    content: bytes


def timed(table: Table, stages: Stages) -> Run:
    start = time.perf_counter()
    result = learn_in_stages(Numbering(table, None, Options()), Options(), stages)
    return Run(time.perf_counter() - start, stages.seconds, archive.dumps(result))


def median_run(table: Table, running: RunOptions, repeats: int) -> Run:
    with open_stages(running, None) as stages:
        _, *runs = [timed(table, Stages(stages.runner)) for _ in range(1 + repeats)]
    return sorted(runs, key=lambda run: run.seconds)[repeats // 2]


def makespan(tasks: list[float], cores: int) -> float:
    """When the last task ends, if each core takes the longest that is left."""
    free_at = [0.0] * cores
    for seconds in sorted(tasks, reverse=True):
        heapq.heapreplace(free_at, free_at[0] + seconds)
    return max(free_at)


def print_projection(run: Run) -> None:
    print("\nstage | tasks | seconds | longest task")
    for name, tasks in run.stages:
        print(f"{name} | {len(tasks)} | {sum(tasks):.2f} | {max(tasks, default=0):.2f}")
    driver = run.seconds - sum(sum(tasks) for _, tasks in run.stages)
    lone = sum(tasks[0] for _, tasks in run.stages if len(tasks) == 1)
    print(f"\nserial share: {(driver + lone) / run.seconds:.1%}")
    print(f"  {driver:.2f} s between the stages, and {lone:.2f} s in stages of one task")
    print("\nA projection from one thread's task times, not a measurement. It leaves out the network and start-up.")
    print("cores | seconds | speed-up")
    for cores in PROJECTED_CORES:
        seconds = driver + sum(makespan(tasks, cores) for _, tasks in run.stages)
        print(f"{cores} | {seconds:.2f} | {run.seconds / seconds:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a table, as for `mbsplit learn`")
    parser.add_argument("--repeats", type=int, default=3, help="timed runs of each way, of which the median counts")
    arguments = parser.parse_args()
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    table = read_table(arguments.data, ReadOptions())
    threads, on_ray = (
        [median_run(table, RunOptions(workers=workers, ray=ray), arguments.repeats) for workers in (1, 2)]
        for ray in (None, "local")
    )
    if len({run.content for run in threads + on_ray}) > 1:
        raise SystemExit("the runs gave different bytes")
    print("runner | one worker, s | two workers, s | speed-up")
    for name, (one, two) in {"threads": threads, "Ray": on_ray}.items():
        print(f"{name} | {one.seconds:.2f} | {two.seconds:.2f} | {one.seconds / two.seconds:.2f}")
    ratios = [f"{ours.seconds / theirs.seconds:.2f}" for ours, theirs in zip(on_ray, threads, strict=True)]
    print("Ray / threads", *ratios, sep=" | ")
    print_projection(threads[0])


if __name__ == "__main__":
    main()
