"""Peak memory of the commands on large tables, and the size of a model file. Needs Linux.

python -m benchmarks.tables.grade_memory grade | predict | embeddings | files
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.tables.table_speed import mixed_table

N_LABELS = 60
GRADES = ["low", "medium", "high"]
# The process reports its own peak: the one in rusage starts from that of its parent.
MEASURED = """
import re, sys
from skordinal.cli import main
assert main(sys.argv[1:]) == 0
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def run(folder, *arguments):
    """Return a command's peak memory in MB, and its seconds."""
    start = time.perf_counter()
    command = [sys.executable, "-c", MEASURED, *arguments]
    done = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE)
    return int(done.stdout.split()[-1]) * 1024 / 1e6, time.perf_counter() - start


def grade(folder, frame, signal, *options):
    grades = np.array(GRADES, dtype=object)[np.digitize(signal, [-0.5, 0.5])]
    grades[N_LABELS:] = None
    frame.assign(grade=grades).to_csv(folder / "items.csv", index=False)
    (folder / "items-graded.csv").unlink(missing_ok=True)
    scale = ["--target", "grade", "--grades", ",".join(GRADES)]
    return run(folder, "grade", "items.csv", *scale, "--model", "items.skordinal", *options)


def of_grade(folder):
    for n_rows in (3000, 300_000):  # The first compiles whatever is not compiled yet.
        frame = mixed_table(n_rows)
        peak, seconds = grade(folder, frame, frame["x0"].fillna(0))
        print(f"grade, {n_rows:,} rows: {peak:.0f} MB, {seconds:.1f} s", flush=True)


def of_predict(folder):
    frame = mixed_table(100_000).drop(columns="note")
    for _ in range(2):
        grade(folder, frame[:3000], frame["x0"][:3000].fillna(0))
    header, rows = frame.to_csv(index=False).split("\n", 1)
    for copies in (1, 10):
        (folder / "new.csv").write_text(f"{header}\n{rows * copies}")
        peak, seconds = run(folder, "predict", "items.skordinal", "new.csv")
        print(f"predict, {copies * len(frame):,} rows: {peak:.0f} MB, {seconds:.1f} s", flush=True)


def of_embeddings(folder):
    for n_rows in (3000, 100_000):
        rng = np.random.default_rng(0)
        embeddings = rng.standard_normal((n_rows, 768), np.float32)
        embeddings *= np.arange(1, 769, dtype=np.float32) ** -0.5
        np.save(folder / "items.npy", embeddings)
        frame = pd.DataFrame({"id": range(n_rows)})
        peak, seconds = grade(folder, frame, embeddings[:, 0], "--features", "items.npy")
        size = embeddings.nbytes / 1e6
        print(
            f"grade, {n_rows:,} x 768 ({size:.0f} MB): {peak:.0f} MB, {seconds:.1f} s", flush=True
        )


def of_files(folder):
    from skordinal import TableGrader

    data = Path(os.environ["SKORDINAL_DATA"])
    for name in ("tables/diamonds", "tables/ames", "tables/loans", "text/clear"):
        frame = pd.read_csv(data / f"{name}.csv")
        grades = frame.pop("grade")
        # The size of the file does not depend on the grades' true order.
        grader = TableGrader(order=sorted(set(grades)))
        grader.fit(frame, grades.where(frame.index < N_LABELS)).save(folder / "model")
        print(f"{name}: {(folder / 'model').stat().st_size / 1e6:.2f} MB", flush=True)


def main():
    parts = {
        "grade": of_grade,
        "predict": of_predict,
        "embeddings": of_embeddings,
        "files": of_files,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    with tempfile.TemporaryDirectory() as folder:
        parts[parser.parse_args().part](Path(folder))


if __name__ == "__main__":
    main()
