"""Separate processes on one job, and their sudden ends."""

import re
import subprocess
import sys
from pathlib import Path

from labelling_support import COMMAND, RANKS, fetch, query, serving, true_answer

from skordinal.jobs import Job

KILLS = Path(__file__).parents[2] / "benchmarks/jobs/job_kills.py"


def test_kills_while_answering_updating_and_migrating_lose_nothing():
    result = subprocess.run(
        [sys.executable, KILLS, "--kills", "18"], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert len(re.findall(r"ing \| 6 \|.* 0 \|\n", result.stdout)) == 3


def test_a_server_and_a_terminal_share_items_and_budget(open_job, job_path):
    open_job(target="known", budget=11).close()
    command = [*COMMAND, "label", "--job", job_path]
    with (
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as typing,
        serving("--job", job_path) as (_, address),
    ):

        def on_terminal(*keys):
            """Press keys, and return the row that is then on screen."""
            print(*keys, sep="\n", file=typing.stdin, flush=True)
            title = next(line for line in typing.stdout if line.startswith("== "))
            return next((int(number) - 1 for number in re.findall(r"Item (\d+)", title)), None)

        def on_page(route="state", body=None):
            status, state, _ = fetch(address, f"/api/{route}", body)
            assert status == 200, state
            assert query(job_path, "SELECT count(*) = count(DISTINCT row) FROM claims") == [(1,)]
            return state

        row, state = on_terminal(), on_page()
        for step in range(20):
            item, token = state["turn"]["item"], state["turn"]["token"]
            if row is None and item is None:
                break
            assert item is None or item["number"] - 1 != row
            if row is not None:
                keys = {1: ["r", "1", "2"], 2: ["u"]}.get(step, [RANKS[row] + 1])
                row = on_terminal(*keys)
            if step == 3:
                state = on_page("undo", {"token": token})
            elif step == 4:
                fix = on_page("answers/1")["token"]
                state = on_page("answer", {"token": fix, "replaces": 1, "low": 0, "high": 2})
            else:
                state = on_page("answer", true_answer(state)) if item else on_page()
        fix = on_page("answers/2")["token"]
        status, refusal, _ = fetch(address, "/api/answer", {"token": fix, "low": 0, "high": 2})
        assert (status != 200, "budget" in refusal["error"]) == (True, True)
        typing.communicate("q\n")
    assert typing.returncode == 0
    job = open_job()
    assert job.status().spent == 11
    assert job.answers()["item"].is_unique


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
