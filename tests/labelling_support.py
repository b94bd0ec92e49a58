"""A table with known grades, and a simulated annotator, for the labelling tool's tests."""

import csv
import json
import multiprocessing
import signal
import sqlite3
import sys
from contextlib import closing, contextmanager, redirect_stdout
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np

from skordinal.cli import main
from skordinal.jobs import Reply
from skordinal.jobs._claims import Question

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


def answer(session, count, annotator=""):
    """Answer truthfully, and return the turns."""
    desk, turns = session.desk(annotator), []
    for _ in range(count):
        turns.append(turn := desk.turn())
        desk.answer(turn.token, true_reply(turn))
    return turns


def put(session, row, annotator="", reference=None):
    """Put a chosen question to someone, as if the model had picked it."""
    desk = session.desk(annotator)
    return session.record.write(lambda: desk._hold(Question(row, reference)))


def give(session, row, low, high=None, annotator=""):
    """Answer for a chosen row, and return the event's id."""
    session.desk(annotator).answer(put(session, row, annotator).token, Reply(low, high))
    return session.record.history.last_id


def query(path, statement):
    """Read a job file as any other program would."""
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def events(path):
    return query(path, "SELECT kind, row, low, high FROM events ORDER BY id")


@contextmanager
def serving(*options):
    """Run ``skordinal label --web`` in a process of its own; yield the process and its address."""
    # Forked from a server that has done the imports once, which saves seconds a start.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["skordinal.ui.web._server", "skordinal.jobs._job"])
    reader, writer = context.Pipe(duplex=False)
    process = context.Process(target=_serve, args=[writer, *map(str, options)])
    process.start()
    writer.close()
    try:
        with reader, open(reader.fileno(), closefd=False) as output:
            yield process, next(line.split()[2] for line in output if "Grade at" in line)
    finally:
        process.kill()
        process.join()


def _serve(output, *options):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    with open(output.fileno(), "w", closefd=False) as pipe, redirect_stdout(pipe):
        sys.exit(main(["label", "--web", *options]))


def fetch(address, path, body=None, **headers):
    """Return the status, content and headers of a reply. With a body, the request is a POST."""
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    content = None if body is None else json.dumps(body)
    with closing(HTTPConnection(urlsplit(address).netloc, timeout=60)) as connection:
        method = "GET" if body is None else "POST"
        connection.request(method, path, content, {"Content-Type": "application/json", **headers})
        reply = connection.getresponse()
        content = reply.read()
    is_json = reply.headers.get_content_type() == "application/json"
    return reply.status, json.loads(content) if is_json else content, reply.headers


def true_answer(state):
    """The request that answers the page's question truthfully."""
    rank = RANKS[state["turn"]["item"]["number"] - 1]
    return {"token": state["turn"]["token"], "low": rank, "high": rank}
