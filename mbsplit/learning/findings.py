"""What goes into the pipeline, and what comes out."""

from dataclasses import dataclass, field

from mbsplit_learners.compiled.arrays import Floats
from mbsplit_learners.data.rows import Rows
from mbsplit_learners.local.fitted import Scale
from mbsplit_learners.model import Model, NearMiss
from mbsplit_learners.posterior.classes import RankedClass
from mbsplit_learners.priors import Arc, Priors


@dataclass
class Findings:
    """By variable number."""

    model: Model
    blankets: list[tuple[int, ...]] = field(default_factory=list)
    partitions: list[tuple[int, ...]] = field(default_factory=list)
    subnets: list[Model] = field(default_factory=list)
    unseen_pairs: list[Arc] = field(default_factory=list)
    """Those that too few rows hold together."""
    near_misses: list[NearMiss] = field(default_factory=list)
    twins: dict[int, tuple[int, ...]] = field(default_factory=dict)
    arc_probabilities: dict[Arc, float] = field(default_factory=dict)
    rankings: list[tuple[tuple[int, ...], list[RankedClass]]] = field(default_factory=list)


@dataclass(frozen=True)
class Evidence:
    """A table and what is known of it, by variable number."""

    rows: Rows
    priors: Priors
    scales: dict[int, Scale]
    """Of the numbers."""
    levels: dict[int, Floats]
    """The values of the ratings' states."""
