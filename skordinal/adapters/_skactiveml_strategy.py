"""Strategies as scikit-activeml calls them."""

import warnings
from copy import deepcopy
from functools import cached_property
from inspect import signature
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from skactiveml.base import SingleAnnotatorPoolQueryStrategy, SkactivemlClassifier
from skactiveml.classifier import SklearnClassifier
from sklearn.base import clone

from .._core import check_count, take
from ..active import Selection, Strategy, as_rows, by_name, declared_order
from ._driver import Driver
from ._labels import find_gaps
from ._rows import identities, stack
from ._signatures import with_parameters_of
from ._skactiveml_classifier import OrdinalClassifier, order_of


class PoolStrategy(SingleAnnotatorPoolQueryStrategy):
    """Any skordinal strategy, such as one you wrote, as a scikit-activeml pool strategy.

    Parameters
    ----------
    strategy : skordinal.active.Strategy
    order : array-like, optional
        The grades from lowest to highest. By default the classifier's, or the numbers seen.
    missing_label : scalar, str or None, default=np.nan
        What marks an unlabelled row. NaN, None and ``pd.NA`` always do.
    random_state : int, numpy generator or None, default=None

    Examples
    --------
    >>> import numpy as np
    >>> from skordinal.active import AOCECM
    >>> from skordinal.adapters.skactiveml import PoolStrategy
    >>> PoolStrategy(AOCECM()).query([[0.0], [1.0], [2.0]], [1, np.nan, 3])
    array([1])
    """

    def __init__(
        self,
        strategy: Strategy,
        *,
        order: Any = None,
        missing_label: Any = np.nan,
        random_state: Any = None,
    ) -> None:
        super().__init__(missing_label=missing_label, random_state=random_state)
        self.strategy = strategy
        self.order = order

    def query(
        self,
        X: Any,
        y: Any,
        clf: Any = None,
        candidates: Any = None,
        batch_size: int = 1,
        return_utilities: bool = False,
        *,
        fit_clf: bool = True,
    ) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
        """Choose the rows to label next.

        Parameters
        ----------
        X : array, frame or sparse matrix of shape (n_rows, n_features)
            Every row, labelled or not.
        y : array-like of shape (n_rows,)
            Their grades, with ``missing_label`` for the unlabelled rows.
        clf : classifier, optional
            The model to improve. If it is absent or the strategy cannot look ahead with it, the
            strategy fits its own.
        candidates : array-like, optional
            Positions in ``X``, or samples of shape (n, n_features). By default every unlabelled
            row. Labelled ones, which a wrapper for several annotators passes, are picked last.
        batch_size : int, default=1
            Reduced, with a warning, to the number of candidates.
        return_utilities : bool, default=False
        fit_clf : bool, default=True
            Accepted so that a loop need not change. A copy of ``clf`` always learns from ``y``.

        Returns
        -------
        positions : ndarray of shape (batch_size,)
            In ``candidates`` if those are samples, or else in ``X``.
        utilities : ndarray of shape (batch_size, len(candidates) or n_rows)
            If asked for: the scores at each pick, higher being better. Rows that cannot be picked
            are NaN, and candidates that the strategy skipped are -inf.
        """
        X, gaps = as_rows(X), find_gaps(y, self.missing_label)
        if len(gaps) != X.shape[0]:
            raise ValueError(f"X has {X.shape[0]} rows but y has {len(gaps)}. Give each a label.")
        _check_missing_labels(self.missing_label, clf)
        are_samples = np.ndim(candidates) > 1
        if are_samples:
            X, rows = _locate(X, gaps, as_rows(candidates))
        else:
            rows = self._positions(candidates, gaps)
        if isinstance(batch_size, Integral) and 0 < len(rows) < int(batch_size):
            warnings.warn(
                f"'batch_size={batch_size}' is larger than number of candidates. "
                f"Instead, 'batch_size={len(rows)}' was set.",
                stacklevel=2,
            )
            batch_size = len(rows)

        estimator = _estimator(clf)
        order = self.order
        if order is None:
            order = order_of(clf, declared_order(getattr(clf, "order", None), estimator))
        check_count("The number of rows to ask for", batch_size)
        is_labelled = np.append(~gaps, np.zeros(X.shape[0] - len(gaps), bool))[rows]
        fresh, none = rows[~is_labelled], rows[:0]
        chosen = Selection(none, np.empty(0), none, [])
        if len(fresh):
            chosen = self._driver.query(
                *(X, y, gaps, fresh, min(batch_size, len(fresh))),
                estimator=estimator,
                strategy=self._strategy(),
                order=order,
                random_state=self.random_state,
            )
        if len(fresh) < batch_size:
            chosen = self._filled(chosen, rows[is_labelled], batch_size)
        positions = pd.Index(rows).get_indexer(chosen.rows) if are_samples else chosen.rows
        if not return_utilities:
            return positions
        utilities = _utilities(chosen, rows, X.shape[0])
        return positions, utilities[:, rows] if are_samples else utilities

    @cached_property
    def _driver(self) -> Driver:
        return Driver(rows_move=False)

    def _strategy(self) -> Strategy:
        return self.strategy

    def _filled(self, chosen: Selection, labelled: np.ndarray, batch_size: int) -> Selection:
        """A strategy has no view on second opinions, so these rows are drawn at random."""
        rng = deepcopy(self.random_state)
        rng = rng if hasattr(rng, "choice") else np.random.default_rng(rng)
        drawn = rng.choice(labelled, batch_size - len(chosen.rows), replace=False)
        skipped = np.full(len(chosen.shortlist), -np.inf)
        utilities = [np.append(turn, np.full(len(drawn), -np.inf)) for turn in chosen.utilities]
        utilities += [np.append(skipped, -1.0 * np.arange(len(drawn)))] * len(drawn)
        rows, shortlist = np.append(chosen.rows, drawn), np.append(chosen.shortlist, drawn)
        return Selection(rows, np.zeros(len(rows)), shortlist, utilities)

    def _positions(self, candidates: Any, gaps: np.ndarray) -> np.ndarray:
        if candidates is None and not gaps.any():
            raise ValueError(
                f"Nothing is unlabelled: no entry of y is missing_label={self.missing_label!r}. "
                "If gaps are written another way, such as -1, set missing_label to that."
            )
        if candidates is None:
            return np.flatnonzero(gaps)
        rows = np.unique(candidates)
        if not len(rows) or rows.dtype.kind not in "iu" or rows[0] < 0 or rows[-1] >= len(gaps):
            raise ValueError(
                f"candidates must be one or more positions from 0 to {len(gaps) - 1}, or a "
                f"two-dimensional array of samples; got {np.asarray(candidates)!r}."
            )
        return rows


