"""The ranking metrics as scikit-learn scorers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from ._rank_loop import METRICS
from ._ranking import as_learnt, label_scores, ranking_metrics
from ._weights import WeightedScorer


def make_ranking_scorer(metric: str = "average_precision") -> Callable[..., float]:
    """A ``scoring`` for ``GridSearchCV`` and ``cross_val_score``. Losses are negated.

    It ranks by the estimator's ``decision_function``, or else its ``predict_proba``. A data frame's
    columns are matched with the estimator's ``label_names_``.

    Parameters
    ----------
    metric : {"average_precision", "one_error", "ranking_loss", "coverage"}

    Examples
    --------
    >>> from skordinal import MLRPAClassifier
    >>> X, Y = [[1, 0], [0, 1]], [[1, 0, 0], [0, 1, 1]]
    >>> make_ranking_scorer("coverage")(MLRPAClassifier().fit(X, Y), X, Y)
    -0.5
    """
    if metric not in METRICS:
        raise ValueError(f"There is no metric {metric!r}. Choose from: {', '.join(METRICS)}.")
    return _RankingScorer(metric)


@dataclass(frozen=True)
class _RankingScorer(WeightedScorer):
    """Unlike ``make_scorer``'s, it does not take two labels for the classes of a binary target."""

    metric: str

    def __call__(self, estimator: Any, X: Any, y: ArrayLike, sample_weight: Any = None) -> float:
        scores, y = label_scores(estimator, X), as_learnt(estimator, y)
        value = ranking_metrics(y, scores, sample_weight=sample_weight)[self.metric]
        return value if self.metric == "average_precision" else -value
