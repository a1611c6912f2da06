"""The report: one HTML page that needs nothing from outside itself. `mbsplit ui` extends the same page.

Users' text reaches it by three roads, none of which can become markup: the template's autoescaping,
Graphviz's SVG writer, and JSON that the script shows as text nodes.
"""

import base64
import hashlib
from functools import cache
from importlib.resources import files

import jinja2

from mbsplit.inference.description import percent
from mbsplit.model.network import Network
from mbsplit.model.result import Result
from mbsplit.report.content import content

_STYLES = ("base.css", "view.css")
_SCRIPTS = ("dom.js", "model.js", "drawing.js", "picture.js", "panel.js", "naming.js", "view.js")


def dumps(model: Network | Result) -> bytes:
    script = bundle("js")
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = templates().get_template("report.html")
    return page.render(style=bundle("css"), script=script, script_hash=script_hash, **content(model)).encode()


def bundle(kind: str) -> str:
    """The view's styles ("css") or its scripts ("js"), as one text."""
    return "\n".join(map(asset, {"css": _STYLES, "js": _SCRIPTS}[kind]))


def asset(name: str) -> str:
    return (files(__name__) / "static" / name).read_text("utf-8")


@cache
def templates(*packages: str) -> jinja2.Environment:
    """The report's templates, together with those of any `packages` that extend them."""
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(package) for package in (*packages, __name__)]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=percent, grouped="{:,.0f}".format, counted=_counted)
    return environment


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
