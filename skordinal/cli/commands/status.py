"""Show how far a job has come, how its annotators agree, and which answers to review."""

import argparse
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..._core import printable
from .. import _grading, _job_options, _model_options

if TYPE_CHECKING:
    from ...jobs import Answer, Session

_REVIEW = 10
_DRIVERS = 5
_TAGS = 20
_UNNAMED = "(no name)"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _job_options.add_job_argument(parser)
    parser.add_argument("--by", metavar="COLUMN", help="give the shares for each of its values")
    parser.add_argument("--item", metavar="N", type=int, help="explain this answered item instead")
    parser.add_argument("--history", action="store_true", help="list every event instead")
    _model_options.add_saved_model_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from ...jobs import session_of

    with _job_options.open_job(arguments, upgrade=False) as job:
        session = session_of(job)
        if arguments.history:
            lines = session.log()
        elif arguments.item is not None:
            answers = session.desk().past(item=arguments.item).answers
            lines = [*map(_attributed, answers), *job.explain(arguments.item - 1)]
        else:
            parts = [_summary(session, arguments.by), _insights(session), _team(session)]
            lines = [line for part in [*parts, _review(session)] for line in part]
    for line in lines:
        print(printable(line))


def _summary(session: "Session", by: str | None) -> Iterator[str]:
    from ...tables import listed

    progress = session.progress(by)
    yield f"{session.name}: {progress.counts}"
    if session.settings.grades:
        yield f"Learnt from: {_grading.counted(progress.per_grade)}."
    elif tags := (+Counter(progress.per_grade)).most_common():
        yield f"Learnt from: {listed((f'{tag} ({count:,})' for tag, count in tags), _TAGS)}."
    yield from filter(None, [progress.estimate, progress.audit, progress.advice])
    if progress.awaiting_audit:
        yield f"Still to {session.task.verb} in the audit: {progress.awaiting_audit}."
    if progress.shares_text:
        yield from ["", *progress.shares_text]


def _insights(session: "Session") -> Iterator[str]:
    insights = session.insights()
    if insights.drivers:
        yield from ["", "What drives the grade:"]
        yield from (
            f"  {each.importance:4.0%}  {each.text}" for each in insights.drivers[:_DRIVERS]
        )
    if insights.hints:
        yield from ["", *(hint.text for hint in insights.hints)]


def _team(session: "Session") -> Iterator[str]:
    team = session.team()
    if any(each.name for each in team.annotators):
        width = max(len("Annotator"), *(len(each.name) for each in team.annotators))
        yield from ["", f"{'Annotator':{width}}  Answers  Agreement  Noise   Bias"]
        for each in team.annotators:
            # With one annotator, their habits cannot be told from the truth.
            figures = zip(
                (each.agreement, each.noise, each.bias), (".0%", ".0%", "+.2f"), strict=True
            )
            shown = ["-" if figure is None else format(figure, form) for figure, form in figures]
            yield "{:{}}  {:7,}  {:>9}  {:>5}  {:>5}".format(
                each.name or _UNNAMED, width, each.answers, *shown
            )
    if team.agreement:
        yield team.agreement.text
    disputes, total = session.desk().disagreements(limit=_REVIEW)
    if disputes:
        yield from ["", f"Disagreements to settle on the page, {total:,} in all:"]
    for dispute in disputes:
        said = ", ".join(f"{each.text} ({each.by or _UNNAMED})" for each in dispute.answers)
        yield f"  item {dispute.number}: {said}"


def _review(session: "Session") -> Iterator[str]:
    if doubts := session.desk().doubts(_REVIEW):
        yield from ["", "Worth a second look (correct them in skordinal label):"]
    for answer in doubts:
        yield f"  {_attributed(answer)}; {answer.reason}"


def _attributed(answer: "Answer") -> str:
    return f"item {answer.number}: {answer.text}" + (answer.by and f" (by {answer.by})")
