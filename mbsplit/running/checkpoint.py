"""Finished tasks on disk or in an object store. The pipeline is deterministic, so to resume is to replay it.

checkpoint.json           what the tasks were made from
tasks-DIGEST/KEY.json     one task's outcome; DIGEST is that of checkpoint.json
"""

import hashlib
import json
import logging
from collections.abc import Iterable, Mapping
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any, get_type_hints

import numpy as np

from mbsplit.errors import MbsplitError
from mbsplit.running.codec import decode, encode
from mbsplit.running.locations import Location
from mbsplit.running.runner import Outcome, Task
from mbsplit_learners.data.rows import Rows
from mbsplit_learners.priors import Priors

VERSION = 1
_MANIFEST = "checkpoint.json"
_ENGINE = {"mbsplit_learners": "**/*.py", "mbsplit_merge": "**/*.py", "mbsplit.learning": "*.py"}
"""The sources that decide a task's outcome. Ray unpacks each shipped package in a folder of its own."""
_OTHER = {
    "version": "in another format",
    "engine": "by another version of mbsplit, numpy or numba",
    "data": "from other data",
    "knowledge": "with other prior knowledge",
}


class Checkpoint:
    """A `Store` for one problem. Opening it for any other is refused."""

    def __init__(self, location: str, rows: Rows, priors: Priors, options: Mapping[str, Any]) -> None:
        self.place, ours = Location(location), _manifest(rows, priors, options)
        content = json.dumps(ours, indent=2).encode()
        if _MANIFEST in self.place.names():
            self._refuse_other(ours)
        else:
            self.place.write(content, _MANIFEST)
        self.folder = f"tasks-{_digest([content])}"
        self.kept = self.place.names(self.folder)
        if self.kept:
            logging.getLogger(__name__).info("resuming from %s", self.place.shown)

    def recall(self, key: str, task: Task[Outcome]) -> Outcome | None:
        if f"{key}.json" not in self.kept:
            return None
        try:
            return decode(self.place.read(f"{self.folder}/{key}.json"), get_type_hints(task.run)["return"])
        except ValueError:  # A power cut can tear a file even after its renaming. The task is done again.
            return None

    def keep(self, key: str, task: Task[Outcome], outcome: Outcome) -> None:
        self.place.write(encode(outcome), f"{self.folder}/{key}.json")

    def _refuse_other(self, ours: dict[str, Any]) -> None:
        try:
            theirs = dict(json.loads(self.place.read(_MANIFEST)))
        except (ValueError, TypeError):
            raise MbsplitError(f"{_MANIFEST} in {self.place.shown} is damaged, or is not mbsplit's") from None
        for name, value in ours.items():
            if theirs.get(name) != value:
                how = _OTHER.get(name, f"with {name}={theirs.get(name)!r}, not {value!r}")
                raise MbsplitError(f"the checkpoint {self.place.shown} was made {how}: name another, or delete it")


def _manifest(rows: Rows, priors: Priors, options: Mapping[str, Any]) -> dict[str, Any]:
    found = (Path(import_module(package).__path__[0]).glob(pattern) for package, pattern in _ENGINE.items())
    sources = [path.read_bytes() for paths in found for path in sorted(paths)]
    stated = {name: sorted(value.items()) if isinstance(value, dict) else value for name, value in vars(priors).items()}
    return {
        "version": VERSION,
        "engine": f"{_digest(sources)}, numpy {version('numpy')}, numba {version('numba')}",
        "data": _digest(np.ascontiguousarray(array).data for array in rows),
        "knowledge": _digest([encode(stated)]),
        **options,
    }


def _digest(parts: Iterable[bytes | memoryview]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()[:32]
