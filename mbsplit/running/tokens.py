"""The secret that a Ray cluster asks for, found where Ray's own programs look for it."""

import os
from pathlib import Path

from mbsplit.errors import MbsplitError

TOKEN_ADVICE = "give the cluster's token in RAY_AUTH_TOKEN or ~/.ray/auth_token"
OPEN_CLUSTER = "the cluster at %s is open: it asks for no token, so whoever reaches it can read its jobs and run others"


def token_file() -> Path:
    return Path(os.environ.get("RAY_AUTH_TOKEN_PATH") or Path.home() / ".ray" / "auth_token")


def find_token() -> str | None:
    try:
        return (os.environ.get("RAY_AUTH_TOKEN") or token_file().read_text("ascii")).strip() or None
    except FileNotFoundError:
        return None
    except (OSError, UnicodeError) as error:
        raise MbsplitError(f"cannot read a token in {token_file()}: {getattr(error, 'strerror', 'not text')}") from None
