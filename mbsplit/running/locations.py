"""A file or folder that is named by a path, or by a URI of one of pyarrow's filesystems."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory, TemporaryFile

import pyarrow as pa
from pyarrow import fs

from mbsplit import files
from mbsplit.errors import MbsplitError, one_line

_TRIAL = ".mbsplit-trial"
_MOST_OPEN_FILES = 500
"""Half of what Linux allows a process by default."""
_WITHOUT_PORTS = ("s3", "gs", "gcs")


def is_uri(location: object) -> bool:
    return isinstance(location, str) and "://" in location


def shown(location: str) -> str:
    """A location without its query, which may hold a secret. One with a password is refused."""
    if not is_uri(location):
        return location
    scheme, _, rest = location.partition("://")
    user, _, host = re.split("[/?#]", rest)[0].rpartition("@")
    # A slash in a password ends the host early, as in key:se/cret@bucket. That leaves a colon with no port after it.
    without_port = host if scheme in _WITHOUT_PORTS else re.sub(r"^\[.*\]|:\d+$", "", host)
    if ":" in user or (":" in without_port and "@" in rest):
        raise MbsplitError(f"a URI must hold no password: give {scheme} its credentials in the environment")
    return location.partition("?")[0]


class Location:
    """Each `name` below is relative to the place, and by default means the place itself."""

    def __init__(self, location: str) -> None:
        self.shown, self._query = shown(location), location.partition("?")[2] if is_uri(location) else ""
        with self._trying("open"):
            self._files, path = (
                fs.FileSystem.from_uri(location)
                if is_uri(location)
                else (fs.LocalFileSystem(), Path(location).expanduser().resolve().as_posix())
            )
        self.path = PurePosixPath(path)
        self._is_local = isinstance(self._files, fs.LocalFileSystem)

    def names(self, name: str = "") -> set[str]:
        """What a folder holds; nothing if it is absent."""
        with self._trying("list"):
            entries = self._files.get_file_info(fs.FileSelector(str(self.path / name), allow_not_found=True))
        return {entry.base_name for entry in entries}

    def read(self, name: str = "") -> bytes:
        with self._trying("read"), self._files.open_input_stream(str(self.path / name), compression=None) as file:
            return file.read()

    @contextmanager
    def as_local_path(self) -> Iterator[Path]:
        """A path to read the file or folder at, within the block.

        On Linux the copies have no name, and are reached by links, so not even a killed process leaves them behind.
        """
        if self._is_local:
            yield Path(self.path)
            return
        with TemporaryDirectory() as folder, ExitStack() as nameless:
            with self._trying("read"):
                for count, path in enumerate(self._all_files()):
                    copy = Path(folder, path.relative_to(self.path.parent))
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    if sys.platform == "linux" and count < _MOST_OPEN_FILES:
                        copy.symlink_to(f"/proc/{os.getpid()}/fd/{nameless.enter_context(TemporaryFile()).fileno()}")
                    with self._files.open_input_stream(str(path), compression=None) as file, copy.open("wb") as target:
                        shutil.copyfileobj(file, target, 2**24)
            yield Path(folder, self.path.name)

    def write(self, content: bytes, name: str = "", mode: int = 0o666) -> None:
        """On a disk or in an object store, a reader sees all of `content` or none. `mode` is for a new file on disk."""
        path = self.path / name
        with self._trying("write"):
            if self._is_local:
                self._files.create_dir(str(path.parent))
                with files.replacing(path, mode) as draft:
                    draft.write_bytes(content)
            else:
                with self._files.open_output_stream(str(path), compression=None) as file:
                    file.write(content)

    def check_writable(self) -> None:
        """Refuse, before any long work, a file that `write` could not make. An existing one is left as it is.

        A store is tried with an empty object beside the file. Where nothing may be deleted, that one object stays.
        """
        with self._trying("write"):
            if self._is_local:
                self._files.create_dir(str(self.path.parent))
                files.check_writable(self.path)
                return
            trial = str(self.path.parent / _TRIAL)
            self._files.open_output_stream(trial).close()
        with suppress(OSError):
            self._files.delete_file(trial)

    def _all_files(self) -> list[PurePosixPath]:
        if self._files.get_file_info(str(self.path)).type != fs.FileType.Directory:
            return [self.path]
        entries = self._files.get_file_info(fs.FileSelector(str(self.path), recursive=True))
        paths = [PurePosixPath(entry.path) for entry in entries if entry.is_file]
        return [path for path in paths if ".." not in path.parts]  # An object's key may be any text.

    @contextmanager
    def _trying(self, verb: str) -> Iterator[None]:
        """pyarrow quotes a URI that it refuses, so its own error must reach no log."""
        try:
            yield
        except (OSError, ImportError, ValueError, pa.ArrowException) as error:
            cause = str(error).replace(f"?{self._query}", "") if self._query else error
            raise MbsplitError(f"cannot {verb} {self.shown}: {one_line(cause)}") from None
