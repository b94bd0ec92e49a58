"""Multi-label ranking by passive-aggressive updates."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy import sparse
from scipy.special import expit
from sklearn.utils.metaestimators import available_if

from . import _steps
from ._online import OnlineRanker
from ._pairs import Pairs
from ._threshold import platt_line

_STEPS = {"shared": _steps.SHARED, "exact": _steps.EXACT, "adaptive": _steps.ADAPTIVE}
# What the docs recommend and the tagger uses.
RECOMMENDED: dict[str, Any] = {
    "step": "adaptive",
    "C": 1.5,
    "average": True,
    "normalize": True,
    "fit_intercept": True,
}
_MOST_LOG_ODDS = 30  # Past this, a probability would round to 1.


def _can_calibrate(model: "MLRPAClassifier") -> bool:
    if model.n_passes != 1 or not isinstance(model.threshold, str):
        raise AttributeError("predict_proba needs n_passes=1, and threshold='zscore' or 'raw'.")
    return True


class MLRPAClassifier(OnlineRanker):
    """Rank labels online, by passive-aggressive updates on (relevant, irrelevant) pairs.

    The defaults are the algorithm of Zhang (2024), doi:10.1051/wujns/2024291051. For better
    rankings use ``step="adaptive", C=1.5, average=True, normalize=True, fit_intercept=True``.
    A row costs O(labels × non-zeros), whatever the number of features.

    Parameters
    ----------
    C : float, default=1.0
        How far one row may move the weights; for the adaptive step, the learning rate.
    step : {"shared", "exact", "adaptive"}, default="shared"
        "shared" is the paper's: one step size for all pairs that lack a margin of 1. "exact"
        solves the paper's optimisation problem. "adaptive" descends a smooth loss, half ranking
        and half per-label logistic, with a rate for each weight (AdaGrad; 4 more bytes each).
    average : bool, default=False
        Predict with the mean of all weights so far, step t weighted by t. Stores one more copy.
    normalize : bool, default=False
        Scale each row to unit length.
    fit_intercept : bool, default=False
        Learn an intercept, as the weight of a constant feature of 0.3.
    threshold : {"zscore", "raw"} or float, default="zscore"
        What ``predict`` cuts at. "zscore" and "raw" keep the threshold with the best micro-F1 so
        far, on scores standardised within each row or left as they are. Use "raw" if many rows
        have no label, or there are only two or three labels. A number is a fixed threshold on
        raw scores. A binary ``y`` is cut at that number, or else at 0.
    n_passes : int, default=1
        Passes that ``fit`` makes over the rows.
    shuffle : bool, default=False
        Whether ``fit`` shuffles the rows before each pass.
    random_state : int, RandomState or None, default=None
        Seeds the shuffling.
    dtype : {"float64", "float32"}, default="float64"
        The type of the weights.
    storage : {"features", "pairs"}, default="features"
        Which weights exist. "features": every label's, for each feature met so far. "pairs": only
        those of a feature and a label that some row held together, which suits thousands of
        labels. A label then takes part from the first row that has it.
    remember : int, default=0
        Keep this many of the latest rows, and let those nearest to a new row vote on the order of
        its labels. It ranks better, and predicts in time proportional to the rows kept.

    Attributes
    ----------
    classes_ : ndarray
        ``arange(n_labels)``, or the two classes of a binary ``y``.
    label_names_ : ndarray
        The columns of ``y``, if it was a data frame.
    n_samples_seen_ : int
        Rows learnt so far, counting each pass.
    n_features_in_ : int
    feature_names_in_ : ndarray
        The columns of ``X``, if it was a data frame.

    Examples
    --------
    >>> import pandas as pd
    >>> X = [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
    >>> Y = pd.DataFrame({"news": [1, 1, 0], "sport": [1, 0, 0], "art": [0, 0, 1]})
    >>> model = MLRPAClassifier().fit(X[:2], Y[:2]).partial_fit(X[2:], Y[2:])
    >>> model.predict_top_k([[1, 1, 0]], k=2).tolist()
    [['news', 'sport']]
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        step: str = "shared",
        average: bool = False,
        normalize: bool = False,
        fit_intercept: bool = False,
        threshold: str | float = "zscore",
        n_passes: int = 1,
        shuffle: bool = False,
        random_state: Any = None,
        dtype: DTypeLike = "float64",
        storage: str = "features",
        remember: int = 0,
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
        self.step = step
        self.storage = storage
        self.remember = remember

    @available_if(_can_calibrate)
    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return each label's probability, in the order of ``decision_function``.

        One logistic curve for all labels is fitted to the scores that the rows had just before they
        were learnt, so any split of a stream gives the same probabilities. Those scores do not
        exist with several passes or a fixed ``threshold``, so such a model lacks this method.
        ``predict`` cuts for the best micro-F1, and not at one half.

        Returns
        -------
        ndarray of shape (n_rows, n_labels), or (n_rows, 2) if ``y`` was binary
        """
        log_odds, histograms = self.decision_function(X), self._weights.histograms
        if not histograms.size:
            raise ValueError("This model has kept no scores to calibrate by. Fit it again.")
        slope, offset = platt_line(histograms, self.n_samples_seen_, not self._binary)
        log_odds *= slope
        log_odds += offset + slope * self.threshold_
        chances = expit(log_odds.clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS, out=log_odds), out=log_odds)
        return np.column_stack([1 - chances, chances]) if self._binary else chances

    def _rule(self) -> int:
        if not isinstance(self.step, str) or self.step not in _STEPS:
            raise ValueError(f"step must be one of {list(_STEPS)}; got {self.step!r}.")
        return _STEPS[self.step]


def stored_pairs(model: MLRPAClassifier) -> dict[str, Any]:
    """What a model with ``storage="pairs"`` has learnt from sparse rows, as plain values."""
    assert isinstance(model._weights, Pairs)
    return model._weights.stored()


def restore_pairs(model: MLRPAClassifier, stored: dict[str, Any]) -> MLRPAClassifier:
    """Give an unfitted model with the same parameters that state."""
    X, Y = (sparse.csr_array((1, stored[name])) for name in ("n_features", "n_labels"))
    model._prepare(X, Y, reset=True)
    assert isinstance(model._weights, Pairs)
    model._weights.__setstate__(stored)
    return model
