"""The peers, with their default settings. Each runs in a process of its own, on one core, and can be stopped.

Only the search is timed: not reading the table, and not fitting parameters. pyAgrum and bnlearn get each column of many
numbers cut at its quartiles. FLOP, which is made for linear data, gets each category as its number.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import pandas as pd

RSCRIPT = shutil.which("Rscript")
HILL_CLIMBERS = ["pyagrum-hc", "bnlearn-hc"]
PEERS = [*HILL_CLIMBERS, "miic", "flop"]
INSTALLED = [peer for peer in PEERS if RSCRIPT or peer != "bnlearn-hc"]

MOST_STATES = 10
"""A numeric column with more values than this is cut for the peers that take only categories."""
FLOP_PENALTY = 2.0
"""What its authors recommend."""
FLOP_RESTARTS, FLOP_RESTARTS_UP_TO = 20, 100
"""FLOP has no default. It gets this many restarts up to this many columns, and beyond that its first search alone."""

Edge = tuple[str, str, str, str]
"""Two columns, and the mark at each one's end."""


class Answer(NamedTuple):
    seconds: float
    edges: list[Edge] | None
    """None if the peer was stopped, or failed."""


def prepared(peer: str, rows: "pd.DataFrame") -> "pd.DataFrame":
    """The table as the peer takes it. None of them has a use for a constant column, and bnlearn refuses one."""
    import pandas as pd

    def column(values: pd.Series) -> pd.Series:
        if not pd.api.types.is_numeric_dtype(values):
            values = values.astype("category").cat.codes
        elif peer != "flop" and values.nunique() > MOST_STATES:
            # Ties stay together, and a pile at the lowest value keeps a bin of its own.
            values = pd.Series(values.quantile([0.25, 0.5, 0.75]).searchsorted(values), values.index)
        return values if peer == "flop" else "s" + values.astype(str)

    table = rows.apply(column)
    return table.loc[:, table.nunique() > 1]


def run(peer: str, rows: "pd.DataFrame", limit: float) -> Answer:
    """A peer that passes `limit` seconds is stopped, and that counts as its time. A failure's time is not known."""
    in_r = peer == "bnlearn-hc"
    command = [str(RSCRIPT), Path(__file__).with_name("bnlearn_hc.R")] if in_r else [sys.executable, __file__, peer]
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "rows.csv")
        prepared(peer, rows).to_csv(data, index=False)
        try:
            first, *rest = subprocess.check_output([*command, data], text=True, timeout=limit).splitlines()
        except subprocess.TimeoutExpired:
            return Answer(limit, None)
        except subprocess.CalledProcessError:
            return Answer(float("nan"), None)
    if in_r:
        return Answer(float(first), [(*line.split("\t"), "tail", "arrow") for line in rest])
    return Answer(*json.loads(first))


def agrum(peer: str, data: str) -> Answer:
    import pyagrum

    pyagrum.setNumberOfThreads(1)
    learner = pyagrum.BNLearner(data, ["?"], False)
    learner.setNumberOfThreads(1)
    learner.useMIIC() if peer == "miic" else learner.useGreedyHillClimbing()
    start = time.process_time()
    graph = learner.learnPDAG() if peer == "miic" else learner.learnDAG()
    seconds = time.process_time() - start

    kinds = {("tail", "arrow"): graph.arcs()}
    if peer == "miic":
        kinds |= {("tail", "tail"): graph.edges(), ("arrow", "arrow"): learner.latentVariables()}
    edges = {frozenset(pair): (*map(learner.nameFromId, pair), *marks) for marks in kinds for pair in kinds[marks]}
    return Answer(seconds, list(edges.values()))


def flop(data: str) -> Answer:
    import flopsearch
    import numpy as np

    with open(data) as lines:
        names, values = next(lines).strip().split(","), np.loadtxt(lines, delimiter=",")
    values = (values - values.mean(0)) / values.std(0)
    start = time.process_time()
    found = flopsearch.flop(values, FLOP_PENALTY, restarts=FLOP_RESTARTS * (len(names) <= FLOP_RESTARTS_UP_TO))
    seconds = time.process_time() - start
    kinds = {"arrow": found == 1, "tail": np.triu(found == 2)}
    return Answer(seconds, [(names[a], names[b], "tail", end) for end in kinds for a, b in np.argwhere(kinds[end])])


if __name__ == "__main__":
    peer, data = sys.argv[1:]
    print(json.dumps(flop(data) if peer == "flop" else agrum(peer, data)))
