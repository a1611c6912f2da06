"""Arcs, latent posteriors and predictions as CSV and Parquet."""

import os
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mbsplit.errors import MbsplitError
from mbsplit.files import check_writable, replacing
from mbsplit.formats import network_of
from mbsplit.model.network import Network
from mbsplit.model.result import Result

_FORMULA_STARTS = ("=", "+", "-", "@")
_SIGNS_OR_NUMBER = re.compile(r"[+-]+|[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_CELLS_AT_A_TIME = 5_000_000  # pandas takes 100,000, and pays for every column each time


def arcs_csv(model: Network | Result) -> bytes:
    return csv(arc_table(model))


def arcs_parquet(model: Network | Result) -> bytes:
    return parquet(arc_table(model))


def latents_csv(result: Result) -> bytes:
    return csv(_latent_table(result))


def latents_parquet(result: Result) -> bytes:
    return parquet(_latent_table(result))


def arc_table(model: Network | Result) -> pd.DataFrame:
    """The network's arcs, then any others to which the posterior gives some probability."""
    arcs, strengths = model.graph.edges, network_of(model).strengths
    probabilities = model.arc_probabilities if isinstance(model, Result) else {}
    others = sorted((arc for arc in probabilities if arc not in arcs), key=lambda arc: (-probabilities[arc], arc))
    rows = [
        {"parent": arc[0], "child": arc[1], "in_network": arc in arcs}
        | {"determined": arc in arcs and arcs[arc]["determined"]}
        | (model.belief(*arc) if isinstance(model, Result) else {})
        | (vars(strengths[arc]) if arc in arcs else {"sign": ""})
        for arc in [*arcs, *others]
    ]
    headings = ["parent", "child", "probability", "adjacency", "determined", "in_network", "strength", "sign"]
    return pd.DataFrame(rows, columns=headings)


def distribution_table(name: str, states: list[str], probabilities: NDArray[np.float64]) -> pd.DataFrame:
    """For each row, the most probable state under `name`, then each state's probability under `name=state`."""
    table = pd.DataFrame(probabilities, columns=[f"{name}={state}" for state in states])
    best = np.where(np.isnan(probabilities).any(axis=1), -1, probabilities.argmax(axis=1))
    table.insert(0, name, pd.Categorical.from_codes(best, states))
    return table


def numbered(rows: int, tables: list[pd.DataFrame]) -> pd.DataFrame:
    """The tables side by side, after the number of each row from 1. A heading that repeats gets a suffix."""
    table = pd.concat([pd.DataFrame({"row": np.arange(1, rows + 1)}), *tables], axis=1)
    headings: dict[str, None] = {}
    for heading in table.columns:
        while heading in headings:
            heading += "_"
        headings[heading] = None
    return table.set_axis(list(headings), axis=1)


def csv(table: pd.DataFrame) -> bytes:
    """A spreadsheet runs a cell that looks like a formula, so such text gets an apostrophe in front."""
    texts = {*table.select_dtypes(exclude=["number", "bool", "datetime"])}
    safe = pd.DataFrame({name: each.map(_inert) if name in texts else each for name, each in table.items()}, copy=False)
    rows = max(_CELLS_AT_A_TIME // len(table.columns), 1)
    # With CRLF, as RFC 4180 has it, a cell that holds either character is quoted.
    return safe.rename(columns=_inert).to_csv(index=False, lineterminator="\r\n", chunksize=rows).encode()


def parquet(table: pd.DataFrame) -> bytes:
    return table.to_parquet(index=False, compression="zstd")


def table_saver(path: str | os.PathLike[str]) -> Callable[[pd.DataFrame], None]:
    """Check now that `path` can take a table, and give the function that writes one there."""
    if not (write := {".csv": csv, ".parquet": parquet}.get(Path(path).suffix.lower())):
        raise MbsplitError(f"cannot write {path}: the name must end in .csv or .parquet")
    check_writable(path)

    def save(table: pd.DataFrame) -> None:
        with replacing(path) as draft:
            draft.write_bytes(write(table))

    return save


def _latent_table(result: Result) -> pd.DataFrame:
    """A trait has its score and that score's standard error, and any other latent its states' probabilities."""
    posteriors, scores, tables = result.latent_posteriors, result.latent_scores, []
    for name in dict.fromkeys(latent for latent, _ in posteriors.columns):
        chances = posteriors[name].to_numpy()
        if name in scores:
            score = scores[name].to_numpy()
            variance = chances @ np.square(result.network[name].trait or ()) - score**2
            tables.append(pd.DataFrame({name: score, f"{name}_error": np.sqrt(variance.clip(0))}))
        else:
            tables.append(distribution_table(name, list(posteriors[name]), chances))
    return numbered(len(posteriors), tables)


def _inert(cell: object) -> object:
    if isinstance(cell, str) and (cell.lstrip().startswith(_FORMULA_STARTS) or cell.startswith(("\t", "\r"))):
        return cell if _SIGNS_OR_NUMBER.fullmatch(cell) else f"'{cell}"
    return cell
