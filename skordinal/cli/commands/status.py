"""Show how far a job has come, how its annotators agree, and which answers to review."""

import argparse
import math
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from .._text import printable

if TYPE_CHECKING:
    from ...jobs import JobModel

_REVIEW = 10
_UNNAMED = "(no name)"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("job", type=Path, help="a file made by skordinal label")
    parser.add_argument("--history", action="store_true", help="list every event instead")


def run(arguments: argparse.Namespace) -> None:
    from ...jobs import Job, JobModel, logged

    with closing(Job(arguments.job)) as job:
        if arguments.history:
            lines = [logged(job, event) for event in job.history.events.values()]
        else:
            model = JobModel(job)
            model.catch_up()
            lines = [*_summary(model), *_annotators(model), *_review(model)]
    for line in lines:
        print(printable(line))


def _summary(model: "JobModel") -> Iterator[str]:
    from ...jobs import measure

    job, progress = model.job, measure(model)
    counts = Counter(job.history.graded().values())
    grades = ", ".join(f"{counts[rank]:,} {name}" for rank, name in enumerate(job.settings.grades))
    yield f"{job.table.name}: {progress.counts}"
    yield f"Learnt from: {grades}."
    yield from filter(None, [progress.estimate, progress.audit, progress.advice])
    if progress.awaiting_audit:
        yield f"Still to grade in the audit: {progress.awaiting_audit}."


def _annotators(model: "JobModel") -> Iterator[str]:
    if not any(event.annotator for event in model.job.history.answers()) or not model.has_learnt:
        return
    table = model.learner.annotators()
    names = [name or _UNNAMED for name in table["annotator"]]
    width = max(map(len, ["Annotator", *names]))
    yield ""
    yield f"{'Annotator':{width}}  Answers  Agreement  Noise   Bias"
    for name, row in zip(names, table.itertuples(), strict=True):
        # With one annotator, their habits cannot be told from the truth.
        noise, bias = (
            ("-", "-") if math.isnan(row.noise) else (f"{row.noise:.0%}", f"{row.bias:+.2f}")
        )
        yield f"{name:{width}}  {row.n_answers:7,}  {row.agreement:9.0%}  {noise:>5}  {bias:>5}"


def _review(model: "JobModel") -> Iterator[str]:
    from ...jobs import attributed, doubtful_answers

    doubts = doubtful_answers(model, _REVIEW)
    if doubts:
        yield ""
        yield "Worth a second look (correct them in skordinal label):"
    for event, reason in doubts.items():
        yield f"  {attributed(model.job, event)}; {reason}"
