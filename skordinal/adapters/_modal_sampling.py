"""Strategies as modAL calls them."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from functools import reduce
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline

from .._core import n_rows, take
from ..active import Strategy, as_rows, check_batch_size, declared_order, split_pipeline
from ..ordinal import as_classifier
from ._driver import Driver
from ._labels import find_gaps
from ._rows import identities, stack
from ._signatures import with_parameters_of

Picks = tuple[np.ndarray, np.ndarray]


@dataclass(eq=False)
class Sampler:
    """Any skordinal strategy as a ``query_strategy`` that keeps its work between queries.

    Use it with modAL's own ``ActiveLearner`` or ``Committee``, where the ``*_sampling`` functions
    start afresh at every query, or to run a strategy that you wrote. Give each learner its own.

    Parameters
    ----------
    strategy : skordinal.active.Strategy
    order : array-like, optional
        The grades from lowest to highest. By default the estimator's, or the numbers seen.
    random_state : int, numpy generator or None, default=0

    Examples
    --------
    >>> from modAL import ActiveLearner
    >>> from skordinal import KELMORClassifier
    >>> from skordinal.active import AOCECM
    >>> from skordinal.adapters.modal import Sampler
    >>> from skordinal.datasets import load_balance_scale
    >>> X, y = load_balance_scale(return_X_y=True)
    >>> learner = ActiveLearner(KELMORClassifier(), Sampler(AOCECM()), X[:20], y[:20])
    >>> positions, rows = learner.query(X[20:], n_instances=2)
    >>> rows.shape
    (2, 4)
    """

    strategy: Strategy
    _: KW_ONLY
    order: Any = None
    random_state: Any = 0
    _driver: Driver = field(default_factory=lambda: Driver(rows_move=True), init=False, repr=False)

    def __call__(self, classifier: Any, X: Any, n_instances: int = 1) -> Picks:
        """Positions in the pool ``X`` of the rows to label, and their scores, highest first."""
        check_batch_size(n_instances, n_rows(X))
        members = getattr(classifier, "learner_list", [classifier])
        X_known, y = _taught(members)
        X = as_rows(X if X_known is None else stack(X_known, X))
        gaps = find_gaps(y, None)
        chosen = self._driver.query(
            X,
            y,
            gaps,
            np.arange(len(gaps), X.shape[0]),
            n_instances,
            estimator=_estimator(members),
            strategy=self.strategy,
            order=declared_order(self.order, members[0].estimator),
            random_state=self.random_state,
        )
        return chosen.rows - len(gaps), chosen.scores


def sampling_function(strategy: type[Strategy], name: str) -> Callable[..., Picks]:
    """The function ``skordinal.adapters.modal.<name>``, which runs ``strategy``."""

    def sample(
        classifier: Any,
        X: Any,
        n_instances: int = 1,
        *,
        order: Any = None,
        random_state: Any = 0,
        **parameters: Any,
    ) -> Picks:
        sampler = Sampler(strategy(**parameters), order=order, random_state=random_state)
        sampler._driver = getattr(classifier, "_driver", sampler._driver)
        return sampler(classifier, X, n_instances)

    sample.__name__ = sample.__qualname__ = name
    sample.__module__ = f"{__package__}.modal"
    vars(sample)["__signature__"] = with_parameters_of(strategy, sample)
    sample.__doc__ = f"""``skordinal.active.{strategy.__name__}`` as a modAL ``query_strategy``.

    Parameters
    ----------
    classifier : modAL learner or committee
    X : array, frame or sparse matrix
        The pool. Every row of it counts as unlabelled.
    n_instances : int, default=1
    order : array-like, optional
        The grades from lowest to highest. By default the estimator's, or the numbers seen.
    random_state : int, numpy generator or None, default=0
        The other parameters are those of the strategy.

    Returns
    -------
    positions, scores : ndarray of shape (n_instances,)
    """
    return sample


def _taught(members: list) -> tuple[Any, Any]:
    """The rows and labels that a learner holds, or that any member of a committee does."""
    if not all(hasattr(member, "y_training") for member in members):
        raise TypeError(
            "This strategy needs the labels so far. Pass a modAL learner or committee, "
            f"not {type(members[0]).__name__}."
        )
    taught = [(m.X_training, m.y_training) for m in members if m.X_training is not None]
    if len(taught) < 2:
        return taught[0] if taught else (None, [])
    X, y = (reduce(stack, parts) for parts in zip(*taught, strict=True))
    names = [identities(as_rows(rows), np.ravel(labels)) for rows, labels in taught]
    # Members are taught alike, so counting from their ends keeps earlier rows in their places.
    by_age = np.argsort(np.concatenate([np.arange(-len(n), 0) for n in names]), kind="stable")
    once = by_age[~names[0].append(names[1:])[by_age].duplicated()]
    return take(X, once), take(y, once)


def _estimator(members: list) -> Any:
    """The learner's estimator; only its transformers if the strategy must bring its own model."""
    transformers, final = split_pipeline(members[0].estimator)
    if (
        len(members) == 1
        and hasattr(final, "__sklearn_tags__")
        and is_classifier(as_classifier(final))
    ):
        return members[0].estimator
    return transformers and Pipeline([*transformers.steps, ("model", None)])
