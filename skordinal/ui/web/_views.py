"""What the page needs in order to ask. It is never told the model's guess for an open item."""

from dataclasses import asdict
from typing import Any

from flask import g

from ...jobs import Job, Receipt, StaleTurn, Turn
from .._keys import grade_keys, note_key, short_keys

Json = dict[str, Any]
_REVISITS = ("correcting", "settling")


def state(job: Job, receipt: Receipt | None = None) -> Json:
    """All that the person needs in order to answer. The panels follow while they read."""
    desk, receipt = g.desk, receipt or Receipt("")
    undone = receipt.turn if receipt.turn and receipt.turn.mode in _REVISITS else None
    # Read first, so that a change which comes in between is asked for again.
    version = job.version
    try:
        question = desk.turn() if undone else receipt.turn or desk.turn()
    except OSError as error:
        raise OSError(f"{receipt.text} No next item: {error}".strip()) from None
    settings = job.settings
    keys = zip(settings.grades, grade_keys(settings.grades), strict=True)
    limits = {name: getattr(settings, name) for name in ("budget", "target_error", "overlap")}
    meaning = settings.descriptions.get
    return {
        "job": job.id,
        "version": version,
        "title": job.name,
        "annotator": g.person.name,
        "invited": g.person.invited,
        "owner": g.person.owner,
        "task": settings.task,
        "instructions": settings.instructions,
        "settings": limits if g.person.owner else None,
        "grades": [{"name": n, "key": key, "description": meaning(n, "")} for n, key in keys],
        "short_keys": short_keys(settings.grades),
        "note_key": note_key(settings.grades),
        "tags": [{"name": name, "description": meaning(name, "")} for name in job.tags],
        "fields": list(map(asdict, job.view.fields)),
        "fields_are_chosen": bool(settings.show),
        "turn": turn(job, question),
        "revisited": undone and turn(job, undone),
        "undoable": desk.undoable(),
        "notice": " ".join(filter(None, [receipt.text, receipt.warning])),
        "warning": receipt.warning is not None,
        "announcement": receipt.announcement,
    }


def turn(job: Job, turn: Turn) -> Json:
    reference = None
    if turn.reference is not None:
        reference = _item(job, turn.reference) | {"grade": turn.reference_grade}
    return asdict(turn) | {
        "item": None if turn.row is None else _item(job, turn.row),
        "reference": reference,
        "undoable": g.desk.undoable(turn.row) if turn.mode in _REVISITS else None,
    }


def why_stale(token: str | None) -> str | None:
    """Why the turn on screen can no longer be answered, or None if it can."""
    try:
        if token:
            g.desk.check(token)
    except StaleTurn as refusal:
        cause = str(refusal).removeprefix("Not saved: ")  # Nothing has been pressed yet.
        return cause[:1].upper() + cause[1:]
    return None


def _item(job: Job, row: int) -> Json:
    card = job.view.card(row)
    return {
        "number": card.number,
        "cells": list(card.cells.items()),
        "picture": card.picture and f"pictures/{row}",
        "picture_problem": card.picture_problem,
    }
