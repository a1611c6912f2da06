"""What keeps a Ray on this machine to itself. By default Ray listens on every interface, and calls outside."""

import os
import site
import tempfile
from pathlib import Path

from platformdirs import user_cache_path


def private_folder() -> Path:
    """A new folder for Ray's logs and spilled data, which Ray itself would open to every user.

    Ray makes sockets in it, so its path must be short, as that of the system's temporary folder often is not.
    """
    above = os.environ.get("RAY_TMPDIR") or ("/tmp" if os.name == "posix" else tempfile.gettempdir())
    Path(above).mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(prefix="ray", dir=above))


def private_environment(token: str, folder: Path) -> dict[str, str]:
    """The variables for a Ray that stays on loopback, asks for `token`, reports nothing and probes no cloud.

    `folder` is from `private_folder`.
    """
    # Ray asks the clouds' metadata addresses where it is, unless it finds this file in its home.
    (folder / "ray_bootstrap_config.yaml").write_text("{}")
    return {
        "HOME": str(folder),
        # These two would otherwise move with the home.
        "NUMBA_CACHE_DIR": os.environ.get("NUMBA_CACHE_DIR") or str(user_cache_path()),
        "PYTHONUSERBASE": site.getuserbase(),
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": token,
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On any system, this means loopback only.
        "RAY_TMPDIR": str(folder),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "nowhere",  # `ray start` would report that statistics are off.
    }
