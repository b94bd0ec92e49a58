"""Seconds to read and featurise 100,000 mixed rows, beside pandas and skrub's defaults."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from skrub import TableVectorizer

from skordinal.features import Featuriser
from skordinal.tables import read_table, write_table

N_ROWS = 100_000


def mixed_table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(N_ROWS, 12)).round(5)).add_prefix("x")
    for name in ("colour", "shop", "size"):
        frame[name] = rng.choice(list("abcde"), N_ROWS)
    frame["when"] = pd.Timestamp("2020") + pd.to_timedelta(rng.integers(10**8, size=N_ROWS), "s")
    words = np.array(["".join(word) for word in rng.choice(list("abcdefghijklmnop"), (5000, 6))])
    frame["note"] = [" ".join(row) for row in words[rng.zipf(1.3, (N_ROWS, 12)) % len(words)]]
    return frame.mask(rng.random(frame.shape) < 0.08)


def timed(function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    return result, time.perf_counter() - start


def main():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "items.csv")
        mixed_table().to_csv(path, index=False)
        table, ours = timed(read_table, path)
        frame, theirs = timed(pd.read_csv, path)
        rows = [("Read the CSV file", ours, "pandas", theirs)]
        ours, theirs = timed(write_table, path, table.cells)[1], timed(frame.to_csv, path)[1]
        rows.append(("Write it", ours, "pandas", theirs))
    for step, dropped in (("Features, without the text", ["note"]), ("Features, all", [])):
        ours = timed(Featuriser(ignore=dropped).fit_transform, table.cells)[1]
        theirs = timed(TableVectorizer().fit_transform, frame.drop(columns=dropped))[1]
        rows.append((step, ours, "skrub", theirs))
    print("| Step | Seconds | Peer | Its seconds | Ratio |\n|---|---|---|---|---|")
    for step, ours, peer, theirs in rows:
        print(f"| {step} | {ours:.1f} | {peer} | {theirs:.1f} | {ours / theirs:.1f} |")


if __name__ == "__main__":
    main()
