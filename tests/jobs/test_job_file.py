"""The file itself: its format, damage, salvage and full disks."""

import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pytest
from labelling_support import COMMAND, GRADES, N_ITEMS, RANKS, answer, events, query, write_items
from support import unavailable

from skordinal._released import jobs as _released
from skordinal.features import Featuriser
from skordinal.jobs import DamagedJob, Job
from skordinal.jobs.store import _blobs, _file


@pytest.fixture
def answered(open_job, items, job_path):
    """A closed job with a grade for every item."""
    write_items(items, known=[GRADES[rank] for rank in RANKS])
    open_job(target="known").close()
    for statement in ("DELETE FROM computed", "DELETE FROM featuriser", "DELETE FROM checkpoint"):
        query(job_path, statement)
    return job_path


def test_the_job_is_one_versioned_file_that_is_whole_while_open(open_job, job_path, tmp_path):
    answer(open_job(), 3)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["items.csv", "items.db"]
    copy = shutil.copy(job_path, tmp_path / "copy.db")
    assert len(events(copy)) == 3
    assert query(copy, "PRAGMA user_version") == [(3,)]
    assert copy.read_bytes()[68:72] == b"SKOR"
    for table, column in [("settings", "value"), ("items", "cells"), ("checkpoint", "state")]:
        assert query(copy, f"SELECT min(json_valid({column})) FROM {table}") == [(1,)]


@pytest.mark.parametrize("statement", ["DELETE FROM events", "UPDATE events SET low = 0"])
def test_history_cannot_be_rewritten(answered, statement):
    with pytest.raises(sqlite3.IntegrityError, match="only ever added to"):
        query(answered, statement)


def test_a_later_format_is_refused(answered):
    query(answered, "PRAGMA user_version = 4")
    with pytest.raises(ValueError, match=r"format 4.*Upgrade"):
        Job.open(answered)


def test_other_files_are_refused_and_left_alone(items, tmp_path):
    database = tmp_path / "other.db"
    query(database, "CREATE TABLE accounts (name)")
    for path in (items, database):
        before = path.read_bytes()
        with pytest.raises(ValueError, match="not a skordinal job"):
            Job.create(items, path, order=GRADES, ignore="known")
        assert path.read_bytes() == before


