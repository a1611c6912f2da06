"""Processor time on one core, with the compiled kernels already loaded."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

import pandas as pd

import mbsplit
from benchmarks import cases

Value = TypeVar("Value")


def timed(work: Callable[..., Value], *arguments: Any, **options: Any) -> tuple[Value, float]:
    start = time.process_time()
    return work(*arguments, **options), time.process_time() - start


def timed_learning(rows: pd.DataFrame, **options: Any) -> tuple[mbsplit.Result, float]:
    return timed(mbsplit.learn, rows, workers=1, **options)


def warm_up() -> None:
    """Compile or load the kernels for categories, numbers and latents, so that no timing includes that."""
    for name in ("twenty", "any-kind-hidden"):
        mbsplit.learn(cases.draw(name, 0, rows=500).rows, workers=1, effort=0.1)
