"""Turn a table's rows into what the tagger learns from, in the same way however they arrive."""

import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array, murmurhash3_32

from ..._core import check_count
from ...features import (
    Featurised,
    Featuriser,
    TextEmbedder,
    as_frame,
    as_list,
    featuriser_for,
    hashed_words,
    require_clear,
    select_columns,
    text_columns,
)
from ...tables import Table, find_column, folded, listed, quoted, result_columns
from ._evidence import KEPT_ROWS
from ._rows import Rows
from ._seen import row_digests

#: Past this many columns of 0 and 1, they are taken as words are: rare ones say most.
_MANY_FLAGS = 100
MAX_FIELDS = 2000
_TWO_WORDS = re.compile(r"[^\W\d]\S*\s+[^\W\d]|[\u3040-\u30ff\u3400-\u9fff]{6}")


@dataclass(frozen=True, eq=False)
class Encoder:
    """Words and embeddings need no fitting. The other columns follow the first tagged rows."""

    texts: list[str]
    flags: list[str]
    others: list[str]
    kinds: dict[str, Any]
    n_features: int
    embedder: TextEmbedder | None
    featuriser: Featuriser | None
    #: The other columns' cells in the rows so far, until there are enough to settle ``featuriser``.
    cells: pd.DataFrame | None
    #: The width of a sparse matrix, whose columns are taken as words are. It is 0 for a table.
    width: int = 0

    @classmethod
    def of(cls, frame: Any, y: Any, options: Any) -> Self:
        """Decide what each column is, by a tagger's parameters. Those of ``y`` are left out."""
        check_count("n_features", options.n_features)
        if options.n_features >= 2**31:
            raise ValueError(f"`n_features=` must be below 2³¹; got {options.n_features}.")
        if not isinstance(options.kinds, Mapping | None):
            raise ValueError(f"`kinds=` must map columns' names to kinds, got {options.kinds!r}.")
        ignore = as_list(options.ignore)
        if sparse.issparse(frame):
            if ignore or options.kinds or options.text_model is not None:
                raise ValueError("`ignore=`, `kinds=` and `text_model=` need a table's columns.")
            width = frame.shape[1]
            return cls([], [], [], {}, max(width, options.n_features), None, None, None, width)
        kinds = {_column(frame, name): kind for name, kind in (options.kinds or {}).items()}
        of_y = y.columns if isinstance(y, pd.DataFrame) else [getattr(y, "name", None)]
        ignore += [name for name in of_y if name in frame.columns]
        unused = {_column(frame, name) for name in ignore} | set(result_columns(frame))
        names = sorted(set(frame) - unused, key=folded)
        if not names:
            raise ValueError("No column is left to learn from. Check `ignore=`.")
        guessed = [name for name in names if name not in kinds]
        texts = _texts_among(frame[guessed], is_alone=len(names) == 1)
        texts = [name for name in names if name in texts or kinds.get(name) == "text"]
        flags = [name for name in guessed if name not in texts and _is_flag(frame[name])]
        flags = flags if len(flags) > _MANY_FLAGS else []
        others = sorted(set(names).difference(texts, flags), key=folded)
        if len(others) > MAX_FIELDS:
            raise ValueError(
                f"A tagger takes at most {MAX_FIELDS:,} columns of numbers and categories, not "
                f"{len(others):,}. Leave some out with `ignore=`, or use MLRPAClassifier."
            )
        embedder = None
        if options.text_model is not None and texts:
            embedder = TextEmbedder._unfitted(options.text_model).fit()
        elif options.text_model is not None:
            warnings.warn("No column holds text, so `text_model=` is not used.", stacklevel=4)
        kinds = {**Table.from_frame(frame[others][:0]).orders, **kinds}
        kinds = {name: kinds[name] for name in others if name in kinds}
        cells = _plain(frame[others][:0]) if others else None
        return cls(texts, flags, others, kinds, options.n_features, embedder, None, cells)

    def cleared(self, frame: Any, must_be: bool) -> Self:
        """Reading dates as all of these rows show, since the few that are tagged may not."""
        try:
            return (
                replace(self, kinds=require_clear(frame[self.others], self.kinds))
                if self.others
                else self
            )
        except ValueError:
            if must_be:
                raise
            return self  # The rows that are yet to come may settle it.

    def following(self, frame: Any) -> tuple[Self, np.ndarray | None]:
        """The encoder after these tagged rows and, if they change, the earlier rows' fields."""
        self._check_form(frame)
        if self.cells is None or not len(frame):
            return self, None
        # A column that has been of no use so far, such as an identifier, need not come again.
        spare = set(self.featuriser.left_out_ if self.featuriser else ())
        present = set(map(folded, frame))
        names = [name for name in self.others if name not in spare or folded(name) in present]
        new = pd.DataFrame(select_columns(frame[: KEPT_ROWS - len(self.cells)], names))
        parts = self.cells, _plain(new.reindex(columns=self.others))
        cells = _plain(pd.concat([part for part in parts if len(part)], ignore_index=True))
        # With a blank embedding, it is no error that a few rows show no difference yet.
        featuriser, fields = Featurised.of(
            featuriser_for(kinds=self.kinds),
            cells,
            embeddings=np.zeros((len(cells), 1)),
            guess=True,
        )
        kept = cells if len(cells) < KEPT_ROWS else None
        return replace(self, featuriser=featuriser, cells=kept), fields[: len(self.cells), :-1]

    def rows(self, frame: Any) -> Rows:
        self._check_form(frame)
        if self.width:
            shape, none = (frame.shape[0], self.n_features), np.zeros((frame.shape[0], 0))
            return Rows(
                sparse.csr_array((frame.data, frame.indices, frame.indptr), shape), none, none
            )
        cells = select_columns(frame, self.texts + self.flags)
        columns = Table.from_frame(pd.DataFrame({name: cells[name] for name in self.texts})).rows()
        texts = ["\n".join(parts).strip() for parts in columns] or [""] * len(frame)
        rows = self.of_texts(texts)
        if self.flags:
            rows = replace(rows, words=rows.words + self._flags(cells))
        if self.featuriser is None:
            return rows
        if not len(frame):
            return replace(rows, fields=np.zeros((0, self.featuriser.blocks_[-1].start)))
        fields = self.featuriser.transform(frame, embeddings=np.zeros((len(frame), 1)))
        return replace(rows, fields=fields[:, :-1])

    def digests(self, frame: Any) -> np.ndarray:
        """A number for each row, which only rows with the same cells share."""
        self._check_form(frame)
        if self.width:
            return row_digests(frame)
        present = set(map(folded, frame))
        names = [name for name in self.texts + self.flags + self.others if folded(name) in present]
        cells = pd.DataFrame({"": 0, **select_columns(frame, names)}, frame.index)
        # A whole number is the same, with or without gaps in its column.
        cells = cells.astype({name: float for name in names if cells[name].dtype.kind in "iuf"})
        return pd.util.hash_pandas_object(cells, index=False, categorize=False).to_numpy()

    def of_texts(self, texts: list[str]) -> Rows:
        counts = hashed_words([*texts, ""], self.n_features)[:-1]
        words = sparse.csr_array(counts, dtype=np.float32)
        words.data = 1 + np.log(words.data)
        meaning = np.zeros((len(texts), 0), np.float32)
        if self.embedder is not None:
            meaning = np.nan_to_num(self.embedder.transform(texts))
        return Rows(words, meaning, np.zeros((len(texts), 0)))

    def stored(self) -> dict[str, Any]:
        cells = self.cells
        return vars(self) | {
            "embedder": self.embedder and self.embedder._stored(),
            "featuriser": self.featuriser and self.featuriser._stored(),
            "cells": None if cells is None else [_stored(cells[name]) for name in cells],
        }

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        parts = {
            name: stored[name] and kind._restore(stored[name])
            for name, kind in (("embedder", TextEmbedder), ("featuriser", Featuriser))
        }
        if parts["featuriser"]:
            parts["featuriser"].set_output(transform="default")
        if stored["cells"] is not None:
            parts["cells"] = pd.DataFrame(dict(zip(stored["others"], stored["cells"], strict=True)))
        return cls(**stored | parts)

    def _check_form(self, frame: Any) -> None:
        if self.width != (frame.shape[1] if sparse.issparse(frame) else 0):
            form = f"a sparse matrix of {self.width:,} columns" if self.width else "a table"
            raise ValueError(f"The tagger has learnt from {form}, so X must be one too.")

    def _flags(self, cells: dict[str, pd.Series]) -> sparse.csr_array:
        values = np.column_stack([_numbers(cells[name]) for name in self.flags])
        if not np.isin(values, (0, 1)).all():
            wrong = [name for name in self.flags if not _is_flag(cells[name])]
            raise ValueError(
                f"{listed(map(quoted, wrong), 5)} held only 0 and 1 at first, but no longer. "
                "Fit again, giving them the kind number in `kinds=`."
            )
        hashes = [murmurhash3_32(f"={name}", positive=True) for name in self.flags]
        rows, columns = values.nonzero()
        places = rows, np.array(hashes)[columns] % self.n_features
        return sparse.csr_array(
            (np.ones(len(rows), np.float32), places), (len(values), self.n_features)
        )


