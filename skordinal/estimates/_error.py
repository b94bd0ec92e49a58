"""How good the model's grades are on the rows that nobody has graded."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._core import check_level, cost_matrix, counted
from ._evidence import FEWEST_ANSWERS, FEWEST_RANDOM, Evidence, Values, by_grade
from ._sample import Interval
from ._words import in_grades, percent, skipped

#: This many random rows of one grade show that the others are rare, not merely unmet.
_ONE_GRADE_PROOF = 60
#: Forecasts that mean nothing follow the answers this clearly in one look of a hundred.
_CLEAR_SIGNAL = 2.33
#: Few answers flatter a model, so its best guess is as if this many more had been blind guesses.
_GUESSES = 3


@dataclass(frozen=True, repr=False)
class Estimate:
    """How good the model's grades are on the rows that nobody has graded.

    It unpacks as ``n_labels, mae, accuracy``.

    Attributes
    ----------
    n_labels : int
        The number of answers learnt. If some annotators are trusted, only theirs count.
    mae, accuracy : float
        The average error, in grades, and the share of rows with the right grade.
    mae_interval, accuracy_interval : tuple of float
        Intervals that hold the true figures with probability ``level``.
    n_rows : int
        The number of ungraded rows. The copies of a graded row are among them, and count as right.
    n_random, n_passed : int
        The numbers of rows drawn at random that were answered and that were skipped.
    constant_grade, constant_mae
        The grade with the least average error if every row is given it, and that error.
    commonest_grade, constant_accuracy
        The grade that is right most often if every row is given it, and that accuracy.
    beats_constant : bool
        Whether the model is clearly better than both.
    caveat : str or None
        Why there is too little evidence, if there is. The figures are then those of a blind
        guess, and the intervals span all that is possible.
    text : str
        All this in words.
    """

    n_labels: int
    mae: float
    accuracy: float
    level: float
    mae_interval: Interval
    accuracy_interval: Interval
    n_rows: int
    n_random: int
    n_passed: int
    constant_grade: Any = None
    constant_mae: float | None = None
    commonest_grade: Any = None
    constant_accuracy: float | None = None
    beats_constant: bool = False
    caveat: str | None = None

    @property
    def text(self) -> str:
        if self.caveat is not None:
            return self.caveat
        if not self.n_rows:
            return "Every item has an answer, so there is no error to estimate."
        other = (
            "" if self.commonest_grade == self.constant_grade else f"always {self.constant_grade} "
        )
        return (
            "Estimated on the ungraded items: "
            f"accuracy {percent(self.accuracy, self.accuracy_interval)}, "
            f"average error {in_grades(self.mae, self.mae_interval)}. "
            f"Always answering {self.commonest_grade} would give an accuracy of "
            f"{self.constant_accuracy:.0%}, and {other}an average error of "
            f"{self.constant_mae:.2f}. The intervals rest on the {counted(self.n_random, 'item')} "
            f"drawn at random, and more of those would narrow them.{skipped(self.n_passed)}"
        )

    def __iter__(self) -> Iterator[float]:
        return iter((self.n_labels, self.mae, self.accuracy))

    def __repr__(self) -> str:
        return f"<Estimate from {self.n_labels} answers. {self.text}>"


def estimate_error(evidence: Evidence, level: float = 0.9) -> Estimate:
    check_level(level)
    n_grades, n_rows, table = len(evidence.grades), evidence.n_ungraded, evidence.table
    distances, misses = cost_matrix("absolute", n_grades), cost_matrix(None, n_grades)
    n_labels, counts = evidence.n_labels, (n_rows, evidence.n_random, int(evidence.is_passed.sum()))
    if not n_rows:
        return Estimate(n_labels, 0.0, 1.0, level, (0.0, 0.0), (1.0, 1.0), *counts)
    if (caveat := _caveat(evidence)) is not None:
        blind = float(distances.mean(axis=0).min()), 1 / n_grades
        anything = (0.0, n_grades - 1.0), (0.0, 1.0)
        return Estimate(n_labels, *blind, level, *anything, *counts, caveat=caveat)

    wrong, (least, most) = _mean_loss(evidence, misses, level)
    mae, mae_interval = _mean_loss(evidence, distances, level)
    # Each mistake is at least one grade off, and at most the whole scale.
    mae = float(np.clip(mae, wrong, wrong * (n_grades - 1)))
    mae_interval = min(mae_interval[0], mae), max(mae_interval[1], mae)

    ungraded = table.sizes - ~evidence.is_passed
    shares = np.array([table.total(by_grade(row), ungraded) for row in np.eye(n_grades)])
    shares /= shares.sum()
    constant, commonest = (shares @ distances).argmin(), shares.argmax()
    # A user with costs of their own has traded accuracy away on purpose.
    costs, pairs = evidence.costs, [(misses, wrong), (distances, mae)]
    if costs is not None and not any(np.array_equal(costs, losses) for losses, _ in pairs):
        pairs = [(costs, _mean_loss(evidence, costs, level)[0])]
    is_ahead = all(_is_ahead(evidence, losses, loss, shares) for losses, loss in pairs)
    return Estimate(
        *(n_labels, mae, 1 - wrong, level, mae_interval, (1 - most, 1 - least), *counts),
        constant_grade=evidence.grades.tolist()[constant],
        constant_mae=float(shares @ distances[constant]),
        commonest_grade=evidence.grades.tolist()[commonest],
        constant_accuracy=float(shares[commonest]),
        beats_constant=is_ahead and evidence.signal >= _CLEAR_SIGNAL,
    )


def random_rows_lacking(evidence: Evidence) -> int:
    """How many more random rows a figure needs."""
    needed = _ONE_GRADE_PROOF if _is_one_grade(evidence) else FEWEST_RANDOM
    return min(max(needed - evidence.n_random, 0), evidence.table.n_open)


def _is_one_grade(evidence: Evidence) -> bool:
    is_shared = evidence.allowed.all(axis=0).any()
    return bool(is_shared and evidence.n_answers > 1 and len(evidence.grades) > 1)


def _caveat(evidence: Evidence) -> str | None:
    lacking = random_rows_lacking(evidence)
    if lacking and _is_one_grade(evidence):
        grade = evidence.grades[evidence.low.max()]
        return f"Only one grade seen so far ({grade}), so the error cannot be estimated yet."
    if not evidence.n_labels or (evidence.n_answers < FEWEST_ANSWERS and evidence.table.n_open):
        return f"Too few answers to estimate the error: that takes {FEWEST_ANSWERS} grades."
    if lacking:
        return (
            "The error cannot be estimated yet: grades that were brought along or chosen say "
            f"nothing sure of the other items. That takes {counted(lacking, 'more item')} drawn "
            "at random."
        )
    return None


def _losses(evidence: Evidence, losses: np.ndarray) -> Values:
    return lambda proba: losses.T[evidence.decided(proba)]


def _mean_loss(evidence: Evidence, losses: np.ndarray, level: float) -> tuple[float, Interval]:
    table, values, n_rows = evidence.table, _losses(evidence, losses), evidence.n_ungraded
    # The copies of a graded row get its grade, so they add to the rows and not to the loss.
    counts = table.sizes * evidence.is_passed
    seen, top = _check_losses(evidence, losses), losses.max()
    if not counts.any():
        # The bounds allow for one more row with the loss `top`. After k mistakes, the next is the
        # largest with probability 1 / (k + 1), so it need not span the whole scale.
        top = seen.max(initial=0) + (top - seen.max(initial=0)) / (np.count_nonzero(seen) + 1)
    # Held-out predictions lean on each other's answers and share the model's tuning, so they
    # stray a little more than fresh ones would. The interval takes half the risk that it might.
    low, high = table.bounds(values, counts, (1 + level) / 2, top or 1)
    loss, blind = table.total(values, counts), losses.mean(axis=0).min() * table.n_open
    # On clean grades the guesses would be most of the loss, so they add at most half of it.
    loss += min(max(blind - loss, 0) * _GUESSES / (_GUESSES + evidence.n_labels), loss / 2)
    return float(loss / n_rows), (float(min(low, loss) / n_rows), float(max(high, loss) / n_rows))


def _check_losses(evidence: Evidence, losses: np.ndarray) -> np.ndarray:
    checks = evidence.is_check
    return losses[evidence.low[checks], evidence.decided(evidence.forecasts[checks])]


def _is_ahead(evidence: Evidence, losses: np.ndarray, loss: float, shares: np.ndarray) -> bool:
    """Whether the model leads the best constant visibly, and by a standard error on the answers."""
    constant = (shares @ losses).argmin()
    lead = losses[evidence.low[evidence.is_check], constant] - _check_losses(evidence, losses)
    is_visible = round(loss, 2) < round(shares @ losses[:, constant], 2)
    return bool(is_visible and lead.sum() >= np.linalg.norm(lead))
