"""The folder in which the page keeps its work.

    TABLE/data/NAME         a copy of the opened file
    TABLE/settings.json
    TABLE/runs/N/           settings.json as they were at the start, state.json, result.mbsplit and names.json

A table's folder has a random name, and a run's has its number. No other part of a path comes from a request, except
the file's own name, which is first made into one plain component.
"""

import re
import secrets
import shutil
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO, Any, TypeVar

import msgspec

from mbsplit.errors import MbsplitError
from mbsplit.files import replacing
from mbsplit.formats.spelling import printable
from mbsplit.ui.settings import Settings

_Kept = TypeVar("_Kept")
_TABLE_ID = re.compile("[0-9a-f]{12}")
_MODEL_SUFFIXES = (".mbsplit", ".bif", ".bif.gz", ".xmlbif", ".bifxml")
_MAX_NAME_BYTES = 200


def recall(path: Path, kind: type[_Kept]) -> _Kept:
    """What `keep` wrote there, or an empty one if it has not yet."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except FileNotFoundError:
        return kind()
    except msgspec.MsgspecError as error:
        raise MbsplitError(f"{path} is damaged: {error}") from error


def keep(path: Path, content: Any) -> None:
    with replacing(path) as draft:
        draft.write_bytes(msgspec.json.encode(content))


@dataclass(frozen=True)
class Upload:
    """An opened file: a table, or a saved model."""

    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def file(self) -> Path:
        return next((self.folder / "data").iterdir())

    @property
    def opened(self) -> datetime:
        return datetime.fromtimestamp(self.file.stat().st_mtime)

    @property
    def is_model(self) -> bool:
        return self.file.name.lower().endswith(_MODEL_SUFFIXES)

    @property
    def settings(self) -> Settings:
        return recall(self.folder / "settings.json", Settings)

    def save(self, settings: Settings) -> None:
        keep(self.folder / "settings.json", settings)

    def runs(self) -> list["Run"]:
        """Newest first."""
        numbers = [int(path.parent.name) for path in self.folder.glob("runs/*/settings.json")]
        return [Run(self, number) for number in sorted(numbers, reverse=True)]

    def new_run(self, settings: Settings) -> "Run":
        """A deleted run leaves its empty folder, so that a number never comes to mean another run."""
        run = Run(self, 1 + len(list(self.folder.glob("runs/*/"))))
        run.folder.mkdir(parents=True)
        keep(run.folder / "settings.json", settings)
        return run

    def delete(self) -> None:
        shutil.rmtree(self.folder)


@dataclass(frozen=True)
class Run:
    upload: Upload
    number: int

    @property
    def folder(self) -> Path:
        return self.upload.folder / "runs" / str(self.number)

    @property
    def settings(self) -> Settings:
        return recall(self.folder / "settings.json", Settings)

    @property
    def started(self) -> datetime:
        return datetime.fromtimestamp((self.folder / "settings.json").stat().st_mtime)

    @property
    def model_file(self) -> Path:
        return self.upload.file if self.upload.is_model else self.folder / "result.mbsplit"

    def delete(self) -> None:
        for path in self.folder.iterdir():
            path.unlink()


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise MbsplitError(f"cannot make the folder {folder}: {error.strerror}") from error

    def uploads(self) -> list[Upload]:
        """Newest first."""
        found = filter(None, (self.find(path.name) for path in self.folder.iterdir()))
        return sorted(found, key=lambda upload: upload.opened, reverse=True)

    def find(self, id: str) -> Upload | None:
        whole = _TABLE_ID.fullmatch(id) and (self.folder / id / "settings.json").is_file()
        return Upload(self.folder / id) if whole else None

    def add(self, name: str, content: IO[bytes], settings: Settings) -> Upload:
        """Copy a file in. Its settings are written last, and mark it as whole."""
        upload = Upload(self.folder / secrets.token_hex(6))
        try:
            upload.folder.mkdir(mode=0o700)
            (upload.folder / "data").mkdir()
            with (upload.folder / "data" / _plain(name)).open("wb") as copy:
                shutil.copyfileobj(content, copy)
        except OSError as error:
            shutil.rmtree(upload.folder, ignore_errors=True)
            raise MbsplitError(f"cannot keep a copy of {name} in {self.folder}: {error.strerror}") from error
        upload.save(settings)
        if upload.is_model:
            upload.new_run(settings)
        return upload


def _plain(name: str) -> str:
    """A name that leads nowhere else on any system, and that no command takes for an option. It keeps its suffix."""
    ending = printable(name).encode()[-_MAX_NAME_BYTES:].decode(errors="ignore")
    return re.sub(r'[/\\:*?"<>|]|^[-~. ]', "_", ending) or "_"
