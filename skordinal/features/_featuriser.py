"""Features from a table's mixed columns."""

from collections.abc import Iterable
from typing import Self

import numpy as np
import pandas as pd

from ..tables import decimal_mark, find_column, folded, listed, quoted, result_columns
from ._category_scores import CategoryScores, score_categories
from ._column import Column, some_rows
from ._encoders import Encoder
from ._gaps import MAX_RELATED_FEATURES, GapFiller
from ._identifiers import is_named_identifier, is_padded
from ._kinds import fit_encoder

# That a cell is blank may tell something, but each feature more takes labels to learn about.
_TELLING_GAP_SHARE = 0.15
_SAMPLE_ROWS = 5000


class Featuriser:
    """Turn columns of numbers, categories, dates and text, with gaps, into finite numbers.

    The same cells always give the same features, whatever the order of the columns. Grades are
    not used, so it can be fitted on a whole pool.

    Parameters
    ----------
    ignore : iterable of str, default=()
        Columns not to learn from. The column of grades belongs here.

    Attributes
    ----------
    kinds_ : dict of str to str
        Each column in use, as "number", "category", "date" or "text".
    left_out_ : dict of str to str
        Each column found to be of no use, with the reason.

    Examples
    --------
    >>> cells = pd.DataFrame({"id": ["007", "008", "009"], "price": ["1,50", "2,50", "12"]})
    >>> featuriser = Featuriser()
    >>> featuriser.fit_transform(cells).ravel()
    array([ 1.5,  2.5, 12. ])
    >>> featuriser.left_out_
    {'id': 'identifier'}
    """

    def __init__(self, *, ignore: Iterable[str] = ()) -> None:
        self.ignore = (ignore,) if isinstance(ignore, str) else tuple(ignore)

    def fit(self, cells: pd.DataFrame, embeddings: np.ndarray | None = None) -> Self:
        """Learn how to read and encode each column. See :meth:`fit_transform`."""
        self.fit_transform(cells, embeddings)
        return self

    def fit_transform(
        self, cells: pd.DataFrame, embeddings: np.ndarray | None = None
    ) -> np.ndarray:
        """Learn how to read and encode each column, and return these rows' features.

        Parameters
        ----------
        cells : DataFrame
            Usually ``Table.cells``. Values that are not text are taken as they print.
        embeddings : ndarray of shape (n_rows, n_dimensions), optional
            Ready features, placed after those of the columns.

        Returns
        -------
        ndarray of shape (n_rows, n_features)
        """
        cells = cells.rename(columns=str)
        ignored = {find_column(cells.columns, name, "the table") for name in self.ignore}
        names = [name for name in cells if name not in ignored]
        results = result_columns(cells.columns)
        columns = [
            Column(name, cells[name]) for name in sorted(names, key=folded) if name not in results
        ]
        # With nothing else to go by, a column of 1, 2, 3 is more likely a measure than a name.
        alone = len(columns) == 1 and embeddings is None and _is_counter(columns[0])
        blocks, reasons = self._fit_columns(columns, keep_identifiers=alone)
        reasons |= dict.fromkeys(results, "name of a result")
        self.left_out_ = {name: reasons[name] for name in names if name in reasons}
        self.kinds_ = {name: self._encoders[name].kind for name in names if name in self._encoders}
        if not blocks and embeddings is None:
            reasons_given = listed(f"{quoted(name)} ({why})" for name, why in reasons.items())
            raise ValueError(
                f"No column is left to learn from{': ' * bool(reasons)}{reasons_given}. "
                "Add columns that describe the items, or pass embeddings with --features."
            )
        self._n_embedded = 0 if embeddings is None else embeddings.shape[1]
        X = self._joined(blocks, len(cells))
        self._filler = GapFiller(X)
        self._category_scores = self._score_categories(X[some_rows(len(X), _SAMPLE_ROWS)])
        return self._finished(X, embeddings)

    def transform(self, cells: pd.DataFrame, embeddings: np.ndarray | None = None) -> np.ndarray:
        """Return the features of new rows, which need the columns in ``kinds_``."""
        n_embedded = 0 if embeddings is None else embeddings.shape[1]
        if n_embedded != self._n_embedded:
            raise ValueError(
                f"The first table came with {self._n_embedded} embedding columns (--features) and "
                f"the new rows with {n_embedded}. Make both in the same way."
            )
        cells = cells.rename(columns=str)
        blocks = {}
        for name, encoder in self._encoders.items():
            column = Column(name, cells[find_column(cells.columns, name, "the new table")])
            blocks[name] = encoder.transform(column)
        return self._finished(self._joined(blocks, len(cells)), embeddings)

    def _fit_columns(
        self, columns: list[Column], keep_identifiers: bool
    ) -> tuple[dict[str, np.ndarray], dict[str, str]]:
        self._encoders: dict[str, Encoder] = {}
        self._varying: dict[str, np.ndarray] = {}
        self._often_blank: list[str] = []
        usual_decimal = decimal_mark(cell for column in columns for cell in column.sample[:100])
        blocks, reasons = {}, {}
        for column in columns:
            encoder = fit_encoder(column, usual_decimal, keep_identifiers)
            if isinstance(encoder, str):
                reasons[column.name] = encoder
                continue
            block = encoder.transform(column)
            varying = np.fmax.reduce(block) > np.fmin.reduce(block)
            blank_share = np.isnan(block[:, 0]).mean()
            # A column of ticks and blanks has one value, and its gaps are all that it says.
            if 0 < blank_share < 1 and (blank_share >= _TELLING_GAP_SHARE or not varying.any()):
                self._often_blank.append(column.name)
            elif not varying.any():
                reasons[column.name] = "constant"
                continue
            self._encoders[column.name], self._varying[column.name] = encoder, varying
            blocks[column.name] = block
        return blocks, reasons

    def _joined(self, blocks: dict[str, np.ndarray], n_rows: int) -> np.ndarray:
        return np.hstack(
            [np.empty((n_rows, 0))]
            + [block[:, self._varying[name]] for name, block in blocks.items()]
            + [np.isnan(blocks[name][:, :1]) for name in self._often_blank]
        )

    def _score_categories(self, X: np.ndarray) -> list[tuple[slice, CategoryScores]]:
        if "category" not in self.kinds_.values() or X.shape[1] > MAX_RELATED_FEATURES:
            return []
        standard = np.nan_to_num(self._filler.scores(X))
        found, start = [], 0
        for name, encoder in self._encoders.items():
            span = slice(start, start := start + int(self._varying[name].sum()))
            if encoder.kind == "category" and span.stop > span.start:
                scores = score_categories(X[:, span], np.delete(standard, span, axis=1))
                found += [(span, scores)] if scores else []
        return found

    def _finished(self, X: np.ndarray, embeddings: np.ndarray | None) -> np.ndarray:
        self._filler.fill(X)
        parts, kept = [], np.ones(X.shape[1], bool)
        for span, scores in self._category_scores:
            parts.append(scores.of(X[:, span]))
            kept[span] = not scores.suffice
        return np.column_stack([X[:, kept], *parts, *([] if embeddings is None else [embeddings])])


def _is_counter(column: Column) -> bool:
    return all(map(str.isdigit, column.sample)) and not (
        is_named_identifier(column) or is_padded(column)
    )
