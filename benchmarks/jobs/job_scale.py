"""What large jobs cost: an update beside a start, and memory beside the size of the embeddings.

Each figure is of a whole command in a process of its own. POSIX only.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.ui.label_latency import GRADES, N_ROWS, water_mains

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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=["update", "embeddings"])
    with tempfile.TemporaryDirectory() as folder:
        {"update": update, "embeddings": embeddings}[parser.parse_args().case](Path(folder))
