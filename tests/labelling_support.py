"""A table with known grades, and a simulated annotator, for the labelling tool's tests."""

import csv
import sqlite3
import sys
from contextlib import closing

import numpy as np

from skordinal.active import Question
from skordinal.jobs import Reply

GRADES = ["low", "medium", "high"]
COMMAND = [sys.executable, "-m", "skordinal"]
N_ITEMS = 120
SIZES = np.random.default_rng(0).uniform(-3, 3, N_ITEMS).round(2)
RANKS = np.digitize(SIZES, [-1, 1]).tolist()


def write_items(path, **columns):
    """The grade follows from size. The first six rows have theirs in the column "known"."""
    columns = {
        "id": [f"{row:03}" for row in range(N_ITEMS)],
        "size": SIZES,
        "colour": [["red", "green", ""][row % 3] for row in range(N_ITEMS)],
        "minutes": [1 + 3 * (row % 4) for row in range(N_ITEMS)],
        "known": [GRADES[rank].upper() if row < 6 else "" for row, rank in enumerate(RANKS)],
        **columns,
    }
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return path


def read_rows(path, delimiter=","):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def true_reply(turn):
    if turn.reference is None:
        return Reply(RANKS[turn.row])
    step = np.sign(RANKS[turn.row] - RANKS[turn.reference])
    return Reply(outcome=["same", "higher", "lower"][step])


def answer(job, count, annotator=""):
    """Answer truthfully, and return the turns."""
    desk, turns = job.desk(annotator), []
    for _ in range(count):
        turns.append(turn := desk.turn())
        desk.answer(turn.token, true_reply(turn))
    return turns


def put(job, row, annotator="", reference=None):
    """Put a chosen question to someone, as if the model had picked it."""
    with job._record.reading():
        return job.desk(annotator)._questions.new(Question(row, reference, chance=None))


def give(job, row, low, high=None, annotator=""):
    """Answer for a chosen row, and return the answer's id."""
    job.desk(annotator).answer(put(job, row, annotator).token, Reply(low, high))
    return len(job.log())


def query(path, statement):
    """Read a job file as any other program would."""
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def events(path):
    return query(path, "SELECT kind, row, low, high FROM events ORDER BY id")
