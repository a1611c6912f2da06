"""What a client uploads for a job: `request.json`, and the table as `table.parquet` unless it goes by URI.

All of a user's text travels in these files, and none in the job's command line.
"""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mbsplit.errors import MbsplitError
from mbsplit.knowledge import Knowledge
from mbsplit.learning.options import Options
from mbsplit.model.table import Column, Table
from mbsplit.reading.encode import read_table
from mbsplit.reading.options import ReadOptions
from mbsplit.running.codec import decode, encode
from mbsplit.running.locations import Location
from mbsplit.running.options import RunOptions

VERSION = 1
MAX_UPLOAD = 95 * 2**20
"""Ray refuses an upload of 100 MiB."""


@dataclass(frozen=True)
class Request:
    options: Options
    running: RunOptions
    reading: ReadOptions
    knowledge: Knowledge | None
    data_uri: str | None
    result_uri: str | None
    version: int = VERSION


@dataclass(frozen=True)
class _Heading:
    """The part of a Table that is not cells."""

    columns: tuple[Column, ...]
    set_aside: dict[str, str]


def write_request(folder: Path, request: Request, table: Table | None) -> None:
    (folder / "request.json").write_bytes(encode(request))
    if table is not None:
        _write_table(folder / "table.parquet", table)
    if (size := sum(path.stat().st_size for path in folder.iterdir())) > MAX_UPLOAD:
        raise MbsplitError(
            f"the table takes {size / 2**20:.0f} MiB, more than Ray will upload: "
            "put it where the cluster can read it, and submit its URI (s3://, gs:// or file://)"
        )


def read_request(folder: Path) -> tuple[Request, Table]:
    request: Request = decode((folder / "request.json").read_bytes(), Request)
    if request.version != VERSION:
        raise MbsplitError(f"the request's format is version {request.version}, and this release reads {VERSION}")
    if request.data_uri is None:
        return request, _read_table(folder / "table.parquet")
    with TemporaryDirectory() as downloads:
        return request, read_table(Location(request.data_uri).download(Path(downloads)), request.reading)


def _write_table(path: Path, table: Table) -> None:
    cells: dict[str, np.ndarray] = {f"code {index}": codes for index, codes in enumerate(table.codes)}
    if table.interventions is not None:
        cells |= {f"set {index}": marks for index, marks in enumerate(table.interventions)}
    if table.weights is not None:
        cells["weight"] = table.weights
    heading = encode(_Heading(table.columns, table.set_aside))
    pq.write_table(pa.table(cells, metadata={"mbsplit": heading}), path, compression="zstd")


def _read_table(path: Path) -> Table:
    cells = pq.ParquetFile(path).read()
    heading: _Heading = decode(cells.schema.metadata[b"mbsplit"], _Heading)

    def stacked(kind: str) -> np.ndarray:
        return np.stack([cells[f"{kind} {index}"].to_numpy() for index in range(len(heading.columns))])

    weights = cells["weight"].to_numpy().copy() if "weight" in cells.column_names else None
    interventions = stacked("set") if "set 0" in cells.column_names else None
    return Table(heading.columns, stacked("code"), weights, interventions, heading.set_aside)
