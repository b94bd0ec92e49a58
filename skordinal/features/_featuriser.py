"""Features from a table's mixed columns."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._core import Block, release_memory
from ._fitting import Fitting
from ._frames import as_frame, has_headings, select_columns
from ._graded import graded_rows
from ._recipe import Recipe
from .columns._column import as_texts


class Featuriser(TransformerMixin, BaseEstimator):
    """Turn columns of numbers, categories, dates and text, with gaps, into finite numbers.

    It takes pandas and Polars frames, whose columns may be typed or hold text such as "$1,200". The
    order of the rows and of the columns changes nothing. Grades are not used, so it can be fitted
    on a whole pool.

    Parameters
    ----------
    ignore : list of str, default=()
        Columns not to learn from. A column of grades belongs here.
    kinds : dict, default=None
        For a column whose kind is not to be guessed: "number", "category", "choices" (several in a
        cell), "date", "text", or a list of its values from lowest to highest. "decimal-comma",
        "day-first" and "month-first" also say how its numbers or dates are written.
    rises_with, falls_with : list of str, default=()
        Hints: columns that the grade is expected to follow. Each gives one feature, whose block
        has a direction.
    order : list, default=None
        The grades, lowest first, by which a hint that holds grades is read.
    text_model : str, path or TextEmbedder, default=None
        A pretrained model for the columns of text.
    picture_model : str, path or PictureEmbedder, default=None
        A pretrained model for the pictures whose paths a column holds.
    picture_column : str, default=None
        That column, if more than one holds such paths.
    judge : Judge, default=None
        A language model whose opinion of each row is one more hint.

    Attributes
    ----------
    kinds_ : dict of str to str
        Each column in use, as "number", "category", "date", "text", "picture" or "embedding".
    left_out_ : dict of str to str
        Each column found to be of no use, with the reason.
    blocks_ : list of Block
        For each run of features: its ``column``, ``kind``, ``start``, ``stop`` and ``direction``.
    n_features_in_, feature_names_in_
        The number of the first table's columns and, if it had any, their names.

    Examples
    --------
    >>> cells = pd.DataFrame({"id": ["007", "008", "009"], "price": ["1,50", "2,50", "12"]})
    >>> featuriser = Featuriser()
    >>> featuriser.fit_transform(cells).ravel()
    array([ 1.5,  2.5, 12. ])
    >>> featuriser.left_out_
    {'id': 'identifier'}
    """

    def __init__(
        self,
        *,
        ignore: Iterable[str] = (),
        kinds: Mapping[str, str | Sequence[Any]] | None = None,
        rises_with: Iterable[str] = (),
        falls_with: Iterable[str] = (),
        order: Sequence[Any] | None = None,
        text_model: Any = None,
        picture_model: Any = None,
        picture_column: str | None = None,
        judge: Any = None,
    ) -> None:
        self.ignore = ignore
        self.kinds = kinds
        self.rises_with = rises_with
        self.falls_with = falls_with
        self.order = order
        self.text_model = text_model
        self.picture_model = picture_model
        self.picture_column = picture_column
        self.judge = judge

    def fit(self, X: Any, y: Any = None, *, embeddings: Any = None) -> Self:
        """Learn how to read and encode each column. See :meth:`fit_transform`."""
        self._fit(X, y, embeddings)
        return self

    def fit_transform(self, X: Any, y: Any = None, *, embeddings: Any = None) -> np.ndarray:
        """Learn how to read and encode each column, and return these rows' features.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_columns)
            The table.
        y : array-like of shape (n_rows,), default=None
            The grades, blank where there is none. They are used only to leave out a column that is
            filled just on the graded rows.
        embeddings : ndarray of shape (n_rows, n_dimensions), default=None
            Ready features, placed after those of the columns.

        Returns
        -------
        ndarray of shape (n_rows, n_features)
        """
        inputs = self._fit(X, y, embeddings)
        features = self._recipe.features(inputs)
        del inputs
        release_memory()
        return features

    def transform(self, X: Any, *, embeddings: Any = None) -> np.ndarray:
        """Return the features of new rows, which need the columns in ``kinds_``, in any order."""
        frame = self._new_frame(X)
        return self._recipe.features(self._recipe.read(frame, embeddings))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return each feature's name, such as ``price``, ``colour=red`` or ``colour (blank)``."""
        check_is_fitted(self)
        if input_features is not None and len(input_features) != self.n_features_in_:
            raise ValueError(
                f"input_features should have length equal to the {self.n_features_in_} columns."
            )
        is_named = input_features is not None and hasattr(self, "feature_names_in_")
        if is_named and list(input_features) != self._columns:
            raise ValueError("input_features is not equal to feature_names_in_.")
        given = self._columns if input_features is None else input_features
        renamed = dict(zip(self._columns, given, strict=True))
        names = pd.Series(
            f"{renamed.get(group.column, group.column)}{name.removeprefix(group.column)}"
            for group in self._recipe.groups()
            for name in group.names
        )
        repeat = names.groupby(names).cumcount()
        return names.where(repeat == 0, names + " #" + (repeat + 1).astype(str)).to_numpy(object)

    def not_seen(self, X: Any) -> np.ndarray:
        """Mark the rows whose picture is blank, missing or unreadable. None, without pictures."""
        frame = self._new_frame(X)
        names = [name for name, kind in self.kinds_.items() if kind == "picture"]
        for name, cells in select_columns(frame, names).items():
            return ~self._recipe.media[name].embedder.readable(as_texts(cells))
        return np.zeros(len(frame), bool)

    def _for_chunks(self, chunks: Iterable[Any]) -> Self:
        """Return a copy that reads every chunk of one table alike.

        Whether 01/02/2024 is in February, and 1,234 above a thousand, shows only in other cells.
        This looks through ``chunks`` until it is settled.
        """
        settled = copy.copy(self)
        settled._recipe = self._recipe.settled(map(self._new_frame, chunks))
        return settled

    @property
    def _summaries(self) -> dict[str, dict[str, Any]] | None:
        return self._recipe.summaries

    def _compared(self, frame: pd.DataFrame, embeddings: Any) -> dict[str, np.ndarray]:
        return self._recipe.compared(frame, embeddings)

    def _hint_ranks(self, X: Any) -> pd.DataFrame:
        """Return each hint that is on the grades' own scale as a rank, with NaN for a gap."""
        frame = self._new_frame(X)
        return self._recipe.hint_ranks(frame)

    def pretrained(self) -> list[Any]:
        """Return the fitted embedders and judge, whose ``cache`` or ``folder`` may be set."""
        check_is_fitted(self)
        return self._recipe.pretrained()

    def _stored(self) -> dict[str, Any]:
        """Return what was learnt, as nested plain values and arrays."""
        check_is_fitted(self)
        return {
            "columns": self._columns,
            "has_headings": hasattr(self, "feature_names_in_"),
            "left_out": self.left_out_,
            "recipe": self._recipe.stored(),
        }

    @classmethod
    def _restore(cls, stored: dict[str, Any], **parameters: Any) -> Self:
        """Return the fitted featuriser that gave ``stored``. ``parameters`` serve a later fit."""
        featuriser, recipe = cls(**parameters), Recipe.restore(stored["recipe"])
        featuriser.judge = recipe.judge and recipe.judge.judge
        featuriser._adopt(recipe, stored["columns"], stored["has_headings"], stored["left_out"])
        return featuriser

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def _fit(self, X: Any, y: Any, embeddings: Any) -> Any:
        frame = as_frame(X)
        if not len(frame) or (len(frame) == 1 and embeddings is None):
            raise ValueError(f"A table needs two rows to learn from, got n_samples={len(frame)}.")
        fitting = Fitting(self, frame, embeddings, graded_rows(y, len(frame)))
        are_named = has_headings(X)
        self._adopt(fitting.recipe(are_named), frame.columns.tolist(), are_named, fitting.left_out)
        return fitting.inputs

    def _adopt(
        self, recipe: Recipe, columns: list[str], are_named: bool, left_out: dict[str, str]
    ) -> None:
        self._recipe, self._columns = recipe, columns
        self.n_features_in_ = len(columns)
        self.__dict__.pop("feature_names_in_", None)
        if are_named:
            self.feature_names_in_ = np.array(columns, dtype=object)
        kinds = recipe.kinds()
        self.kinds_ = {name: kinds[name] for name in columns if name in kinds}
        self.left_out_ = {name: left_out[name] for name in columns if name in left_out}
        self.blocks_: list[Block] = []
        for column, kind, direction, names in recipe.groups():
            start = self.blocks_[-1].stop if self.blocks_ else 0
            self.blocks_.append(Block(column, kind, start, start + len(names), direction))

    def _new_frame(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        frame = as_frame(X)
        if has_headings(X) and hasattr(self, "feature_names_in_"):
            return frame
        if frame.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input. Without names, columns go by position."
            )
        return frame.set_axis(self._columns, axis=1)
