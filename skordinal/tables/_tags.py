"""Where a table holds its tags, and how they are written."""

import functools
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

from ._results import check_target, result_columns
from ._spelling import GAPS, folded, listed, quoted
from ._table import Table
from ._tag_cells import SEPARATORS, listed_tags, unwrapped

#: Where an export has people's tags, if the table had no column for them.
_OURS = "given_tags"
_HEADINGS = ("tags", "tag", "labels", "label", "categories", "topics", "keywords", _OURS)
#: Signs that names hold too, as in C#, AC/DC and "fine art".
_RARE_SEPARATORS = ("#", "/", "\t", "+", "&", "^", "~", ":", "·", "•", "、", "，", "；", " ")
_SPELT_OUT = {"space": " ", "tab": "\t"}
_MARKS = dict.fromkeys(["1", "1.0", "true", "yes", "y", "x", "✓"], True) | dict.fromkeys(
    ["0", "0.0", "false", "no", "n"], False
)
_NO = {key for key, mark in _MARKS.items() if not mark}

RowTags = list[str] | None


@dataclass(frozen=True)
class TagColumns:
    """Columns whose cells name tags or, if there are ``names``, that mark one tag each."""

    columns: list[str]
    names: list[str] | None = None
    #: None until some cell has shown it.
    separator: str | None = None
    #: Whether ``[a]`` is a list of one, and not a name with brackets. Likewise None at first.
    is_wrapped: bool | None = None
    #: The columns of marks that say no in so many words, and so say nothing by a blank.
    explicit: frozenset[str] = frozenset()

    @classmethod
    def find(
        cls, table: Table, columns: str | Sequence[str] | None = None, separator: str | None = None
    ) -> Self:
        if separator == "":
            raise ValueError("`tag_separator=` cannot be empty.")
        asked = [columns] if isinstance(columns, str) else columns
        found = _asked(table, asked) if asked else _usual(table)
        check_target(*found)
        has_marks = len(set(found.values())) > 1 and all(_marks(table, name) for name in found)
        names = list(found.values()) if has_marks else None
        return cls(list(found), names, separator and _SPELT_OUT.get(separator, separator))

    def in_table(self, table: Table) -> Self | None:
        """The same layout in another table, or None if that has no tags."""
        try:
            if self.names is not None:
                return type(self)(list(map(table.column, self.columns)), self.names)
            stems = {_stem(table.headings.get(name, name)) for name in self.columns}
            own = [name for name in table.cells if _stem(table.headings.get(name, name)) in stems]
            found = own if len(self.columns) > 1 else _asked(table, self.columns)
        except ValueError:
            return None
        return replace(self, columns=list(found)) if found else None

    def settled(self, table: Table, known: Collection[str] = ()) -> Self:
        """With what these rows show of how they are written. ``known`` tags are never divided."""
        if self.names is not None:
            marks = {name: set(map(folded, table.cells[name].unique())) for name in self.columns}
            explicit = {name for name, keys in marks.items() if keys & _NO}
            return replace(self, explicit=self.explicit | explicit)
        if self.separator is not None and self.is_wrapped is not None:
            return self
        whole, lines = set(map(folded, known)), dict[str, int]()
        for column in self.columns:
            for line, cell in zip(table.lines, table.cells[column].tolist(), strict=True):
                lines.setdefault(cell.strip(), line)
        lists = {cell: _listed(cell) for cell in lines}
        plain = [cell for cell in lines if lists[cell] is None and folded(cell) not in GAPS]
        is_wrapped = self.is_wrapped
        if is_wrapped is None and (
            inner := {folded(unwrapped(c)) for c in plain if unwrapped(c) != c}
        ):
            names = whole.union(
                map(folded, plain), *(map(folded, row or ()) for row in lists.values())
            )
            has_lists = any(tags and '"' not in cell for cell, tags in lists.items())
            is_all = all(unwrapped(cell) != cell for cell in plain)
            is_wrapped = bool(has_lists or inner & names or is_all)
        cells = {unwrapped(cell) if is_wrapped else cell: lines[cell] for cell in reversed(plain)}
        cells = {cell: line for cell, line in cells.items() if folded(cell) not in whole}
        sign = self.separator or _usual_separator(cells, table)
        is_one_column = len(self.columns) == 1 and not self._is_ours
        if sign is None and is_one_column and not any("\n" in cell for cell in cells):
            sign = _rare_separator(cells, whole, table)
        return replace(self, separator=sign, is_wrapped=is_wrapped)

    def read(self, table: Table) -> list[RowTags]:
        """Each row's tags as typed, or None where its cells are blank."""
        split = functools.cache(self._split)
        columns = [table.cells[name].tolist() for name in self.columns]
        rows: list[dict[str, str] | None] = []
        for line, *cells in zip(table.lines, *columns, strict=True):
            parts = []
            for at, cell in enumerate(cells):
                try:
                    parts.append(split(cell, at))
                except ValueError as reason:
                    raise ValueError(
                        f"The tags {quoted(cell)} in row {line} of {table.name} cannot be read: "
                        f"{reason}. Correct that cell."
                    ) from None
            tags = {key: tag for part in parts for key, tag in (part or {}).items()}
            rows.append(None if all(part is None for part in parts) else tags)
        spelt = {key: tag for row in rows for key, tag in (row or {}).items()}
        # A full stop after a tag that also occurs without one is punctuation.
        stopped = {} if self._is_ours else {f"{key}.": tag for key, tag in spelt.items()}
        return [
            None if row is None else list(dict.fromkeys(stopped.get(*item) for item in row.items()))
            for row in rows
        ]

    def unknown(self, table: Table) -> list[list[str]]:
        """For each tagged row, the tags of which it says nothing: blanks among ones and zeros."""
        if self.names is None or not self.explicit:
            return [[]] * len(table)
        blank = table.cells[self.columns].map(functools.cache(lambda cell: folded(cell) in GAPS))
        is_gap = blank.to_numpy(bool) & [name in self.explicit for name in self.columns]
        is_gap[blank.all(axis=1)] = False
        return [list(compress(self.names, row)) for row in is_gap.tolist()]

    def describe(self) -> str:
        columns = listed(map(quoted, self.columns), 5)
        if self.names is not None:
            return f"a tag in each of {columns}"
        return f"tags of {columns}" + (f" divided at {self.separator!r}" if self.separator else "")

    @property
    def _is_ours(self) -> bool:
        """An export needs no guesses."""
        return all(folded(name).endswith(_OURS) for name in self.columns)

    def _split(self, cell: str, column: int) -> dict[str, str] | None:
        if (key := folded(cell)) in GAPS:
            return None
        if self.names is not None:
            if key not in _MARKS:
                raise ValueError(f"the column {quoted(self.columns[column])} holds 1 and 0")
            return {folded(self.names[column]): self.names[column]} if _MARKS[key] else {}
        if (parts := listed_tags(cell)) is None:
            parts = (unwrapped(cell) if self.is_wrapped else cell).splitlines()
            if self.separator:
                parts = [part for line in parts for part in line.split(self.separator)]
        return {key: part.strip() for part in parts if (key := folded(part))}