def test_a_start_that_is_cut_short_can_be_repeated(open_job, job_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("skordinal.jobs.store._record.append_events", interrupt)
        open_job()
    assert not Job.exists(job_path)
    assert open_job().ask() is not None


def test_signs_that_mean_something_in_a_uri_are_part_of_the_name(open_job, tmp_path):
    path = tmp_path / "50% #1?mode=memory é.db"
    open_job(path, target="known")
    assert len(events(path)) == 6


def test_a_path_with_two_leading_slashes_names_no_host(answered):
    share = type(answered)(f"/{answered}")
    with closing(sqlite3.connect(_file.uri(share), uri=True)) as connection:
        assert connection.execute("SELECT count(*) FROM items").fetchone() == (N_ITEMS,)


def test_embeddings_come_back_exactly_from_several_blocks(open_job, job_path, monkeypatch):
    monkeypatch.setattr(_blobs, "_BLOCK_BYTES", 1000)
    values = np.random.default_rng(0).normal(size=(N_ITEMS, 8)).astype(np.float32)
    store = open_job(embeddings=values)._record.store
    np.testing.assert_array_equal(_blobs.load_rows(store, "features", N_ITEMS), values, strict=True)
    assert query(job_path, "SELECT count(*) FROM features") == [(4,)]


def test_the_cache_is_in_the_file(open_job):
    one, other = (_blobs.Cache(open_job()._record.store) for _ in range(2))
    one.update({"a": b"1", "b": b"2"})
    one.update({"a": b"\0"})
    assert [other.get(key) for key in "abc"] == [b"\0", b"2", None]


def test_a_full_disk_loses_nothing_and_the_answer_can_be_repeated(open_job, job_path):
    job = open_job(target="known")
    turn, store, note = job.ask(), job._record.store, "x" * 9000
    # At its page limit SQLite fails exactly as on a full disk.
    store.run("VACUUM")
    store.run("PRAGMA max_page_count = 1")
    with pytest.raises(OSError, match=r"Not saved.*disk is full.*Earlier answers are safe"):
        job.answer(turn, "medium", note=note)
    assert len(events(job_path)) == job.status().graded == 6
    assert job.ask() == turn
    store.run("PRAGMA max_page_count = 10000")
    job.answer(turn, "medium", note=note)
    assert events(job_path)[6:] == [("grade", turn.row, 1, 1)]


def test_a_commit_held_up_by_a_reader_is_rolled_back(open_job, job_path, monkeypatch):
    monkeypatch.setattr(_file, "_LOCK_WAIT_SECONDS", 0.01)
    job = open_job(budget=1)
    turn = job.ask()
    with closing(sqlite3.connect(job_path, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM events").fetchall()
        with pytest.raises(OSError, match="Close the other program"):
            job.answer(turn, "low")
    assert not job.answer(turn, "high").repeated
    assert events(job_path) == [("grade", turn.row, 2, 2)]


def test_an_unsaved_answer_is_named_and_sets_the_exit_status(run_command, job_path, monkeypatch):
    def fail(*_):
        raise OSError("The disk is full.")

    run_command("label items.csv --grades low,medium,high --target known")
    monkeypatch.setattr("skordinal.jobs.store._record.append_events", fail)
    status, output = run_command("label --job items.db", "1")
    assert (status, "NOT saved" in output, "Every answer is saved" in output) == (1, True, False)


def test_a_job_in_a_read_only_folder_is_read_and_left_alone(open_job, tmp_path):
    folder, start = tmp_path / "archive", COMMAND
    if os.geteuid() == 0:
        if not shutil.which("setpriv"):
            unavailable("Without setpriv, no folder is read-only to root")
        start = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override", *COMMAND]

    def run(*command):
        return subprocess.run([*start, *command], input="1", capture_output=True, text=True)

    folder.mkdir()
    open_job(path := folder / "items.db", target="known").close()
    before = path.read_bytes()
    folder.chmod(0o555)
    try:
        status, label = run("status", path), run("label", "--job", path)
        export = run("export", path, "--out", tmp_path / "out.csv")
    finally:
        folder.chmod(0o755)
    assert (status.returncode, export.returncode, label.returncode) == (0, 0, 2)
    assert "6 of 120 items graded" in status.stdout and "6 graded by a person" in export.stdout
    assert "you may write to both" in label.stderr and "saved" not in label.stdout
    assert (list(folder.iterdir()), path.read_bytes()) == ([path], before)


@pytest.mark.parametrize("put_over", [shutil.copy, os.replace])
def test_an_older_copy_put_over_an_open_job_is_noticed(open_job, job_path, tmp_path, put_over):
    job = open_job()
    answer(job, 1)
    older = shutil.copy(job_path, tmp_path / "older.db")
    answer(job, 1)
    turn = job.ask()
    put_over(older, job_path)
    with pytest.raises(OSError, match="replaced by an older copy"):
        job.answer(turn, "low")
    job.close()
    assert len(events(job_path)) == 1


def test_a_missing_setting_is_named_and_can_be_made_up_for(answered, run_command):
    query(answered, "DELETE FROM settings WHERE name = 'grades'")
    status, output = run_command("export items.db")
    assert (status, output.count("\n")) == (2, 1)
    assert "damaged (its setting 'grades' is missing)" in output
    assert "skordinal salvage" in output
    assert "again with --grades" in run_command("salvage items.db")[1]
    assert "Saved 120 answers" in run_command("salvage items.db --grades low,medium,high")[1]
    assert "120 of 120 items graded" in run_command("status items-salvaged.db")[1]


def test_a_truncated_job_is_called_damaged_and_its_start_is_saved(answered, items, tmp_path):
    [(page,)] = query(answered, "SELECT max(pageno) FROM dbstat WHERE name = 'events'")
    answered.write_bytes(answered.read_bytes()[: page * 4096 - 3000])
    with pytest.raises(DamagedJob):
        Job.open(answered)
    assert 0 < Job.salvage(answered, tmp_path / "new.db", table=items).answers < N_ITEMS


def test_zeroed_bytes_never_pass_unseen_and_salvage_counts_the_loss(answered, items, tmp_path):
    whole, truth, losses = answered.read_bytes(), events(answered), []
    pages = query(answered, "SELECT pageno FROM dbstat WHERE name IN ('events', 'items')")
    for (page,) in pages:
        for start in range(page * 4096 - 4096, page * 4096, 1792):
            answered.write_bytes(whole[:start] + bytes(512) + whole[start + 512 :])
            with suppress(DamagedJob), Job.open(answered) as job:
                assert job.answers()["grade"].tolist() == [GRADES[rank] for rank in RANKS]
                continue
            report = Job.salvage(answered, out := tmp_path / f"{start}.db", table=items)
            Job.open(out).close()
            assert set(events(out)) <= set(truth)
            assert len(events(out)) == report.answers == N_ITEMS - report.lost_events
            losses.append(report.lost_events)
    assert any(0 < lost < 20 for lost in losses)


def test_salvage_takes_no_half_zeroed_answer_for_a_whole_one(answered, tmp_path):
    whole, truth = answered.read_bytes(), events(answered)
    # Row 61 and its rank follow the kind.
    start = whole.index(b"import" + bytes([61])) + len("import")
    answered.write_bytes(whole[:start] + bytes(200) + whole[start + 200 :])
    report = Job.salvage(answered, tmp_path / "new.db")
    assert set(events(tmp_path / "new.db")) < set(truth)
    assert report.lost_events < 10


def test_damaged_embeddings_are_noticed_and_left_behind(open_job, job_path, tmp_path):
    open_job(embeddings=np.arange(N_ITEMS) + 0.5, target="known").close()
    query(job_path, "DELETE FROM featuriser")
    job_path.write_bytes(job_path.read_bytes().replace(np.float64(60.5).tobytes(), bytes(8)))
    with pytest.raises(DamagedJob, match="embeddings"):
        open_job().status()
    report = Job.salvage(job_path, tmp_path / "new.db")
    assert (report.answers, report.lost) == (6, ["any embeddings"])
    assert open_job(tmp_path / "new.db").source == tmp_path / "items.csv"


def test_a_reopened_job_computes_no_features_unless_they_are_damaged(open_job, monkeypatch):
    job = open_job(target="known")
    before = job.results()
    with monkeypatch.context() as patch:
        for name in ("fit", "fit_transform", "transform"):
            patch.setattr(Featuriser, name, None)
        assert open_job().results().equals(before)
    query(job.path, "UPDATE computed SET crc = 0")
    assert open_job().results().equals(before)


def test_no_statement_needs_a_recent_sqlite():
    """Some long-lived systems have SQLite 3.22, built without JSON."""
    sources = [*Path(_file.__file__).parents[1].rglob("*.py"), Path(_released.__file__)]
    recent = re.compile(r"\biif\(|RETURNING|ON CONFLICT|json_\w+\(|DROP COLUMN|\bSTRICT")
    assert not [path.name for path in sources if recent.search(path.read_text("utf-8"))]
