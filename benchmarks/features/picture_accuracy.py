"""Damage of solar cells (ELPV) after 60 answers: the error in grades, with facebook/dinov2-small.

pip install elpv-dataset; python -m benchmarks.features.picture_accuracy
"""

import contextlib
import io
import os
import tempfile
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common.graded_texts import (
    CACHE,
    SEEDS,
    constant_error,
    error,
    error_on_the_rest,
    logistic_error,
)
from benchmarks.common.study import print_table
from skordinal.cli import main
from skordinal.features import Featuriser, PictureEmbedder

MODEL, ANSWERS = "facebook/dinov2-small", 60


def by_command(frame, ranks, seed):
    """Run `skordinal grade`, fill in the ten rows that it marks, and run it again."""
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        path, table = str(Path(folder, "cells.csv")), frame.assign(damage=np.nan)
        command = [
            "grade",
            path,
            "--target",
            "damage",
            "--grades",
            "0..3",
            "--picture-model",
            MODEL,
        ]
        while True:
            table.to_csv(path, index=False, float_format="%g")
            assert main([*command, "--seed", str(seed), "--out", path, "--overwrite"]) == 0
            table = pd.read_csv(path)
            if len(rows := np.flatnonzero(table.damage.notna())) == ANSWERS:
                return error_on_the_rest(table.predicted_grade.to_numpy(), ranks, rows)
            table["damage"] = table.damage.mask(table.label_next.notna(), ranks)


if __name__ == "__main__":
    os.environ["SKORDINAL_CACHE"] = str(CACHE.parent)
    data = files("elpv_dataset") / "data"
    labels = pd.read_csv(data / "labels.csv", sep=r"\s+", names=["path", "damage", "kind"])
    frame = pd.DataFrame({"photo": [str(data / path) for path in labels.path]})
    ranks = (3 * labels.damage).round().astype(int).to_numpy()
    embedder = PictureEmbedder(MODEL, cache=CACHE)
    featuriser = Featuriser(order=range(4), picture_model=embedder).fit(frame)
    runs = {
        "The best constant": lambda: constant_error(ranks),
        "Logistic regression, random rows": lambda: logistic_error(
            embedder.fit_transform(frame), ranks, ANSWERS
        ),
        "Random rows": lambda: error(frame, ranks, featuriser, ANSWERS),
        "Chosen one at a time": lambda: error(frame, ranks, featuriser, ANSWERS, chosen=True),
        "`skordinal grade`, ten at a time": lambda: np.mean(
            [by_command(frame, ranks, seed) for seed in SEEDS]
        ),
    }
    print_table(["", "Error"], ([name, run()] for name, run in runs.items()))
