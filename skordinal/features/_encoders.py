"""How each kind of column becomes numbers. A gap becomes NaN."""

import re
from typing import Protocol

import numpy as np
import pandas as pd
from sklearn.preprocessing import OneHotEncoder

from ..tables import GAPS, NumberFormat, folded, listed, quoted
from ._column import Column, some_rows
from ._dates import day_comes_first, read_dates
from ._sentinels import find_sentinels, is_machine_limit

MAX_CATEGORIES = 30
_DAY = 86_400
_YEAR = 365.2425 * _DAY
_TEXT_COMPONENTS = 16
_MAX_LETTERS = 2_000_000
_TEXT_SAMPLE = 10_000
_TEXT_LENGTH = 5_000


class Encoder(Protocol):
    kind: str

    def transform(self, column: Column) -> np.ndarray:
        """Return a row of features for each row."""


class NumberEncoder:
    kind = "number"

    def __init__(self, number_format: NumberFormat, values: np.ndarray) -> None:
        self._format = number_format
        self._sentinels = find_sentinels(values)

    def transform(self, column: Column) -> np.ndarray:
        values = column.numbers(self._format)
        _report_unread(column, values, "a number like the others")
        coded = np.isin(values, self._sentinels) | is_machine_limit(values)
        _report_gaps(column, coded, 'a code for "missing"')
        return np.where(coded, np.nan, values)[column.codes, None]


class DateEncoder:
    """The moment itself, and the cycles that the column spans more than once."""

    kind = "date"

    def __init__(self, column: Column) -> None:
        day_first = day_comes_first(column.spellings)
        if day_first is None:
            column.warn(
                f"no date shows whether the day or the month comes first in "
                f"{quoted(column.sample[0])}. Reading the month first; if that is wrong, write "
                "the dates as 2024-01-31."
            )
        self._day_first = bool(day_first)
        seconds = read_dates(column.sample, self._day_first)
        seconds = seconds[~np.isnan(seconds)]
        span = np.ptp(seconds) if len(seconds) else 0
        self._periods = [_YEAR] if span > 1.5 * _YEAR else []
        if span > 1.5 * _DAY and (seconds % _DAY).any():
            self._periods.append(_DAY)
        self._weekends = span > 10 * _DAY

    def transform(self, column: Column) -> np.ndarray:
        # A later file may have been saved in another country.
        day_first = day_comes_first(column.spellings)
        seconds = read_dates(column.spellings, self._day_first if day_first is None else day_first)
        _report_unread(column, seconds, "a date like the others")
        features = [seconds / _DAY]
        for period in self._periods:
            angle = 2 * np.pi * (seconds % period) / period
            features += [np.sin(angle), np.cos(angle)]
        if self._weekends:
            features.append((seconds // _DAY + 3) % 7 // 5)  # 1970 began on a Thursday.
        return np.column_stack(features)[column.codes]


class CategoryEncoder:
    """A feature for each value that is common enough to learn about."""

    kind = "category"

    def __init__(self, column: Column) -> None:
        counts = column.counts.sort_index()
        common = counts[counts >= min(0.005 * counts.sum(), counts.nlargest(2).min())]
        levels = common.nlargest(MAX_CATEGORIES).index.sort_values().tolist()
        self._encoder = OneHotEncoder(
            categories=[levels], handle_unknown="ignore", sparse_output=False
        ).fit(np.array(levels, dtype=object)[:, None])
        self._known = set(counts.index)
        self._first = int(len(counts) == 2)  # One of two values says it all.

    def transform(self, column: Column) -> np.ndarray:
        features = self._encoder.transform(column.keys[:, None])[:, self._first :]
        unseen = np.array([key not in self._known for key in column.keys])
        features[unseen] = np.nan
        _report_gaps(column, unseen & (column.keys != ""), "not a value of the first table")
        return features[column.codes]


class TextEncoder:
    """Latent semantic analysis, of runs of letters, which suits typos and every script.

    A great deal of prose is analysed by words, which is several times quicker and nearly as good.
    """

    kind = "text"

    def __init__(self, column: Column) -> None:
        from skrub import StringEncoder  # Over a second to import, so only when there is text.

        texts = _texts(column.keys[column.codes[some_rows(len(column.codes), _TEXT_SAMPLE)]])
        n_words = np.mean([len(re.findall(r"\w\w+", cell)) for cell in column.sample])
        n_spaces = np.mean([cell.count(" ") for cell in column.sample])
        by_word = min(n_words, n_spaces) >= 3 and sum(map(len, column.keys)) > _MAX_LETTERS
        self._encoder = StringEncoder(
            n_components=max(1, min(_TEXT_COMPONENTS, len(set(column.sample)) // 5)),
            analyzer="word" if by_word else "char_wb",
            ngram_range=(1, 1) if by_word else (3, 4),
            random_state=0,
        ).fit(texts)

    def transform(self, column: Column) -> np.ndarray:
        features = self._encoder.transform(_texts(column.keys)).to_numpy(float)
        return features[column.codes]


def _texts(keys: np.ndarray) -> pd.Series:
    return pd.Series([key[:_TEXT_LENGTH] for key in keys], name="text")


def _report_unread(column: Column, values: np.ndarray, expected: str) -> None:
    unread = np.isnan(values)
    for at in np.flatnonzero(unread):
        unread[at] = folded(column.spellings[at]) not in GAPS
    _report_gaps(column, unread, f"not {expected}")


def _report_gaps(column: Column, spellings: np.ndarray, reason: str) -> None:
    if spellings.any():
        count = int(spellings[column.codes].sum())
        examples = listed((quoted(column.spellings[at]) for at in np.flatnonzero(spellings)), 3)
        column.warn(f"{examples} is {reason}; read as blank in {count:,} row{'s' * (count > 1)}.")