class NamedStrategy(PoolStrategy):
    """``class A(NamedStrategy, of=B)`` runs the strategy ``B``, and takes B's parameters."""

    _of: ClassVar[type[Strategy]]
    _names: ClassVar[list[str]]

    def __init_subclass__(cls, of: type[Strategy] | None = None, **options: Any) -> None:
        super().__init_subclass__(**options)
        if of is None:
            return

        def __init__(
            self: Any,
            *,
            order: Any = None,
            missing_label: Any = np.nan,
            random_state: Any = None,
            **parameters: Any,
        ) -> None:
            vars(self).update(of(**parameters).get_params(deep=False))
            self.order, self.missing_label, self.random_state = order, missing_label, random_state

        vars(__init__)["__signature__"] = with_parameters_of(of, __init__)
        cls.__init__ = __init__  # type: ignore[method-assign, assignment]
        cls._of, cls._names = of, list(signature(of).parameters)
        for name, parameter in signature(of).parameters.items():
            setattr(cls, name, parameter.default)  # for a pickle that is older than the parameter

    def _strategy(self) -> Strategy:
        return self._of(**{name: getattr(self, name) for name in self._names})


def _check_missing_labels(ours: Any, clf: Any) -> None:
    theirs = getattr(clf, "missing_label", ours)
    if str(ours) != str(theirs) and (pd.isna(ours) or pd.isna(theirs) or ours != theirs):
        raise ValueError(
            f"The strategy has missing_label={ours!r}, but the classifier has "
            f"missing_label={theirs!r}. Give both the same."
        )


def _estimator(clf: Any) -> Any:
    """``clf`` as a scikit-learn estimator that can learn ranks."""
    if isinstance(clf, OrdinalClassifier):
        return clf._estimator()
    if isinstance(clf, SklearnClassifier):
        return clf.estimator
    if isinstance(clf, SkactivemlClassifier):
        # Beside text grades it refuses a number as the missing label.
        gap = clf.missing_label if isinstance(clf.missing_label, str | None) else np.nan
        return clone(clf).set_params(classes=None, missing_label=gap, cost_matrix=None)
    return clf


def _locate(X: Any, gaps: np.ndarray, samples: Any) -> tuple[Any, np.ndarray]:
    """The pool that includes ``samples``, and their positions in it.

    scikit-activeml's wrappers pass unlabelled rows of ``X`` as samples. Those must not count twice.
    """
    if hasattr(X, "columns") and hasattr(samples, "columns"):
        samples = by_name(samples, list(X.columns))
    unlabelled = np.flatnonzero(gaps)
    rows = np.full(samples.shape[0], -1)
    if len(unlabelled):
        found = identities(take(X, unlabelled)).get_indexer(identities(samples))
        rows[found >= 0] = unlabelled[found[found >= 0]]
    new = np.flatnonzero(rows < 0)
    rows[new] = X.shape[0] + np.arange(len(new))
    return stack(X, take(samples, new)), rows


def _utilities(chosen: Selection, candidates: np.ndarray, n_rows: int) -> np.ndarray:
    utilities = np.full((len(chosen.rows), n_rows), np.nan)
    utilities[:, candidates] = -np.inf
    utilities[:, chosen.shortlist] = chosen.utilities
    for turn, row in enumerate(chosen.rows):
        utilities[turn + 1 :, row] = np.nan
    return utilities
