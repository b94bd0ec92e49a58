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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=N_ROWS)
    frame = mixed_table(parser.parse_args().rows)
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


if __name__ == "__main__":
    main()
