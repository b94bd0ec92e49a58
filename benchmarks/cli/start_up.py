"""Processor seconds to a first result and, with ``--beside``, another checkout's in turns with it.

A first use has an empty cache of compiled loops, and a later one is a new process with that cache.
A model is timed after its imports, on 300 rows. The command is timed whole, on 1,500 rows of
numbers and categories, 100 of them graded. Each figure is the least of ``--repeats`` runs.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common.checkout import checkout
from benchmarks.common.study import print_table
from benchmarks.common.synthetic_pool import make_pool

MODEL = """
import numpy as np
from time import process_time
{imports}
X, ranks = np.load("pool.npz").values()
began = process_time()
{use}
print(process_time() - began)
"""
LEARN = """
learner = OrdinalLearner(X, order=range(5), random_state=0, {})
row = learner.teach(np.arange(10), ranks[:10]).query()
learner.teach(row, ranks[row])
"""
COMMAND = """
from time import process_time
from skordinal.cli import main
assert main("grade in.csv --target grade --out out.csv --overwrite".split()) == 0
print(process_time())
"""
PROGRAMS = {
    "KELMOR with AOCECM": MODEL.format(
        imports="from skordinal import KELMORClassifier, OrdinalLearner\n"
        "from skordinal.active import AOCECM",
        use=LEARN.format("estimator=KELMORClassifier(), strategy=AOCECM()"),
    ),
    "The default learner": MODEL.format(
        imports="from skordinal import OrdinalLearner", use=LEARN.format("")
    ),
    "MLRPA's fit": MODEL.format(
        imports="from skordinal import MLRPAClassifier",
        use="MLRPAClassifier().fit(X, X[:, :6] > 0.5)",
    ),
    "`skordinal grade`": COMMAND,
}


def write_data(folder):
    X, ranks = make_pool(1500)
    np.savez(folder / "pool.npz", X[:300], ranks[:300])
    table = pd.DataFrame(X[:, :7].round(2)).add_prefix("size ")
    for column in range(7, 10):
        table[f"kind {column}"] = pd.cut(X[:, column], 5, labels=list("abcde"))
    table["grade"] = pd.Series(ranks[:100] + 1, dtype="Int8")
    table.to_csv(folder / "in.csv", index=False)


def first_and_later(program, tree):
    with tempfile.TemporaryDirectory() as folder:
        write_data(Path(folder))
        variables = os.environ | {"PYTHONPATH": tree, "NUMBA_CACHE_DIR": folder}
        variables |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        options = {"cwd": folder, "env": variables, "capture_output": True, "check": True}
        runs = [subprocess.run([sys.executable, "-c", program], **options) for _ in range(2)]
    return [float(run.stdout.split()[-1]) for run in runs]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", type=checkout, metavar="CHECKOUT")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    header, trees = ["Use", "First, s", "Later, s"], [checkout(Path(__file__).parents[2])]
    if arguments.beside:
        header += ["First beside, s", "Later beside, s", "First ÷ beside", "Later ÷ beside"]
        trees.append(arguments.beside)

    def row(name, program):
        runs = [[first_and_later(program, t) for t in trees] for _ in range(arguments.repeats)]
        times = np.min(runs, axis=0)
        return [name, *times.ravel(), *(times[0] / times[1:]).ravel()]

    print_table(header, (row(*item) for item in PROGRAMS.items()), digits=2)


if __name__ == "__main__":
    main()
