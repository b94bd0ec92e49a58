"""A learner that follows a job's history, and what it says in the job's own item numbers."""

import json
import math
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from ... import __version__, models
from ...active import OrdinalLearner, Question
from ...features import reconnect
from .._progress import LEVEL, Annotator, Figures, Point
from .._settings import Settings
from ..people._claims import Openings
from ..store._history import Event
from ..store._record import Record
from ._features import detached, featurised
from ._grades import trusted

#: An answer is put up for review if it is at least this likely to be a slip.
_SLIP_CHANCE = 0.25
_MOST_SLIPS = 200
_MOST_DRIVERS = 8


class GradeModel:
    """The events are the record. The checkpoint only saves the fit, and lets a resumed job go on
    exactly as an unbroken one would; if it is missing or no longer fits, they are learnt again.
    """

    def __init__(self, record: Record, settings: Settings, guess: bool) -> None:
        with record.reading():
            self.record, self.items, self.grades = record, record.items, settings.grades
            self._basis, brought = self._basis_of(settings), list(record.history.brought)
            names = trusted(record, settings)
        prices, share = (
            self.items.prices if settings.price_column else 1.0,
            settings.comparison_price,
        )
        self.learner = OrdinalLearner(
            self.items.table.cells,
            order=self.grades,
            featuriser=featurised(record, self.items, settings, brought, guess),
            prices=prices,
            comparison_price=share * prices if share else None,
            trusted=names,
            goal=settings.goal,
            random_state=settings.seed,
        )
        self._goal = settings.goal
        self.featuriser, self.copies = self.learner.featuriser_, self.learner.copies_
        #: The last event that has been learnt, and the events behind the learner's answers.
        self.last_id = -1
        self._events: list[Event] = []
        self._curve = {row[0]: Point(*row) for row in record.store.run("SELECT * FROM curve")}
        self._saved = self.last_id, dict(self._curve)

    @property
    def has_learnt(self) -> bool:
        return self.learner.n_labels_ > 0

    def suits(self, settings: Settings) -> bool:
        """Under the record's lock: whether it can go on, or must be built again."""
        is_same = self.record.items is self.items and self._goal == settings.goal
        return is_same and self._basis_of(settings) == self._basis

    def catch_up(self) -> None:
        with self.record.reading():
            replay = self.record.replay
            if replay.last_id == self.last_id or replay.items is not self.items:
                return
            last_id, log, events = replay.last_id, replay.log, replay.events
            log = replay.since_growth() if self._goal else log
            self.uncovered, self._sunk = replay.uncovered(), replay.sunk
        if self.last_id < 0:
            with suppress(ValueError, LookupError, TypeError):
                [(text,)] = self.record.store.run("SELECT state FROM checkpoint")
                if (state := json.loads(text))["basis"] == self._basis:
                    self.learner.set_state(state["learner"])
                    self._saved = state["event"], self._saved[1]
        self.learner.replay(log)
        self.last_id, self._events = last_id, events
        self._curve = {n: point for n, point in self._curve.items() if n <= self.learner.n_labels_}

    def save(self) -> None:
        store, (last_id, curve) = self.record.store, self._saved
        if (
            self.last_id < 0
            or not self.record.keeps_work
            or self._saved == (self.last_id, self._curve)
        ):
            return
        state = {"event": self.last_id, "basis": self._basis}
        text = last_id != self.last_id and json.dumps(state | {"learner": self.learner.get_state()})

        def write() -> None:
            if text:
                store.run("INSERT OR REPLACE INTO checkpoint VALUES (1, ?)", text)
            store.run("DELETE FROM curve WHERE n_answers > ?", self.learner.n_labels_)
            points = set(self._curve.values()) - set(curve.values())
            store.run_many("INSERT OR REPLACE INTO curve VALUES (?, ?, ?, ?)", points)

        with suppress(ValueError):  # The job may have been closed already.
            self.record.keep_work(write)
        self._saved = self.last_id, dict(self._curve)

    def ask(self, openings: Openings, barred: list[int], n: int) -> list[Question]:
        # Only rows drawn at random can prove that a target is met.
        target = openings.settings.target_error
        needs_proof = (
            target and self.has_learnt and self.learner.advice(target_error=target).n_random
        )
        return self.learner.ask(
            n,
            exclude=barred,
            pending=openings.pending,
            budget=openings.budget,
            annotator=next(iter(openings.names), "") or None,
            second_opinions=openings.settings.second_opinions,
            at_random=bool(needs_proof),
        )

    def measure(self, by: str | None = None) -> Figures:
        """The estimate is also kept as a point of the curve."""
        learner, settings = self.learner, self.record.settings
        goal = learner.goal_report()
        if not self.has_learnt:
            return Figures(advice=learner.advice() if goal else None)
        estimate = learner.estimate_error(LEVEL)
        advice = learner.advice(
            target_error=settings.target_error or None,
            error_cost=settings.error_cost or None,
            budget=settings.budget - self._sunk if settings.budget else None,
        )
        self._curve.pop(estimate.n_labels, None)
        self._curve |= _points([estimate])
        is_known = estimate.caveat is None or not estimate.n_rows
        has_groups = by is not None and goal is not None and goal.means is not None
        return Figures(
            # A goal chooses the rows, so a person cannot supply those that an estimate lacks.
            estimate if is_known or goal is None else None,
            advice,
            learner.audit_report(LEVEL) if self.is_audited else None,
            learner.estimate_shares(LEVEL, by=by) if is_known or has_groups else None,
            sorted(self._curve.values()),
            goal,
        )

    def whole_curve(self) -> list[Point]:
        """With points at which nobody asked for the estimate. This fits several models."""
        return sorted((_points(self.learner.history_) | self._curve).values())

    @property
    def is_audited(self) -> bool:
        found = self.learner.resolved_
        return self.has_learnt and bool((found.audited & (found.rank >= 0)).any())

    def doubts(self) -> dict[int, str]:
        """The ids of the answers that may be slips, each with the reason."""
        if not self.has_learnt:
            return {}
        slips = self.learner.likely_slips(_MOST_SLIPS)
        slips = slips[slips["probability"] >= _SLIP_CHANCE]
        events = (e for e in self._events if e.kind in ("import", "grade", "audit", "comparison"))
        latest = {(event.row, event.annotator or None): event.id for event in events}
        reason = "the other answers suggest {} ({:.0%} chance of a slip)"
        return {
            latest[key]: reason.format(slip.expected, slip.probability)
            for slip in slips.itertuples()
            if (key := (self.items.rows.item(slip.row), slip.annotator)) in latest
        }

    def insights(self) -> tuple[list[Any], list[Any]]:
        """The drivers, which mean nothing unless the model beats a constant, and the hints."""
        if not self.has_learnt:
            return [], []
        hints = list(self.learner.hint_report().itertuples())
        if not self.learner.estimate_error(LEVEL).beats_constant:
            return [], hints
        return list(self.learner.drivers().head(_MOST_DRIVERS).itertuples()), hints

    def explain(self, row: int, columns: Collection[str] | None) -> list[str]:
        """With the reasons that lie in these columns, or in any."""
        if not self.has_learnt:
            return []
        position = self.items.position(row)
        found, cells = self.learner.explain(position), self.items.table.shown(position)
        lines = []
        for column, _, effect in found.reasons:
            if columns is None or column in columns:
                value = " ".join(cells.get(column, "").split())
                subject = f"{self.items.table.title(column)}: {value[:60]}" if value else column
                way = "raises" if effect > 0 else "lowers"
                lines.append(f"{subject} {way} the grade by {abs(effect):.2f}.")
        if nearest := [f"item {self.items.rows[at] + 1} ({grade})" for at, grade in found.nearest]:
            lines.append(f"Nearest graded items: {', '.join(nearest)}.")
        return lines

    def annotators(self) -> list[Annotator]:
        # The learner counts neither the audit's answers nor each comparison.
        kinds = ("import", "grade", "audit", "comparison")
        given = Counter(event.annotator for event in self._events if event.kind in kinds)
        table = self.learner.annotators().itertuples() if self.has_learnt else ()
        habits = {each.annotator: _known(each.agreement, each.noise, each.bias) for each in table}
        return [Annotator(name, n, *habits.get(name or None, ())) for name, n in given.items()]

    def frozen(self) -> Any:
        """The model as an estimator that can be saved, and that needs the job no more."""
        if not self.has_learnt:
            path = self.record.path
            raise ValueError(f"{path} holds no grade to learn from yet. Give some first.")
        fitted = models.grader_of(self.learner)
        if self.featuriser.pretrained():
            fitted = detached(fitted)
            reconnect(fitted.featuriser_, folder=self.record.folder, **self.record.places)
        return fitted

    def _basis_of(self, settings: Settings) -> list[Any]:
        """What the learner is built from, and may change. A release may change the features."""
        return [
            *(__version__, self.items.revision, len(self.record.history.brought)),
            *(settings.for_features, settings.comparison_price),
            list(trusted(self.record, settings)),
        ]


def _points(estimates: list[Any]) -> dict[int, Point]:
    known = (each for each in estimates if each.caveat is None)
    return {each.n_labels: Point(each.n_labels, each.mae, *each.mae_interval) for each in known}


def _known(*figures: float) -> list[Any]:
    return [None if math.isnan(figure) else float(figure) for figure in figures]
