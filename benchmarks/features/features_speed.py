"""CPU seconds to featurise 300,000 mixed rows, beside skrub's TableVectorizer."""

import argparse
import io
import time

import numpy as np
import pandas as pd
from skrub import TableVectorizer

from benchmarks.tables.table_speed import N_ROWS, mixed_table
from skordinal.features import Featuriser


def bent(frame):
    """Make each number a curve of one hidden quantity, so that every gap needs its neighbours."""
    hidden = np.random.default_rng(1).normal(size=len(frame))
    curves = {f"x{at}": np.sin(hidden * (1 + at / 4) + at) for at in range(12)}
    return frame.assign(**{name: (frame[name] / 10 + y).round(5) for name, y in curves.items()})


def seconds(transformer, frame):
    transformer.fit_transform(frame[:500])  # Imports.
    start = time.process_time()
    transformer.fit_transform(frame)
    return time.process_time() - start


def by_width():
    print("| Columns | Unrelated | Curved relations |\n|---|---|---|")
    rng = np.random.default_rng(0)
    for width in (20, 200):
        noise, at = rng.normal(size=(10_000, width)), np.arange(width)
        curves = noise / 10 + np.sin(rng.normal(size=(10_000, 1)) * (1 + at % 12 / 4) + at)
        frames = (pd.DataFrame(X).mask(rng.random(X.shape) < 0.03) for X in (noise, curves))
        figures = " | ".join(f"{seconds(Featuriser(), frame):.2f}" for frame in frames)
        print(f"| {width} | {figures} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=N_ROWS)
    parser.add_argument("--width", action="store_true", help="10,000 rows with 3%% blanks instead")
    arguments = parser.parse_args()
    if arguments.width:
        return by_width()
    frame = mixed_table(arguments.rows)
    print("| Table | skrub | Ours, typed | Ratio | Ours, cells of text | Ratio |")
    print("|---|---|---|---|---|---|")
    for name, table in (
        ("Without the text", frame.drop(columns="note")),
        ("The same, with curved relations", bent(frame).drop(columns="note")),
        ("With the text", frame),
    ):
        text = table.to_csv(index=False)
        typed = pd.read_csv(io.StringIO(text))
        cells = pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)
        peer = seconds(TableVectorizer(), typed)
        ours = [seconds(Featuriser(), each) for each in (typed, cells)]
        figures = " | ".join(f"{each:.1f} | {each / peer:.2f}" for each in ours)
        print(f"| {name} | {peer:.1f} | {figures} |", flush=True)
    return None


if __name__ == "__main__":
    main()
