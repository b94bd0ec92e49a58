"""Dates as people write them: 2024-01-31, 31/01/2024, 1/31/24, 31.01.2024, 31 Jan 2024."""

import re
import warnings
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..tables import folded, words_of

_YEAR = r"(?:1[6-9]|2[0-2])[0-9]{2}"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"[0-9]{1,2}(?:st|nd|rd|th|\.)?"
_TIME = r"(?:(?:t|,? )[0-9]{1,2}:[0-9]{2}.{0,24})?"
_YEAR_FIRST = re.compile(rf"{_YEAR}(?:[./-][0-9]{{1,2}}[./-]|[/-])[0-9]{{1,2}}{_TIME}")
_YEAR_LAST = re.compile(rf"([0-9]{{1,2}})([./-]) ?([0-9]{{1,2}})\2 ?({_YEAR}|[0-9]{{2}})({_TIME})")
_NAMED_MONTH = re.compile(
    rf"(?:[a-z]{{3,9}},? )?(?:{_DAY}[ /-]?{_MONTH}|{_MONTH} {_DAY}),?[ /-]?(?:{_YEAR}|[0-9]{{2}})"
    rf"{_TIME}|{_MONTH}[ -]{_YEAR}"
)
# A spreadsheet's count of days, from 1954 to 2064, shown when a date has lost its format.
_SERIAL = re.compile(r"[2-5][0-9]{4}(\.[0-9]+)?")
_SERIAL_OF_1970 = 25_569
_DATE_NAME = re.compile(r"(.* )?(date|datum|day|when|created|updated|timestamp)( .*)?|.* (at|on)")


def holds_serial_dates(name: str, cells: Iterable[str]) -> bool:
    """Whether a column is named as dates and holds a spreadsheet's numbers for them."""
    return bool(_DATE_NAME.fullmatch(words_of(name))) and all(map(_SERIAL.fullmatch, cells))


def looks_like_date(cell: str) -> bool:
    """Whether a folded cell has the shape of a date."""
    return any(shape.fullmatch(cell) for shape in (_YEAR_FIRST, _YEAR_LAST, _NAMED_MONTH))


def day_comes_first(cells: Iterable[str]) -> bool | None:
    """Whether 01/02/2024 is in February among these cells, or None if none of them tells."""
    votes, in_doubt = 0, False
    for match in filter(None, (_YEAR_LAST.fullmatch(cell.strip().lower()) for cell in cells)):
        first, second = int(match[1]), int(match[3])
        votes += (first > 12 or match[2] == ".") - 2 * (second > 12)
        in_doubt |= first != second
    return None if in_doubt and not votes else votes > 0


def read_dates(cells: Iterable[str], day_first: bool) -> np.ndarray:
    """Return each cell's seconds since 1970 (UTC if it has a zone), or NaN if it is no date."""
    texts = pd.Series([_year_first(folded(cell), day_first) for cell in cells], dtype=object)
    seconds = _seconds(texts, "ISO8601")
    # One by one, and so a hundred times slower: only for what is left.
    rest = np.isnan(seconds) & texts.notna().to_numpy()
    seconds[rest] = _seconds(texts[rest], "mixed")
    return seconds


def _year_first(cell: str, day_first: bool) -> str | None:
    """Reorder a date, since pandas would read 13/01 day first and 12/01 month first."""
    if match := _YEAR_LAST.fullmatch(cell):
        first, _, second, year, time = match.groups()
        day, month = (first, second) if day_first else (second, first)
        if len(year) == 2:
            year = ("20" if int(year) < 69 else "19") + year  # As POSIX has it.
        return f"{year}-{month:0>2}-{day:0>2}{time.upper()}" if int(month) <= 12 else None
    if _SERIAL.fullmatch(cell):
        return str(np.datetime64(round((float(cell) - _SERIAL_OF_1970) * 86_400), "s"))
    return cell.upper() if looks_like_date(cell) else None


def _seconds(texts: pd.Series, spelling: str) -> np.ndarray:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About zone names, which shift a time by hours at most.
        moments = pd.to_datetime(texts, format=spelling, errors="coerce", utc=True)
    naive = moments.dt.tz_localize(None).to_numpy().astype("datetime64[s]")
    return (naive - np.datetime64(0, "s")) / np.timedelta64(1, "s")
