"""A name for a module's source together with all of our source that it can reach by imports."""

import ast
import hashlib
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path

OUR_PACKAGES = ("mbsplit", "mbsplit_merge", "mbsplit_learners")


@cache
def fingerprint(module: str) -> str:
    """Sixteen hexadecimal digits that change with the source of `module` or of anything of ours that it imports."""
    digests: dict[str, bytes] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name not in digests:
            digests[name], imported = _read(name)
            waiting += imported
    return hashlib.sha256(repr(sorted(digests.items())).encode()).hexdigest()[:16]


@cache
def _read(module: str) -> tuple[bytes, list[str]]:
    """The digest of a module's source, and the modules of ours that it imports."""
    file = _our_file(module) or Path(str(sys.modules[module].__file__))
    source = file.read_bytes()
    package = module if file.stem == "__init__" else module.rpartition(".")[0]
    imported = [name for name in _imported_names(ast.parse(source), package) if _our_file(name)]
    return hashlib.sha256(source).digest(), imported


def _imported_names(block: ast.AST, package: str) -> Iterator[str]:
    """Every dotted name that the imports within `block` bring in, be it a module or a thing in one."""
    if isinstance(block, ast.Import):
        for alias in block.names:
            parts = alias.name.split(".")
            yield from (".".join(parts[: last + 1]) for last in range(len(parts)))
    elif isinstance(block, ast.ImportFrom):
        home = resolve_name("." * block.level + (block.module or ""), package)
        yield home
        yield from (f"{home}.{alias.name}" for alias in block.names)
    else:
        for inner in ast.iter_child_nodes(block):
            if not isinstance(inner, ast.expr):
                yield from _imported_names(inner, package)


@cache
def _our_file(name: str) -> Path | None:
    """The source of `name` if it is a module of ours, found without importing it."""
    top, *rest = name.split(".")
    found = find_spec(top) if top in OUR_PACKAGES else None
    if found is None or found.origin is None:
        return None
    path = Path(found.origin).parent.joinpath(*rest)
    return next((file for file in (path / "__init__.py", path.with_suffix(".py")) if file.is_file()), None)
