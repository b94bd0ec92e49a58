"""The estimator around the shared training loop. A subclass names its update rule."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from .._core import all_or_nothing, check_count
from ._base import LabelRanker
from ._matrices import Rows, rows_of
from ._pairs import Pairs
from ._recall import Recall
from ._steps import PER_WEIGHT
from ._stores import Layout, Store, Weights
from ._threshold import best_threshold, standardise_rows

_LARGEST_C = 1e20
_STORES: dict[str, type[Store]] = {"features": Weights, "pairs": Pairs}


class OnlineRanker(LabelRanker):
    """One linear scorer per label, learnt a row at a time."""

    # Parameters of MLRPA alone.
    storage = "features"
    remember = 0
    _recall: Recall | None = None
    _weights: Store

    def __init__(
        self,
        *,
        average: bool = False,
        normalize: bool = False,
        fit_intercept: bool = False,
        threshold: str | float = "zscore",
        n_passes: int = 1,
        shuffle: bool = False,
        random_state: Any = None,
        dtype: DTypeLike = "float64",
    ) -> None:
        self.average = average
        self.normalize = normalize
        self.fit_intercept = fit_intercept
        self.threshold = threshold
        self.n_passes = n_passes
        self.shuffle = shuffle
        self.random_state = random_state
        self.dtype = dtype

    @abstractmethod
    def _rule(self) -> int:
        """One of the rules in ``_steps``."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Start afresh and learn the rows: by default once, in their order.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_rows, n_features)
        y : array, sparse matrix or data frame of shape (n_rows, n_labels)
            1 for relevant labels and 0 for the others. One column of any two classes is a binary
            problem.
        """
        with all_or_nothing(self):
            X, Y = self._prepare(X, y, reset=True)
            generator = check_random_state(self.random_state)
            for _ in range(self.n_passes):
                order = generator.permutation(X.shape[0]) if self.shuffle else None
                for block in self._blocks(X):
                    if order is None:
                        self._learn(rows_of(X, block), rows_of(Y, block))
                    else:
                        self._learn(rows_of(X[order[block]]), rows_of(Y[order[block]]))
            self._remember(X, Y)
        return self

    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Learn more rows, once and in order. Any split of a stream gives the same model.

        Parameters
        ----------
        X, y
            As for :meth:`fit`. ``y`` keeps its earlier columns, and any others are new labels. A
            frame's columns are matched by name; in a matrix the new ones come last.
        classes : array-like, optional
            The two classes of a binary ``y``, if the first call lacks one. A matrix needs none.
        """
        X, Y = self._resume(X, y, classes)
        for block in self._blocks(X):
            self._learn(rows_of(X, block), rows_of(Y, block))
        self._remember(X, Y)
        return self

    def _test_then_train(self, X: Any, y: Any) -> Iterator[tuple[np.ndarray, Rows]]:
        """``partial_fit``, yielding by block each row's scores from before it, and its labels."""
        X, Y = self._resume(X, y)
        for block in self._blocks(X, 1 if self.remember else None):
            rows, labels = rows_of(X, block), rows_of(Y, block)
            scores = self._learn(rows, labels, keep_scores=True)
            if self._recall is not None:
                scores = self._recall.reorderer()(rows, scores)
            self._remember(X[block], Y[block])
            yield scores, labels

    @property
    def _partial_fit_equals_fit(self) -> bool:
        return self.n_passes == 1 and not self.shuffle

    @property
    def coef_(self) -> np.ndarray:
        """The weights, of shape (n_labels, n_features). Set them to go on learning from there."""
        check_is_fitted(self)
        return self._weights.coefficients().T[int(self._binary) :]

    @coef_.setter
    def coef_(self, coef: ArrayLike) -> None:
        check_is_fitted(self)
        if not isinstance(self._weights, Weights):
            raise ValueError("coef_ can be set only with storage='features'.")
        coef = np.array(coef, dtype=np.float64)
        if coef.shape != self.coef_.shape or not np.isfinite(coef).all():
            raise ValueError(f"coef_ must be finite and of shape {self.coef_.shape}.")
        self._weights.assign((np.vstack([-coef, coef]) if self._binary else coef).T)

    @property
    def intercept_(self) -> np.ndarray:
        """What is added to each label's score: zeros without ``fit_intercept``."""
        check_is_fitted(self)
        return self._weights.intercepts()[int(self._binary) :]

    @property
    def threshold_(self) -> float:
        """The score, or z-score, above which a label is predicted."""
        check_is_fitted(self)
        if self._binary or self._weights.layout.threshold == "fixed":
            return self._fixed_threshold
        return best_threshold(self._weights.histograms)

    def _scorer(self) -> Callable[[Rows], np.ndarray]:
        weights, threshold, rule = self._weights, self.threshold_, self._rule()
        reorder = None if self._recall is None else self._recall.reorderer()

        def score(rows: Rows) -> np.ndarray:
            scores = weights.score(rows, rule)
            scores = reorder(rows, scores) if reorder else scores
            if weights.layout.threshold == "zscore":
                standardise_rows(scores)
            scores -= threshold
            return scores

        return score

    def _remember(self, X: Any, Y: Any) -> None:
        if not self.remember:
            self._recall = None
            return
        latest = slice(-self.remember, None)
        rows, labels = (rows_of(part, latest).matrix(part.shape[1]) for part in (X, Y))
        recall = self._recall or Recall.empty(X.shape[1])
        self._recall = recall.extended(rows, labels, self.remember)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_weights")

    def _blocks(self, X: Any, size: int | None = None) -> Iterator[slice]:
        size = size or self._block_rows(X)
        return (slice(start, start + size) for start in range(0, X.shape[0], size))

    def _learn(self, rows: Rows, labels: Rows, keep_scores: bool = False) -> np.ndarray:
        C = float(getattr(self, "C", 1.0))
        scores = self._weights.learn(rows, labels, self._rule(), C, keep_scores)
        self.n_samples_seen_ = int(self._weights.n_seen[0])
        return scores

    def _resume(self, X: Any, y: Any, classes: Any = None) -> tuple[Any, Any]:
        with all_or_nothing(self):
            return self._prepare(X, y, reset=not hasattr(self, "_weights"), classes=classes)

    def _prepare(self, X: Any, y: Any, *, reset: bool, classes: Any = None) -> tuple[Any, Any]:
        """Check everything, since learning changes the weights in place."""
        layout = self._check_parameters()
        X, Y = self._check_X_Y(X, y, reset=reset, classes=classes)
        if self._binary:  # the z-scores of two labels are always ±1
            layout = layout._replace(threshold="raw" if reset else self._weights.layout.threshold)
        if reset:
            self._weights, self._recall = _STORES[layout.storage](X.shape[1], layout), None
        elif layout != self._weights.layout:
            pairs = zip(Layout._fields, layout, self._weights.layout, strict=True)
            name = next(name for name, new, old in pairs if new != old)
            raise ValueError(
                f"{'step' if name == 'per_weight' else name} has changed since the model began "
                "learning. Set it back, or start again with fit."
            )
        self._fixed_threshold = 0.0 if isinstance(self.threshold, str) else float(self.threshold)
        self._weights.reserve(X, Y)
        return X, Y

    def _largest_value(self) -> float:
        in_float32 = np.dtype(self.dtype) == np.float32 or self._rule() in PER_WEIGHT
        return 1e15 if in_float32 else super()._largest_value()

    def _check_parameters(self) -> Layout:
        C, threshold = getattr(self, "C", 1.0), self.threshold
        if isinstance(C, bool) or not isinstance(C, Real) or not 0 < float(C) <= _LARGEST_C:
            raise ValueError(f"C must be a number above 0, at most {_LARGEST_C:g}; got {C!r}.")
        if isinstance(threshold, Real) and np.isfinite(float(threshold)):
            threshold = "fixed"
        elif threshold not in ("zscore", "raw"):
            raise ValueError(f"threshold must be 'zscore', 'raw' or a number; got {threshold!r}.")
        for name in ("average", "normalize", "fit_intercept", "shuffle"):
            if not isinstance(getattr(self, name), bool | np.bool_):
                raise ValueError(f"{name} must be True or False; got {getattr(self, name)!r}.")
        check_count("n_passes", self.n_passes)
        check_count("remember", self.remember, least=0)
        if not isinstance(self.storage, str) or self.storage not in _STORES:
            raise ValueError(f"storage must be 'features' or 'pairs'; got {self.storage!r}.")
        if self.dtype in ("float64", np.float64):
            dtype = "float64"
        elif self.dtype in ("float32", np.float32):
            dtype = "float32"
        else:
            raise ValueError(f"dtype must be 'float64' or 'float32'; got {self.dtype!r}.")
        return Layout(
            per_weight=self._rule() in PER_WEIGHT,
            average=bool(self.average),
            normalize=bool(self.normalize),
            fit_intercept=bool(self.fit_intercept),
            threshold=str(threshold),
            dtype=dtype,
            storage=self.storage,
        )
