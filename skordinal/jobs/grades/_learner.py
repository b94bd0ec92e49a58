"""A learner that follows a job's history."""

import json
import math
import warnings
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import numpy as np

from ... import __version__
from ...active import OrdinalLearner
from ...features import Featuriser
from .._blobs import load_embeddings
from .._claims import Question
from .._features import feature_parameters, pin_models
from .._figures import AuditScope, audit_scope
from .._history import LESSONS, History
from .._record import Items, Record
from .._settings import Settings
from ._evidence import Lesson, lessons

#: The learner takes a settlement as one more person's answer. Nobody can type this name.
_SETTLED = "\0settled"


class Follower:
    """Keeps a learner in step with the answers that stand. It knows rows by their positions.

    The events are the record. The checkpoint only lets a resumed job go on exactly as an unbroken
    one would; if it is missing or no longer fits, the answers are learnt again.
    """

    def __init__(self, record: Record, settings: Settings) -> None:
        with record.reading(), record.store.reading():
            self.record, self.items, self.grades = record, record.items, settings.grades
            embeddings = load_embeddings(record.store, len(self.items.table))
            self._basis = self._basis_of(self.items, settings)
            self.trusted = list(map(record.history.spelling, settings.trusted))
        prices = self.items.prices if settings.price_column else 1.0
        parameters = feature_parameters(record, self.items, settings)
        self.learner = OrdinalLearner(
            self.items.table.cells,
            order=self.grades,
            featuriser=Featuriser(order=self.grades, **parameters),
            embeddings=embeddings,
            prices=prices,
            comparison_price=settings.comparison_price * prices
            if settings.comparison_price
            else None,
            trusted=[name or None for name in self.trusted],
            random_state=settings.seed,
        )
        self.featuriser = self.learner.featuriser_
        pin_models(record, settings, self.featuriser)
        self.last_id = -1
        #: What has been learnt, and every answer of an audit, by event.
        self.known: dict[int, Lesson] = {}
        self.audit = AuditScope([], 0, "")
        self.curve = {n: rest for n, *rest in record.store.run("SELECT * FROM curve ORDER BY 1")}
        self.is_saved, self._saved_curve = True, dict(self.curve)

    @property
    def has_learnt(self) -> bool:
        return self.learner.n_labels_ > 0

    def suits(self, items: Items, settings: Settings) -> bool:
        with self.record.reading():
            return items is self.items and self._basis_of(items, settings) == self._basis

    def catch_up(self) -> None:
        """Learn what is new in the history and unlearn what is gone."""
        with self.record.reading():
            history = self.record.history
            if history.last_id == self.last_id or self.record.items is not self.items:
                return
            last_id, audit = history.last_id, audit_scope(self.record)
            standing = _lessons_by_id(history)
        if self.last_id < 0:
            with suppress(ValueError, LookupError, TypeError):
                self._restore(last_id)
        taught = self._taught(standing, audit)
        before = self._taught(self.known, self.audit)
        # A comparison changes with its reference's grade.
        stale = {old.event.row for key, old in before.items() if taught.get(key) != old}
        # It also narrows the range that it follows, in whichever order the two were given.
        compared = {old.event.row for old in before.values() if old.shown is not None}
        stale |= compared & {
            new.event.row for k, new in taught.items() if k not in before and new.shown is None
        }
        if stale:
            self.learner.forget(self.items.positions[sorted(stale)])
        self._teach(
            [new for key, new in taught.items() if key not in before or new.event.row in stale]
        )
        self.known, self.audit, self.last_id, self.is_saved = standing, audit, last_id, False
        self.curve = {n: point for n, point in self.curve.items() if n <= self.learner.n_labels_}

    def ask(self, annotator: str, n: int, barred: Collection[int], money: float) -> list[Question]:
        positions = self.items.positions
        excluded = positions[[row for row in barred if row < len(positions)]]
        questions = self.learner.ask(
            n,
            exclude=excluded[excluded >= 0],
            # The learner's own sum includes imported grades and the audit.
            budget=None if math.isinf(money) else self.learner.spent_ + max(money, 0),
            annotator=annotator or None,
            second_opinions=self.record.settings.second_opinions,
        )
        rows = self.items.rows.item
        return [
            Question(
                rows(q.row), None if q.reference is None else rows(q.reference), chance=q.chance
            )
            for q in questions
        ]

    def save(self) -> None:
        if self.is_saved:
            return
        store, curve = self.record.store, dict(self.curve)
        audited = [event.id for event in self.audit.answers]
        state = {"event": self.last_id, "basis": self._basis, "audited": audited}
        text = json.dumps(state | {"learner": self.learner.get_state()})
        points = [(n, *point) for n, point in curve.items() if self._saved_curve.get(n) != point]

        def write() -> None:
            store.run("INSERT OR REPLACE INTO checkpoint VALUES (1, ?)", text)
            store.run("DELETE FROM curve WHERE n_answers > ?", self.learner.n_labels_)
            store.run_many("INSERT OR REPLACE INTO curve VALUES (?, ?, ?, ?)", points)

        self.record.write(write)
        self.is_saved, self._saved_curve = True, curve

    def _basis_of(self, items: Items, settings: Settings) -> list[Any]:
        """What the learner is built from, and may change. A release may change the features."""
        trusted = list(map(self.record.history.spelling, settings.trusted))
        return [
            __version__,
            items.revision,
            settings.for_features,
            settings.comparison_price,
            trusted,
        ]

    def _restore(self, newest: int) -> None:
        [(text,)] = self.record.store.run("SELECT state FROM checkpoint")
        state = json.loads(text)
        if state["basis"] != self._basis or state["event"] > newest:
            return
        with self.record.reading():
            history = self.record.history
            events = [event for event in history.events.values() if event.id <= state["event"]]
            audited = [history.events[key] for key in state["audited"]]
        known = _lessons_by_id(History(events, history.removed))
        self.learner.set_state(state["learner"])
        self.known, self.audit = known, AuditScope(audited, 0, "")

    def _taught(self, known: dict[int, Lesson], audit: AuditScope) -> dict[int, Lesson]:
        """Less the answers of earlier audits, and what settles a row of any audit."""
        held_out = {each.event.row for each in known.values() if each.event.kind == "audit"}
        sample = {event.row for event in audit.answers}
        return {
            key: each._replace(event=each.event._replace(kind="audit")) if row in sample else each
            for key, each in known.items()
            if (row := each.event.row) in sample or row not in held_out
        }

    def _teach(self, new: list[Lesson]) -> None:
        grades, comparisons, audit = {}, [], {}
        for event, shown in new:
            position = self.items.position(event.row)
            name = _SETTLED if event.kind == "settle" else event.annotator or None
            if event.kind == "audit":
                audit[position] = self.grades[event.low or 0]
            elif shown is not None:
                comparisons.append((position, name, event, self.grades[shown]))
            else:
                grades[position, name] = event
        if grades:
            self.learner.teach_range(
                np.array([position for position, _ in grades]),
                [self.grades[event.low or 0] for event in grades.values()],
                [self.grades[event.high or 0] for event in grades.values()],
                annotator=[name for _, name in grades],
                chance=[event.chance for event in grades.values()],
            )
        # Contradictions are reported from the history, in the person's own item numbers.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            for position, name, event, grade in comparisons:
                # A grade given outright settles what comparisons only narrowed.
                if (position, name) not in grades or grades[position, name].rank is None:
                    self.learner.teach_comparison(
                        position,
                        self.items.position(event.reference or 0),
                        str(event.outcome),
                        annotator=name,
                        reference_grade=grade,
                        chance=event.chance,
                    )
        if audit:
            self.learner.teach_audit(np.array(list(audit)), list(audit.values()))


def _lessons_by_id(history: History) -> dict[int, Lesson]:
    return {each.event.id: each for each in lessons(history, history.standing(*LESSONS, "audit"))}
