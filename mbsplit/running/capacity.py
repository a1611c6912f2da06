"""What a task asks of Ray, and whether the cluster will ever have it. Ray itself would wait for ever."""

import logging
from time import monotonic

import ray

from mbsplit.errors import MbsplitError
from mbsplit.running import ray_internals

_WORKER_BYTES = 300 * 2**20
"""Python, the libraries and the kernels."""
_ROW_BYTES = 2000
"""Posteriors of latents, and the working arrays of a fit."""
_CELL_BYTES = 16
"""A task's own copy of its columns, as codes, bitsets and numbers."""
PATIENCE_SECONDS = 60.0
"""An autoscaler looks at the demand every few seconds. If it starts no node in this time, it has none that fits."""


def demand(rows: int, columns: int) -> dict[str, int]:
    """The resources of a task that works on so many columns, by Ray's names for them."""
    return {"CPU": 1, "memory": _WORKER_BYTES + rows * (_ROW_BYTES + _CELL_BYTES * columns)}


class Capacity:
    """The nodes that a job has seen. If one that fits a task is lost, the job waits for its like."""

    def __init__(self, can_grow: bool) -> None:
        self._patience = PATIENCE_SECONDS if can_grow else 0
        self._most_memory = 0.0
        self._last_hope: float | None = None

    def check(self, needs: dict[str, int]) -> None:
        """Call this again and again while tasks wait. It raises once it is plain that no node will take them."""
        if self._most_memory < needs["memory"]:
            nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
            offers = [node.get("memory", 0) for node in nodes if node.get("CPU", 0) >= needs["CPU"]]
            self._most_memory = max([self._most_memory, *offers])
        if self._most_memory >= needs["memory"]:
            self._last_hope = None
            return
        wanted = f"a core and {_gibibytes(needs['memory'])} of memory"
        if self._last_hope is None and self._patience:
            logging.getLogger(__name__).info("waiting for a node with %s", wanted)
        if self._last_hope is None or ray_internals.is_launching_nodes():
            self._last_hope = monotonic()
        if monotonic() - self._last_hope >= self._patience:
            found = f"the largest offers {_gibibytes(self._most_memory)}" if self._most_memory else "none offers both"
            raise MbsplitError(
                f"a task needs a node with {wanted}, but {found}, and Ray is starting no other: "
                "add a larger node, or a type of node whose `resources` state that much, or learn without Ray"
            )


def _gibibytes(size: float) -> str:
    return f"{size / 2**30:,.2f} GiB"
