import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from labelling_support import answer, events, query

from skordinal.jobs import Event, Job, Store, _store


def test_the_job_is_one_versioned_file_that_is_whole_while_open(open_session, job_path, tmp_path):
    answer(open_session(), 3)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["items.csv", "items.db"]
    copy = shutil.copy(job_path, tmp_path / "copy.db")
    assert len(events(copy)) == 3
    assert query(copy, "PRAGMA user_version") == [(1,)]
    assert copy.read_bytes()[68:72] == b"SKOR"
    for table, column in [("settings", "value"), ("items", "cells"), ("checkpoint", "state")]:
        assert query(copy, f"SELECT min(json_valid({column})) FROM {table}") == [(1,)]


@pytest.mark.parametrize("statement", ["DELETE FROM events", "UPDATE events SET low = 0"])
def test_history_cannot_be_rewritten(open_session, job_path, statement):
    open_session(target="known")
    with pytest.raises(sqlite3.IntegrityError, match="only ever added to"):
        query(job_path, statement)


def test_a_later_format_is_refused(open_session, job_path):
    open_session()
    query(job_path, "PRAGMA user_version = 2")
    with pytest.raises(ValueError, match=r"format 2.*Upgrade"):
        Job(job_path)


def test_other_files_are_refused_and_left_alone(items, tmp_path):
    database = tmp_path / "other.db"
    query(database, "CREATE TABLE accounts (name)")
    for path in (items, database):
        before = path.read_bytes()
        with pytest.raises(ValueError, match="not a skordinal job"):
            Store(path, create=True)
        assert path.read_bytes() == before


def test_a_truncated_job_is_called_damaged(open_session, job_path):
    open_session().job.close()
    job_path.write_bytes(job_path.read_bytes()[:10_000])
    with pytest.raises(OSError, match="damaged"):
        Job(job_path)


def test_a_start_that_fails_halfway_can_be_repeated(open_session, job_path):
    def rows():
        yield ["a"]
        raise KeyboardInterrupt

    with closing(Store(job_path, create=True)) as store, pytest.raises(KeyboardInterrupt):
        store.start({}, rows(), None, [])
    assert not Job.exists(job_path)
    assert open_session().turn().row is not None


def test_a_job_is_never_started_over_another(open_session, job_path):
    open_session(target="known")
    with closing(Store(job_path, create=True)) as store, pytest.raises(FileExistsError):
        store.start({}, [], None, [])
    assert len(events(job_path)) == 6


def test_signs_that_mean_something_in_a_uri_are_part_of_the_name(open_session, tmp_path):
    path = tmp_path / "50% #1?mode=memory é.db"
    open_session(path, target="known")
    assert len(events(path)) == 6


def test_features_come_back_exactly_from_several_blocks(job_path, monkeypatch):
    monkeypatch.setattr(_store, "_BLOCK_BYTES", 100)
    features = np.random.default_rng(0).normal(size=(11, 8)).astype(np.float32)
    with closing(Store(job_path, create=True)) as store:
        store.start({}, [["a"]] * 11, features, [])
        np.testing.assert_array_equal(store.features(), features, strict=True)
    assert query(job_path, "SELECT count(*) FROM features") == [(4,)]


def test_a_full_disk_loses_nothing_and_the_answer_can_be_repeated(open_session, job_path):
    session = open_session(target="known")
    turn = session.turn("x" * 5000)
    # At its page limit SQLite fails exactly as on a full disk.
    session.job.store._run("VACUUM")
    session.job.store._run("PRAGMA max_page_count = 1")
    with pytest.raises(OSError, match=r"disk is full.*Earlier answers are safe"):
        session.grade(turn, 1)
    assert len(events(job_path)) == len(session.job.history.events) == 6
    session.job.store._run("PRAGMA max_page_count = 10000")
    session.grade(turn, 1)
    assert events(job_path)[6:] == [("grade", turn.row, 1, 1)]


def test_a_commit_held_up_by_a_reader_is_rolled_back(open_session, job_path, monkeypatch):
    monkeypatch.setattr(_store, "_LOCK_WAIT_SECONDS", 0.01)
    job = open_session().job
    with closing(sqlite3.connect(job_path, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM events").fetchall()
        with pytest.raises(OSError, match="Close the other program"):
            job.record(lambda: [Event("skip", 1)])
    job.record(lambda: [Event("skip", 2)])
    assert events(job_path) == [("skip", 2, None, None)]
