"""What the page is told, as plain data. It is never told the model's guess for an open item."""

from dataclasses import asdict
from typing import Any

from flask import g, url_for

from ...jobs import Answer, Desk, Disagreement, Receipt, Session, StaleTurn, Turn
from .._figures import error_chart, figure
from .._keys import grade_keys, short_keys

Json = dict[str, Any]
_PAGE_SIZE = 50
_DRIVERS = 6


class Views:
    def __init__(self, session: Session, shared: bool) -> None:
        self._session, self._shared = session, shared

    @property
    def version(self) -> str:
        return self._session.version

    def state(self, desk: Desk, receipt: Receipt | None = None) -> Json:
        """All that the person needs in order to answer. The panels follow while they read."""
        session, receipt = self._session, receipt or Receipt("")
        try:
            turn = desk.turn()
        except OSError as error:
            raise OSError(f"{receipt.text} No next item: {error}".strip()) from None
        settings, undone = session.settings, receipt.turn
        keys = zip(settings.grades, grade_keys(settings.grades), strict=True)
        amounts = ("instructions", "budget", "target_error", "overlap")
        return {
            "job": session.id,
            "version": session.version,
            "title": session.name,
            "annotator": desk.name,
            "shared": self._shared,
            "owner": not desk.guest,
            "csrf": g.csrf or "",
            "instructions": settings.instructions,
            "settings": None if desk.guest else {name: getattr(settings, name) for name in amounts},
            "grades": [
                {"name": name, "key": key, "description": settings.descriptions.get(name, "")}
                for name, key in keys
            ],
            "short_keys": short_keys(settings.grades),
            "task": settings.task,
            "tags": [
                {"name": name, "description": settings.descriptions.get(name, "")}
                for name in dict.fromkeys([*settings.tags, *settings.descriptions])
                if settings.task == "tags"
            ],
            "fields": [(name, session.title(name)) for name in session.shown],
            "fields_are_chosen": bool(settings.show),
            "turn": self.turn(turn),
            "revisited": self.turn(undone) if undone and undone.replaces is not None else None,
            "can_undo": desk.can_undo,
            "notice": " ".join(filter(None, [receipt.text, receipt.warning])),
            "warning": receipt.warning is not None,
            "announcement": receipt.announcement,
        }

    def turn(self, turn: Turn) -> Json:
        reference = None
        if turn.reference is not None:
            reference = self._item(turn.reference) | {"grade": turn.reference_grade}
        return asdict(turn) | {
            "badge": turn.remark,
            "item": None if turn.row is None else self._item(turn.row),
            "reference": reference,
            "settles": False,
        }

    def settlement(self, desk: Desk, number: int) -> Json:
        """An item on which people disagree, shown like a question."""
        answers = desk.past(item=number).answers
        if not answers:
            raise StaleTurn("the item no longer has any answer")
        said = tuple(
            f"{each.by or 'No name'}: {each.text}" + (f" (“{each.note}”)" if each.note else "")
            for each in reversed(answers)
        )
        remark = "Settling: give the final answer"
        turn = Turn("", desk.name, f"Item {number}", number - 1, remark=remark, others=said)
        choices = desk.correction(answers[0].id).choices
        return self.turn(turn) | {"settles": True, "choices": choices and choices | {"chosen": []}}

    def panels(self, desk: Desk, **search: Any) -> Json:
        session = self._session
        progress, settings = session.progress(), session.settings
        past = desk.past(limit=_PAGE_SIZE, **search)
        disputed, n_disputed = ([], 0) if desk.guest else desk.disagreements()
        return {
            "progress": asdict(progress),
            "budget": settings.budget,
            "target_error": settings.target_error,
            "figures": {
                "estimate": figure("estimate", progress),
                "curve": figure("curve", error_chart(progress, settings.target_error)),
                "shares": figure("shares", progress.shares),
            },
            "past": {
                "answers": list(map(self._answer, past.answers)),
                "total": past.total,
                "page_size": _PAGE_SIZE,
            },
            "slips": list(map(self._answer, desk.doubts())),
            "disagreements": {"items": list(map(self._dispute, disputed)), "total": n_disputed},
        }

    def insights(self) -> Json:
        drivers = self._session.insights().drivers[:_DRIVERS]
        return {
            "figures": {"drivers": figure("drivers", drivers)},
            "telling": [driver.column for driver in drivers],
        }

    def team(self) -> Json:
        return {"figures": {"team": figure("team", self._session.team())}}

    def _item(self, row: int) -> Json:
        # A column is laid out by its usual length, so that cells keep their places between items.
        item, lengths = self._session.item(row), self._session.widths()
        return {
            "number": item.number,
            "cells": [(name, cell, lengths[name]) for name, cell in item.cells.items()],
            "picture": url_for("picture", row=row) if item.picture else None,
            "picture_name": item.picture,
            "picture_problem": item.picture_problem,
        }

    def _answer(self, answer: Answer) -> Json:
        thumbnail = url_for("thumbnail", row=answer.row) if answer.has_picture else None
        return vars(answer) | {"thumbnail": thumbnail}

    def _dispute(self, dispute: Disagreement) -> Json:
        answers = list(map(self._answer, dispute.answers))
        return vars(dispute) | {"answers": answers, "thumbnail": answers[0]["thumbnail"]}
