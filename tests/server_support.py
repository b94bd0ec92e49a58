"""Serving a job's page, and sending the page's requests without a browser."""

import json
import multiprocessing
import signal
import sys
from contextlib import closing, contextmanager, redirect_stdout
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pandas as pd
from labelling_support import GRADES, RANKS

from skordinal.cli import main


@contextmanager
def serving(*options):
    """Run ``skordinal label --web`` in a process of its own; yield it and its printed link."""
    # Forked from a server that has done the imports once, which saves seconds a start.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["skordinal.ui.web._app", "skordinal.jobs._job"])
    reader, writer = context.Pipe(duplex=False)
    process = context.Process(target=_serve, args=[writer, *map(str, options)])
    process.start()
    writer.close()
    try:
        with reader, open(reader.fileno(), closefd=False) as output:
            process.output = output
            yield process, next(line.split()[2] for line in output if "Ctrl+C" in line)
    finally:
        process.kill()
        process.join()


def _serve(output, *options):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    with open(output.fileno(), "w", closefd=False) as pipe, redirect_stdout(pipe):
        sys.exit(main(["label", "--web", *options]))


def fetch(link, path, body=None, method=None, **headers):
    """Return a reply's status, content and headers. The link's secret, if any, goes with it."""
    url = urlsplit(link)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    headers = {"Content-Type": "application/json", **headers}
    headers |= {"Authorization": f"Bearer {url.fragment}"} if url.fragment else {}
    content = None if body is None else json.dumps(body)
    with closing(HTTPConnection(url.netloc, timeout=120)) as connection:
        connection.request(method or ("GET" if body is None else "POST"), path, content, headers)
        reply = connection.getresponse()
        content = reply.read()
    is_json = content and reply.headers.get_content_type() == "application/json"
    return reply.status, json.loads(content) if is_json else content, reply.headers


def true_answer(state):
    """The request that answers the page's question truthfully."""
    rank = RANKS[state["turn"]["row"]]
    return {"token": state["turn"]["token"], "low": rank, "high": rank}


def answer_truly(job, count, annotator=""):
    """Returns the rows."""
    rows = []
    for _ in range(count):
        turn = job.ask(annotator)
        job.answer(turn, GRADES[RANKS[turn.row]])
        rows.append(turn.row)
    return rows


def bring(job, annotator, ranks):
    """Import one person's answers: a rank for each of some rows."""
    said = [(row + 1, annotator, job.settings.grades[rank]) for row, rank in ranks.items()]
    job.import_answers(pd.DataFrame(said, columns=["item", "annotator", "grade"]))


def saved(job):
    """The answers that stand, oldest first, as (row, text)."""
    found = job.desk().search(limit=1000).items
    return [(each.row, "; ".join(each.tags or ()) or each.text) for each in found[::-1]]
