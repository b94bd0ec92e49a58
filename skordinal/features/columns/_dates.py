"""Dates as people write them: 2024-01-31, 31/01/2024, 1/31/24, 31.01.2024, 31 Jan 2024."""

import re
import warnings
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ...tables import folded
from ._column import Column, few, words_of

_YEAR = r"(?:1[6-9]|2[0-2])[0-9]{2}"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"[0-9]{1,2}(?:st|nd|rd|th|\.)?"
_TIME = r"(?:(?:t|,? )[0-9]{1,2}:[0-9]{2}.{0,24})?"
_YEAR_FIRST = re.compile(rf"{_YEAR}(?:[./-][0-9]{{1,2}}[./-]|[/-])[0-9]{{1,2}}{_TIME}")
_YEAR_LAST = re.compile(rf"([0-9]{{1,2}})([./-]) ?([0-9]{{1,2}})\2 ?({_YEAR}|[0-9]{{2}})({_TIME})")
_ISO = rf"{_YEAR}-[0-9]{{2}}-[0-9]{{2}}(?:[T ][0-9:.+Z-]+)?"
_MAYBE_YEAR_LAST = r" *[0-9]{1,2}[./-].*"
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


def day_comes_first(column: Column) -> bool | None:
    """Whether 01/02/2024 is in February in this column. None if no cell tells, or many disagree."""
    days = months = 0
    for match in _years_last(column):
        months += int(match[3]) > 12
        days += int(match[3]) <= 12 and (int(match[1]) > 12 or match[2] == ".")
    return days > months if max(days, months) > 10 * min(days, months) else None


def doubtful_date(column: Column) -> str | None:
    """Return a cell whose day and month could be swapped, if there is one."""
    swappable = (m[0] for m in _years_last(column) if 12 >= int(m[1]) != int(m[3]) <= 12)
    return min(swappable, default=None)


def _years_last(column: Column) -> Iterable[re.Match[str]]:
    cells = column.matching(_MAYBE_YEAR_LAST)[1]
    return filter(None, (_YEAR_LAST.fullmatch(cell.strip().lower()) for cell in cells))


def read_dates(column: Column, day_first: bool) -> np.ndarray:
    """Return each value's seconds since 1970 (UTC if it has a zone), or NaN if it is no date."""
    if column.type == "date":
        return np.append(_seconds(column.values), np.nan)
    seconds = np.full(len(column.frequencies), np.nan)
    positions, texts = column.matching(_ISO)
    seconds[positions] = _seconds(texts)
    rest = column.unread(seconds)
    texts = pd.Index([_year_first(folded(cell), day_first) for cell in column.spell(rest)], object)
    seconds[rest] = _seconds(texts)
    # One by one, and so a hundred times slower: only for what is left.
    left = np.isnan(seconds[rest]) & texts.notna()
    seconds[rest[left]] = _seconds(texts[left], "mixed")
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


def _seconds(dates: pd.Index, spelling: str = "ISO8601") -> np.ndarray:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About zone names, which shift a time by hours at most.
        moments = pd.to_datetime(dates, format=spelling, errors="coerce", utc=True, cache=False)
    naive = moments.tz_localize(None).to_numpy().astype("datetime64[s]")
    return (naive - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def dates_as_in(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """The texts of ``new`` in the columns of ``old``, with each date spelt as ``old`` spells it.

    A spreadsheet saves dates in its own way. A column stays as it is if, in either table, nothing
    tells whether the day or the month comes first.
    """
    new = new[old.columns].copy()
    for name in old:
        columns = Column(name, old[name]), Column(name, new[name])
        if not any(looks_like_date(cell) for column in columns for cell in few(column.sample)):
            continue
        if any(day_comes_first(column) is None and doubtful_date(column) for column in columns):
            continue
        before, after = map(_seconds_by_spelling, columns)
        spellings = dict(zip(before, before.index, strict=True))
        respelt = after[after != before.reindex(after.index)].map(spellings).dropna()
        new[name] = new[name].map(respelt).fillna(new[name])
    return new


def _seconds_by_spelling(column: Column) -> pd.Series:
    seconds = pd.Series(read_dates(column, bool(day_comes_first(column))), column.spellings)
    return seconds[~seconds.index.duplicated()].dropna()  # A long column may keep its repeats.
