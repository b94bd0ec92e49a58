"""What sampling a large pool costs AOCECM, beside clustering and scoring every row.

The pool is generated, and has 100,000 rows. The error is the test MAE averaged over 60 queries. For
the rare grade, a group of rows set apart from the rest takes a sixth, top grade that the first
labels miss. Takes about three minutes.
"""

import numpy as np

from benchmarks.common.synthetic_pool import N_GRADES, make_pool
from skordinal import KELMORClassifier, OrdinalLearner
from skordinal.active import AOCECM

N_ROWS, N_QUERIES = 100_000, 60
STRATEGIES = [AOCECM(sample_size=None), AOCECM()]


def steps(X, ranks, strategy, seed):
    """Yield the learner and its latest row, starting from one row of each common grade."""
    model = KELMORClassifier(order=range(ranks.max() + 1))
    learner = OrdinalLearner(X, estimator=model, strategy=strategy, random_state=seed)
    rows = np.unique(ranks, return_index=True)[1][:N_GRADES]
    learner.teach(rows, ranks[rows])
    for _ in range(N_QUERIES):
        rows = learner.query()
        yield learner.teach(rows, ranks[rows]), rows[0]


def error(strategy, seed):
    X_test, truth = make_pool(2000, seed)
    run = steps(*make_pool(N_ROWS, seed), strategy, seed)
    return np.mean([np.abs(learner.predict(X_test) - truth) for learner, _ in run])


def queries_to_find(n_rare, strategy, seed):
    X, ranks = make_pool(N_ROWS, seed)
    X[-n_rare:], ranks[-n_rare:] = X[-n_rare:] / 2 + 2, N_GRADES
    run = enumerate(steps(X, ranks, strategy, seed), start=1)
    return next((count for count, (_, row) in run if ranks[row] == N_GRADES), np.inf)


def main():
    print("| Measure | Every row | Sampled |\n|---|--:|--:|")
    exact, sampled = np.array([[error(s, seed) for seed in range(20)] for s in STRATEGIES])
    spread = np.std(sampled - exact, ddof=1) / np.sqrt(len(exact)) / exact.mean()
    print(
        f"| MAE, 20 runs | {exact.mean():.3f} | {sampled.mean():.3f} "
        f"({sampled.mean() / exact.mean() - 1:+.1%} ± {spread:.1%}) |",
        flush=True,
    )
    for n_rare in [1000, 100, 10]:
        counts = [[queries_to_find(n_rare, s, seed) for seed in range(7)] for s in STRATEGIES]
        cells = [f"{np.isfinite(found).sum()} ({np.median(found):.0f})" for found in counts]
        cells = [cell.replace("inf", f"over {N_QUERIES}") for cell in cells]
        print(
            f"| {n_rare:,} rare rows: runs of 7 that find one (median queries) "
            f"| {' | '.join(cells)} |"
        )


if __name__ == "__main__":
    main()
