"""A job as one page to hand to a colleague."""

import os
from datetime import date
from pathlib import Path

from .. import __version__
from .._core import atomic_path
from ..jobs import Job
from ._figures import error_chart, templates
from ._pictures import THUMBNAIL_PIXELS, inline

_MOST_LISTED = 20
#: Every report has these, from any release.
_MARKS = b"default-src 'none'; img-src data:; style-src 'unsafe-inline'", b"skordinal"


def write_report(job: Job, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Write how a job stands as one HTML file, which has no script and loads nothing.

    It holds the share of each grade, the error over time, the audit, the drivers, the hints,
    people's agreement and the doubtful answers. The last two show people's names, and the first
    cells of some items.

    Parameters
    ----------
    job : Job
    path : path-like
        Ends in ``.html``. The file is replaced whole or not at all.
    overwrite : bool, default=False
        Whether to replace a file that is not an earlier report.

    Examples
    --------
    >>> import pandas as pd
    >>> from skordinal import Job, write_report
    >>> folder = getfixture("tmp_path")
    >>> frame = pd.DataFrame({"weight": [3, 90, 40, 7]})
    >>> with Job.create(frame, folder / "parcels.db", order=["small", "large"]) as job:
    ...     write_report(job, folder / "report.html")
    >>> "0 of 4 items graded" in (folder / "report.html").read_text(encoding="utf-8")
    True
    """
    if not isinstance(job, Job):
        raise TypeError(f"Expected a Job, as from Job.open(path); got {type(job).__name__}.")
    if not os.fspath(path).lower().endswith((".html", ".htm")):
        raise ValueError(f"A report is a web page, so its name must end in .html; got {path}.")
    old = Path(path).read_bytes() if Path(path).is_file() and not overwrite else b""
    if old and not all(mark in old for mark in _MARKS):
        raise ValueError(
            f"{path} exists, and is not an earlier report. Name another file, or add "
            "`overwrite=True`."
        )
    page = report_page(job)
    with atomic_path(path, private_as=job.path) as draft:
        draft.write_text(page, encoding="utf-8")


def report_page(job: Job) -> str:
    desk, progress = job.desk(place="report"), job.status(curve=True)
    insights = desk.insights()
    report = templates().get_template("report.html")
    return report.render(
        job=job,
        today=date.today().isoformat(),
        version=__version__,
        settings=job.settings,
        progress=progress,
        chart=error_chart(progress, job.settings.target_error),
        drivers=insights.drivers,
        hints=insights.hints,
        team=job.team(),
        doubts=desk.doubts(_MOST_LISTED),
        disagreements=desk.disagreements(limit=_MOST_LISTED),
        thumbnail=lambda row: inline(job.view.picture(row), THUMBNAIL_PIXELS),
    )
