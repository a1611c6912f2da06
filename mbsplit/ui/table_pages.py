"""The routes for opening a file, choosing its settings and starting a run."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
from flask import Blueprint, redirect, request

from mbsplit.errors import MbsplitError
from mbsplit.knowledge import read_knowledge, to_priors
from mbsplit.learning.options import sort_options
from mbsplit.model.table import Table
from mbsplit.reading.encode import read_table
from mbsplit.reading.options import ReadOptions
from mbsplit.ui.columns import described, names_in
from mbsplit.ui.settings import Settings, controls
from mbsplit.ui.site import find_upload, render, sent, site, url_of
from mbsplit.ui.state import state_of
from mbsplit.ui.store import Upload

MAX_UPLOAD_BYTES = 2**32

routes = Blueprint("tables", __name__)


class _Start(msgspec.Struct):
    settings: Settings
    token: str = ""


@routes.get("/")
def home() -> str:
    store = site().store
    listed = [(upload, _runs_of(upload)) for upload in store.uploads()]
    return render("home.html", uploads=listed, folder=store.folder, max_bytes=MAX_UPLOAD_BYTES)


@routes.post("/tables")
def add() -> dict[str, str]:
    """The body is the file. It takes over the settings of the table that `like` names."""
    settings = find_upload(request.args["like"]).settings if "like" in request.args else Settings()
    return {"url": url_of(site().store.add(request.args["name"], request.stream, settings))}


@routes.get("/tables/<id>")
def show(id: str) -> Any:
    upload = find_upload(id)
    if upload.is_model:
        return redirect(url_of(upload.runs()[0]))
    settings = upload.settings
    settings.address = settings.address or site().address
    offered = [{name: value for name, value in vars(each).items() if name != "hint"} for each in controls()]
    setup = {"id": upload.id, "settings": msgspec.to_builtins(settings), "controls": offered}
    return render("table.html", upload=upload, runs=_runs_of(upload), setup=setup, max_bytes=MAX_UPLOAD_BYTES)


@routes.put("/tables/<id>/settings")
def change(id: str) -> dict[str, Any]:
    """Keep the settings, right or wrong, and say how the table reads under them and what is at fault."""
    upload, settings = find_upload(id), sent(Settings)
    upload.save(settings)
    try:
        table = _table(upload, settings)
    except MbsplitError as error:
        return {"unread": True, "names": _names(upload, settings), "fault": _told(error, upload)}
    reading = {"rows": table.codes.shape[1], "columns": described(table), "names": _names(upload, settings)}
    try:
        _check(table, settings)
    except MbsplitError as error:
        return reading | {"fault": str(error)}
    return reading


@routes.post("/tables/<id>/knowledge")
def parse_knowledge(id: str) -> dict[str, Any]:
    """The body is a file of prior knowledge, and the answer its statements."""
    with TemporaryDirectory(dir=find_upload(id).folder) as folder:
        file = Path(folder, "knowledge")
        file.write_bytes(request.get_data())
        try:
            statements = msgspec.to_builtins(read_knowledge(file))
        except MbsplitError as error:
            raise MbsplitError(str(error).replace(str(file), file.name)) from error
    return {name: value for name, value in statements.items() if name != "lines"}


@routes.post("/tables/<id>/runs")
def start(id: str) -> dict[str, str]:
    upload, asked = find_upload(id), sent(_Start)
    upload.save(asked.settings)
    try:
        _check(_table(upload, asked.settings), asked.settings)
    except MbsplitError as error:
        raise MbsplitError(_told(error, upload)) from error
    run = upload.new_run(asked.settings)
    site().runner.start(run, asked.token)
    return {"url": url_of(run)}


@routes.delete("/tables/<id>")
def delete(id: str) -> dict[str, str]:
    upload = find_upload(id)
    for run in upload.runs():
        site().runner.check_ended(run)
    upload.delete()
    return {}


def _runs_of(upload: Upload) -> list[dict[str, Any]]:
    runs = [] if upload.is_model else upload.runs()
    return [{"run": run, "status": site().runner.status(run), "state": state_of(run)} for run in runs]


def _table(upload: Upload, settings: Settings) -> Table:
    return _read(upload.file, msgspec.json.encode(settings.keywords(reading_only=True)))


@lru_cache(maxsize=1)  # Most changes to the settings leave the reading as it was.
def _read(file: Path, options: bytes) -> Table:
    return read_table(file, ReadOptions(**msgspec.json.decode(options)))


def _names(upload: Upload, settings: Settings) -> list[str]:
    with suppress(MbsplitError):
        return _names_under(upload.file, msgspec.json.encode(Settings(settings.options).keywords(reading_only=True)))
    return []


@lru_cache(maxsize=1)
def _names_under(file: Path, options: bytes) -> list[str]:
    return names_in(file, ReadOptions(**msgspec.json.decode(options)))


def _check(table: Table, settings: Settings) -> None:
    sort_options(settings.keywords())
    if known := settings.known():
        to_priors(known, table)


def _told(error: MbsplitError, upload: Upload) -> str:
    """The message, with the file called as the user knows it."""
    return str(error).replace(str(upload.file), upload.file.name)
