"""job_0.1.0.db is of format 1, and the others say theirs. All must always open whole.

Never write them again: add another file. Their tables are made up and their answers simulated.
"""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from labelling_support import query, read_rows

from skordinal.cli import main
from skordinal.jobs import Job, Reply
from skordinal.jobs._settings import Settings
from skordinal.jobs.store import _schema
from skordinal.jobs.store._blobs import load_rows

HERE = Path(__file__).parent


@pytest.fixture
def job(open_job, job_path):
    shutil.copy(HERE / "job_0.1.0.db", job_path)
    return open_job()


def test_table_settings_and_history_are_all_there(job):
    table = job.table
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
    assert (table.name, table.separator, len(table)) == ("items.csv", ";", 24)
    assert table.cells.iloc[7].tolist() == ["007", "1,38", "green", "10", "", "7.png", "=é 7"]
    np.testing.assert_array_equal(
        load_rows(job._record.store, "features", 24), np.arange(48, dtype="f4").reshape(24, 2) % 5
    )
    assert len(job.log()) == 19
    events = job._record.history.events
    assert [
        (events[each.id].kind, each.row, each.text, each.by, events[each.id].price)
        for each in reversed(job.desk().search().items)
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
    assert (job.ask().row, job.status().awaiting_audit) == (20, 1)


def test_it_is_reported_exported_and_resumed(job, job_path, tmp_path, capsys):
    assert main(["status", str(job_path)]) == 0
    assert "9 of 24 items graded, 1 range, 1 comparison, 1 skip" in capsys.readouterr().out
    assert main(["export", str(job_path), "--out", str(tmp_path / "out.csv")]) == 0
    rows = read_rows(tmp_path / "out.csv", delimiter=";")
    assert [row["known"] for row in rows[:8]] == (
        ["high", "LOW", "LOW", "LOW", "HIGH", "HIGH", "medium", ""]
    )
    assert (rows[9]["predicted_grade"], rows[9]["graded_by"]) == ("high", "model")

    desk = job.desk("First")
    assert "Audit of 3" in desk.answer(desk.turn().token, Reply(1)).announcement
    assert not desk.turn().audit


def test_the_documented_query_gives_the_standing_events(job, job_path):
    page = (HERE.parents[1] / "docs/formats.md").read_text("utf-8")
    found = query(job_path, re.search(r"```sql(.*?)```", page, re.DOTALL)[1])
    standing = [each.id for each in reversed(job.desk().search().items)]
    assert [event[0] for event in found if event[2] != "draw"] == standing


@pytest.fixture(params=[HERE / "job_0.1.0.db", HERE.parent / "released/e6822ec/job.db"])
def old(request, job_path):
    return shutil.copy(request.param, job_path).read_bytes()


def test_a_migrated_file_equals_a_new_one_and_has_a_backup(old, open_job, job_path, tmp_path):
    before = query(job_path, "SELECT * FROM events")
    [(state,)] = query(job_path, "SELECT state FROM checkpoint")
    backup = open_job().backup
    assert backup.name == "items.db.format-1.bak"
    assert query(backup, "PRAGMA user_version") == [(1,)]
    assert query(backup, "SELECT * FROM events") == before
    assert [event[:11] for event in query(job_path, "SELECT * FROM events")] == before
    curve = [(n, error) for n, error, _ in json.loads(state)["learner"]["history"]]
    assert query(job_path, "SELECT n_answers, error FROM curve") == curve
    assert open_job().backup is None
    schema = "SELECT name, sql FROM sqlite_master ORDER BY name"
    assert query(job_path, schema) == query(open_job(tmp_path / "new.db").path, schema)


def test_a_failed_step_leaves_the_file_as_it_was(old, job_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(OSError, match="no such table"):
        patch.setattr("skordinal.jobs.store._file.TABLES", [*_schema.TABLES, "DROP TABLE absent"])
        Job.open(job_path)
    assert job_path.read_bytes() == old
    with Job.open(job_path) as job:
        assert job.backup.name == "items.db.format-1-2.bak"


@pytest.mark.parametrize("upgrade", [False, True])
def test_an_old_file_that_is_only_read_stays_as_it_is(old, job_path, monkeypatch, upgrade):
    monkeypatch.setattr("os.access", lambda *_: not upgrade)
    with Job.open(job_path, upgrade=upgrade) as job:
        assert job.status().graded
        with pytest.raises(OSError, match="readonly"):
            job.ask()
    assert job_path.read_bytes() == old
    assert not list(job_path.parent.glob("*.bak"))


def test_a_job_of_format_2_opens_whole(open_job, job_path):
    shutil.copy(HERE / "job_format_2.db", job_path)
    job = open_job()
    settings = job.settings
    assert (settings.trusted, settings.rises_with, settings.overlap) == (["First"], ["size"], 0.2)
    assert (settings.instructions, settings.descriptions) == (
        "Go by the size.",
        {"low": "Under −1"},
    )
    assert job.answers().drop(columns=["kind", "time", "named_by"]).agg(
        "|".join, axis=1
    ).tolist() == [
        "P0||medium||",
        "P1||low||",
        "P2||low||",
        "P5|First|low||Measured twice",
        "P5|Second|high||",
        "P5||medium||",
        "P6|First||low or medium|",
        "P7|Second||higher than item 6|",
        "P22|First|high||",
        "P19|First|medium||",
        "P21|Second||lower than item 1|",
    ]
    status, results = job.status(), job.results().set_index("id")
    assert status.counts == "6 of 25 items graded, 1 range, 2 comparisons, 1 skip, 3.5 of 50 spent."
    assert "not the 2 added since" in status.audit
    assert (results.index[0], "P3" in results.index) == ("Q2", False)
    assert results.loc["P5", ["size", "predicted_grade"]].tolist() == ["9.0", "medium"]
    assert [each.name for each in job.people.invitations()] == ["First"]
    assert load_rows(job._record.store, "features", 25)[0].tolist() == [0, 1]


def test_a_job_of_format_3_opens_whole(open_job, job_path):
    shutil.copy(HERE / "job_format_3.db", job_path)
    job = open_job()
    assert job.status().counts == "4 of 11 items tagged, 1 disputed, 1 skip, 4 of 20 spent."
    assert job.tags == ["law", "sport", "food", "joy"]
    assert job.disagreements() == {2: [("First", "joy; law"), ("Second", "food; joy")]}
    # "food" came after the first answer to P2, and P4 has been settled.
    assert job.results()["topics"][:5].tolist() == [
        "[]",
        "sport;law",
        "food;joy;law",
        "",
        "food;law",
    ]
    assert job.answers()["note"][2] == "Unsure"
    assert job.people.remembered == {"team": True, "address": "https://grading.example/"}
