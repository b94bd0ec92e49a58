"""How a job stands, as lines of text."""

from collections import Counter
from collections.abc import Iterator

from ..estimates import means_text
from ..jobs import Answer, Job, Progress
from ..tables import listed

_REVIEW = 10
_DRIVERS = 5
_TAGS = 20
_UNNAMED = "(no name)"


def status_text(job: Job, *, by: str | None = None, item: int | None = None) -> list[str]:
    """The lines that ``skordinal status`` prints.

    Parameters
    ----------
    job : Job
    by : str, default=None
        A column for whose values to give the shares.
    item : int, default=None
        The number of an answered item, from 1, whose answers and reasons to give instead.

    Returns
    -------
    lines : list of str

    Examples
    --------
    >>> import pandas as pd
    >>> from skordinal import Job
    >>> from skordinal.ui import status_text
    >>> frame, path = pd.DataFrame({"weight": [3, 90, 40, 7]}), getfixture("tmp_path") / "a.db"
    >>> with Job.create(frame, path, order=["small", "large"]) as job:
    ...     status_text(job)[0].endswith("0 of 4 items graded.")
    True
    """
    if item is not None:
        return [*map(attributed, job.desk().answers_to(item - 1)), *job.explain(item - 1)]
    progress = job.status(by=by)
    lines = [f"{job.name}: {progress.counts}"]
    counts = (
        progress.per_grade
        if job.settings.grades
        else dict((+Counter(progress.per_grade)).most_common())
    )
    if progress.graded and counts:
        most = len(counts) if job.settings.grades else _TAGS
        lines.append(f"Given: {listed((f'{name} ({n:,})' for name, n in counts.items()), most)}.")
    if progress.awaiting_audit:
        lines.append(f"Still to {job.verb} in the audit: {progress.awaiting_audit}.")
    return [*lines, *overview(job, progress), *_team(job), *_review(job)]


def standing(progress: Progress) -> list[str]:
    """An audit's result comes first, since it does not rest on the model."""
    return list(filter(None, [progress.audit, progress.estimate, progress.advice]))


def overview(job: Job, progress: Progress) -> Iterator[str]:
    yield from standing(progress)
    if (goal := progress.figures.goal) and (lines := means_text(goal.means, goal.differences)):
        yield from ["", *lines]
    if progress.shares_text:
        yield from ["", *progress.shares_text]
    insights = job.desk().insights()
    if drivers := insights.drivers[:_DRIVERS]:
        yield from ["", "What drives the grade:"]
        yield from (f"  {each.importance:4.0%}  {each.text}" for each in drivers)
    if insights.hints:
        yield from ["", *(hint.text for hint in insights.hints)]


def attributed(answer: Answer) -> str:
    settled = " (settled)" if answer.kind == "settlement" else ""
    by, doubt = answer.by and f" (by {answer.by})", f"; {answer.reason}" if answer.reason else ""
    return f"item {answer.number}: {answer.text}{settled}{by}{doubt}"


def _team(job: Job) -> Iterator[str]:
    team = job.team()
    if any(each.name for each in team.annotators):
        width = max(len("Annotator"), *(len(each.name) for each in team.annotators))
        yield from ["", f"{'Annotator':{width}}  Answers  Agreement  Noise   Bias"]
        for each in team.annotators:
            # With one annotator, their habits cannot be told from the truth.
            figures = (each.agreement, ".0%"), (each.noise, ".0%"), (each.bias, "+.2f")
            shown = ["-" if figure is None else format(figure, form) for figure, form in figures]
            yield "{:{}}  {:7,}  {:>9}  {:>5}  {:>5}".format(
                each.name or _UNNAMED, width, each.answers, *shown
            )
    if team.agreement:
        yield team.agreement.text


def _review(job: Job) -> Iterator[str]:
    desk = job.desk()
    disputes = desk.disagreements(limit=_REVIEW)
    if disputes.total:
        yield from ["", f"Disagreements to settle on the page, {disputes.total:,} in all:"]
    for dispute in disputes.items:
        said = ", ".join(f"{each.text} ({each.by or _UNNAMED})" for each in dispute.answers)
        yield f"  item {dispute.number}: {said}"
    if doubts := desk.doubts(_REVIEW):
        yield from ["", "Worth a second look (correct them in skordinal label):"]
        yield from (f"  {attributed(answer)}" for answer in doubts)
