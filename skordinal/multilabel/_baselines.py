"""The online baselines. Each is MLRPA's training loop with another update rule."""

from typing import Any

from numpy.typing import DTypeLike

from . import _steps
from ._online import OnlineRanker


class _BinaryRelevance(OnlineRanker):
    """Labels are learnt apart, so zero is a meaningful threshold."""

    def __init__(
        self,
        *,
        C: float = 1.0,
        average: bool = False,
        normalize: bool = False,
        fit_intercept: bool = False,
        threshold: str | float = 0.0,
        n_passes: int = 1,
        shuffle: bool = False,
        random_state: Any = None,
        dtype: DTypeLike = "float64",
    ) -> None:
        super().__init__(
            average=average,
            normalize=normalize,
            fit_intercept=fit_intercept,
            threshold=threshold,
            n_passes=n_passes,
            shuffle=shuffle,
            random_state=random_state,
            dtype=dtype,
        )
        self.C = C


class MMPClassifier(OnlineRanker):
    """The multi-class multi-label perceptron of Crammer and Singer (2003).

    One unit of update is shared equally among the mis-ordered or tied pairs of labels. Methods,
    attributes and parameters are those of :class:`MLRPAClassifier`, without ``C`` and ``step``.

    Examples
    --------
    >>> model = MMPClassifier().fit([[1, 0], [0, 1]], [[1, 0, 0], [0, 0, 1]])
    >>> model.predict_top_k([[0, 2]], k=1).tolist()
    [[2]]
    """

    def _rule(self) -> int:
        return _steps.MMP


class BRPAClassifier(_BinaryRelevance):
    """Binary relevance: one passive-aggressive (PA-I) learner per label.

    Methods, attributes and parameters are those of :class:`MLRPAClassifier`, without ``step``.
    ``threshold`` is 0 by default.

    Examples
    --------
    >>> model = BRPAClassifier().fit([[1, 0], [0, 1]], [[1, 0, 0], [0, 0, 1]])
    >>> model.predict_top_k([[0, 2]], k=1).tolist()
    [[2]]
    """

    def _rule(self) -> int:
        return _steps.BR_PA


class BRPerceptronClassifier(OnlineRanker):
    """Binary relevance: one perceptron per label.

    Methods, attributes and parameters are those of :class:`MLRPAClassifier`, without ``C`` and
    ``step``. ``threshold`` is 0 by default.

    Examples
    --------
    >>> model = BRPerceptronClassifier().fit([[1, 0], [0, 1]], [[1, 0, 0], [0, 0, 1]])
    >>> model.predict_top_k([[0, 2]], k=1).tolist()
    [[2]]
    """

    def __init__(
        self,
        *,
        average: bool = False,
        normalize: bool = False,
        fit_intercept: bool = False,
        threshold: str | float = 0.0,
        n_passes: int = 1,
        shuffle: bool = False,
        random_state: Any = None,
        dtype: DTypeLike = "float64",
    ) -> None:
        super().__init__(
            average=average,
            normalize=normalize,
            fit_intercept=fit_intercept,
            threshold=threshold,
            n_passes=n_passes,
            shuffle=shuffle,
            random_state=random_state,
            dtype=dtype,
        )

    def _rule(self) -> int:
        return _steps.BR_PERCEPTRON


class BRLogisticClassifier(_BinaryRelevance):
    """Binary relevance: one online logistic regression per label, learnt by AdaGrad.

    Methods, attributes and parameters are those of :class:`MLRPAClassifier`, without ``step``.
    ``C`` is the learning rate, and ``threshold`` is 0 by default. This is MLRPA's adaptive step
    without the ranking loss; its scores rank well, but are not calibrated log-odds.

    Examples
    --------
    >>> model = BRLogisticClassifier().fit([[1, 0], [0, 1]], [[1, 0, 0], [0, 0, 1]])
    >>> model.predict_top_k([[0, 2]], k=1).tolist()
    [[2]]
    """

    def _rule(self) -> int:
        return _steps.BR_LOGISTIC
