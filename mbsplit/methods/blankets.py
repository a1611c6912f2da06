"""`mbsplit.find_blankets`: the first stage of learning, on its own."""

from typing import Any, get_args, get_type_hints

from mbsplit.errors import MbsplitError
from mbsplit.learning.numbering import Numbering
from mbsplit.learning.options import Options
from mbsplit.learning.pipeline import Pipeline
from mbsplit.model.table import Data
from mbsplit.reading.encode import read_table
from mbsplit.reading.options import ReadOptions
from mbsplit.running.options import RunOptions
from mbsplit.running.setup import open_stages

_METHODS = get_args(get_type_hints(Options)["blankets"])


def find_blankets(
    data: Data, method: str = "cpt", *, workers: int | None = None, **reading: Any
) -> dict[str, tuple[str, ...]]:
    """Each column's Markov blanket: the columns that, once known, leave the others nothing to say about it.

    `method` is the model that predicts a column from its blanket: a full table ("cpt"), naive Bayes ("nb") or an
    average of polytrees ("mbp"). The other keywords say how to read the table, as for `learn`.
    """
    if method not in _METHODS:
        raise MbsplitError(f"--method must be one of {', '.join(_METHODS)}, not {method!r}")
    running = RunOptions(workers=workers)
    numbering = Numbering(read_table(data, ReadOptions(**reading), repeats=False), None, options := Options())
    with open_stages(running, None) as stages:
        pipeline = Pipeline(numbering.evidence, options, stages)
        pipeline.screen()
        pipeline.gaps.fill(pipeline)
        pipeline.find_blankets(method)
    if not stages.finished:
        raise KeyboardInterrupt
    names = [column.name for column in numbering.columns]
    blankets = dict(zip(names, pipeline.found.blankets, strict=True))
    return {
        each.name: tuple(names[member] for member in sorted(blankets[each.name])) for each in numbering.table.columns
    }
