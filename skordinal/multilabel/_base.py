"""What every multi-label estimator shares: checking input, and turning scores into labels."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from .._core import check_count, map_blocks, require_memory
from ._matrices import (
    Rows,
    block_rows,
    canonical,
    check_indicators,
    check_magnitude,
    is_plain,
    rows_of,
)
from ._names import by_name
from ._order import select_highest_by_row

# Up to this many, picking the top labels beats sorting all of them.
_MAX_SELECTED = 64


class LabelRanker(ClassifierMixin, BaseEstimator, ABC):
    """A subclass scores blocks of rows. A binary ``y`` is learnt as two opposite labels."""

    classes_: np.ndarray
    _binary: bool

    @abstractmethod
    def _scorer(self) -> Callable[[Rows], np.ndarray]:
        """A function from rows to their scores, which are positive for predicted labels."""

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Score every label: higher is more relevant, and positive is predicted.

        Returns
        -------
        ndarray of shape (n_rows, n_labels), or (n_rows,) if ``y`` was binary
        """
        scores = self._from_scores(X, lambda scores: scores, np.float64)
        return scores[:, 1] if self._binary else scores

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the 0/1 matrix of predicted labels, or the classes if ``y`` was binary."""
        check_is_fitted(self)
        if self._binary:
            return self.classes_[(self.decision_function(X) > 0).astype(np.intp)]
        return self._from_scores(X, lambda scores: scores > 0, self._indicator_dtype)

    def predict_top_k(self, X: ArrayLike, k: int = 5) -> np.ndarray:
        """Return each row's ``k`` best labels, best first; all labels if there are fewer.

        Returns
        -------
        ndarray of shape (n_rows, k)
            Label names if ``Y`` was a data frame, and otherwise entries of ``classes_``.
        """
        check_is_fitted(self)
        check_count("k", k)
        k = min(k, len(self.classes_))
        best = self._from_scores(X, lambda scores: top_labels(scores, k), np.intp, k)
        return getattr(self, "label_names_", self.classes_)[best]

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the share of rows whose labels are all predicted rightly."""
        y = by_name(y, getattr(self, "label_names_", None), "Y")
        return super().score(X, y, sample_weight)

    def _from_scores(
        self,
        X: Any,
        convert: Callable[[np.ndarray], np.ndarray],
        dtype: DTypeLike,
        width: int | None = None,
    ) -> np.ndarray:
        """Convert the scores block by block, so that all of them are never held needlessly."""
        check_is_fitted(self)
        X = self._check_X(X, reset=False)
        shape = X.shape[0], width or len(self.classes_)
        require_memory(
            shape[0] * shape[1] * np.dtype(dtype).itemsize,
            f"A result of {shape[0]:,} rows by {shape[1]:,} labels",
            "Pass fewer rows at a time, or use predict_top_k.",
        )
        out, score = np.empty(shape, dtype), self._scorer()

        def fill(block: slice) -> None:
            out[block] = convert(score(rows_of(X, block)))

        map_blocks(fill, len(out), self._block_rows(X))
        return out

    def _block_rows(self, X: Any) -> int:
        return block_rows(X, len(self.classes_))

    def _largest_value(self) -> float:
        return 1e50

    def _check_X(self, X: Any, *, reset: bool) -> Any:
        if (
            reset
            or not is_plain(X)
            or X.shape[1] != self.n_features_in_
            or hasattr(self, "feature_names_in_")
        ):
            names = None if reset else getattr(self, "feature_names_in_", None)
            if names is not None and set(getattr(X, "columns", ())) == set(names):
                X = by_name(X, names, "X")  # scikit-learn words any other difference
            X = validate_data(self, X, reset=reset, accept_sparse="csr", ensure_all_finite=False)
            if X.dtype.kind not in "biuf":  # a list that holds None, say
                X = check_array(X, dtype=np.float64, input_name="X")
        X = canonical(X, "X")
        check_magnitude(X, self._largest_value())
        return X

    def _check_X_Y(self, X: Any, y: Any, *, reset: bool, classes: Any = None) -> tuple[Any, Any]:
        """Return X and a 0/1 matrix. With ``reset``, remember the features and labels."""
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        X = self._check_X(X, reset=reset)
        binary = _is_one_column(y)
        if not reset and not binary:
            y = by_name(y, getattr(self, "label_names_", None), "Y", may_grow=True)
        if not reset and binary and not self._binary:
            raise ValueError(
                f"y has one column, but the model has {len(self.classes_)} labels. "
                f"Pass a matrix; a single row has the shape (1, {len(self.classes_)})."
            )
        Y = self._two_labels(y, classes, reset) if binary else check_indicators(y)
        if X.shape[0] != Y.shape[0]:
            raise ValueError(f"X has {X.shape[0]} rows and y has {Y.shape[0]}. They must match.")

        names = None if binary else getattr(y, "columns", None)
        if reset:
            self._binary, self._indicator_dtype = binary, Y.dtype
            self.__dict__.pop("label_names_", None)
            if not binary:
                self.classes_ = np.arange(Y.shape[1])
            if names is not None:
                self.label_names_ = np.fromiter(names, object)
        elif binary != self._binary or Y.shape[1] < len(self.classes_):
            known = "one binary target" if self._binary else f"{len(self.classes_)} labels"
            raise ValueError(
                f"Y has {Y.shape[1]} labels, but the model was fitted with {known}. "
                "Keep every label's column and put new labels after them, or fit again."
            )
        elif not binary:
            self._admit_labels(Y.shape[1], names)
        return X, Y

    def _admit_labels(self, n_labels: int, names: Any) -> None:
        """Take the columns past the known ones as new labels."""
        known = getattr(self, "label_names_", None)
        if n_labels == len(self.classes_):
            return
        if known is not None and names is None:
            raise ValueError("The labels have names, so pass Y as a data frame to name new ones.")
        if known is not None:
            self.label_names_ = np.fromiter([*known, *names[len(known) :]], object)
        self.classes_ = np.arange(n_labels)

    def _two_labels(self, y: Any, classes: Any, reset: bool) -> np.ndarray:
        y = y.toarray() if hasattr(y, "toarray") else y
        y = check_array(y, ensure_2d=False, dtype=None, input_name="y").ravel()
        if isinstance(y[0], list | tuple | set):
            raise ValueError(
                "y holds lists of tags. Make it a 0/1 matrix with MultiLabelBinarizer."
            )
        check_classification_targets(y)
        if reset:
            self.classes_ = np.unique(y if classes is None else classes)
            if len(self.classes_) == 1 and self.classes_[0] in (0, 1):
                self.classes_ = np.array([0, 1], dtype=self.classes_.dtype)
            if len(self.classes_) == 1:
                raise ValueError("y holds only one class. Name both, in partial_fit(classes=...).")
            if len(self.classes_) > 2:
                raise ValueError(
                    "Only binary classification is supported for a 1-D y. For more labels, pass "
                    "a 0/1 matrix (LabelBinarizer and MultiLabelBinarizer make one)."
                )
        Y = np.column_stack([y == label for label in self.classes_])
        if not (known := Y.any(axis=1)).all():
            raise ValueError(f"y holds {y[~known][0]}, which is not among {self.classes_}.")
        return Y

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.classifier_tags.multi_label = True
        tags.classifier_tags.multi_class = False
        # single_output stays True: a 1-D y is supported, and without it two of scikit-learn's
        # checks demand different shapes from predict.
        tags.target_tags.multi_output = True
        return tags


def top_labels(scores: np.ndarray, k: int) -> np.ndarray:
    """The columns of each row's ``k`` highest scores. Of equals, the first comes first."""
    if k > _MAX_SELECTED:
        return np.argsort(-scores, axis=1, kind="stable")[:, :k]
    best = np.empty((len(scores), min(k, scores.shape[1])), np.int64)
    select_highest_by_row(scores, best)
    return best


def _is_one_column(y: Any) -> bool:
    try:
        shape = y.shape if hasattr(y, "shape") else np.asarray(y).shape
    except ValueError:  # ragged lists of tags, which check_indicators explains
        return False
    return len(shape) == 1 or shape[1:] == (1,)
