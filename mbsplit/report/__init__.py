"""The report: one HTML page that needs nothing from outside itself.

Users' text reaches it by three roads, none of which can become markup: the template's autoescaping,
Graphviz's SVG writer, and JSON that the script shows with `textContent`.
"""

import base64
import hashlib
from importlib.resources import files

import jinja2

from mbsplit.formats.drawing import inline_svg
from mbsplit.inference.description import percent
from mbsplit.model.network import Network
from mbsplit.model.result import Result
from mbsplit.report.content import content


def dumps(model: Network | Result) -> bytes:
    page, style, script = (
        files(__name__).joinpath(name).read_text("utf-8") for name in ("page.html", "page.css", "page.js")
    )
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["percent"] = percent
    environment.filters["grouped"] = "{:,.0f}".format
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    parts = {"style": style, "script": script, "script_hash": script_hash, "drawing": inline_svg(model)}
    return environment.from_string(page).render(**parts, **content(model)).encode()
