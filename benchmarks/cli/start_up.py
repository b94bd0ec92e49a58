"""How long a fresh process takes to its first result, beside another install such as a release.

The table has 1,500 rows of numbers and categories, 100 of them graded. A first run is one with an
empty cache of compiled loops. Python's own bytecode is in place, as after ``pip install``.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd

from benchmarks.common.study import print_table
from benchmarks.common.synthetic_pool import make_pool

GRADE = [
    "-m",
    "skordinal",
    "grade",
    "in.csv",
    "--target",
    "grade",
    "--out",
    "out.csv",
    "--overwrite",
]
IMPORTS = ["-c", "import pandas, sklearn.base"]


def write_table(path):
    X, ranks = make_pool(1500)
    table = pd.DataFrame(X[:, :7].round(2)).add_prefix("size ")
    for column in range(7, 10):
        table[f"kind {column}"] = pd.cut(X[:, column], 5, labels=list("abcde"))
    table.assign(grade=pd.Series(ranks[:100] + 1, dtype="Int8")).to_csv(path, index=False)


def seconds(python, arguments, folder, **variables):
    """By the clock, and of processor time."""
    variables = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | variables
    if python != sys.executable:
        variables["PYTHONPATH"] = ""
    began, used = perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([python, *arguments], check=True, capture_output=True, cwd=folder, env=variables)
    return perf_counter() - began, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--released-python", required=True, metavar="PATH")
    parser.add_argument("--repeats", type=int, default=4)
    parser.add_argument("--cpu", action="store_true", help="processor time, for a busy machine")
    arguments = parser.parse_args()
    pythons = [arguments.released_python, sys.executable]
    with tempfile.TemporaryDirectory() as folder:
        write_table(Path(folder, "in.csv"))

        def least(command, repeats, is_first=False):
            times = [
                [
                    seconds(python, command, folder, **cache(f"{place}" if is_first else None))
                    for place, python in enumerate(pythons)
                ]
                for _ in range(repeats)
            ]
            old, new = np.min(times, axis=0)[:, int(arguments.cpu)]
            return old, new, new / old

        def cache(name):
            return {} if name is None else {"NUMBA_CACHE_DIR": str(Path(folder, name))}

        rows = [
            ["`skordinal grade`", *least(GRADE, arguments.repeats)],
            ["Its first run", *least(GRADE, 1, is_first=True)],
            ["Importing pandas and scikit-learn", *least(IMPORTS, arguments.repeats)],
        ]
    print_table(["Process", "Released, s", "Now, s", "Ratio"], rows, digits=2)


if __name__ == "__main__":
    main()
