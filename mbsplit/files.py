"""Writing a file so that a failure leaves the old one whole, and no draft behind."""

import os
import secrets
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mbsplit.errors import MbsplitError

PRIVATE = 0o600
"""The mode of a file that only its owner may read."""
_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_drafts: set[Path] = set()


def check_writable(path: str | os.PathLike[str]) -> None:
    """Refuse, before any long work, a path that `replacing` could not write."""
    with _draft(Path(path), PRIVATE):
        pass


@contextmanager
def replacing(path: str | os.PathLike[str], mode: int = 0o666) -> Iterator[Path]:
    """Give a draft to write, and move it to `path` only if the block ends without an error.

    A new file gets `mode`, less the umask. One that exists keeps its own.
    """
    with _draft(Path(path), mode) as draft:
        yield draft
        with draft.open("ab") as written:
            os.fsync(written.fileno())  # A network's disk may say only now that it is full.
        draft.replace(Path(path).resolve())


@contextmanager
def _draft(path: Path, mode: int) -> Iterator[Path]:
    try:
        target = path.resolve()
        if target.exists() and not target.is_file():
            raise MbsplitError(f"cannot write {path}: it is not a regular file")
        if target.exists() and not os.access(target, os.W_OK):
            raise MbsplitError(f"cannot write {path}: it is read-only")
        draft = target.with_name(f".mbsplit-{secrets.token_hex(8)}{target.suffix}")
        with _removed_afterwards(draft):
            draft.touch(mode=target.stat().st_mode & 0o777 if target.exists() else mode, exist_ok=False)
            yield draft
    except OSError as error:
        raise MbsplitError(f"cannot write {path}: {error.strerror or error}") from error


@contextmanager
def _removed_afterwards(draft: Path) -> Iterator[None]:
    """Also if a signal ends the process, which runs no `finally`. A program's own handlers are left in place."""
    is_main = threading.current_thread() is threading.main_thread()
    unhandled = [number for number in _ENDING_SIGNALS if is_main and signal.getsignal(number) is signal.SIG_DFL]
    _drafts.add(draft)
    for number in unhandled:
        signal.signal(number, _remove_drafts_and_end)
    try:
        yield
    finally:
        try:
            draft.unlink(missing_ok=True)
        finally:
            _drafts.remove(draft)
            for number in unhandled:
                signal.signal(number, signal.SIG_DFL)


def _remove_drafts_and_end(number: int, frame: object) -> None:
    try:
        for draft in list(_drafts):
            draft.unlink(missing_ok=True)
    finally:
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
