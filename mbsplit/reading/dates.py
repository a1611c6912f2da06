"""Dates and times as numbers: a date in days since the start of 1970, and a time of day or a duration in hours."""

import math
import re
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

import numpy as np
from numpy.typing import NDArray

MICROSECONDS_AN_HOUR = 3600 * 10**6
MICROSECONDS_A_DAY = 24 * MICROSECONDS_AN_HOUR

_FIRST_SHORT_YEAR = 1940
"""A year of two digits lies in the hundred years from this one."""
_EXCEL_1970 = 25_569
_EXCEL_DAYS = (32_874, 54_789)
"""Excel's numbers for 1990 to 2050. Lower ones might count from 1960 or 1970, as other programs do."""
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
_CLOCK = r"(?P<clock>[T ,:]+\d{1,2}:\d\d[\d:.]*(?:\s?[ap]m)?(?: ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?))?)?"
_YEAR_FIRST = re.compile(rf"[12]\d{{3}}(?:([-/.])\d\d?\1\d\d?{_CLOCK}|[-/](?:0[1-9]|1[0-2])|-?Q[1-4])", re.I)
_IN_DIGITS = re.compile(rf"(\d\d?)([-/.])(0?[1-9]|[12]\d|3[01])\2(\d{{4}}|\d\d){_CLOCK}", re.I)
_IN_WORDS = re.compile(
    rf"(?:[a-z]{{3,9}},? )??(?P<day>{_DAY}[-/ ]?{_MONTH}|{_MONTH}(?:[-/ ]{_DAY}(?=[-/, ]))?)[-/, ]*"
    rf"(?P<year>\d{{4}}|\d\d){_CLOCK}",
    re.I,
)
_TIME = re.compile(
    r"(?:(-?\d{1,6}) days?,? \+?)?(-?)(\d{1,6}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?(?:\s?([ap])\.?m\.?)?", re.I
)


def is_date(text: str) -> bool:
    """Whether a text has the shape of a date. Parsers alone are too willing: they read "May" and "5-9" too."""
    return bool(_YEAR_FIRST.fullmatch(text) or _IN_DIGITS.fullmatch(text) or _IN_WORDS.fullmatch(text))


def date_orders(texts: Iterable[str]) -> dict[str, str]:
    """What dates such as 03/04/2024 show of their order, each finding with a date that shows it.

    The findings are "dmy", "mdy", and "either" for a date that the two orders would read differently.
    """
    shown: dict[str, str] = {}
    for found in filter(None, map(_IN_DIGITS.fullmatch, texts)):
        first, second = int(found[1]), int(found[3])
        if first > 31:
            shown.setdefault("ymd", found[0])
        elif second > 12:
            shown.setdefault("mdy", found[0])
        elif first > 12 or found[2] == ".":  # Those who write points put the day first.
            shown.setdefault("dmy", found[0])
        elif first != second:
            shown.setdefault("either", found[0])
    if "mdy" in shown and "." in shown.get("dmy", "")[:3] and int(shown["dmy"].partition(".")[0]) <= 12:
        del shown["dmy"]
    return shown


def parse_dates(texts: Sequence[str], order: str | None) -> NDArray[np.float64]:
    """Each text's day, or NaN if it is no date of the calendar. A time with a zone becomes UTC."""
    import pandas as pd

    plain = [_with_year_first(text, order) for text in texts]
    moments = pd.to_datetime(plain, format="mixed", utc=True, errors="coerce")
    return np.where(moments.isna(), np.nan, moments.as_unit("us").asi8 / MICROSECONDS_A_DAY)


def _with_year_first(text: str, order: str | None) -> str | None:
    """A date in a form that leaves the parser nothing to guess."""
    if _YEAR_FIRST.fullmatch(text):
        return f"{text[:4]}-{3 * int(text[-1]) - 2:02}" if text[-2] in "Qq" else text
    if found := _IN_DIGITS.fullmatch(text):
        part = dict(zip(order or "dmy", found.group(1, 3, 4), strict=True))
        if int(part["m"]) > 12:
            return None
        day = f"{_full_year(part['y'])}-{part['m']:0>2}-{part['d']:0>2}"
    elif found := _IN_WORDS.fullmatch(text):
        day = f"{re.sub('[-/.]', ' ', found['day'])} {_full_year(found['year'])}"
    else:
        return None
    return f"{day} {(found['clock'] or '').lstrip('Tt ,:')}".rstrip()


def _full_year(digits: str) -> int:
    return int(digits) if len(digits) > 2 else _FIRST_SHORT_YEAR + (int(digits) - _FIRST_SHORT_YEAR) % 100


def dates_in_numbers(numbers: NDArray[np.float64], named_as_date: bool) -> NDArray[np.float64] | None:
    """The days of numbers that are all dates, such as 20240324, or such as Excel's 45375 if they are named so."""
    known = numbers[~np.isnan(numbers)]
    if not len(known):
        return None
    low, high = known.min(), known.max()
    if named_as_date and _EXCEL_DAYS[0] <= low and high <= _EXCEL_DAYS[1]:
        return numbers - _EXCEL_1970
    if not (low >= 19000101 and high <= 21001231 and (named_as_date or len(known) > 4)):
        return None
    distinct, position = np.unique(known, return_inverse=True)
    if len(distinct) > 75_000 or (distinct != distinct.round()).any():  # more than those years have days
        return None
    days = parse_dates([f"{n // 10000}-{n // 100 % 100:02}-{n % 100:02}" for n in map(int, distinct)], None)
    if np.isnan(days).any():
        return None
    found = numbers.copy()
    found[~np.isnan(numbers)] = days[position]
    return found


def parse_time(text: str) -> float | None:
    """The hours of "16:30", "4:30 PM", "100:00:05" or "4 days 04:00:05"."""
    if not (found := _TIME.fullmatch(text)):
        return None
    days, minus, hours, minutes, seconds, half = found.groups()
    whole = int(hours) % 12 + 12 * (half.lower() == "p") if half else int(hours)
    microseconds = round(((24 * int(days or 0) + whole) * 3600 + int(minutes) * 60 + float(seconds or 0)) * 10**6)
    return (-microseconds if minus else microseconds) / MICROSECONDS_AN_HOUR


def spell_date(days: float) -> str:
    """As in "2024-03-24" or "2024-03-24 16:30:00"."""
    try:
        moment = datetime(1970, 1, 1) + timedelta(milliseconds=round(days * 86_400_000))
    except (OverflowError, ValueError):
        return f"day {days:g}"
    return moment.isoformat(" ").removesuffix(" 00:00:00")


def spell_time(hours: float) -> str:
    """As in "16:30" or "16:30:05"."""
    if not math.isfinite(hours):
        return str(hours)
    minutes, milliseconds = divmod(round(abs(hours) * 3_600_000), 60_000)
    seconds = f":{milliseconds / 1000:06.3f}".removesuffix(".000") if milliseconds else ""
    return f"{'-' * (hours < 0)}{minutes // 60:02}:{minutes % 60:02}{seconds}"
