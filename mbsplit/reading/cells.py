"""The one form that every source gives: each column as its distinct values and an index into them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mbsplit.model.table import DATE, TIME
from mbsplit.reading.dates import MICROSECONDS_A_DAY, MICROSECONDS_AN_HOUR

_EXACT_INTEGERS = 10**15
_VERY_MANY = 50_000


class Unusable(Exception):
    """A column cannot be a variable. The message is the reason."""


class Cells(NamedTuple):
    """One column, before any meaning is given to it."""

    name: str
    values: pa.Array
    """Strings or float64, perhaps with nulls. Some may be in no row, and among very many some may repeat."""
    indices: NDArray[np.integer]
    """[row]: a position in `values`."""
    declared: bool = False
    """Whether `values` are states that the source declares, in their order."""
    ordered: bool = False
    """Whether the source says that its declared states rise in that order."""
    unit: str = ""
    """DATE or TIME, where the source's own dates or times have become numbers."""
    quoted: bool = False
    """Whether the file tells the text "NA" from a missing cell by its quotation marks, as R does."""


class Source(NamedTuple):
    """A table whose columns are loaded when they are asked for."""

    names: list[str]
    rows: int
    load: Callable[[int, str], Cells]
    """Takes a column's position and the name to give it."""
    counts: str | None = None
    """The column that, by the file's format, says how many cases each row stands for."""
    sample_size: int | None = None
    """For a file that says it is a covariance matrix, the number of cases behind it."""


def from_arrow(name: str, chunks: Sequence[pa.Array], declared: bool = False) -> Cells:
    """The chunks of any Arrow column as cells. `declared` vouches for the order of a dictionary's values."""
    kind = chunks[0].type
    if pa.types.is_temporal(kind) and not pa.types.is_interval(kind):
        unit = DATE if pa.types.is_date(kind) or pa.types.is_timestamp(kind) else TIME
        return from_arrow(name, [_as_days_or_hours(chunk, unit) for chunk in chunks])._replace(unit=unit)
    if not declared and _very_many_differ(chunks[0]):
        values = _plain(
            pa.concat_arrays([c.dictionary_decode() if pa.types.is_dictionary(kind) else c for c in chunks])
        )
        return Cells(name, values, np.arange(len(values)))
    if not pa.types.is_dictionary(kind):
        chunks = _dictionary_encode(chunks)
    elif len(chunks) > 1:
        wide = pa.dictionary(pa.int32(), kind.value_type)
        chunks = pa.chunked_array([chunk.cast(wide) for chunk in chunks]).unify_dictionaries().chunks
    values = _plain(chunks[-1].dictionary)
    index = np.concatenate([to_numpy(chunk.indices, len(values)) for chunk in chunks], dtype=np.intp)
    if any(chunk.null_count for chunk in chunks):
        values = pa.concat_arrays([values, pa.nulls(1, values.type)])
    return Cells(name, values, index, declared)


def chunks_of(column: pa.Array | pa.ChunkedArray) -> list[pa.Array]:
    """The arrays that make up a column."""
    return column.chunks if isinstance(column, pa.ChunkedArray) else [column]


def to_numpy(array: pa.Array, null: float) -> NDArray[Any]:
    """A read-only view of numbers. Arrow's own `to_numpy` would import pandas."""
    if array.null_count:
        array = (array.cast(pa.int64()) if pa.types.is_integer(array.type) else array).fill_null(null)
    return np.from_dlpack(array)


def _as_days_or_hours(moments: pa.Array, unit: str) -> pa.Array:
    exact = (
        pa.timestamp("us") if unit == DATE else pa.time64("us") if pa.types.is_time(moments.type) else pa.duration("us")
    )
    microseconds = to_numpy(moments.cast(exact, safe=False).cast(pa.int64()), 0)
    numbers = microseconds / (MICROSECONDS_A_DAY if unit == DATE else MICROSECONDS_AN_HOUR)
    return pa.array(numbers, mask=moments.is_null().to_numpy(zero_copy_only=False))


def _very_many_differ(chunk: pa.Array) -> bool:
    """Whether to spare the hashing of all of a column's values, which would take far more memory than they do."""
    if pa.types.is_dictionary(chunk.type):
        return len(chunk.dictionary) > _VERY_MANY
    if len(chunk) < 2 * _VERY_MANY or pa.types.is_nested(chunk.type):
        return False
    return len(_dictionary_encode([chunk[: 2 * _VERY_MANY]])[0].dictionary) > _VERY_MANY


def _dictionary_encode(chunks: Sequence[pa.Array]) -> list[pa.DictionaryArray]:
    column = chunks[0] if len(chunks) == 1 else pa.chunked_array(chunks)
    try:
        if pa.types.is_null(column.type) or pa.types.is_float16(column.type):
            column = column.cast(pa.float32())
        return chunks_of(column.dictionary_encode())
    except pa.ArrowNotImplementedError:
        raise Unusable(f"cells of type {column.type}") from None


def _plain(values: pa.Array) -> pa.Array:
    """Values of any type as the numbers or the text that a CSV file of them would hold."""
    kind = values.type
    if pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_float64(kind):
        return values
    if pa.types.is_integer(kind):
        whole = to_numpy(values, 0)
        if whole.min(initial=0) > -_EXACT_INTEGERS and whole.max(initial=0) < _EXACT_INTEGERS:
            return values.cast(pa.float64())
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return values.cast(pa.string()).cast(pa.float64())  # so that a float32's 0.1 stays 0.1
    if pa.types.is_boolean(kind):
        return pa.array([None if value is None else str(value) for value in values.to_pylist()], pa.string())
    try:
        text = values.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise Unusable(f"cells of type {kind}") from None
    if pa.types.is_timestamp(kind):
        import pyarrow.compute as pc

        return pc.replace_substring_regex(text, r"( 00:00:00)?(\.0+)?$", "", max_replacements=1)
    return text
