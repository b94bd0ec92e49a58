"""What the page is told, as plain data. It is never told the model's guess for an item."""

from dataclasses import asdict
from itertools import islice
from typing import Any

from ...jobs import (
    REPLIES,
    Event,
    Session,
    Turn,
    doubtful_answers,
    grade_keys,
    measure,
    objection,
    question,
    remark,
)
from ...tables import folded

_PAST_ANSWERS = 100
_SLIPS = 5
_SUMMARY_LENGTH = 80
_SAMPLE_ROWS = 200


class Views:
    def __init__(self, session: Session) -> None:
        self._session, self._job = session, session.job
        self._names = self._job.shown_columns()
        self._cells = self._job.table.cells[self._names].to_numpy()
        # A column is laid out by its usual length, so that cells keep their places between items.
        sample = self._cells[:: max(1, len(self._cells) // _SAMPLE_ROWS)]
        self._lengths = [max(map(len, column)) for column in sample.T]

    def token(self, turn: Turn) -> str:
        """Names the turn. With the job's id, a tab left open cannot answer for another job."""
        return f"{self._job.id}:{turn.after}:{turn.row}:{turn.reference}:{turn.replaces}"

    def state(self, annotator: str, notice: str = "") -> dict[str, Any]:
        """All that the person needs in order to answer. The panels follow while they read."""
        session, job = self._session, self._job
        turn, grades = session.turn(annotator), job.settings.grades
        warning = objection(job, annotator)
        return {
            "title": job.table.name,
            "annotator": annotator,
            "grades": [
                {"name": name, "key": key}
                for name, key in zip(grades, grade_keys(grades), strict=True)
            ],
            "turn": self.turn(turn),
            "can_undo": session.last_reply(annotator) is not None,
            "notice": " ".join(filter(None, [notice, warning])),
            "warning": warning is not None,
        }

    def panels(self, annotator: str, sought: str) -> dict[str, Any]:
        turn, model = self._session.turn(annotator), self._session.model
        slips = doubtful_answers(model, _SLIPS)
        return {
            "progress": asdict(measure(model)),
            "budget": self._job.settings.budget,
            "target_error": self._job.settings.target_error,
            "past": self._past(turn, sought),
            "slips": [self._answer(event) for event in slips if _may_see(turn, event)],
        }

    def turn(self, turn: Turn) -> dict[str, Any]:
        job, reference = self._job, None
        if turn.reference is not None:
            grade = job.settings.grades[job.history.graded()[turn.reference]]
            reference = {**self._item(turn.reference), "grade": grade}
        return {
            "token": self.token(turn),
            "question": question(job, turn),
            "badge": remark(job, turn),
            "item": None if turn.row is None else self._item(turn.row),
            "reference": reference,
            "audit": turn.audit,
            "replaces": turn.replaces,
        }

    def _past(self, turn: Turn, sought: str) -> dict[str, Any]:
        """The latest answers, or those whose item number, cells, grade or annotator match."""
        events = [e for e in self._job.history.standing("import", *REPLIES) if _may_see(turn, e)]
        if sought := folded(sought):
            events = [event for event in events if sought in self._searchable(event)]
        latest = islice(reversed(events), _PAST_ANSWERS)
        return {"answers": [self._answer(event) for event in latest], "total": len(events)}

    def _searchable(self, event: Event) -> str:
        answer = event.describe(self._job.settings.grades)
        return folded(f"{event.row + 1} {answer} {event.annotator} {self._text(event.row)}")

    def _text(self, row: int) -> str:
        return " · ".join(filter(None, self._cells[row]))

    def _item(self, row: int) -> dict[str, Any]:
        column = self._job.settings.image_column
        has_picture = column is not None and self._job.table.cells[column].iat[row].strip()
        return {
            "number": row + 1,
            "cells": list(zip(self._names, self._cells[row], self._lengths, strict=True)),
            "picture": f"/pictures/{self._job.id}/{row}" if has_picture else None,
        }

    def _answer(self, event: Event) -> dict[str, Any]:
        return {
            "id": event.id,
            "number": event.row + 1,
            "summary": self._text(event.row)[:_SUMMARY_LENGTH],
            "text": event.describe(self._job.settings.grades),
            "by": event.annotator,
        }


def _may_see(turn: Turn, event: Event) -> bool:
    """A second opinion is worth little once the first has been seen."""
    return event.row != turn.row or event.annotator == turn.annotator
