"""The reduction SVM as a scikit-learn classifier."""

from collections.abc import Callable, Mapping
from typing import Any

from sklearn.utils import Tags

from ..._core import check_number
from .._base import IncrementalEstimator
from ..kernels.kernel import Kernel
from .model import REDSVMModel


class REDSVMClassifier(IncrementalEstimator):
    """Ordinal support vector machine, by reduction to one binary problem.

    Each row becomes K - 1 items, "is the grade above the k-th?", and one SVM learns them all with
    the kernel ``kernel(x, z) + [k = l]``. All thresholds therefore share one function of the row,
    and differ only by an offset. Probabilities are differences of the logistic function of the
    margins; they are not calibrated. ``partial_fit`` refits, and gives the model of ``fit`` on all
    rows.

    Parameters
    ----------
    C : float, default=100.0
        The penalty on margin violations. Lower values give a smoother model.
    kernel : str or callable, default="rbf"
        A kernel of :func:`sklearn.metrics.pairwise.pairwise_kernels`, or ``"precomputed"``.
    gamma : float or None, default=0.1
        The kernel's scale; the default suits standardised features. None means 1 / n_features.
    order : sequence, "sorted" or None, default=None
        Every grade, lowest first. None means whole numbers in their natural order.
    cost : None, "absolute" or array-like of shape (n_grades, n_grades), default=None
        What ``predict`` minimises. None gives the likeliest grade. ``"absolute"`` gives the median,
        which is the published rule: count the positive margins. A matrix is in rank order, with a
        row per true grade.
    degree : float, default=3
        The degree of the polynomial kernel.
    coef0 : float, default=1.0
        The constant of the polynomial and sigmoid kernels.
    kernel_params : dict or None, default=None
        Keyword arguments for a callable kernel.
    tol : float, default=1e-3
        The solver's stopping tolerance, as in :class:`sklearn.svm.SVC`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The grades seen, sorted. The columns of ``predict_proba`` follow it.
    n_features_in_ : int
        The number of features seen by ``fit``.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if ``X`` had text column names.

    Examples
    --------
    >>> from skordinal import REDSVMClassifier
    >>> model = REDSVMClassifier(order=["low", "medium", "high"])
    >>> model.fit([[0], [2], [4]], ["low", "medium", "high"]).predict([[0.2], [3.9]]).tolist()
    ['low', 'high']
    """

    _partial_fit_equals_fit = True

    def __init__(
        self,
        *,
        C: float = 100.0,
        kernel: str | Callable[..., float] = "rbf",
        gamma: float | None = 0.1,
        order: Any = None,
        cost: Any = None,
        degree: float = 3,
        coef0: float = 1.0,
        kernel_params: Mapping[str, Any] | None = None,
        tol: float = 1e-3,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.order = order
        self.cost = cost
        self.degree = degree
        self.coef0 = coef0
        self.kernel_params = kernel_params
        self.tol = tol

    def _new_model(self, n_grades: int) -> REDSVMModel:
        check_number("C", self.C, above=0)
        check_number("tol", self.tol, above=0)
        return REDSVMModel(n_grades, Kernel.of(self), float(self.C), float(self.tol))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags
