"""Read and write 300,000 mixed rows, beside pandas. Times are the least CPU seconds of three."""

import csv
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from skordinal.tables import read_table, write_table

N_ROWS = 300_000


def mixed_table(n_rows=N_ROWS):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n_rows, 12)).round(5)).add_prefix("x")
    for name in ("colour", "shop", "size"):
        frame[name] = rng.choice(list("abcde"), n_rows)
    frame["when"] = pd.Timestamp("2020") + pd.to_timedelta(rng.integers(10**8, size=n_rows), "s")
    words = np.array(["".join(word) for word in rng.choice(list("abcdefghijklmnop"), (5000, 6))])
    frame["note"] = [" ".join(row) for row in words[rng.zipf(1.3, (n_rows, 12)) % len(words)]]
    return frame.mask(rng.random(frame.shape) < 0.08)


def seconds(function, *arguments, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        function(*arguments)
        times.append(time.process_time() - start)
    return min(times)


def report(step, ours, theirs):
    print(f"| {step} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.1f} |", flush=True)


def main():
    frame = mixed_table()
    print("| Step | Seconds | pandas | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "items.csv")
        for step, gap, quoting in (
            ("Read CSV, every text in quotes", " ", csv.QUOTE_NONNUMERIC),
            ("Read CSV, line breaks in every note", "\n", csv.QUOTE_MINIMAL),
            ("Read CSV", " ", csv.QUOTE_MINIMAL),
        ):
            notes = frame["note"].str.replace(" ", gap, n=2)
            frame.assign(note=notes).to_csv(path, index=False, quoting=quoting)
            report(step, seconds(read_table, path), seconds(pd.read_csv, path))
        ours = seconds(write_table, path, read_table(path).cells, repeats=1)
        report("Write CSV", ours, seconds(frame.to_csv, path, repeats=1))


if __name__ == "__main__":
    main()
