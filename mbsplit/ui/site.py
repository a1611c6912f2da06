"""What the routes share."""

from dataclasses import dataclass
from typing import Any, TypeVar, cast

import msgspec
from flask import abort, current_app, request, url_for

from mbsplit import report
from mbsplit.ui.running import Runner
from mbsplit.ui.store import Run, Store, Upload

_Sent = TypeVar("_Sent")


@dataclass(frozen=True)
class Site:
    store: Store
    runner: Runner
    address: str
    """The cluster that is offered first."""


def site() -> Site:
    return cast(Site, current_app.extensions["mbsplit"])


def render(template: str, **variables: Any) -> str:
    return report.templates("mbsplit.ui").get_template(template).render(url_of=url_of, **variables)


def sent(kind: type[_Sent]) -> _Sent:
    """The request's JSON."""
    try:
        return msgspec.json.decode(request.get_data(), type=kind)
    except msgspec.MsgspecError as error:
        abort(400, str(error))


def find_upload(id: str) -> Upload:
    return site().store.find(id) or abort(404, "That file is no longer kept here.")


def find_run(id: str, number: int) -> Run:
    upload = find_upload(id)
    return Run(upload, number) if Run(upload, number) in upload.runs() else abort(404, "That run has been deleted.")


def url_of(thing: Upload | Run) -> str:
    if isinstance(thing, Run):
        return url_for("runs.show", id=thing.upload.id, number=thing.number)
    return url_for("tables.show", id=thing.id)
