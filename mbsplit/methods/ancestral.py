"""Maximal ancestral graphs from continuous data."""

import math
import os
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from mbsplit.errors import MbsplitError
from mbsplit.knowledge import Knowledge, as_knowledge, to_priors
from mbsplit.model.mixed_graph import MixedGraph
from mbsplit.model.table import Column, Data, Table
from mbsplit.reading.numeric import read_numeric
from mbsplit.reading.options import ReadOptions
from mbsplit.reading.text import quote
from mbsplit.running.compiling import announcing_compilation
from mbsplit.running.options import RunOptions
from mbsplit.running.setup import open_stages
from mbsplit.running.stages import Progress
from mbsplit_learners.ancestral.moments import Moments, moments_of
from mbsplit_learners.ancestral.score import Floats
from mbsplit_learners.ancestral.search import PENALTIES, Settings, learn_graphs
from mbsplit_learners.ancestral.watch import Watch
from mbsplit_learners.priors import Priors

# An eigenvalue of the correlation matrix below this is rounding, not noise.
_SINGULAR = 1e-8
_MOST_ROWS = 10**9


@dataclass(frozen=True)
class AncestralResult:
    """What `learn_ancestral` returns."""

    pag: MixedGraph
    """The marks that the data decide; the others are circles."""
    mag: MixedGraph
    """One of the equivalent graphs that the PAG stands for."""
    rows: int
    finished: bool = True
    """False if a time limit or Ctrl-C cut the search short."""


def learn_ancestral(
    data: Data,
    *,
    sample_size: int | None = None,
    method: str = "anneal",
    penalty: float | None = None,
    alpha: float = 0.05,
    seed: int = 0,
    knowledge: Knowledge | str | os.PathLike[str] | None = None,
    time_limit: float | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> AncestralResult:
    """Learn the causal graph of linear Gaussian data, allowing for hidden common causes.

    With `sample_size`, `data` is a covariance or correlation matrix of that many rows, under its column names.
    Tetrad's covariance files give their own size.
    `method` is "anneal", "m3hc" or "gsmag". An edge costs `penalty` × ln(rows): by default 1.5 for "anneal"
    and 1 for the others. `alpha` is the level of M3HC's tests. Other keywords say how the table is read.
    `knowledge`, `time_limit` and `progress` are as for `learn`, but the knowledge may declare no latent.
    A time limit or Ctrl-C gives the best graph so far, with `finished` false.
    """
    if method not in PENALTIES:
        raise MbsplitError(f"--method must be one of {', '.join(PENALTIES)}, not {method!r}")
    penalty = PENALTIES[method] if penalty is None else penalty
    if not (isinstance(penalty, Real) and 0 < penalty < math.inf):
        raise MbsplitError(f"--penalty must be a positive number, not {penalty!r}")
    if not (isinstance(alpha, Real) and 0 < alpha < 1):
        raise MbsplitError(f"--alpha must be between 0 and 1, not {alpha!r}")
    if not (isinstance(seed, Integral) and seed >= 0):
        raise MbsplitError(f"--seed must be a whole number from 0, not {seed!r}")
    if not (sample_size is None or (isinstance(sample_size, Integral) and 0 < sample_size <= _MOST_ROWS)):
        raise MbsplitError(f"--sample-size must be a whole number from 1 to {_MOST_ROWS:,}, not {sample_size!r}")
    running, known = RunOptions(time_limit=time_limit), as_knowledge(knowledge)

    names, numbers, size_in_file = read_numeric(data, ReadOptions(**reading))
    sample_size = sample_size or size_in_file
    priors = Priors() if known is None else _priors(known, names)
    if not sample_size:
        numbers = numbers[~np.isnan(numbers).all(axis=1)]
    rows = sample_size or len(numbers)
    if rows <= len(names):
        advice = "; for a covariance matrix, give --sample-size" if numbers.shape == (rows, rows) else ""
        raise MbsplitError(f"{len(names)} columns need at least {len(names) + 1} rows, and there are {rows}{advice}")

    settings = Settings(method, float(penalty), float(alpha), seed)
    with announcing_compilation(), open_stages(running, progress) as stages:
        watch = Watch(stages.stop, stages.progress)
        moments = Moments(_of_covariance(names, numbers), rows) if sample_size else _of_rows(names, numbers, watch)
        _check_definite(names, moments.correlation)
        mag, pag = learn_graphs(moments, priors, np.argsort(names), settings, watch)
    return AncestralResult(MixedGraph.from_marks(names, pag), MixedGraph.from_marks(names, mag), rows, watch.finished)


def _priors(knowledge: Knowledge, names: list[str]) -> Priors:
    if knowledge.latents:
        source = knowledge.cite("latent", knowledge.latents[0].name)
        raise MbsplitError(f"{source}: an ancestral graph has no latents, only edges for them; `learn` takes this")
    # With one state a column, no family is refused for the size of a table that it will never have.
    columns = tuple(Column(name, ("number",)) for name in names)
    return to_priors(knowledge, Table(columns, np.zeros((len(names), 0), np.uint8)))[0]


def _of_rows(names: list[str], numbers: Floats, watch: Watch) -> Moments:
    if constant := _named(names, ~(np.fmin.reduce(numbers) < np.fmax.reduce(numbers))):
        raise MbsplitError(f"there is only one value in {constant}, or none: leave such columns out with --ignore")
    return moments_of(numbers, watch)


def _of_covariance(names: list[str], covariance: Floats) -> Floats:
    if len(covariance) != len(names):
        raise MbsplitError(
            f"with --sample-size the table must be a square covariance matrix, "
            f"and it has {len(covariance):,} rows and {len(names):,} columns"
        )
    if gaps := _named(names, np.isnan(covariance).any(axis=0)):
        raise MbsplitError(f"the covariance matrix has missing cells in {gaps}")
    if flat := _named(names, covariance.diagonal() <= 0):
        raise MbsplitError(f"the variance is not positive for {flat}")
    deviations = np.sqrt(covariance.diagonal())
    correlation = covariance / deviations / deviations[:, None]
    if lopsided := _named(names, (np.abs(correlation - correlation.T) > 1e-6).any(axis=0)):
        raise MbsplitError(f"the covariance matrix is not symmetric in {lopsided}")
    return (correlation + correlation.T) / 2


def _check_definite(names: list[str], correlation: Floats) -> None:
    with suppress(np.linalg.LinAlgError):  # This is ten times as fast as the eigenvectors, which name the columns.
        np.linalg.cholesky(correlation - _SINGULAR * np.eye(len(names)))
        return
    values, vectors = np.linalg.eigh(correlation)
    if involved := _named(names, np.linalg.norm(vectors[:, values < _SINGULAR], axis=1) > math.sqrt(_SINGULAR)):
        if values[0] < -_SINGULAR:
            raise MbsplitError(f"no data could have these covariances among {involved}: not positive definite")
        raise MbsplitError(f"the columns {involved} are linearly dependent: leave out those that the rest determine")


def _named(names: list[str], chosen: Any) -> str:
    return quote([names[column] for column in np.flatnonzero(chosen)], 10)
