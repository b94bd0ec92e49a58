"""How long the labelling page takes from an answer to the next item, on 100,000 rows.

The page's two requests are sent to a running ``skordinal label --web``. The first commits the
answer to disk, learns it and chooses the next item; the second brings the estimated error and the
other panels. The table and its annotator are simulated.
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pandas as pd

GRADES = ["low", "medium", "high"]
N_ROWS = 100_000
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


def time_answers(folder, ranks, n_answers, options):
    """Seconds until the first item, and from each answer to the next item and to its panels."""
    command = [sys.executable, "-m", "skordinal", "label", "--web", "--no-browser", *options]
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = next(line.split()[2] for line in server.stdout if "http://" in line)
            with closing(HTTPConnection(urlsplit(address).netloc)) as connection:
                turn = fetch(connection, "GET", "/api/state")["turn"]
                first, waits = time.perf_counter() - start, []
                for _ in range(n_answers):
                    body = json.dumps({"token": turn["token"], **true_answer(turn, ranks)})
                    start = time.perf_counter()
                    turn = fetch(connection, "POST", "/api/answer", body)["turn"]
                    shown = time.perf_counter() - start
                    fetch(connection, "GET", "/api/panels")
                    waits.append([shown, time.perf_counter() - start])
        finally:
            server.terminate()
    return first, *np.transpose(waits)


def fetch(connection, method, path, body=None):
    connection.request(method, path, body, {"Content-Type": "application/json"})
    return json.load(connection.getresponse())


def true_answer(turn, ranks):
    rank = int(ranks[turn["item"]["number"] - 1])
    if turn["reference"] is None:
        return {"low": rank, "high": rank}
    step = np.sign(rank - ranks[turn["reference"]["number"] - 1])
    return {"outcome": ["same", "higher", "lower"][step]}


def main():
    table, ranks = water_mains(N_ROWS)
    table["risk"] = np.where(np.arange(N_ROWS) < 500, np.array(GRADES)[ranks], "")
    start = ["mains.csv", "--grades", ",".join(GRADES)]
    extras = ["--comparison-price", "0.25", "--target-error", "0.05", "--error-cost", "1"]
    cases = {
        "Answers 1 to 100": (100, [*start, "--ignore", "risk"]),
        "The next 40, with comparisons and every stopping rule": (40, ["--job=mains.db", *extras]),
        "40 after 500 imported grades": (40, [*start, "--target", "risk", "--job=imported.db"]),
    }
    print("| Case | Start-up (s) | Next item: median (s) | 95% | Slowest | With panels: median |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(Path(folder, "mains.csv"), index=False)
        for case, (n_answers, options) in cases.items():
            first, item, panels = time_answers(folder, ranks, n_answers, options)
            waits = [*np.percentile(item, [50, 95, 100]), np.median(panels)]
            figures = " | ".join(f"{wait:.3f}" for wait in waits)
            print(f"| {case} | {first:.1f} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
