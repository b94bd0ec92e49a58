"""An estimate of the error, as a value and in words."""

from typing import Any, NamedTuple

from .._tuples import WithAttributes

Interval = tuple[float, float]


class _Figures(NamedTuple):
    n_labels: int
    mae: float
    accuracy: float


class Estimate(WithAttributes, _Figures):
    """How good the model's grades are on the rows that nobody has graded.

    It unpacks as ``n_labels, mae, accuracy``.

    Attributes
    ----------
    n_labels : int
        The number of answers learnt.
    mae, accuracy : float
        The average error, in grades, and the share of rows with the right grade.
    mae_interval, accuracy_interval : tuple of float
        Intervals that hold the true figures with probability ``level``.
    constant_grade, constant_mae
        The grade with the least average error if every row is given it, and that error.
    commonest_grade, constant_accuracy
        The grade that is right most often if every row is given it, and that accuracy.
    caveat : str or None
        Why there is too little evidence, if there is. The figures are then those of a blind
        guess, and the intervals span all that is possible.
    text : str
        All this in words.
    """

    # Entries that release 0.1 put in a history have none of these.
    level: float | None = None
    mae_interval: Interval | None = None
    accuracy_interval: Interval | None = None
    constant_grade: Any = None
    constant_mae: float | None = None
    commonest_grade: Any = None
    constant_accuracy: float | None = None
    caveat: str | None = None

    @property
    def text(self) -> str:
        if self.caveat is not None:
            return self.caveat
        accuracy, error = f"{self.accuracy:.0%}", f"{self.mae:.2f} grades"
        if self.accuracy_interval is not None and self.mae_interval is not None:
            accuracy += " ({:.0%} to {:.0%})".format(*self.accuracy_interval)
            error += " ({:.2f} to {:.2f})".format(*self.mae_interval)
        text = f"Estimated on the ungraded items: accuracy {accuracy}, average error {error}."
        if self.constant_grade is None:
            return text
        other = (
            "" if self.commonest_grade == self.constant_grade else f"always {self.constant_grade} "
        )
        return (
            f"{text} Always answering {self.commonest_grade} would give an accuracy of "
            f"{self.constant_accuracy:.0%}, and {other}an average error of {self.constant_mae:.2f}."
        )

    def __repr__(self) -> str:
        return f"<Estimate from {self.n_labels} answers. {self.text}>"
