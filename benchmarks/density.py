"""Negative log-likelihood of a test row of the density-estimation sets, in nits. Lower is better.

python -m benchmarks.density --folder Density-Estimation-Datasets/datasets nltcs dna

The sets are those of Lowd and Davis, and of Van Haaren and Davis, with their standard splits. Download them from
https://github.com/UCLA-StarAI/Density-Estimation-Datasets. mbsplit learns from the training rows alone, with its
default settings, and makes no use of the validation rows.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import timing

SETS = ["nltcs", "plants", "jester", "accidents", "dna", "tretail"]


def read_split(folder: Path, name: str, split: str) -> pd.DataFrame:
    """NAME/NAME.SPLIT.data as it is published, or a copy of it as NAME.SPLIT.parquet."""
    copy = folder / f"{name}.{split}.parquet"
    cells = pd.read_parquet(copy) if copy.exists() else pd.read_csv(folder / name / f"{name}.{split}.data", header=None)
    return pd.DataFrame(cells.to_numpy(int), columns=[f"X{column}" for column in range(cells.shape[1])])


def measure(train: pd.DataFrame, test: pd.DataFrame, **options: object) -> tuple[pd.Series, int, float]:
    """Each test row's cost, the number of latents, and the processor seconds of learning.

    mbsplit sets aside a column that is constant in the training rows. Published figures cover every column, so such a
    column is charged by Laplace's rule of succession.
    """
    result, seconds = timing.timed_learning(train, **options)
    aside = list(result.set_aside)
    on = (train[aside].sum() + 1) / (len(train) + 2)
    rest = np.log(np.where(test[aside], on, 1 - on)).sum(axis=1)
    return -result.log_likelihood(test.drop(columns=aside)) - rest, len(result.latents), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="*", default=SETS, help=f"any in the folder; by default {', '.join(SETS)}")
    parser.add_argument("--folder", type=Path, required=True, help="the download's folder `datasets`")
    parser.add_argument("--no-latents", dest="latents", action="store_false")
    arguments = parser.parse_args()
    splits = {name: [read_split(arguments.folder, name, each) for each in ("train", "test")] for name in arguments.sets}
    timing.warm_up()
    print("Set | Columns | Training rows | Latents | Test row, nits | Seconds")
    for name, (train, test) in splits.items():
        costs, latents, seconds = measure(train, test, latents=arguments.latents)
        cost = f"{costs.mean():.2f} ± {costs.sem():.2f}"
        print(name, train.shape[1], f"{len(train):,}", latents, cost, f"{seconds:.1f}", sep=" | ", flush=True)


if __name__ == "__main__":
    main()
