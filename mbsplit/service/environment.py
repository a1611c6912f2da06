"""What a cluster has, and so what a job must bring. A short job of its own asks."""

import hashlib
import logging
import platform
from dataclasses import dataclass
from importlib.metadata import requires, version
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from mbsplit.errors import MbsplitError
from mbsplit.running.shipping import zipped_code
from mbsplit.service.api import Dashboard
from mbsplit.service.errands import run_errand

_OLDEST_PYTHON = (3, 11)
_ARITHMETIC = ("numba", "numpy", "scipy")
_DIFFERS = "the cluster runs %s %s and this client %s, so results may differ"
INSTALL_SECONDS = 3600
"""Ray allows 600, which a node's first install over a slow line can outlast."""


@dataclass(frozen=True)
class Installed:
    """On the head node."""

    python: str
    packages: dict[str, str]


def survey(api: Dashboard) -> Installed:
    python, packages = run_errand(api, "survey")
    return Installed(python, {canonicalize_name(name): found for name, found in packages.items()})


def prepare_dependencies(api: Dashboard) -> dict[str, Any]:
    """Their part of a runtime environment. The head installs them now, as a request waits there only ten minutes."""
    if not (wanted := dependencies_to_install(survey(api))):
        return {}
    environment = {"pip": wanted, "config": {"setup_timeout_seconds": INSTALL_SECONDS}}
    run_errand(api, "link", environment=environment, seconds=INSTALL_SECONDS)
    return environment


def upload_code(api: Dashboard) -> dict[str, Any]:
    """This copy of mbsplit, as its part of a runtime environment."""
    code = zipped_code()
    uri = f"gcs://_ray_pkg_{hashlib.sha256(code).hexdigest()[:32]}.zip"
    if not api.has_package(uri):
        api.put_package(uri, code)
    return {"py_modules": [uri]}


def dependencies_to_install(cluster: Installed) -> list[str]:
    """Nothing if the head has all that mbsplit needs. Otherwise all of it, but never Ray."""
    log, here, python = logging.getLogger(__name__), platform.python_version(), Version(cluster.python).release[:2]
    if python < _OLDEST_PYTHON:
        raise MbsplitError(f"the cluster runs Python {cluster.python}, and mbsplit needs 3.11 or later")
    if "ray" not in cluster.packages:
        raise MbsplitError("the cluster's `python` has no Ray: start Ray with its environment activated")
    same_python = python == Version(here).release[:2]
    if not same_python:
        log.warning(_DIFFERS, "Python", cluster.python, here)

    needs = [need for need in map(Requirement, requires("mbsplit") or ()) if not need.marker and need.name != "ray"]
    lacking = [need.name for need in needs if not _is_met(need, cluster)]
    if not lacking:
        for name in _ARITHMETIC:
            if (theirs := cluster.packages[name]) != version(name):
                log.warning(_DIFFERS, name, theirs, version(name))
        return []
    log.info("the cluster lacks %s: each node installs what it needs, once", ", ".join(lacking))
    # The client's own versions give the client's bytes, but may not exist for another Python.
    return [f"{need.name}=={version(need.name)}" if same_python else str(need) for need in needs]


def _is_met(need: Requirement, cluster: Installed) -> bool:
    found = cluster.packages.get(canonicalize_name(need.name))
    return found is not None and need.specifier.contains(found, prereleases=True)
