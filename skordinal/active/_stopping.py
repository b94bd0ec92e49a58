"""Rules for when to stop labelling. They keep no state: they read the learner."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np

from .._core import check_count, check_number
from .estimates import outlook
from .estimates.advice import has_levelled
from .estimates.result import Estimate

if TYPE_CHECKING:
    from .learner._learner import OrdinalLearner

#: By default a rule that trusts the model waits for this many labels per grade.
_LABELS_PER_GRADE = 5
_FEWEST_LABELS = 20
#: An estimate from n labels is raised by this share of itself, over √n, before it is trusted.
_CAUTION = 1.5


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
        if learner._can_afford_more(self.amount):
            return None
        return f"The budget is used up: {learner.spent_:g} of {self.amount:g} spent."


@dataclass(frozen=True)
class TargetError:
    """Stop when the estimated MAE, raised by a margin for its own uncertainty, is at most ``mae``.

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
    >>> while not learner.should_stop(TargetError(0.05)):
    ...     rows = learner.query()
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
        return self._reason(learner, learner.estimate_error(), held=False)

    def _reason(self, learner: "OrdinalLearner", estimate: Estimate, held: bool) -> str | None:
        """A target that has ``held`` before needs no margin again."""
        n_labels, mae, _ = estimate
        if _too_early(learner, self.min_labels) or estimate.caveat is not None:
            return None
        if mae * (1 if held else 1 + _CAUTION / n_labels**0.5) > self.mae:
            return None
        return f"The estimated average error, {mae:.2f}, is within the target of {self.mae:g}."


@dataclass(frozen=True)
class Plateau:
    """Stop when the estimated MAE has levelled off.

    The mean estimate over the last ``window`` labels is compared with that over the ``window``
    before. A poor model can be stable too, so neither window reaches into the first
    ``min_labels``. Doubling the labels must also be expected to gain little: a twentieth of the
    error, or twice ``min_gain``.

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
        estimate = learner.estimate_error()
        now = estimate.n_labels
        window = self.window or _default_count(learner)
        start = self.min_labels or _default_count(learner)
        history = [
            entry for entry in learner.history_ if entry.n_labels >= start and not entry.caveat
        ]
        if not history or history[0].n_labels > now - 2 * window:
            return None
        # Estimates exist only where they were asked for, so fill in the label counts between.
        counts, errors, _ = np.transpose(history)
        curve = np.interp(np.arange(now - 2 * window, now) + 1, counts, errors)
        gain = curve[:window].mean() - curve[window:].mean()
        if gain >= self.min_gain or estimate.caveat is not None:
            return None
        # The estimates wander, so a flat stretch of them is not enough.
        evidence = learner._evidence()
        ahead = outlook.gain(evidence, estimate, evidence.n_answers)
        if ahead > 2 * self.min_gain and not has_levelled(evidence, estimate):
            return None
        return (
            f"The gains have levelled off: the last {window} answers took less than "
            f"{self.min_gain:g} off the estimated average error."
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
        if any(self.value * question.gain > question.price for question in learner.ask(3)):
            return None
        return "No answer is expected to save more than its price."


def _default_count(learner: "OrdinalLearner") -> int:
    return max(_FEWEST_LABELS, _LABELS_PER_GRADE * len(learner.classes_))


def _too_early(learner: "OrdinalLearner", min_labels: int | None) -> bool:
    return learner.n_labels_ < (min_labels or _default_count(learner))
