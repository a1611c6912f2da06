"""What is known about the structure before the data is seen, by variable number."""

from dataclasses import dataclass, field

Arc = tuple[int, int]


@dataclass(frozen=True)
class Priors:
    """Variables are numbered as the table's columns, then the declared latents in order."""

    tiers: dict[int, int] = field(default_factory=dict)
    """Variable to tier, from 0. No directed path leads from a later tier to an earlier one."""
    closed_tiers: frozenset[int] = frozenset()
    """Tiers with no arc between two of their variables."""
    precedences: frozenset[Arc] = frozenset()
    """Pairs (a, b) where a comes before b in the causal order, joined or not."""
    arcs: dict[Arc, float] = field(default_factory=dict)
    """(parent, child) to the arc's prior probability; 0 forbids it and 1 requires it."""
    latent_states: tuple[int, ...] = ()
    """For each declared latent, its number of states, or 0 to let the message length choose."""
