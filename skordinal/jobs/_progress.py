"""How far a job has come, in figures and words."""

from dataclasses import dataclass

from ..active import NotWorthPrice, Plateau, StoppingRule, TargetError
from ._evidence import contradictions
from ._history import LESSONS, Event
from ._job import Job
from ._model import JobModel
from ._wording import counted

#: An answer is put up for review if it is at least this likely to be a slip.
_SLIP_CHANCE = 0.25


@dataclass(frozen=True)
class Progress:
    graded: int
    counts: str
    #: The model's own estimates for the rows that nobody has answered for.
    mae: float | None
    accuracy: float | None
    #: The number of answers learnt, and the estimated MAE at that point.
    curve: list[tuple[int, float]]
    spent: float
    advice: str | None
    audit: str | None
    awaiting_audit: int

    @property
    def estimate(self) -> str | None:
        if self.mae is None:
            return None
        return f"Estimated error on the rest: {self.mae:.2f} grades; accuracy {self.accuracy:.0%}."


def measure(model: JobModel) -> Progress:
    """The progress of a model that has caught up with its job. This adds a point to its curve."""
    job, history, learner = model.job, model.job.history, model.learner
    has_rest = len(history.rows(*LESSONS)) < len(job.table)
    latest = learner.estimate_error() if model.has_learnt and has_rest else None
    graded = len(history.graded().keys() | history.rows("audit"))
    return Progress(
        graded=graded,
        counts=_counts(job, graded),
        mae=latest and latest.mae,
        accuracy=latest and latest.accuracy,
        curve=[(estimate.n_labels, estimate.mae) for estimate in learner.history_],
        spent=history.spent(),
        advice=_advice(model) if latest else None,
        audit=_audit(model),
        awaiting_audit=len(history.awaiting_audit()),
    )


def doubtful_answers(model: JobModel, most: int) -> dict[Event, str]:
    """The answers most worth a second look, each with the reason."""
    history, grades = model.job.history, model.job.settings.grades
    doubts = dict.fromkeys(contradictions(history, len(grades)), "no grade fits")
    if model.has_learnt:
        slips = model.slips()
        slips = slips[slips["probability"] >= _SLIP_CHANCE]
        rows = set(slips["row"])
        latest = {(e.row, e.annotator): e for e in history.standing(*LESSONS) if e.row in rows}
        for slip in slips.itertuples():
            reason = f"the others suggest {grades[slip.expected]} ({slip.probability:.0%} a slip)"
            doubts.setdefault(latest[slip.row, slip.annotator or ""], reason)
    return dict(list(doubts.items())[:most])


def _counts(job: Job, graded: int) -> str:
    history, settings = job.history, job.settings
    others = {
        "range": sum(event.rank is None for event in history.standing("grade")),
        "comparison": len(history.standing("comparison")),
        "skip": len(history.standing("skip")),
    }
    parts = [f"{graded:,} of {counted(len(job.table), 'item')} graded"]
    parts += [counted(number, noun) for noun, number in others.items() if number]
    if settings.budget:
        parts.append(f"{history.spent():g} of {settings.budget:g} spent")
    elif settings.price_column or settings.comparison_price:
        parts.append(f"{history.spent():g} spent")
    return ", ".join(parts) + "."


def _advice(model: JobModel) -> str | None:
    settings = model.job.settings
    rules: list[StoppingRule] = []
    if settings.target_error:
        rules.append(TargetError(settings.target_error))
    if settings.error_cost:
        rules.append(NotWorthPrice(settings.error_cost))
    reason = model.learner.should_stop(*rules, Plateau())
    return reason and f"You could stop here. {reason}"


def _audit(model: JobModel) -> str | None:
    report = model.audit()
    if report is None:
        return None
    history = model.job.history
    skipped = len(history.rows("draw") & history.rows("skip"))
    return (
        f"Audit of {counted(report.n_rows, 'random item')}, with {report.level:.0%} intervals: "
        "accuracy {:.0%} ({:.0%} to {:.0%}), ".format(report.accuracy, *report.accuracy_interval)
        + "error {:.2f} grades ({:.2f} to {:.2f}).".format(report.mae, *report.mae_interval)
        + (f" It says nothing of items like the {skipped} skipped." if skipped else "")
    )
