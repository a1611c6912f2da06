"""Finished tasks on disk or in an object store. The pipeline is deterministic, so to resume is to replay it.

checkpoint.json           what the tasks were made from
tasks-DIGEST/KEY.json     one task's outcome, with a checksum; DIGEST is that of checkpoint.json
"""

import hashlib
import json
import logging
from collections.abc import Iterable, Iterator, Mapping
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any, get_type_hints

import msgspec
import numpy as np

from mbsplit.errors import MbsplitError
from mbsplit.files import PRIVATE
from mbsplit.running.codec import decode, encode
from mbsplit.running.locations import Location
from mbsplit.running.runner import Outcome, Task
from mbsplit_learners.data.rows import Rows
from mbsplit_learners.priors import Priors

VERSION = 2
_MANIFEST = "checkpoint.json"
_ENGINE = ("mbsplit_learners", "mbsplit_merge", "mbsplit.learning")
"""The packages whose sources decide a task's outcome."""
_OTHER = {
    "version": "in another format",
    "engine": "by another version of mbsplit, numpy or numba",
    "data": "from other data",
    "knowledge": "with other prior knowledge",
}
_log = logging.getLogger(__name__)


class _Entry(msgspec.Struct):
    checksum: str
    """Of the outcome and the file's name, so that one task's file cannot pass for another's."""
    outcome: msgspec.Raw


class Checkpoint:
    """A `Store` for one problem. Opening it for any other is refused."""

    def __init__(self, location: str, rows: Rows, priors: Priors, options: Mapping[str, Any]) -> None:
        self.place, ours = Location(location), _manifest(rows, priors, options)
        content = json.dumps(ours, indent=2).encode()
        if _MANIFEST in self.place.names():
            self._refuse_other(json.loads(content))
        else:
            self.place.write(content, _MANIFEST, PRIVATE)
        self.folder = f"tasks-{_digest([content])}"
        self.kept = self.place.names(self.folder)
        self._has_failed = False
        if self.kept:
            _log.info("resuming from %s", self.place.shown)

    def recall(self, key: str, task: Task[Outcome]) -> Outcome | None:
        if f"{key}.json" not in self.kept:
            return None
        name = f"{self.folder}/{key}.json"
        try:
            entry = msgspec.json.decode(self.place.read(name), type=_Entry)
            if entry.checksum == _digest([name.encode(), bytes(entry.outcome)]):
                return decode(bytes(entry.outcome), get_type_hints(task.run)["return"])
        except (MbsplitError, msgspec.MsgspecError, ValueError):
            pass
        _log.warning("%s in %s is damaged or cannot be read, so its task is done again", name, self.place.shown)
        return None

    def keep(self, key: str, task: Task[Outcome], outcome: Outcome) -> None:
        """A store that fails must not end the work that it is there to protect. Each later task tries it again."""
        name, content = f"{self.folder}/{key}.json", encode(outcome)
        entry = _Entry(_digest([name.encode(), content]), msgspec.Raw(content))
        try:
            self.place.write(msgspec.json.encode(entry), name, PRIVATE)
        except MbsplitError as error:
            if not self._has_failed:
                _log.warning("%s; the job goes on, and its checkpoint will lack some tasks", error)
            self._has_failed = True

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
    found = (Path(import_module(package).__path__[0]).rglob("*.py") for package in _ENGINE)
    sources = [path.read_bytes() for paths in found for path in sorted(paths)]
    stated = {name: sorted(value.items()) if isinstance(value, dict) else value for name, value in vars(priors).items()}
    return {
        "version": VERSION,
        "engine": f"{_digest(sources)}, numpy {version('numpy')}, numba {version('numba')}",
        "data": _digest(_contents(rows)),
        "knowledge": _digest([encode(stated)]),
        **options,
    }


def _contents(value: object) -> Iterator[bytes | memoryview]:
    """Arrays in tuples, nested to any depth, without a copy of the arrays."""
    if isinstance(value, np.ndarray):
        yield repr((value.dtype.str, value.shape)).encode()
        yield np.ascontiguousarray(value).data
    elif isinstance(value, tuple):
        yield str(len(value)).encode()
        for member in value:
            yield from _contents(member)
    else:
        yield encode(value)


def _digest(parts: Iterable[bytes | memoryview]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()[:32]
