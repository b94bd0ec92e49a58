"""``compare`` with two jobs against one, the start of the workers and the report included."""

import tempfile
from time import perf_counter

from skordinal.experiments import compare

DATA, STRATEGIES = ["balance-scale", "diabetes"], "aocecm,mcpal,random"


def main():
    compare(DATA, STRATEGIES, repeats=1, budget=2)  # fills the cache of compiled loops
    seconds, results = {}, {}
    for jobs in (1, 2):
        with tempfile.TemporaryDirectory() as out:
            began = perf_counter()
            results[jobs] = compare(DATA, STRATEGIES, repeats=6, jobs=jobs, out=out).results
            seconds[jobs] = perf_counter() - began
    print("| Jobs | Seconds | Speed | Same results |\n|---|---|---|---|")
    for jobs, taken in seconds.items():
        same = "yes" if results[jobs].equals(results[1]) else "no"
        print(f"| {jobs} | {taken:.1f} | {seconds[1] / taken:.2f} | {same} |")


if __name__ == "__main__":
    main()
