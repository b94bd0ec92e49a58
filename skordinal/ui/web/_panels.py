"""The page's side panels, as plain data. ``behind`` marks one that should be asked for again."""

from ...jobs import Answer, Desk, Disagreement, Job
from .._figures import error_chart, figure
from ._views import Json

_PAGE_SIZE = 50
_DRIVERS = 6


def progress(job: Job, desk: Desk) -> Json:
    status = job.status()
    return {
        "tally": " · ".join(filter(None, [f"{status.graded:,} {job.done}", status.headline])),
        "tone": status.figures.advice.tone if status.figures.advice else "neutral",
        "graded": status.graded,
        "counts": status.counts,
        "spent": status.spent,
        "budget": job.settings.budget,
        "awaiting_audit": status.awaiting_audit,
        "behind": status.behind,
        "figures": {
            "standing": figure("standing", status),
            "curve": figure("curve", error_chart(status, job.settings.target_error)),
            "shares": figure("shares", status.shares),
        },
    }


def past(desk: Desk, text: str, offset: int) -> Json:
    found = desk.search(text, offset, _PAGE_SIZE)
    return {"items": list(map(_answer, found.items)), "total": found.total, "page_size": _PAGE_SIZE}


def review(job: Job, desk: Desk) -> Json:
    disputes: Json = {"items": [], "total": 0}
    if not desk.guest:
        found = desk.disagreements()
        disputes = {"items": list(map(_dispute, found.items)), "total": found.total}
    return {
        "doubts": {"items": list(map(_answer, desk.doubts()))},
        "disagreements": disputes,
    }


def insights(job: Job, desk: Desk) -> Json:
    found = desk.insights()
    drivers = found.drivers[:_DRIVERS]
    return {
        "figures": {"drivers": figure("drivers", drivers)},
        "telling": [driver.column for driver in drivers],
        "behind": found.behind,
    }


def team(job: Job, desk: Desk) -> Json:
    found = job.team()
    return {"figures": {"team": figure("team", found)}, "behind": found.behind}


def _answer(answer: Answer) -> Json:
    return vars(answer) | {"thumbnail": f"thumbnails/{answer.row}" if answer.has_picture else None}


def _dispute(dispute: Disagreement) -> Json:
    answers = list(map(_answer, dispute.answers))
    return vars(dispute) | {"answers": answers, "thumbnail": answers[0]["thumbnail"]}
