"""Models to files and back. The suffix chooses the format, whose module is imported only then."""

from __future__ import annotations

import gzip
import os
import zlib
from pathlib import Path
from pkgutil import resolve_name

from mbsplit.errors import MbsplitError
from mbsplit.files import check_writable, replacing
from mbsplit.model.network import Network
from mbsplit.model.result import Result

Model = Network | Result | str | os.PathLike[str]

_NETWORK_WRITERS = {
    ".xmlbif": "formats.xmlbif:dumps",
    ".bifxml": "formats.xmlbif:dumps",
    ".xml": "formats.xmlbif:dumps",
    ".bif": "formats.bif:dumps",
    ".net": "formats.hugin:dumps",
    ".xdsl": "formats.genie:dumps",
    ".dne": "formats.netica:dumps",
}
_MODEL_WRITERS = {
    ".html": "report:dumps",
    ".dot": "formats.drawing:dot",
    ".svg": "formats.drawing:svg",
    ".png": "formats.drawing:png",
    ".graphml": "formats.graphml:dumps",
    ".arcs.csv": "formats.tables:arcs_csv",
    ".arcs.parquet": "formats.tables:arcs_parquet",
}
_RESULT_WRITERS = {
    ".mbsplit": "formats.archive:dumps",
    ".latents.csv": "formats.tables:latents_csv",
    ".latents.parquet": "formats.tables:latents_parquet",
}
_WRITERS = _NETWORK_WRITERS | _MODEL_WRITERS | _RESULT_WRITERS
_READERS = {
    ".mbsplit": "formats.archive:loads",
    ".xmlbif": "formats.xmlbif:loads",
    ".bifxml": "formats.xmlbif:loads",
    ".xml": "formats.xmlbif:loads",
    ".bif": "formats.bif:loads",
    ".bif.gz": "formats.bif:loads",
}


def check_output(path: str | os.PathLike[str]) -> None:
    """Refuse, before any long work, a path that `save` could not write."""
    _suffix(path, _WRITERS, "write")
    check_writable(path)


def save(model: Network | Result, path: str | os.PathLike[str]) -> None:
    """Write `model` in the format that the suffix names. A failure leaves an existing file as it was."""
    suffix = _suffix(path, _WRITERS, "write")
    if suffix in _RESULT_WRITERS and not isinstance(model, Result):
        raise MbsplitError(f"cannot write {path}: {suffix} needs a learned result, and this is only a network")
    with replacing(path) as draft:
        write = resolve_name(f"mbsplit.{_WRITERS[suffix]}")
        draft.write_bytes(write(network_of(model).as_tables() if suffix in _NETWORK_WRITERS else model))


def load(path: str | os.PathLike[str]) -> Network | Result:
    """A Result from a `.mbsplit` file, or a Network from BIF or XMLBIF."""
    suffix = _suffix(path, _READERS, "read")
    read = resolve_name(f"mbsplit.{_READERS[suffix]}")
    try:
        content = Path(path).read_bytes()
        return read(gzip.decompress(content) if suffix.endswith(".gz") else content)
    except (MbsplitError, OSError, EOFError, UnicodeError, zlib.error) as error:
        raise MbsplitError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error


def network_of(model: Network | Result) -> Network:
    """The network of whatever `load` gave."""
    return model.network if isinstance(model, Result) else model


def as_network(model: Model) -> Network:
    """The network of a model, or of its file."""
    return network_of(model if isinstance(model, Network | Result) else load(model))


def _suffix(path: str | os.PathLike[str], known: dict[str, str], verb: str) -> str:
    name = f".{Path(path).name.lower()}"  # So that "arcs.csv" ends in ".arcs.csv".
    for suffix in known:
        if name.endswith(suffix):
            return suffix
    raise MbsplitError(f"cannot {verb} {path}: the name must end in one of {', '.join(known)}")
