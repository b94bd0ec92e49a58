"""What large jobs cost: an update, embeddings, many imported answers, and reopening a wide table.

The first two time whole commands in processes of their own. POSIX only.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.ui.label_latency import GRADES, N_ROWS, water_mains
from skordinal import Job

START = ["label", "mains.csv", "--grades", ",".join(GRADES)]
RESUME = ["label", "--job", "mains.db"]


def measured(folder, *command, keys=""):
    """The seconds, the CPU seconds and the peak bytes of a command."""
    start, pipes = time.perf_counter(), {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    process = subprocess.Popen([sys.executable, "-m", "skordinal", *command], cwd=folder, **pipes)
    with process.stdin:
        process.stdin.write("\n".join(keys).encode())
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    assert status == 0, command
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak


def update(folder):
    table, _ = water_mains(N_ROWS + 10_000)
    table.head(N_ROWS).to_csv(folder / "mains.csv", index=False)
    table.sample(frac=1, random_state=0).to_csv(folder / "longer.csv", index=False)
    cases = {"Start a job of 100,000 rows, to its first item": measured(folder, *START)}
    measured(folder, *RESUME, keys="123" * 10)
    command = ["update", "mains.db", "longer.csv", "--id", "Pipe ID"]
    cases["Add 10,000 rows and re-sort them all"] = measured(folder, *command)
    cases["Resume then, to the next item"] = measured(folder, *RESUME)
    print("| Command | Time (s) | CPU (s) | Peak (MB) |\n|---|--:|--:|--:|")
    for case, (seconds, cpu, peak) in cases.items():
        print(f"| {case} | {seconds:.1f} | {cpu:.1f} | {peak / 1e6:,.0f} |")


def embeddings(folder):
    water_mains(N_ROWS)[0].iloc[:, :2].to_csv(folder / "mains.csv", index=False)
    rng, shape = np.random.default_rng(0), (N_ROWS, 768)
    # In blocks, since a child's peak counts its parent's memory too.
    with (folder / "mains.npy").open("wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        for _ in range(100):
            file.write(rng.standard_normal((N_ROWS // 100, 768), dtype="f4").tobytes())
    size = (folder / "mains.npy").stat().st_size
    print(f"| Command | Time (s) | Peak (MB) | Times the {size / 1e6:.0f} MB |\n|---|--:|--:|--:|")
    for case, command in {
        "Start, and give 6 answers": [*START, "--features", "mains.npy"],
        "Resume, and give 6 more": RESUME,
        "Export": ["export", "mains.db"],
    }.items():
        seconds, _, peak = measured(folder, *command, keys="123123")
        print(f"| {case} | {seconds:.1f} | {peak / 1e6:,.0f} | {peak / size:.1f} |", flush=True)


def cpu_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def status(path):
    with Job.open(path, upgrade=False) as job:
        job.status()


def imported(folder):
    table, ranks = water_mains(30_000)
    grades = np.array(GRADES)[ranks]
    table["risk"] = np.where(np.arange(len(table)) < 20_000, grades, "")
    with Job.create(table, folder / "mains.db", order=GRADES, target="risk") as job:

        def step():
            turn = job.ask()
            job.answer(turn, grades[turn.row])

        answers = [cpu_seconds(step) for _ in range(21)]
        cases = {"An answer and the next question, learning first": np.median(answers)}
        cases["Status then"] = cpu_seconds(job.status)
    cases["Open the job and give its status"] = cpu_seconds(lambda: status(job.path))
    print("| With 20,000 imported answers | CPU (s) |\n|---|--:|")
    for case, seconds in cases.items():
        print(f"| {case} | {seconds:.2f} |")


def wide(folder):
    rng = np.random.default_rng(0)
    print("| Columns | Reopen and ask, CPU (s) | Reopen and give the status |\n|--:|--:|--:|")
    for n_columns in (20, 200):
        values = rng.normal(size=(10_000, n_columns)).round(3)
        table = pd.DataFrame(values).mask(rng.random(values.shape) < 0.03).add_prefix("x")
        with Job.create(table, path := folder / f"{n_columns}.db", order=GRADES) as job:
            for _ in range(30):
                turn = job.ask()
                job.answer(turn, GRADES[np.digitize(values[turn.row, 0], [-0.5, 0.5])])

        def ask(path=path):
            with Job.open(path) as job:
                job.ask()

        print(
            f"| {n_columns} | {cpu_seconds(ask):.2f} | {cpu_seconds(partial(status, path)):.2f} |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    cases = {each.__name__: each for each in (update, embeddings, imported, wide)}
    parser.add_argument("case", choices=cases)
    with tempfile.TemporaryDirectory() as folder:
        cases[parser.parse_args().case](Path(folder))
