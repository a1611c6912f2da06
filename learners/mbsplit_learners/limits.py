"""The sizes that kernels rely on, each with the one place that enforces it.

This module loads no compiler, so the readers and the checks of knowledge share it.
"""

MISSING = 255
"""The code of a missing cell. A cell is one byte, so a column has at most 255 states. Enforced by `gather_rows`."""
MAX_LATENT_STATES = 32
"""Each slot for a latent has room for this many bitsets. Enforced by `Workspace.install`."""
MAX_JOINT_STATES = 256
"""Of the latents that EM sums out together: two traits'. Enforced by `fit`, for which more cost infinity."""
MAX_CELLS = 64_000
"""A larger table costs infinity, as in CaMML, and a cell's number fits in 16 bits. Enforced by `count_family`."""
MAX_PARENTS = 24
"""Enforced by `Tom.set_parents` for arcs that are set by hand, and by `cost_toggling` in the search."""
MAX_KNOTS = 20
"""Of a number's scale. Enforced by `make_scale`."""
MAX_BASIS = 64
"""The functions of one variable that a model may weigh, the constant among them. Enforced by `make_basis`."""
MAX_WEIGHTS = 256
"""Of one regression or logit, whose cost grows as the cube. Enforced by `append_term` and `set_sizes`."""
MAX_TREE_NODES = 1024
"""Enforced by `grow_tree`, which then splits no further."""
