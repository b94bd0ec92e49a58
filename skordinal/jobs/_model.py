"""A learner that follows a job's history."""

import warnings
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from ..active import AuditReport, OrdinalLearner
from ._history import Event, History
from ._job import Job

#: The confidence of the audit's intervals and ranges, unless another is asked for.
LEVEL = 0.9
_MOST_SLIPS = 10
# Finding slips weighs every answer anew, so it waits until the answers have grown by this factor.
_SLIPS_GROWTH = 1.005


class JobModel:
    """Keeps a learner, whose grades are ranks, in step with the answers that stand.

    The events are the record. The checkpoint only lets a resumed job go on exactly as an unbroken
    one would; if it is missing or no longer fits, the answers are learnt again.
    """

    def __init__(self, job: Job) -> None:
        self.job, settings, X = job, job.settings, job.features[1]
        prices = job.prices if settings.price_column else 1.0
        self.learner = OrdinalLearner(
            X,
            order=range(len(settings.grades)),
            prices=prices,
            comparison_price=settings.comparison_price * prices
            if settings.comparison_price
            else None,
            random_state=settings.seed,
        )
        self.last_id = 0
        self._known: set[Event] = set()
        self._slips: tuple[int, pd.DataFrame] | None = None
        # Another release may make other features of the same cells. Rounding alone will not show.
        self._signature = np.abs(X[:1000]).mean(axis=0)
        with suppress(ValueError, KeyError, TypeError):
            self._restore(job.store.checkpoint())

    @property
    def has_learnt(self) -> bool:
        return self.learner.n_labels_ > 0

    def catch_up(self) -> bool:
        """Learn what is new in the history and unlearn what is gone; False if it is unchanged."""
        history = self.job.history
        if history.last_id == self.last_id:
            return False
        answers = history.answers()
        standing = set(answers)
        withdrawn, new = self._known - standing, standing - self._known
        # A comparison is only as good as its reference's grade.
        regraded = {event.row for event in withdrawn | new if event.reference is None}
        stale = {event.row for event in withdrawn}
        stale |= {
            event.row for event in history.standing("comparison") if event.reference in regraded
        }
        if stale:
            self._slips = None
            self.learner.forget(sorted(stale))
        self._teach([event for event in answers if event.row in stale or event in new])
        self._known, self.last_id = standing, history.last_id
        return True

    def save(self) -> None:
        """Store the checkpoint, if the disk allows. The answers do not depend on it."""
        state = {
            "event": self.last_id,
            "features": self._signature.tolist(),
            "learner": self.learner.get_state(),
        }
        with suppress(OSError):
            self.job.store.save_checkpoint(state)

    def ask(self, annotator: str, barred: set[int]) -> tuple[int, int | None] | None:
        """The row to ask about and the reference, if any, to compare it with."""
        settings, budget = self.job.settings, None
        if settings.budget:
            # The learner's own sum includes imported grades and the audit.
            budget = self.learner.spent_ + settings.budget - self.job.history.spent()
        questions = self.learner.ask(
            exclude=list(barred),
            budget=budget,
            annotator=annotator or None,
            second_opinions=settings.second_opinions,
        )
        return (questions[0].row, questions[0].reference) if questions else None

    def draw(self, size: int, barred: set[int]) -> list[int]:
        """Up to ``size`` random rows for the audit. ``barred`` holds every row answered so far."""
        size = min(size, len(self.job.table) - len(barred))
        if not size:
            return []
        rows = self.learner.query_audit(size, exclude=list(barred))
        self.learner.forget(rows)  # It is the history that keeps rows aside, until they are freed.
        return rows.tolist()

    def audit(self, level: float = LEVEL) -> AuditReport | None:
        is_audited = self.has_learnt and self.job.history.standing("audit")
        return self.learner.audit_report(level) if is_audited else None

    def slips(self) -> pd.DataFrame:
        """The learner's table of the answers most likely to be slips."""
        n_labels = self.learner.n_labels_
        if self._slips is None or n_labels > self._slips[0] * _SLIPS_GROWTH:
            self._slips = n_labels, self.learner.likely_slips(_MOST_SLIPS)
        return self._slips[1]

    def _restore(self, state: Any) -> None:
        if np.allclose(state["features"], self._signature, rtol=1e-4, equal_nan=True):
            # Another process may have gone on since the job was opened.
            self.job.refresh()
            events = [e for e in self.job.history.events.values() if e.id <= state["event"]]
            self.learner.set_state(state["learner"])
            self._known, self.last_id = set(History(events).answers()), state["event"]

    def _teach(self, events: Iterable[Event]) -> None:
        grades, comparisons, audit = {}, [], {}
        for event in events:
            if event.kind == "audit" and event.rank is not None:
                audit[event.row] = event.rank
            elif event.reference is not None and event.outcome is not None:
                comparisons.append((event.row, event.reference, event.outcome, event.annotator))
            else:
                grades[event.row, event.annotator] = event
        if given := list(grades.values()):
            self.learner.teach_range(
                [event.row for event in given],
                [event.low for event in given],
                [event.high for event in given],
                annotator=[event.annotator or None for event in given],
            )
        # Contradictions are reported from the history, in the person's own item numbers.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            for row, reference, outcome, name in comparisons:
                # A grade given outright settles what comparisons only narrowed.
                if (row, name) not in grades or grades[row, name].rank is None:
                    shown = self.job.history.graded()[reference]
                    self.learner.teach_comparison(
                        row, reference, outcome, annotator=name or None, reference_grade=shown
                    )
        if audit:
            self.learner.teach_audit(list(audit), list(audit.values()))
