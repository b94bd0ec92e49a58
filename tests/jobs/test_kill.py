import random
import subprocess
import sys
import threading
from contextlib import suppress
from http.client import HTTPException

from labelling_support import RANKS, fetch, query, serving, true_answer

from skordinal.jobs import Job


def test_kill_9_at_random_moments_loses_no_acknowledged_answer(open_session, job_path):
    open_session().job.close()
    rng, acknowledged = random.Random(0), []
    for _ in range(8):
        with serving("--job", job_path) as (process, address):
            state = fetch(address, "/api/state")[1]
            killer = threading.Timer(rng.uniform(0, 0.06), process.kill)
            with suppress(OSError, HTTPException):
                for count in range(10):
                    row = state["turn"]["item"]["number"] - 1
                    status, state, _ = fetch(address, "/api/answer", true_answer(state))
                    assert status == 200
                    acknowledged.append(row)
                    if count == 0:
                        killer.start()
            killer.join()
            process.join()
            assert process.exitcode == -9

        job = Job(job_path)
        saved = [(event.row, event.rank) for event in job.history.standing("grade")]
        job.close()
        assert {(row, RANKS[row]) for row in acknowledged} <= set(saved)
        assert len(set(saved)) == len(saved)
        assert query(job_path, "PRAGMA integrity_check") == [("ok",)]
    assert len(acknowledged) >= 8


def test_a_half_written_transaction_is_rolled_back_on_opening(open_session, job_path):
    """Random kills seldom land in the instant when the file itself is being changed."""
    open_session(target="known").job.close()
    before = job_path.read_bytes()
    script = f"""
import os, sqlite3
connection = sqlite3.connect({str(job_path)!r})
connection.execute("PRAGMA cache_size = 1")
connection.execute("UPDATE items SET cells = hex(randomblob(4000))")
os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -9
    assert job_path.read_bytes() != before
    Job(job_path).close()
    assert job_path.read_bytes() == before
