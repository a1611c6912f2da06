"""What a client uploads for a job: one compressed message, which no disk of the cluster ever holds.

All of a user's text travels in it, and none in the job's command line or environment, which Ray writes to its logs.
A job brings its own copy of mbsplit, so the code that reads a request is the code that wrote it.
"""

from dataclasses import dataclass

import msgspec
import pyarrow as pa

from mbsplit.errors import MbsplitError
from mbsplit.knowledge import Knowledge
from mbsplit.learning.options import Options
from mbsplit.model.table import Table
from mbsplit.reading.options import ReadOptions
from mbsplit.running.codec import decode, encode
from mbsplit.running.options import RunOptions

MAX_UPLOAD = 95 * 2**20
"""Ray refuses an upload of 100 MiB."""
_MAX_CELLS = 2**32 - 1
"""The longest run of bytes that MessagePack has."""
_TOO_LARGE = (
    "more than Ray will upload: put it where the cluster can read it, and submit its URI (s3://, gs://, file://)"
)


@dataclass(frozen=True)
class Request:
    name: str
    options: Options
    running: RunOptions
    reading: ReadOptions
    knowledge: Knowledge | None
    table: Table | None
    """None if the cluster is to read `data_uri`."""
    data_uri: str | None
    result_uri: str | None


def pack(request: Request) -> bytes:
    if request.table is not None and request.table.codes.size > _MAX_CELLS:
        raise MbsplitError(f"the table has {request.table.codes.size:,} cells, {_TOO_LARGE}")
    packed = pa.BufferOutputStream()
    try:
        with pa.CompressedOutputStream(packed, "zstd") as stream:
            stream.write(encode(request, msgspec.msgpack))
    except UnicodeEncodeError as error:
        raise MbsplitError(f"a job's names must be Unicode text, and {error.object!r} is not") from None
    if len(content := packed.getvalue()) > MAX_UPLOAD:
        raise MbsplitError(f"the table takes {len(content) / 2**20:.0f} MiB, {_TOO_LARGE}")
    return bytes(content)


def unpack(content: bytes) -> Request:
    request: Request = decode(pa.input_stream(pa.py_buffer(content), "zstd").read(), Request, msgspec.msgpack)
    return request
