"""Reading a knowledge file in whichever syntax it has."""

import os
from dataclasses import fields
from pathlib import Path

from mbsplit.errors import MbsplitError
from mbsplit.knowledge.camml import parse_camml
from mbsplit.knowledge.statements import Knowledge
from mbsplit.knowledge.tetrad import is_tetrad, parse_tetrad
from mbsplit.reading.text import codec_of


def read_knowledge(path: str | os.PathLike[str]) -> Knowledge:
    """Read a file of Tetrad's, of CaMML's, or of JSON. Names are checked later, against the table."""
    file = Path(path).expanduser()
    try:
        content = file.read_bytes()
        text = content.decode(codec_of(content))
    except OSError as error:
        raise MbsplitError(f"{file}: {error.strerror}") from error
    except UnicodeError as error:
        raise MbsplitError(f"{file}: it is not UTF-8 text; save it in that encoding") from error
    if not text.strip():
        raise MbsplitError(f"{file}: the file is empty")
    if text.lstrip().startswith("{"):
        import msgspec

        try:
            given = msgspec.json.decode(text)
            if unknown := given.keys() - {field.name for field in fields(Knowledge)}:
                raise MbsplitError(f"{min(unknown)!r} is not a field of Knowledge")
            return msgspec.convert(given, Knowledge)
        except (msgspec.MsgspecError, MbsplitError) as error:
            raise MbsplitError(f"{file}: {error}") from error
    return (parse_tetrad if is_tetrad(text) else parse_camml)("\n".join(text.splitlines()), file.name)


def as_knowledge(given: Knowledge | str | os.PathLike[str] | None) -> Knowledge | None:
    """What a `knowledge` argument stands for."""
    return given if given is None or isinstance(given, Knowledge) else read_knowledge(given)
