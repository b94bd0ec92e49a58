"""The KELMOR classifier."""

from collections.abc import Callable
from typing import Any

from sklearn.utils import Tags, check_random_state

from ..._core import check_count, check_number
from .._base import IncrementalEstimator
from ..kernels.kernel import Kernel
from .calibrated import CalibratedKELMORModel
from .model import KELMORModel
from .ridge import ExactRidge


class KELMORClassifier(IncrementalEstimator):
    """Kernel extreme learning machine for ordinal regression.

    Each grade has a vector as its code, with distant grades far apart, and kernel ridge regression
    learns those codes. A grade's probability falls with the L1 distance between the output and its
    code. ``partial_fit`` costs O(n²) a row and gives the model of a fresh ``fit``. The defaults
    suit z-scored features.

    Parameters
    ----------
    C : float, default=100.0
        Inverse of the ridge penalty: larger values follow the labels more closely.
    kernel : str or callable, default="rbf"
        A kernel of :func:`sklearn.metrics.pairwise.pairwise_kernels`, a function of two rows, or
        ``"precomputed"``. A precomputed kernel has a column for each training row so far; in
        ``partial_fit`` these are the earlier rows followed by the new ones.
    gamma : float or None, default=0.1
        Coefficient of the RBF, Laplacian, polynomial, chi2 and sigmoid kernels. None leaves it to
        the kernel, which for most means one over the number of features.
    order : list, "sorted" or None, default=None
        Every grade, from lowest to highest. None takes whole numbers in their natural order.
    cost : "absolute", array-like of shape (n_grades, n_grades) or None, default=None
        If given, ``predict`` returns the grade of least expected cost instead of the likeliest. A
        matrix has a row per true grade and a column per predicted one, lowest first.
    degree : float, default=3
        Degree of the polynomial kernel.
    coef0 : float, default=1.0
        Constant of the polynomial and sigmoid kernels.
    kernel_params : dict or None, default=None
        Keyword arguments of a callable kernel.
    n_components : int or None, default=None
        The most rows to keep. Once there are more, this many are drawn from all rows so far as
        landmarks. They then stay fixed, so memory is constant and every new row costs the same.
        None keeps every row, and so does a precomputed kernel.
    random_state : int, RandomState instance or None, default=0
        Seeds the draw of landmarks. Nothing else is random.
    calibrate : bool, default=False
        The paper's probabilities are far too sure on noisy grades. With True, they and ``predict``
        come from cuts that are fitted to the leave-one-out outputs. AOCECM is not affected.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The grades seen or declared, sorted. The columns of ``predict_proba`` follow it.
    n_features_in_ : int
        Number of features seen in ``fit``.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if ``X`` was a data frame with text column names.

    References
    ----------
    He (2022), Scientific Reports, doi:10.1038/s41598-022-26844-1.

    Examples
    --------
    >>> from skordinal import KELMORClassifier
    >>> model = KELMORClassifier(order=["low", "medium", "high"])
    >>> model = model.fit([[0.0], [2.0]], ["low", "medium"]).partial_fit([[4.0]], ["high"])
    >>> model.predict([[0.3], [3.8]]).tolist()
    ['low', 'high']
    """

    calibrate = False  # for pickles that lack it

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
        kernel_params: dict[str, Any] | None = None,
        n_components: int | None = None,
        random_state: Any = 0,
        calibrate: bool = False,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.order = order
        self.cost = cost
        self.degree = degree
        self.coef0 = coef0
        self.kernel_params = kernel_params
        self.n_components = n_components
        self.random_state = random_state
        self.calibrate = calibrate

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self.kernel == "precomputed"
        # The checks' classes have no order, which a linear kernel cannot make up for.
        tags.classifier_tags.poor_score = self.kernel in ("linear", "precomputed")
        return tags

    @property
    def _partial_fit_equals_fit(self) -> bool:  # type: ignore[override]
        return self.n_components is None and self.kernel != "precomputed"

    def _new_model(self, n_grades: int) -> KELMORModel:
        check_number("C", self.C, above=0)
        kernel = Kernel.of(self)
        if self.calibrate not in (True, False) or (self.calibrate and kernel.precomputed):
            raise ValueError(
                "calibrate must be True or False, and False with a precomputed kernel; "
                f"got {self.calibrate!r}."
            )
        model = CalibratedKELMORModel if self.calibrate else KELMORModel
        ridge = ExactRidge.empty(kernel, float(self.C), n_grades)
        if self.n_components is None or kernel.precomputed:
            return model(n_grades, ridge)
        check_count("n_components", self.n_components, optional=True)
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        return model(n_grades, ridge, int(self.n_components), seed)

    def _more_features(self, X: Any) -> Any:
        # A precomputed kernel gains a column with each row; the model checks their number.
        return self._features(X, reset=self.kernel == "precomputed")
