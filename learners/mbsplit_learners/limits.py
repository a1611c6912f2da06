"""The sizes that kernels rely on. This module loads no compiler, so the readers and checks share it."""

MISSING = 255
"""The code of a missing cell. A cell is one byte, so a column has at most 255 states."""
MAX_LATENT_STATES = 32
"""Each slot for a latent has room for this many bitsets."""
MAX_CELLS = 64_000
"""A larger table costs infinity, as in CaMML. A cell's number then fits in 16 bits."""
MAX_PARENTS = 15
"""Implied by MAX_CELLS."""
