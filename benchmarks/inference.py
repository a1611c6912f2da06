"""Time the log-likelihood and prediction of new rows, and the report, on random networks."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import mbsplit
from mbsplit.inference import log_likelihood, posterior
from mbsplit.inference.sampling import sample_codes
from mbsplit.model.table import MISSING


def processor_seconds(function: Callable[..., object], *arguments: object) -> str:
    start = time.process_time()
    function(*arguments)
    return f"{time.process_time() - start:.1f} s"


def main() -> None:
    rng = np.random.default_rng(0)
    print("observed | latents | rows | log-likelihood | with 10% missing | prediction with 10% missing | report")
    for observed, latents, rows in [(40, 4, 1_000_000), (1000, 100, 20_000)]:
        network = mbsplit.random_network(observed + latents, states=3, hide=latents, seed=1)
        full = {name: cells for name, cells in sample_codes(network, rows, 0).items() if not network[name].latent}
        gappy = {name: np.where(rng.random(rows) < 0.1, np.uint8(MISSING), cells) for name, cells in full.items()}
        log_likelihood(network, {name: cells[:1] for name, cells in full.items()})  # Compiles or loads the kernel.
        with tempfile.TemporaryDirectory() as folder:
            times = [
                processor_seconds(log_likelihood, network, full),
                processor_seconds(log_likelihood, network, gappy),
                processor_seconds(posterior, network, gappy, max(full, key=network.graph.degree)),
                processor_seconds(network.save, Path(folder) / "report.html"),
            ]
        print(observed, latents, rows, *times, sep=" | ")


if __name__ == "__main__":
    main()
