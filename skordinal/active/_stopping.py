"""Rules for when to stop labelling. They keep no state: they read the learner."""

import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from .._core import check_count, check_number
from ..estimates import has_levelled, meets_target, share_removed
from .learner._questions import affordable, questions

if TYPE_CHECKING:
    from .learner._loop import OrdinalLearner

#: By default a rule that trusts the model waits for this many labels per grade.
_LABELS_PER_GRADE = 5
_FEWEST_LABELS = 20


class StoppingRule(Protocol):
    def reason(self, learner: "OrdinalLearner") -> str | None:
        """Why the learner should stop now, or None."""


@dataclass(frozen=True)
class Budget:
    """Stop when what is left of ``amount`` buys no further answer.

    Parameters
    ----------
    amount : float
        In the unit of the learner's prices; without prices, a number of labels.

    Examples
    --------
    >>> from skordinal import OrdinalLearner
    >>> from skordinal.active import Budget
    >>> learner = OrdinalLearner([[0], [1], [2]], order=[1, 2]).teach([0, 2], [1, 2])
    >>> learner.should_stop(Budget(2))
    'The budget is used up: 2 of 2 spent.'
    """

    amount: float

    def __post_init__(self) -> None:
        check_number("amount", self.amount, above=0)

    def reason(self, learner: "OrdinalLearner") -> str | None:
        if len(affordable(learner._tutor, learner._offer(budget=self.amount))):
            return None
        return f"The budget is used up: {learner.spent_:,.12g} of {self.amount:,.12g} spent."


@dataclass(frozen=True)
class TargetError:
    """Stop when the rows drawn at random show, with 90% confidence, an MAE of at most ``mae``.

    Parameters
    ----------
    mae : float
        The mean absolute error, in ranks, that is good enough.
    min_labels : int, default=None
        Never stop before this many labels. None means five per grade, and at least 20.

    Examples
    --------
    >>> from skordinal import OrdinalLearner
    >>> from skordinal.active import TargetError
    >>> learner = OrdinalLearner([[x] for x in range(200)], order=[False, True])
    >>> while not learner.should_stop(TargetError(0.25)):
    ...     rows = learner.query(10, at_random=True)
    ...     _ = learner.teach(rows, rows >= 120)
    >>> learner.n_labels_
    20
    """

    mae: float
    min_labels: int | None = None

    def __post_init__(self) -> None:
        check_number("mae", self.mae, above=0)
        check_count("min_labels", self.min_labels, optional=True)

    def reason(self, learner: "OrdinalLearner") -> str | None:
        if _too_early(learner, self.min_labels) or _lacks_random_rows(learner):
            return None
        return meets_target(learner._evidence(), self.mae)


@dataclass(frozen=True)
class Plateau:
    """Stop when the estimated MAE has levelled off.

    The next ``window`` labels must be expected to gain less than ``min_gain``. Doubling the labels
    must also gain little, either by the rule that ``advice`` uses or by gaining at most twice
    ``min_gain``. A poor model can be stable, so the rule waits for two windows after the first
    ``min_labels``.

    Parameters
    ----------
    min_gain : float, default=0.01
        The fall in MAE, in ranks, below which labels are not worth going on with.
    window : int, default=None
        None means five labels per grade, and at least 20.
    min_labels : int, default=None
        None means five labels per grade, and at least 20.

    Examples
    --------
    >>> from skordinal import OrdinalLearner
    >>> from skordinal.active import Plateau
    >>> learner = OrdinalLearner([[0], [1], [2]], order=[1, 2]).teach([0, 2], [1, 2])
    >>> print(learner.should_stop(Plateau()))
    None
    """

    min_gain: float = 0.01
    window: int | None = None
    min_labels: int | None = None

    def __post_init__(self) -> None:
        check_number("min_gain", self.min_gain)
        check_count("window", self.window, optional=True)
        check_count("min_labels", self.min_labels, optional=True)

    def reason(self, learner: "OrdinalLearner") -> str | None:
        window = self.window or _default_count(learner)
        start = (self.min_labels or _default_count(learner)) + 2 * window
        if _too_early(learner, start) or _lacks_random_rows(learner):
            return None
        estimate = learner.estimate_error()
        soon, later = (
            estimate.mae * share_removed(estimate, n) for n in (window, estimate.n_labels)
        )
        if estimate.caveat is not None or soon >= self.min_gain:
            return None
        if later > 2 * self.min_gain and not has_levelled(estimate):
            return None
        return (
            f"The gains have levelled off: {window} more answers should take less than "
            f"{self.min_gain:g} off the average error."
        )


@dataclass(frozen=True)
class NotWorthPrice:
    """Stop when no label is expected to save more than its price.

    The saving is the fall in the total cost of mistakes over the unlabelled rows, by the ``cost``
    of the learner's ``ExpectedCostReduction``.

    Parameters
    ----------
    value : float, default=1.0
        What one unit of that cost is worth in the unit of the prices.
    min_labels : int, default=None
        Never stop before this many labels. None means five per grade, and at least 20.

    Examples
    --------
    >>> from skordinal import OrdinalLearner
    >>> from skordinal.active import NotWorthPrice
    >>> learner = OrdinalLearner([[x] for x in range(200)], order=[False, True], prices=5)
    >>> while not learner.should_stop(NotWorthPrice(value=2)):
    ...     rows = learner.query()
    ...     _ = learner.teach(rows, rows >= 120)
    >>> learner.spent_
    100.0
    """

    value: float = 1.0
    min_labels: int | None = None

    def __post_init__(self) -> None:
        check_number("value", self.value, above=0)
        check_count("min_labels", self.min_labels, optional=True)

    def reason(self, learner: "OrdinalLearner") -> str | None:
        learner._require_gains("NotWorthPrice")
        if _too_early(learner, self.min_labels):
            return None
        best = questions(learner._tutor, learner._offer(), 3)
        if any(self.value * question.gain > question.price for question in best):
            return None
        return "No answer is expected to save more than its price."


def _default_count(learner: "OrdinalLearner") -> int:
    return max(_FEWEST_LABELS, _LABELS_PER_GRADE * len(learner.classes_))


def _too_early(learner: "OrdinalLearner", min_labels: int | None) -> bool:
    return learner.n_labels_ < (min_labels or _default_count(learner))


def _lacks_random_rows(learner: "OrdinalLearner") -> bool:
    """A loop whose strategy only chooses would otherwise label the whole pool, in silence."""
    if learner._evidence().n_random:
        return False
    if (learner.answers_.chances == 0).sum() >= _FEWEST_LABELS:
        warnings.warn(
            "This rule needs rows drawn at random, and the strategy has drawn none. Label some "
            "from `query(at_random=True)`, or run an audit.",
            stacklevel=2,
        )
    return True
