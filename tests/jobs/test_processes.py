"""Separate processes on one job, and their sudden ends."""

import re
import subprocess
import sys
from pathlib import Path

from skordinal.jobs import Job

KILLS = Path(__file__).parents[2] / "benchmarks/jobs/job_kills.py"


def test_kills_while_answering_updating_and_migrating_lose_nothing():
    result = subprocess.run(
        [sys.executable, KILLS, "--kills", "18"], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert len(re.findall(r"ing \| 6 \|.* 0 \|\n", result.stdout)) == 3


def test_a_half_written_transaction_is_rolled_back_on_opening(open_job, job_path):
    """Random kills seldom land in the instant when the file itself is being changed."""
    open_job(target="known").close()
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
    Job.open(job_path).close()
    assert job_path.read_bytes() == before
