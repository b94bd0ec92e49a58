"""AOCECM's closed-form scores beside retraining for every candidate and grade, on one thread.

Both score the shortlist of a run half-way through its queries, and both compute their own kernel
values. The brute force is that of the tests: NumPy, vectorised over the pool.
"""

import sys
from pathlib import Path
from time import process_time
from timeit import timeit

import numpy as np
from aocecm_speed import first_pool
from scipy.spatial.distance import cdist
from scipy.stats import gmean
from study import NINE
from threadpoolctl import threadpool_limits

from skordinal._core import Answers, GradeScale
from skordinal.active import AOCECM, Engine

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from brute_force import aocecm_scores


def rbf(A, B):
    return np.exp(-0.1 * cdist(A, B, "sqeuclidean"))


def milliseconds(function):
    """The median time of the calls made in a third of a second, or of three."""
    times = []
    while len(times) < 3 or sum(times) < 1 / 3:
        times.append(timeit(function, timer=process_time, number=1))
    return 1000 * np.median(times)


def measure(name):
    """The two times in milliseconds, the scores' differences, and whether the picks agree."""
    X, ranks, rows = first_pool(name)
    n_grades, strategy = len(rows), AOCECM()
    engine = Engine(X, GradeScale(range(n_grades)), None, strategy, 0)
    for _ in range(10 * n_grades):
        engine.add(Answers.of(rows, ranks[rows]))
        rows = engine.query(1).rows
    pool, model, rng = engine.pool, engine.model("guide"), engine.rng()
    rows = strategy.shortlist(pool, model, 1, rng)

    def closed_form():
        return strategy.score(pool, model, rows, rng)

    def retraining():
        return aocecm_scores(
            pool.X, pool.answers.rows, pool.answers.low, rows, n_grades, kernel=rbf
        )

    fast, slow = milliseconds(closed_form), milliseconds(retraining)
    ours, theirs = closed_form(), retraining()
    return fast, slow, np.abs(ours - theirs), ours.argmax() == theirs.argmax()


def main():
    print(
        "| Set | Candidates | Closed form, ms | Retraining, ms | Ratio "
        "| Largest difference | Same pick |"
    )
    print("|---|--:|--:|--:|--:|--:|---|")
    ratios = []
    for name in NINE:
        fast, slow, differences, same = measure(name)
        ratios.append(slow / fast)
        print(
            f"| {name} | {len(differences)} | {fast:.2f} | {slow:.0f} | {ratios[-1]:.0f} "
            f"| {differences.max():.0e} | {'yes' if same else 'no'} |"
        )
    print(f"| Geometric mean | | | | {gmean(ratios):.0f} | | |")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
