"""The thesis's constraint-based learners: PC and FCI from causal-learn, and Trigger-PC (Zhang 2021, Algorithm 2)."""

import io
from contextlib import redirect_stdout
from importlib.util import find_spec
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mbsplit.errors import MbsplitError
from mbsplit.model.mixed_graph import MixedGraph
from mbsplit.model.table import Data
from mbsplit.reading.encode import read_table
from mbsplit.reading.options import DESIGN, ReadOptions
from mbsplit_learners.ancestral.marks import ARROW, CIRCLE, NONE, TAIL, Marks
from mbsplit_learners.triggers.patterns import questions
from mbsplit_learners.triggers.search import MOST_VARIABLES, trigger_showing

Rows = NDArray[np.uint8]


def learn_constraint_based(data: Data, method: str = "pc", *, alpha: float = 0.05, **reading: Any) -> MixedGraph:
    """Learn a graph by χ² tests at level `alpha`, with "pc", "fci" or "trigger-pc". ↔ marks a hidden common cause.

    The other keywords say how to read the table, as for `learn`.
    """
    if method not in _METHODS:
        raise MbsplitError(f"--method must be one of {', '.join(_METHODS)}, not {method!r}")
    if not (isinstance(alpha, Real) and 0 < alpha < 1):
        raise MbsplitError(f"--alpha must be between 0 and 1, not {alpha!r}")
    if not find_spec("causallearn"):
        raise MbsplitError(f"{method} needs causal-learn: pip install causal-learn")
    options = ReadOptions(**reading)
    if DESIGN.intersection(options.keywords()):
        raise MbsplitError(f"{method} takes neither weights nor interventions, nor repeated measures")
    table = read_table(data, options, repeats=False)
    if table.weights is not None:
        raise MbsplitError(f"{method} takes no counts, and column {table.weighted_by!r} holds them")
    if incomplete := [column.name for column in table.columns if column.missing]:
        raise MbsplitError(f"{method} needs complete rows, and column {incomplete[0]!r} has missing cells")
    return MixedGraph.from_marks([column.name for column in table.columns], _METHODS[method](table.codes.T, alpha))


def _pc(rows: Rows, alpha: float) -> Marks:
    """Colliders that conflict make a bidirected edge, as in the Tetrad that the thesis ran."""
    from causallearn.search.ConstraintBased.PC import pc

    return _marks(pc(rows, alpha, "chisq", uc_priority=1, show_progress=False).G.graph)


def _fci(rows: Rows, alpha: float) -> Marks:
    from causallearn.search.ConstraintBased.FCI import fci

    with redirect_stdout(io.StringIO()):  # It prints each visible edge, whatever it is told.
        return _marks(fci(rows, "chisq", alpha, show_progress=False)[0].graph)


def _trigger_pc(rows: Rows, alpha: float) -> Marks:
    """The trigger whose whole pattern the tests show; failing that, PC's graph with no claim of a hidden cause."""
    from causallearn.utils.cit import CIT

    size = rows.shape[1]
    if size > MOST_VARIABLES:
        raise MbsplitError(f"trigger-pc takes at most {MOST_VARIABLES} columns, and the table has {size}")
    p_value = CIT(rows, "chisq")
    trigger = trigger_showing(np.array([p_value(*question) <= alpha for question in questions(size)]), size)
    if trigger is not None:
        return np.select([trigger, trigger.T], [ARROW, TAIL], NONE).astype(np.int8)
    marks = _pc(rows, alpha)
    marks[(marks == ARROW) & (marks.T == ARROW)] = TAIL
    return marks


def _marks(ends: NDArray[np.int_]) -> Marks:
    """causal-learn's [a, b] is the mark at a's end: 0 for none, 1 an arrow, 2 a circle and −1 a tail."""
    return np.array([NONE, ARROW, CIRCLE, TAIL], np.int8)[ends.T]


_METHODS = {"pc": _pc, "fci": _fci, "trigger-pc": _trigger_pc}
