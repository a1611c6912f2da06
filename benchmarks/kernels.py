"""The sampler's steps a second, and the counting kernel's rate beside the machine's memory bandwidth."""

import timeit
from collections.abc import Callable

import numpy as np

from benchmarks import cases
from mbsplit.learning.numbering import Numbering
from mbsplit.learning.options import Options
from mbsplit.learning.pipeline import Pipeline
from mbsplit.reading.encode import read_table
from mbsplit.reading.options import ReadOptions
from mbsplit.running.options import RunOptions
from mbsplit.running.setup import open_stages
from mbsplit_learners.data.counting import make_counter, table_of
from mbsplit_learners.data.rows import gather_rows
from mbsplit_learners.latents.arcs import spouses
from mbsplit_learners.latents.transfer import open_region
from mbsplit_learners.latents.workspace import Workspace, crossed
from mbsplit_learners.posterior.sampler import sample
from mbsplit_merge.regions import RegionCutter


def median_seconds(work: Callable[[], object], number: int = 1) -> float:
    work()
    return float(np.median(timeit.repeat(work, number=number, repeat=5))) / number


def sampler() -> None:
    numbering = Numbering(read_table(cases.draw("alarm", 1).rows, ReadOptions()), None, Options())
    with open_stages(RunOptions(workers=1), None) as stages:
        pipeline = Pipeline(numbering.evidence, Options(latents=False, posterior=False), stages)
        found, _ = pipeline.run()
    region = RegionCutter(found.model, pipeline.candidates, numbering.priors).whole()

    def chain(temperature: float, every_pair: bool) -> None:
        space = Workspace(pipeline.problem, region, np.random.default_rng(0))
        draft, pairs = open_region(space), crossed(*[np.arange(space.size)] * 2)
        pairs = pairs if every_pair else np.concatenate([spouses(draft), space.useful(draft, pairs)], axis=1)
        sample(space.walk(draft, pairs), 1000, 10_000, temperature)

    print("ten million steps on alarm, from an empty cache | million steps a second")
    print(f"as mbsplit runs it | {10 / median_seconds(lambda: chain(1.0, False)):.1f}")
    print(f"as CaMML runs it: all pairs, at temperature 1.8 | {10 / median_seconds(lambda: chain(1.8, True)):.1f}")


def counting(size: int = 5_000_000, columns: int = 64) -> None:
    codes = np.random.default_rng(0).integers(0, 2, (columns, size), np.uint8)
    counter = make_counter(gather_rows(np.full(columns, 2), codes, None, None)[0])
    print(f"\nfamilies of binary variables over {size} rows | billion rows a second | GB of bitsets read a second")
    for width in (2, 4, 6):
        families = [tuple(range(start, start + width)) for start in range(0, columns - width + 1, width)]
        seconds = median_seconds(lambda: [table_of(counter, each) for each in families], 5) / len(families)  # noqa: B023
        print(f"{width} variables | {size / seconds / 1e9:.1f} | {(2 * width + 1) * size / 8 / seconds / 1e9:.1f}")
    words = np.ones(1 << 27, np.uint64)
    print(f"memory bandwidth of one core, summing 1 GiB: {words.nbytes / median_seconds(words.sum) / 1e9:.1f} GB/s")


if __name__ == "__main__":
    sampler()
    counting()
