"""The routes for one run: its progress, and then its result with the questions that can be put to it."""

import io
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

import msgspec
from flask import Blueprint, Response, abort, send_file

import mbsplit
from mbsplit.errors import MbsplitError
from mbsplit.formats import network_of
from mbsplit.model.network import Network
from mbsplit.model.result import Result
from mbsplit.report.content import content
from mbsplit.ui import repeat
from mbsplit.ui.downloads import downloads
from mbsplit.ui.naming import Names, Naming, renamed
from mbsplit.ui.site import find_run, render, sent, site
from mbsplit.ui.state import state_of
from mbsplit.ui.store import Run, keep, recall
from mbsplit.ui.what_if import quick_answer

routes = Blueprint("runs", __name__, url_prefix="/tables/<id>/runs/<int:number>")


class _Order(msgspec.Struct):
    order: Literal["stop", "abandon", "follow"]
    token: str = ""


class _Query(msgspec.Struct):
    targets: Annotated[list[str], msgspec.Meta(max_length=50)]
    given: dict[str, str] = {}
    do: dict[str, str] = {}


class _Question(msgspec.Struct):
    treatment: str
    outcome: str
    values: tuple[str | None, str | None] = (None, None)
    state: str | None = None
    given: dict[str, str] = {}


class _Renaming(Naming):
    variable: int


@routes.get("")
def show(id: str, number: int) -> str:
    run = find_run(id, number)
    if site().runner.status(run) != "done":
        return render("progress.html", run=run, upload=run.upload, progress=progress(id, number))
    model = _model(run)
    recipes = {} if run.upload.is_model else repeat.learning(run)
    return render(
        "result.html", run=run, upload=run.upload, downloads=downloads(model), recipes=recipes, **_view(model)
    )


@routes.get("/progress")
def progress(id: str, number: int) -> dict[str, Any]:
    run = find_run(id, number)
    status, state = site().runner.status(run), state_of(run)
    state.error = state.error.replace(str(run.upload.file), run.upload.file.name)
    return {"status": status, "seconds": (datetime.now() - run.started).total_seconds()} | msgspec.structs.asdict(state)


@routes.post("/orders")
def order(id: str, number: int) -> dict[str, Any]:
    run, asked = find_run(id, number), sent(_Order)
    if asked.order != "follow":
        site().runner.ask(run, asked.order)
    elif state_of(run).job and not run.model_file.exists():
        site().runner.start(run, asked.token)
    return progress(id, number)


@routes.post("/query")
def query(id: str, number: int) -> dict[str, Any]:
    network, asked = network_of(_model(find_run(id, number))), sent(_Query)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return {
            "answers": list(pool.map(partial(quick_answer, network, given=asked.given, do=asked.do), asked.targets))
        }


@routes.post("/effect")
def effect(id: str, number: int) -> dict[str, Any]:
    run, asked = find_run(id, number), msgspec.structs.asdict(sent(_Question))
    if run.upload.is_model:
        raise MbsplitError("an effect is estimated from the rows of a table, and this file holds only a model")
    settings = run.settings
    known = renamed(settings.known(), _names(run))
    found = mbsplit.effect(run.upload.file, model=_model(run), knowledge=known, **asked, **settings.keywords())
    return found.to_dict() | {"lines": list(found.lines()), "recipes": repeat.effect(run, asked)}


@routes.post("/names")
def name(id: str, number: int) -> dict[str, str]:
    run, asked = find_run(id, number), sent(_Renaming)
    model = _loaded(run.model_file)
    variables = list(network_of(model).variables)
    if not 0 <= asked.variable < len(variables):
        abort(400, "There is no such variable.")
    names = _names(run) | {variables[asked.variable]: Naming(asked.name, asked.states)}
    renamed(model, names)  # It refuses names that clash.
    keep(run.folder / "names.json", names)
    return {}


@routes.get("/download/<suffix>")
def download(id: str, number: int, suffix: str) -> Response:
    run = find_run(id, number)
    model = _model(run)
    if not any(suffix in formats for formats in downloads(model).values()):
        abort(404, "There is no such format.")
    with TemporaryDirectory(dir=run.upload.folder) as folder:
        model.save(file := Path(folder, f"model.{suffix}"))
        return _attachment(file.read_bytes(), f"{run.upload.file.stem}.{suffix}")


@routes.get("/knowledge")
def knowledge(id: str, number: int) -> Response:
    statements = msgspec.json.encode(find_run(id, number).settings.knowledge)
    return _attachment(msgspec.json.format(statements), repeat.KNOWLEDGE_FILE)


@routes.post("/settings")
def reuse_settings(id: str, number: int) -> dict[str, str]:
    """Make this run's settings the table's own again."""
    run = find_run(id, number)
    run.upload.save(run.settings)
    return {}


@routes.delete("")
def delete(id: str, number: int) -> dict[str, str]:
    run = find_run(id, number)
    site().runner.check_ended(run)
    (run.upload if run.upload.is_model else run).delete()
    return {}


def _attachment(data: bytes, name: str) -> Response:
    return send_file(io.BytesIO(data), "application/octet-stream", as_attachment=True, download_name=name)


def _names(run: Run) -> Names:
    return recall(run.folder / "names.json", Names)


def _model(run: Run) -> Network | Result:
    """The result, under the names that the user has given."""
    if not run.model_file.exists():
        raise MbsplitError(f"run {run.number} has no result")
    return _presented(run, msgspec.json.encode(_names(run)))


@lru_cache(maxsize=2)
def _presented(run: Run, names: bytes) -> Network | Result:
    model = renamed(_loaded(run.model_file), msgspec.json.decode(names, type=Names))
    return replace(model, source=run.upload.file.name) if isinstance(model, Result) else model


@lru_cache(maxsize=2)
def _loaded(file: Path) -> Network | Result:
    try:
        return mbsplit.load(file)
    except MbsplitError as error:
        raise MbsplitError(str(error).replace(str(file), file.name)) from error


_view = lru_cache(maxsize=2)(content)
