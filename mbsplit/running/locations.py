"""A file or folder that is named by a path, or by a URI of one of pyarrow's filesystems."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import pyarrow as pa
from pyarrow import fs

from mbsplit.errors import MbsplitError, one_line

_OBJECT_STORES = ("s3", "gcs", "abfs")
"""These have no folders, and show an object only once it is whole."""


def is_uri(location: object) -> bool:
    return isinstance(location, str) and "://" in location


def shown(location: str) -> str:
    """A location without its query, which may hold a secret. A password is refused, since jobs record their URIs."""
    if not is_uri(location):
        return location
    try:
        parts = urlsplit(location)
    except ValueError as error:
        raise MbsplitError(f"a URI is malformed: {error}") from None
    if ":" in location.partition("://")[2].partition("?")[0].rpartition("@")[0]:
        raise MbsplitError(f"a URI must hold no password: give {parts.scheme} its credentials in the environment")
    return location.partition("?")[0]


class Location:
    """Each `name` below is relative to the place, and by default means the place itself."""

    def __init__(self, location: str) -> None:
        self.shown = shown(location)
        with self._trying("open"):
            self._files, path = (
                fs.FileSystem.from_uri(location)
                if is_uri(location)
                else (fs.LocalFileSystem(), Path(location).expanduser().resolve().as_posix())
            )
        self.path = PurePosixPath(path)

    def names(self, name: str = "") -> set[str]:
        """What a folder holds; nothing if it is absent."""
        with self._trying("list"):
            entries = self._files.get_file_info(fs.FileSelector(str(self.path / name), allow_not_found=True))
        return {entry.base_name for entry in entries}

    def read(self, name: str = "") -> bytes:
        with self._trying("read"), self._files.open_input_stream(str(self.path / name), compression=None) as file:
            return file.read()

    def download(self, folder: Path) -> Path:
        with self._trying("read"):
            target = folder / self.path.name
            fs.copy_files(str(self.path), str(target), self._files, fs.LocalFileSystem())
        return target

    def write(self, content: bytes, name: str = "") -> None:
        """A reader sees all of `content` or none of it, whenever the writer dies."""
        self._write(self.path / name, content)

    def check_writable(self) -> None:
        """Refuse, before any long work, a file that `write` could not make. An existing one is left as it is."""
        trial = _draft(self.path)
        self._write(trial, b"")
        with self._trying("write"):
            self._files.delete_file(str(trial))
            if self._files.get_file_info(str(self.path)).type == fs.FileType.Directory:
                raise OSError("it is a folder")

    def _write(self, path: PurePosixPath, content: bytes) -> None:
        draft = path if self._files.type_name in _OBJECT_STORES else _draft(path)
        with self._trying("write"):
            if draft != path:
                self._files.create_dir(str(path.parent))
            with self._files.open_output_stream(str(draft), compression=None) as file:
                file.write(content)
            if draft != path:
                self._files.move(str(draft), str(path))

    @contextmanager
    def _trying(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (OSError, ImportError, ValueError, pa.ArrowException) as error:
            raise MbsplitError(f"cannot {verb} {self.shown}: {one_line(error)}") from error


def _draft(path: PurePosixPath) -> PurePosixPath:
    return path.parent / f".mbsplit-{secrets.token_hex(8)}"
