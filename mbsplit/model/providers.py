"""How a model saves, draws and queries itself without importing the packages that do so.

Those packages depend on this one. `mbsplit/__init__.py`, which stands above them all, says where each operation is.
"""

from pkgutil import resolve_name
from typing import Any

PROVIDERS: dict[str, str] = {}
"""An operation's name, to the "module:attribute" that provides it."""


def provided(operation: str) -> Any:
    """Its provider, which is imported only now."""
    return resolve_name(PROVIDERS[operation])
