"""Log-likelihood of a held-out fifth of real tables, beside pyAgrum's hill climbing on the same states and bins.

Hill climbing takes no missing cells, so it learns from the complete rows, and only complete rows are scored.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd
import pyagrum as gum

import mbsplit
from benchmarks import public
from mbsplit.model.table import MISSING, Data
from mbsplit.reading.encode import read_table
from mbsplit.reading.options import ReadOptions

SCORES = ["BIC", "AIC", "BDeu", "K2"]
PSEUDO_COUNTS = [1.0, 0.1]


def coded(data: Data) -> pd.DataFrame:
    """The table in mbsplit's default states and bins, with the states named s0, s1 and so on."""
    table = read_table(data, ReadOptions())
    return pd.DataFrame(
        {
            column.name: pd.Categorical.from_codes(
                np.where(codes == MISSING, -1, codes.astype(int)),
                [f"s{i}" for i in range(len(column.states))],
                ordered=column.ordered,
            )
            for column, codes in zip(table.columns, table.codes, strict=True)
        }
    )


def hill_climbing(train: pd.DataFrame, test: pd.DataFrame) -> dict[tuple[str, float], np.ndarray]:
    """Each test row's log probability, under each score and each pseudo-count for the tables."""
    template = gum.BayesNet()
    for name, column in train.items():
        template.add(gum.LabelizedVariable(name, name, list(column.cat.categories)))
    rows, found = train.dropna(), {}
    for score in SCORES:
        searcher = gum.BNLearner(rows, template)
        searcher.setNumberOfThreads(1)
        searcher.useGreedyHillClimbing()
        getattr(searcher, f"useScore{score}")()
        structure = searcher.learnDAG()
        for count in PSEUDO_COUNTS:
            fitter = gum.BNLearner(rows, template)
            fitter.useSmoothingPrior(count)
            network = fitter.learnParameters(structure, False)
            found[score, count] = sum(log_probabilities(network.cpt(name), test) for name in train)
    return found


def log_probabilities(table: gum.Tensor, rows: pd.DataFrame) -> np.ndarray:
    return np.log(table.toarray()[tuple(rows[name].cat.codes for name in reversed(table.names))])


def compare(name: str, seed: int) -> list[str]:
    """A line of the table. The lead is over the rival that does best on the held-out rows themselves."""
    frame = coded(public.table(name))
    train = frame.sample(frac=0.8, random_state=seed)
    test = frame.drop(train.index).dropna()
    result = mbsplit.learn(train)
    ours = result.log_likelihood(test).to_numpy()
    observed = mbsplit.learn(train, latents=False, posterior=False).log_likelihood(test)
    rivals = hill_climbing(train, test)
    best = max(rivals, key=lambda settings: rivals[settings].mean())
    lead = ours - rivals[best]
    return [
        *(name, f"{len(test):,}", str(len(result.latents))),
        *(f"{scores.mean():.3f}" for scores in (ours, observed, rivals["BIC", 1.0])),
        "{:.3f} ({}, {:g})".format(rivals[best].mean(), *best),
        f"{lead.mean():+.3f} ± {lead.std(ddof=1) / np.sqrt(len(lead)):.3f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    help = f"files, or any of {', '.join(public.TABLES)}; by default all of those"
    parser.add_argument("tables", nargs="*", default=list(public.TABLES), help=help)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0], help="one for each split")
    arguments = parser.parse_args()
    print("Table | Rows scored | Latents | mbsplit | Without latents | Hill climbing | Best hill climbing | Lead")
    for name, seed in product(arguments.tables, arguments.seeds):
        print(*compare(name, seed), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
