"""The time that ``compare`` adds to a plain loop over the same strategies and models."""

import tempfile
from time import perf_counter

import numpy as np
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.preprocessing import StandardScaler

from skordinal import KELMORClassifier, OrdinalLearner
from skordinal.active import AOCECM, McPAL, RandomSampling
from skordinal.datasets import load_diabetes_grades
from skordinal.experiments import compare

X, y = load_diabetes_grades(return_X_y=True)
STRATEGIES = [AOCECM(), McPAL(), RandomSampling()]
REPEATS, BUDGET = 6, 100


def plain_loop(repeats):
    """Query, teach and predict with a learner. Nothing is scored, stored or drawn."""
    rng = np.random.default_rng(0)
    for pool, test in RepeatedStratifiedKFold(n_repeats=repeats, random_state=0).split(X, y):
        start = [rng.choice(np.flatnonzero(y[pool] == grade)) for grade in np.unique(y)]
        scaler = StandardScaler().fit(X[pool])
        X_pool, X_test = scaler.transform(X[pool]), scaler.transform(X[test])
        for strategy in STRATEGIES:
            learner = OrdinalLearner(
                X_pool, order=np.unique(y), estimator=KELMORClassifier(), strategy=strategy
            )
            for step in range(BUDGET + 1):
                rows = learner.query() if step else start
                learner.teach(rows, y[pool[rows]])
                learner.predict(X_test)


def timed(function, *arguments, **options):
    began = perf_counter()
    return function(*arguments, **options), perf_counter() - began


def main():
    compare((X, y), STRATEGIES, repeats=1, budget=2)  # loads the compiled loops for both
    _, plain = timed(plain_loop, REPEATS)
    with tempfile.TemporaryDirectory() as out:
        options = {"repeats": REPEATS, "budget": BUDGET, "out": out}
        comparison, whole = timed(compare, (X, y), STRATEGIES, **options)
    inside = comparison.timings.filter(like="seconds").to_numpy().sum()
    print("| Measured | Seconds | `compare` adds |\n|---|---|---|")
    print(f"| `compare`, with its stored runs, CSV files and report | {whole:.1f} | |")
    print(f"| A plain `OrdinalLearner` loop | {plain:.1f} | {whole / plain - 1:+.1%} |")
    print(
        f"| Only the queries, updates and predictions | {inside:.1f} | {whole / inside - 1:+.1%} |"
    )


if __name__ == "__main__":
    main()
