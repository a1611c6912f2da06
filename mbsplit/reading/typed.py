"""Sources whose columns have types: DataFrames, NumPy arrays, Arrow tables and Parquet files."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mbsplit.errors import MbsplitError
from mbsplit.reading.cells import Cells, Source, chunks_of, from_arrow

if TYPE_CHECKING:
    import pandas as pd


def open_frame(frame: "pd.DataFrame") -> Source:
    """A DataFrame's columns; its index is not one of them."""
    import pandas as pd

    columns = [series for _, series in frame.items()]

    def load(position: int, name: str) -> Cells:
        series = columns[position]
        if not isinstance(series.dtype, pd.CategoricalDtype):
            return _typed_cells(name, _to_arrow(series))
        codes = series.array.codes
        index = pa.array(codes, mask=codes < 0 if codes.min() < 0 else None)
        states = _to_arrow(series.array.categories)
        states = states.combine_chunks() if isinstance(states, pa.ChunkedArray) else states
        return from_arrow(name, [pa.DictionaryArray.from_arrays(index, states, safe=False)], declared=True)._replace(
            ordered=bool(series.dtype.ordered)
        )

    return Source([str(name) for name in frame.columns], len(frame), load)


def open_array(array: NDArray[Any]) -> Source:
    """An array of rows, whose columns are X1, X2 and so on, or one of records with named fields."""
    import pandas as pd

    if array.ndim != (1 if array.dtype.names else 2):
        raise MbsplitError(f"an array must have rows and columns, and this one has the shape {array.shape}")
    names = None if array.dtype.names else [f"X{position + 1}" for position in range(array.shape[1])]
    try:
        return open_frame(pd.DataFrame(array.astype(array.dtype.newbyteorder("="), copy=False), columns=names))
    except ValueError as error:
        raise MbsplitError(f"the array is not a table ({error})") from error


def open_arrow(table: pa.Table) -> Source:
    """An Arrow table's columns."""
    names, categorical = _columns(table.schema)
    positions = [position for position, name in enumerate(table.column_names) if name in names]
    kept = [table.field(position).name for position in positions]

    def load(position: int, name: str) -> Cells:
        return _typed_cells(name, table.column(positions[position]), categorical.get(kept[position]))

    return Source(kept, table.num_rows, load)


def open_parquet(path: Path) -> Source:
    """A Parquet file, of which one column at a time is in memory, and its text only as a dictionary."""
    import pyarrow.parquet as pq

    schema = pq.read_schema(path)
    names, categorical = _columns(schema)
    text = [field.name for field in schema if field.type in (pa.string(), pa.large_string())]
    file = pq.ParquetFile(path, read_dictionary=text)
    kept = [name for name in schema.names if name in names]

    def load(position: int, name: str) -> Cells:
        column = file.read([kept[position]], use_threads=False).column(kept[position])
        return _typed_cells(name, column, categorical.get(kept[position]))

    return Source(kept, file.metadata.num_rows, load)


def open_parquet_folder(folder: Path) -> Source:
    """The Parquet files below a folder, in the order of their names. A folder such as `year=2024` gives a column."""
    import pyarrow.dataset as ds

    def is_part(file: Path) -> bool:
        hidden = any(name[0] in "._" for name in file.relative_to(folder).parts)
        return file.is_file() and not hidden and file.suffix.lower() in (".parquet", ".pq", "")

    if not (files := sorted(str(file) for file in folder.rglob("*") if is_part(file))):
        raise MbsplitError("it is a folder with no Parquet file in it")
    layout = {"format": "parquet", "partitioning": "hive", "partition_base_dir": str(folder)}
    first = ds.dataset(files, **layout)
    # The first file alone would hide a column that only later ones have, or that is empty in it.
    schemas = [first.schema, *(part.physical_schema for part in first.get_fragments())]
    dataset = ds.dataset(files, pa.unify_schemas(schemas, promote_options="permissive"), **layout)
    names, categorical = _columns(dataset.schema)
    kept = [name for name in dataset.schema.names if name in names]

    def load(position: int, name: str) -> Cells:
        return _typed_cells(name, dataset.to_table([kept[position]]).column(0), categorical.get(kept[position]))

    return Source(kept, dataset.count_rows(), load)


def _columns(schema: pa.Schema) -> tuple[set[str], dict[str, bool]]:
    """The names of the columns that are not a DataFrame's index, and whether each of its categoricals was ordered.

    Any other unordered dictionary is a way of storing text, whose order tells only which row came first.
    """
    pandas = schema.pandas_metadata or {}
    index = {name for name in pandas.get("index_columns", ()) if isinstance(name, str)}
    categorical = {
        column["field_name"]: bool((column.get("metadata") or {}).get("ordered"))
        for column in pandas.get("columns", ())
        if column["pandas_type"] == "categorical"
    }
    return set(schema.names) - index, categorical


def _typed_cells(name: str, column: pa.Array | pa.ChunkedArray, categorical: bool | None = None) -> Cells:
    """For a column that was a pandas categorical, `categorical` says whether it was ordered."""
    kind = column.type
    if pa.types.is_list(kind) and pa.types.is_string(kind.value_type):
        column = pc.binary_join(column, ";")  # as in a column of interventions
    elif categorical is not None and not pa.types.is_dictionary(kind):
        states = column.unique().drop_null().sort()  # Parquet keeps the declared order of text alone
        column = pa.DictionaryArray.from_arrays(pc.index_in(column, states).combine_chunks(), states)
    ordered = getattr(kind, "ordered", False) or bool(categorical)
    return from_arrow(name, chunks_of(column), ordered or categorical is not None)._replace(ordered=ordered)


def _to_arrow(values: "pd.Series | pd.Index") -> pa.Array | pa.ChunkedArray:
    """Arrow's own conversion, or each value's text where types are mixed or particular to pandas."""
    try:
        array = pa.array(values.array if values.dtype != object else values.to_numpy(), from_pandas=True)
        if not isinstance(array.type, pa.BaseExtensionType):
            return array
    except (pa.ArrowException, OverflowError):
        pass
    return pa.array(values.astype(object).map(str, na_action="ignore"), pa.string(), from_pandas=True)
