"""The time that ``compare`` adds to the work of its strategies and models.

With ``--cpu`` it is processor time, for a busy machine.
"""

import sys
import tempfile
from time import perf_counter, process_time

from skordinal.active import AOCECM, McPAL, RandomSampling
from skordinal.datasets import load_diabetes_grades
from skordinal.experiments import compare

X, y = load_diabetes_grades(return_X_y=True)
STRATEGIES = [AOCECM(), McPAL(), RandomSampling()]
REPEATS, BUDGET = 6, 100


def timed(function, *arguments, **options):
    clock = process_time if "--cpu" in sys.argv else perf_counter
    began = clock()
    return function(*arguments, **options), clock() - began


def main():
    compare((X, y), STRATEGIES, repeats=1, budget=2)  # loads the compiled loops for both
    with tempfile.TemporaryDirectory() as out:
        options = {"repeats": REPEATS, "budget": BUDGET, "out": out}
        comparison, whole = timed(compare, (X, y), STRATEGIES, **options)
    inside = comparison.timings.filter(like="seconds").to_numpy().sum()
    print(f"compare: {whole:.1f} s. Queries, updates and predictions: {inside:.1f} s.")
    print(f"Overhead, with stored runs, CSV files and report: {whole / inside - 1:.1%}")


if __name__ == "__main__":
    main()
