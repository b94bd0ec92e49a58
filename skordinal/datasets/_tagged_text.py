"""A table with text and a column of separated tags, read in chunks as matrices."""

import functools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer

from ..tables import GAPS, Table, folded, iter_table, listed, quoted

MAX_TAGS = 20_000
_CHUNK_ROWS = 5_000
_SEPARATORS = (";", "|", ",")
_USUAL_HEADINGS = ("tags", "tag", "labels", "label", "categories", "topics", "keywords")
# One letter is a word too ("C", "R"), and so is each sign of scripts written without spaces.
_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff"
_WORD = rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+"
# How pandas and JSON write a list of strings.
_LIST = re.compile(r"\[\s*(['\"].*)?\]", re.DOTALL)
_LIST_ITEM = re.compile(r"'([^']*)'|\"([^\"]*)\"")


class TaggedText:
    """The columns, tag separator and tags of a training table, found in one pass over it.

    ``tags`` holds each tag as first typed, the most frequent first. Letter case and spacing do
    not make a tag different.
    """

    def __init__(
        self,
        path: Path,
        *,
        text: Sequence[str] = (),
        tags: str | None = None,
        separator: str | None = None,
        **reading: Any,
    ) -> None:
        if separator == "":
            raise ValueError("--tag-separator cannot be empty.")
        self._reading = reading
        self.separator = " " if separator == "space" else separator
        self.text_columns = list(text)
        self.n_rows = self.n_untagged = 0
        counts: Counter[str] = Counter()
        spellings: dict[str, str] = {}
        has_text = False
        for table in self.tables(path):
            if not self.n_rows:
                self.tag_column = _tag_column(table, tags)
                self.text_columns = _text_columns(table, text, self.tag_column)
            cells = table.cells[self.tag_column]
            self.separator = self.separator or _separator(table, self.tag_column)
            for cell, repeats in Counter(cells).items():
                found = self._split(cell)
                self.n_untagged += repeats * (not found)
                for key, spelling in found.items():
                    counts[key] += repeats
                    spellings.setdefault(key, spelling)
            self.n_rows += len(table)
            has_text = has_text or any(map(str.strip, table.cells[self.text_columns].values.flat))
            if len(counts) > MAX_TAGS:
                raise ValueError(
                    f"{quoted(self.tag_column)} in {table.name} holds over {MAX_TAGS:,} different "
                    "tags. Check --tags and --tag-separator, or drop the rarest."
                )
        if not has_text:
            raise ValueError(f"The text in {path.name} is blank in every row. Check --text.")
        if len(counts) < 2:
            raise ValueError(
                f"{path.name} has fewer than two different tags, so there is nothing to rank. "
                "Check --tags and --tag-separator."
            )
        self.separator = self.separator or ";"
        self._columns = {key: column for column, (key, _) in enumerate(counts.most_common())}
        self.tags = [spellings[key] for key in self._columns]

    def tables(self, path: Path) -> Iterator[Table]:
        """The chunks of the training table, or of another like it."""
        expected = self.text_columns[0] if self.text_columns else None
        return iter_table(path, chunk_rows=_CHUNK_ROWS, has_column=expected, **self._reading)

    def features(self, table: Table, n_features: int) -> sparse.csr_matrix:
        """Which words each row holds, hashed."""
        columns = [table.cells[table.column(name)] for name in self.text_columns]
        words = HashingVectorizer(
            n_features=n_features,
            preprocessor=folded,
            token_pattern=_WORD,
            binary=True,
            norm=None,
            alternate_sign=False,
        )
        return words.transform(map(" ".join, zip(*columns, strict=True)))

    def labels(self, table: Table) -> tuple[sparse.csr_matrix | None, int]:
        """The 0/1 matrix, or None with no column of tags; and how many uses of tags are new."""
        try:
            cells = table.cells[table.column(self.tag_column)]
        except ValueError:
            return None, 0
        split = functools.cache(self._split)
        found = [[self._columns.get(key, -1) for key in split(cell)] for cell in cells]
        rows = np.repeat(np.arange(len(found)), [len(row) for row in found])
        columns = np.array([column for row in found for column in row], dtype=np.intp)
        known = columns >= 0
        entries = np.ones(known.sum(), np.int8), (rows[known], columns[known])
        return sparse.csr_matrix(entries, shape=(len(found), len(self.tags))), int((~known).sum())

    def _split(self, cell: str) -> dict[str, str]:
        """A cell's tags as typed, by their folded form."""
        if folded(cell) in GAPS:
            return {}
        if _LIST.fullmatch(cell.strip()):
            parts = [single or double for single, double in _LIST_ITEM.findall(cell)]
        else:
            parts = cell.splitlines()
            if self.separator:
                parts = [part for line in parts for part in line.split(self.separator)]
        return {key: part.strip() for part in parts if (key := folded(part))}


def _tag_column(table: Table, name: str | None) -> str:
    if name is not None:
        return table.column(name)
    for heading in _USUAL_HEADINGS:
        if usual := [column for column in table.cells if folded(column) == heading]:
            return usual[0]
    raise ValueError(f"Say with --tags which column holds the tags. {_columns(table)}")


def _text_columns(table: Table, names: Sequence[str], tag_column: str) -> list[str]:
    others = [column for column in table.cells if column != tag_column]
    columns = [table.column(name) for name in names]
    columns = columns or [column for column in others if folded(column) == "text"]
    if not columns:  # trailing separators leave empty columns, and a row number is no text
        columns = [
            name for name in others if any(map(re.compile(r"[^\W\d]").search, table.cells[name]))
        ]
        if len(columns) != 1:
            raise ValueError(f"Say with --text which column holds the text. {_columns(table)}")
    if tag_column in columns:
        raise ValueError(f"{quoted(tag_column)} cannot be both the text and the tags.")
    return columns


def _columns(table: Table) -> str:
    return f"The columns of {table.name} are {listed(map(quoted, table.cells))}."


def _separator(table: Table, column: str) -> str | None:
    """The one separator that the cells use, or None if they show none."""
    seen: dict[str, int] = {}
    spaces = whole_lists = False
    for line, cell in zip(table.lines, map(str.strip, table.cells[column]), strict=True):
        if _LIST.fullmatch(cell):
            whole_lists = True
            continue
        whole_lists |= "\n" in cell
        spaces |= " " in cell
        for sign in _SEPARATORS:
            if sign in cell:
                seen.setdefault(sign, line)
    if len(seen) > 1:
        places = " and ".join(f"'{sign}' (line {line})" for sign, line in seen.items())
        raise ValueError(
            f"The tags in {table.name} hold {places}. Say with --tag-separator which divides them."
        )
    return next(iter(seen), " " if spaces and not whole_lists else None)
