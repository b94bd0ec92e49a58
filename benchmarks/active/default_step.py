"""The default learner's step, a query and its answer, on the seven real tables.

A run starts cold and takes 100 answers. Its error is averaged over 20, 40, 60, 80 and 100 of them.
``--beside CHECKOUT`` gives another checkout the same runs, by turns, and prints the ratios.
"""

import argparse
import json
import os
import subprocess
import sys
import time
import warnings
from pathlib import Path

import numpy as np
from scipy.stats import gmean

from benchmarks.common.checkout import checkout
from benchmarks.common.study import print_table
from benchmarks.common.table_sets import SEVEN, load
from skordinal import OrdinalLearner

ROOT = Path(__file__).parents[2]


def run(name, seed, n_answers=100):
    """The milliseconds of processor time for a step, and the error."""
    cells, ranks, n_grades = load(name)
    learner = OrdinalLearner(cells, order=range(n_grades), random_state=seed)
    seconds, errors = 0.0, []
    for n in range(1, n_answers + 1):
        start = time.process_time()
        rows = learner.query()
        learner.teach(rows, ranks[rows])
        seconds += time.process_time() - start
        if n % 20 == 0:
            errors.append(np.delete(np.abs(learner.predict() - ranks), learner.labelled_).mean())
    return 1000 * seconds / n_answers, np.mean(errors)


def in_checkout(folder, name, seeds):
    command = [sys.executable, "-P", __file__, "--only", name, "--seeds", str(seeds)]
    paths = {"PYTHONPATH": os.pathsep.join([str(folder), str(ROOT)])}
    return json.loads(subprocess.check_output(command, env=os.environ | paths))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", type=checkout, metavar="CHECKOUT")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.only:
        run(options.only, 0, 20)  # loads the compiled loops
        runs = [run(options.only, seed) for seed in range(options.seeds)]
        return print(np.mean(runs, axis=0).tolist())
    header, rows = ["Table", "Step, ms", "Error"], []
    for name in SEVEN:
        ours = in_checkout(ROOT, name, options.seeds)
        if options.beside:
            theirs = in_checkout(options.beside, name, options.seeds)
            ours += [*theirs, theirs[0] / ours[0], ours[1] / theirs[1]]
        rows.append([name, *ours])
    if options.beside:
        header += ["Its step, ms", "Its error", "Times as fast", "Ratio of errors"]
    print_table(header, [*rows, ["**Geometric mean**", *gmean([row[1:] for row in rows])]])


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    main()
