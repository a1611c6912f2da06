"""Sending this copy of mbsplit to a cluster, so that every node runs the same code as the client."""

import io
import zipfile
from importlib import import_module
from pathlib import Path
from typing import Any

from mbsplit_learners.compiled.fingerprint import OUR_PACKAGES

PACKAGES = [Path(import_module(name).__path__[0]) for name in OUR_PACKAGES]
_LEFT_OUT = "__pycache__"


def shipped_code() -> dict[str, Any]:
    """A runtime environment for `ray.init`, which uploads the packages itself."""
    return {"py_modules": [str(package) for package in PACKAGES], "excludes": [_LEFT_OUT]}


def zipped_code() -> bytes:
    """The packages for a submitted job. The same source gives the same bytes, so a cluster is sent it only once."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for package in PACKAGES:
            for path in sorted(package.rglob("*")):
                name = path.relative_to(package.parent)
                if path.is_file() and _LEFT_OUT not in name.parts:
                    archive.writestr(zipfile.ZipInfo(name.as_posix()), path.read_bytes(), zipfile.ZIP_DEFLATED)
    return content.getvalue()
