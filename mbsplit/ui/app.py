"""The web application."""

from typing import Any

import msgspec
from flask import Flask, Response, request
from flask.json.provider import JSONProvider
from werkzeug.exceptions import HTTPException

from mbsplit import report
from mbsplit.errors import MbsplitError
from mbsplit.ui import run_pages, table_pages
from mbsplit.ui.guard import guard
from mbsplit.ui.site import Site, render


class _Json(JSONProvider):
    """Flask's own would write Infinity, which no browser reads. This writes null."""

    def dumps(self, obj: Any, **_: Any) -> str:
        return msgspec.json.encode(obj, enc_hook=lambda scalar: scalar.item()).decode()

    def loads(self, s: str | bytes, **_: Any) -> Any:
        return msgspec.json.decode(s)


def create_app(site: Site, token: str) -> Flask:
    app = Flask(__name__)
    app.extensions["mbsplit"] = site
    app.json = _Json(app)
    guard(app, token)
    app.register_blueprint(table_pages.routes)
    app.register_blueprint(run_pages.routes)

    @app.get("/view.<any(css, js):kind>")
    def view_bundle(kind: str) -> Response:
        return Response(report.bundle(kind), mimetype={"css": "text/css", "js": "text/javascript"}[kind])

    @app.get("/dom.js")
    def dom() -> Response:
        return Response(report.asset("dom.js"), mimetype="text/javascript")

    @app.errorhandler(MbsplitError)
    def refuse(error: MbsplitError) -> Any:
        return _fault(str(error), 422)

    @app.errorhandler(HTTPException)
    def fail(error: HTTPException) -> Any:
        cause = getattr(error, "original_exception", None)
        return _fault(f"mbsplit failed: {cause!r}" if cause else str(error.description), error.code or 500)

    return app


def _fault(message: str, status: int) -> tuple[Any, int]:
    """A page for a browser that came for one, and JSON for the page's own scripts."""
    if request.accept_mimetypes.best == "application/json":
        return {"error": message}, status
    if status == 401:
        return render("token.html", wrong="token" in request.args), status
    return render("fault.html", message=message), status
