"""modAL's learner, mended for current scikit-learn and pandas."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_X_y

from .._core import GradeScale, all_or_nothing, n_rows, require, take
from ..active import declared_order
from ..ordinal import as_classifier
from ._driver import Driver
from ._rows import stack

modAL = require("modAL", "modal")


class ActiveLearner(modAL.ActiveLearner):  # type: ignore[name-defined]
    """modAL's ``ActiveLearner``, with the same parameters, on current scikit-learn and pandas.

    A ``teach`` or ``fit`` that fails changes nothing. ``teach`` calls ``partial_fit`` where that
    equals a refit, as it does for KELMOR and MLRPA. The ``*_sampling`` functions keep their work
    here between queries. With one of those, a regressor is wrapped in ``ThresholdClassifier``.

    Examples
    --------
    >>> from skordinal import KELMORClassifier
    >>> from skordinal.adapters.modal import ActiveLearner, aocecm_sampling
    >>> from skordinal.datasets import load_balance_scale
    >>> X, y = load_balance_scale(return_X_y=True)
    >>> learner = ActiveLearner(KELMORClassifier(order=[1, 2, 3]), aocecm_sampling)
    >>> positions, rows = learner.query(X, n_instances=2)
    >>> learner.teach(rows, y[positions])
    >>> learner.X_training.shape
    (2, 4)
    """

    X_training: Any
    y_training: Any
    #: The objects that stood after the last plain fit on all the stored rows.
    _after_fit: tuple = ()

    bootstrap_init = False  # for pickles of release 0.1, which lack it

    def __init__(
        self,
        estimator: Any,
        query_strategy: Callable[..., Any] = modAL.uncertainty.uncertainty_sampling,
        X_training: Any = None,
        y_training: Any = None,
        bootstrap_init: bool = False,
        on_transformed: bool = False,
        **fit_kwargs: Any,
    ) -> None:
        self.bootstrap_init = bootstrap_init  # modAL forgets it, and repr and clone then fail
        # With modAL's own strategies, a regressor may well be meant to regress.
        if getattr(getattr(query_strategy, "func", query_strategy), "__module__", "").startswith(
            __package__
        ):
            estimator = as_classifier(estimator)
        data = X_training, y_training, bootstrap_init
        super().__init__(estimator, query_strategy, *data, on_transformed, **fit_kwargs)

    def __sklearn_clone__(self) -> Self:
        """A learner of its own, taught the rows that this one holds."""
        given = self.get_params(deep=False)
        copies: dict[str, Any] = {name: clone(value, safe=False) for name, value in given.items()}
        checks = {"force_all_finite": self.force_all_finite}
        untaught: dict[str, Any] = copies | {"X_training": None, "y_training": None}
        learner = type(self)(**untaught, **checks)
        if self.X_training is not None:
            learner.fit(copies["X_training"], copies["y_training"], self.bootstrap_init)
        return learner

    @cached_property
    def _driver(self) -> Driver:
        return Driver(rows_move=True)

    def query(
        self, X_pool: Any, *query_args: Any, return_metrics: bool = False, **query_kwargs: Any
    ) -> tuple:
        """The positions in ``X_pool`` to label next, those rows and, if asked, their scores."""
        result = self.query_strategy(self, X_pool, *query_args, **query_kwargs)
        positions, scores = result if isinstance(result, tuple) else (result, None)
        # Given a frame, modAL would first try the positions as column names.
        retrieve = take if hasattr(X_pool, "iloc") else modAL.utils.data.retrieve_rows
        rows = retrieve(X_pool, positions)
        return (positions, rows, scores) if return_metrics else (positions, rows)

    def fit(self, X: Any, y: Any, bootstrap: bool = False, **fit_kwargs: Any) -> Self:
        """Forget the stored rows, and learn these."""
        with self._all_or_nothing():
            self.X_training = self.y_training = None
            self._add_training_data(X, y)
            return self._fit_to_known(bootstrap, **fit_kwargs)

    def teach(
        self, X: Any, y: Any, bootstrap: bool = False, only_new: bool = False, **fit_kwargs: Any
    ) -> None:
        """Store the rows and learn from all; with ``only_new``, fit on these and store nothing."""
        with self._all_or_nothing():
            if only_new:
                self._check(X, y)
                self._fit_on_new(X, y, bootstrap, **fit_kwargs)
                return
            extends = not (bootstrap or fit_kwargs) and self._can_extend()
            self._add_training_data(X, y)
            if extends:
                new = slice(-n_rows(X), None)
                self.estimator.partial_fit(take(self.X_training, new), take(self.y_training, new))
                self._after_fit = self._state()
            else:
                self._fit_to_known(bootstrap, **fit_kwargs)

    # A Committee teaches its members through the next three methods.

    def _add_training_data(self, X: Any, y: Any) -> None:
        self._check(X, y)
        if self.X_training is not None:
            X, y = stack(self.X_training, X), stack(self.y_training, y)
        self.X_training, self.y_training = X, y

    def _fit_to_known(self, bootstrap: bool = False, **fit_kwargs: Any) -> Self:
        self._fit_on_new(self.X_training, self.y_training, bootstrap, **fit_kwargs)
        self._after_fit = () if bootstrap or fit_kwargs else self._state()
        return self

    def _fit_on_new(self, X: Any, y: Any, bootstrap: bool = False, **fit_kwargs: Any) -> Self:
        if bootstrap:
            # modAL resamples with the global generator, so that is the one its users seed.
            drawn = np.random.choice(n_rows(X), n_rows(X))  # noqa: NPY002
            X, y = take(X, drawn), take(y, drawn)
        self.estimator.fit(X, y, **fit_kwargs)
        return self

    def _check(self, X: Any, y: Any) -> None:
        order = declared_order(None, self.estimator)
        if np.iterable(order) and not isinstance(order, str):
            GradeScale(order).ranks(y)
        check_X_y(
            X,
            y,
            accept_sparse=True,
            ensure_2d=False,
            allow_nd=True,
            multi_output=True,
            dtype=None,
            ensure_all_finite=self.force_all_finite,
        )

    def _state(self) -> tuple:
        if not getattr(self.estimator, "_partial_fit_equals_fit", False):
            return ()
        return self.X_training, self.y_training, *vars(self.estimator).values()

    def _can_extend(self) -> bool:
        """Whether nobody has touched the stored rows or the estimator since it learnt them."""
        return bool(self._after_fit) and [*map(id, self._after_fit)] == [*map(id, self._state())]

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        # A pipeline has refitted its transformers by the time its last step fails.
        parameters = self.estimator.get_params() if hasattr(self.estimator, "get_params") else {}
        with ExitStack() as restore:
            for part in [self, self.estimator, *parameters.values()]:
                if hasattr(part, "fit") and not isinstance(part, type):
                    restore.enter_context(all_or_nothing(part))
            yield
