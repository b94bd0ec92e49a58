"""The time that ``compare`` adds to the work of its strategies and models, by the clock."""

import tempfile
from time import perf_counter

from benchmarks.common.study import print_table
from skordinal.active import AOCECM, McPAL, RandomSampling
from skordinal.datasets import load_diabetes_grades
from skordinal.experiments import compare

X, y = load_diabetes_grades(return_X_y=True)
STRATEGIES = [AOCECM(), McPAL(), RandomSampling()]
BUDGET = 100


def main():
    compare((X, y), STRATEGIES, repeats=1, budget=2)  # loads the compiled loops
    table = []
    with tempfile.TemporaryDirectory() as folder:
        for name, repeats, out in [
            ("90 runs, stored and reported", 6, f"{folder}/small"),
            ("90 runs, in memory", 6, None),
            ("270 runs, stored and reported", 18, f"{folder}/large"),
        ]:
            began = perf_counter()
            comparison = compare((X, y), STRATEGIES, repeats=repeats, budget=BUDGET, out=out)
            whole = perf_counter() - began
            inside = comparison.timings.filter(like="seconds").to_numpy().sum()
            table.append([name, whole, inside, f"{whole / inside - 1:.1%}"])
    print_table(["Study", "Seconds", "Queries, updates and predictions", "Overhead"], table, 1)


if __name__ == "__main__":
    main()
