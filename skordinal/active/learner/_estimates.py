"""What the learner says of its own result."""

from typing import TYPE_CHECKING, Any, cast

from .._ledger import Estimate
from .._stopping import StoppingRule
from ._questions import Asking

if TYPE_CHECKING:
    from ._learner import OrdinalLearner

_ESTIMATE_ROWS = 4000


class Estimating(Asking):
    _last_estimate: tuple[Any, Any] = None, None

    @property
    def history_(self) -> list[Estimate]:
        """The last result of ``estimate_error`` at each number of labels where it was called."""
        return list(self._ledger.history)

    def estimate_error(self) -> Estimate:
        """The error that the model's probabilities imply on the unlabelled rows.

        It is as good as those probabilities are: GPOR's are calibrated, KELMOR's are not, and an
        estimator without ``predict_proba`` is refused. For a figure that does not rest on the
        model, use the audit.

        Returns
        -------
        estimate : Estimate
            With ``n_labels``, ``mae`` in ranks and ``accuracy``. It is added to ``history_``.
        """
        model, estimate = self._last_estimate
        if model is not self._engine.model():
            estimate = Estimate(self.n_labels_, *self._engine.expected_error(_ESTIMATE_ROWS))
            self._last_estimate = self._engine.model(), estimate
        self._ledger = self._ledger.noted(estimate)
        return estimate

    def should_stop(self, *rules: StoppingRule) -> str | None:
        """The reason of the first of ``rules`` that says stop, or None to go on.

        A pool with nothing left to label is a reason too.
        """
        for rule in rules:
            if isinstance(rule, type) or not hasattr(rule, "reason"):
                raise TypeError(f"Expected a stopping rule such as Budget(50); got {rule!r}.")
        if not len(self._offer((), None).pool.candidates):
            return "Every row is labelled."
        return next(
            filter(None, (rule.reason(cast("OrdinalLearner", self)) for rule in rules)), None
        )
