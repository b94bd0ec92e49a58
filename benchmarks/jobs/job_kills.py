"""Kill a process at random moments of answering, updating and migrating, and check its job.

Each victim is forked from this process, and tells it through a pipe of all that has been
acknowledged. The exit status is 1 if any of that is missing afterwards. POSIX only.
"""

import argparse
import os
import random
import shutil
import signal
import sqlite3
import tempfile
import time
import traceback
from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

from skordinal import Job

GRADES = ["low", "medium", "high"]
FORMAT_1 = Path(__file__).parents[2] / "tests/released/e6822ec/job.db"


def table(n_rows):
    sizes = np.sin(np.arange(n_rows) ** 2).round(3)
    return pd.DataFrame({"id": [f"P{row}" for row in range(n_rows)], "size": sizes})


def grade_of(name):
    return GRADES[np.digitize(np.sin(int(name[1:]) ** 2), [-0.5, 0.5])]


def answering(path, say):
    with Job.open(path) as job:
        job.ask()
        say("ready")
        for _ in range(3):
            name = job.item((turn := job.ask()).row)["id"]
            job.answer(turn, grade_of(name))
            say(name)


def updating(path, say):
    with Job.open(path) as job:
        say("ready")
        job.update(table(2000)[::-1], id_column="id")
        say("updated")


def migrating(path, say):
    say("ready")
    Job.open(path).close()


def run(work, path, seconds=None):
    """Kill the work ``seconds`` after it is ready. Returns what it said, its time and its fate."""
    reader, writer = os.pipe()
    if not (victim := os.fork()):
        try:
            work(path, lambda line: os.write(writer, f"{line}\n".encode()))
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    os.close(writer)
    with os.fdopen(reader) as pipe:
        pipe.readline()
        start = time.perf_counter()
        if seconds is not None:
            time.sleep(seconds)
            os.kill(victim, signal.SIGKILL)
        said = pipe.read().split()
    status = os.waitstatus_to_exitcode(os.waitpid(victim, 0)[1])
    assert status in (0, -signal.SIGKILL), status
    return said, time.perf_counter() - start, status != 0


def read(path, query):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(query).fetchall()


def is_whole(work, path, original, said):
    with Job.open(path) as job:
        answers, n_items = job.answers(), len(job.table)
    old = read(original, "SELECT id, kind, row, low, high, annotator FROM events")
    new = read(path, "SELECT id, kind, row, low, high, annotator FROM events")
    if read(path, "PRAGMA integrity_check") != [("ok",)] or new[: len(old)] != old:
        return False
    if work is migrating:
        files = path.parent.glob(f"{path.name}.*.bak")  # A kill may also leave a hidden draft.
        backups = [read(each, "SELECT count(*) FROM events") for each in files]
        return new == old and bool(backups) and all(each == [(len(old),)] for each in backups)
    is_right = answers["item"].is_unique and answers["grade"].equals(answers["item"].map(grade_of))
    if work is updating:
        return is_right and len(answers) == len(old) and n_items in (2000, 2000 if said else 200)
    return is_right and set(said) <= set(answers["item"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000)
    n_kills, rng, lost = parser.parse_args().kills, random.Random(0), 0
    print("| Work | Kills | Inside a transaction | Acknowledged before the kill | Jobs harmed |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as top:
        with Job.create(table(200), Path(top, "job.db"), order=GRADES, id_column="id") as job:
            for _ in range(8):
                job.answer(turn := job.ask(), grade_of(job.item(turn.row)["id"]))
            job.update(table(400), dry_run=True)
        for at, work in enumerate([answering, updating, migrating]):
            original, counts, span = FORMAT_1 if work is migrating else job.path, Counter(), None
            while counts["kills"] < (n_kills + 2 - at) // 3:
                with tempfile.TemporaryDirectory(dir=top) as folder:
                    path = Path(shutil.copy(original, folder))
                    said, seconds, is_killed = run(work, path, span and rng.uniform(0, span))
                    # The moments of the kills span the time that the work takes when left alone.
                    span = span * 1.02 if is_killed else seconds
                    counts["kills"] += is_killed
                    counts["inside"] += Path(f"{path}-journal").exists()
                    counts["said"] += len(said) * is_killed
                    counts["harmed"] += not is_whole(work, path, original, said)
            figures = " | ".join(
                str(counts[name]) for name in ("kills", "inside", "said", "harmed")
            )
            print(f"| {work.__name__.capitalize()} | {figures} |", flush=True)
            lost += counts["harmed"]
    raise SystemExit(bool(lost))


if __name__ == "__main__":
    main()