def read_tags(
    table: Table, tags: str | Sequence[str] | None = None, *, tag_separator: str | None = None
) -> list[RowTags]:
    """Return each row's tags, as :class:`~skordinal.TableTagger` takes them.

    Parameters
    ----------
    table : Table
    tags : str or list of str, optional
        The column of tags. Other columns with the same heading are read too. Or list columns of 1
        and 0 that stand for one tag each, or match them with a pattern such as ``"topic_*"``. The
        default is a column headed "tags", "labels" or the like, or else every column of 1 and 0.
    tag_separator : str, optional
        What divides the tags in a cell. By default, the sign that the cells show.

    Returns
    -------
    list of (list of str or None)
        None for a row that is not tagged yet, and an empty list for ``[]``.

    Examples
    --------
    >>> import pandas as pd
    >>> cells = pd.DataFrame({"tags": ["sport; law", '{"choices": ["art"]}', "[]", ""]})
    >>> read_tags(Table.from_frame(cells))
    [['sport', 'law'], ['art'], [], None]
    """
    return TagColumns.find(table, tags, tag_separator).settled(table).read(table)


def _asked(table: Table, asked: Iterable[str]) -> dict[str, str]:
    """The columns that the user names, each with its heading less the part that was spelt out."""
    found: dict[str, str] = {}
    headings = {name: table.headings.get(name, name).strip() for name in table.cells}
    for text in asked:
        is_one = folded(text) in map(folded, table.cells) or not text.strip(", ")
        for name in [text] if is_one else filter(str.strip, text.split(",")):
            start = name.strip().removesuffix("*")
            if name.endswith("*") and (
                matches := [one for one in headings if one.lower().startswith(start.lower())]
            ):
                found |= {one: headings[one][len(start) :] or headings[one] for one in matches}
            else:
                heading = headings[table.column(name)]
                found |= {one: heading for one in headings if heading and headings[one] == heading}
                found[table.column(name)] = heading
    return found


