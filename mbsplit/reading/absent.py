"""The words and numbers that people put where there is no answer."""

import re
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

ALWAYS_MISSING = ("", "?", "*", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")

_DASHES = frozenset({"-", "--", "---", "–", "—"})
_STATA = {f".{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"}
_MARKERS = _DASHES | _STATA | {"na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "none", "missing", "\\n", "."}
_ALSO_WORDS = frozenset({"None", "none", "NONE", "Na", "Nan", "Nat", "nat", "NAT"})
_REGIONS = frozenset({"EU", "EMEA", "APAC", "LATAM", "ROW"})
_NINES_AMONG_WORDS = re.compile("-9+|999+")
_GENOTYPE = re.compile("[ABCGT]{2}")

_NINES = [10**digits - 1 for digits in range(1, 10)]
_SIZES = {size for n in _NINES for size in (n, n - 1, n - 2, n // 9 * 8, n // 9 * 7)} | {99.9, 99.99, 999.9, 999.99}
_CODES = np.array(sorted({-1, -2, -3, *_SIZES, *(-size for size in _SIZES)}), np.float64)
_MOST_CODES = 5


def is_marker(word: str) -> bool:
    """Whether a word, such as "NA", means missing among numbers."""
    return word.lower() in _MARKERS


def markers_among_words(words: Collection[str], quoted: bool) -> set[str]:
    """The words of a column of text that mean missing. If the file has `quoted` its text, its "NA" is text."""
    markers = {word for word in words if is_marker(word)} - _ALSO_WORDS
    with_digits = {word for word in words if any(map(str.isdigit, word))}
    if all(map(_NINES_AMONG_WORDS.fullmatch, with_digits)):
        markers |= with_digits
    if not markers:
        return markers
    others = set(words) - markers
    if quoted or _are_codes_like_na(others):
        markers.discard("NA")
    if len(others) < 2 or any("+" in word and len(word) < 4 for word in others):  # The dash is "no", or a minus.
        markers -= _DASHES
    return markers


def _are_codes_like_na(words: set[str]) -> bool:
    """Whether "NA" would be at home among these, as North America or Namibia."""
    pairs = [word for word in words if len(word) == 2 and word.isalpha() and word.isupper()]
    if words & _REGIONS:
        return True
    return 2 * len(pairs) > len(words) and not all(map(_GENOTYPE.fullmatch, pairs)) and not words <= {"SI", "NO", "OK"}


def codes_among_numbers(numbers: NDArray[np.float64], counts: NDArray[np.float64]) -> tuple[list[float], list[float]]:
    """Which of a column's rising, distinct, finite numbers are surely codes for no answer, and which may be.

    A code is a number such as -99, 999 or 98 that stands apart from the others. `counts` has the rows of each.
    """
    if len(numbers) < 3 or np.array_equal(numbers, -numbers[::-1]):  # as on a scale from -3 to 3 with no 0
        return [], []
    like_code = _CODES[np.searchsorted(_CODES[:-1], numbers)] == numbers
    if not like_code.any():
        return [], []
    low = _run_apart(-numbers[::-1], counts[::-1], like_code[::-1], _leading(like_code[::-1]), below=True)
    high = _run_apart(numbers[low:], counts[low:], like_code[low:], 0, below=False)
    rest = numbers[low : len(numbers) - high]
    lows, highs = numbers[:low].tolist(), numbers[len(numbers) - high :].tolist()
    span = rest[-1] - rest[0]
    sure = lows if lows and -lows[0] in _NINES and (rest[0] >= 0 or rest[0] - lows[-1] > 10 * span) else []
    if highs and highs[-1] in _NINES[2:] and len(rest) > 20 and highs[0] - rest[-1] > 5 * span:
        sure = sure + highs
    # Among numbers of either sign, a code shows only by how often it comes.
    usual = counts[~like_code & (numbers != 0)].max(initial=1)
    piled = numbers[like_code & (numbers <= -97) & (counts >= 5 * usual)].tolist()
    return sure, sorted({*lows, *highs, *piled} - {*sure})


def _leading(like_code: NDArray[np.bool_]) -> int:
    """How many of the first few values look like codes, and so may not be counted among the others."""
    return int(np.cumprod(like_code[:_MOST_CODES]).sum())


def _run_apart(
    numbers: NDArray[np.float64], counts: NDArray[np.float64], like_code: NDArray[np.bool_], skip: int, below: bool
) -> int:
    """How many of the last numbers are codes that stand apart. For those `below`, all come negated and reversed.

    The first `skip` numbers may be codes of the other end, and are left out of the comparison if they are large.
    """
    skip = int(np.count_nonzero(np.abs(numbers[:skip]) > 96))
    for size in range(min(_leading(like_code[::-1]), len(numbers) - skip - 2), 0, -1):
        rest, first, rows = numbers[skip:-size], numbers[-size], counts[-size:].sum()
        if first <= 0:
            continue
        steps, gap, span = np.diff(rest), first - rest[-1], rest[-1] - rest[0]
        if below and rest[-1] <= 0:  # The only negative numbers.
            apart = first > 76 or (gap > 1.5 * np.median(steps) and (rows >= 3 or gap > span))
        elif first > 76:
            apart = gap > span * (0.5 if below else 2) or (rows >= 3 and gap > 10 * steps.max())
        else:  # A 9 after the answers 1 to 5.
            apart = numbers[-1] == 9 and rows >= 5 and gap >= 2 + (size > 1 or span < 6) and (steps == 1).all()
        if apart:
            return size
    return 0