def as_table(X: Any) -> Any:
    """A frame, or a sparse matrix with each cell stored once and no stored zero."""
    if sparse.issparse(X):
        X = sparse.csr_array(check_array(X, "csr", dtype="f4", copy=True, ensure_min_samples=0))
        X.check_format()
        X.sum_duplicates()
        X.eliminate_zeros()
        return X
    if isinstance(X, pd.Series):
        X = X.to_frame("text" if X.name is None else X.name)
    elif isinstance(X, str):
        raise ValueError("X must be a table or a list of texts. Write one text as ['text'].")
    elif isinstance(X, list | tuple | np.ndarray):
        first = next((cell for cell in X if pd.isna(cell) is not True), "")
        X = {"text": X} if isinstance(first, str) and getattr(X, "ndim", 1) == 1 else X
    return as_frame(X).reset_index(drop=True)


def _column(frame: pd.DataFrame, name: Any) -> str:
    return find_column(frame.columns, str(name), "the table")


def _texts_among(frame: pd.DataFrame, is_alone: bool) -> list[str]:
    """A stream may start with too few rows to tell text from categories by their repeats."""
    spelt = frame[[name for name in frame if pd.api.types.is_string_dtype(frame[name].dropna())]]
    found = text_columns(spelt[:5000])
    for name in spelt.columns.difference(found):
        cells = [cell for cell in spelt[name][:1000].dropna().tolist() if cell.strip()]
        is_named = is_alone or folded(name) == "text"
        worded = [cell for cell in cells if re.search(r"[^\W\d]", cell)]
        phrases = [cell for cell in cells if _TWO_WORDS.search(cell)]
        is_varied = 2 * len(set(phrases)) > len(cells)
        is_long = sum(cell.count(" ") for cell in phrases) > 2.5 * len(cells)
        if is_varied or is_long or (is_named and 2 * len(worded) >= len(cells)):
            found.append(name)
    return found


def _numbers(cells: pd.Series) -> np.ndarray:
    """With 0 for a gap, and NaN for what is no number."""
    if cells.dtype.kind not in "biuf":
        cells = cells.astype(object).fillna(0).replace("", 0)
        return pd.to_numeric(cells, errors="coerce").to_numpy(float)
    return cells.to_numpy(float, na_value=0)


def _is_flag(cells: pd.Series) -> bool:
    return all(np.isin(_numbers(part), (0, 1)).all() for part in (cells[:20], cells))


def _plain(frame: pd.DataFrame) -> pd.DataFrame:
    """Numbers as floats and all else as text, which is how a model file holds them."""
    numbers = [name for name in frame if frame[name].dtype.kind in "iuf"]
    spelt = Table.from_frame(frame.drop(columns=numbers)).cells
    columns = dict(zip(frame.columns.drop(numbers), spelt.T.to_numpy(), strict=True))
    columns |= {name: frame[name].to_numpy(float, na_value=np.nan) for name in numbers}
    return pd.DataFrame({name: columns[name] for name in frame})


def _stored(cells: pd.Series) -> Any:
    return cells.to_numpy() if cells.dtype.kind == "f" else cells.tolist()
