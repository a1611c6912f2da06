"""Sending this copy of mbsplit to a cluster, so that every node runs the same code as the client."""

from importlib import import_module
from pathlib import Path
from typing import Any

PACKAGES = [Path(import_module(name).__path__[0]) for name in ("mbsplit", "mbsplit_merge", "mbsplit_learners")]


def shipped_code() -> dict[str, Any]:
    """A Ray runtime environment. Ray names each package by its content, and uploads it only once."""
    return {"py_modules": [str(package) for package in PACKAGES], "excludes": ["__pycache__"]}