def _usual(table: Table) -> dict[str, str]:
    headings = {name: table.headings.get(name, name).strip() for name in table.cells}
    for usual in _HEADINGS:
        if found := {name: headings[name] for name in headings if _stem(headings[name]) == usual}:
            return found
    marked = {
        name: headings[name]
        for name in table.cells.columns.difference(result_columns(table.cells), sort=False)
        if _marks(table, name) and table.cells[name].str.strip().any()
    }
    if len(marked) < 2:
        raise ValueError(
            "Say with `tags=` which column holds the tags. "
            f"The columns of {table.name} are {listed(map(quoted, table.cells))}."
        )
    return marked


def _stem(heading: str) -> str:
    """Without the number of "Tag 2", "tag_2" or pandas' "Labels.1"."""
    return re.sub(r"[ _.(]*[0-9]+\)?$", "", folded(heading))


def _marks(table: Table, column: str) -> bool:
    """Whether a column holds yes and no, but for a few slips."""
    counts = table.cells[column].value_counts()
    known = [key in _MARKS or key in GAPS for key in map(folded, counts.index[:20])]
    return counts[:20][known].sum() >= 0.95 * len(table)


def _listed(cell: str) -> list[str] | None:
    try:
        return listed_tags(cell)
    except ValueError:  # Reported with its row when the tags are read.
        return []


def _usual_separator(cells: dict[str, int], table: Table) -> str | None:
    seen = {
        sign: min(lines)
        for sign in SEPARATORS
        if (lines := [line for cell, line in cells.items() if sign in cell])
    }
    if len(seen) > 1:
        places = " and ".join(f"'{sign}' (line {line})" for sign, line in seen.items())
        raise ValueError(
            f"The tags in {table.name} hold {places}. Say with `tag_separator=` which divides them."
        )
    return next(iter(seen), None)


def _rare_separator(cells: dict[str, int], known: set[str], table: Table) -> str | None:
    """A sign is the separator if most of what it divides are tags in their own right.

    Those stand alone too, or come both first and later, as the words of a name seldom do.
    """
    doubts = []
    for sign in _RARE_SEPARATORS:
        split = {cell: [key for key in map(folded, cell.split(sign)) if key] for cell in cells}
        # "#a #b" is divided at its spaces.
        joined = {c: row for c, row in split.items() if row[1:] and (sign != "#" or " #" not in c)}
        later = {key for row in joined.values() for key in row[1:]}
        own = known | {
            row[0] for row in split.values() if len(row) == 1 or (row and row[0] in later)
        }
        marks = [[key in own or key[0] == "#" for key in row] for row in joined.values()]
        n_sure, share = sum(map(all, marks)), sum(map(sum, marks)) / max(1, sum(map(len, marks)))
        if 2 * n_sure > len(joined) or share > 2 / 3:
            return sign
        if n_sure or share >= 1 / 2:
            doubts.append((sign, min(joined, key=cells.__getitem__)))
    for sign, cell in doubts:
        spelt = {sign: word for word, sign in _SPELT_OUT.items()}.get(sign, sign)
        raise ValueError(
            f"{quoted(cell)} in row {cells[cell]} of {table.name} could be one tag or several. Say "
            f"`tag_separator={spelt!r}` to divide such cells, or `tag_separator=';'` not to."
        )
    return None
