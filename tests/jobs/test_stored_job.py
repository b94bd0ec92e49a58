"""job_0.1.0.db was written by release 0.1.0. Every later release must open it whole.

Never write it again: add another file beside it. Its table is made up and its answers simulated.
"""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from labelling_support import query, read_rows

from skordinal.cli import main
from skordinal.jobs import REPLIES, Settings

HERE = Path(__file__).parent


@pytest.fixture
def session(open_session, job_path):
    shutil.copy(HERE / "job_0.1.0.db", job_path)
    return open_session()


def test_table_settings_and_history_are_all_there(session):
    job = session.job
    assert job.settings == Settings(
        grades=["low", "medium", "high"],
        target="known",
        ignore=["colour"],
        image_column="photo",
        price_column="minutes",
        seed=3,
        show=["id", "size", "note"],
        comparison_price=0.25,
        second_opinions=True,
        budget=100,
        target_error=0.1,
        error_cost=5,
    )
    assert (job.table.name, job.table.separator, len(job.table)) == ("items.csv", ";", 24)
    assert job.table.cells.iloc[7].tolist() == ["007", "1,38", "green", "10", "", "7.png", "=é 7"]
    np.testing.assert_array_equal(job.embeddings, np.arange(48, dtype="f4").reshape(24, 2) % 5)
    assert len(job.history.events) == 19
    assert [
        (e.kind, e.row, e.describe(job.settings.grades), e.annotator, e.price)
        for e in job.history.standing("import", *REPLIES)
    ] == [
        ("import", 1, "low", "", 0),
        ("import", 2, "low", "", 0),
        ("import", 3, "low", "", 0),
        ("import", 4, "high", "", 0),
        ("import", 5, "high", "", 0),
        ("grade", 6, "medium", "First", 7),
        ("grade", 7, "medium or high", "First", 10),
        ("comparison", 9, "higher than item 7", "Second", 1),
        ("skip", 10, "skipped", "Second", 0),
        ("grade", 6, "medium", "Second", 7),
        ("grade", 0, "high", "First", 1),
        ("audit", 21, "low", "First", 4),
        ("audit", 14, "high", "First", 7),
    ]
    assert [draw.row for draw in job.history.awaiting_audit()] == [20]


def test_it_is_reported_exported_and_resumed(session, job_path, tmp_path, capsys):
    assert main(["status", str(job_path)]) == 0
    assert "9 of 24 items graded, 1 range, 1 comparison, 1 skip" in capsys.readouterr().out
    assert main(["export", str(job_path), "--out", str(tmp_path / "out.csv")]) == 0
    rows = read_rows(tmp_path / "out.csv", delimiter=";")
    assert [row["known"] for row in rows[:8]] == (
        ["high", "LOW", "LOW", "LOW", "HIGH", "HIGH", "medium", ""]
    )
    assert (rows[9]["predicted_grade"], rows[9]["graded_by"]) == ("high", "model")

    session.grade(session.turn("First"), 1)
    assert not session.turn("First").audit
    assert session.model.learner.n_labels_ == 10


def test_the_documented_query_gives_the_standing_events(session, job_path):
    page = (HERE.parents[1] / "docs/job-format.md").read_text("utf-8")
    found = query(job_path, re.search(r"```sql(.*?)```", page, re.DOTALL)[1])
    standing = session.job.history.standing("import", "draw", *REPLIES)
    assert [event[0] for event in found] == [event.id for event in standing]
