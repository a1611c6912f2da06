"""The driver's word to the client: lines in the job's log.

mbsplit progress: 3/12 partitions
mbsplit note: resuming from /data/checkpoint
mbsplit failure: the cause
mbsplit result: SHA256 BASE64      the .mbsplit file, only if the head's folder would not take it
"""

import base64
import binascii
import hashlib
import re
import sys
from contextlib import suppress
from typing import Literal, NamedTuple

from mbsplit.errors import MbsplitError, one_line

Kind = Literal["progress", "note", "failure", "result"]


class Step(NamedTuple):
    """How far a job has come."""

    stage: str
    done: int
    total: int


def tell(kind: Kind, text: object) -> None:
    with suppress(OSError):  # A log on a full disk must not end the job.
        sys.stdout.write(f"mbsplit {kind}: {one_line(text)}\n")
        sys.stdout.flush()


def tell_progress(stage: str, done: int, total: int) -> None:
    tell("progress", f"{done}/{total} {stage}")


def tell_result(content: bytes) -> None:
    tell("result", f"{hashlib.sha256(content).hexdigest()} {base64.b64encode(content).decode()}")


def told(log: str, kind: Kind) -> list[str]:
    """The texts of that kind, in order. A line that is still being written is left out."""
    return re.findall(rf"^mbsplit {kind}: (.*)\n", log, re.MULTILINE)


def steps(log: str) -> list[Step]:
    found = (re.fullmatch(r"(\d+)/(\d+) (.+)", text) for text in told(log, "progress"))
    return [Step(step[3], int(step[1]), int(step[2])) for step in found if step]


def result_in(log: str) -> bytes | None:
    """The result that a log holds, if any."""
    if not (results := told(log, "result")):
        return None
    checksum, _, text = results[-1].partition(" ")
    try:
        content = base64.b64decode(text)
    except binascii.Error:
        content = b""
    if hashlib.sha256(content).hexdigest() != checksum:
        raise MbsplitError("the result fails its checksum: the job's log does not hold it whole")
    return content


def without_result(log: str) -> str:
    """A log that is fit to show: the result tells of every row of the user's data."""
    return re.sub(r"^(mbsplit result: \w+) .*", r"\1", log, flags=re.MULTILINE)
