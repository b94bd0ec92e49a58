"""The default classifier."""

from ..gpor.classifier import SelfScalingEstimator
from .model import BlendModel


class BlendedClassifier(SelfScalingEstimator):
    """An ordinal classifier that blends GPOR with boosted trees, and has nothing to tune.

    This is the default model of ``TableGrader`` and ``OrdinalLearner``. With fewer than 256 labels
    it is GPOR alone. From then on it also grows trees, and weighs the two models by how well they
    predict rows that they have not learnt. It is less confident about a row whose important
    features lie outside the range that it has seen. ``partial_fit`` fits again on all the rows so
    far.

    Parameters
    ----------
    order : sequence or "sorted", default=None
        Every grade, lowest first. None means whole numbers in their natural order.
    cost : "absolute" or array-like of shape (n_grades, n_grades), default=None
        If given, ``predict`` returns the grade of least expected cost rather than the likeliest.
        A matrix has a row per true grade, in rank order.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The grades seen or declared, sorted. The columns of ``predict_proba`` follow it.
    feature_importances_ : ndarray of shape (n_features_in_,)
        The relevance that GPOR has learnt for each feature, as shares that sum to 1.
    n_features_in_ : int
        The number of features.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The features' names, if ``X`` had text column names.

    Examples
    --------
    >>> import numpy as np
    >>> from skordinal import BlendedClassifier
    >>> X = np.random.default_rng(0).uniform(size=(500, 2))
    >>> y = (X > 0.5).sum(axis=1)
    >>> BlendedClassifier().fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.95
    True
    """

    _kind = BlendModel
