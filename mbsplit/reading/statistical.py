"""The files of SPSS, Stata and SAS, with their value labels and their declared missing values."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyreadstat

from mbsplit.errors import MbsplitError, one_line
from mbsplit.reading.cells import Cells, Source, from_arrow
from mbsplit.reading.limits import check_size
from mbsplit.reading.options import ReadOptions

_READERS: dict[str, Any] = {
    ".sav": pyreadstat.read_sav,
    ".zsav": pyreadstat.read_sav,
    ".por": pyreadstat.read_por,
    ".dta": pyreadstat.read_dta,
    ".sas7bdat": pyreadstat.read_sas7bdat,
    ".xpt": pyreadstat.read_xport,
}


def open_statistical(path: Path, options: ReadOptions) -> Source:
    """SAS keeps its labels in a catalogue, which is read if it lies beside the file."""
    read, suffix = _READERS[path.suffix.lower()], path.suffix.lower()
    keywords: dict[str, Any] = {"encoding": options.encoding} if options.encoding and suffix != ".por" else {}
    try:
        _, about = read(str(path), metadataonly=True, **keywords)
        check_size(about.number_rows or 0, about.number_columns)
        columns, about = read(str(path), output_format="dict", **keywords)
        labels = about.variable_value_labels
        catalogues = [
            file for file in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")) if file.exists()
        ]
        if suffix == ".sas7bdat" and catalogues:
            formats = pyreadstat.read_sas7bcat(str(catalogues[0]), **keywords)[1].value_labels
            labels = {name: formats.get(chosen, {}) for name, chosen in about.variable_to_label.items()}
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, OverflowError) as error:
        raise MbsplitError(f"it is not a {suffix} file that can be read ({one_line(error)})") from error
    names = list(columns)

    def load(position: int, name: str) -> Cells:
        written = names[position]
        cells = from_arrow(name, [pa.array(columns[written], from_pandas=True)])
        if name in options.numeric or name in options.cuts:
            return cells
        return _labelled(cells, labels.get(written, {}), about.variable_measure.get(written) == "ordinal", options)

    return Source(names, len(columns[names[0]]) if names else 0, load)


def _labelled(cells: Cells, labels: Mapping[Any, str], ordinal: bool, options: ReadOptions) -> Cells:
    """The labels as states in the order of their codes. If only some codes have one, the codes stay as they are."""
    codes = cells.values.to_pylist()
    given = {text.removeprefix(f"{cells.name}=") for text in options.missing}
    absent = {None, "", *(code for code in labels if isinstance(code, int | float) and f"{code:.15g}" in given)}
    used = sorted(set(codes) - absent)
    if not used or not all(code in labels for code in used):
        return cells
    place = {code: at for at, code in enumerate(used)}
    indices = np.array([place.get(code, len(used)) for code in codes])[cells.indices]
    return Cells(cells.name, pa.array([*(labels[code] for code in used), None], pa.string()), indices, True, ordinal)
