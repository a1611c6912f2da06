"""Learn many awkward random tables, with every index that a kernel uses checked. Run it after changing the engine.

Each table must give a sound network or be refused with a message. The first run compiles the kernels with their checks.
"""

import argparse
import faulthandler
import math
import os
import sys
import time
import traceback
import warnings
from collections import Counter

import networkx as nx
import numpy as np

import mbsplit
from benchmarks.random_tables import Trial, random_trial


def learn(trial: Trial) -> mbsplit.Result:
    """A numerical warning is a fault too, as it means an overflow or a NaN."""
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        return mbsplit.learn(trial.rows, knowledge=mbsplit.Knowledge(**trial.known), workers=1, **trial.options)


def check(result: mbsplit.Result) -> None:
    assert result.finished
    assert math.isfinite(result.message_length), result.message_length
    assert nx.is_directed_acyclic_graph(result.graph)
    assert all(0 <= chance <= 1 for chance in result.arc_probabilities.values())
    for variable in result.network.variables.values():
        np.testing.assert_allclose(variable.table_rows(8).sum(-1), 1, err_msg=variable.name)
    for latent in result.latents:
        assert math.isfinite(latent.nits_saved), latent
        np.testing.assert_allclose(result.latent_posteriors[latent.name].sum(axis=1), 1, rtol=1e-4)


def outcome_of(seed: int) -> str:
    """A failure's traceback is printed."""
    try:
        result = learn(random_trial(seed))
        check(result)
    except mbsplit.MbsplitError as error:
        print(f"table {seed} is refused: {error}")
        return "refused"
    except Exception:
        print(f"table {seed} fails:", traceback.format_exc(), sep="\n")
        return "failed"
    return "learned with a latent" if result.latents else "learned without a latent"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0, help="the number of the first table, which is its seed")
    parser.add_argument("--unchecked", action="store_true", help="use the usual kernels, to find only exceptions")
    arguments = parser.parse_args()
    assert "numba" not in sys.modules, "numba reads its settings when it is imported"
    os.environ["NUMBA_BOUNDSCHECK"] = "0" if arguments.unchecked else "1"
    faulthandler.enable()
    outcomes: Counter[str] = Counter()
    for seed in range(arguments.first, arguments.first + arguments.tables):
        print(f"table {seed}, after {time.process_time():.1f} processor seconds", end="\r", file=sys.stderr, flush=True)
        outcomes[outcome_of(seed)] += 1
        sys.stdout.flush()
    print("\n" + ", ".join(f"{count} {outcome}" for outcome, count in sorted(outcomes.items())))
    sys.exit(1 if outcomes["failed"] else 0)


if __name__ == "__main__":
    main()
