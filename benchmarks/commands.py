"""Wall-clock seconds of the command line: start-up, and the first run with an empty kernel cache."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXAMPLE = Path(__file__).parents[1] / "examples" / "twenty.csv"


def seconds(*words: object, repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        subprocess.run([sys.executable, *map(str, words)], check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--short", action="store_true", help="keep the kernel cache, and so leave out the first run")
    short = parser.parse_args().short
    with tempfile.TemporaryDirectory() as folder:
        tiny, out = Path(folder, "tiny.csv"), Path(folder, "model.xmlbif")
        tiny.write_text("\n".join(",".join(line.split(",")[:5]) for line in EXAMPLE.read_text().splitlines()[:201]))
        if not short:
            os.environ["NUMBA_CACHE_DIR"] = folder
            first = seconds("-m", "mbsplit", "learn", EXAMPLE, "--out", out, repeats=1)
            print(f"first run, on the example | {first:.1f}")
        print(f"later runs, on the example | {seconds('-m', 'mbsplit', 'learn', EXAMPLE, '--out', out):.2f}")
        print(f"mbsplit --help | {seconds('-m', 'mbsplit', '--help'):.2f}")
        ours, imports = seconds("-m", "mbsplit", "learn", tiny, "--out", out), seconds("-c", "import numba, pandas")
        print(f"200 rows of 5 columns | {ours:.2f}, which is {ours / imports:.2f} times the next")
        print(f"import numba, pandas | {imports:.2f}")


if __name__ == "__main__":
    main()
