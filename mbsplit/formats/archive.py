"""Our own format: a whole Result as a zip of JSON and Parquet. docs/outputs.md specifies it.

Stored files must open in every later release. The JSON mirrors the dataclasses of result.py and
table.py, so a new field there needs a default, and any other change needs a new VERSION and a migration.
"""

import io
import json
import zipfile
import zlib
from dataclasses import dataclass, fields
from typing import Any

import msgspec
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from mbsplit.errors import MbsplitError
from mbsplit.formats.checks import checked_network
from mbsplit.formats.stored_models import StoredVariable, stored_arrays, stored_variable, variables_of
from mbsplit.model.result import Arc, LatentEvidence, Ranking, Result, RunnerUp, Subnet
from mbsplit.model.series import Series
from mbsplit.model.table import Column

VERSION = 2
_DAMAGE = (zipfile.BadZipFile, zlib.error, pa.ArrowException, msgspec.MsgspecError)
_DAMAGE_ELSEWHERE = (LookupError, ValueError, OSError, EOFError, RuntimeError)  # What zipfile also raises.


@dataclass
class _Header:
    version: int


@dataclass
class _Encoded:
    """The fields of a Result that JSON cannot hold as they are."""

    variables: list[StoredVariable]
    arc_probabilities: list[tuple[str, str, float]]
    posterior_columns: list[tuple[str, str]]


@dataclass
class _Plain:
    """The fields of a Result that it can."""

    message_length: float
    rows: int
    latents: tuple[LatentEvidence, ...]
    rankings: tuple[Ranking, ...]
    blankets: dict[str, tuple[str, ...]]
    partitions: tuple[tuple[str, ...], ...]
    subnets: tuple[Subnet, ...]
    columns: tuple[Column, ...]
    set_aside: dict[str, str]
    settled_arcs: tuple[Arc, ...]
    finished: bool
    # Version 1 lacks the rest.
    form_arcs: tuple[Arc, ...] = ()
    runners_up: tuple[RunnerUp, ...] = ()
    cases: float | None = None
    weighted_by: str = ""
    unseen_pairs: tuple[tuple[str, str], ...] = ()
    notes: tuple[str, ...] = ()
    tiers: tuple[tuple[str, ...], ...] = ()
    latents_sought: bool = True
    series: Series | None = None


def dumps(result: Result) -> bytes:
    """The same result always gives the same bytes."""
    variables, posteriors = list(result.network.variables.values()), result.latent_posteriors
    encoded = _Encoded(
        list(map(stored_variable, variables)),
        sorted((*arc, probability) for arc, probability in result.arc_probabilities.items()),
        list(posteriors.columns),
    )
    plain = {field.name: getattr(result, field.name) for field in fields(_Plain)}
    columns = {str(i): column.to_numpy() for i, (_, column) in enumerate(posteriors.items())}
    members = {
        "result.json": _json({"version": VERSION, **vars(encoded), **plain}),
        "tables.parquet": _parquet(stored_arrays(variables)),
        "posteriors.parquet": _parquet(columns or {"none": pa.nulls(len(posteriors))}),
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            entry = zipfile.ZipInfo(name)  # Dated 1980.
            entry.create_system, entry.external_attr = 3, 0o644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED if name.endswith(".json") else zipfile.ZIP_STORED)
    return buffer.getvalue()


def loads(content: bytes) -> Result:
    """Nothing in the file is run or unpickled."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            document = msgspec.json.decode(archive.read("result.json"))
            if (version := msgspec.convert(document, _Header).version) > VERSION:
                raise MbsplitError(
                    f"its format is version {version}, and this release reads {VERSION}: upgrade mbsplit"
                )
            tables, posteriors = (
                pq.ParquetFile(pa.BufferReader(archive.read(name))).read()
                for name in ("tables.parquet", "posteriors.parquet")
            )
        return _result(document, tables, posteriors)
    except (*_DAMAGE, *_DAMAGE_ELSEWHERE) as error:
        raise MbsplitError(f"it is damaged, or not a .mbsplit file ({' '.join(str(error).split())})") from error


def _result(document: Any, tables: pa.Table, posteriors: pa.Table) -> Result:
    encoded, plain = msgspec.convert(document, _Encoded, strict=False), msgspec.convert(document, _Plain, strict=False)
    network = checked_network(variables_of(encoded.variables, tables))
    if plain.series and not plain.series.fits(network.variables):
        raise MbsplitError("its series does not match its variables")
    labels = encoded.posterior_columns
    for name, variable in network.variables.items():
        if variable.trait and variable.states != tuple(state for latent, state in labels if latent == name):
            raise MbsplitError(f"the posteriors of {name!r} do not match its states")
    frame = pd.DataFrame({i: posteriors[str(i)].to_numpy() for i in range(len(labels))}, range(posteriors.num_rows))
    return Result(
        network=network,
        latent_posteriors=frame.set_axis(pd.MultiIndex.from_tuples(labels, names=["latent", "state"]), axis=1),
        arc_probabilities={(parent, child): probability for parent, child, probability in encoded.arc_probabilities},
        **vars(plain),
    )


def _json(document: dict[str, Any]) -> bytes:
    builtins = msgspec.to_builtins(document, enc_hook=lambda scalar: scalar.item())
    # JSON has no infinity, so it is written as the string "Infinity".
    return msgspec.json.encode(json.loads(json.dumps(builtins), parse_constant=str))


def _parquet(columns: dict[str, Any]) -> bytes:
    buffer = io.BytesIO()
    pq.write_table(pa.table(columns), buffer, compression="zstd")
    return buffer.getvalue()
