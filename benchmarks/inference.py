"""Time the log-likelihood and prediction of new rows, and the report, on random networks."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import mbsplit
from benchmarks.timing import timed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--short", action="store_true", help="a tenth of the rows")
    shrink = 10 if parser.parse_args().short else 1
    rng = np.random.default_rng(0)
    print("observed | latents | rows | log-likelihood | with 10% missing | prediction with 10% missing | report")
    for observed, latents, rows in [(40, 4, 1_000_000 // shrink), (1000, 100, 20_000 // shrink)]:
        network = mbsplit.random_network(observed + latents, states=3, hide=latents, seed=1)
        full = mbsplit.simulate(network, rows)
        gappy = full.mask(rng.random(full.shape) < 0.1)
        network.log_likelihood(gappy[:10])  # Compiles or loads the kernel.
        with tempfile.TemporaryDirectory() as folder:
            runs = [
                timed(network.log_likelihood, full),
                timed(network.log_likelihood, gappy),
                timed(network.predict, gappy, max(full, key=network.graph.degree)),
                timed(network.save, Path(folder) / "report.html"),
            ]
        print(observed, latents, rows, *(f"{seconds:.1f} s" for _, seconds in runs), sep=" | ")


if __name__ == "__main__":
    main()
