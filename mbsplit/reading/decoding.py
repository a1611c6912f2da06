"""Opening a file as text."""

import io
from pathlib import Path

import pyarrow as pa

from mbsplit.reading.options import ReadOptions
from mbsplit.reading.text import codec_of

_SAMPLE_BYTES = 1 << 20


def find_codec(path: Path, options: ReadOptions) -> str:
    """The codec that the options name, or else that of the first part of the file that is not plain ASCII."""
    if options.encoding:
        return options.codec
    with pa.input_stream(path) as stream:
        while (block := stream.read(_SAMPLE_BYTES)) and block.isascii():
            pass
        more = stream.read(_SAMPLE_BYTES)
    # A sample that ended within a character would be valid in no Unicode encoding.
    return codec_of(block + more[: max(more.rfind(b"\n"), more.rfind(b"\r"), 0) or None])


def open_text(path: Path, codec: str) -> io.TextIOWrapper:
    """A file's text, decompressed if its suffix says so."""
    return io.TextIOWrapper(pa.input_stream(path), codec, newline="")
