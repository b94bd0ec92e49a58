"""How long the labelling page takes from an answer to the next item, on 100,000 rows.

The page's requests are sent to a running ``skordinal label --web``. The first commits the
answer to disk and brings the next item; the others bring the estimated error and the other
panels. The table and its annotators are simulated.
"""

import argparse
import json
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pandas as pd

from skordinal import Job

GRADES = ["low", "medium", "high"]
N_ROWS = 100_000
#: As on the page, the least time in seconds between two requests for a panel.
PANELS = {"progress": 0.7, "past": 0, "review": 0.7, "team": 2, "insights": 2}
FINDINGS = [
    "Lining intact and joints tight along the whole run.",
    "Light scale on the invert, no loss of section.",
    "Surface corrosion around two of the joints.",
    "Damp ground above the valve chamber after dry weather.",
    "Deep pitting near the crown, with a weeping joint.",
]
ACCESS = [
    "Runs under a bus lane.",
    "Easy access from the verge.",
    "Close to mature trees.",
    "Shares a trench with a gas main.",
]


def water_mains(n_rows, seed=0):
    """A made-up table of numbers, categories, dates, text and gaps, and its rows' true ranks."""
    rng = np.random.default_rng(seed)
    age, material = rng.uniform(2, 90, n_rows), rng.integers(4, size=n_rows)
    wear = age / 30 + 0.5 * material + rng.normal(0, 0.6, n_rows)
    bursts, pressure = rng.poisson(np.exp(wear / 2 - 1)), rng.normal(4.5, 1, n_rows)
    finding = np.clip(wear + rng.normal(0, 0.7, n_rows), 0, 4).astype(int)
    laid = pd.Timestamp("2025-01-01") - pd.to_timedelta((age * 365).round(), "D")
    table = pd.DataFrame(
        {
            "Material": np.array(["polyethylene", "steel", "concrete", "cast iron"])[material],
            "Laid": laid.strftime("%Y-%m-%d"),
            "Diameter (mm)": rng.choice([100, 150, 200, 300, 450], n_rows),
            "Length (m)": rng.lognormal(4.5, 0.6, n_rows).astype(int),
            "Pressure (bar)": pressure.round(1),
            "Past bursts": bursts,
            "Soil": rng.choice(["clay", "sand", "chalk", "peat"], n_rows),
            "Survey notes": np.array(FINDINGS)[finding] + " " + rng.choice(ACCESS, n_rows),
        }
    ).astype(str)
    table = table.mask(rng.random(table.shape) < 0.04, "")
    table.insert(0, "Pipe ID", [f"WM-{row + 1:06}" for row in range(n_rows)])
    risk = age / 30 + 0.5 * material + 0.4 * bursts + 0.3 * pressure + 0.3 * finding
    risk += rng.normal(0, 0.25, n_rows)
    return table, np.digitize(risk, np.quantile(risk, [0.45, 0.8]))


@contextmanager
def served(folder, *options):
    command = [sys.executable, "-m", "skordinal", "label", "--web", "--no-browser", *options]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield urlsplit(next(line.split()[2] for line in server.stdout if "http://" in line))
        finally:
            server.terminate()


def person(link, name, ranks, n_answers, pause, undo=False):
    """The seconds from each answer, or each undo, to the next item. ``pause`` is the mean time
    for which an item is read."""
    rng, waits, due = random.Random(name), [], dict.fromkeys(PANELS, 0)
    with closing(HTTPConnection(link.netloc)) as connection:

        def fetch(route, body=None):
            path = f"/api/{route}"
            headers = {
                "Content-Type": "application/json",
                "Authorization": f"Bearer {link.fragment}",
            }
            connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
            reply = connection.getresponse()
            assert reply.status == 200, reply.read()
            return json.load(reply)

        def timed(route, body):
            start = time.perf_counter()
            turn = fetch(route, body)["turn"]
            shown = time.perf_counter()
            for panel, least in PANELS.items():
                if time.perf_counter() >= due[panel]:
                    fetch(panel)
                    due[panel] = time.perf_counter() + least
            time.sleep(max(0, shown + pause * rng.uniform(0.5, 1.5) - time.perf_counter()))
            return turn, shown - start

        turn = fetch("state")["turn"]
        for _ in range(n_answers):
            turn, wait = timed("answer", {"token": turn["token"], **true_answer(turn, ranks)})
            if undo:
                turn, wait = timed("undo", {"request": turn["token"][:32]})
            waits.append(wait)
    return waits


def true_answer(turn, ranks):
    rank = int(ranks[turn["item"]["number"] - 1])
    if turn["reference"] is None:
        return {"low": rank, "high": rank}
    step = np.sign(rank - ranks[turn["reference"]["number"] - 1])
    return {"outcome": ["same", "higher", "lower"][step]}


def report(case, waits, job=None):
    figures = " | ".join(f"{wait:.3f}" for wait in np.percentile(waits, [50, 95, 100]))
    share = "-"
    if job:
        with closing(sqlite3.connect(job)) as connection:
            latest = f"SELECT chance FROM events ORDER BY id DESC LIMIT {np.size(waits)}"
            share = f"{np.mean([bool(chance) for (chance,) in connection.execute(latest)]):.0%}"
    print(f"| {case} | {figures} | {share} |", flush=True)


def alone(folder, start, ranks):
    with served(folder, *start, "--ignore", "risk") as link:
        report("Answers 1 to 100", person(link, "", ranks, 100, 0.15), folder / "mains.db")
    extras = ["--comparison-price", "0.25", "--target-error", "0.05", "--error-cost", "1"]
    with served(folder, "--job=mains.db", *extras) as link:
        case = "The next 40, with comparisons and every stopping rule"
        report(case, person(link, "", ranks, 40, 0.25), folder / "mains.db")


def imported(folder, start, ranks):
    with served(folder, *start, "--target", "risk") as link:
        waits = person(link, "", ranks, 15, 0.5)
        report("Answers after 10,000 imported grades", waits, folder / "mains.db")
        report("Undo there", person(link, "", ranks, 15, 0.5, undo=True))


def team(folder, start, ranks):
    with served(folder, *start, "--ignore", "risk") as link, ThreadPoolExecutor(20) as people:
        with Job.open(folder / "mains.db") as job:
            links = {f"P{at}": link._replace(fragment=job.invite(f"P{at}")) for at in range(20)}
        for pause, case in [(2, "2 s an item"), (0, "with no pause")]:
            work = [people.submit(person, links[name], name, ranks, 12, pause) for name in links]
            report(f"20 people, {case}", [each.result() for each in work], folder / "mains.db")


def main():
    cases = {each.__name__: each for each in (alone, imported, team)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=cases)
    case, (table, ranks) = cases[parser.parse_args().case], water_mains(N_ROWS)
    table["risk"] = np.where(np.arange(N_ROWS) < 10_000, np.array(GRADES)[ranks], "")
    print("| Case | Median (s) | 95% | Slowest | Rows drawn at random |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(Path(folder, "mains.csv"), index=False)
        case(Path(folder), ["mains.csv", "--grades", ",".join(GRADES)], ranks)


if __name__ == "__main__":
    main()
