"""`mbsplit.learn`: a table in, a causal network with its hidden causes out."""

import os
from typing import Any

from mbsplit.knowledge import Knowledge, as_knowledge
from mbsplit.learning.numbering import Numbering
from mbsplit.learning.options import Options, sort_options
from mbsplit.learning.pipeline import Pipeline
from mbsplit.model.result import Result
from mbsplit.model.table import Data, Table
from mbsplit.reading.encode import read_table
from mbsplit.running.compiling import announcing_compilation
from mbsplit.running.options import RunOptions
from mbsplit.running.setup import open_stages, open_store
from mbsplit.running.stages import Progress, Stages


def learn(
    data: Data,
    *,
    seed: int = 0,
    workers: int | None = None,
    ray: str | None = None,
    latents: bool = True,
    posterior: bool = True,
    knowledge: Knowledge | str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Result:
    """Learn a causal Bayesian network, hidden causes included.

    Args:
        data: a path, a pandas DataFrame or an Arrow table.
        seed: the same seed gives the same result, whatever the workers and the order of rows and columns.
        workers: how many tasks run at once; by default one for each core.
        ray: "auto", "local" or an address, to run the tasks on Ray and not on threads.
        latents: whether to look for hidden causes.
        posterior: whether to sample for arc probabilities and ranked classes.
        knowledge: tiers, arcs and latents known beforehand, or the path of a Tetrad or CaMML file of them.
        progress: called with a stage's name, its tasks done and its tasks in all.
        **options: any other option of `mbsplit learn`, such as `effort`, `merge`, `time_limit`, `weights` or `cuts`.

    A time limit or Ctrl-C gives the best network so far, with `finished` false.

    Raises:
        MbsplitError: the data, the knowledge or an option is at fault.
    """
    named = {"seed": seed, "workers": workers, "ray": ray, "latents": latents, "posterior": posterior}
    learning, running, reading = sort_options(named | options)
    known = as_knowledge(knowledge)
    return learn_table(read_table(data, reading), known, learning, running, progress)


def learn_table(
    table: Table, knowledge: Knowledge | None, options: Options, running: RunOptions, progress: Progress | None
) -> Result:
    """As `learn`, for a table that is already read."""
    with announcing_compilation():
        numbering = Numbering(table, knowledge, options)
        store = open_store(running, numbering.evidence.rows, numbering.priors, vars(options))
        with open_stages(running, progress, store) as stages:
            return learn_in_stages(numbering, options, stages)


def learn_in_stages(numbering: Numbering, options: Options, stages: Stages) -> Result:
    """Afterwards, `stages` holds the time of every task."""
    found, parameters = Pipeline(numbering.evidence, options, stages).run()
    return numbering.result(found, parameters, stages.finished)
