"""The model of a table's grades."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._core import GradeScale, all_or_nothing, check_weights, cost_matrix
from ..active import OrdinalLearner, Predictor, declared_order
from ..features import (
    FEATURE_PARAMETERS,
    Drift,
    Featurised,
    as_frame,
    as_list,
    featuriser_for,
    has_headings,
)
from ..ordinal import decide
from ._file import FilePath, read_model, write_model
from ._grader_state import restored_predictor, stored_parameters, stored_predictor
from ._labels import as_vector, columns_of_grades, given_grades, scale_of
from ._plain_columns import PlainColumns


class TableGrader(ClassifierMixin, BaseEstimator):
    """Learn ordered grades from a table of numbers, categories, dates, text and pictures.

    This classifier turns the columns into numbers with a :class:`~skordinal.features.Featuriser`,
    and fits the same model as :class:`OrdinalLearner`. It has nothing to tune, and can be saved.

    Parameters
    ----------
    order : list or "sorted", default=None
        Every grade, lowest first. None takes the order of an ordered categorical, or of numbers.
    estimator : classifier or regressor, default=None
        The model. None is :class:`BlendedClassifier`, and a regressor is wrapped in
        :class:`ThresholdClassifier`. It gets the features standardised, unless it is a pipeline.
        Only the default model and GPOR can be saved with ``save``.
    ignore, kinds, rises_with, falls_with, text_model, picture_model, picture_column, judge
        As in :class:`~skordinal.features.Featuriser`.
    cost : "absolute", None or array-like of shape (n_grades, n_grades), default="absolute"
        ``predict`` gives the grade of least expected cost: by default the one that is fewest
        grades off on average, and with None the likeliest.
    random_state : int, default=0

    Attributes
    ----------
    classes_ : ndarray
        The grades that ``fit`` met, or the whole scale if the grader came from a learner. They are
        sorted, which for text is not their rank order.
    order_ : ndarray
        Every grade, lowest first.
    featuriser_ : Featuriser
        Its ``kinds_`` are the columns that new rows need, and its ``left_out_`` says why others
        are not used.
    n_features_in_, feature_names_in_
        The number of the first table's columns and, if it had any, their names.

    Examples
    --------
    >>> import pandas as pd
    >>> items = pd.DataFrame({"size": [1, 2, 3, 7, 8, None], "room": list("aaabbb")})
    >>> grader = TableGrader(order=["low", "high"])
    >>> grader = grader.fit(items, ["low", "low", None, "high", "high", None])
    >>> grader.predict(pd.DataFrame({"room": ["b", "a"], "size": [9, 1]})).tolist()
    ['high', 'low']
    """

    estimator: Any = None  # for pickles that lack it

    def __init__(
        self,
        *,
        order: Any = None,
        estimator: Any = None,
        ignore: Iterable[str] = (),
        kinds: Mapping[str, str | Sequence[Any]] | None = None,
        rises_with: Iterable[str] = (),
        falls_with: Iterable[str] = (),
        text_model: Any = None,
        picture_model: Any = None,
        picture_column: str | None = None,
        judge: Any = None,
        cost: Any = "absolute",
        random_state: Any = 0,
    ) -> None:
        self.order = order
        self.estimator = estimator
        self.ignore = ignore
        self.kinds = kinds
        self.rises_with = rises_with
        self.falls_with = falls_with
        self.text_model = text_model
        self.picture_model = picture_model
        self.picture_column = picture_column
        self.judge = judge
        self.cost = cost
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        embeddings: Any = None,
    ) -> Self:
        """Learn from the graded rows. The ungraded ones help only to build the features.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_columns)
            A pandas or Polars frame, typed or of text. If ``y`` is one of its columns, that
            column is not learnt from.
        y : array-like of shape (n_rows,)
            The grades. None, NaN, NA or a blank means "not graded yet".
        sample_weight : array-like of shape (n_rows,), default=None
            How many times each row's grade counts. A row of weight 0 still shapes the features.
        embeddings : ndarray of shape (n_rows, n_dimensions), default=None
            Ready features, used beside the columns.

        Returns
        -------
        self : TableGrader
            A call that fails leaves it as it was.
        """
        if y is None:
            raise ValueError("TableGrader requires y to be passed, but the target y is None.")
        frame, y = as_frame(X), as_vector(y)
        rows, grades = given_grades(y, len(frame))
        is_graded = np.isin(np.arange(len(frame)), rows)
        scale = scale_of(declared_order(self.order, self.estimator), y, grades)
        # The featuriser may read the grades' names, so it gets them before any recoding.
        options = {name: getattr(self, name) for name in FEATURE_PARAMETERS}
        options["order"], scale = scale.grades.tolist(), scale.as_recoded(y)
        ranks = scale.ranks(grades)
        costs = None if self.cost is None else cost_matrix(self.cost, len(scale))
        if (weights := check_weights(sample_weight, len(frame))) is not None:
            rows, ranks = rows[weights[rows] > 0], ranks[weights[rows] > 0]
            if not len(rows):
                raise ValueError("Every graded row has a sample_weight of zero. Give some more.")

        given = self.ignore, self.kinds, self.rises_with, self.falls_with
        named = [name for names in given for name in as_list(names)]
        unlearnt = columns_of_grades(frame, y, named, has_headings(X))
        featuriser = featuriser_for(unlearnt=unlearnt, **options)
        learner = OrdinalLearner(
            X,
            order=scale.grades,
            estimator=_standardising(self.estimator),
            featuriser=Featurised.of(featuriser, X, embeddings=embeddings, graded=is_graded),
            random_state=self.random_state,
        )
        predictor = learner.teach(rows, scale.grades[ranks])._predictor(weights)
        return self._adopt(replace(predictor, costs=costs), np.unique(ranks))

    @classmethod
    def from_learner(cls, learner: OrdinalLearner) -> Self:
        """Return a fitted grader that predicts as ``learner`` does now, without its pool."""
        if not learner.n_labels_:
            raise ValueError("The learner has no answer to learn from yet. Teach it some first.")
        predictor = learner._predictor()
        if predictor.featuriser is None and not predictor.space.has_pipeline:
            names = [block.column for block in predictor.space.blocks]
            predictor = replace(predictor, featuriser=PlainColumns.of(names, learner._cells))
        options = {
            name: getattr(predictor.featuriser, name)
            for name in FEATURE_PARAMETERS
            if hasattr(predictor.featuriser, name)
        }
        is_absolute = np.array_equal(predictor.costs, cost_matrix("absolute", len(predictor.scale)))  # type: ignore[arg-type]
        grader = cls(
            **options | {"order": predictor.scale.grades.tolist()},
            cost="absolute" if is_absolute else predictor.costs,
        )
        return grader._adopt(predictor, np.arange(len(predictor.scale)))

    def predict_proba(self, X: Any, *, embeddings: Any = None) -> np.ndarray:
        """Return the probability of each grade, in columns that follow the sorted ``classes_``.

        The columns of ``X`` are matched by name, in any order, and extra columns are ignored. A
        warning names the columns in which the rows are unlike the table that was learnt from.
        """
        proba = self._probabilities(X, embeddings)
        Drift(self.featuriser_).add(X, embeddings).warn()
        return proba[:, self._predictor.scale.ranks(self.classes_)]

    def predict(self, X: Any, *, embeddings: Any = None) -> np.ndarray:
        """Return the grade of least expected ``cost`` for each row."""
        proba = self._probabilities(X, embeddings)
        Drift(self.featuriser_).add(X, embeddings).warn()
        return self.order_[self._decide(proba)]

    def score(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        embeddings: Any = None,
    ) -> float:
        """Return the accuracy on the rows that have a grade."""
        predicted = self.predict(X, embeddings=embeddings)
        rows, grades = given_grades(as_vector(y), len(predicted))
        weights = None if sample_weight is None else np.asarray(sample_weight)[rows]
        return float(np.average(predicted[rows].astype(object) == grades, weights=weights))

    def save(self, path: FilePath, *, private_as: FilePath | None = None) -> None:
        """Write a model file, which holds no pickle and no code. A failure leaves no part of it.

        The file does hold the features of graded rows. Give the table's path as ``private_as``, and
        anyone who may not read the table may not read the model either.
        """
        check_is_fitted(self)
        state = stored_predictor(self._predictor)
        parameters = stored_parameters(self.get_params(deep=False))
        state |= {"parameters": parameters, "seen": self._seen}
        write_model(path, "grader", state, private_as=private_as)

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read a model file. A damaged, foreign or newer one raises a ``ValueError``."""
        with read_model(path, "grader") as state:
            grader = cls(**state["parameters"])
            options = {name: getattr(grader, name) for name in FEATURE_PARAMETERS}
            grader._adopt(restored_predictor(state, options), state["seen"])
            grader.judge = getattr(grader.featuriser_, "judge", None)
            return grader

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def _adopt(self, predictor: Predictor, seen: np.ndarray) -> Self:
        predictor.model.finish()
        with all_or_nothing(self):
            self._predictor, self._seen = predictor, seen
            self.featuriser_ = predictor.featuriser
            self.order_ = predictor.scale.grades
            self.classes_ = np.sort(self.order_[seen])
            for name in ("n_features_in_", "feature_names_in_"):
                self.__dict__.pop(name, None)
                if hasattr(self.featuriser_, name):
                    setattr(self, name, getattr(self.featuriser_, name))
        return self

    def _probabilities(self, X: Any, embeddings: Any) -> np.ndarray:
        """For every grade of the scale, lowest first. One outside ``classes_`` has none."""
        check_is_fitted(self)
        model, seen = self._predictor.model, self._seen
        blocks = [model.proba_among(rows, seen) for rows in self._predictor.inputs(X, embeddings)]
        return np.concatenate(blocks) @ np.eye(len(self.order_))[seen]

    def _decide(self, proba: np.ndarray) -> np.ndarray:
        costs, seen = self._predictor.costs, self._seen
        return seen[decide(proba[:, seen], None if costs is None else costs[np.ix_(seen, seen)])]


def _standardising(estimator: Any) -> Any:
    """The features keep their columns' units, which most models cannot cope with."""
    if isinstance(estimator, Pipeline | None) or getattr(estimator, "_has_posterior", False):
        return estimator
    return make_pipeline(StandardScaler(), estimator)


def grader_of(learner: OrdinalLearner) -> TableGrader:
    """The grader of a learner whose grades were typed. Whole numbers become numbers again."""
    grader = TableGrader.from_learner(learner)
    names = grader.order_.astype(str)
    if all(name.removeprefix("-").isdecimal() and name == str(int(name)) for name in names):
        numbers = [int(name) for name in names]
        if numbers in (sorted(numbers), sorted(numbers, reverse=True)):
            predictor = replace(grader._predictor, scale=GradeScale(numbers))
            grader.set_params(order=numbers)._adopt(predictor, grader._seen)
    return grader
