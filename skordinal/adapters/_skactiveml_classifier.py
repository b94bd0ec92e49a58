"""An ordinal estimator as a scikit-activeml classifier."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from skactiveml.base import SkactivemlClassifier
from skactiveml.utils import ExtLabelEncoder
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import check_is_fitted

from .._core import Answers, GradeScale, as_grades, check_weights, cost_matrix
from ..active import (
    Engine,
    RandomSampling,
    as_rows,
    declared_order,
    default_estimator,
    row_blocks,
    split_pipeline,
)
from ..ordinal import OrdinalEstimator, as_classifier
from ._labels import find_gaps, to_ranks


class OrdinalClassifier(SkactivemlClassifier):
    """An ordinal estimator that learns from partly labelled rows, for scikit-activeml.

    As in ``OrdinalLearner``, transformers and scaling are fitted on every row, labelled or not,
    and probabilities cover the whole scale, so it predicts before the first label.

    Parameters
    ----------
    estimator : skordinal ordinal estimator, regressor, or a pipeline that ends in one, optional
        By default ``BlendedClassifier(cost="absolute")``.
    order : array-like, optional
        The grades from lowest to highest. By default the estimator's, or else the numbers in
        ``classes``, or else the numbers seen.
    classes : array-like, optional
        Every grade, in any order, as other scikit-activeml classifiers take them.
    missing_label : scalar, str or None, default=np.nan
        What marks an unlabelled row. NaN, None and ``pd.NA`` always do.
    cost_matrix : array-like of shape (n_grades, n_grades), optional
        Overrides the estimator's ``cost``: true by predicted grade, arranged as ``classes`` or,
        without those, from lowest to highest.
    random_state : ignored
        scikit-activeml's ensembles set it; the estimators are deterministic.

    Attributes
    ----------
    classes_ : ndarray
        Every grade of the scale, sorted. The columns of ``predict_proba`` follow it.
    cost_matrix_ : ndarray
        The costs that ``predict`` minimises, arranged as ``classes_``.

    Examples
    --------
    >>> from skordinal import KELMORClassifier
    >>> from skordinal.adapters.skactiveml import OrdinalClassifier
    >>> clf = OrdinalClassifier(KELMORClassifier(order=["low", "medium", "high"]))
    >>> clf.fit([[0.0], [1.0], [2.0]], ["low", None, "high"]).predict([[0.1], [1.9]]).tolist()
    ['low', 'high']
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        order: Any = None,
        classes: Any = None,
        missing_label: Any = np.nan,
        cost_matrix: Any = None,
        random_state: Any = None,
    ) -> None:
        super().__init__(classes, missing_label, cost_matrix, random_state)
        self.estimator = estimator
        self.order = order

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from the rows whose grade is not ``missing_label``. A failure changes nothing."""
        estimator = self._estimator()
        if not isinstance(as_classifier(split_pipeline(estimator)[1]), OrdinalEstimator):
            raise TypeError(
                "estimator must be one of skordinal's ordinal estimators or a regressor, got "
                f"{estimator!r}. For another, use scikit-activeml's SklearnClassifier."
            )
        gaps = find_gaps(y, self.missing_label)
        check_consistent_length(X, gaps, sample_weight)
        scale, ranks = to_ranks(y, gaps, order_of(self, declared_order(self.order, estimator)))
        if scale is None:
            raise ValueError("No row is labelled, so the grades are unknown. List them in order=.")
        # A sliding window that has seen no label yet fits on no rows, of no known width.
        X = as_rows(X) if len(gaps) else None
        if X is None:
            estimator = split_pipeline(estimator)[1]
        engine = Engine([[0.0]] if X is None else X, scale, estimator, RandomSampling(), 0)
        costs = engine.costs if self.cost_matrix is None else self._costs(scale)

        weights = np.ones(len(gaps)) if sample_weight is None else np.asarray(sample_weight, float)
        rows = np.flatnonzero(~gaps & (weights != 0))
        model, labelled = engine.model(), engine.pool.X[engine.from_caller[rows]]
        if len(rows) and (weights[rows] == 1).all():  # as a learner would, in view of the pool
            engine.add(Answers.of(rows, ranks[rows]))
            model = engine.model()
        elif len(rows):
            model = model.taught(
                engine.X,
                Answers.of(engine.from_caller[rows], ranks[rows]),
                0,
                check_weights(weights[rows], len(rows)),
            )

        self._space = None if X is None else engine.space
        self._model, self._scale, self._rank_costs = model, scale, costs
        self._labelled, self._weights = labelled, weights[rows]
        self._columns = np.argsort(scale.grades)
        self.classes_ = scale.grades[self._columns]
        self.cost_matrix_ = cost_matrix(costs, len(scale))[np.ix_(self._columns, self._columns)]
        self.n_features_in_ = None if X is None else int(np.prod(X.shape[1:]))
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The probability of each grade, in columns that follow the sorted ``classes_``."""
        return self._by_blocks(X, lambda rows: self._model.predict_proba(rows)[:, self._columns])

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The likeliest grade of each row or, with costs, the one of least expected cost."""
        ranks = self._by_blocks(X, lambda rows: self._model.predict(rows, self._rank_costs))
        return self._scale.grades[ranks]

    def predict_freq(self, X: ArrayLike) -> np.ndarray:
        """The probabilities times the number of labels near each row, for ``ProbabilisticAL``.

        Nearness is an RBF kernel with gamma 1 / n_features, as in ``ParzenWindowClassifier``.
        """
        proba = self.predict_proba(X)
        if not len(self._labelled):
            return np.zeros_like(proba)
        nearby = self._by_blocks(X, lambda rows: rbf_kernel(rows, self._labelled) @ self._weights)
        return proba * nearby[:, None]

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: Any = None) -> float:
        """The share of rows whose grade is predicted exactly."""
        check_consistent_length(X, y)
        return float(np.average(self.predict(X) == as_grades(y), weights=sample_weight))

    @property
    def _le(self) -> ExtLabelEncoder:
        """The encoder that ``ValueOfInformationEER`` expects of every classifier."""
        return ExtLabelEncoder(self.classes_, self.missing_label).fit(self.classes_)

    def _estimator(self) -> Any:
        return default_estimator() if self.estimator is None else self.estimator

    def _costs(self, scale: GradeScale) -> np.ndarray:
        costs = cost_matrix(self.cost_matrix, len(scale))
        if self.classes is None or isinstance(self.cost_matrix, str):
            return costs
        by_rank = np.argsort(scale.ranks(self.classes))
        return costs[np.ix_(by_rank, by_rank)]

    def _by_blocks(self, X: ArrayLike, function: Any) -> np.ndarray:
        check_is_fitted(self)
        if self._space is None:
            return function(np.zeros((as_rows(X).shape[0], 1)))
        blocks = row_blocks(as_rows(X))
        return np.concatenate([function(self._space.transform(block)) for block in blocks])


def order_of(clf: Any, order: Any) -> Any:
    """``order``, completed from the ``classes`` of a classifier and checked against them."""
    classes = getattr(clf, "classes", None)
    if classes is None:
        return order
    if order is None and np.asarray(classes).dtype.kind == "f":
        order = np.unique(classes)  # Fractional values are grades once the user has listed them.
    scale = GradeScale.resolve(order, classes)
    if sorted(scale.ranks(classes)) != list(range(len(scale))):
        raise ValueError(
            f"classes={list(classes)} are not the grades {scale.grades.tolist()}. List each once."
        )
    return scale.grades
